"""Distributions, truncation, correlations and draws."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import chronofleet as cf
from harness import PROBE, cli, summary

QUIET = {"progress": False, "workers": 1}
LAWS = {
    "triangular": (cf.triangular(1, 2, 6), stats.triang(0.2, 1, 5)),
    "weibull": (cf.weibull(1.7, 3), stats.weibull_min(1.7, scale=3)),
    "gumbel": (cf.gumbel(4, 2), stats.gumbel_r(4, 2)),
    "gamma": (cf.gamma(0.7, 3), stats.gamma(0.7, scale=3)),
    "beta": (cf.beta(2, 5, -1, 3), stats.beta(2, 5, -1, 4)),
    "cut": (cf.normal(1, 0.5, bounds=[0.8, math.inf]), stats.truncnorm(-0.4, math.inf, 1, 0.5)),
    "far": (cf.normal(0, 1, bounds=[6, 7]), stats.truncnorm(6, 7)),
    "narrowed": (cf.uniform(0, 10, bounds=[None, 4]), stats.uniform(0, 4)),
    "cut_weibull": (cf.weibull(2, 1, bounds=[0.5, 1.5]), stats.truncweibull_min(2, 0.5, 1.5)),
    "student": (stats.t(5, 2, 3),) * 2,
    "shifted": (stats.lognorm(0.5, 10, 2),) * 2,
    "of_scipy": (stats.norm(3, 2),) * 2,
}


def echo(c):
    return {f"{name}_out": value for name, value in c.items() if not isinstance(value, str)}


@pytest.mark.quick
def test_each_distribution_has_scipys_quantiles():
    table = cf.uq(
        echo, {name: pair[0] for name, pair in LAWS.items()}, trials=1024, **QUIET
    ).to_pandas()
    for name, (_, law) in LAWS.items():
        # Eight stratified samples of 128.
        assert stats.kstest(table[name], law.cdf).statistic < 1 / 128, name


def test_a_tail_keeps_its_digits():
    for law, exact in (LAWS["gumbel"], LAWS["student"], LAWS["gamma"]):
        result = cf.reliability(echo, {"x": law}, limits=[f"x < {exact.isf(1e-9)}"], **QUIET)
        assert result.summary["failure_probability"] == pytest.approx(1e-9, rel=0.15)
        point = result.summary["design_points"][0]
        assert point["reliability_index"] == pytest.approx(5.9978, rel=0.01)


def test_measurements_come_up_as_often_as_they_were_made():
    table = cf.uq(echo, {"x": cf.empirical([3.5, 1, 3.5, 2])}, trials=64, **QUIET).to_pandas()
    assert table.x.value_counts().to_dict() == {3.5: 32, 1: 16, 2: 16}


def test_a_search_and_a_prior_keep_within_the_bounds():
    law = {"x": cf.gamma(3, 1, bounds=[1, 8])}
    best = cf.optimize(lambda c: (c["x"] - 2.5) ** 2, law, trials=30, **QUIET)
    assert best.best.params["x"] == pytest.approx(2.5, abs=1e-3)
    assert best.to_pandas().x.between(1, 8).all()
    # The posterior's density is x^2 exp(-x - (x - 5)^2 / 2), whose mode is 2 + sqrt(6).
    fit = {"targets": {"x_out": 5}, "sigma": 1}
    assert cf.estimate(echo, law, rule="map", **fit, **QUIET).best.params["x"] == pytest.approx(
        2 + 6**0.5, abs=1e-2
    )
    x = np.linspace(1, 8, 1000)
    mean = np.average(x, weights=x**2 * np.exp(-x - (x - 5) ** 2 / 2))
    assert cf.calibrate(echo, law, **fit, **QUIET).summary["posterior"]["x"][
        "mean"
    ] == pytest.approx(mean, abs=0.05)


def test_a_study_file_has_bounds_correlations_and_draws():
    Path("rows.csv").write_text("specimen,b\nA 1,2.5\nA 2,4.5\n")
    Path("s.toml").write_text(
        f'model = "{PROBE}"\n[parameters]\nx = {{ normal = [0, 1], bounds = [0, inf] }}\n'
        'a = { weibull = [2, 1] }\n[uq]\ncorrelation = [["x", "a", 0.5]]\ndraws = "rows.csv"\n'
    )
    cli("run", "s.toml", "--out", "out", "--trials", 64)
    Path("rows.csv").unlink()
    cli("resume", "out", "--trials", 256)
    assert summary()["stats"]["y"]["mean"] == pytest.approx(1, abs=0.05)
    table = cf.load("out").to_pandas()
    assert table.x.min() >= 0
    assert table.groupby("specimen").b.sum().to_dict() == {"A 1": 320, "A 2": 576}


def test_rank_correlations_are_spearmans():
    laws = {
        "a": cf.lognormal(0, 1),
        "b": cf.uniform(0, 1),
        "c": cf.gumbel(0, 1),
        "d": cf.normal(0, 1),
    }
    pairs = [["a", "b", 0.8], ["c", "b", -0.4]]
    table = cf.uq(echo, laws, correlation=pairs, trials=2048, **QUIET).to_pandas()
    ranks = table[list(laws)].corr("spearman")
    assert [ranks.a.b, ranks.b.c, ranks.a.c, ranks.a.d] == pytest.approx(
        [0.8, -0.4, 0, 0], abs=0.01
    )
    assert stats.kstest(table.b, "uniform").statistic < 0.02


def test_a_posterior_gives_the_exact_predictive_deviation():
    x = np.linspace(4, 6, 12)
    y = 1 + 2 * x + np.random.default_rng(0).normal(0, 0.1, x.size)
    priors = {"a": cf.uniform(-5, 5), "b": cf.uniform(-5, 5)}
    fit = cf.calibrate(
        lambda c: {"y": c["a"] + c["b"] * x},
        priors,
        targets={"y": y},
        sigma=0.1,
        noise_model="independent",
        **QUIET,
    )
    assert fit.summary["correlation"]["a"]["b"] < -0.99
    found = cf.uq(lambda c: {str(at): c["a"] + c["b"] * at for at in (0, 5, 9)}, draws=fit, **QUIET)
    design = np.vander(x, 2)
    for at in (0, 5, 9):
        exact = 0.1 * math.sqrt([at, 1] @ np.linalg.inv(design.T @ design) @ [at, 1])
        assert found.summary["stats"][str(at)]["std"] == pytest.approx(exact, rel=0.05)
    assert found.summary["warnings"] == []
    with pytest.raises(cf.InputError, match="'a' is among the draws"):
        cf.uq(echo, {"a": 1}, draws=fit, **QUIET)
    with pytest.raises(cf.InputError, match="has no posterior"):
        cf.uq(echo, draws=found, **QUIET)


def test_an_unfinished_calibration_is_not_passed_on_in_silence():
    fit = cf.calibrate(
        echo, {"x": cf.uniform(0, 1)}, targets={"x_out": 0.5}, sigma=1e-4, trials=24, **QUIET
    )
    assert "NOT CONVERGED" in cf.uq(echo, draws=fit, trials=32, **QUIET).summary["warnings"][0]
    laws = {"load": cf.normal(0, 1)}
    chance = cf.reliability(echo, laws, draws=fit, limits=["load_out < 2"], **QUIET).summary
    assert chance["failure_ci"][1] < 0.03 and chance["converged"] is False


def test_intervals_hold_for_the_posterior_itself_however_many_runs_its_rows_get():
    Path("sim.py").write_text(
        "def rig(c): return {f'{name}_out': value for name, value in c.items()}\n"
        "def use(c): return {'x': c['x0'], 'load': c['load'] + 1e-3 * c['x0']}"
    )
    held, widths = [], []
    for seed in range(10):
        priors = {f"x{i}": cf.normal(0, 1) for i in range(4)}
        targets = {f"{name}_out": 0 for name in priors}
        options = {"targets": targets, "sigma": 1, "trials": 300, "seed": seed}
        fit = cf.calibrate(
            "python:sim.py:rig", priors, noise_model="independent", **options, **QUIET
        )
        laws = {"load": cf.normal(0, 1)}
        options = {"draws": fit, "limits": ["x < 1.6"], "trials": 4096}
        found = cf.uq("python:sim.py:use", laws, **options, **QUIET).summary
        own, exact = found["stats"]["x"], stats.norm(0, math.sqrt(0.5))
        held += [
            low <= value <= high
            for value, (low, high) in [
                (0, own["mean_ci"]),
                (exact.std(), own["std_ci"]),
                (exact.ppf(0.95), own["quantiles_ci"]["0.95"]),
                (exact.cdf(1.6), found["all_limits"]["chance_ci"]),
            ]
        ]
        widths.append([np.ptp(found["stats"][name]["mean_ci"]) for name in ("x", "load")])
    assert np.mean(held) >= 0.9
    # An output that the rows hardly change has little of their error.
    assert np.mean(widths, axis=0)[1] < 0.6 * np.mean(widths, axis=0)[0]


def test_dependent_inputs_share_an_index():
    def total(c):
        return {"y": c["a"] + c["b"] + c["c"]}

    laws = dict.fromkeys("abc", cf.normal(0, 1))
    together = 2 + 4 * math.sin(math.pi / 6 * 0.8)
    found = cf.sensitivity(total, laws, correlation=[["a", "b", 0.8]], **QUIET).summary
    assert found["groups"] == {"a+b": ["a", "b"]}
    assert found["first"]["y"] == pytest.approx(
        {"a+b": together / (together + 1), "c": 1 / (together + 1)}, abs=0.03
    )
    rows = pd.DataFrame({"a": [-1.0, 1.0], "b": [-2.0, 2.0]})
    drawn = cf.sensitivity(total, {"c": laws["c"]}, draws=rows, **QUIET).summary
    assert drawn["total"]["y"] == pytest.approx({"c": 0.1, "a+b": 0.9}, abs=0.03)
    with pytest.raises(cf.InputError, match="independent parameters"):
        cf.sensitivity(total, laws, correlation=[["a", "b", 0.8]], surrogate=True, **QUIET)


def test_a_constraint_on_one_parameter_only_truncates_it():
    laws = {"a": cf.normal(0, 1), "b": cf.normal(0, 1)}
    found = cf.sensitivity(lambda c: c["a"] + c["b"], laws, constraints=["a > 0"], **QUIET).summary
    half = 1 - 2 / math.pi
    assert found["counts"]["rejected"] == 0
    assert next(iter(found["first"].values()))["a"] == pytest.approx(half / (half + 1), abs=0.02)


@pytest.mark.parametrize(
    ("laws", "options", "message"),
    [
        ({"a": cf.triangular(0, 3, 2)}, {}, r"parameters.a: triangular takes \[low, mode, high\]"),
        ({"a": cf.weibull(2, 1, bounds=[-2, -1])}, {}, "parameters.a.bounds: .* no values"),
        ({"a": cf.normal(0, 1, bounds=[2, 1])}, {}, "parameters.a.bounds: expected"),
        ({"a": stats.poisson(3)}, {}, "frozen continuous"),
        ({}, {"correlation": [["a", "bb", 0.5]]}, "uq.correlation.0: .*Did you mean 'b'"),
        ({}, {"correlation": ["a", "b", 0.5]}, "two names and a number"),
        ({}, {"correlation": [["a", "b", 0.9], ["b", "c", 0.9]]}, "cannot have all"),
        ({}, {"draws": {"d": [1.0, math.nan]}}, "no value for 'd'"),
    ],
)
def test_mistakes(laws, options, message):
    with pytest.raises(cf.InputError, match=message):
        cf.uq(echo, dict.fromkeys("abc", cf.normal(0, 1)) | laws, **options, **QUIET)
