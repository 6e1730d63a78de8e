"""Fits are compared with closed forms, or with SciPy run to convergence from the truth."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize

import chronofleet as cf
from harness import (
    CURVE,
    PROBE,
    cli,
    run,
    trials,
    write_study,
)

T = np.linspace(0, 4, 40)
SHAPES = {
    "line": lambda a, b: a + b * T,
    "decay": lambda a, b, c: a * np.exp(-b * T) + c,
    "saturation": lambda a, b: a * (1 - np.exp(-b * 200 * T)),
    "spring": lambda a, b, c: np.exp(-b * T) * np.cos(np.sqrt(a / 1e4) * T) + 1e3 * c,
}
LINE = {"a": {"uniform": [-10, 10]}, "b": {"uniform": [-10, 10]}}
DECAY = {"a": {"uniform": [0, 10]}, "b": {"uniform": [0.1, 5]}, "c": {"uniform": [-2, 2]}}


def noisy(values, sd, seed=0):
    return values + np.random.default_rng(seed).normal(0, sd, len(values))


def fit(shape, space, y, *, seed=0, constraints=(), out="out", **options):
    options = {"targets": {"y": list(y)}, "trials": 120} | options
    return run(
        CURVE,
        space | {"shape": shape},
        out=out,
        estimate=options,
        seed=seed,
        constraints=list(constraints),
        run={"reproducible": True},
    )


def found(result, names="abc"):
    return [result["best"]["params"][name] for name in names if name in result["stderr"]]


def exact(shape, truth, y):
    solution = least_squares(
        lambda s: SHAPES[shape](*(s * truth)) - y,
        np.ones(len(truth)),
        jac="3-point",
        xtol=1e-15,
        ftol=1e-15,
        gtol=1e-15,
    )
    jacobian = solution.jac / truth
    covariance = np.linalg.inv(solution.jac.T @ solution.jac) * np.outer(truth, truth)
    return solution.x * truth, covariance, 2 * solution.cost, jacobian


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("shape", "truth", "space", "sd"),
    [
        ("line", [1, 2], LINE, 0.1),
        ("decay", [3, 1.3, 0.5], DECAY, 0.05),
        (
            "decay",
            [3, 1.3, 0.5],
            {"a": {"normal": [5, 3]}, "b": {"loguniform": [1e-3, 100]}, "c": {"lognormal": [0, 1]}},
            0.05,
        ),
        (
            "saturation",
            [2400, 5.5e-4],
            {"a": {"uniform": [1000, 10000]}, "b": {"uniform": [1e-5, 1e-2]}},
            1,
        ),
        (
            "spring",
            [2e5, 0.4, 2e-4],
            {"a": {"uniform": [1e4, 1e6]}, "b": {"uniform": [0, 2]}, "c": {"uniform": [0, 1e-3]}},
            0.03,
        ),
    ],
)
def test_estimates_and_errors_are_those_of_exact_least_squares(shape, truth, space, sd, seed):
    y = noisy(SHAPES[shape](*truth), sd, seed)
    best, covariance, squares, _ = exact(shape, np.array(truth), y)
    errors = np.sqrt(np.diag(covariance) * squares / (len(T) - len(truth)))
    result = fit(shape, space, y, seed=seed)
    # Far tighter than anything that the data can tell.
    assert np.abs((found(result) - best) / errors).max() < 0.01
    assert list(result["stderr"].values()) == pytest.approx(errors, rel=0.01)
    assert result["best"]["objective"] == pytest.approx(squares, rel=1e-5)
    assert result["correlation"]["a"]["b"] == pytest.approx(
        covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]), abs=0.005
    )
    assert (result["identifiable"], result["warnings"]) == (True, [])


DESIGN = np.column_stack([np.ones(40), T])


@pytest.mark.quick
@pytest.mark.parametrize("rule", ["ls", "mle", "map"])
def test_known_noise_gives_the_linear_gaussian_closed_form(rule):
    y, sigma, prior_mean, prior_sd = (
        noisy(1 + 2 * T, 0.5),
        0.5,
        np.array([0.5, 2.5]),
        np.array([0.2, 0.1]),
    )
    prior = np.diag(prior_sd**-2) * (rule == "map")
    covariance = np.linalg.inv(DESIGN.T @ DESIGN / sigma**2 + prior)
    best = covariance @ (DESIGN.T @ y / sigma**2 + prior @ prior_mean)
    result = fit(
        "line",
        {"a": {"normal": [0.5, 0.2]}, "b": {"normal": [2.5, 0.1]}},
        y,
        rule=rule,
        sigma=sigma,
    )
    assert found(result) == pytest.approx(best, rel=1e-5)
    assert list(result["stderr"].values()) == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    squares = np.sum((DESIGN @ best - y) ** 2) / sigma**2
    likelihood = squares / 2 + 40 * np.log(sigma * np.sqrt(2 * np.pi))
    penalty = (best - prior_mean) @ prior @ (best - prior_mean) / 2
    assert result["best"]["objective"] == pytest.approx(
        squares if rule == "ls" else likelihood + penalty
    )


def test_map_finds_the_mode_under_logarithmic_priors():
    y = noisy(1 + 2 * T, 1)

    def negative_log_posterior(p):
        return (
            np.sum((DESIGN @ p - y) ** 2) / 2
            + np.log(p[0]) ** 2 / 0.5
            + np.log(p[0])
            + np.log(p[1])
        )

    mode = minimize(negative_log_posterior, [1, 2], method="Nelder-Mead", tol=1e-12).x
    result = fit(
        "line",
        {"a": {"lognormal": [0, 0.5]}, "b": {"loguniform": [0.1, 10]}},
        y,
        rule="map",
        sigma=1,
    )
    assert found(result) == pytest.approx(mode, rel=1e-3)


def test_mle_estimates_a_noise_level_for_each_output():
    y, z = noisy(1 + 2 * T, 0.01), noisy(1000 * (1 + 2 * T * T), 3000, seed=1)

    def deviance(p):
        return np.log(np.sum((DESIGN @ p - y) ** 2)) + np.log(
            np.sum((1000 * (p[0] + p[1] * T * T) - z) ** 2)
        )

    best = minimize(deviance, [1, 2], method="Nelder-Mead", tol=1e-12).x
    assert found(
        fit("line", LINE, y, targets={"y": list(y), "z": list(z)}, rule="mle")
    ) == pytest.approx(best, rel=1e-4)


def test_outputs_of_very_different_size_are_weighed_by_their_noise():
    y, z = noisy(1 + 2 * T, 0.1), noisy(1000 * (1 + 2 * T * T), 300, seed=1)
    blocks, weights = [(DESIGN, y), (1000 * DESIGN**2, z)], [1, 1]
    for _ in range(50):
        rows = np.vstack([w * np.c_[block] for w, block in zip(weights, blocks, strict=True)])
        best = np.linalg.lstsq(rows[:, :2], rows[:, 2])[0]
        weights = [1 / np.linalg.norm(design @ best - values) for design, values in blocks]
    assert found(fit("line", LINE, y, targets={"y": list(y), "z": list(z)})) == pytest.approx(
        best, rel=1e-4
    )


def test_an_estimate_on_a_bound_is_named():
    y = 1 + 2 * T
    result = fit("line", LINE | {"b": {"uniform": [0, 1.5]}}, y)
    assert found(result) == pytest.approx([np.mean(y - 1.5 * T), 1.5])
    assert result["at_bounds"] == {"b": "high"}
    assert re.search(r"\bb .*upper bound", result["warnings"][0])


def test_the_search_slides_along_a_constraint():
    y = 1 + 2 * T
    b = np.sum((T - 1) * (y - 2.5)) / np.sum((T - 1) ** 2)
    result = fit("line", LINE, y, constraints=["a + b <= 2.5"])
    assert found(result) == pytest.approx([2.5 - b, b], rel=1e-2)
    assert result["counts"]["rejected"] == 0


@pytest.mark.quick
@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_a_product_cannot_be_split(jitter):
    space = {
        "a": {"uniform": [1, 5]},
        "b": {"uniform": [1, 5]},
        "c": {"uniform": [-2, 2]},
        "jitter": jitter,
    }
    result = fit("product", space, noisy(6 * T + 1, 0.05))
    assert (result["identifiable"], result["confounded"]) == (False, [["a", "b"]])
    assert "a and b apart" in result["warnings"][0]
    assert result["stderr"]["a"] is None
    assert result["stderr"]["c"] == pytest.approx(
        0.05 * np.sqrt(np.linalg.inv(DESIGN.T @ DESIGN)[0, 0]), rel=0.3
    )


@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_a_parameter_without_effect_is_named(jitter):
    result = fit(
        "line", LINE | {"c": {"uniform": [0, 1]}, "jitter": jitter}, noisy(1 + 2 * T, 0.05)
    )
    assert (result["identifiable"], result["confounded"]) == (False, [["c"]])


def test_two_separate_answers_are_both_named():
    result = fit(
        "square", {"a": {"uniform": [-3, 4]}, "b": {"uniform": [-2, 2]}}, noisy(4 * T + 1, 0.05)
    )
    assert result["identifiable"] is False
    assert re.search("as well.* a = ", result["warnings"][0])


def test_too_few_trials_claim_nothing():
    result = fit("decay", DECAY, SHAPES["decay"](3, 1.3, 0.5), trials=4)
    assert result["identifiable"] is None
    assert set(result["stderr"].values()) == {None}


def test_a_wrong_sigma_is_noticed():
    assert (
        "misses the data by" in fit("line", LINE, noisy(1 + 2 * T, 0.1), sigma=0.01)["warnings"][0]
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_model_gives_nearly_the_same_answer(seed):
    y = noisy(SHAPES["decay"](3, 1.3, 0.5), 0.05)
    best, covariance, squares, _ = exact("decay", np.array([3, 1.3, 0.5]), y)
    errors = np.sqrt(np.diag(covariance) * squares / 37)
    result = fit("decay", DECAY | {"jitter": 0.002}, y, seed=seed)
    assert np.abs((found(result) - best) / errors).max() < 1
    assert list(result["stderr"].values()) == pytest.approx(errors, rel=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_steers_away_from_a_failing_region(seed):
    result = fit("decay", DECAY | {"fails_above": 1.6}, SHAPES["decay"](3, 1.3, 0.5), seed=seed)
    assert found(result) == pytest.approx([3, 1.3, 0.5], rel=1e-4)
    # Blind sampling would fail 69% of the time.
    assert 0 < result["counts"]["failed"] < 0.3 * 120


def test_random_failures_do_not_stop_it():
    assert found(
        fit("decay", DECAY | {"flakiness": 0.2}, SHAPES["decay"](3, 1.3, 0.5))
    ) == pytest.approx([3, 1.3, 0.5], rel=1e-4)


@pytest.mark.parametrize("fault", ["diverge", "omit"])
def test_a_trial_without_a_number_is_never_the_best(fault):
    result = run(
        PROBE,
        {"x": {"uniform": [0, 1]}, "fault": fault, "above": 0.4},
        estimate={"targets": {"y": 0.09}},
    )
    assert result["best"]["params"]["x"] == pytest.approx(0.3)
    assert result["counts"]["failed"] > 0
    assert "'y'" in result["failures"][0]["error"]


def test_integers_steps_and_choices_are_honoured():
    space = {
        "a": {"randint": [0, 20]},
        "b": {"uniform": [0, 5], "step": 0.1},
        "c": {"uniform": [-2, 2]},
        "shape": {"choice": ["line", "decay"]},
    }
    result = run(
        CURVE,
        space,
        estimate={"targets": {"y": list(SHAPES["decay"](13, 1.3, 0.5))}, "trials": 200},
        run={"reproducible": True},
    )
    assert result["best"]["params"] == {
        "a": 13,
        "b": 1.3,
        "c": pytest.approx(0.5),
        "shape": "decay",
    }
    assert all(
        type(t["params"]["a"]) is int and t["params"]["b"] == round(t["params"]["b"], 1)
        for t in trials()
    )


def test_all_workers_are_used():
    run(
        CURVE,
        DECAY | {"shape": "decay", "sleep": 0.005},
        "--workers",
        8,
        estimate={"targets": {"last": 1, "first": 2}, "trials": 200},
    )
    assert {trial["worker"] for trial in trials()} == set(range(8))


@pytest.mark.quick
def test_data_is_matched_by_name_and_time():
    Path("drop.csv").write_text("Rig 4\nTime (s);Y;Operator\n3,5;8;A\n0,25;1,5;A\n1;;B\n2;5;B\n")
    result = run(CURVE, LINE | {"shape": "line"}, estimate={"data": "drop.csv"})
    assert found(result) == pytest.approx([1, 2])
    assert any("no output for 'Operator'" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("time,y\n0,1\n1,2\n2,oops\n", "drop.csv:4: 'oops'"),
        ("time,y\n0,1\n9,2\n", "measured at time 9"),
        ("y,lastt\n1,2\n", "Did you mean 'last'"),
        ("time,force\n0,1\n", "drop.csv:1: .*not return 'force'"),
    ],
)
def test_data_that_does_not_suit_the_model(text, error):
    Path("drop.csv").write_text(text)
    study = write_study(CURVE, LINE | {"shape": "line"}, estimate={"data": "drop.csv"})
    assert re.search(error, cli("run", study, expect=2).stderr)


def test_a_fit_that_does_not_follow_the_data_claims_nothing():
    result = fit("line", LINE, np.sin(5 * T))
    assert result["identifiable"] is None
    assert "does not follow 'y'" in result["warnings"][0]
    assert "of the model" in fit("line", LINE, T + 0.1 * np.sin(5 * T), out="bent")["warnings"][0]


def test_a_fit_that_is_held_back_says_by_what():
    constrained = fit("line", LINE, 1 + 2 * T, constraints=["b < 1.9"])
    assert 'constraint "b < 1.9"' in constrained["warnings"][0]
    failing = fit("line", LINE | {"fails_above": 1.7}, 1 + 2 * T, out="failing")
    assert any("where the model fails" in warning for warning in failing["warnings"])


@pytest.mark.parametrize("seed", range(4))
def test_a_fit_against_a_failing_region_says_so_from_any_start(seed):
    space = LINE | {"a": 1, "fails_above": 1.9}
    result = run(
        CURVE, space | {"shape": "line"}, seed=seed, estimate={"targets": {"last": 9}, "sigma": 0.1}
    )
    assert any("where the model fails" in warning for warning in result["warnings"])


def test_a_history_is_not_fitted_to_one_number():
    study = write_study(
        CURVE, LINE | {"shape": "line"}, estimate={"targets": {"time": [0, 1], "last": [1, 2]}}
    )
    assert "is one number" in cli("run", study, expect=2).stderr


@pytest.mark.parametrize(
    ("space", "options", "clue"),
    [
        (LINE | {"b": {"uniform": [-10, -1]}}, {}, "does not follow"),
        (LINE, {"sigma": 0.005}, "sigma on average"),
    ],
)
def test_a_fit_that_misses_its_data_is_not_called_identifiable(space, options, clue):
    result = fit("line", space, noisy(1 + 2 * T, 0.05), **options)
    assert result["identifiable"] is None and clue in " ".join(result["warnings"])


def test_a_fit_that_has_not_settled_is_not_called_identifiable():
    y = noisy(SHAPES["decay"](3, 1.3, 0.5), 0.05)
    results = [fit("decay", DECAY, y, out=f"out-{count}", trials=count) for count in range(8, 20)]
    unsettled = [one for one in results if "not settled" in " ".join(one["warnings"])]
    assert unsettled and not any(one["identifiable"] for one in unsettled)


@pytest.mark.parametrize(
    ("model", "target", "sigma", "verdict"),
    [
        (lambda a: 2 * a, [100, 101, 99, 100], None, None),
        (lambda a: 2 * a, 0, None, None),
        (lambda a: a * T[:5] + 1, [3, 1, 0.3, 1, 3], None, None),
        (lambda a: np.full(40, a), 1 + T / 4, None, None),
        (lambda a: 2 * a, noisy(np.full(20, 3.0), 0.1), None, True),
        (lambda a: a * np.cos(range(2000)), noisy(1.5 * np.cos(range(2000)), 4), 4, True),
    ],
    ids=[
        "beyond a bound",
        "zero",
        "short",
        "flat on a ramp",
        "repeated measurements",
        "weak signal",
    ],
)
def test_the_verdict_tells_a_miss_from_noise(model, target, sigma, verdict):
    options = {"targets": {"y": target}, "sigma": sigma, "workers": 1, "progress": False}
    result = cf.estimate(lambda c: {"y": model(c["a"])}, {"a": cf.uniform(1, 2)}, **options)
    assert result.summary["identifiable"] is verdict
