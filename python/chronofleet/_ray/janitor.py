"""A program that makes a folder on a node, and removes it when its last actor has gone.

Ray may kill an actor at any moment, and its children with it. So each actor starts a janitor, which
becomes an orphan before it makes anything, and sees the actor go when its standard input ends.
It answers with one line: an empty one, or why there is no folder.
"""

import fcntl
import os
import shutil
import sys
from contextlib import suppress


def _is_at(held: int, path: str) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(held), os.stat(path))
    return False


def _hold(path: str) -> int:
    """Tries again if the janitor of earlier actors gets in between."""
    while True:
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)
        with suppress(FileNotFoundError):
            held = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            fcntl.flock(held, fcntl.LOCK_SH)
            if _is_at(held, path):
                return held
            os.close(held)


def main(path: str) -> None:
    try:
        held = _hold(path)
    except OSError as error:
        return print(error)
    with suppress(BrokenPipeError):
        os.write(1, b"\n")
    sys.stdin.buffer.read()
    fcntl.flock(held, fcntl.LOCK_UN)
    with suppress(BlockingIOError):  # Another janitor is still at work, and will do it.
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for _ in range(3):  # A dying trial may still be writing.
            if _is_at(held, path):
                shutil.rmtree(path, ignore_errors=True)
    return None


if __name__ == "__main__" and os.fork() == 0:
    main(sys.argv[1])
