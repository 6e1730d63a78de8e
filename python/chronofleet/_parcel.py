"""A Python callable, packed for the workers and the store."""

import linecache
import os
import pickle
import sys
import warnings
from typing import Any, TypedDict

from . import _settings
from ._capture import Capture
from ._native import InputError
from ._sources import is_own

_SEEDING = {
    "model": ("trials", "simulate(config, trial), from trial.seed"),
    "task": ("environments", "reset, from its seed"),
}


class Parcel(TypedDict):
    """Stored studies hold these, so keys may be added but never changed."""

    format: int
    """1. It also says how the fingerprints were made."""
    python: tuple[int, int]
    path: list[tuple[str, str]]
    """The user's own folders in sys.path: from the study's directory, and absolute."""
    pickles: dict[str, bytes]
    """Any of "model", "objective", "metric", "stand_ins" and "derived"; or "task"."""
    fingerprints: dict[str, dict[str, str]]
    imports: list[str]
    settings: list[_settings.Setting]
    lines: dict[str, dict[int, str]]
    """For tracebacks: a notebook has no file, and a script may be edited."""


def _dumps(capture: Capture, option: str = "model") -> bytes:
    try:
        return capture.dumps()
    except Exception as error:
        variable, value = capture.culprit()
        raise InputError(
            f"{option}: it uses '{variable}', a {type(value).__name__}, which cannot be sent to a "
            f"worker process ({error}). Build it inside the function."
        ) from None


def pack(pieces: dict[str, Any], earlier: bytes = b"") -> bytes:
    """Packs these pieces, keeping any others that `earlier` has."""
    kept: dict[str, Any] = pickle.loads(earlier) if earlier else {}
    folders = [os.path.abspath(entry) for entry in sys.path]
    parcel = Parcel(
        format=1,
        python=sys.version_info[:2],
        path=[(os.path.relpath(folder), folder) for folder in folders if is_own(folder)],
        pickles=kept.get("pickles", {}),
        fingerprints=kept.get("fingerprints", {}),
        imports=kept.get("imports", []),
        settings=_settings.read(),
        lines=kept.get("lines", {}),
    )
    for name, pairs in pieces.get("stand_ins", {}).items():
        for _, value in pairs:
            _dumps(Capture(value, f"parameters[{name!r}]"))
    for key, piece in pieces.items():
        own = key in ("model", "objective", "metric", "task")
        capture = Capture(piece, key if own else f"parameters' {key}")
        parcel["pickles"][key] = _dumps(capture, "task" if key == "task" else "model")
        parcel["fingerprints"][key] = capture.fingerprints
        parcel["imports"] += sorted(capture.imports)
        for file, lines in capture.lines.items():
            parcel["lines"].setdefault(file, {}).update(
                {line: linecache.getline(file, line) for line in lines}
            )
        for name in capture.generators:
            users, remedy = _SEEDING["task" if key == "task" else "model"]
            warnings.warn(
                f"Each worker gets its own copy of the generator '{name}', so {users} will repeat "
                f"random numbers. Make one inside {remedy}.",
                stacklevel=5,
            )
    return pickle.dumps(parcel)


def has_piece(parcel: bytes, key: str) -> bool:
    return bool(parcel) and key in pickle.loads(parcel)["pickles"]


def piece_of(parcel: bytes, key: str) -> Any:
    """None if there is none."""
    return pickle.loads(pickle.loads(parcel)["pickles"][key]) if has_piece(parcel, key) else None
