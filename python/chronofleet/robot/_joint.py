"""One joint of a URDF, as Chrono's links and shafts."""

import math
from typing import Any

from .._shared.chrono_support import within

# Of the shafts that only pass a joint's speed on, as a share of its body's mass or inertia.
_LIGHT = 1e-5
_SLACK = 0.01  # rad. A real stop gives about as much.


class Joint:
    def __init__(
        self, system: Any, told: dict[str, Any], child: Any, parent: Any, pivot: Any, start: float
    ) -> None:
        """The z of `pivot` is the axis. `start` is the joint's position now."""
        import pychrono as chrono

        self.told, self._slides, self._start = told, told["slides"], start
        self._chrono, self._system, self._ends = chrono, system, (child, parent, pivot)
        self.link = chrono.ChLinkLockPrismatic() if self._slides else chrono.ChLinkLockRevolute()
        self.link.SetName(told["name"])
        # Chrono's stops work only within half a turn of the link's zero, so that is put midway.
        half = (told["upper"] - told["lower"]) / 2
        has_stops = not told["mimics"] and half < (math.inf if self._slides else math.pi)
        self._unguarded = not (has_stops or told["mimics"])
        shift = told["lower"] + half - start if has_stops else 0
        zero = (
            chrono.ChFramed(chrono.ChVector3d(0, 0, shift))
            if self._slides
            else chrono.ChFramed(chrono.VNULL, chrono.QuatFromAngleZ(shift))
        )
        self.link.Initialize(child, parent, False, pivot, within(pivot, zero))
        system.Add(self.link)
        if has_stops:
            stop = self.link.LimitZ() if self._slides else self.link.LimitRz()
            stop.SetActive(True)
            stop.SetMin(-half)
            stop.SetMax(half)
        if told["damping"]:
            drag = self.link.ForceZ() if self._slides else self.link.ForceRz()
            drag.SetActive(True)
            drag.SetDampingCoefficient(told["damping"])
        self._drive = chrono.ChFunctionConst(0)
        self._motor = self._add_motor("LinearForce" if self._slides else "RotationTorque")
        self._motor.SetMotorFunction(self._drive)

    def position(self) -> float:
        motor = self._motor
        now = float(self._start + (motor.GetMotorPos() if self._slides else motor.GetMotorAngle()))
        if (
            self._unguarded
            and not self.told["lower"] - _SLACK <= now <= self.told["upper"] + _SLACK
        ):
            raise RuntimeError(
                f"joint {self.told['name']!r}: it is at {now:.3g}, past its limit. Chrono has "
                "no stop for a range of a full turn or more. Narrow it, or use a robot's task."
            )
        return now

    def velocity(self) -> float:
        motor = self._motor
        return float(motor.GetMotorPosDt() if self._slides else motor.GetMotorAngleDt())

    def drive(self, torque: float) -> None:
        if self._unguarded:
            self.position()  # It raises past a limit.
        self._drive.SetConstant(max(-self.told["effort"], min(torque, self.told["effort"])))

    def add_rotor(self, inertia: float) -> Any:
        """A shaft that turns as fast as the joint does."""
        chrono, child = self._chrono, self._ends[0]
        line = self._add_motor("LinearDriveline" if self._slides else "RotationDriveline")
        light = _LIGHT * child.GetInertiaXX().Length()
        if self._slides:
            line.GetInnerShaft2Rot().SetInertia(light)
            sides, light = (
                [line.GetInnerShaft1Lin(), line.GetInnerShaft2Lin()],
                _LIGHT * child.GetMass(),
            )
        else:
            sides = [line.GetInnerShaft1(), line.GetInnerShaft2()]
        for shaft in sides:
            shaft.SetInertia(light)
        rotor, difference = chrono.ChShaft(), chrono.ChShaftsPlanetary()
        rotor.SetInertia(inertia + light)
        self._system.Add(rotor)
        difference.Initialize(*sides, rotor)
        difference.SetTransmissionRatios(1, -1, -1)
        self._system.Add(difference)
        return rotor

    def _add_motor(self, kind: str) -> Any:
        """It constrains nothing, since the link does that."""
        motor = getattr(self._chrono, f"ChLinkMotor{kind}")()
        (motor.SetGuideConstraint if self._slides else motor.SetSpindleConstraint)(*[False] * 5)
        motor.Initialize(*self._ends)
        self._system.Add(motor)
        return motor
