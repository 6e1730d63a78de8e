"""Shards in other processes, stepped in lockstep, and replaced when they are lost."""

import math
import mmap
import os
import pickle
import time
import warnings
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import pairwise
from typing import Any, Protocol

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._native import InputError
from .backends import Backend
from .balance import moves_that_balance
from .host import Infos
from .rows import Rows
from .server import Recipe
from .sources import Description

_ATTEMPTS = 4
_REST_BETWEEN_LOOKS = 20
"""Times as long as the last look at the workers' loads took."""
_SECONDS_TO_CLOSE = 30
"""An environment may have a video to write."""


class LostError(RuntimeError):
    """A shard's process has gone. The message follows "the worker "."""


class OverdueError(LostError):
    def __init__(self) -> None:
        super().__init__("took longer than step_timeout")


class Link(Protocol):
    """To one Server. It is started when it is made."""

    def send(self, request: bytes) -> None: ...
    def receive(self, deadline: float = math.inf) -> bytes:
        """Raises LostError. `deadline` is by `time.monotonic`."""

    def dismiss(self) -> None:
        """Asks it to close its environments."""

    def end(self, seconds: float) -> None:
        """Kills it, unless it has closed them within this time."""


class _Shard:
    def __init__(self, indices: Iterable[int], connect: Callable[[], Link]) -> None:
        self.link: Link | None = None
        self._connect = connect
        self._shared: NDArray[np.uint8] | None = None
        self.own(indices)

    def __str__(self) -> str:
        first, last = self.indices[0], self.indices[-1]
        if not isinstance(self._place, slice):
            return f"environments {', '.join(map(str, self.indices))}"
        return f"environments {first} to {last}" if last > first else f"environment {first}"

    def own(self, indices: Iterable[int]) -> None:
        self.indices = sorted(indices)
        first, end = self.indices[0], self.indices[-1] + 1
        # A slice is far quicker.
        self._place = slice(first, end) if end - first == len(self.indices) else self.indices

    def start(self) -> None:
        self._shared = None
        self.link = self._connect()

    def send(self, method: str, argument: Any, table: NDArray[np.uint8] | None = None) -> None:
        """`table` has the driver's rows, if they are to go too."""
        assert self.link
        rows = None
        if table is not None and self._shared is not None:
            self._shared[self._place] = table[self._place]
        elif table is not None:
            rows = self._place, table[self._place]
        self.link.send((cloudpickle if argument else pickle).dumps((method, argument, rows)))

    def receive(
        self, table: NDArray[np.uint8] | None = None, deadline: float = math.inf
    ) -> tuple[Any, Exception | None]:
        """The driver's rows change only with a reply, so a crash cannot tear them."""
        if self.link is None:
            raise LostError("was closed")
        result, error, rows = pickle.loads(self.link.receive(deadline))
        if table is not None:
            table[self._place] = rows if self._shared is None else self._shared[self._place]
        return result, error

    def finish_opening(self, count: int) -> Description:
        opened: tuple[Description, str | None]
        opened, error = self.receive()
        if error:
            raise error
        if opened[1]:
            with open(opened[1], "r+b") as file:
                shared = np.frombuffer(mmap.mmap(file.fileno(), 0), np.uint8)
                self._shared = shared.reshape(count, -1)
        return opened[0]

    def drop(self, seconds: float = 0) -> None:
        link, self.link = self.link, None
        if link:
            link.end(seconds)


class Sharded(Backend):
    def __init__(
        self,
        recipe: Recipe,
        parameters: list[dict[str, Any]],
        workers: int,
        connect: Callable[[], Link],
        resources: ExitStack,
    ) -> None:
        """`resources` is closed after the last link."""
        self._recipe = recipe
        self._next_look = 0.0
        self._parameters = parameters
        edges = [len(parameters) * worker // workers for worker in range(workers + 1)]
        self._shards = [_Shard(range(*ends), connect) for ends in pairwise(edges)]
        self._closer = weakref.finalize(self, _close, self._shards, resources, os.getpid())
        try:
            self.description = self._open(self._shards)
        except BaseException as error:
            self.close()
            if isinstance(error, LostError):
                raise RuntimeError(f"a worker {error} while it built its environments.") from None
            raise
        self.rows = Rows(self.description.row_format(), len(parameters))
        self.batch = _native.Batch(self.rows.format.layout, self.rows.bytes)
        # A Gymnasium environment carries its generator from one episode to the next.
        self._may_move = workers > 1 and self.description.timing is not None

    def run(self, reset_options: dict[int, dict[str, Any]]) -> dict[int, Infos]:
        self.timed_out = []
        infos = super().run(reset_options)
        if self._may_move and self.rows.began.any() and time.monotonic() >= self._next_look:
            start = time.monotonic()
            self._rebalance()
            self._next_look = start + _REST_BETWEEN_LOOKS * (time.monotonic() - start)
        return infos

    def _rebalance(self) -> None:
        """A new episode can move, if its task has kept nothing from the episodes before."""
        costs = self.ask("costs", dict.fromkeys(range(len(self._parameters))))
        fresh = set(np.flatnonzero(self.rows.began).tolist())
        moves = moves_that_balance([shard.indices for shard in self._shards], costs, fresh)
        if not moves:
            return
        before = [shard.indices for shard in self._shards]
        after = [
            [index for index in own if index not in moves]
            + [index for index, to in moves.items() if to == number]
            for number, own in enumerate(before)
        ]
        originals = self.ask("fingerprints", dict.fromkeys(moves))
        self._assign(after)
        copies = self.ask(
            "adopt", {i: (self._parameters[i], self.rows.of(i).tobytes()) for i in moves}
        )
        # What only a step sets, such as the last action, is not yet in the copy.
        self._may_move = all(
            originals[i].get(name) == value for i in moves for name, value in copies[i].items()
        )
        self._assign(before if self._may_move else after)
        self.ask("release", dict.fromkeys(moves))
        self._assign(after if self._may_move else before)

    def _assign(self, indices: list[list[int]]) -> None:
        for shard, own in zip(self._shards, indices, strict=True):
            shard.own(own)

    def set_parameters(self, tables: list[dict[str, Any]]) -> None:
        self._parameters = tables
        super().set_parameters(tables)

    def ask(self, method: str, arguments: dict[int, Any]) -> dict[int, Any]:
        if arguments:
            _check_can_be_sent(arguments)
        if method in ("call", "set_attr"):  # What they change would not move with it.
            self._may_move = False
        table = self.rows.table if method == "run" else None
        limit = (method == "run" and self._recipe.stepping.step_timeout) or math.inf
        results: dict[int, Any] = {}
        errors: list[Exception] = []
        losses: list[str] = []
        waiting = list(self._shards)
        try:
            for attempt in range(_ATTEMPTS):
                # A new worker is simply given the same rows: it sees that their episodes are lost.
                asked = self._send(waiting, method, arguments, table, losses)
                deadline = time.monotonic() + limit
                for shard in asked:
                    try:
                        result, error = shard.receive(table, deadline)
                    except LostError as lost:
                        losses.append(f"the worker of {shard} {lost}")
                        shard.drop()
                        if isinstance(lost, OverdueError):
                            self.timed_out = [*self.timed_out, *shard.indices]
                        for index in shard.indices if attempt > 0 else ():
                            self.batch.skip_episode(index)
                        continue
                    waiting.remove(shard)
                    if error:
                        errors.append(error)
                    elif result:
                        results |= result
                if not waiting:
                    break
        except BaseException:
            # After Ctrl-C, say. They may be hanging, and a late reply would be taken for the next.
            for shard in waiting:
                shard.drop()
            raise
        if waiting:
            raise RuntimeError(
                f"{losses[-1]}, and so it went {_ATTEMPTS} times running. Its last output is "
                'above. To debug it in this process, use backend="threads".'
            )
        for loss in losses:
            warnings.warn(f"The episodes were truncated, because {loss}.", stacklevel=5)
        if errors:
            raise errors[0]
        return dict(sorted(results.items()))

    def close(self) -> None:
        self._closer()

    def _send(
        self,
        shards: list[_Shard],
        method: str,
        arguments: dict[int, Any],
        table: NDArray[np.uint8] | None,
        losses: list[str],
    ) -> list[_Shard]:
        """Returns those that now owe a reply."""
        if not self._closer.alive:  # By a signal's handler.
            raise InputError("these environments were closed during the call.")
        if missing := [shard for shard in shards if shard.link is None]:
            try:
                self._open(missing)
            except LostError as lost:
                losses.append(f"a new worker {lost}")
                return []
        for shard in shards:
            own = shard.indices if arguments else ()
            shard.send(
                method, {index: arguments[index] for index in own if index in arguments}, table
            )
        return list(shards)

    def _open(self, shards: list[_Shard]) -> Description:
        try:
            for shard in shards:
                shard.start()
            for shard in shards:
                shard.send("open", (self._recipe, self._parameters, shard.indices))
            first, *others = (shard.finish_opening(len(self._parameters)) for shard in shards)
            for other in others:
                first.check_spaces_of(other)
        except BaseException:
            for shard in shards:
                shard.drop()
            raise
        return first


def _check_can_be_sent(arguments: dict[int, Any]) -> None:
    """Beforehand, since a failure between two workers' requests would cost them their episodes."""
    try:
        cloudpickle.dumps(arguments)
    except Exception as cause:
        raise InputError(f"an argument cannot be sent to the workers ({cause}).") from None


def _close(shards: Iterable[_Shard], resources: ExitStack, owner: int) -> None:
    if os.getpid() != owner:  # A forked child is ending, and the workers are still its parent's.
        return
    with resources:
        try:
            for shard in shards:
                if shard.link:
                    shard.link.dismiss()
            for shard in shards:
                shard.drop(_SECONDS_TO_CLOSE)
        finally:
            for shard in shards:
                shard.drop()
