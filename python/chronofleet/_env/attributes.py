"""Digests of a Python task's attributes, to tell if it remembers its earlier episodes."""

import contextlib
import hashlib
import io
import pickle
from types import FunctionType, ModuleType
from typing import Any

from gymnasium import Space

from .runners import Parameters
from .task import Task

_NOT_DATA = (type, FunctionType, ModuleType, Parameters, Space, Task)


class _DataPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # Or the bytes would depend on which equal values are one object.
        self._seen: dict[int, Any] = {}

    def persistent_id(self, item: Any) -> str | None:
        """Leaves out code, cycles, and Chrono's objects, whose state only an observation shows."""
        if id(item) in self._seen:
            return ""
        if hasattr(item, "__dict__"):
            self._seen[id(item)] = item
        return "" if isinstance(item, _NOT_DATA) or hasattr(type(item), "thisown") else None


def digests_of_attributes(task: Task) -> dict[str, bytes]:
    """A class's defaults count, as `self.steps += 1` may begin from one."""
    attributes: dict[str, Any] = {}
    for owner in (*reversed(type(task).__mro__[:-1]), task):
        attributes |= vars(owner)
    digests = {}
    for name, value in attributes.items():
        file = io.BytesIO()
        with contextlib.suppress(Exception):  # An open file, say.
            _DataPickler(file).dump(value)
            digests[name] = hashlib.sha256(file.getbuffer()).digest()
    return digests
