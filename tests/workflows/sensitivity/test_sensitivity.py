import random

import pytest

import chronofleet as cf
from harness import CURVE, PROBE, cli, run, summary, table, write_study

UNIT = {"uniform": [0, 1]}
LINE = {"shape": "line", "a": UNIT, "b": UNIT, "c": UNIT}
KEYS = ("first", "total", "first_ci", "total_ci")


def warned(found, words):
    return any(words in warning for warning in found["warnings"])


def study(model, parameters, **options):
    return cf.sensitivity(
        model, parameters, out="out", workers=1, progress=False, **options
    ).summary


@pytest.mark.parametrize("options", [{"trials": 643}, {"trials": 40, "surrogate": True}])
def test_a_history_has_one_index_weighted_by_variance(options):
    printed = cli("run", write_study(CURVE, LINE, sensitivity=options), "--out", "out").stdout
    found = summary()
    # y = a + b t, so b has the mean of t² for each part that a has.
    squares = (sum((4 * i / 39) ** 2 for i in range(40)) - 4**2 / 2) / 39  # By trapezia.
    exact = {"a": 1 / (1 + squares), "b": squares / (1 + squares), "c": 0}
    for key in ("first", "total"):
        assert list(found[key]) == ["y", "z", "first", "last"]
        assert found[key]["y"] == pytest.approx(exact, abs=1e-6)
        for name, (low, high) in found[key + "_ci"]["last"].items():
            assert low <= {"a": 1 / 17, "b": 16 / 17, "c": 0}[name] <= high
    assert found["warnings"] == []
    assert "0.941 (0.9" in printed
    assert "Below 0.01: c." in printed
    if "surrogate" in options:
        assert found["validation"]["y"] == pytest.approx({"r2": 1, "rmse": 0}, abs=1e-6)
        assert "surrogate with R² 1.0000" in printed


@pytest.mark.quick
@pytest.mark.parametrize("options", [{"trials": 3000}, {"trials": 100, "surrogate": "pce"}])
def test_choices_integers_and_normals(options):
    def model(config):
        y = {"ice": 3, "rock": 0, "sand": 3}[config["ground"]] + config["count"] + config["load"]
        return {"y": y, "gravity": 1.62, "events": [0.0] * (1 + config["count"])}

    parameters = {
        "ground": cf.choice(["ice", "rock", "sand"]),
        "count": cf.randint(0, 5),
        "load": cf.normal(10, 2),
    }
    found = study(model, parameters, **options)
    exact = {"ground": 0.25, "count": 0.25, "load": 0.5}
    assert found["first"] == {"y": pytest.approx(exact, abs=0.005)}
    assert found["total"] == {"y": pytest.approx(exact, abs=0.005)}
    assert found["constant"] == ["gravity"]
    assert warned(found, "no indices for events")


def test_noise_from_the_seed_is_credited_to_no_parameter():
    parameters = LINE | {"jitter": 12**-0.5}
    found = run(CURVE, parameters, sensitivity={"trials": 1280})
    # At time 0, half the variance is a's and half is noise.
    for key in ("first", "total"):
        assert found[key]["first"] == {"a": pytest.approx(0.5, abs=0.1), "b": 0, "c": 0}
    assert not warned(found, "seed")


def test_noise_that_ignores_the_seed_is_reported():
    def model(config, trial):
        return {"y": config["a"] + random.Random(trial.number).random(), "z": config["a"]}

    assert warned(study(model, {"a": cf.uniform(0, 1)}, trials=60), "but differ in y.")


def test_a_poor_surrogate_is_reported():
    options = {"trials": 40, "surrogate": "gp"}
    found = run(PROBE, {"x": UNIT}, sensitivity=options)
    assert found["surrogate"]["y"] == "gp"
    assert warned(found, "below 0.9, for seed")


@pytest.mark.parametrize(
    ("failing", "clustered"), [({"flakiness": 0.02}, False), ({"fails_above": 0.97}, True)]
)
def test_failures_are_a_worry_only_if_they_cluster(failing, clustered):
    found = run(CURVE, LINE | failing, sensitivity={"trials": 1280})
    assert found["counts"]["failed"] > 0
    assert found["total"]["last"]["b"] == pytest.approx(16 / 17, abs=0.05 if clustered else 1e-6)
    assert warned(found, "values of b;") == clustered


def test_too_few_runs_name_the_remedy_which_works():
    found = run(CURVE, LINE, sensitivity={"trials": 23}, expect=1)
    assert [found[key] for key in KEYS] == [{}] * 4
    assert warned(found, "--trials 640") and warned(found, "surrogate = true")
    cli("resume", "out", "--trials", 640)
    whole = run(CURVE, LINE, "--workers", 1, sensitivity={"trials": 640}, out="whole")
    assert table() == table("whole")
    assert [summary()[key] for key in KEYS] == [whole[key] for key in KEYS]


def test_no_complete_trial_is_no_answer():
    found = run(PROBE, {"x": UNIT, "fault": "throw"}, sensitivity={"trials": 30}, expect=1)
    assert [found[key] for key in KEYS] == [{}] * 4


@pytest.mark.parametrize(
    ("parameters", "tables", "words"),
    [
        (LINE, {"constraints": ["a < b"]}, "need independent parameters"),
        (LINE, {"sensitivity": {"surrogate": "forest"}}, 'true, false, "gp"'),
        ({"shape": "line"}, {}, "none of them"),
    ],
)
def test_bad_input_is_refused(parameters, tables, words):
    file = write_study(CURVE, parameters, **{"sensitivity": {}} | tables)
    assert words in cli("run", file, expect=2).stderr
