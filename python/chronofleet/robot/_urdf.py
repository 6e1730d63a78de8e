"""A URDF's joints as Chrono's links and motors."""

from collections.abc import Mapping, Sequence
from typing import Any

from .. import _native
from .._native import InputError
from .._shared.chrono_support import within
from .._shared.paths import expanded
from ..soil._shapes import Vector, numbers
from ._bodies import frame_of, make_body
from ._joint import Joint


class Robot:
    """What `add_urdf` returns. Lists are for the joints that move, in the file's order."""

    bodies: dict[str, Any]
    """By link. One that is fixed to another is part of that one's body."""
    base: Any
    joints: dict[str, Any]
    """Each one's ChLinkLock, by name. Mimic joints are left out."""

    def __init__(self, system: Any, bodies: list[Any], driven: list[Joint]) -> None:
        self.bodies = {body.GetName(): body for body in bodies}
        self.base = bodies[0]
        self.joints = {joint.told["name"]: joint.link for joint in driven}
        self._system, self._driven = system, driven

    def positions(self) -> list[float]:
        """As the URDF counts them."""
        return [joint.position() for joint in self._driven]

    def velocities(self) -> list[float]:
        return [joint.velocity() for joint in self._driven]

    def set_torques(self, torques: Sequence[float]) -> None:
        """Or forces, for joints that slide. Each is kept within its joint's effort."""
        if len(torques) != len(self._driven):
            raise InputError(f"torques: got {len(torques)} for {len(self._driven)} joints.")
        for joint, torque in zip(self._driven, torques, strict=True):
            joint.drive(float(torque))
        self._system.ForceUpdate()  # Or the next step would still have the last torques.


def add_urdf(
    system: Any,
    path: Any,
    *,
    position: Vector = (0, 0, 0),
    fixed_base: bool | None = None,
    stance: Mapping[str, float] | None = None,
    armature: float = 0,
    material: Any = None,
    ignore_friction: bool = False,
) -> Robot:
    """Adds a body for each link that moves, with its shapes, and a link and a motor for each joint.

    The system gets the ADMM solver if it has Chrono's default, or for armature or mimic joints.

    Args:
        path: A file, or "package://...".
        position: Of the base.
        fixed_base: By default, only if the file fixes it to a link named "world".
        stance: The joints' positions at the start, by name. Others are as near 0 as they can be.
        armature: Of each joint: its rotor's inertia, as the joint's own speed sees it.
        material: A contact material. By default one with a friction of 0.9.
        ignore_friction: Leaves out the joints' dry friction, which is otherwise refused.
    """
    import pychrono as chrono

    if not armature >= 0:
        raise InputError(f"armature: it is {armature!r}. Give 0 or more.")
    told = _native.describe_urdf(expanded(path, "path"))
    for joint in (body["joint"] for body in told["bodies"]):
        if joint["friction"] and not ignore_friction:
            raise InputError(
                f"joint {joint['name']!r}: it has dry friction, which only a robot's task honours. "
                "Give ignore_friction=True, and add it to your torques."
            )
    leaders = [told["bodies"][index]["joint"] for index in told["moved"]]
    start = _start(leaders, dict(stance or {}))
    if material is None:
        material = chrono.ChContactMaterialData().CreateMaterial(system.GetContactMethod())
        material.SetFriction(0.9)
    if system.GetCollisionSystem() is None:  # Or it would fall through any floor.
        system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
    first, *others = told["bodies"]
    place = chrono.ChFramed(chrono.ChVector3d(*numbers("position", position)))
    bodies, joints = [make_body(chrono, first, place, material)], []
    bodies[0].SetFixed(told["is_fixed"] if fixed_base is None else fixed_base)
    system.Add(bodies[0])
    for own in others:
        joint, parent = own["joint"], bodies[own["parent"]]
        axis = chrono.ChVector3d(*joint["axis"])
        value = joint["offset"] + joint["multiplier"] * start[joint["coordinate"]]
        turn = chrono.QUNIT if joint["slides"] else chrono.QuatFromAngleAxis(value, axis)
        motion = chrono.ChFramed(axis * (value if joint["slides"] else 0), turn)
        frame = within(parent.GetFrameRefToAbs(), within(frame_of(chrono, joint["origin"]), motion))
        bodies.append(make_body(chrono, own, frame, material))
        system.Add(bodies[-1])
        onto_axis = chrono.ChMatrix33d()
        onto_axis.SetFromAxisZ(axis)
        pivot = within(frame, chrono.ChFramed(chrono.VNULL, onto_axis.GetQuaternion()))
        follows = len(bodies) - 1 not in told["moved"]
        joints.append(Joint(system, joint | {"mimics": follows}, bodies[-1], parent, pivot, value))
    driven = [joints[index - 1] for index in told["moved"]]
    has_shafts = False
    for leader in driven:
        coordinate = leader.told["coordinate"]
        mimics = [j for j in joints if j.told["mimics"] and j.told["coordinate"] == coordinate]
        if not (armature or mimics):
            continue
        has_shafts, rotor = True, leader.add_rotor(armature)
        for mimic in mimics:
            gear = chrono.ChShaftsGear()
            gear.Initialize(rotor, mimic.add_rotor(0))
            gear.SetTransmissionRatio(mimic.told["multiplier"])
            system.Add(gear)
    _choose_solver(chrono, system, has_shafts)
    return Robot(system, bodies, driven)


def _choose_solver(chrono: Any, system: Any, has_shafts: bool) -> None:
    """Chrono's default leaves a chain's accelerations far off, and only ADMM bears light parts."""
    kind = system.GetSolverType()
    if kind == chrono.ChSolver.Type_PSOR or (has_shafts and kind != chrono.ChSolver.Type_ADMM):
        solver = chrono.ChSolverADMM()
        solver.SetMaxIterations(50)
        solver.EnableWarmStart(True)
        solver.SetRho(1)
        solver.SetStepAdjustEach(1000)  # Never: a step that adapts makes contacts chatter.
        system.SetSolver(solver)


def _start(joints: list[dict[str, Any]], stance: dict[str, float]) -> list[float]:
    names = [joint["name"] for joint in joints]
    for name in stance.keys() - names:
        raise InputError(f"stance: there is no joint {name!r}. {_native.suggest(name, names)}")
    start = []
    for joint in joints:
        low, high = joint["lower"], joint["upper"]
        start.append(stance.get(joint["name"], max(low, min(0.0, high))))
        if not low <= start[-1] <= high:
            raise InputError(f"stance: {joint['name']} must be from {low:g} to {high:g}.")
    return start
