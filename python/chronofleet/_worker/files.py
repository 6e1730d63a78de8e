"""Tells the engine which of the user's files Python opens."""

import os
import sys
from typing import Any

from .. import _native
from .._pickling.sources import LIBRARIES

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_REPLACES = os.O_WRONLY | os.O_TRUNC | os.O_APPEND


def _is_looking_for_modules() -> bool:
    return str(sys._getframe(2).f_globals.get("__name__")).startswith(
        ("importlib", "_frozen", "pkg")
    )


def watch(use: _native.FileUse) -> None:
    for folder in (sys.prefix, sys.base_prefix, *LIBRARIES):
        use.leave_out(folder)

    def note(file: Any, *, reads: bool = True, writes: bool = False) -> None:
        if isinstance(file, str | bytes | os.PathLike):
            use.note(os.fsencode(os.path.abspath(file)), reads, writes)

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        try:
            if event == "open":
                file, _, flags = arguments
                note(file, reads=not flags & _REPLACES, writes=bool(flags & _WRITES))
            elif event == "os.rename":
                note(arguments[1], reads=False, writes=True)
            elif event == "import":  # It has a file only for a compiled module.
                note(arguments[1])
            elif event == "ctypes.dlopen" and "/" in str(arguments[0]):
                note(arguments[0])
            elif event == "sqlite3.connect":
                note(os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0], writes=True)
            elif event in ("os.listdir", "os.scandir") and not _is_looking_for_modules():
                note(arguments[0])
        except (OSError, ValueError, TypeError):  # Of a name that the call itself will refuse.
            return

    sys.addaudithook(hear)
