"""Where the shards are. The `threads` back end has one, in this process."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from .. import _native
from .host import Host, Infos
from .options import Stepping
from .rows import Rows
from .sources import Description


class Backend(ABC):
    description: Description
    rows: Rows
    """Of every environment."""
    batch: _native.Batch
    timed_out: Sequence[int] = ()
    """Those whose worker was stopped in the last `run`."""

    def run(self, reset_options: dict[int, dict[str, Any]]) -> dict[int, Infos]:
        """Carries out the orders in the rows."""
        return self.ask("run", reset_options)

    def set_parameters(self, tables: list[dict[str, Any]]) -> None:
        self.ask("set_parameters", dict(enumerate(tables)))

    @abstractmethod
    def ask(self, method: str, arguments: dict[int, Any]) -> dict[int, Any]:
        """Calls a method of the hosts, with arguments and results by environment."""

    @abstractmethod
    def close(self) -> None: ...


class InProcess(Backend):
    def __init__(
        self, task: Any, stepping: Stepping, parameters: Sequence[dict[str, Any]], threads: int
    ) -> None:
        self._host = Host(task, stepping, parameters, threads=threads)
        self.description = self._host.description
        self.rows = self._host.rows
        self.batch = _native.Batch(self.rows.format.layout, self.rows.bytes)

    def ask(self, method: str, arguments: dict[int, Any]) -> dict[int, Any]:
        results: dict[int, Any] = getattr(self._host, method)(arguments)
        return results

    def close(self) -> None:
        self._host.close()
        del self._host
