"""Where a model's function came from, for the study's record."""

import importlib.util
import inspect
import os
import re
from typing import Any

from .. import _native

_TEXT_CONSTANT = re.compile(r"""(\w+)(["']?\]?\s*(?::\s*\w+\s*)?[=:]\s*[rbf]?)(["']).*?\3""")


def _without_secret(assignment: re.Match[str]) -> str:
    name, sign, quote = assignment.groups()
    return f"{name}{sign}{quote}...{quote}" if _native.is_secret_name(name) else assignment[0]


def origin_of(model: Any) -> dict[str, str]:
    """Its "file" and its own "source", if Python can find them. The rest of a script is left out,
    since it may hold a password."""
    if not callable(model):
        return {}
    inner = getattr(model, "func", model)
    code = inner if inspect.isroutine(inner) else type(inner)
    try:
        source, file = inspect.getsource(code), inspect.getfile(code)
    except (OSError, TypeError, SyntaxError):
        return {}
    origin = {"source": _TEXT_CONSTANT.sub(_without_secret, source)}
    if os.path.isfile(file):
        origin["file"] = os.path.abspath(file)
    # A worker sees the Chrono that has been loaded, which this function may do only as it runs.
    if "pychrono" in source and (spec := importlib.util.find_spec("pychrono")) and spec.origin:
        origin["chrono"] = _native.chrono_version_of(spec.origin)
    return {key: fact.encode(errors="replace").decode() for key, fact in origin.items() if fact}
