"""Where a model's function came from, for the study's record."""

import importlib.util
import inspect
import io
import os
import re
import tokenize
from itertools import accumulate
from typing import Any

from .. import _native

_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s]*:[^/\s]*@")
_TEXTS = {tokenize.STRING, tokenize.COMMENT, getattr(tokenize, "FSTRING_MIDDLE", tokenize.STRING)}


def _speaks_of_secret(text: str) -> bool:
    words = re.findall(r"\w+", text)
    return any(map(_native.is_secret_name, words)) or bool(_PASSWORD_IN_ADDRESS.search(text))


def _without_secrets(source: str) -> str:
    """Blanks the texts and comments of each statement that names a password or a token."""
    starts = [0, *accumulate(map(len, io.StringIO(source)))]
    spans: list[tuple[int, int, int]] = []
    statement: list[tokenize.TokenInfo] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        statement.append(token)
        if token.type not in (tokenize.NEWLINE, tokenize.ENDMARKER):
            continue
        if any(_speaks_of_secret(part.string) for part in statement):
            spans += [
                (starts[top - 1] + left, starts[bottom - 1] + right, kind)
                for kind, _, (top, left), (bottom, right), _ in statement
                if kind in _TEXTS
            ]
        statement.clear()
    for first, last, kind in reversed(spans):
        blank = {tokenize.STRING: '"..."', tokenize.COMMENT: "# ..."}.get(kind, "...")
        source = source[:first] + blank + source[last:]
    return source


def origin_of(model: Any) -> dict[str, str]:
    """Its "file" and its own "source", if Python can find them. The rest of a script is left out,
    since it may hold a password."""
    if not callable(model):
        return {}
    inner = getattr(model, "func", model)
    code = inner if inspect.isroutine(inner) else type(inner)
    try:
        source, file = inspect.getsource(code), inspect.getfile(code)
        origin = {"source": _without_secrets(source)}
    except (OSError, TypeError, SyntaxError, tokenize.TokenError):
        return {}
    if os.path.isfile(file):
        origin["file"] = os.path.abspath(file)
    # A worker sees the Chrono that has been loaded, which this function may do only as it runs.
    if "pychrono" in source and (spec := importlib.util.find_spec("pychrono")) and spec.origin:
        origin["chrono"] = _native.chrono_version_of(spec.origin)
    return {key: fact.encode(errors="replace").decode() for key, fact in origin.items() if fact}
