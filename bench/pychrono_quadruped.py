"""Quadruped-v0 written in PyChrono: the same bodies, joints, servos, step and reward.

The rotors' inertia is added to the links, which is cheaper than true armature.
Bullet finds the contacts, because from Python that is faster than adding them by hand.
"""

import math
from typing import Any

import numpy as np
import pychrono as chrono
from numpy.typing import NDArray

Vector = chrono.ChVector3d
STEP, SUBSTEPS, ITERATIONS = 0.005, 4, 8
STANCE = np.array([0, 0.8, -1.5] * 2 + [0, 1.0, -1.5] * 2)
LEAST = np.array([-1.0472, -1.5708, -2.7227] * 2 + [-1.0472, -0.5236, -2.7227] * 2)
MOST = np.array([1.0472, 3.4907, -0.83776] * 2 + [1.0472, 4.5379, -0.83776] * 2)
MAX_TORQUE = np.array([23.7, 23.7, 35.55] * 4)
MAX_SPEED = np.array([30.1, 30.1, 20.07] * 4)
TRUNK_CENTRE = (0.0211, 0, -0.0054)
START_HEIGHT = 0.3333

Triple = tuple[float, float, float]


def leg_links(x: int, y: int) -> list[tuple[Triple, float, Triple, Triple]]:
    """The joint's origin, and the link's mass, centre and inertia."""
    return [
        (
            (0.1934 * x, 0.0465 * y, 0),
            0.678,
            (-0.0054 * x, 0.0019 * y, -1e-4),
            (4.8e-4, 8.84e-4, 5.96e-4),
        ),
        ((0, 0.0955 * y, 0), 1.152, (-0.0037, -0.0223 * y, -0.0327), (5.84e-3, 5.8e-3, 1.03e-3)),
        ((0, 0, -0.213), 0.194, (0.0044, -0.0008 * y, -0.135), (1.39e-3, 1.42e-3, 4.3e-5)),
    ]


class Quadruped:
    def reset(self) -> None:
        self.system = chrono.ChSystemNSC()
        self.system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
        self.system.SetGravitationalAcceleration(Vector(0, 0, -9.81))
        self.system.SetMinBounceSpeed(0.15)
        self.system.SetSolverType(chrono.ChSolver.Type_PSOR)
        self.system.GetSolver().AsIterative().SetMaxIterations(ITERATIONS)
        self.system.GetSolver().AsIterative().EnableWarmStart(True)
        self.material = chrono.ChContactMaterialNSC()
        self.material.SetFriction(0.9)
        ground = chrono.ChBodyEasyBox(40, 40, 1, 1000, False, True, self.material)
        ground.SetPos(Vector(0, 0, -0.5))
        ground.SetFixed(True)
        self.system.AddBody(ground)

        self.base = chrono.ChFramed(Vector(0, 0, START_HEIGHT))
        self.trunk = self.add_body(self.base, 6.921, TRUNK_CENTRE, Vector(0.02448, 0.09808, 0.107))
        self.joints: list[tuple[Any, Any, Any]] = []  # The parent, the link and the axis.
        for x, y in ((1, -1), (1, 1), (-1, -1), (-1, 1)):
            self.add_leg(x, y)
        self.action = np.zeros(12)

    def add_body(self, frame: Any, mass: float, centre: Triple, inertia: Any) -> Any:
        body = chrono.ChBody()
        body.SetMass(mass)
        body.SetInertiaXX(inertia)
        body.SetPos(frame.TransformPointLocalToParent(Vector(*centre)))
        body.SetRot(frame.GetRot())
        body.AddAccumulator()
        self.system.AddBody(body)
        return body

    def add_leg(self, x: int, y: int) -> None:
        parent, frame = self.trunk, self.base
        for origin, mass, centre, inertia in leg_links(x, y):
            axis = Vector(1, 0, 0) if parent is self.trunk else Vector(0, 1, 0)
            turn = chrono.QuatFromAngleAxis(STANCE[len(self.joints)], axis)
            frame = frame.TransformLocalToParent(chrono.ChFramed(Vector(*origin), turn))
            link = self.add_body(frame, mass, centre, Vector(*inertia) + Vector(0.01, 0.01, 0.01))
            onto_axis = chrono.QuatFromAngleAxis(math.pi / 2, Vector(0, 0, 1).Cross(axis))
            hinge = chrono.ChLinkRevolute()
            hinge.Initialize(
                parent, link, frame.TransformLocalToParent(chrono.ChFramed(Vector(), onto_axis))
            )
            self.system.AddLink(hinge)
            self.joints.append((parent, link, axis))
            parent = link
        foot = chrono.ChFramed(Vector(0, 0, -0.213) - Vector(*centre))
        parent.AddCollisionShape(chrono.ChCollisionShapeSphere(self.material, 0.022), foot)
        parent.EnableCollision(True)

    def read_joints(self) -> tuple[NDArray[Any], NDArray[Any]]:
        angles, speeds = [], []
        for parent, link, axis in self.joints:
            turn = parent.GetRot().GetConjugate() * link.GetRot()
            angles.append(2 * math.atan2(turn.e1 if parent is self.trunk else turn.e2, turn.e0))
            speeds.append(link.GetAngVelLocal().Dot(axis) - parent.GetAngVelLocal().Dot(axis))
        return np.array(angles), np.array(speeds)

    def drive(self, targets: NDArray[Any]) -> None:
        angles, speeds = self.read_joints()
        torques = (20 * (targets - angles) - 0.5 * speeds).clip(
            -MAX_TORQUE * (speeds > -MAX_SPEED), MAX_TORQUE * (speeds < MAX_SPEED)
        )
        torques += 200 * (angles.clip(LEAST, MOST) - angles)
        self.trunk.EmptyAccumulator(0)
        for (parent, link, axis), torque in zip(self.joints, torques.tolist(), strict=True):
            link.EmptyAccumulator(0)
            link.AccumulateTorque(0, axis * torque, True)
            parent.AccumulateTorque(0, axis * -torque, True)
        self.system.ForceUpdate()

    def step(self, action: NDArray[Any]) -> tuple[NDArray[np.float32], float, bool]:
        targets = (STANCE + 0.25 * self.action).clip(LEAST, MOST)
        change, self.action = action - self.action, action
        for _ in range(SUBSTEPS):
            self.drive(targets)
            self.system.DoStepDynamics(STEP)

        angles, speeds = self.read_joints()
        base, to_local = -Vector(*TRUNK_CENTRE), self.trunk.TransformDirectionParentToLocal
        velocity = to_local(self.trunk.PointSpeedLocalToParent(base))
        spin, down = self.trunk.GetAngVelLocal(), to_local(Vector(0, 0, -1))
        trunk = [spin.x / 4, spin.y / 4, spin.z / 4, down.x, down.y, down.z, 1, 0, 0]
        observation = np.concatenate(
            [trunk, angles - STANCE, 0.05 * speeds, action], dtype=np.float32
        )
        reward = 0.02 * (
            math.exp(-((velocity.x - 0.5) ** 2 + velocity.y**2) / 0.25)
            + 0.2 * math.exp(-(spin.z**2) / 0.25)
            - velocity.z**2
            - 50 * (self.trunk.TransformPointLocalToParent(base).z - 0.3) ** 2
            - 0.005 * change @ change
            - 0.1 * np.abs(angles - STANCE).sum()
        )
        tilt = max(abs(math.atan2(down.y, -down.z)), abs(math.asin(down.x)))
        return observation, float(reward), tilt > math.radians(10)
