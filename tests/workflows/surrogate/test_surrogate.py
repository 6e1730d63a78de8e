"""Fitting a surrogate, on new trials and on stored ones, and using it as a model."""

import json
import math
import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest

import chronofleet as cf
from harness import ROOT, cli, evaluate, run, start, summary, wait_until, write_study

QUIET = {"workers": 1, "progress": False}
SQUARE = {"a": cf.uniform(0, 1), "b": cf.uniform(0, 1)}
FRESH = dict(zip("ab", np.random.default_rng(0).random((2, 2000)), strict=True))
TIME = np.linspace(0, 2, 41)


def wave(x):
    return {"y": np.sin(3 * x["a"]) + x["a"] * x["b"] ** 2}


def peak(x):
    return {"y": x["a"] / 2 + 1 / (1 + 150 * ((x["a"] - 0.7) ** 2 + (x["b"] - 0.3) ** 2))}


def decay(x):
    return {"time": TIME, "x": np.exp(-x["a"] * TIME) * np.cos((2 + x["b"]) * TIME), "mass": 2.5}


def error_of(result, function):
    return np.sqrt(np.mean((result.predict(FRESH)["y"] - function(FRESH)["y"]) ** 2))


def warned(result, words):
    return any(re.search(words, warning) for warning in result.summary["warnings"])


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    out = tmp_path_factory.mktemp("fit")
    return cf.surrogate(decay, SQUARE | {"g": 9.8}, trials=40, out=out, **QUIET)


@pytest.mark.parametrize("kind", ["gp", "pce", "nn"])
def test_the_validation_tells_the_error_on_fresh_points(kind):
    def noisy(x, trial):
        return {"y": wave(x)["y"] + np.random.default_rng(trial.seed).normal(0, 0.03)}

    result = cf.surrogate(noisy, SQUARE, kind=kind, trials=80, **QUIET)
    assert error_of(result, wave) < 0.03
    # 80 errors fix their RMS to about 8%.
    expected = math.hypot(error_of(result, wave), 0.03)
    assert result.summary["validation"]["y"]["rmse"] == pytest.approx(expected, rel=0.3)
    assert result.summary["warnings"] == []


def scores(pairs, about):
    actual, predicted = np.array(pairs["actual"]), np.array(pairs["predicted"])
    error = np.mean((predicted - actual) ** 2)
    return {"r2": 1 - error / np.mean((actual - about) ** 2), "rmse": math.sqrt(error)}


def drawn(folder):
    """What the report's "Predicted against actual" reads."""
    page = Path(folder, "report.html").read_text()
    data = json.loads(re.search('id="data">(.*?)</script>', page)[1])
    return data["summary"].get("held_out"), data["figures"].get("held_out")


@pytest.mark.parametrize("kind", ["gp", "pce", "nn"])
def test_the_report_draws_the_predictions_that_the_validation_scores(kind):
    def model(x):
        return peak(x) | {
            "x": 100 * TIME[:5] + peak(x)["y"] * np.cos(9 * x["a"] * TIME[:5]),
            "c": 1,
        }

    result = cf.surrogate(model, SQUARE, kind=kind, trials=20, out="out", **QUIET)
    cli("report", "out")
    pairs, refitted = drawn("out")
    assert pairs == result.summary["held_out"] and list(pairs) == ["y", "x"] and refitted is None
    y, x = (np.array([trial.outputs[name] for trial in result.trials]) for name in "yx")
    assert pairs["y"]["actual"] == y.tolist()
    assert pairs["x"]["actual"] == pytest.approx((x - x.mean(axis=0)).ravel())
    for name, centre in (("y", y.mean()), ("x", 0)):
        found = result.summary["validation"][name]
        assert scores(pairs[name], centre) == pytest.approx({k: found[k] for k in ("r2", "rmse")})


def test_many_held_out_values_are_sampled(fit):
    pairs = fit.summary["held_out"]["x"]
    assert (pairs["count"], len(pairs["actual"]), len(pairs["predicted"])) == (40 * 41, 400, 400)
    histories = np.array([trial.outputs["x"] for trial in fit.trials])
    # A quarter of the values, from every trial, fix their RMS to a few percent.
    assert np.std(pairs["actual"]) == pytest.approx(histories.var(axis=0).mean() ** 0.5, rel=0.1)


def test_the_report_of_a_study_that_stored_no_held_out_values_fits_again():
    shutil.copytree(ROOT / "tests/fixtures/format-1/surrogate", "out")
    cli("report", "out")
    stored, refitted = drawn("out")
    numbers = {name: pairs for name, pairs in refitted.items() if not pairs["array"]}
    assert stored is None and numbers
    for name, pairs in numbers.items():
        r2 = scores(pairs, np.mean(pairs["actual"]))["r2"]
        assert r2 == pytest.approx(summary()["validation"][name]["r2"], abs=1e-3)


@pytest.mark.quick
def test_histories_and_constants_are_predicted(fit):
    outputs, deviations = fit.predict({"a": 0.3, "b": 0.6}, deviations=True)
    miss = np.abs(outputs["x"] - decay({"a": 0.3, "b": 0.6})["x"])
    assert miss.max() < min(2e-3, 5 * deviations["x"].max())
    assert outputs["time"].tolist() == TIME.tolist()
    assert (outputs["mass"], deviations["mass"]) == (2.5, 0)
    assert fit.summary["validation"]["mass"] == {"r2": 1, "rmse": 0}
    several = fit.predict({"a": [0.1, 0.3], "b": 0.6})
    assert several["mass"].shape == (2,)
    assert several["x"][1] == pytest.approx(outputs["x"])


@pytest.mark.quick
def test_it_is_a_model_for_other_workflows(fit):
    truth = decay({"a": 0.3, "b": 0.6})
    found = cf.estimate(fit, SQUARE, targets={"time": TIME, "x": truth["x"]}, trials=30, **QUIET)
    assert found.best.params == pytest.approx({"a": 0.3, "b": 0.6}, abs=2e-3)
    assert not warned(found, "training range")
    shown = evaluate(f"surrogate:{fit.dir}", a=0.3, b=0.6)
    assert shown["x"] == pytest.approx(fit.predict({"a": 0.3, "b": 0.6})["x"])


def test_leaving_the_training_range_is_reported_everywhere(fit):
    words = r"'a' .*outside.*\(0 to 1\)"
    used = cf.doe(fit, {"a": cf.grid([0, 1, 1.5, 2]), "b": 0.5}, **QUIET)
    assert warned(used, f"2 of 4 .*{words}")
    assert re.search(words, cli("eval", f"surrogate:{fit.dir}", "a=2", "b=0").stderr)
    with pytest.warns(UserWarning, match="'a' is outside"):
        fit.predict({"a": 2, "b": 0})
    with pytest.warns(UserWarning, match="'g' .* has no effect"):
        fit.predict({"a": 1, "b": 0, "g": 1.6})
    with warnings.catch_warnings(action="error"):
        fit.predict({"a": 1, "b": 0, "g": 9.8})


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"a": 1}, "b: the surrogate needs"),
        ({"a": 1, "b": 1, "c": 1}, "c: .*no such"),
        ({"a": "one", "b": 1}, "a: .*cannot take"),
        ({"a": math.nan, "b": 1}, "a: .*cannot take"),
        ({"a": [0, 1], "b": [0, 1, 1]}, "Give as many"),
        ([0, 1], "expected a dict"),
    ],
)
def test_bad_parameters_are_named(fit, params, words):
    with pytest.raises(cf.InputError, match=words):
        fit.predict(params)


def test_a_file_that_cannot_be_used_says_why(fit):
    text = (fit.dir / "surrogate.json").read_text()
    whole = json.loads(text)
    for content, words in [
        (text[:500], "is damaged"),
        (json.dumps(whole | {"covered": []}), "is damaged"),
        (json.dumps(whole | {"version": 3}), "Upgrade chronofleet"),
        ("{}", "is not a surrogate"),
    ]:
        Path("copy.json").write_text(content)
        assert words in cli("eval", "surrogate:copy.json", "a=0", "b=0", expect=2).stderr
    assert "there is no file" in cli("eval", "surrogate:nowhere", expect=2).stderr


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_format_gives_what_it_gave(version):
    file = ROOT / f"tests/support/surrogate_v{version}.json"
    expected = json.loads(file.read_text())["expected"]
    assert evaluate(f"surrogate:{file}", **expected["params"]) == pytest.approx(expected["outputs"])


def test_a_refitted_surrogate_is_another_model():
    first = cf.surrogate(wave, SQUARE, trials=10, out="fit", **QUIET)
    cf.doe(first, SQUARE, trials=2, out="use", **QUIET)
    cf.resume("fit", **QUIET)
    cf.resume("use", trials=3, **QUIET)
    assert cf.resume("fit", trials=20, **QUIET).summary["trained_on"] == 20
    with pytest.raises(cf.InputError, match=r"fit/surrogate\.json"):
        cf.resume("use", trials=4, **QUIET)


def test_failures_and_poor_fits_are_said():
    def flaky(x, trial):
        return wave(x) | {"noise": math.nan if x["a"] > 0.75 else trial.seed % 1000}

    result = cf.surrogate(flaky, SQUARE, trials=40, **QUIET)
    assert result.summary["trained_on"] == 30
    assert warned(result, "not complete: 10 trials")
    assert warned(result, r"poor for noise \(")
    with pytest.warns(UserWarning, match="'a' is outside"):
        result.predict({"a": 0.95, "b": 0.5})


def test_an_output_that_only_some_trials_return_is_warned_of_wherever_it_is_used():
    def model(x):
        return wave(x) | ({"slip": x["b"]} if x["a"] < 0.75 else {})

    result = cf.surrogate(model, SQUARE, kind="pce", trials=20, **QUIET)
    assert warned(result, "'slip' .* 15 of 20")
    words = "'slip' .*missing.* 25%"
    with pytest.warns(UserWarning, match=words) as caught:
        result.predict({"a": [0.5, 0.9], "b": 0.5})
    assert len(caught) == 1
    assert re.search(words, cli("eval", f"surrogate:{result.dir}", "a=0.9", "b=0.5").stderr)
    assert warned(cf.doe(result, SQUARE, trials=2, **QUIET), words)


@pytest.fixture(scope="module")
def pushed(tmp_path_factory):
    def model(x):
        return {"y": x["m"] + np.dot(x["force"]([0.05, 0.15, 0.25]), [1, 10, 100])}

    space = {"m": cf.uniform(0, 1), "force": cf.piecewise(0, 1, knots=3, duration=0.3)}
    out = tmp_path_factory.mktemp("pushed")
    return cf.surrogate(model, space, kind="pce", trials=30, out=out, **QUIET)


def force(profile="piecewise", times=(0, 0.1, 0.2)):
    return cf.Profile(profile=profile, times=list(times), values=[0.1, 0.2, 0.3][: len(times)])


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"force": force()}, 32.6),
        ({"force": [0.1, 0.2, 0.3]}, 32.6),
        ({"force[0]": 0.1, "force[1]": 0.2, "force[2]": 0.3}, 32.6),
        ({"force[2]": [0.4, 0.5], "force": force()}, [42.6, 52.6]),
        ({"force": np.array([[0.1, 0.2, 0.3], [0.2, 0.2, 0.3]])}, [32.6, 32.7]),
        ({"force": [force(), force()]}, [32.6, 32.6]),
    ],
)
def test_a_profile_is_given_whole_or_by_its_knots(pushed, params, expected):
    assert pushed.predict({"m": 0.5} | params)["y"] == pytest.approx(np.array(expected))


def test_the_table_of_trials_is_taken_as_it_is(pushed):
    frame = pushed.to_pandas()
    inputs = frame[["m", "force[0]", "force[1]", "force[2]"]]
    assert pushed.predict(inputs)["y"] == pytest.approx(frame["y"].to_numpy())


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"force": force("spline")}, "force: .* piecewise .*knots at"),
        ({"force": force(times=[0, 1, 2])}, "force: .* list of 3"),
        ({"force": force(times=[0, 0.1])}, "force: .* list of 3"),
        ({"force": [0.1, 0.2]}, "force: .* list of 3"),
        ({"force": 0.1}, "force: .*take 0.1"),
        ({"force[0]": 0.1, "force[2]": 0.3}, r"force\[1\]: .*needs"),
        ({"force": force(), "force[3]": 0}, "knot.* 0 to 2"),
        ({"force": force(), "force[1]": math.nan}, r"force\[1\]: .* finite number"),
    ],
)
def test_a_profile_of_another_shape_is_told_the_right_one(pushed, params, words):
    with pytest.raises(cf.InputError, match=words):
        pushed.predict({"m": 0.5} | params)


def test_with_no_complete_trial_there_is_no_answer():
    result = cf.surrogate(lambda _: {"y": math.nan}, SQUARE, trials=4, **QUIET)
    assert result.summary["validation"] == {}
    with pytest.raises(cf.InputError, match="has no surrogate"):
        result.predict({"a": 0, "b": 0})


@pytest.mark.parametrize(
    ("parameters", "options", "words"),
    [
        ({"a": 1, "b": 1}, {}, "none of them"),
        (SQUARE, {"outputs": ["z"]}, "no output 'z'"),
        (SQUARE, {"data": "nowhere"}, "surrogate.data: .* holds no study"),
        (SQUARE, {"constraints": ["a > 2"]}, "no point was found"),
    ],
)
def test_bad_studies_are_refused(parameters, options, words):
    with pytest.raises(cf.InputError, match=words):
        cf.surrogate(wave, parameters, **options, **QUIET)


def test_adaptive_sampling_finds_a_peak():
    plain, adaptive = (
        cf.surrogate(peak, SQUARE, trials=60, adaptive=flag, **QUIET) for flag in (False, True)
    )
    assert error_of(adaptive, peak) < error_of(plain, peak)
    near = [math.dist(trial.params.values(), (0.7, 0.3)) < 0.25 for trial in adaptive.trials]
    assert sum(near) > 15  # The circle is a fifth of the square.


def test_an_adaptive_study_survives_kill_9_and_repeats_itself():
    Path("sim.py").write_text(
        "import math, os, time\n"
        "def f(x, trial):\n"
        "    while trial.number == 20 and os.path.exists('hold'):\n"
        "        open('held', 'w').close(); time.sleep(0.01)\n"
        "    return {'y': math.tanh(9 * x['a'] - 4) + x['b']}\n"
    )
    square = {name: {"uniform": [0, 1]} for name in "ab"}
    tables = {"surrogate": {"adaptive": True, "trials": 30}, "run": {"reproducible": True}}
    whole = run("python:sim.py:f", square, "--workers", 1, out="whole", **tables)
    Path("hold").touch()
    process = start("run", write_study("python:sim.py:f", square, **tables), "--out", "out")
    wait_until(lambda: Path("held").exists() and summary()["trained_on"] >= 20)
    assert cf.load("out").predict({"a": 0.9, "b": 0.5})["y"] == pytest.approx(1.5, abs=0.2)
    process.kill()
    process.communicate()
    Path("hold").unlink()
    cli("resume", "out")
    assert summary()["validation"] == whole["validation"]
    assert Path("out/surrogate.json").read_text() == Path("whole/surrogate.json").read_text()


def test_it_trains_on_a_stored_study_without_its_model_or_its_folder():
    Path("sim.py").write_text("def f(x):\n    return {'y': x['a'] ** 2 + x['b']}\n")
    cf.doe("python:sim.py:f", SQUARE, trials=20, out="old", **QUIET)
    Path("sim.py").rename("away.py")
    Path("fit.toml").write_text('[surrogate]\ndata = "old"\nkind = "pce"\n')
    cli("run", "fit.toml", "--out", "out")
    shutil.rmtree("old")
    assert evaluate("surrogate:out", a=0.5, b=0.1)["y"] == pytest.approx(0.35)
    Path("away.py").rename("sim.py")
    more = cf.resume("out", trials=5, **QUIET)
    assert (more.summary["trained_on"], len(more.trials), more.summary["warnings"]) == (25, 5, [])


def test_whatever_differs_between_cases_is_an_input():
    def model(x):
        time = np.linspace(0, 1 + x["a"], 30)
        return {"time": time, "x": time * x["a"] + (x["foam"] == "hard"), "odd": [0] * x["n"]}

    cases = [
        {"name": f"case {i}", "a": i / 29, "n": 1 + i % 7, "foam": ["soft", "hard"][i % 2]}
        for i in range(30)
    ]
    result = cf.surrogate(data=cf.doe(model, cases=cases, **QUIET), **QUIET)
    outputs = result.predict({"a": 0.5, "n": 2, "foam": "hard"})
    assert outputs["x"] == pytest.approx(1 + 0.5 * outputs["time"], abs=0.01)
    for words in ("labels, not inputs: name", "times differ", "'odd' is left out"):
        assert warned(result, words)


def test_near_copies_among_the_trials_do_not_flatter_the_validation():
    def rough(x):
        return {"y": np.sin(40 * x["a"]) * np.cos(31 * x["b"])}

    points = np.random.default_rng(1).random((15, 2))
    cases = [{"a": a + da, "b": b + db} for a, b in points for da, db in np.eye(3, 2) * 1e-4]
    result = cf.surrogate(data=cf.doe(rough, cases=cases, **QUIET), **QUIET)
    assert result.summary["validation"]["y"]["r2"] < 0.5
