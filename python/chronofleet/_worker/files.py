"""Tells the engine which of the user's files Python reads, lists or fails to find."""

import os
import sys
from typing import Any

from .. import _native
from .._pickling.sources import LIBRARIES

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_APPEND


def _is_looking_for_modules() -> bool:
    return str(sys._getframe(2).f_globals.get("__name__")).startswith(
        ("importlib", "_frozen", "pkg")
    )


def watch(use: _native.FileUse) -> None:
    for folder in (sys.prefix, sys.base_prefix, *LIBRARIES):
        use.leave_out(folder)

    def note(file: Any) -> None:
        if isinstance(file, str | bytes | os.PathLike):
            use.note(os.path.join(os.getcwdb(), os.fsencode(file)))

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        try:
            if event == "open" and not arguments[2] & _WRITES:
                note(arguments[0])
            elif event == "import":  # It has a file only for a compiled module.
                note(arguments[1])
            elif event == "ctypes.dlopen":
                note(arguments[0] if "/" in str(arguments[0]) else None)
            elif event in ("os.listdir", "os.scandir") and not _is_looking_for_modules():
                note(arguments[0])
        except (OSError, ValueError, TypeError):  # Of a name that the call itself will refuse.
            return

    sys.addaudithook(hear)
