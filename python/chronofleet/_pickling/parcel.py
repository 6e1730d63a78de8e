"""A Python callable, packed for the workers and the store."""

import hashlib
import io
import linecache
import os
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypedDict

from .._native import InputError
from .._shared import chrono_support
from .._shared.environment import is_spelt_out_in, set_by_the_script
from . import moved
from .capture import Capture
from .places import Place
from .sources import is_own, module_of
from .state import State

_FUNCTIONS = ("model", "objective", "metric", "task")
# Hashes of the stand-ins that this process has pickled, which alone it may unpickle.
_packed_here: set[bytes] = set()


class Parcel(TypedDict):
    """Stored studies hold these, so keys may be added but never changed."""

    format: int
    """2. Format 1 lacks the last six keys, and its pickles have no references."""
    python: tuple[int, int]
    path: list[tuple[str, str]]
    """The user's own folders in sys.path: from the study's directory, and absolute."""
    pickles: dict[str, bytes]
    """Any of "model", "objective", "metric", "stand_ins" and "derived"; or "task"."""
    fingerprints: dict[str, dict[str, str]]
    imports: list[str]
    settings: list[chrono_support.Setting]
    """In format 1, also plain variables of the user's modules."""
    lines: dict[str, dict[int, str]]
    """For tracebacks: a notebook has no file, and a script may be edited."""
    generation: int
    modules: list[str]
    """The user's, which are imported before `states` are applied to them."""
    states: list[bytes]
    """Each has the values to assign, by Place, and the places to delete."""
    withheld: dict[str, str]
    """Modules that must not be imported, each with a changed variable that was not sent."""
    replaced: dict[Place, str]
    """The containers that `states` replace whole, with the digests that their modules gave them."""
    variables: list[str]
    """Of the environment: those that the script set, and that the code names."""


def _dumps(capture: Capture, option: str = "model") -> bytes:
    try:
        return capture.dumps()
    except InputError:
        raise
    except Exception as error:
        variable, value = capture.culprit()
        raise InputError(
            f"{option}: it uses '{variable}', a {type(value).__name__}, which cannot be sent to a "
            f"worker process ({error}). Build it inside the function."
        ) from None


def _modules_named(captures: list[Capture]) -> set[str]:
    named: set[str] = set()
    for capture in captures:
        # What blocks it may prove to be in a module, where a worker can find it.
        with suppress(Exception):
            capture.dumps()
        named |= capture.named_modules | capture.imports
    return named


def pack(pieces: dict[str, Any], earlier: bytes = b"", also_run: Sequence[Any] = ()) -> bytes:
    """Packs these pieces, keeping any others that `earlier` has. `also_run` has functions and
    classes that they will find for themselves."""
    kept: dict[str, Any] = dict(read(earlier)) if earlier else {}
    # A model that is kept goes on with what was set for it.
    state_kept = kept if "model" in kept.get("pickles", ()) and "model" not in pieces else {}
    generation = kept.get("generation", 0) + 1
    names = {key: key if key in _FUNCTIONS else f"parameters' {key}" for key in pieces}
    named = _modules_named([Capture(piece, names[key]) for key, piece in pieces.items()])
    named |= {*map(module_of, also_run), *kept.get("modules", ()), *kept.get("imports", ())}
    named |= {module for module, _, _ in kept.get("settings", ())}
    state = State(named, [pieces, also_run], generation)
    folders = [os.path.abspath(entry) for entry in sys.path]
    parcel = Parcel(
        format=2,
        python=sys.version_info[:2],
        path=[(os.path.relpath(folder), folder) for folder in folders if is_own(folder)],
        pickles=kept.get("pickles", {}),
        fingerprints=kept.get("fingerprints", {}),
        imports=kept.get("imports", []),
        settings=state_kept["settings"] if state_kept else chrono_support.settings(),
        lines=kept.get("lines", {}),
        generation=generation,
        modules=list(dict.fromkeys([*state_kept.get("modules", ()), *state.modules])),
        states=[*state_kept.get("states", ()), *filter(None, [state.data])],
        withheld=state_kept.get("withheld", {}) | state.withheld(),
        replaced=state_kept.get("replaced", {}) | state.replaced,
        variables=sorted({*state_kept.get("variables", ()), *set_by_the_script(state.words.all)}),
    )
    hashes = parcel["fingerprints"]
    hashes["state"] = state_kept.get("fingerprints", {}).get("state", {}) | state.fingerprints
    for name, pairs in pieces.get("stand_ins", {}).items():
        for _, value in pairs:
            _dumps(Capture(value, f"parameters[{name!r}]"))
    for key, piece in pieces.items():
        # Each trial gets a copy of a stand-in.
        capture = Capture(piece, names[key], None if key == "stand_ins" else state.context())
        parcel["pickles"][key] = _dumps(capture, "task" if key == "task" else "model")
        hashes[key] = capture.fingerprints
        parcel["imports"] += sorted(capture.imports)
        for file, lines in capture.lines.items():
            parcel["lines"].setdefault(file, {}).update(
                {line: linecache.getline(file, line) for line in lines}
            )
    if any(map(is_spelt_out_in, [*parcel["pickles"].values(), *parcel["states"]])):
        raise InputError(
            "model: it holds a list of the environment's variables, which is never stored, since "
            "it has secrets. Read os.environ inside the function."
        )
    if "stand_ins" in pieces:
        _packed_here.add(hashlib.blake2b(parcel["pickles"]["stand_ins"]).digest())
    return pickle.dumps(parcel)


class _Inert(dict[Any, Any]):
    """In place of whatever class or function a parcel names."""

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, _: Any) -> None:
        pass


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # A class of its own each time, since a pickle can set attributes on it.
        return type("Inert", (_Inert,), {})


def read(parcel: bytes) -> Parcel:
    """Runs no code, since it may be someone else's."""
    found: Parcel = _InertUnpickler(io.BytesIO(parcel)).load()
    return found


def has_piece(parcel: bytes, key: str) -> bool:
    return bool(parcel) and key in read(parcel)["pickles"]


def own_stand_ins(parcel: bytes) -> Any:
    """None unless this process made them: unpickling any others would run their author's code."""
    data = read(parcel)["pickles"].get("stand_ins", b"") if parcel else b""
    return moved.loads(data) if hashlib.blake2b(data).digest() in _packed_here else None
