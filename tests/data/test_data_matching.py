"""A table is laid against the model as it was meant, or the user is told."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chronofleet as cf
from harness import CURVE, PROBE, cli, run, trials, write_study

# As many as the model has, but over half its span: matched by position, the slope comes out as 0.5.
TIMES = np.linspace(0, 1, 11)


def fit(data, clock="time", **options):
    if isinstance(data, str):
        Path("data.csv").write_text(data)
        data = "data.csv"

    def simulate(config):
        time = np.linspace(0, 2, 11)
        return {clock: time, "x": config["a"] * time, "peak": config["a"]}

    options = {"sigma": 0.01, "trials": 10, "workers": 1, "progress": False} | options
    result = cf.estimate(simulate, {"a": cf.uniform(0.1, 5)}, data=data, **options)
    return pytest.approx(result.best.params["a"], rel=1e-4), " ".join(result.summary["warnings"])


def csv(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


@pytest.mark.parametrize("name", ["Zeit", "Elapsed Time (s)", "%time", "t/s"])
def test_a_file_may_have_another_name_for_time(name):
    assert fit(csv(f"{name},x", TIMES, TIMES)) == (1, "")


@pytest.mark.parametrize(("column", "clock"), [("time", "t"), ("t", "time"), ("Time", "Time")])
def test_a_frame_or_the_model_may_too(column, clock):
    assert fit(pd.DataFrame({column: TIMES, "x": TIMES}), clock) == (1, "")


def test_a_frame_is_read_by_its_cells_types():
    index = pd.Index(TIMES, name="time")
    gappy = pd.array([None, *TIMES[1:]], dtype="Float64")
    assert fit(pd.DataFrame({"x (m)": gappy}, index))[0] == 1
    assert fit(pd.DataFrame({"x": TIMES.astype(str)}, index)) == (1, "")
    # As text, this first row would be a comment.
    noted = pd.DataFrame({"note": ["# start", *["a,b\nc"] * 10], "x": TIMES + 1, "peak": 1.0})
    assert "'note'" in fit(noted)[1]
    with pytest.raises(cf.InputError, match=r"<data>:3: 'True' in column 'x'"):
        fit(pd.DataFrame({"x": [0.0, True, *TIMES[2:]]}, index))


def test_times_that_cannot_be_used_or_may_be_a_target_get_a_warning():
    assert "matched by position" in fit({"time": TIMES, "x": TIMES}, "abscissa")[1]
    assert "'times' is taken" in fit(csv("times,x", TIMES, TIMES), "times")[1]


def test_a_single_number_named_t_is_still_fitted():
    space = {"a": cf.uniform(0, 5)}
    targets = {"t": [1, 3], "y": [2, 2]}
    result = cf.estimate(lambda c: {"t": c["a"], "y": 2}, space, targets=targets, sigma=1, trials=8)
    assert result.best.params["a"] == pytest.approx(2)


@pytest.mark.parametrize("stamps", [TIMES, [f"10:00:{i:02}" for i in range(11)]])
def test_a_spare_column_that_rises_as_times_do_is_refused(stamps):
    with pytest.raises(cf.InputError, match=r"data.csv:1: .* 'stamp' rises"):
        fit(csv("n,stamp,x", range(11), stamps, TIMES))


@pytest.mark.parametrize(
    "text",
    [
        csv("sample,x", range(1, 12), 2 * TIMES),
        csv("wear,stamp,x", TIMES**2, (2 * TIMES).round(2), 2 * TIMES),
        csv("warmth,peak", TIMES, [1] * 11),
    ],
    ids=["counter", "the model's times", "no history"],
)
def test_other_spare_columns_are_not(text):
    assert fit(text)[0] == 1


SERIES = pd.Series(TIMES, index=pd.Index(TIMES, name="time"), name="x")
SPANS = pd.to_timedelta(TIMES, unit="s")
FRAMES = {
    "frame": SERIES.to_frame(),
    "series": SERIES,
    "unnamed index": SERIES.rename_axis(None),
    "dict of series": {"x": SERIES, "peak": 1},
    "time spans": SERIES.set_axis(SPANS),
    "dates": SERIES.set_axis(pd.Timestamp("2024-03-01") + SPANS),
    "beside a temperature": SERIES.to_frame().assign(T=20 + TIMES),
    "beside a thickness": SERIES.to_frame().assign(t=TIMES / 2),
    "a level": SERIES.to_frame().assign(run="a").set_index("run", append=True),
    "objects": SERIES.set_axis(SERIES.index.astype(object)),
    "whole seconds": pd.DataFrame({"x": [0, 1, 2]}, pd.RangeIndex(3, name="Zeit (s)")),
    "outranked": pd.DataFrame({"elapsed": TIMES, "x": TIMES}, TIMES / 2),
    "counter": pd.DataFrame({"run": [1, 2], "peak": [0.9, 1.1]}).set_index("run"),
}


@pytest.mark.parametrize("form", FRAMES)
def test_an_index_of_times_is_kept(form):
    assert fit(FRAMES[form])[0] == 1


def test_an_index_of_names_is_kept():
    assert fit(pd.Series({"peak": 3}), sigma=pd.Series({"peak": 0.1}))[0] == 3
    cases = pd.DataFrame({"n": [4, 7], "x": [1, 2]}).set_index("n")
    result = cf.doe(lambda c: c["n"] * c["x"], cases=cases, workers=1)
    assert [trial.outputs["value"] for trial in result.trials] == [4, 14]


def test_a_blank_line_in_one_column_is_a_gap_if_the_model_has_a_value_there():
    values = [f"{x:.1f}" for x in 2 * TIMES]
    assert fit(csv("x", [*values[:4], "", *values[5:]])) == (1, "")
    slope, warning = fit(csv("x", [*values[:4], "", *values[4:]]))
    assert slope == 1
    assert "data.csv:6: this line" in warning


def test_a_unit_after_a_name_is_not_taken_for_a_second_sensor():
    slope, warning = fit("peak_L,peak_N,peak_kN\n9,2,0.002\n")
    assert slope == 2
    assert "'peak_L' and 'peak_kN'" in warning
    with pytest.raises(cf.InputError, match="not in seconds, and the model's may not be"):
        fit(csv("time_ms,x", TIMES, TIMES))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("run,last\na,1\nb,3\nMean,2\nStd dev,1\n", "data.csv:4: the row 'Mean'"),
        ("run,last\n1,1\n2,3\nMax.,3\n", "data.csv:4: the row 'Max[.]'"),
        # A title is not the header for naming one output.
        ("The last\nstrain load\n1 2\n", "data.csv:2: .*not return 'strain'"),
        ("last\noops\n1\n2\n", "data.csv:2: 'oops'"),
        ("time,y\n0 s,1 m\n1,2\n2,3\n", "data.csv:2: '0 s'"),
    ],
)
def test_what_may_not_be_a_measurement_is_refused(text, error):
    Path("data.csv").write_text(text)
    space = {"shape": "line", "a": {"uniform": [0, 5]}, "b": 1}
    study = write_study(CURVE, space, estimate={"data": "data.csv"})
    assert re.search(error, cli("run", study, expect=2).stderr)


@pytest.mark.parametrize(
    ("text", "count", "warning"),
    [
        ("Cases\nRig 3, May\nu,v\nkg,N\n1,2\n# more to come\n3,4\n\nMade by the lab\n", 2, ""),
        ("My cases,v2\nsoil,tyre\nsand,soft\n", 1, ""),
        ("# soil tyre\n# first go\n1 2\n", 1, ""),
        ("u,v\n1,a\n2,b\nmax load,c\n", 3, "mixes numbers with text"),
        ("u,v\n1,a\n2,b\nmax load, c\n", 2, ":4: 'max load, c'.*left out"),
        ("u,v\n1,a\n2,b\nmax load,\n", 2, ":4: 'max load, '.*left out"),
        ("u,v\nL,A\n1,2\n3,4\n", 2, ":2: 'L, A'.*left out"),
        ("u v\nauto any\n1 2\n3 4\n", 2, ":1: .*title"),
        ("soil tyre\nsand soft\n", 1, ":1: 'soil tyre'"),
        ("run,u\na,1\nb,3\nAverage,2\n", 3, ":4: the row 'Average'"),
        ("run,u\nlight,1\nusual,2\nmax,3\n", 3, ""),
    ],
)
def test_no_case_is_lost_in_silence(text, count, warning):
    Path("cases.csv").write_text(text)
    fixed = {"soil": "clay", "tyre": "hard"}
    warnings = run(PROBE, fixed, "--workers", 1, doe={"cases": "cases.csv"})["warnings"]
    assert len(trials()) == count
    assert [bool(re.search(warning, each)) for each in warnings] == ([True] if warning else [])


def test_the_store_gives_a_file_back_as_it_was_read():
    Path("cases.csv").write_text('u;v;note\n1,5;1e3;"a\n= ?"\n;007;=\n1.234,5;NaN;\nmax load;;\n')
    study = write_study(PROBE, {}, doe={"cases": "cases.csv"})
    cli("run", study, "--out", "parts", "--trials", 1)
    Path("cases.csv").unlink()
    cli("resume", "parts", "--trials", 3)
    assert [trial["params"] for trial in trials("parts")] == [
        {"u": 1.5, "v": "1e3", "note": "a\n= ?"},
        {"v": "007", "note": "="},
        {"u": 1234.5},
    ]
    assert "'max load, , '" in cli("status", "parts").stdout


@pytest.mark.parametrize("sigma", [0, -1, float("inf"), "small", {"x": 0}, [0.1, 0]])
def test_a_bad_sigma_is_refused_before_any_trial(sigma):
    Path("data.csv").write_text("time,x\n0,0\n1,1\n")
    ran = Path("ran").resolve()
    with pytest.raises(cf.InputError, match="sigma"):
        cf.estimate(lambda _: ran.touch(), {"a": cf.uniform(0, 1)}, data="data.csv", sigma=sigma)
    assert not ran.exists()


def test_a_study_with_a_gap_in_its_targets_is_the_same_when_run_again():
    gappy = {"time": [0, 1, 2], "x": [0, float("nan"), 2]}
    assert fit(gappy, out="out")[0] == 1
    assert fit(gappy, out="out", resume=True, trials=12)[0] == 1


@pytest.mark.quick
@pytest.mark.parametrize("name", ["X (m)", "X", "x_m"])
def test_a_frame_is_matched_as_its_file_is(name):
    frame = pd.DataFrame({"Time (s)": TIMES, name: TIMES, "note": "a; b", "warmth": 20.5})
    frame.loc[3, name] = np.nan
    slope, warning = fit(frame, out="out")
    assert slope == 1
    assert "'note' and 'warmth'" in warning
    assert fit(frame, out="out", resume=True, trials=12)[0] == 1
    with pytest.raises(cf.InputError, match="the contents of <data>"):
        fit(frame.assign(**{name: 2 * TIMES}), out="out", resume=True)


def test_each_experiment_keeps_its_own_frame():
    tests = [{"name": f"at{peak}", "data": pd.DataFrame({"Peak": [peak]})} for peak in (1, 3)]
    assert fit(None, experiments=tests)[0] == 2
