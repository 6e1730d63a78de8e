"""The SPH soil. docs/methods/sph-soil.md has the method."""

from collections.abc import Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

from .. import _native
from ._ground import Ground, Load, assign
from ._shapes import Vector, numbers

if TYPE_CHECKING:
    import numpy


class Particles(NamedTuple):
    """Copies, with a float32 row for each particle in the order in which they were made."""

    position: "numpy.ndarray"
    velocity: "numpy.ndarray"
    stress: "numpy.ndarray"
    """xx, yy, zz, xy, yz, xz. Tension is positive."""


class _Options(TypedDict, total=False):
    gravity: Vector
    period: Vector
    reach: float | None
    viscosity: float
    threads: int | None


def _choice(key: str, name: object, kind: type[Enum]) -> Enum:
    names = list(kind.__members__)
    if name not in names:
        *most, last = (f'"{valid}"' for valid in names)
        raise _native.InputError(f"{key}: give {', '.join(most)} or {last}, and not {name!r}.")
    return kind[str(name)]


class Soil(Ground):
    """Add walls and bodies, `fill` a region, and call `advance(step, system)` before each step."""

    _soil: _native.Soil

    def __init__(
        self,
        *,
        spacing: float,
        material: Mapping[str, Any] | None = None,
        device: str = "cpu",
        **options: Unpack[_Options],
    ) -> None:
        settings = _native.SoilOptions()
        if options.get("gravity") is not None:
            options["gravity"] = numbers("gravity", options["gravity"])
        assign(settings, {"spacing": spacing, **options})
        assign(settings, {"device": _choice("device", device, _native.Device)})
        material = dict(material or {})
        if "rheology" in material:
            material["rheology"] = _choice("rheology", material["rheology"], _native.Rheology)
        assign(settings.material, material)
        super().__init__(_native.Soil(settings))

    @property
    def device(self) -> str:
        """Where it runs: "cpu" or "cuda"."""
        return self._soil.device().name

    def add_wall(self, shape: _native.SoilShape) -> int:
        """Returns its index in `wall_loads`."""
        return self._soil.add_wall(shape)

    def fill(self, region: _native.SoilShape) -> None:
        """With soil at rest, around the walls, bodies and soil so far."""
        self._soil.fill(region)

    def wall_loads(self) -> list[Load]:
        return [Load(*load) for load in self._soil.wall_loads()]

    def particles(self) -> Particles:
        import numpy

        rows = numpy.frombuffer(self._soil.particles(), numpy.float32).reshape(-1, 12)
        return Particles(rows[:, :3], rows[:, 3:6], rows[:, 6:])

    def particle_steps(self) -> int:
        """The sum, over the steps so far, of the particles that each moved."""
        return self._soil.particle_steps()
