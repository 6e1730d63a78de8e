"""The uq workflow. The coverage of its intervals is tested in analysis/scatter_test.cpp."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

import chronofleet as cf
from harness import CURVE, PROBE, ROOT, cli, run, summary, trials, write_study

UNIT = {"uniform": [0, 1]}
X = {"x": UNIT}
LEVELS = {"parameter": "h", "levels": [0.5, 0.05], "costs": [1, 20]}


def holds(interval, exact):
    return interval[0] <= exact <= interval[1]


def uq(model, parameters, **options):
    return cf.uq(model, parameters, **{"workers": 1, "progress": False} | options)


def stored(result):
    return [(t.point, t.seed, t.params, t.status) for t in result.trials]


@pytest.mark.quick
@pytest.mark.parametrize("design", ["random", "lhs", "sobol"])
def test_the_answer_for_a_square_before_and_after_extension(design):
    """Some seeds must miss one of so many 95% intervals. This one misses none."""
    limits = ["y < 0.25", "x > 0.2", "y < 2"]
    before = run(PROBE, X, seed=1, uq={"design": design, "limits": limits, "trials": 101})
    first = [trial["params"] for trial in trials()]
    text = cli("resume", "out", "--trials", 400).stdout
    assert [trial["params"] for trial in trials()][:101] == first
    after = summary()
    for found in (before, after):
        y = found["stats"]["y"]
        assert holds(y["mean_ci"], 1 / 3) and holds(y["std_ci"], math.sqrt(4 / 45))
        assert holds(y["quantiles_ci"]["0.5"], 0.25) and holds(y["quantiles_ci"]["0.95"], 0.9025)
        assert holds(found["limits"]["y < 0.25"]["chance_ci"], 0.5)
        assert holds(found["all_limits"]["chance_ci"], 0.3)
        assert found["warnings"] == []
    values = [trial["outputs"]["y"] for trial in trials()]
    y = after["stats"]["y"]
    assert (y["mean"], y["std"], y["quantiles"]["0.05"]) == pytest.approx(
        (np.mean(values), np.std(values, ddof=1), np.quantile(values, 0.05, method="hazen"))
    )
    # Independent points would give 2 * 1.96 * 0.298 / 20 = 0.058.
    assert np.ptp(y["mean_ci"]) < (0.065 if design == "random" else 0.02)
    assert after["limits"]["y < 2"]["chance_ci"] == pytest.approx([0.025 ** (1 / 400), 1])
    assert "all together" in text and "95% interval" in text


def test_failures_count_both_ways_and_rejections_not_at_all():
    found = run(
        PROBE,
        X | {"fault": "throw", "above": 0.875},
        constraints=["x > 0.375"],
        uq={"limits": ["x < 0.75"], "trials": 64},
    )
    # Each eighth of the range holds 8 points.
    chance = found["limits"]["x < 0.75"]
    assert chance["chance"] == 3 / 4 and chance["chance_range"] == [3 / 5, 4 / 5]
    assert chance["chance_ci"][0] < 3 / 5 and chance["chance_ci"][1] > 4 / 5
    assert found["stats"]["y"]["count"] == 32
    assert re.search("8 of 64 .*failed", found["warnings"][0])
    assert re.search("24 of 64 .*rejected", found["warnings"][1])


def test_there_is_a_summary_with_one_complete_trial_or_none():
    one = run(PROBE, X, uq={"trials": 1, "limits": ["y < 2"]})["stats"]["y"]
    assert one["std"] is None and one["mean_ci"] == [None, None] and one["mean"] > 0
    none = run(
        PROBE, X | {"fault": "throw"}, out="none", expect=1, uq={"trials": 4, "limits": ["y < 2"]}
    )
    assert (none["stats"], none["limits"], none["all_limits"]) == ({}, {"y < 2": None}, None)


@pytest.mark.quick
def test_bands_follow_a_straight_line():
    line = {"shape": "line", "a": 1, "b": {"normal": [2, 0.5]}}
    found = run(CURVE, line, uq={"quantiles": [0.9], "trials": 64})
    assert set(found["bands"]) == {"y", "z"}
    band, last = found["bands"]["y"], found["stats"]["last"]
    share = np.array(band["time"]) / 4
    assert band["mean"] == pytest.approx(1 + share * (last["mean"] - 1))
    assert band["quantiles"]["0.9"] == pytest.approx(1 + share * (last["quantiles"]["0.9"] - 1))


def test_bands_take_long_arrays_of_any_length_and_times():
    def model(config):
        time = np.linspace(0, config["end"], 3000 + int(config["end"] * 7))
        return {"time": time, "y": 2 * time, "bins": np.arange(config["end"])}

    bands = uq(model, {"end": cf.choice([1, 2])}, trials=16).summary["bands"]
    y = bands["y"]
    assert 256 <= len(y["time"]) <= 1024 and y["time"][-1] == 2
    assert y["mean"] == pytest.approx(2 * np.array(y["time"]))
    assert y["count"] == [16 if time <= 1 else 8 for time in y["time"]]
    assert (bands["bins"]["index"], bands["bins"]["count"]) == ([0, 1], [16, 8])


def test_it_stops_at_a_precision_whatever_the_workers():
    study = {"design": "random", "precision": {"y": 0.05, "y < 0.5": 0.1}, "limits": ["y < 0.5"]}
    # 1.96 * 0.298 / sqrt(n) is 0.052 at 128 and 0.037 at 256.
    for workers in (1, 3):
        found = run(PROBE, X, "--workers", workers, out=f"by{workers}", uq=study)
        assert (found["stop_reason"], found["counts"]["complete"]) == ("precision", 256)
    assert found["stats"] == summary("by1")["stats"]
    assert "as precise as" in cli("resume", "by3").stderr
    assert len(trials("by3")) == 256
    short = run(PROBE, X, uq={"precision": 1e-4, "trials": 100})
    assert short["stop_reason"] == "finished" and "ran out" in short["warnings"][0]


def stepped(config):
    return {
        "y": math.exp(config["x"] + config["z"]) * (1 + config["h"]) + config["h"] * config["x"]
    }


PLANE = {"x": cf.uniform(0, 1), "z": cf.uniform(0, 1)}


@pytest.mark.parametrize("design", ["random", "lhs", "sobol"])
def test_most_runs_are_cheap_and_the_answer_is_for_the_highest_level(design):
    options = {"design": design, "fidelity": LEVELS, "limits": ["y < 3"]}
    result = uq(stepped, PLANE, trials=400, **options)
    found = result.summary
    cheap, dear = found["fidelity"]["runs"]
    assert cheap + dear == 400 and dear <= 48 and found["fidelity"]["cost"] == cheap + 20 * dear
    y = found["stats"]["y"]
    grid = (np.arange(1000) + 0.5) / 1000
    exact = np.exp(grid + grid[:, None]) * 1.05 + 0.05 * grid
    assert holds(y["mean_ci"], exact.mean()) and holds(y["std_ci"], exact.std())
    assert holds(y["quantiles_ci"]["0.75"], np.quantile(exact, 0.75))
    assert holds(found["all_limits"]["chance_ci"], (exact < 3).mean())
    # The dear runs alone would give 2 * 1.96 * 1.27 / sqrt(48) = 0.72, if independent.
    assert np.ptp(y["mean_ci"]) < 0.45
    by_point = {(t.point, t.seed, t.params["x"]) for t in result.trials}
    assert len(by_point) == cheap

    part = uq(stepped, PLANE, trials=150, out="part", **options | {"workers": 2})
    assert stored(cf.resume(part.dir, trials=400, progress=False)) == stored(result)


def test_a_precision_with_only_arrays_says_that_more_trials_would_not_help():
    found = uq(lambda config: {"y": [*config.values()]}, PLANE, precision=0.5, trials=70).summary
    assert (found["stop_reason"], found["bands"]["y"]["count"]) == ("finished", [70, 70])
    (warning,) = found["warnings"]
    assert "'precision' has no effect" in warning and "resume" not in warning.lower()


def test_a_level_that_misleads_or_fails_is_given_up():
    def model(config):
        if config["contact"] == "broken":
            raise RuntimeError("unstable")
        good = config["contact"] == "exact"
        return {"y": config["x"] + config["z"] if good else 9 + math.sin(999 * config["x"])}

    levels = {"parameter": "contact", "levels": ["broken", "wrong", "exact"], "costs": [1, 2, 9]}
    found = uq(model, PLANE, fidelity=levels, trials=320).summary
    assert found["fidelity"]["runs"] == [32, 32, 256]
    assert found["stats"]["y"]["mean"] == pytest.approx(1, abs=0.005)
    assert ["given up" in warning for warning in found["warnings"]] == [True, True]


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"quantiles": [95]}, "uq.quantiles: 95 "),
        ({"precision": 5}, "uq.precision: it is 5"),
        ({"precision": {"tilt": 0}}, "half-width above 0"),
        ({"precision": {"tlit": 0.1}}, "Did you mean 'tilt'?"),
        ({"limits": ["tlit < 1"]}, "Did you mean 'tilt'?"),
        ({"limits": ["tilt"]}, "compares nothing"),
        ({"fidelity": LEVELS | {"parameter": "stepp"}}, "Did you mean 'step'?"),
        ({"fidelity": LEVELS | {"parameter": "speed"}}, "also varies"),
        ({"fidelity": LEVELS | {"parameter": "step", "levels": [1]}}, "two or more"),
        ({"fidelity": LEVELS | {"parameter": "step", "levels": [1, 1]}}, "twice"),
        ({"fidelity": LEVELS | {"parameter": "step", "levels": [1, "a"]}}, "needs a number"),
        ({"fidelity": LEVELS | {"parameter": "step", "costs": [1]}}, "but 1 cost"),
        ({"fidelity": LEVELS | {"parameter": "step", "costs": [2, 1]}}, "must rise"),
        ({"fidelity": LEVELS | {"parameter": "step"}, "trials": 9}, "at least 32 trials"),
    ],
)
def test_a_mistake_is_refused_with_its_line(options, hint):
    error = cli("run", write_study("lander", {"speed": UNIT}, uq=options), expect=2).stderr
    assert "study.toml:3: " in error and hint in error


def test_the_lander_example_at_two_steps():
    cli("run", ROOT / "examples/lander/uq-fidelity.toml", "--out", "out", "--trials", 64)
    found = summary()
    assert found["fidelity"]["runs"][0] > found["fidelity"]["runs"][1]
    stroke = found["stats"]["stroke"]
    # The history's largest value is the stroke, and its mean peaks no higher.
    assert 0.7 * stroke["mean"] < max(found["bands"]["stroke_history"]["mean"]) < stroke["mean"]


def test_check_finds_the_order_and_the_error_of_each_output():
    Path("sim.py").write_text(
        "import math\n"
        "def run(c):\n"
        "    h = 1 / c['substeps']\n"
        "    time = [i * h for i in range(c['substeps'] + 1)]\n"
        "    return {'euler': 2 + h, 'heun': 1 + 8 * h * h, 'noisy': 5 + math.sin(1 / h),\n"
        "            'time': time, 'path': [t * (1 + h) for t in time], 'exact': 1}\n"
    )
    levels = {"parameter": "substeps", "levels": [2, 8], "costs": [1, 4]}
    text = cli("check", write_study("python:sim.py:run", X, uq={"fidelity": levels})).stdout
    assert re.search(r" 4 runs.*substeps.* 64\b", text)
    rows = dict(re.findall(r"^  (\w+) +((?:order|does not).*)", text, re.MULTILINE))
    assert "does not converge" in rows.pop("noisy")
    # The order, the error, and for a number its limit.
    assert {name: re.findall(r"\d[\d.]*%?", row) for name, row in rows.items()} == {
        "euler": ["1.0", "5.9%", "2"],
        "heun": ["2.0", "11%", "1"],
        "path": ["1.0", "11%"],
    }


def test_a_clock_with_another_name_gives_the_same_bands():
    def bands(clock):
        def model(config):
            times = np.linspace(0, 1, 5 + int(10 * config["x"]))
            return {clock: times, "y": config["x"] * times}

        return uq(model, {"x": cf.uniform(0, 1)}, trials=16).summary["bands"]

    assert bands("t") == bands("time")
