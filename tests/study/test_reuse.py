"""`reuse`, `analyze`, and `check` on a study that has run."""

import math
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import chronofleet as cf
from harness import cli

QUIET = {"progress": False, "workers": 1}
MODEL = "python:bowl.py:simulate"
BOX = {"x": cf.uniform(0, 1), "y": cf.uniform(0, 1), "scale": 1.0}


@pytest.fixture
def calls():
    """Gives how many runs the model has made since it was last asked."""
    Path("offset.txt").write_text("0")
    Path("bowl.py").write_text(
        "def simulate(c):\n"
        "    with open('calls.log', 'a') as log:\n"
        "        log.write('.')\n"
        "    with open('offset.txt') as file:\n"
        "        offset = float(file.read())\n"
        "    return {'f': c['scale'] * ((c['x'] - 0.3) ** 2 + (c['y'] - 0.6) ** 2) + offset,\n"
        "            'sum': c['x'] + c['y']}\n"
    )
    seen = [0]

    def count():
        seen.append(len(Path("calls.log").read_text()))
        return seen[-1] - seen[-2]

    return count


@pytest.mark.quick
def test_a_search_begins_with_the_earlier_runs_that_suit_it(calls):
    doe = cf.doe(MODEL, BOX | {"x": cf.uniform(0, 2)}, design="lhs", trials=40, out="doe", **QUIET)
    other = cf.doe(MODEL, BOX | {"scale": 2.0}, design="lhs", trials=5, **QUIET)
    calls()
    found = cf.optimize(
        MODEL, BOX, objective="f", reuse=[doe, other], trials=12, out="best", **QUIET
    )
    assert (calls(), found.summary["reused"], found.summary["counts"]["complete"]) == (12, 20, 32)
    assert found.best.objective < 1e-5
    assert "none has this study's parameters and fixed values" in found.summary["warnings"][0]
    assert (found.to_pandas().reused == "doe").sum() == 20
    shutil.rmtree("doe")
    cf.resume("best", trials=15, progress=False)
    assert calls() == 3


def test_a_design_runs_only_the_points_that_are_new(calls):
    coarse = cf.doe(MODEL, BOX, levels=3, **QUIET)
    calls()
    fine = cf.doe(MODEL, BOX, levels=5, reuse=coarse, **QUIET)
    assert (calls(), fine.summary["reused"], len(fine.trials)) == (16, 9, 25)
    assert all(t.outputs["sum"] == t.params["x"] + t.params["y"] for t in fine.trials)


def test_only_a_sample_of_the_same_distribution_enters_a_statistic(calls):
    first = cf.uq(MODEL, BOX, trials=64, **QUIET)
    crowded = cf.optimize(MODEL, BOX, objective="f", trials=30, **QUIET)
    narrower = cf.uq(MODEL, BOX | {"x": cf.uniform(0, 0.5)}, trials=32, **QUIET)
    calls()
    more = cf.uq(MODEL, BOX, trials=64, reuse=[crowded, first, narrower, first], **QUIET)
    assert (calls(), len(more.summary["warnings"])) == (64, 3)
    assert more.summary["stats"] == cf.uq(MODEL, BOX, trials=128, **QUIET).summary["stats"]


@pytest.mark.parametrize(
    ("workflow", "options", "new"),
    [
        ("sensitivity", {}, 64),
        ("surrogate", {}, 12),
        ("estimate", {"targets": {"f": 0.01, "sum": 1}}, 12),
        ("reliability", {"limits": ["sum < 1.99"]}, 100),
    ],
)
def test_trials_counts_the_new_runs(calls, workflow, options, new):
    study = getattr(cf, workflow)
    first = study(MODEL, BOX, trials=new, **options, **QUIET)
    calls()
    second = study(MODEL, BOX, trials=new, reuse=[first], **options, **QUIET)
    assert (calls(), second.summary["reused"]) == (new, new)


def test_a_robust_study_takes_whole_ensembles(calls):
    options = {"uncertain": {"y": cf.uniform(0, 1)}, "objective": "f", "samples": 8, "check": 8}
    designs = {"x": cf.uniform(0, 1), "scale": 1.0}
    first = cf.robust(MODEL, designs, trials=72, **options, **QUIET)
    calls()
    second = cf.robust(MODEL, designs, trials=24, metric="p90", reuse=first, **options, **QUIET)
    assert (calls(), second.summary["designs"]) == (24, 10)


@pytest.mark.parametrize("file", ["bowl.py", "offset.txt"])
def test_the_runs_of_another_model_are_refused(calls, file):
    doe = cf.doe(MODEL, BOX, levels=2, **QUIET)
    Path(file).write_text(Path(file).read_text().replace("0", "1"))
    with pytest.raises(cf.InputError, match=f"optimize.reuse.0: the model has changed.*{file}"):
        cf.optimize(MODEL, BOX, objective="f", reuse=doe, **QUIET)
    with pytest.raises(cf.InputError, match="another model"):
        cf.optimize(lambda c: c["x"], BOX, reuse=doe, **QUIET)


def test_analyze_answers_as_a_new_study_would_and_runs_nothing(calls):
    first = cf.uq(MODEL, BOX, limits=["f < 1"], out="uq", **QUIET)
    question = {"limits": ["sum < 0.5"], "quantiles": [0.99]}
    fresh = cf.uq(MODEL, BOX, **question, **QUIET)
    calls()
    again = pickle.loads(pickle.dumps(cf.analyze(first, **question)))
    assert all(again.summary[key] == fresh.summary[key] for key in ("stats", "limits"))
    assert list(again.to_pandas().limits) == list(fresh.to_pandas().limits)
    assert (
        "sum < 0.5"
        in cli("analyze", "uq", "--limits", "sum < 0.5", "--quantiles", "0.1,0.9").stdout
    )
    assert (calls(), cf.load("uq").summary) == (0, first.summary)
    with pytest.raises(cf.InputError, match="Did you mean 'sum'"):
        cf.analyze(first, limits=["summ < 1"])


@pytest.mark.usefixtures("calls")
def test_analyze_takes_no_statistic_of_runs_that_are_no_sample():
    sample = cf.analyze(cf.doe(MODEL, BOX, design="lhs", trials=100, **QUIET), quantiles=[0.5])
    assert sample.summary["stats"]["sum"]["mean"] == pytest.approx(1, abs=0.01)
    search = cf.optimize(MODEL, BOX, objective="f", trials=30, **QUIET)
    for study in (search, cf.doe(MODEL, BOX, levels=3, **QUIET)):
        with pytest.raises(cf.InputError, match="no fair sample"):
            cf.analyze(study, quantiles=[0.5])
    limited = cf.analyze(search, limits=["sum > 1"])
    assert limited.best.outputs["sum"] > 1
    assert "with sum > 1" in str(limited)


def growth(c):
    """Euler's method for exp(rate), which falls short in proportion to the step."""
    steps = round(1 / c["h"])
    return {"size": (1 + c["rate"] / steps) ** steps}


def test_an_optimum_that_leans_on_the_step_does_not_survive():
    def best(step):
        ranges = {"rate": cf.uniform(0, 3), "h": step}
        return cf.optimize(
            growth, ranges, objective="rate", mode="max", limits=["size < 7"], trials=25, **QUIET
        )

    coarse = best(0.1)
    assert "Limited outputs: size = " in str(coarse)
    found = cf.check(coarse, step="h")
    assert (found.survives, found.values, found.trials) == (
        False,
        [0.1, 0.05, 0.025, 0.0125],
        [coarse.best.trial],
    )
    exact = math.exp(coarse.best.params["rate"]) - coarse.best.outputs["size"]
    assert found.effects[0]["change"] == pytest.approx(exact, rel=0.03)
    assert "is broken" in cli("check", coarse.dir, "--step", "h", expect=1).stdout
    with pytest.raises(cf.InputError, match="name it with --step"):
        cf.check(coarse)


@pytest.mark.parametrize(("step", "survives"), [(0.05, False), (1e-5, True)])
def test_a_change_is_set_beside_the_error_bar(step, survives):
    scattered = {"rate": cf.normal(1, 0.2), "h": step}
    fit = {"targets": {"size": 7}, "sigma": 0.05, "trials": 30}
    for result in (
        cf.uq(growth, scattered, limits=["size < 3"], **QUIET),
        cf.reliability(growth, scattered, limits=["size < 5"], **QUIET),
        cf.estimate(growth, scattered, **fit, **QUIET),
    ):
        found = cf.check(result, step="h")
        assert found.survives == survives, found
    rate = result.best.params["rate"]
    assert found.effects[0]["change"] == pytest.approx(
        (np.exp(rate) - 7) / 0.05, rel=0.02, abs=1e-3
    )
