"""Optuna's samplers and studies, and Ray Tune's searchers."""

from pathlib import Path

import optuna
import pytest
from ray.tune.search import ConcurrencyLimiter, Searcher
from ray.tune.search.optuna import OptunaSearch

import chronofleet as cf
from harness import (
    cli,
    summary,
    trials,
)
from landscapes import MIXED, PLANE, bowl, mixed


def test_estimate_can_use_one():
    result = cf.estimate(
        lambda c: c["a"] ** 3,
        {"a": cf.uniform(0, 3)},
        targets={"v": 8},
        search=optuna.samplers.TPESampler(seed=0),
        trials=60,
        reproducible=True,
    )
    assert result.best.params["a"] == pytest.approx(2, abs=0.03)


def test_an_optuna_sampler_proposes_what_it_would_in_optuna():
    def objective(trial):
        rate, n = trial.suggest_float("rate", 1e-4, 1, log=True), trial.suggest_int("n", 1, 5)
        return mixed()(
            {"rate": rate, "n": n, "soil": trial.suggest_categorical("soil", ["sand", "clay"])}
        )

    theirs = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))
    theirs.optimize(objective, n_trials=20)
    ours = cf.optimize(
        mixed(), MIXED, search=optuna.samplers.TPESampler(seed=1), trials=20, workers=1
    )
    assert [trial.params for trial in ours.trials] == [
        trial.params | {"g": 2} for trial in theirs.trials
    ]
    assert ours.summary["search"] == "optuna:TPESampler"


def test_an_existing_optuna_study_runs_here_and_resumes_without_repeats():
    study = optuna.create_study(
        direction="maximize", storage=f"sqlite:///{Path('optuna.db').absolute()}"
    )
    study.enqueue_trial({"a": -1, "b": 1})
    result = cf.optimize(bowl(), PLANE, objective="y", search=study, trials=5, out="out")
    assert result.best.objective == study.best_value == pytest.approx(1.3**2 + 1.2**2)
    assert "search=" in cli("resume", "out", "--trials", 8, expect=2).stderr
    assert len(cf.resume("out", trials=8, search=study).trials) == len(study.trials) == 8
    fresh = optuna.create_study(direction="maximize")
    cf.resume("out", trials=9, search=fresh)
    assert len(fresh.trials) == 9


def test_a_sampler_that_runs_out_ends_the_study():
    result = cf.optimize(
        bowl(),
        PLANE,
        objective="y",
        search=optuna.samplers.GridSampler({"a": [0, 1], "b": [0, 1]}),
        workers=1,
    )
    assert (len(result.trials), result.summary["stop_reason"]) == (4, "exhausted")


def test_an_outside_searcher_refuses_what_it_cannot_honour():
    with pytest.raises(cf.InputError, match="Optuna has no normal"):
        cf.optimize(bowl(), {"a": cf.normal(0, 1)}, search=optuna.samplers.RandomSampler())


def test_a_tune_searcher_is_asked_and_told():
    search = OptunaSearch(seed=0)
    result = cf.optimize(mixed(), MIXED, search=ConcurrencyLimiter(search, 1), trials=15, workers=2)
    assert [trial.value for trial in search._ot_study.trials] == [
        trial.objective for trial in result.trials
    ]


def test_an_error_in_a_searcher_stops_the_study_with_its_trials_kept():
    class Fragile(Searcher):
        def suggest(self, trial_id):
            return {"a": 1 / (2 - int(trial_id[0])), "b": 0}

        def on_trial_complete(self, trial_id, result=None, error=False):
            pass

    with pytest.raises(ZeroDivisionError):
        cf.optimize(bowl(), PLANE, objective="y", search=Fragile(), workers=1, out="out")
    assert (summary()["stop_reason"], len(trials())) == ("interrupted", 2)


@pytest.mark.parametrize("make", [optuna.samplers.TPESampler, OptunaSearch])
def test_a_seeded_outside_searcher_repeats_nothing_when_resumed(make):
    cf.optimize(bowl(), PLANE, objective="y", search=make(seed=0), trials=4, out="out")
    assert (
        len({trial.params["a"] for trial in cf.resume("out", search=make(seed=0), trials=8).trials})
        == 8
    )


def test_an_optuna_study_shared_by_two_knows_each_trial_once_and_the_limits():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    options = {"objective": "y", "limits": ["sum > 0.5"], "search": study, "trials": 10}
    results = [cf.optimize(bowl(), PLANE, out=out, **options) for out in ("first", "second")]
    results.append(cf.resume("first", search=study, trials=11))
    assert len(study.trials) == 21
    assert study.best_value == min(result.best.objective for result in results if result.best)


def resumed(sampler, space, first, then):
    options = {"objective": "y", "workers": 1, "out": "out"}
    cf.optimize(bowl(), space, search=sampler(), trials=first, **options)
    return cf.resume("out", search=sampler(), trials=then, workers=1).trials


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_resumed_sobol_sequence_goes_on():
    def sampler():
        return optuna.samplers.QMCSampler(seed=0)

    whole = cf.optimize(bowl(), PLANE, objective="y", search=sampler(), trials=40, workers=1)
    assert [t.params for t in resumed(sampler, PLANE, 24, 40)] == [t.params for t in whole.trials]


def test_a_resumed_cma_es_keeps_its_distribution():
    trials = resumed(lambda: optuna.samplers.CmaEsSampler(seed=0), PLANE, 150, 160)
    assert max(trial.objective for trial in trials[150:]) < 0.01


def test_a_resumed_grid_runs_each_point_once():
    grid = {"a": [-1, 0, 1], "b": [-1, 0, 1]}
    assert len(resumed(lambda: optuna.samplers.GridSampler(grid), PLANE, 5, 20)) == 9


@pytest.mark.parametrize("steps", [3, 11])
def test_a_sampler_repeats_no_point_and_reaches_the_last_step(steps):
    space = {"a": cf.uniform(0, 1, step=1 / steps), "b": cf.choice([0, 1])}
    trials = resumed(lambda: optuna.samplers.TPESampler(seed=0), space, 2 * steps + 1, 50)
    assert len({tuple(trial.params.values()) for trial in trials}) == len(trials) == 2 * steps + 2
