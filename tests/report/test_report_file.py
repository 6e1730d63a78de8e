"""When report.html is written, and what it holds. test_in_a_browser.py opens it."""

import base64
import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import chronofleet as cf
from harness import CURVE, PROBE, cli, lines_of, run, start, trials, wait_until, write_study

X = {"x": {"uniform": [0, 1]}}
REPORT = Path("out/report.html")


def embedded(name):
    return re.search(f'id="{name}">(.*?)</script>', REPORT.read_text())[1]


def data():
    return json.loads(embedded("data"))


def column(name):
    layout = json.loads(embedded("layout"))
    (own,) = [column for column in layout["columns"] if column["name"] == name]
    kind = {"u8": "<u1", "u16": "<u2", "f32": "<f4", "f64": "<f8"}[own["type"]]
    return np.frombuffer(base64.b64decode(embedded("cells")), kind, layout["rows"], own["offset"])


def test_it_holds_the_answer_every_trial_and_plotly():
    study = write_study(PROBE, X, optimize={"objective": "y", "trials": 12})
    printed = cli("run", study, "--out", "out")
    assert "out/report.html" in printed.stderr
    assert printed.stdout.splitlines()[2] in REPORT.read_text()
    assert list(column("x")) == [trial["params"]["x"] for trial in trials()]
    assert b"MIT license" in gzip.decompress(base64.b64decode(embedded("plotly")))[:200]
    assert "default-src 'none'" in REPORT.read_text()


def test_the_best_so_far_counts_only_trials_that_meet_the_limits():
    goal = {"objective": "y", "limits": ["y > 0.25"], "search": "random", "trials": 40}
    run(PROBE, X, optimize=goal)
    records = {}
    for trial in trials():
        if 0.25 < trial["objective"] < min(records.values(), default=2):
            records[trial["trial"]] = trial["objective"]
    steps = data()["improvements"]
    assert dict(zip(steps["trial"], steps["best"], strict=True)) == records


def test_the_residuals_are_those_of_the_best_trial_in_the_outputs_own_unit():
    Path("data.csv").write_text("time,y\n0,1\n1,4\n2,4\n3,7\n")
    line = {"shape": "line", "a": {"uniform": [0, 5]}, "b": {"uniform": [0, 5]}}
    best = run(CURVE, line, estimate={"data": "data.csv", "sigma": 0.5, "trials": 20})["best"]
    at_the_end = data()["figures"]
    (fit,) = at_the_end["fits"]
    model = best["params"]["a"] + best["params"]["b"] * np.arange(4)
    assert fit["residual"] == pytest.approx(model - [1, 4, 4, 7])
    cli("report", "out")
    assert data()["figures"] == at_the_end


def test_it_is_written_while_the_study_runs_and_again_when_it_is_stopped():
    study = write_study(PROBE, X | {"log": "log", "sleep": 0.02}, doe={"trials": 100_000})
    driver = start("run", study, "--out", "out", "--workers", 1)
    wait_until(lambda: lines_of("log"))
    assert cli("report", "out").stdout == f"{REPORT.resolve()}\n"
    assert data()["summary"]["stop_reason"] == "running"
    driver.terminate()
    driver.communicate()
    assert data()["summary"]["stop_reason"] == "interrupted"


def test_writing_it_runs_none_of_the_studys_code():
    Path("model.py").write_text("open('loaded', 'w')\ndef f(config): return {'y': config['x']}\n")
    run("python:model.py:f", X, doe={"trials": 3})
    Path("loaded").unlink()
    REPORT.unlink()
    cli("report", "out")
    assert len(column("y")) == 3 and not Path("loaded").exists()


def test_a_users_own_report_is_never_overwritten():
    Path("out").mkdir()
    REPORT.write_text("mine")
    study = write_study(PROBE, X, doe={"trials": 3})
    assert "already has 'report.html'" in cli("run", study, "--out", "out", expect=2).stderr
    cli("run", study, "--out", "other")
    shutil.copy("other/study.sqlite", "out")
    assert "left alone" in cli("report", "out", expect=2).stderr
    assert "has no report" in cli("resume", "out", "--trials", 5).stderr
    assert len(trials()) == 5 and REPORT.read_text() == "mine"


def test_a_table_that_is_too_large_keeps_a_sample_with_the_best_and_the_failures():
    def wide(config):
        if config["x"] > 0.999:
            raise ValueError("too far")
        return {f"y{i}": 1e6 + i + config["x"] for i in range(190)}

    space = {"x": cf.uniform(0, 1)}
    result = cf.optimize(wide, space, objective="y0", search="random", trials=4000, out="out")
    kept = column("trial")
    assert REPORT.stat().st_size < 10e6 and 3000 < len(kept) < 4000
    failed = {trial.number for trial in result.trials if trial.error}
    assert failed and failed | {result.best.trial} <= set(kept)
    assert list(column("x")) == pytest.approx([result.trials[n].params["x"] for n in kept])


def test_pictures_are_few_begin_with_the_best_and_are_never_links():
    def drawing(config, trial):
        (trial.dir / "own.png").write_bytes(b"picture")
        (trial.dir / "linked.png").symlink_to(trial.dir / "own.png")
        return {"y": config["x"]}

    result = cf.optimize(drawing, {"x": cf.uniform(0, 1)}, search="random", trials=30, out="out")
    captions = re.findall("<figcaption>(.*?)<", REPORT.read_text())
    assert len(captions) == 12 and all(caption.endswith("own.png") for caption in captions)
    assert captions[0] == f"Trial {result.best.trial}: own.png"
