"""The built-in wheel and plate."""

import numpy as np
import pytest

import chronofleet as cf
from harness import evaluate
from wong_reece import SOILS, steady_wheel

SLIPS = [-0.2, 0, 0.2, 0.5, 0.8]


def curves(fixed, slips=SLIPS):
    result = cf.doe("wheel", fixed, cases=[{"slip": slip} for slip in slips], progress=False)
    names = ("drawbar", "torque", "sinkage")
    return np.array([[trial.outputs[name] for name in names] for trial in result.trials])


@pytest.mark.parametrize("name", SOILS)
@pytest.mark.parametrize("slip_sinkage", [0, 1])
def test_the_wheel_agrees_with_wong_and_reece(name, slip_sinkage):
    soil = SOILS[name] | {"slip_sinkage": slip_sinkage}
    found = curves(soil | {"load": 1000})
    right = np.array([steady_wheel(soil, slip, 1000, 0.25, 0.2) for slip in SLIPS])
    assert (abs(found - right)[:, :2] < 0.03 * np.ptp(right, axis=0)[:2]).all()
    assert found[:, 2] == pytest.approx(right[:, 2], rel=0.015)


@pytest.mark.quick
@pytest.mark.parametrize(("length", "width"), [(0, 0.05), (0.4, 0.08)])
def test_the_plate_follows_bekkers_law(length, width):
    found = evaluate("plate", k_phi=7e5, k_c=2e4, n=0.6, length=length)
    bekker = (2e4 / width + 7e5) * np.array(found["sinkage"]) ** 0.6
    assert found["pressure"] == pytest.approx(bekker, rel=0.01)


def test_on_particles_more_slip_pulls_harder_and_the_reach_is_enough():
    fixed = {"terrain": "soil", "load": 300, "spacing": 0.06, "E": 5e5, "speed": 0.5}
    towed, driven = curves(fixed, [0, 0.4])
    assert towed[0] < 0 < driven[0] < 300 * np.tan(np.pi / 6) and driven[2] > towed[2] > 0
    assert curves(fixed | {"reach": 0.5}, [0.4])[0, 0] == pytest.approx(driven[0], abs=0.05 * 300)


def test_grousers_that_close_up_make_a_larger_wheel():
    fixed = {"load": 100, "width": 0.05, "spacing": 0.005}
    ribbed = evaluate("wheel", **fixed, slip=0.2, grousers=60, grouser_thickness=0.029)
    larger = evaluate("wheel", **fixed, slip=1 - 0.8 * 0.25 / 0.27, radius=0.27)
    assert ribbed["torque"] == pytest.approx(larger["torque"], rel=0.1)
    assert ribbed["sinkage"] + 0.02 == pytest.approx(larger["sinkage"], rel=0.1)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"load": 1e5}, "sinks to its axle"),
        ({"friction_angle": 30}, "in radians"),
        ({"grousers": 16, "spacing": 0.005}, "1.7 spacings thick"),
        ({"rho": 1300}, "rho has no effect"),
        ({"terrain": "soil", "k_phi": 2e6}, "k_phi has no effect"),
        ({"terrain": "soil", "mu_s": 0.5, "friction_angle": 0.5}, "Give one"),
    ],
)
def test_what_would_mean_nothing_is_rejected(case, words):
    (trial,) = cf.doe("wheel", cases=[case], progress=False).trials
    assert trial.status == "rejected" and words in trial.error
