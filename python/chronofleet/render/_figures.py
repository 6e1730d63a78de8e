"""What there is to see of a PyChrono system, as the engine's figures."""

import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from .._native import Figure
from .._shared.chrono_support import within

Triple = tuple[float, float, float]
_WHITE = (1.0, 1.0, 1.0)
_UNSCALED = (1.0, 1.0, 1.0)
_UNTURNED = (1.0, 0.0, 0.0, 0.0)
# For shapes that have no colour of their own.
_PALETTE = ((0.95, 0.51, 0.17), (0.17, 0.45, 0.79), (0.25, 0.71, 0.37), (0.89, 0.9, 0.92))
_FIXED = (0.68, 0.68, 0.65)
_KINDS = ("Box", "Sphere", "Ellipsoid", "Cylinder", "Capsule", "TriangleMesh", "ModelFile")


def _plain(vector: Any) -> Triple:
    return vector.x, vector.y, vector.z


def _placed(figure: Figure, frame: Any, colour: Triple, scale: Triple = _UNSCALED) -> Figure:
    turn = frame.GetRot()
    return figure.placed(
        _plain(frame.GetPos()), (turn.e0, turn.e1, turn.e2, turn.e3), scale, colour
    )


def _triangles(mesh: Any) -> Figure:
    vertices = [_plain(vertex) for vertex in mesh.GetCoordsVertices()]
    return Figure.triangles(vertices, [_plain(face) for face in mesh.GetIndicesVertexes()])


def _hull(points: list[Triple]) -> Figure:
    from scipy.spatial import ConvexHull

    return Figure.triangles(points, ConvexHull(points, qhull_options="QJ").simplices.tolist())


class Figures:
    """It keeps those of meshes, which are slow to make, for as long as their shapes are drawn."""

    def __init__(self) -> None:
        import pychrono

        self._chrono: Any = pychrono
        self._ball = Figure.block((0, 0, 0), 1)
        self._kept: dict[Any, Figure] = {}
        self._before: dict[Any, Figure] = {}

    def of(self, system: Any) -> tuple[list[Figure], list[Figure]]:
        """Those that can move, and those that cannot."""
        self._before, self._kept = self._kept, {}
        moving: list[Figure] = []
        fixed: list[Figure] = []
        for number, body in enumerate(system.GetBodies()):
            usual = _FIXED if body.IsFixed() else _PALETTE[number % len(_PALETTE)]
            (fixed if body.IsFixed() else moving).extend(self._of_body(body, usual))
        for link in system.GetLinks():
            tie = self._chrono.CastToChLinkDistance(link)
            spring = self._chrono.CastToChLinkTSDA(link)
            if tie or spring:
                ends = (
                    (tie.GetEndPoint1Abs(), tie.GetEndPoint2Abs())
                    if tie
                    else (spring.GetPoint1Abs(), spring.GetPoint2Abs())
                )
                if length := (ends[1] - ends[0]).Length():
                    rod = Figure.rod(_plain(ends[0]), _plain(ends[1]), length / 100)
                    moving.append(rod.placed((0, 0, 0), _UNTURNED, _UNSCALED, _FIXED))
        if fea := sys.modules.get("pychrono.fea"):
            for mesh in system.GetMeshes():
                moving.extend(self._of_mesh(fea, mesh))
        return moving, fixed

    def _of_body(self, body: Any, usual: Triple) -> Iterator[Figure]:
        if (visual := body.GetVisualModel()) and visual.GetNumShapes():
            for i in range(visual.GetNumShapes()):
                shape = visual.GetShape(i)
                own = shape.GetColor()
                colour = (own.R, own.G, own.B) if shape.GetNumMaterials() else _WHITE
                frame = within(body.GetVisualModelFrame(), visual.GetShapeFrame(i))
                if shape.IsVisible():
                    yield self._of_shape(
                        "Visual", shape, frame, usual if colour == _WHITE else colour
                    )
        elif (solid := body.GetCollisionModel()) and solid.GetNumShapes():
            for i in range(solid.GetNumShapes()):
                part = solid.GetShapeInstance(i)
                frame = within(body.GetFrameRefToAbs(), part.frame)
                yield self._of_shape("Collision", part.shape, frame, usual)
        elif not body.IsFixed():
            # As large as a ball with its least inertia, but Chrono's default of 1 means nothing.
            radius = min((2.5 * min(_plain(body.GetInertiaXX())) / body.GetMass()) ** 0.5, 0.1)
            yield _placed(self._ball, body, usual, (max(radius, 0.01),) * 3)

    def _of_shape(self, use: str, given: Any, frame: Any, colour: Triple) -> Figure:
        for kind in (*_KINDS, "ConvexHull"):
            cast = getattr(self._chrono, f"CastToCh{use}Shape{kind}", None)
            if cast and (shape := cast(given)) and (found := self._shaped(kind, shape)):
                return _placed(found[0], frame, colour, found[1])
        box = given.GetBoundingBox()
        half = [min(max(side / 2, 0), 1e3) for side in _plain(box.Size())]
        middle = self._chrono.ChFramed(box.Center())
        return _placed(Figure.block(half, 0), within(frame, middle), colour)

    def _shaped(self, kind: str, shape: Any) -> tuple[Figure, Triple] | None:
        """With its scale."""
        if kind == "Box":
            return Figure.block(_plain(shape.GetHalflengths()), 0), _UNSCALED
        if kind == "Sphere":
            return self._ball, (shape.GetRadius(),) * 3
        if kind == "Ellipsoid":
            return self._ball, _plain(shape.GetSemiaxes())
        if kind == "Cylinder":
            return Figure.cylinder(shape.GetRadius(), shape.GetHeight()), _UNSCALED
        if kind == "Capsule":
            return Figure.block((0, 0, shape.GetHeight() / 2), shape.GetRadius()), _UNSCALED
        scale = _plain(shape.GetScale()) if hasattr(shape, "GetScale") else _UNSCALED
        if kind == "ModelFile":
            return self._once(shape.GetFilename(), Figure.file, shape.GetFilename()), scale
        if kind == "ConvexHull":
            return _hull([_plain(point) for point in shape.GetPoints()]), scale
        mesh = (
            self._chrono.CastToChTriangleMeshConnected(shape.GetMesh())
            if not hasattr(shape, "GetScale")
            else shape.GetMesh()
        )
        if not mesh or not mesh.GetNumTriangles():
            return None
        # A few vertices tell meshes apart, and show that one has been deformed.
        vertices = mesh.GetCoordsVertices()
        sample = (
            len(vertices),
            *(_plain(vertices[i]) for i in range(0, len(vertices), len(vertices) // 64 + 1)),
        )
        return self._once(sample, _triangles, mesh), scale

    def _once(self, key: Any, make: Any, source: Any) -> Figure:
        self._kept[key] = self._kept.get(key) or self._before.get(key) or make(source)
        return self._kept[key]

    def _of_mesh(self, fea: Any, mesh: Any) -> Iterator[Figure]:
        """Each element as a rod between its nodes, or as their hull."""
        for number in range(mesh.GetNumElements()):
            element, points = mesh.GetElement(number), []
            for i in range(element.GetNumNodes()):
                base = element.GetNode(i)
                node = fea.CastToChNodeFEAxyz(base) or fea.CastToChNodeFEAxyzrot(base)
                points += [_plain(node.GetPos())] if node else []
            if len(points) > 3:
                figures = [_hull(points)]
            else:
                size = (
                    sum((a - b) ** 2 for a, b in zip(points[0], points[-1], strict=True)) ** 0.5
                    if points
                    else 0
                )
                radius = size * min(0.01 * mesh.GetNumElements(), 0.15)
                figures = [Figure.rod(a, b, radius) for a, b in pairwise(points) if a != b]
            for figure in figures:
                yield figure.placed((0, 0, 0), _UNTURNED, _UNSCALED, _PALETTE[1])
