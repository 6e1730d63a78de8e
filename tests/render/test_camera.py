import math

import numpy as np
import pychrono as chrono
import pytest

import chronofleet as cf
from chronofleet.render import Camera
from harness import ROOT

RED = chrono.ChColor(1, 0, 0)


def red_of(picture):
    return (picture[..., 0] > 60) & (picture[..., 0] > 1.5 * picture[..., 2])


def seen(shape, frame=None, **options):
    """Which pixels a red shape covers, from 100 m along -y, at 10 pixels a metre."""
    system, body = chrono.ChSystemNSC(), chrono.ChBody()
    body.AddVisualShape(shape, frame or chrono.ChFramed())
    shape.SetColor(RED)
    system.Add(body)
    view = {"eye": (0, -100, 0), "focus": (0, 0, 0), "field_of_view": 2 * math.atan(0.1)}
    return red_of(Camera(system, width=200, height=100, **view | options).render())


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (lambda: chrono.ChVisualShapeSphere(3), 9 * math.pi),
        (lambda: chrono.ChVisualShapeBox(8, 0.1, 5), 40),
        (lambda: chrono.ChVisualShapeCylinder(2, 6), 24),
        (lambda: chrono.ChVisualShapeCapsule(2, 4), 16 + 4 * math.pi),
        (lambda: chrono.ChVisualShapeEllipsoid(12, 1, 4), 12 * math.pi),
    ],
)
def test_a_shape_covers_its_own_area(shape, area):
    assert seen(shape()).sum() / 100 == pytest.approx(area, rel=0.05)


@pytest.mark.quick
def test_a_shapes_frame_and_the_cameras_up_place_it():
    frame = chrono.ChFramed(chrono.ChVector3d(4, 0, 2), chrono.QuatFromAngleY(math.pi / 2))
    rows, columns = np.nonzero(seen(chrono.ChVisualShapeBox(1, 0.1, 6), frame))
    assert (rows.mean(), columns.mean(), np.ptp(columns)) == pytest.approx(
        (29.5, 139.5, 60), abs=1.5
    )
    rows, _ = np.nonzero(seen(chrono.ChVisualShapeSphere(1), frame, up=(0, 0, -1)))
    assert rows.mean() == pytest.approx(69.5, abs=1)


def test_a_triangle_mesh_is_drawn():
    mesh = chrono.ChTriangleMeshConnected()
    mesh.AddTriangle(*(chrono.ChVector3d(x, 0, z) for x, z in [(-4, -3), (4, -3), (0, 3)]))
    shape = chrono.ChVisualShapeTriangleMesh()
    shape.SetMesh(mesh)
    assert seen(shape).sum() / 100 == pytest.approx(24, rel=0.05)


def test_it_keeps_a_falling_body_in_view():
    system, ball = chrono.ChSystemNSC(), chrono.ChBodyEasySphere(0.1, 1000)
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, -9.81, 0))
    ball.GetVisualShape(0).SetColor(RED)
    system.Add(ball)
    camera = Camera(system)
    start = np.nonzero(red_of(camera.render()))[0]
    for _ in range(100):
        system.DoStepDynamics(0.01)
    end = np.nonzero(red_of(camera.render()))[0]
    assert end.mean() > start.mean() + 20 and len(end) > 0.7 * len(start) > 1000


def test_a_beam_of_finite_elements_is_drawn():
    import pychrono.fea as fea

    system, mesh = chrono.ChSystemSMC(), fea.ChMesh()
    ends = chrono.ChVector3d(0, 0, 0), chrono.ChVector3d(1, 0, 0)
    fea.ChBuilderBeamEuler().BuildBeam(
        mesh, fea.ChBeamSectionEulerSimple(), 4, *ends, chrono.VECT_Y
    )
    system.Add(mesh)
    picture = Camera(system).render()
    rows, columns = np.nonzero((picture != picture[0, 0]).any(axis=2))
    assert np.ptp(columns) > 150 > 3 * np.ptp(rows)


def test_a_python_task_renders_with_no_drawing_code(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/pychrono")
    from crane_task import Crane

    assert "render" not in vars(Crane)
    with cf.make_env(Crane, render_mode="rgb_array") as env:
        env.reset(seed=0)
        before = env.render()
        for _ in range(20):
            env.step(env.action_space.high)
        assert before.shape == (320, 480, 3) and (env.render() != before).any(axis=2).sum() > 100
