"""On a node: whether it sees the driver's files, and a folder for copies if it does not."""

import fcntl
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path


def identity(directory: Path, landmark: Path) -> tuple[int, ...] | None:
    """Equal on two machines only if they share both. `landmark` is a file that does not change."""
    try:
        return directory.stat().st_ino, landmark.stat().st_ino, landmark.stat().st_ctime_ns
    except OSError:
        return None


class NodeFolder:
    """Shared by a run's actors on this node, and removed when the last such object has gone."""

    def __init__(self, run: str, node: str) -> None:
        parent = os.environ.get("CHRONOFLEET_SCRATCH") or tempfile.gettempdir()
        self.path = Path(parent, f"chronofleet-{run}-{node[:8]}").resolve()
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("janitor.py"), self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            cwd="/",
            start_new_session=True,
        )
        assert self._janitor.stdout
        self._janitor.wait()
        answer = self._janitor.stdout.readline()
        if answer != "\n":
            raise OSError(answer.strip() or f"cannot make {self.path}")

    def mirror(self, fetch: Callable[[], bytes], worker: str) -> Path:
        """Where the driver's file /a/b is a/b. Only the first actor fetches the bundle. Each has
        folders of its own, with links to the same files, so that what it writes can be told."""
        shared = self.path / "files"
        with open(self.path / "files.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not shared.exists():
                with tarfile.open(fileobj=io.BytesIO(fetch())) as archive:
                    archive.extractall(self.path / "unpacking", filter="data")
                (self.path / "unpacking").rename(shared)
        return shutil.copytree(shared, self.path / worker / "files", copy_function=os.link)
