"""A Python callable, packed for the workers and the store."""

import linecache
import os
import pickle
import sys
from typing import Any, TypedDict

from ._capture import Capture
from ._native import InputError


class Parcel(TypedDict):
    """Stored studies hold these, so keys may be added but never changed."""

    python: tuple[int, int]
    path: list[str]
    home: str
    """The script's folder. Modules in it are part of the model."""
    pickles: dict[str, bytes]
    """The "model", and what else the workers need, such as "stand_ins"."""
    fingerprints: dict[str, str]
    imports: list[str]
    sources: dict[str, list[str]]
    """For tracebacks: a notebook has no file, and a script may be edited."""


def _dumps(capture: Capture, name: str) -> bytes:
    try:
        return capture.dumps()
    except Exception as error:
        variable, value = capture.culprit(name)
        raise InputError(
            f"model: it uses '{variable}', a {type(value).__name__}, which cannot be sent to a "
            f"worker process ({error}). Build it inside the function."
        ) from None


def pack(pieces: dict[str, Any], earlier: bytes = b"") -> bytes:
    """Packs these pieces, keeping any others that `earlier` has."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    kept: dict[str, Any] = pickle.loads(earlier) if earlier else {}
    parcel = Parcel(
        python=sys.version_info[:2],
        path=[os.path.abspath(entry) for entry in sys.path],
        home=os.path.dirname(os.path.abspath(script)) if script else os.getcwd(),
        pickles=kept.get("pickles", {}),
        fingerprints=kept.get("fingerprints", {}),
        imports=[],
        sources=kept.get("sources", {}),
    )
    for name, pairs in pieces.get("stand_ins", {}).items():
        for _, value in pairs:
            _dumps(Capture(value), f"parameters[{name!r}]")
    for key, piece in pieces.items():
        capture = Capture(piece)
        parcel["pickles"][key] = _dumps(capture, key)
        parcel["fingerprints"][key] = capture.fingerprint
        parcel["imports"] += sorted(capture.imports)
        parcel["sources"] |= {file: linecache.getlines(file) for file in capture.files}
    return pickle.dumps(parcel)
