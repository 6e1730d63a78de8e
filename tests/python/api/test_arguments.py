"""What Python users pass for paths, points and distributions, rightly or by mistake."""

import operator
import shutil
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

import chronofleet as cf
from harness import PLUGIN

SPACE = {"a": cf.uniform(0, 1), "n": cf.randint(0, 9)}
POINTS = [{"a": 0.25, "n": 3}, {"a": 0.5, "n": 4}]


line = operator.itemgetter(
    "a"
)  # Not a function of this file, whose imports would slow the workers.


@pytest.mark.parametrize(
    ("start", "count"),
    [(pd.DataFrame(POINTS), 2), (np.array(POINTS), 2), (pd.DataFrame(POINTS).iloc[0], 1)],
)
def test_starting_points_may_come_from_pandas_or_numpy(start, count):
    result = cf.optimize(line, SPACE, start=start, trials=2, retry=None)
    assert [trial.params for trial in result.trials[:count]] == POINTS[:count]


def test_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    (home / "sim.py").write_text("def simulate(config): return {'y': config['a']}\n")
    (home / "sim.sh").write_text("#!/bin/sh\necho '{\"y\": 1}' > $1\n")
    (home / "sim.sh").chmod(0o755)
    (home / "a.csv").write_text("a\n0.5\n")
    (home / "y.csv").write_text("y\n0.5\n")
    (home / "models.so").symlink_to(PLUGIN)
    model, space = "python:~/sim.py:simulate", {"a": cf.uniform(0, 1)}
    results = [
        cf.doe(model, cases="~/a.csv", inputs=[Path("~/y.csv")], out="~/study"),
        cf.resume("~/study", model=model, inputs=["~/y.csv"]),
        cf.load(Path("~/study")),
        cf.estimate(model, space, data=Path("~/y.csv"), trials=3),
        cf.estimate(model, space, experiments=[{"name": "one", "data": "~/y.csv"}], trials=3),
        cf.doe({"command": ["~/sim.sh", "{output}"]}),
        cf.doe("plugin:~/models.so:probe"),
    ]
    assert [result.trials[0].status for result in results] == ["complete"] * len(results)
    assert results[0].dir == home / "study" and not Path("~").exists()


def test_a_result_stands_for_its_folder():
    result = cf.doe(line, SPACE, design="sobol", trials=1)
    assert len(cf.resume(result, trials=2).trials) == len(cf.load(result).trials) == 2
    with pytest.raises(cf.InputError, match="dir: expected a path"):
        cf.resume(result.best)


@pytest.mark.parametrize(
    ("value", "remedy"),
    [
        ((0, 1), "cf.uniform(low, high)"),
        ({"uniform": [0, 1], "step": 0.5}, "Write cf.uniform(0, 1, step=0.5)."),
        ({"grid_search": [1, 2, 3]}, "Write cf.grid([1, 2, 3])."),
        (optuna.distributions.FloatDistribution(0, 1), "Use cf.uniform, cf.normal"),
        (cf.uniform, "Call it"),
        ({"b": [cf.uniform(0, 1)]}, "each distribution"),
    ],
)
def test_what_was_meant_to_vary_gets_a_remedy_in_python(value, remedy):
    with pytest.raises(cf.InputError) as raised:
        cf.optimize(line, {"a": value})
    assert remedy in str(raised.value)


def test_such_a_value_can_still_reach_the_model():
    space = {"mesh": cf.choice([{"grid": [4, 5]}]), "plane": {"normal": [0, 0, 1]}}
    (trial,) = cf.doe(lambda c: c["mesh"]["grid"][1] + c["plane"]["normal"][2], space).trials
    assert trial.outputs == {"value": 6}


@pytest.mark.parametrize(
    ("model", "options", "remedy"),
    [
        (lambda a, n: a * n, {}, r'takes \(a, n\).*config\["a"\]'),
        (line, {"start": np.ones((2, 2))}, "(?s)start: .* not name"),
        (line, {"start": [0.5, 1]}, "start: .* not name"),
        (line, {"out": 3}, "out: expected a path"),
        (line, {"retry": True}, "retry: expected statuses"),
    ],
)
def test_a_mistake_is_refused_before_any_trial(model, options, remedy):
    with pytest.raises(cf.InputError, match=remedy):
        cf.optimize(model, SPACE, **options)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("code", "hinted"),
    [("x, y: x * y", True), ("a: a**2", True), ("config: config['a'] + {}", False)],
)
def test_a_trial_that_takes_its_config_for_a_number_says_so(code, hinted):
    Path("sim.py").write_text(f"simulate = lambda {code}\n")
    result = cf.doe("python:sim.py:simulate", {"a": 1})
    assert "TypeError" in repr(result)
    assert ("come in one dict" in repr(result)) == hinted


def test_a_study_whose_model_has_moved_resumes_as_the_error_says():
    Path("sim.py").write_text("def simulate(config): return 1\n")
    result = cf.doe("python:sim.py:simulate", SPACE, design="sobol", trials=1)
    Path("kept").mkdir()
    shutil.move("sim.py", "kept")
    with pytest.raises(cf.InputError, match=r'sim.py. Correct .*model="python:FILE:simulate"'):
        cf.resume(result, trials=2)
    moved = {"model": "python:kept/sim.py:simulate", "trials": 2}
    with pytest.raises(cf.ModelChangedError):
        cf.resume(result, **moved)
    assert len(cf.resume(result, **moved, accept_model_change=True).trials) == 2
