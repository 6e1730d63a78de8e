"""What the two soils share: their coupling to Chrono's bodies."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple, cast

from .. import _native
from .._shared import paths


class Load(NamedTuple):
    """In the world's frame. The torque is about a body's reference frame, or the origin."""

    force: list[float]
    torque: list[float]


class Ground:
    def __init__(self, soil: _native.Soil | _native.ScmTerrain) -> None:
        self._soil = soil
        self._bodies: list[tuple[Any, int]] = []

    def add_body(self, body: Any, shapes: _native.SoilShape | Sequence[_native.SoilShape]) -> int:
        """A `ChBody`, with shapes in its reference frame. Returns its index in `body_loads`."""
        listed = list(shapes) if isinstance(shapes, list | tuple) else [shapes]
        if not all(isinstance(shape, _native.SoilShape) for shape in listed):
            raise _native.InputError(
                f"shapes: {shapes!r:.80} is no shape. Give sphere(), box(), cylinder() or mesh()."
            )
        index = self._soil.add_body(cast("list[_native.SoilShape]", listed), _state_of(body))
        self._bodies.append((body, body.AddAccumulator()))
        return index

    def advance(self, seconds: float, system: Any = None) -> None:
        """Also loads the bodies for a step of their `system`, which is to follow."""
        if system is not None:
            system.ForceUpdate()  # Or it would use the loads that it added up after its last step.
        elif self._bodies:
            raise _native.InputError("system: the soil has bodies, so give their Chrono system.")
        self._soil.advance(seconds, [_state_of(body, system) for body, _ in self._bodies])
        for (body, accumulator), (force, torque) in zip(
            self._bodies, self._soil.body_loads(), strict=True
        ):
            origin = body.GetFrameRefToAbs().GetPos()
            body.EmptyAccumulator(accumulator)
            body.AccumulateForce(accumulator, type(origin)(*force), origin, False)
            body.AccumulateTorque(accumulator, type(origin)(*torque), False)

    def body_loads(self) -> list[Load]:
        """Means over the last `advance`."""
        return [Load(*load) for load in self._soil.body_loads()]

    def stable_coupling(self, mass: float, area: float) -> float:
        """The longest step at which a body of this mass and contact area feels it fully."""
        return self._soil.stable_coupling(mass, area)

    def write_ply(self, file: str | PathLike[str]) -> None:
        """The particles, or the surface around the ruts, for Blender."""
        self._soil.write_ply(paths.expanded(file, "file"))

    def write_vtk(self, file: str | PathLike[str]) -> None:
        """The same for ParaView, which reads only the positions from a PLY file."""
        self._soil.write_vtk(paths.expanded(file, "file"))


def assign(settings: Any, values: Mapping[str, Any]) -> None:
    names = [name for name in dir(settings) if not name.startswith("_")]
    for name, value in values.items():
        if name not in names:
            raise _native.InputError(f"{name}: unknown key. {_native.suggest(str(name), names)}")
        try:
            if value is not None:
                setattr(settings, name, value)
        except TypeError:
            raise _native.InputError(
                f"{name}: {value!r:.80} is not a value that it takes. See this soil's guide."
            ) from None


def _state_of(body: Any, system: Any = None) -> _native.BodyState:
    frame = body.GetFrameRefToAbs()
    x, q, u, w = frame.GetPos(), frame.GetRot(), frame.GetPosDt(), frame.GetAngVelParent()
    motion = (x.x, x.y, x.z), (q.e0, q.e1, q.e2, q.e3), (u.x, u.y, u.z), (w.x, w.y, w.z)
    if system is None or body.IsFixed():
        return _native.BodyState(*motion)
    g, moments, centre = system.GetGravitationalAcceleration(), body.GetInertiaXX(), body.GetPos()
    inertia = min(moments.x, moments.y, moments.z)
    return _native.BodyState(
        *motion, body.GetMass(), (g.x, g.y, g.z), inertia, (centre.x, centre.y, centre.z)
    )
