"""In an actor: carries the driver's requests to a host process, which has the engine's worker."""

import gc
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from .. import _native
from .._pickling.moved import MIRROR
from . import envelopes
from .node_files import NodeFolder, identity
from .start import prepare_for_models


class Hosting:
    def sees(self, directory: Path, landmark: Path, drivers: tuple[int, ...] | None) -> bool:
        return drivers is not None and identity(directory, landmark) == drivers

    def start(self, run: str, host: int, python_path: list[str], bundle: list[Any]) -> str:
        """Returns why it could not, if so. `bundle` has Ray's reference to that, or is empty: Ray
        fetches no reference that is in a list."""
        import ray

        prepare_for_models()
        try:
            folder = self._folder = NodeFolder(run, ray.get_runtime_context().get_node_id())
            mirror = str(folder.mirror(lambda: ray.get(bundle[0]), str(host))) if bundle else ""
        except OSError as error:
            return f"{error}. Make room there, or start Ray with another TMPDIR."
        paths = [*(mirror + entry for entry in python_path), os.environ.get("PYTHONPATH")]
        changes = {
            "CHRONOFLEET_PYTHON": sys.executable,
            MIRROR: mirror,
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        }
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [_native.helper_file("host"), f"{folder.path}/{host}/trials", mirror],
                stdin=theirs.fileno(),
                env=os.environ | changes,
            )
        self._replies = self._socket.makefile("rb")
        gc.freeze()  # While any actor waits for room, Ray keeps making all others collect garbage.
        return ""

    def exchange(self, request: bytes) -> bytes:
        self._socket.sendall(envelopes.Envelope(envelopes.Kind.DATA, body=request).frame())
        reply = envelopes.read(self._replies)
        if reply is None:
            raise RuntimeError(f"the host process ended with status {self._process.wait()}")
        return reply.body

    def leave(self) -> None:
        """Lets an idle worker exit in its own way, flushing its files."""
        self._socket.shutdown(socket.SHUT_WR)
        self._process.wait()
