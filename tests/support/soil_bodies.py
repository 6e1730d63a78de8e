"""PyChrono bodies and meshes for the tests of both soils."""

import math
from pathlib import Path

import pychrono as chrono

# It turns a cylinder's axis onto y.
AXLE = chrono.QuatFromAngleX(math.pi / 2)


def thrown(mass, position, velocity, gravity=9.81):
    system = chrono.ChSystemNSC()
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -gravity))
    body = chrono.ChBody()
    body.SetMass(mass)
    body.SetInertiaXX(chrono.ChVector3d(*[mass * 4e-4] * 3))
    body.SetPos(chrono.ChVector3d(*position))
    body.SetPosDt(chrono.ChVector3d(*velocity))
    system.Add(body)
    return system, body


def run(soil, system, seconds, step=2e-4):
    for _ in range(round(seconds / step)):
        soil.advance(step, system)
        system.DoStepDynamics(step)


def write_wheel(file, radius, width, sides=180):
    """An OBJ file of a closed cylinder about y."""
    angles = [2 * math.pi * i / sides for i in range(sides)]
    lines = [
        f"v {radius * math.cos(a)} {y} {radius * math.sin(a)}"
        for y in (-width / 2, width / 2)
        for a in angles
    ]
    for i in range(1, sides + 1):
        lines.append(f"f {i} {i + sides} {i % sides + 1 + sides} {i % sides + 1}")
    for cap in (range(1, sides + 1), range(2 * sides, sides, -1)):
        lines.append("f " + " ".join(map(str, cap)))
    Path(file).write_text("\n".join(lines))
    return file
