"""The shapes of bodies, walls and regions."""

from collections.abc import Sequence
from numbers import Real
from os import PathLike
from typing import Any

from .. import _native
from .._shared import paths

Vector = Sequence[float] | Any  # Or a ChVector3d; for a rotation, a ChQuaterniond.
_ORIGIN = (0.0, 0.0, 0.0)
_UNTURNED = (1.0, 0.0, 0.0, 0.0)


def sphere(radius: float, position: Vector = _ORIGIN) -> _native.SoilShape:
    return _native.SoilShape.sphere(radius, numbers("position", position))


def box(
    size: Vector, position: Vector = _ORIGIN, rotation: Vector = _UNTURNED
) -> _native.SoilShape:
    """`size` is its full extent. A `rotation` is a unit quaternion: w, x, y, z."""
    shape = _native.SoilShape.box(numbers("size", size), numbers("position", position))
    return _turned(shape, rotation)


def cylinder(
    radius: float, length: float, position: Vector = _ORIGIN, rotation: Vector = _UNTURNED
) -> _native.SoilShape:
    """Its axis is its own z."""
    shape = _native.SoilShape.cylinder(radius, length, numbers("position", position))
    return _turned(shape, rotation)


def plane(position: Vector = _ORIGIN, rotation: Vector = _UNTURNED) -> _native.SoilShape:
    """A wall that is solid below its own z = 0."""
    return _turned(_native.SoilShape.plane(numbers("position", position)), rotation)


def mesh(
    path: str | PathLike[str],
    position: Vector = _ORIGIN,
    rotation: Vector = _UNTURNED,
    scale: float = 1.0,
) -> _native.SoilShape:
    """From an OBJ, STL, PLY, DAE or glTF file. `scale` turns its lengths into metres."""
    if not isinstance(scale, Real):
        raise _native.InputError(f"scale: {scale!r:.80} is not one number. Give one for all axes.")
    file = paths.expanded(path, "path")
    try:
        open(file, "rb").close()  # A study then counts it as part of the model.
    except OSError as error:
        raise _native.InputError(f"{file}: {error.strerror}. Name a mesh's file.") from None
    return _turned(_native.SoilShape.mesh(file, numbers("position", position), scale), rotation)


def numbers(key: str, value: Any, fields: Sequence[str] = ("x", "y", "z")) -> list[float]:
    try:
        parts = [getattr(value, field) for field in fields] if hasattr(value, fields[0]) else value
        if len(parts) == len(fields):
            return [float(part) for part in parts]
    except (TypeError, ValueError, AttributeError):
        pass
    form = "x, y, z or a ChVector3d" if len(fields) == 3 else "w, x, y, z or a ChQuaterniond"
    raise _native.InputError(f"{key}: {value!r:.80} is not {len(fields)} numbers. Give {form}.")


def _turned(shape: _native.SoilShape, rotation: Vector) -> _native.SoilShape:
    shape.rotation = numbers("rotation", rotation, ("e0", "e1", "e2", "e3"))
    return shape
