"""The reliability workflow. Its errors and coverage are tested in analysis/reliability_test.cpp."""

import math

import pytest
from scipy import special

import chronofleet as cf
from harness import PROBE, cli, run, summary

BEAM = {"strength": cf.normal(10, 0.8), "load": cf.normal(5, 0.6)}


def spare(c):
    return {"spare": c["strength"] - c["load"]}


def reliability(model=spare, parameters=BEAM, **options):
    return cf.reliability(
        model, parameters, **{"limits": ["spare > 0"], "progress": False} | options
    )


def holds(result, exact):
    return result.summary["failure_ci"][0] <= exact <= result.summary["failure_ci"][1]


@pytest.mark.quick
def test_strength_against_load_has_the_closed_form():
    result = reliability()
    found = result.summary
    assert found["failure_probability"] == pytest.approx(special.ndtr(-5), rel=0.1)
    assert holds(result, special.ndtr(-5))
    assert found["reliability_index"] == pytest.approx(5, abs=0.02)
    assert found["importance"] == pytest.approx({"strength": 0.64, "load": 0.36}, abs=1e-3)
    (point,) = found["design_points"]
    assert point["params"] == pytest.approx({"strength": 6.8, "load": 6.8}, abs=1e-3)
    assert (found["converged"], found["stop_reason"], found["warnings"]) == (True, "precision", [])
    table = result.to_pandas()
    assert ((table.limits == "broken") == (table.spare <= 0)).all()


def test_a_miss_of_any_limit_is_a_failure():
    limits = ["load < 7.4", "strength > 6.8", "load < 50"]
    result = reliability(limits=limits)
    assert holds(result, 2 * special.ndtr(-4))
    assert {point["limit"] for point in result.summary["design_points"]} == set(limits[:2])


def test_correlated_inputs():
    result = reliability(correlation=[["strength", "load", -0.5]])
    deviation = math.sqrt(1 + 2 * 0.8 * 0.6 * 2 * math.sin(math.pi / 12))
    assert holds(result, special.ndtr(-5 / deviation))
    assert result.summary["importance"]["strength"] == pytest.approx(0.64, abs=1e-3)


def test_a_discrete_input():
    result = reliability(parameters=BEAM | {"load": cf.choice([5.0, 7.0, 3.0])})
    assert holds(result, special.ndtr([-5 / 0.8, -3 / 0.8, -7 / 0.8]).mean())
    assert result.summary["converged"]


def test_crashes_count_as_failures_and_the_interval_holds_either_way():
    def fragile(c):
        if c["load"] > 5 + 0.6 * 3.5:
            raise ValueError("diverged")
        return {"spare": c["strength"] - 6.8}

    result = reliability(fragile)
    found = result.summary
    both = special.ndtr(-3.5) + special.ndtr(-4)
    assert found["failure_probability"] == pytest.approx(both, rel=0.15)
    assert found["crashes"]["failure_probability_without"] == pytest.approx(
        special.ndtr(-4), rel=0.4
    )
    assert holds(result, both)
    assert holds(result, special.ndtr(-4))
    assert "Counted as failures" in str(result)


def test_the_chance_is_among_the_parameters_that_meet_the_constraints():
    result = reliability(limits=["strength > 7.6"], constraints=["load > 5"])
    assert holds(result, special.ndtr(-3))
    assert result.summary["failure_probability"] == pytest.approx(special.ndtr(-3), rel=0.25)


def test_a_chance_that_no_run_shows_is_bounded_and_not_called_zero():
    result = reliability(
        parameters={"strength": cf.uniform(9, 11), "load": cf.uniform(4, 6)}, trials=600
    )
    assert not result.summary["converged"]
    assert "Chance of failure: under 0.0" in str(result)


def test_a_design_that_mostly_fails():
    result = reliability(limits=["spare > 6"])
    assert holds(result, special.ndtr(1))
    assert result.summary["design_points"][0]["reliability_index"] == pytest.approx(-1, abs=1e-3)


def test_neither_workers_nor_a_pause_change_the_answer():
    whole = reliability(workers=2)
    assert not reliability(workers=1, trials=2000, max_time=1e-6, out="paused").summary["converged"]
    again = cf.resume("paused", progress=False)
    assert again.summary["failure_ci"] == whole.summary["failure_ci"]
    short = reliability(trials=150, out="short")
    assert any("NOT CONVERGED" in warning for warning in short.summary["warnings"])
    assert cf.resume("short", trials=2000, progress=False).summary["converged"]


@pytest.mark.parametrize("method", ["form", "monte_carlo"])
def test_from_a_study_file(method):
    options = {"limits": ["x < 3"], "method": method, "trials": 1500}
    run(PROBE, {"x": {"gumbel": [0, 1]}}, reliability=options)
    low, high = summary()["failure_ci"]
    assert low <= -math.expm1(-math.exp(-3)) <= high
    assert "Chance of failure" in cli("status", "out").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limits": []}, "reliability.limits: missing"),
        ({"precision": 5}, "reliability.precision"),
        ({"limits": ["spar > 0"]}, "Did you mean 'spare'"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(cf.InputError, match=message):
        reliability(**options)


def test_a_chance_that_rests_on_a_few_of_a_posteriors_draws_says_so():
    quiet = {"progress": False, "workers": 1}
    fit = cf.calibrate(
        lambda c: {"y": c["a"]},
        {"a": cf.uniform(-9, 9)},
        targets={"y": 0},
        sigma=1,
        trials=500,
        **quiet,
    )
    for limit in (2.5, 3.0, 3.3):
        found = cf.reliability(
            lambda c: {"y": c["a"]}, {}, draws=fit, limits=[f"y < {limit}"], **quiet
        ).summary
        low, high = found["failure_ci"]
        assert low < math.erfc(limit / 2**0.5) / 2 < high and not found["converged"]
