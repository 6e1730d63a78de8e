"""In a worker or an actor: answers the driver's requests to one shard."""

import faulthandler
import mmap
import os
import pickle
import sys
import traceback
from typing import Any, NamedTuple

import cloudpickle

from .. import _native
from .._native import InputError
from .._pickling import loading
from .._shared import chrono_support
from . import users_specs
from .host import Host
from .options import Stepping
from .sources import Description


class Recipe(NamedTuple):
    """How to make a shard, apart from its parameters."""

    task: str | bytes
    """A name, or a parcel."""
    stepping: Stepping
    threads: int
    specs: list[bytes]
    """What the driver has registered with Gymnasium."""


class Server:
    """A request is a method, its argument, and any rows. A reply is a result, an error, and rows.

    Rows travel in them, after their indices, only if memory cannot be shared.
    """

    def __init__(self, *, share_memory: bool) -> None:
        self._share_memory = share_memory
        self._memory_file: str | None = None
        self._host: Host | None = None

    def answer(self, request: bytes) -> bytes:
        result = error = rows = None
        try:
            method, argument, rows = pickle.loads(request)
            if self._host is None:
                result = self._open(*argument)
            else:
                if rows:
                    self._host.rows.table[rows[0]] = rows[1]
                result = getattr(self._host, method)(argument)
        except Exception as raised:
            error = _portable(raised)
        if rows and self._host:
            rows = self._host.rows.table[rows[0]]
        try:
            return _dumps((result, error, rows))
        except Exception as cause:
            unsent = InputError(f"an info or a result cannot be sent from its worker ({cause}).")
            return _dumps((None, unsent, rows))

    def close(self) -> None:
        if self._host:
            self._host.close()

    def _open(
        self, recipe: Recipe, parameters: list[dict[str, Any]], owned: list[int]
    ) -> tuple[Description, str | None]:
        try:
            task = recipe.task
            if isinstance(task, bytes):
                chrono_support.mend()
                task = loading.load("", "", task).pieces["task"]
            # Building may import the user's script too, and workers would then multiply for ever.
            loading.in_progress = True
            users_specs.unpack(recipe.specs)
            self._host = Host(
                task,
                recipe.stepping,
                parameters,
                owned=owned,
                threads=recipe.threads,
                allocate=self._allocate,
            )
        except loading.StudyWhileLoading:
            raise InputError(f"task: {loading.STARTS_A_STUDY}") from None
        finally:
            loading.in_progress = False
        return self._host.description, self._memory_file

    def _allocate(self, size: int) -> mmap.mmap | None:
        if not self._share_memory:
            return None
        descriptor = _native.open_memory_file()
        os.ftruncate(descriptor, size)
        self._memory_file = f"/proc/{os.getpid()}/fd/{descriptor}"
        return mmap.mmap(descriptor, size)


def _dumps(item: Any) -> bytes:
    try:
        return pickle.dumps(item)
    except (pickle.PicklingError, AttributeError):  # Slower, but it knows a script's classes.
        return bytes(cloudpickle.dumps(item))


def _portable(error: Exception) -> Exception:
    """The error, or a stand-in if it cannot travel, with the place that it came from."""
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frames = [f for f in traceback.extract_tb(error.__traceback__) if ours not in f.filename]
    try:
        pickle.loads(_dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    if frames:
        error.add_note("In a worker:\n" + "".join(traceback.format_list(frames)).rstrip())
    return error


def main() -> int:
    """The life of a `processes` worker."""
    # Whole lines, even under PYTHONUNBUFFERED, since several processes share the terminal.
    sys.stdout.reconfigure(line_buffering=True, write_through=False)  # type: ignore[union-attr]
    faulthandler.enable(all_threads=False)
    server = Server(share_memory=True)
    _native.serve_requests(server.answer)
    server.close()
    return 0
