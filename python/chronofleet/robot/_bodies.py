"""A URDF's links as Chrono's bodies."""

import os
from typing import Any

# Chrono divides by a body's mass and inertia.
_LEAST_MASS, _LEAST_INERTIA = 1e-6, 1e-9
# Of collisions. Those of one family pass through each other.
_FAMILY = 13


def frame_of(chrono: Any, pose: Any) -> Any:
    return chrono.ChFramed(chrono.ChVector3d(*pose[0]), chrono.ChQuaterniond(*pose[1]))


def make_body(chrono: Any, told: dict[str, Any], frame: Any, material: Any) -> Any:
    body = chrono.ChBodyAuxRef()
    body.SetName(told["name"])
    body.SetMass(max(told["mass"], _LEAST_MASS))
    xx, xy, xz, _, yy, yz, _, _, zz = told["inertia"]
    body.SetInertiaXX(chrono.ChVector3d(*(each + _LEAST_INERTIA for each in (xx, yy, zz))))
    body.SetInertiaXY(chrono.ChVector3d(xy, xz, yz))
    body.SetFrameCOMToRef(chrono.ChFramed(chrono.ChVector3d(*told["centre"])))
    body.SetFrameRefToAbs(frame)
    for shape in told["collisions"]:
        if shape["kind"] == "mesh":
            points = chrono.vector_ChVector3d([chrono.ChVector3d(*p) for p in shape["points"]])
            made = chrono.ChCollisionShapeConvexHull(material, points)
        else:
            made = _simple(chrono, "Collision", shape, material)
        body.AddCollisionShape(made, frame_of(chrono, shape["pose"]))
    if told["collisions"]:
        body.EnableCollision(True)
        body.GetCollisionModel().SetFamily(_FAMILY)
        body.GetCollisionModel().DisallowCollisionsWith(_FAMILY)
    for shape in told["visuals"]:
        if shape["kind"] != "mesh":
            made = _simple(chrono, "Visual", shape)
        elif os.path.isabs(shape["file"]):
            made = chrono.ChVisualShapeModelFile(shape["file"])
            made.SetScale(chrono.ChVector3d(*shape["size"]))
        else:
            continue
        if shape["colour"]:
            made.SetColor(chrono.ChColor(*shape["colour"]))
        body.AddVisualShape(made, frame_of(chrono, shape["pose"]))
    return body


def _simple(chrono: Any, use: str, shape: dict[str, Any], *material: Any) -> Any:
    x, y, z = shape["size"]
    sizes = {"sphere": (x / 2,), "box": (x, y, z), "cylinder": (x / 2, z)}[shape["kind"]]
    return getattr(chrono, f"Ch{use}Shape{shape['kind'].title()}")(*material, *sizes)
