"""What PyChrono needs from us. None of this imports it."""

import contextlib
import functools
import importlib
import os
import pickle
import sys
import warnings
from typing import Any

from .imports import once_imported

DATA = os.path.join(sys.prefix, "share", "chrono", "data", "")
# Chrono's documented default, in m/s.
_MIN_BOUNCE_SPEED = 0.15
# Process-wide settings. Each has a Get... and a Set... in its module.
_SETTINGS = (
    ("pychrono", "{}ChronoDataPath"),
    ("pychrono", "ChCollisionModel.{}DefaultSuggestedEnvelope"),
    ("pychrono", "ChCollisionModel.{}DefaultSuggestedMargin"),
    ("pychrono", "ChCollisionInfo.{}DefaultEffectiveCurvatureRadius"),
    ("pychrono.vehicle", "{}DataPath"),
    ("pychrono.vehicle", "{}VehicleDataPath"),
)
_COORDINATES = {
    "ChVector2d": ("x", "y"),
    "ChVector3d": ("x", "y", "z"),
    "ChQuaterniond": ("e0", "e1", "e2", "e3"),
}

# A module, a pair of accessors in it, and the value.
Setting = tuple[str, str, Any]


@functools.cache
def mend() -> None:
    """Gives it the data path and the bounce speed that it should have had."""
    once_imported("pychrono", _mend)


def _mend(chrono: Any) -> None:
    if not os.path.isdir(chrono.GetChronoDataPath()) and os.path.isdir(DATA):
        chrono.SetChronoDataPath(DATA)
    construct = chrono.ChSystemNSC.__init__

    @functools.wraps(construct)
    def construct_whole(system: Any, *arguments: Any, **keywords: Any) -> None:
        construct(system, *arguments, **keywords)
        # Chrono 10 leaves it uninitialised, so equal runs differ.
        system.SetMinBounceSpeed(_MIN_BOUNCE_SPEED)

    chrono.ChSystemNSC.__init__ = construct_whole
    defaults.remember()


def unfound_data_file(text: str) -> str:
    """Its path within Chrono's data, if it was made from a data path that leads nowhere."""
    if "data/" not in text or "pychrono" not in sys.modules:
        return ""
    folder = sys.modules["pychrono"].GetChronoDataPath()
    file = text.removeprefix(folder)
    is_unfound = file != text and not os.path.isdir(folder) and os.path.exists(DATA + file)
    return file if is_unfound else ""


def _accessor(module: Any, name: str, verb: str) -> Any:
    return functools.reduce(getattr, name.format(verb).split("."), module)


def settings() -> list[Setting]:
    found = []
    for module, name in _SETTINGS:
        with contextlib.suppress(KeyError, AttributeError):  # Not imported, or another version.
            found.append((module, name, _accessor(sys.modules[module], name, "Get")()))
    return found


def apply(setting: Setting) -> bool:
    """False if it makes no difference, or is a path that leads nowhere."""
    name, key, value = setting
    module = importlib.import_module(name)
    if _accessor(module, key, "Get")() == value or ("Path" in key and not os.path.isdir(value)):
        return False
    _accessor(module, key, "Set")(value)
    return True


class Defaults:
    """Its process-wide settings, which one trial must not leave changed for the next."""

    def __init__(self) -> None:
        self._setters: list[tuple[Any, Any]] = []

    def remember(self) -> None:
        self._setters = [
            (_accessor(sys.modules[name], key, "Set"), value) for name, key, value in settings()
        ]

    def restore(self) -> None:
        for setter, value in self._setters:
            setter(value)


defaults = Defaults()


def is_chronos(item: Any) -> bool:
    """True for an instance of one of its classes, or of a subclass."""
    return any(kind.__module__.startswith("pychrono") for kind in type(item).__mro__)


def coordinates(item: Any) -> tuple[float, ...] | None:
    """Of a vector or a quaternion, which alone can be made again from what they show."""
    names = _COORDINATES.get(type(item).__name__)
    return tuple(getattr(item, name) for name in names) if names and is_chronos(item) else None


def properties(item: Any) -> Any:
    """All that can be both set and read, so that a change to the object can be told."""
    if found := coordinates(item):
        return found
    # Some getters crash on an object that is not yet attached to another.
    for depth in (4, 1):
        reading, writing = os.pipe()
        with warnings.catch_warnings(action="ignore"):  # Of threads, which the child never needs.
            child = os.fork()
        if child == 0:
            try:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                with open(writing, "wb") as pipe:
                    pickle.dump(_properties(item, depth, set()), pipe)
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading, "rb") as pipe:
            answer = pipe.read()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(child, 0)
        if answer:
            return pickle.loads(answer)
    return None


def _properties(item: Any, depth: int, above: set[type]) -> Any:
    kind = type(item)
    if isinstance(item, int | float | str | None):
        return item
    if found := coordinates(item):
        return found
    if depth == 0 or kind in above or not (is_chronos(item) or isinstance(item, tuple)):
        return kind.__name__
    if hasattr(item, "GetMatr") or hasattr(item, "GetVect"):
        return repr(item.GetMatr() if hasattr(item, "GetMatr") else item.GetVect())
    if hasattr(item, "push_back") or isinstance(item, tuple):
        return [_properties(part, depth, above) for part in item]
    values = []
    if hasattr(item, "GetVal"):  # A function, whose table cannot be read.
        with contextlib.suppress(Exception):
            values += [
                item.GetVal(sign * 1.3**power) for sign in (-1, 1) for power in range(-50, 50)
            ]
    for name in dir(kind):
        member = getattr(kind, name)
        settable = name.startswith("Is") or (
            name.startswith("Get") and hasattr(kind, f"S{name[1:]}")
        )
        with contextlib.suppress(Exception):  # It needs an argument.
            if isinstance(member, property) and name != "thisown":
                values.append(_properties(getattr(item, name), depth - 1, above | {kind}))
            elif settable or name in ("GetBodies", "GetLinks", "GetTable"):
                values.append(_properties(member(item), depth - 1, above | {kind}))
    return kind.__name__, values


def within(outer: Any, inner: Any) -> Any:
    """The frame `inner`, which is given in `outer`, in the world. PyChrono cannot multiply them."""
    position = outer.TransformPointLocalToParent(inner.GetPos())
    return sys.modules["pychrono"].ChFramed(position, outer.GetRot() * inner.GetRot())
