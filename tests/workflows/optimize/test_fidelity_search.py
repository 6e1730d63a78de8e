import math
import re

import optuna
import pytest

import chronofleet as cf
from harness import PROBE, cli, run, summary, table, trials, write_study
from interruption import interrupt

PLANE = {"a": cf.uniform(-1, 1), "b": cf.uniform(-1, 1)}
LEVELS = {"parameter": "mesh", "levels": ["coarse", "fine"], "costs": [1, 10]}


def landscape():
    """Its least value is 0, at (0.6, -0.4)."""

    def height(a, b):
        r = (a - 0.6) ** 2 + 2 * (b + 0.4) ** 2
        return r + 0.5 * (1 - math.exp(-4 * r))

    return height


def with_coarse(coarse):
    height = landscape()
    return lambda c: (
        coarse(height, c["a"], c["b"]) if c["mesh"] == "coarse" else height(c["a"], c["b"])
    )


def optimize(model, space=PLANE, **options):
    return cf.optimize(model, space, **{"fidelity": LEVELS, "trials": 40, "workers": 1} | options)


def misleads(result):
    return any("misleads" in warning for warning in result.summary["warnings"])


def test_most_runs_are_cheap_and_the_answer_is_for_the_highest_level():
    result = optimize(with_coarse(lambda f, a, b: 0.9 * f(a, b) + 0.2 * a - 1))
    assert result.best.params["mesh"] == "fine"
    assert 0 <= result.best.objective < 1e-3  # The coarse optimum would give 1e-2.
    fine = [t for t in result.trials if t.params["mesh"] == "fine"]
    assert len(fine) <= 10
    assert result.summary["fidelity"] == {
        "parameter": "mesh",
        "levels": ["coarse", "fine"],
        "runs": [40 - len(fine), len(fine)],
        "cost": 40 + 9 * len(fine),
    }
    assert not misleads(result)
    assert f'{len(fine)} at "fine"' in str(result)
    for trial in result.trials:
        first = result.trials[trial.point]
        assert (trial.params["a"], trial.seed) == (first.params["a"], first.seed)


@pytest.mark.parametrize(
    "coarse",
    [
        pytest.param(lambda f, a, b: f(a + 0.9, b - 0.7), id="shifted"),
        pytest.param(lambda f, a, b: -f(a, b), id="upside down"),
        pytest.param(lambda f, a, b: math.sin(40 * a) + math.cos(31 * b), id="unrelated"),
        pytest.param(lambda f, a, b: 1.0, id="constant"),
        pytest.param(lambda f, a, b: 1 / 0, id="failing"),
        pytest.param(lambda f, a, b: math.nan if a > 0.2 else f(a, b), id="failing at the optimum"),
        pytest.param(lambda f, a, b: 1e12 if a > 0.2 else f(a, b), id="blowing up at the optimum"),
    ],
)
def test_a_level_that_misleads_is_reported_and_does_not_change_the_answer(coarse):
    result = optimize(with_coarse(coarse), trials=50)
    assert result.best.params["mesh"] == "fine"
    assert result.best.objective < 2e-3
    assert misleads(result)


def test_the_limits_hold_at_the_highest_of_three_levels():
    def model(c):
        return {"gain": c["a"] + c["b"], "load": (c["a"] ** 2 + c["b"] ** 2) * (1.001 - c["h"])}

    levels = {"parameter": "h", "levels": [0.3, 0.1, 0.001], "costs": [1, 4, 16]}
    result = optimize(
        model, objective="gain", mode="max", limits=["load < 0.5"], fidelity=levels, trials=60
    )
    assert result.best.params["h"] == 0.001
    assert 0.99 < result.best.objective < 1
    runs = result.summary["fidelity"]["runs"]
    assert runs[0] > runs[1] > runs[2]


def test_the_search_leaves_a_region_where_only_the_cheap_level_works():
    height = landscape()
    result = optimize(
        lambda c: math.nan if c["mesh"] == "fine" and c["a"] > 0.3 else height(c["a"], c["b"]),
        trials=60,
    )
    assert result.best.objective < height(0.15, -0.4)


@pytest.mark.quick
@pytest.mark.parametrize("budget", [1, 2, 3, 6])
def test_the_smallest_budgets_have_an_answer(budget):
    result = optimize(with_coarse(lambda f, a, b: -9.0), trials=budget, workers=3)
    assert len(result.trials) == budget
    assert result.best.params["mesh"] == "fine"


def test_starting_points_run_at_the_highest_level():
    result = optimize(
        with_coarse(lambda f, a, b: f(a, b)), start=[{}, {"a": 0.6, "b": -0.4}], trials=9
    )
    assert (result.best.trial, result.best.objective) == (1, 0)


@pytest.mark.parametrize("search", ["auto", "grid", "random", "tpe"])
def test_a_small_space_is_used_up_with_no_run_made_twice(search):
    space = {"a": cf.grid([-0.5, 0, 0.6]), "b": cf.choice([-0.4, 0.5])}
    result = optimize(with_coarse(lambda f, a, b: f(a, b) + b), space, search=search, workers=2)
    assert len({str(t.params) for t in result.trials}) == len(result.trials) <= 12
    assert result.summary["stop_reason"] == "exhausted"
    assert result.best.objective == 0


def test_a_cheap_run_is_never_the_answer():
    result = optimize(lambda c: 1.0 if c["mesh"] == "coarse" else math.nan, trials=12)
    assert result.best is None
    assert re.search('No trial.*mesh = "fine"', str(result))


def test_a_reproducible_study_ignores_workers_and_interruptions_and_can_be_extended():
    space = PLANE | {"a": cf.loguniform(0.01, 1)}
    model = with_coarse(lambda f, a, b: f(a + 0.05, b))
    options = {"trials": 28, "reproducible": True, "constraints": ["a + b < 1"]}
    optimize(model, space, out="whole", **options)
    interrupt(optimize, model, space, at=13, out="broken", **options)
    assert len(trials("broken")) < 28
    assert summary("broken")["best"]["params"]["mesh"] == "fine"
    cli("resume", "broken")
    assert table("whole") == table("broken")
    longer = cf.resume("whole", trials=44)
    assert sum(longer.summary["fidelity"]["runs"]) == 44
    assert longer.best.objective < summary("broken")["best"]["objective"] / 5


def test_a_built_in_model_takes_its_step_from_the_levels():
    levels = {"parameter": "step", "levels": [0.002, 0.001], "costs": [1, 2]}
    options = {"objective": "peak_accel", "fidelity": levels, "trials": 8}
    parameters = {"fy": {"uniform": [4000, 9000]}, "duration": 0.1, "step": 0.005}
    assert run("lander", parameters, optimize=options)["best"]["params"]["step"] == 0.001
    cli("check", "study.toml")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"search": "cmaes"}, "auto, random, grid, gp, tpe"),
        ({"scheduler": "asha"}, "cannot be stopped early"),
        ({"fidelity": LEVELS | {"parameter": "x"}}, "also varies"),
        ({"fidelity": LEVELS | {"costs": [2, 1]}}, "must rise"),
    ],
)
def test_bad_options_are_refused(options, words):
    options = {"objective": "y", "fidelity": LEVELS} | options
    study = write_study(PROBE, {"x": {"uniform": [0, 1]}}, optimize=options)
    assert words in cli("run", study, expect=2).stderr


def test_an_outside_searcher_is_refused():
    with pytest.raises(cf.InputError, match="with 'fidelity'"):
        optimize(lambda c: 0.0, search=optuna.samplers.TPESampler())
