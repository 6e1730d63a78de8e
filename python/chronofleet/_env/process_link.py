"""The `processes` back end's link to a shard."""

import math
import threading
import time

from .. import _native
from .sharded import LostError, OverdueError

# Between looks for Ctrl-C, which may be delivered to another thread than the one that waits.
_SECONDS_A_WAIT = 0.1


class ProcessLink:
    def __init__(self, directory: str, threads: int) -> None:
        self._process = _native.ShardProcess(directory, threads)
        self.dismiss = self._process.dismiss
        # At exit, a link is ended while a daemon thread may still be using it.
        self._turn = threading.RLock()

    def send(self, request: bytes) -> None:
        with self._turn:
            self._process.send(request)

    def receive(self, deadline: float = math.inf) -> bytes:
        while (reply := self._wait()) is None:
            if cause := self._process.cause_of_end():
                raise LostError(cause)
            if time.monotonic() > deadline:
                raise OverdueError
        return reply

    def end(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline and not self._process.cause_of_end():
                self._wait()
        finally:
            self._process.kill()
            while not self._process.cause_of_end():
                self._wait()

    def _wait(self) -> bytes | None:
        with self._turn:
            return self._process.receive(_SECONDS_A_WAIT)
