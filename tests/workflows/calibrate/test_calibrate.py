"""Posteriors against closed forms."""

import json
import re
import signal

import arviz
import numpy as np
import pytest
from scipy import stats

import chronofleet as cf
from harness import CURVE, cli, start, summary, table, wait_until, write_study

TIMES = np.linspace(0, 4, 40)
NOISE = np.random.default_rng(0).normal(0, 0.05, 40)
WIDE = {"a": cf.uniform(-10, 10), "b": cf.uniform(-10, 10)}


def assert_matches(result, means, deviations):
    assert result.summary["converged"]
    for found, mean, deviation in zip(
        result.summary["posterior"].values(), means, deviations, strict=True
    ):
        assert found["mean"] == pytest.approx(mean, abs=0.1 * deviation)
        assert found["std"] == pytest.approx(deviation, rel=0.1)
        assert found["interval"] == pytest.approx(
            [mean - 1.96 * deviation, mean + 1.96 * deviation], abs=0.3 * deviation
        )


@pytest.mark.quick
def test_a_linear_model_with_normal_priors_gives_the_conjugate_posterior():
    design = np.column_stack([np.ones(40), TIMES + 20])
    y = design @ [1.0, 0.5] + NOISE
    covariance = np.linalg.inv(design.T @ design / 0.05**2 + np.diag([1 / 0.3**2, 1 / 2**2]))
    mean = covariance @ (design.T @ y / 0.05**2 + [1.5 / 0.3**2, 0])
    deviations = np.sqrt(np.diag(covariance))

    result = cf.calibrate(
        lambda config: {"y": design @ [config["a"], config["b"]], "far": config["b"] * 100},
        {"a": cf.normal(1.5, 0.3), "b": cf.normal(0, 2)},
        targets={"y": y},
        sigma=0.05,
        trials=1000,
    )
    assert_matches(result, mean, deviations)
    correlation = covariance[0, 1] / deviations.prod()
    assert correlation < -0.99
    assert result.summary["correlation"]["a"]["b"] == pytest.approx(correlation, abs=1e-3)

    band = result.summary["predictive"]["y"]
    spread = np.sqrt(np.diag(design @ covariance @ design.T))
    assert (np.array(band["high"]) - band["low"]) == pytest.approx(3.92 * spread, rel=0.15)
    noisy = np.array(band["measured_high"]) - band["measured_low"]
    assert noisy == pytest.approx(3.92 * np.hypot(spread, 0.05), rel=0.15)
    far = result.summary["predictive"]["far"]["median"]
    assert far == pytest.approx(100 * mean[1], abs=20 * deviations[1])

    read = arviz.summary(result.to_arviz(), round_to="none")
    assert list(read["mean"]) == pytest.approx(mean, abs=0.2 * deviations.max())
    assert read["r_hat"].max() < 1.02
    stored = json.loads((result.dir / "posterior.json").read_text())
    (result.dir / "posterior.json").unlink()
    assert cf.load(result.dir).draws["a"].tolist() == stored["posterior"]["a"]


def test_unknown_noise_gives_students_posterior():
    design = np.column_stack([np.ones(40), TIMES])
    y = design @ [1.0, 0.5] + NOISE
    mean, (squares,), *_ = np.linalg.lstsq(design, y)
    deviations = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / 36)
    result = cf.calibrate(CURVE, WIDE | {"shape": "line"}, targets={"y": y}, trials=1500)
    assert_matches(result, mean, deviations)
    ends = np.sqrt(squares / stats.chi2(38).ppf([0.975, 0.025]))
    assert result.summary["noise"]["y"]["interval"] == pytest.approx(ends, rel=0.04)
    assert result.draws["noise.y"].mean() == pytest.approx(0.04, abs=0.01)


def test_both_modes_are_found_and_named():
    targets = {"y": 4 * TIMES + 1 + NOISE}
    result = cf.calibrate(CURVE, WIDE | {"shape": "square"}, targets=targets, sigma=0.05)
    assert result.summary["converged"]
    a = result.draws["a"]
    assert np.abs(a) == pytest.approx(2, abs=0.02)
    assert (a > 0).mean() == pytest.approx(0.5, abs=0.07)
    assert re.search("modes.* a near -2", str(result))


def test_a_users_misfit_and_a_choice():
    def simulate(config):
        return config["x"], config["kind"]

    # The second kind is a third as likely.
    def misfit(output):
        return (output[0] - 1) ** 2 + (output[1] == "soft") * 2 * 0.2**2 * np.log(3)

    space = {"x": cf.uniform(-5, 5), "kind": cf.choice(["hard", "soft"])}
    result = cf.calibrate(simulate, space, misfit=misfit, sigma=0.2)
    posterior = result.summary["posterior"]
    assert posterior["x"]["std"] == pytest.approx(0.2, rel=0.1)
    assert posterior["kind"]["mean"] is None
    assert posterior["kind"]["probabilities"] == pytest.approx(
        {"hard": 0.75, "soft": 0.25}, abs=0.04
    )


def test_experiments_fix_what_one_cannot():
    experiments = [
        {"name": f"at {x}", "conditions": {"x": x}, "targets": {"y": 1 + 2 * x}} for x in (-1, 1)
    ]
    result = cf.calibrate(
        lambda config: {"y": config["a"] + config["b"] * config["x"]},
        WIDE,
        experiments=experiments,
        sigma=0.1,
        trials=1200,
    )
    assert_matches(result, [1, 2], [0.1 / np.sqrt(2)] * 2)
    assert result.summary["predictive"]["at 1"]["y"]["median"] == pytest.approx(3, abs=0.02)


def test_it_says_when_it_has_not_converged_and_a_resume_mends_that():
    space = WIDE | {"shape": "line", "flakiness": 0.02}
    result = cf.calibrate(CURVE, space, targets={"y": 1 + TIMES + NOISE}, sigma=0.05, trials=60)
    assert not result.summary["converged"]
    assert "NOT CONVERGED" in str(result)
    longer = cf.resume(result.dir, trials=800)
    assert longer.summary["converged"]
    assert longer.summary["counts"]["failed"] > 0
    assert longer.summary["warnings"] == []


@pytest.mark.parametrize("others", [0, 3])
@pytest.mark.parametrize(("wall", "warned"), [(0.97, True), (1.05, True), (1.4, False)])
def test_it_says_when_failing_runs_cut_the_posterior_off(others, wall, warned):
    def simulate(config):
        if config["x0"] > wall:
            raise RuntimeError("it diverged")
        return {"y": list(config.values())}

    space = {f"x{i}": cf.uniform(0, 2) for i in range(1 + others)}
    result = cf.calibrate(
        simulate, space, targets={"y": [1.05] * len(space)}, sigma=0.05, trials=1500
    )
    assert result.summary["counts"]["failed"] > 0
    assert any("no result" in warning for warning in result.summary["warnings"]) == warned


def test_a_sigma_that_is_too_small_and_a_bound_are_pointed_out():
    space = {"a": cf.uniform(1.1, 3), "b": cf.uniform(0, 2), "shape": "line"}
    said = str(cf.calibrate(CURVE, space, targets={"y": 1 + TIMES + NOISE}, sigma=0.01))
    assert "its lower bound" in said
    assert "misses the data by" in said


def test_a_killed_study_ends_as_an_unbroken_one_on_other_workers():
    space = {"a": {"uniform": [0, 3]}, "b": {"uniform": [0, 3]}, "shape": "line", "sleep": 0.001}
    options = {"targets": {"last": 5.0, "first": 1.0}, "sigma": 0.1, "trials": 500}
    study = write_study(CURVE, space, calibrate=options)
    cli("run", study, "--out", "whole", "--workers", 5)

    def under_way():
        try:
            return cf.load("out").summary["counts"]["complete"] > 130
        except cf.InputError:
            return False

    running = start("run", study, "--out", "out", "--workers", 1)
    wait_until(under_way)
    running.send_signal(signal.SIGKILL)
    running.communicate()
    assert summary()["posterior"]["a"]["std"] > 0
    cli("resume", "out", "--workers", 3)
    assert table("out") == table("whole")
    assert summary("out")["posterior"] == summary("whole")["posterior"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "nothing to fit"),
        ({"targets": {"last": 1.0}}, "calibrate.sigma: .* last"),
        ({"targets": {"last": 1.0}, "misfit": "last"}, "in place of targets"),
        ({"misfit": "lst"}, "Did you mean 'last'"),
        ({"misfit": "last", "sigma": -1}, "above 0"),
        ({"misfit": "last", "constraints": ["a > 20"]}, "no point was found"),
    ],
)
def test_a_mistake_is_explained(options, words):
    with pytest.raises(cf.InputError, match=words):
        cf.calibrate(CURVE, WIDE | {"shape": "line"}, **options)


def test_twelve_nonlinear_parameters_need_few_runs():
    """The posterior is normal in the cubes of the parameters, and narrow."""
    random = np.random.default_rng(3)
    design, truth = random.normal(size=(60, 12)), random.uniform(0.8, 1.6, 12)
    y = design @ truth**3 + random.normal(0, 0.05, 60)
    means = np.cbrt(np.linalg.lstsq(design, y)[0])
    deviations = 0.05 * np.sqrt(np.diag(np.linalg.inv(design.T @ design))) / (3 * means**2)
    result = cf.calibrate(
        lambda config: {"y": design @ np.array(list(config.values())) ** 3},
        {f"x{i}": cf.uniform(0.5, 2) for i in range(12)},
        targets={"y": y},
        sigma=0.05,
        trials=3000,
    )
    assert_matches(result, means, deviations)


def test_a_long_tail_is_not_said_to_be_cut_off_and_arviz_keeps_every_name():
    result = cf.calibrate(
        lambda c: {"u": c["chain"], "v": c["draw"] - c["chain"] ** 2},
        {"chain": cf.uniform(-6, 6), "draw": cf.uniform(-1, 30)},
        targets={"u": 0, "v": 0},
        sigma={"u": 1.5, "v": 0.2},
        trials=2000,
    )
    assert not any("cut off" in warning for warning in result.summary["warnings"])
    assert set(result.to_arviz().posterior.data_vars) == {"chain_", "draw_"}


def squared(count, seed):
    """Eight parameters, of which the data give only the squares of the first few."""
    design = np.random.default_rng(0).normal(size=(40, 8))
    powers = np.where(np.arange(8) < count, 2, 1)
    return cf.calibrate(
        lambda config: {"y": design @ np.array(list(config.values())) ** powers},
        {f"x{i}": cf.uniform(-3, 3) for i in range(8)},
        targets={"y": design @ np.ones(8) + NOISE},
        sigma=0.05,
        seed=seed,
    )


@pytest.mark.parametrize("seed", range(3))
def test_both_signs_of_one_parameter_among_eight_are_found(seed):
    assert np.mean(squared(1, seed).draws["x0"] > 0) == pytest.approx(0.5, abs=0.05)


def test_more_modes_than_can_be_found_are_not_called_converged():
    result = squared(5, 0)
    assert not result.summary["converged"]
    assert any("found only once" in warning for warning in result.summary["warnings"])


def test_a_long_tail_among_many_parameters_is_not_vouched_for_without_residuals():
    def model(config):
        x = np.array(list(config.values()))
        return {"misfit": np.sum(np.r_[x[1:], np.log(x[0])] ** 2)}

    space = {"x0": cf.uniform(0.01, 6)} | {f"x{i}": cf.uniform(-2, 2) for i in range(1, 13)}
    result = cf.calibrate(model, space, misfit="misfit", sigma=0.35, trials=8000)
    assert not result.summary["converged"]
    assert any("x0 has a long tail" in warning for warning in result.summary["warnings"])


@pytest.mark.parametrize("repeats", [1, 60])
def test_the_thin_arms_of_a_bent_posterior_are_reached(repeats):
    """x0 is a standard normal, and each other is its square to within 0.1: a mean of 1, and a
    deviation of 1.42. With many rows, the residuals are sketched."""

    def model(config):
        x = np.array(list(config.values()))
        return {"y": np.repeat(np.r_[x[0], 10 * (x[1:] - x[0] ** 2)], repeats)}

    space = {"x0": cf.uniform(-6, 6)} | {f"x{i}": cf.uniform(-3, 30) for i in range(1, 10)}
    targets = {"y": np.zeros(10 * repeats)}
    result = cf.calibrate(model, space, targets=targets, sigma=repeats**0.5, trials=3000)
    found = result.summary["posterior"]["x1"]
    assert result.summary["converged"]
    assert (found["mean"], found["std"]) == pytest.approx((1, 1.42), rel=0.12)
