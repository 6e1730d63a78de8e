"""The height field with real PyChrono bodies, against its laws' closed forms."""

import math
from pathlib import Path

import numpy as np
import pychrono as chrono
import pytest

import chronofleet as cf
from chronofleet.soil import ScmTerrain, box, cylinder, mesh, plane, sphere
from soil_bodies import AXLE, run, thrown, write_wheel
from wong_reece import SOILS, steady_wheel

V = chrono.ChVector3d
PLATE = box((0.2, 0.2, 0.02), (0, 0, 0.01))


def loaded_slowly(terrain, shape, load, mass=5, position=(0, 0, 0), step=1e-3):
    """A body at rest on the ground, under that much weight."""
    system, body = thrown(mass, position, (0, 0, 0))
    body.SetInertiaXX(V(*[mass * 0.004] * 3))
    terrain.add_body(body, shape)
    for share in np.sin(np.linspace(0, np.pi / 2, 300)) ** 2:
        system.SetGravitationalAcceleration(V(0, 0, -share * load / mass))
        run(terrain, system, 5 * step, step)
    run(terrain, system, 0.2, step)
    return system, body


@pytest.mark.parametrize("name", SOILS)
@pytest.mark.parametrize(
    ("shape", "area", "width"),
    [
        (PLATE, 0.04, 0.1),
        (box((0.31, 0.13, 0.02), (0, 0, 0.01), chrono.QuatFromAngleZ(0.5)), 0.0403, 0.0403 / 0.44),
        (cylinder(0.107, 0.02, (0, 0, 0.01)), math.pi * 0.107**2, 0.107),
    ],
    ids=["square", "turned", "disc"],
)
def test_a_plate_rests_at_bekkers_sinkage(name, shape, area, width):
    soil = SOILS[name]
    terrain = ScmTerrain(spacing=0.02, material=soil)
    _, plate = loaded_slowly(terrain, shape, 2000, position=(0.013, -0.004, 0))
    bekker = (2000 / area / (soil["k_c"] / width + soil["k_phi"])) ** (1 / soil["n"])
    assert -plate.GetPos().z == pytest.approx(bekker, rel=0.03)
    assert terrain.body_loads()[0].force[2] == pytest.approx(2000, rel=1e-3)


@pytest.mark.quick
def test_a_print_stays_and_springs_back_by_its_stiffness():
    terrain = ScmTerrain(spacing=0.02, material={"stiffness": 1e7})
    system, plate = loaded_slowly(terrain, PLATE, 800, mass=50)
    assert terrain.ruts().pressure == pytest.approx([2e4] * 100, rel=0.02)
    plate.SetPos(V(0, 0, 1))
    run(terrain, system, 1e-3, 1e-3)
    assert terrain.height([0, 0.5], 0) == pytest.approx([-0.02 + 0.002, 0], rel=0.02)
    assert terrain.ruts().depth == pytest.approx([0.018] * 100, rel=0.02)

    terrain.write_ply("rut.ply")
    header, body = Path("rut.ply").read_bytes().split(b"end_header\n")
    points = np.frombuffer(body[: 14**2 * 20], "<f4").reshape(-1, 5)
    assert b"element vertex 196\n" in header and b"element face 169\n" in header
    assert points[:, 3] == pytest.approx(-points[:, 2]) and np.count_nonzero(points[:, 3]) == 100
    assert mesh("rut.ply") is not None  # Assimp reads it as a surface.
    terrain.write_vtk("rut.vtk")
    assert b"POLYGONS 169 845\n" in Path("rut.vtk").read_bytes()


def test_a_sheared_plate_follows_janosis_law_and_lets_go_when_it_turns_back():
    material = {"cohesion": 2000, "friction_angle": 0.5, "shear_modulus": 0.02}
    terrain = ScmTerrain(spacing=0.02, material=material)
    system, plate = thrown(1, (0, 0, -0.01), (0, 0, 0))
    plate.SetFixed(True)
    terrain.add_body(plate, PLATE)

    def slide(distance):
        speed = math.copysign(0.1, distance)
        for _ in range(round(distance / speed / 1e-3)):
            plate.SetPosDt(V(speed, 0, 0))
            terrain.advance(1e-3, system)
            plate.SetPos(plate.GetPos() + V(speed * 1e-3, 0, 0))
        drag, _, support = terrain.body_loads()[0].force
        return -drag / (2000 * 0.04 + support * math.tan(0.5))

    assert slide(0.02) == pytest.approx(1 - math.exp(-1), abs=0.03)
    assert slide(0.08) == pytest.approx(1 - math.exp(-5), abs=0.03)
    assert slide(-0.03) < -0.4


@pytest.mark.parametrize(("slope", "slides"), [(0.3, False), (0.7, True)])
def test_a_block_holds_on_a_slope_up_to_its_friction(slope, slides):
    terrain = ScmTerrain(spacing=0.02, heights=lambda x, y: 1 - slope * x)
    system, block = thrown(20, (0, 0, 1), (0, 0, 0))
    block.SetInertiaXX(V(0.1, 0.1, 0.1))
    block.SetRot(chrono.QuatFromAngleY(math.atan(slope)))
    terrain.add_body(block, PLATE)
    run(terrain, system, 1.5, 1e-3)
    before = block.GetPos().x
    run(terrain, system, 1, 1e-3)
    assert block.GetPos().x - before > 0.3 if slides else abs(block.GetPos().x - before) < 1e-3


def block_at_rest(material, step):
    terrain = ScmTerrain(spacing=0.02, material=material)
    system, block = thrown(20, (0, 0, 0), (0, 0, 0))
    block.SetInertiaXX(V(0.1, 0.1, 0.1))
    terrain.add_body(block, PLATE)
    run(terrain, system, 0.3, step)
    return terrain, system, block


def test_a_load_that_swings_below_the_strength_does_not_make_a_block_creep():
    terrain, system, block = block_at_rest({}, 1e-3)
    places = []
    for step in range(4000):
        share = min(step / 1000, 1) * (0.3 + 0.1 * math.sin(step * math.pi / 250))
        system.SetGravitationalAcceleration(V(share * math.tan(math.pi / 6) * 9.81, 0, -9.81))
        run(terrain, system, 1e-3, 1e-3)
        places.append(block.GetPos().x)
    assert places[3999] == pytest.approx(places[2499], abs=2e-4)


def test_strong_cohesion_stops_a_block_at_a_long_step():
    terrain, system, block = block_at_rest({"cohesion": 1e5, "shear_modulus": 0.002}, 5e-3)
    depth = block.GetPos().z
    block.SetPosDt(V(0.01, 0, 0))
    run(terrain, system, 1, 5e-3)
    assert block.GetPosDt().Length() < 1e-4
    assert block.GetPos().z == pytest.approx(depth, rel=0.01)


def test_a_light_plate_on_a_motor_feels_all_of_the_damping():
    terrain = ScmTerrain(spacing=0.02, material={"damping": 2e5})
    system, plate = thrown(1, (0, 0, 0), (0, 0, -0.1))
    plate.SetInertiaXX(V(0.004, 0.004, 0.007))
    ground, motor = chrono.ChBody(), chrono.ChLinkMotorLinearSpeed()
    ground.SetFixed(True)
    motor.Initialize(plate, ground, chrono.ChFramed())
    motor.SetSpeedFunction(chrono.ChFunctionConst(-0.1))
    system.Add(ground)
    system.Add(motor)
    terrain.add_body(plate, PLATE)
    run(terrain, system, 0.3, 1e-3)
    assert terrain.body_loads()[0].force[2] == pytest.approx(0.04 * (3e4 + 2e4), rel=0.02)


def test_a_table_of_heights_is_centred_and_its_edge_goes_on():
    terrain = ScmTerrain(spacing=0.01, heights=[[0, 0], [1, 2]], size=(2, 4))
    assert terrain.height([0, 1e3, 1e3], [0, -2.5, 7]) == pytest.approx([0.75, 1, 2])
    assert ScmTerrain(spacing=0.01, heights=-0.3).height(5, 5) == pytest.approx(-0.3)


def towed(shape, soil, slip, step, load=800, radius=0.25):
    """By Chrono's motors: the means of the pull, the torque and the sinkage."""
    system, wheel = thrown(10, (0, 0, radius), (0, 0, 0))
    wheel.SetInertiaXX(V(0.4, 0.4, 0.4))
    ground, carriage, axle = chrono.ChBody(), chrono.ChBody(), chrono.ChBody()
    ground.SetFixed(True)
    axle.SetMass(load / 9.81 - 10)
    frame = chrono.ChFramed(V(0, 0, radius))
    tow, motor = chrono.ChLinkMotorLinearSpeed(), chrono.ChLinkMotorRotationSpeed()
    guide = chrono.ChLinkMateGeneric(True, True, False, True, True, True)
    for body in (carriage, axle):
        body.SetPos(V(0, 0, radius))
    tow.Initialize(
        carriage, ground, chrono.ChFramed(frame.GetPos(), chrono.QuatFromAngleY(np.pi / 2))
    )
    tow.SetSpeedFunction(chrono.ChFunctionConst(0.25 * (1 - slip)))
    guide.Initialize(axle, carriage, frame)
    motor.Initialize(
        wheel, axle, chrono.ChFramed(frame.GetPos(), chrono.QuatFromAngleX(-np.pi / 2))
    )
    motor.SetSpeedFunction(chrono.ChFunctionConst(0.25 / radius))
    for item in (ground, carriage, axle, tow, guide, motor):
        system.Add(item)
    system.SetSolverType(chrono.ChSolver.Type_SPARSE_QR)
    terrain = ScmTerrain(spacing=0.01, material=soil)
    terrain.add_body(wheel, shape)
    run(terrain, system, 0.7 / (0.25 * (1 - slip)), step)
    rows = []
    for _ in range(300):
        run(terrain, system, step, step)
        force, torque = terrain.body_loads()[0]
        rows.append([force[0], -torque[1], radius - wheel.GetPos().z])
    return np.mean(rows, axis=0)


@pytest.mark.parametrize("slip", [-0.2, 0.5])
@pytest.mark.parametrize(("from_file", "step"), [(False, 1e-3), (True, 1e-3), (False, 5e-3)])
def test_a_wheel_in_chrono_agrees_with_wong_and_reece(slip, from_file, step):
    shape = cylinder(0.25, 0.2, rotation=AXLE)
    if from_file:
        shape = mesh(write_wheel("wheel.obj", 250, 200), scale=0.001)
    pull, torque, sinkage = steady_wheel(SOILS["sand"], slip, 800, 0.25, 0.2)
    found = towed(shape, SOILS["sand"], slip, step)
    # 5% of their ranges over all slips.
    assert found[0] == pytest.approx(pull, abs=27)
    assert found[1] == pytest.approx(torque, abs=6.6)
    assert found[2] == pytest.approx(sinkage, rel=0.03)


@pytest.mark.parametrize("step", [1e-4, 1e-3, 5e-3])
def test_a_longer_step_adds_no_bounce_and_no_depth(step):
    terrain = ScmTerrain(spacing=0.01)
    system, plate = thrown(0.128, (0, 0, 0.01), (0, 0, 0))
    terrain.add_body(plate, box((0.08, 0.08, 0.01), (0, 0, 0.005)))
    heights = []
    for _ in range(round(0.15 / step)):
        run(terrain, system, step, step)
        heights.append(plate.GetPos().z)
    # All of its energy goes into the print: k A z^2 / 2 = m g (h + z).
    static = 0.128 * 9.81 / (1e6 * 0.0064)
    assert -heights[-1] == pytest.approx(static + math.sqrt(static**2 + 0.02 * static), rel=0.03)
    assert np.diff(heights).max() < 1e-6


def test_a_step_that_is_far_too_long_fails_by_name():
    terrain = ScmTerrain(spacing=0.01)
    system, plate = thrown(0.128, (0, 0, 0.02), (0, 0, 0))
    terrain.add_body(plate, box((0.08, 0.08, 0.01)))
    with pytest.raises(RuntimeError, match=r"steps of 0.02 s.* Shorten"):
        run(terrain, system, 0.3, 0.02)


def test_a_body_narrower_than_the_grid_does_not_fall_through_it():
    terrain = ScmTerrain(spacing=0.02)
    _, peg = loaded_slowly(terrain, box((0.012, 0.012, 0.1), (0, 0, 0.05)), 1.44, mass=0.1)
    assert 0.005 < -peg.GetPos().z < 0.02  # Bekker's is 0.01, but only five or six rays meet it.


def test_a_ball_sinks_by_the_closed_form_however_far_from_the_origin():
    terrain = ScmTerrain(spacing=0.005)
    _, ball = loaded_slowly(terrain, sphere(0.1), 100, position=(-3e4, 5e4, 0.1))
    depth = 0.1 - ball.GetPos().z
    # Friction bears a little too.
    assert 0.8 < 1e6 * math.pi * depth**2 * (0.1 - depth / 3) / 100 < 1.01


def advance_with(terrain, shape, gravity=(0, 0, -9.81)):
    system, body = thrown(1, (0, 0, 0), (0, 0, 0))
    system.SetGravitationalAcceleration(V(*gravity))
    terrain.add_body(body, shape)
    terrain.advance(1e-3, system)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ScmTerrain(spacing=0), "spacing: it is 0"),
        (lambda: ScmTerrain(spacing=0.01, material={"friction_angle": 30}), "in radians"),
        (lambda: ScmTerrain(spacing=0.01, material={"kphi": 1}), "Did you mean 'k_phi'"),
        (lambda: ScmTerrain(spacing=0.01, material={"k_phi": -1}), "k_phi: it is -1"),
        (lambda: ScmTerrain(spacing=0.01, heights=[1, 2]), "heights: .*2 by 2"),
        (lambda: ScmTerrain(spacing=0.01, heights=lambda x, y: math.nan).height(0, 0), "it is nan"),
        (lambda: advance_with(ScmTerrain(spacing=0.01), plane()), "only be a wall"),
        (lambda: advance_with(ScmTerrain(spacing=0.01), PLATE, (0, -9.81, 0)), "z up"),
        (
            lambda: advance_with(ScmTerrain(spacing=0.01), mesh(write_wheel("w.obj", 250, 200))),
            "0.001",
        ),
        (lambda: mesh("absent.obj"), "absent.obj: No such file"),
        (lambda: mesh(__file__), "it is no mesh"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(cf.InputError, match=words):
        make()
