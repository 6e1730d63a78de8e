import math
import re

import optuna
import pytest
from ray.tune.search.optuna import OptunaSearch

import chronofleet as cf
from harness import PROBE, ROOT, cli, run, summary, table, trials, write_study
from interruption import interrupt

PLANE = {"a": cf.uniform(-2, 2), "b": cf.uniform(-2, 3)}
BOTH = {"near": "min", "far": "min"}
MIXED = {
    "rate": cf.loguniform(1e-4, 1),
    "n": cf.randint(1, 6),
    "mass": cf.normal(10, 2),
    "soil": cf.choice(["sand", "clay"]),
}


def two_bowls():
    """The front is the segment from (0, 0) to (1, 1), where the roots add up to √2."""
    return lambda c: {
        "near": c["a"] ** 2 + c["b"] ** 2,
        "far": (c["a"] - 1) ** 2 + (c["b"] - 1) ** 2,
        "path": [c["a"], c["b"]],
    }


def mixed():
    def model(c):
        if c["n"] == 5:
            raise RuntimeError("too many")
        extra = (c["soil"] == "sand") + (c["mass"] - 11) ** 2
        return {"near": c["n"] * c["rate"] + extra, "far": extra - math.log(c["rate"]) - c["n"]}

    return model


def share_of_the_true_volume(result):
    """Up to (2, 2), the front of `two_bowls` dominates 4 - 2/3."""
    volume, above = 0.0, 2.0
    for member in result.summary["pareto"]:
        near, far = member["outputs"]["near"], member["outputs"]["far"]
        if near < 2 and far < above:
            volume, above = volume + (2 - near) * (above - far), far
    return volume / (10 / 3)


def undominated(points):
    def beats(a, b):
        return a != b and all(x <= y for x, y in zip(a, b, strict=True))

    return {n for n, own in points.items() if not any(beats(p, own) for p in points.values())}


@pytest.mark.parametrize(
    ("budget", "search", "chosen", "share"),
    [(40, "auto", "gp", 0.96), (600, "auto", "evolution", 0.985), (200, "tpe", "tpe", 0.95)],
)
def test_the_front_covers_the_true_one(budget, search, chosen, share):
    result = cf.optimize(
        two_bowls(), PLANE, objectives=BOTH, search=search, trials=budget, workers=1
    )
    assert result.summary["search"] == chosen
    assert share < share_of_the_true_volume(result) < 1


@pytest.mark.quick
@pytest.mark.parametrize("search", ["gp", "random", "grid"])
def test_the_summary_has_just_the_undominated_trials_within_the_limits(search):
    objectives = {"-near": "max", "far": "min", "abs(a - 0.5)": "min"}
    result = cf.optimize(
        two_bowls(),
        PLANE,
        objectives=objectives,
        limits=["far < 4"],
        start=[{"a": 0.5, "b": 0.5}],
        search=search,
        trials=25,
        workers=2,
    )
    within = {
        t.number: (t.outputs["near"], t.outputs["far"], abs(t.params["a"] - 0.5))
        for t in result.trials
        if t.outputs["far"] < 4
    }
    front = result.summary["pareto"]
    assert {member["trial"] for member in front} == undominated(within)
    firsts = [member["objectives"]["-near"] for member in front]
    assert firsts == sorted(firsts)
    assert {
        "trial": 0,
        "params": {"a": 0.5, "b": 0.5},
        "outputs": {"near": 0.5, "far": 0.5},
        "objectives": {"-near": -0.5, "far": 0.5, "abs(a - 0.5)": 0},
    } in front
    assert "best" not in result.summary
    assert "-near (max)" in str(result)


@pytest.mark.parametrize("search", ["gp", "tpe", "evolution"])
def test_a_reproducible_front_ignores_workers_and_interruptions(search):
    options = {"objectives": BOTH, "search": search, "trials": 24, "reproducible": True}
    options["constraints"] = ["n != 3"]
    cf.optimize(mixed(), MIXED, out="whole", workers=1, **options)
    interrupt(cf.optimize, mixed(), MIXED, at=13, out="broken", **options)
    assert len(trials("broken")) < 24
    cli("resume", "broken")
    assert table("whole") == table("broken")
    assert summary("whole")["pareto"] == summary("broken")["pareto"]
    assert {trial["status"] for trial in trials("whole")} == {"complete", "failed"}
    assert all(member["params"]["n"] not in (3, 5) for member in summary("whole")["pareto"])


def test_penalties_and_infinite_objectives_do_not_spoil_the_front():
    bowls = two_bowls()
    result = cf.optimize(
        lambda c: bowls(c) | ({"far": 1e12} if c["b"] > 1.5 else {}),
        PLANE,
        objectives={"near + 0 * sqrt(a + 1)": "min", "far": "min"},
        trials=50,
        workers=1,
    )
    assert all((t.status == "failed") == (t.params["a"] < -1) for t in result.trials)
    assert result.summary["counts"]["failed"] > 0
    assert share_of_the_true_volume(result) > 0.93


def test_many_objectives_and_a_constant_one():
    objectives = {f"(a - {math.cos(k):.2f})^2 + (b - {math.sin(k):.2f})^2": "min" for k in range(5)}
    result = cf.optimize(
        two_bowls(), PLANE, objectives=objectives | {"0 * a": "max"}, trials=25, workers=1
    )
    # The front lies inside the unit circle, which is a sixth of the space.
    assert len(result.summary["pareto"]) > 12


def test_an_empty_front_is_no_result():
    options = {"objectives": {"y": "min", "x": "max"}, "limits": ["y < -1"], "trials": 8}
    result = run(PROBE, {"x": {"uniform": [0, 1]}}, optimize=options, expect=1)
    assert result["pareto"] == []
    assert re.search('"y < -1".*no front', result["warnings"][0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"objectives": {"y": "max"}}, 'objective = "y" and mode = "max"'),
        ({"objectives": {"y": "min", "x": "most"}}, 'objectives.x: it is "most"'),
        ({"objectives": {"y": "min", "sed": "max"}}, "Did you mean 'seed'?"),
        ({"objectives": {"y": "min", "x +": "max"}}, "objectives.x +"),
        ({"objective": "y"}, "Keep one"),
        ({"mode": "max"}, "has its own"),
        ({"search": "cmaes"}, "auto, random, grid, gp, tpe, evolution"),
        ({"search": "bohb"}, "Use one of"),
        ({"scheduler": "asha"}, "cannot be stopped early"),
        ({"fidelity": {"parameter": "h", "levels": [2, 1], "costs": [1, 2]}}, "one 'objective'"),
        ({"objectives": {}, "objective": "y", "search": "evolution"}, "use cmaes"),
    ],
)
def test_bad_options_are_refused(options, words):
    options = {"objectives": {"y": "min", "x": "max"}} | options
    study = write_study(PROBE, {"x": {"uniform": [0, 1]}}, optimize=options)
    error = cli("run", study, expect=2).stderr
    assert "study.toml:3: optimize." in error
    assert words in error


def test_an_optuna_study_is_told_every_objective():
    study = optuna.create_study(
        directions=["maximize", "minimize"], sampler=optuna.samplers.NSGAIISampler(seed=0)
    )
    options = {"objectives": {"-near": "max", "far": "min"}, "limits": ["a > -1"], "workers": 1}
    cf.optimize(two_bowls(), PLANE, search=study, start=[{"a": 0}], trials=10, out="out", **options)
    result = cf.resume("out", search=study, trials=20)
    assert len(study.trials) == 20
    ours = [list(member["objectives"].values()) for member in result.summary["pareto"]]
    assert ours == sorted(trial.values for trial in study.best_trials)

    with pytest.raises(cf.InputError, match="directions are"):
        cf.optimize(two_bowls(), PLANE, objectives=BOTH, search=study)
    with pytest.raises(cf.InputError, match="takes one objective"):
        cf.optimize(two_bowls(), PLANE, objectives=BOTH, search=OptunaSearch())


def test_the_landers_stroke_costs_acceleration():
    study = ROOT / "examples/lander/tradeoff.toml"
    cli("run", study, "--out", "out", "--trials", 20, "--reproducible")
    front = [member["outputs"] for member in summary()["pareto"]]
    assert len(front) >= 5
    assert front[0]["stroke"] > 1.5 * front[-1]["stroke"]
    assert front[-1]["peak_accel"] > 1.5 * front[0]["peak_accel"]
