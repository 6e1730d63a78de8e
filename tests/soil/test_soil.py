"""The soil with real PyChrono bodies."""

import math
from pathlib import Path

import numpy as np
import pychrono as chrono
import pytest

import chronofleet as cf
from chronofleet.soil import Soil, box, cylinder, mesh, plane, sphere
from harness import evaluate
from soil_bodies import AXLE, run, thrown, write_wheel

D = 0.01
RHO = 1650


def bed(across=10, layers=10, **options):
    soil = Soil(spacing=D, **{"period": (across * D, across * D), "threads": 1} | options)
    soil.add_wall(plane((0, 0, -layers * D)))
    soil.fill(box((across * D, across * D, layers * D), (0, 0, -layers * D / 2)))
    return soil


def as_array(vector):
    return np.array([vector.x, vector.y, vector.z])


@pytest.mark.parametrize("rheology", ["mcc", "mu_i"])
def test_a_bed_loads_its_floor_with_its_weight_and_stays_at_rest(rheology):
    soil = bed(across=6, layers=16, material={"rheology": rheology})
    before = soil.particles()
    soil.advance(1.9)
    soil.advance(0.1)
    after = soil.particles()
    assert soil.wall_loads()[0].force[2] == pytest.approx(
        -len(after.position) * RHO * D**3 * 9.81, rel=0.01
    )
    assert abs(after.position - before.position).max() < 0.05 * D
    deep = after.position[:, 2] < -4 * D
    assert np.mean(after.stress[deep, 2] / (RHO * 9.81 * after.position[deep, 2])) == pytest.approx(
        1, abs=0.03
    )


@pytest.mark.parametrize(("slope", "flows"), [(0.45, False), (0.55, True)])
def test_a_slope_flows_only_beyond_its_friction(slope, flows):
    gravity = 9.81 * np.array([slope, 0, -1]) / math.hypot(slope, 1)
    soil = bed(across=6, gravity=gravity, material={"rheology": "mu_i", "mu_s": 0.5, "E": 5e5})
    soil.advance(1)
    speed = soil.particles().velocity[:, 0].mean()
    assert speed > 0.05 if flows else abs(speed) < 0.005


@pytest.mark.quick
@pytest.mark.parametrize(
    "shape",
    [sphere(0.025), box((0.04, 0.03, 0.05), rotation=(0.8, 0.6, 0, 0)), cylinder(0.02, 0.05)],
)
def test_a_collision_conserves_momentum(shape):
    soil = Soil(spacing=D, gravity=(0, 0, 0), threads=1)
    system, body = thrown(0.5, (0.01, 0, 0.09), (0.3, 0.1, -2), gravity=0)
    soil.add_body(body, shape)
    soil.fill(box((0.1, 0.1, 0.1)))
    momentum = 0.5 * as_array(body.GetPosDt())
    run(soil, system, 0.05)
    of_soil = RHO * D**3 * soil.particles().velocity.sum(axis=0, dtype=float)
    assert np.linalg.norm(of_soil) > 0.2 * np.linalg.norm(momentum)
    assert of_soil + 0.5 * as_array(body.GetPosDt()) == pytest.approx(momentum, abs=1e-4)
    assert body.GetAngVelParent().Length() > 0.1


def drop(**options):
    soil = bed(**{"across": 20, "layers": 8} | options)
    system, ball = thrown(0.3, (0, 0, 0.04), (0, 0, -1))
    soil.add_body(ball, sphere(0.025))
    run(soil, system, 0.16)
    return soil, ball


@pytest.mark.parametrize("reach", [None, 0.03])
def test_results_do_not_depend_on_the_threads(reach):
    (one, first), (three, second) = (
        drop(across=12, layers=6, threads=n, reach=reach) for n in (1, 3)
    )
    assert all(
        np.array_equal(a, b) for a, b in zip(one.particles(), three.particles(), strict=True)
    )
    assert first.GetPos().z == second.GetPos().z


def test_soil_beyond_the_reach_costs_nothing_and_changes_little():
    (_, whole), (near, ball), (wide, _) = drop(), drop(reach=0.05), drop(reach=0.05, across=100)
    assert 0.005 < 0.025 - whole.GetPos().z < 0.05
    assert ball.GetPos().z == pytest.approx(whole.GetPos().z, abs=0.2 * D)
    assert near.body_loads()[0].force[2] == pytest.approx(0.3 * 9.81, rel=0.3)
    assert wide.particle_steps() == pytest.approx(near.particle_steps(), rel=0.2)
    assert len(np.unique(wide.particles().position, axis=0)) == 80_000


def test_grains_thrown_beyond_the_reach_land_on_the_soil_there():
    soil = bed(across=40, layers=6, reach=0.04, material={"rheology": "mu_i", "E": 5e5})
    system, ball = thrown(0.3, (0, 0, 0.04), (0, 0, -3))
    soil.add_body(ball, sphere(0.025))
    before = soil.particles().position
    lowest = np.full(len(before), np.inf)
    for _ in range(60):  # They bounce, so one look would miss the landings.
        run(soil, system, 0.01, step=4e-4)
        now = soil.particles().position
        far = (np.hypot(*now[:, :2].T) > 0.09) & (np.linalg.norm(now - before, axis=1) > D)
        lowest[far] = np.minimum(lowest[far], now[far, 2])
    assert np.sum(lowest < D) > 10 and lowest.min() > -D / 2


def dropped_plate(material, fall, step, seconds):
    """Its heights above the bed."""
    soil = bed(across=12, layers=5, material=material)
    system, plate = thrown(0.128, (0, 0, D / 2 + fall), (0, 0, 0))
    soil.add_body(plate, box((0.08, 0.08, D)))
    heights = []
    for _ in range(round(seconds / step)):
        run(soil, system, step, step)
        heights.append(plate.GetPos().z - D / 2)
    return np.array(heights)


@pytest.mark.parametrize("fall", [0.0025, 0.01])
@pytest.mark.parametrize(
    "material", [{"ocr": 100}, {"rheology": "mu_i"}, {"rheology": "mu_i", "cohesion": 2e4}]
)
def test_a_dropped_plate_never_rises_above_its_start(material, fall):
    heights = dropped_plate(material, fall, 1e-4, 0.12)
    assert heights.max() <= fall and heights[-1] < 0.9 * fall


@pytest.mark.parametrize("rheology", ["mcc", "mu_i"])
@pytest.mark.parametrize("is_body", [False, True])
def test_soil_gains_energy_from_neither_a_wall_nor_a_fixed_body(is_body, rheology):
    soil = Soil(spacing=D, material={"rheology": rheology}, period=(0.06, 0.06), threads=1)
    system, body = thrown(1, (0, 0, 0), (0, 0, 0))
    body.SetFixed(True)
    floor, fall = box((0.3, 0.3, 0.1), (0, 0, -0.05)), 0.005
    soil.add_body(body, floor) if is_body else soil.add_wall(floor)
    soil.fill(box((0.06, 0.06, 0.04), (0, 0, 0.02 + fall)))
    weights = []
    for _ in range(300):
        soil.advance(1e-3, system)
        position, velocity, _ = soil.particles()
        head = position[:, 2].mean() - 0.02 + (velocity**2).sum(axis=1).mean() / (2 * 9.81)
        assert head < 1.02 * fall
        weights.append(-(soil.body_loads() + soil.wall_loads())[0].force[2])
    assert np.mean(weights) == pytest.approx(len(position) * RHO * D**3 * 9.81, rel=0.05)


@pytest.mark.parametrize("rheology", ["mcc", "mu_i"])
def test_a_longer_step_adds_no_bounce_until_it_is_refused(rheology):
    short, long = (dropped_plate({"rheology": rheology}, 0.01, step, 0.2) for step in (1e-4, 2e-3))
    assert long[35:].max() < short[700:].max() + 0.02 * D
    with pytest.raises(RuntimeError, match=r"steps of 0.03 s.* Shorten"):
        dropped_plate({"rheology": rheology}, 0.01, 0.03, 0.3)


def test_a_light_body_rests_on_the_surface():
    assert abs(dropped_plate({"rheology": "mu_i"}, 0.002, 1e-4, 0.2)[-1]) < 0.1 * D


@pytest.mark.parametrize("from_file", [False, True])
def test_a_driven_wheel_rolls_on_its_own_radius(from_file):
    system, wheel = thrown(60, (0, 0, 0.25), (0.4, 0, 0))
    material = {"rheology": "mu_i", "mu_s": 0.7, "cohesion": 2e4}
    soil = Soil(spacing=0.05, material=material, reach=0.2, threads=1)
    soil.add_wall(plane((0, 0, -0.2)))
    shape = cylinder(0.25, 0.3, rotation=AXLE)
    soil.add_body(wheel, mesh(write_wheel("wheel.obj", 0.25, 0.3)) if from_file else shape)
    soil.fill(box((1.8, 1, 0.2), (0.4, 0, -0.1)))
    wheel.SetInertiaXX(chrono.ChVector3d(1e9, 1e9, 1e9))  # So its spin stays.
    wheel.SetAngVelParent(chrono.ChVector3d(0, 1.6, 0))
    run(soil, system, 2, 1e-3)
    # Acting at the particles' centres would give -0.14.
    assert -0.03 < 1 - wheel.GetPos().x / 0.8 < 0.08


@pytest.mark.parametrize("shape", [sphere(0.02), box((0.04,) * 3), cylinder(0.02, 0.04)])
def test_a_wall_stops_a_body_and_bears_it(shape):
    soil = Soil(spacing=D, gravity=(1, 0, -9.81))
    soil.add_wall(plane())
    system, body = thrown(5, (0, 0, 0.03), (0, 0, -1))
    system.SetGravitationalAcceleration(chrono.ChVector3d(1, 0, -9.81))
    body.SetInertiaXX(chrono.ChVector3d(1e3, 1e3, 1e3))
    soil.add_body(body, shape)
    run(soil, system, 0.3)
    assert body.GetPos().z == pytest.approx(0.02, abs=1e-4)
    assert body.GetPosDt().Length() < 1e-3
    assert soil.wall_loads()[0].force == pytest.approx([5, 0, -5 * 9.81], abs=0.1)


def test_a_wall_lets_a_body_be_that_overlaps_it_from_the_start():
    soil = Soil(spacing=D, gravity=(0, 0, 0))
    soil.add_wall(plane())
    system, blade = thrown(1, (0, 0, 0), (1, 0, 0), gravity=0)
    soil.add_body(blade, box((0.1, 0.1, 0.1)))
    run(soil, system, 0.01)
    assert as_array(blade.GetPosDt()) == pytest.approx([1, 0, 0])


def write_cubes(file, corners, turned=(), missing=()):
    """Cubes with sides of 0.06. Some triangles may face inward, or be left out."""
    lines = [
        f"v {x + 0.06 * (k & 1)} {0.06 * (k >> 1 & 1)} {0.06 * (k >> 2)}"
        for x in corners
        for k in range(8)
    ]
    quads = [(1, 3, 4, 2), (5, 6, 8, 7), (1, 2, 6, 5), (3, 7, 8, 4), (1, 5, 7, 3), (2, 4, 8, 6)]
    faces = [face for a, b, c, d in quads for face in ((a, b, c), (a, c, d))]
    for cube in range(len(corners)):
        for i, face in enumerate(faces):
            if i not in missing:
                order = face[::-1] if i in turned else face
                lines.append("f " + " ".join(str(8 * cube + vertex) for vertex in order))
    Path(file).write_text("\n".join(lines))
    return file


@pytest.mark.parametrize(
    ("corners", "flaws"),
    [
        ([0], {}),
        ([0, 0.03], {}),
        ([0], {"turned": range(12)}),
        ([0], {"turned": [2, 3, 9]}),
        ([0], {"missing": [2]}),
    ],
    ids=["closed", "overlapping", "inside out", "mixed", "with a hole"],
)
def test_a_mesh_holds_what_its_shape_does(corners, flaws):
    soil = Soil(spacing=D)
    soil.fill(mesh(write_cubes("cubes.obj", corners, **flaws), position=(1, 0, 0)))
    position = soil.particles().position
    assert len(position) == 36 * (6 + round(corners[-1] / D))
    assert position.min(axis=0) == pytest.approx([1, 0, 0], abs=0.6 * D)


def test_cohesion_leaves_a_bed_at_rest_and_adds_to_its_bearing():
    soil = bed(across=6, layers=16, material={"rheology": "mu_i", "cohesion": 1500})
    before = soil.particles().position
    soil.advance(1)
    assert abs(soil.particles().position - before).max() < 0.05 * D
    common = {"terrain": "soil", "rheology": "mu_i", "spacing": 0.025, "E": 5e5}
    loose, firm = (evaluate("plate", **common, cohesion=c)["pressure"] for c in (0, 1500))
    # Prandtl's factor for a soil with no friction at all is 5.14.
    assert np.mean(firm[10:]) > np.mean(loose[10:]) + 5.14 * 1500


def test_the_stable_coupling_holds_as_the_soil_stiffens():
    soil, _ = drop(across=12, layers=6)
    assert soil.stable_coupling(0.3, 2e-3) == Soil(spacing=D).stable_coupling(0.3, 2e-3)


@pytest.mark.parametrize("shift", [0, 0.003, 0.045])
def test_a_fill_leaves_out_the_soil_that_is_there(shift):
    soil = bed()
    soil.fill(box((0.1, 0.1, 0.1), (shift, shift, 0)))
    assert len(soil.particles().position) == 1500


def test_shapes_take_chronos_vectors_and_quaternions():
    def filled(region):
        soil = Soil(spacing=D, gravity=chrono.ChVector3d(0, 0, -9.81))
        soil.fill(region)
        return soil.particles().position

    size, place, turn = (0.03, 0.05, 0.07), (0.1, 0.2, 0.3), (0.8, 0.6, 0, 0)
    theirs = box(chrono.ChVector3d(*size), chrono.ChVector3d(*place), chrono.ChQuaterniond(*turn))
    assert np.array_equal(filled(theirs), filled(box(size, place, turn)))


def test_the_systems_gravity_must_be_the_soils():
    soil = bed()
    system, ball = thrown(0.3, (0, 0, 0.04), (0, 0, 0), gravity=1.62)
    soil.add_body(ball, sphere(0.025))
    with pytest.raises(cf.InputError, match=r"gravity: .*-9\.81.*-1\.62"):
        soil.advance(1e-4, system)


def test_a_feather_moves_with_the_soil_at_a_step_far_too_long_for_it():
    soil = Soil(spacing=D, gravity=(0, 0, 0), threads=1)
    system, feather = thrown(0.01, (0, 0, 0), (0, 0, -0.1), gravity=0)
    soil.add_body(feather, box((0.06, 0.06, 0.04)))
    soil.fill(box((0.12, 0.12, 0.12)))
    assert soil.stable_coupling(0.01, 0.06**2) < 1e-4
    run(soil, system, 0.1, 1e-3)
    assert feather.GetPosDt().Length() < 0.01


def test_a_run_that_goes_unstable_fails_by_name():
    soil = Soil(spacing=D, threads=1)
    system, feather = thrown(1e-5, (0, 0, 0), (0, 0, -1))
    soil.add_body(feather, box((0.06, 0.06, 0.04)))
    soil.fill(box((0.12, 0.12, 0.12)))
    with pytest.raises(RuntimeError, match="the soil went unstable"):
        run(soil, system, 0.1)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Soil(spacing=1e-4).fill(box((10, 10, 10))), r"spacing: .*1e\+15"),
        (
            lambda: Soil(spacing=D, material={"kappa": 0.1}),
            "kappa: .*0.1.*lambda",
        ),
        (lambda: Soil(spacing=D, material={"lamda": 0.1}), "Did you mean 'lambda'"),
        (lambda: Soil(spacing=D, material={"rheology": "mu(I)"}), "mu_i"),
        (lambda: Soil(spacing=math.nan), "spacing: it is nan"),
        (lambda: Soil(spacing=D, gravity=9.81), "gravity: 9.81 is not"),
        (lambda: Soil(spacing=D).fill(plane()), "plane.*no end"),
        (lambda: Soil(spacing=D).fill(box((1, -1, 1))), "sizes.*above 0"),
        (lambda: Soil(spacing=D, period=(0.1, 0)).fill(box((0.2, 0.1, 0.1))), "overlap itself"),
        (lambda: Soil(spacing=D).advance(0), "seconds: it is 0"),
        (lambda: Soil(spacing=D).stable_coupling(-1, 1), "mass: it is -1"),
        (lambda: Soil(spacing=D).stable_coupling(1, 0), "area: it is 0"),
        (lambda: Soil(spacing=D, material={"cohesion": -5}), "cohesion: .*no effect"),
        (lambda: Soil(spacing=D, material={"rheology": "mu_i", "ocr": 5}), "ocr: .*no effect"),
        (lambda: bed(material={"E": 3000}), "E: .*3000 Pa"),
        (lambda: bed().fill(box((0.1, 0.1, 0.1), (0, 0, -0.05))), "already take up"),
        (lambda: bed().add_body(chrono.ChBody(), sphere(0.03)), "body: .*before `fill`"),
        (lambda: bed().add_wall(plane((0, 0, -0.05))), "wall: .*before `fill`"),
        (lambda: cylinder(1, 1, rotation=(1.57, 0, 0)), "rotation: .* 4 numbers"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(cf.InputError, match=words):
        make()
