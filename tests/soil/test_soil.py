"""The soil with real PyChrono bodies."""

import math

import numpy as np
import pychrono as chrono
import pytest

import chronofleet as cf
from chronofleet.soil import Soil, box, cylinder, plane, sphere

D = 0.01
RHO = 1650


def bed(across=10, layers=10, **options):
    soil = Soil(spacing=D, **{"period": (across * D, across * D), "threads": 1} | options)
    soil.add_wall(plane((0, 0, -layers * D)))
    soil.fill(box((across * D, across * D, layers * D), (0, 0, -layers * D / 2)))
    return soil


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
    run(soil, system, 0.6, step=4e-4)
    after = soil.particles().position
    far = np.hypot(*after[:, :2].T) > 0.09
    landed = after[far & (np.linalg.norm(after - before, axis=1) > D), 2]
    assert len(landed) > 10 and 0 < landed.min() < D


def test_a_run_that_goes_unstable_fails_by_name():
    soil = Soil(spacing=D, threads=1)
    system, feather = thrown(1e-5, (0, 0, 0), (0, 0, -1))
    soil.add_body(feather, box((0.06, 0.06, 0.04)))
    soil.fill(box((0.12, 0.12, 0.12)))
    assert soil.stable_coupling(1e-5, 0.06**2) < 2e-4
    with pytest.raises(RuntimeError, match="the soil went unstable"):
        run(soil, system, 0.1)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Soil(spacing=1e-4).fill(box((10, 10, 10))), r"spacing: it gives 1e\+15 particles"),
        (
            lambda: Soil(spacing=D, material={"kappa": 0.1}),
            "kappa: it is 0.1, but must be below lambda",
        ),
        (lambda: Soil(spacing=D, material={"lamda": 0.1}), "Did you mean 'lambda'"),
        (lambda: Soil(spacing=D, material={"rheology": "mu(I)"}), "mu_i"),
        (lambda: Soil(spacing=math.nan), "spacing: it is nan"),
        (lambda: Soil(spacing=D, gravity=9.81), "gravity: 9.81 is not"),
        (lambda: Soil(spacing=D).fill(plane()), "a plane has no end"),
        (lambda: Soil(spacing=D).fill(box((1, -1, 1))), "sizes must be above 0"),
        (lambda: Soil(spacing=D, period=(0.1, 0)).fill(box((0.2, 0.1, 0.1))), "overlap itself"),
        (lambda: Soil(spacing=D).advance(0), "seconds: it is 0"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(cf.InputError, match=words):
        make()
