"""Opens the report of every kind of study in one Firefox, which has no network."""

import json
import math
import re
import shlex
import subprocess
import sys
from pathlib import Path

import chronofleet as cf
from cluster import OWN_NETWORK
from harness import CURVE, PROBE, run

MARKUP = '</script><marquee><i>x</i><a href="y">&amp;{{cells}}'
FOLDER = "it's $(here) <marquee>"
MESHES = [f"meshes/wheel_grouser_{count}_fine.obj" for count in (8, 12, 16)]

TIMES = [0.25 * i for i in range(16)]
DATA = "time,y\n" + "".join(f"{t},{2 + 3 * t + 0.1 * math.sin(37 * t)}\n" for t in TIMES)
RIG = {"time": [i / 10 for i in range(37)]}
RIG["y"] = [-999 if t == 2 else 3 * t + 0.1 * math.sin(370 * t) for t in RIG["time"]]
LINE = {"shape": "line", "a": {"uniform": [0, 5]}, "b": {"loguniform": [1, 5]}}
STEPS = {"parameter": "c", "levels": [2, 1], "costs": [1, 5]}
TESTS = [{"name": name, "conditions": {"c": c}, "data": "data.csv"} for c, name in enumerate("pq")]
SEARCH = {"search": "random", "trials": 24}
GOAL = {"objective": "last", **SEARCH}

# A study of each kind, and the section that only its report has.
STUDIES = {
    "estimate": ({"estimate": {"data": "data.csv", "sigma": 0.1, "trials": 20}}, "The fit"),
    "experiments": ({"estimate": {"experiments": TESTS, "trials": 30}}, "The fit"),
    "rig": ({"estimate": {"targets": RIG, "trials": 20, "offsets": ["y"]}}, "The data"),
    "calibrate": ({"calibrate": {"data": "data.csv", "trials": 400}}, "The posterior"),
    "optimize": ({"optimize": {"limits": ["first > 2"], **GOAL}}, "Progress"),
    "fidelity": ({"optimize": {**GOAL, "search": "tpe", "fidelity": STEPS}}, "Progress"),
    "front": (
        {"optimize": {"objectives": {"first": "max", "2 * last": "min"}, **SEARCH}},
        "The Pareto front",
    ),
    "robust": (
        {"robust": {**GOAL, "uncertain": {"jitter": {"uniform": [0, 1]}}, "samples": 4}},
        "The best design",
    ),
    "doe": ({"doe": {"trials": 16}}, "Histories"),
    "uq": ({"uq": {"trials": 32}}, "Bands"),
    "sensitivity": ({"sensitivity": {"trials": 128}}, "Sobol indices"),
    "surrogate": ({"surrogate": {"kind": "pce", "trials": 20}}, "Predicted against actual"),
}


def marked_up(config, trial):
    print(MARKUP)
    if config["x"] > 0.7:
        raise ValueError(MARKUP)
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"/>'
    (trial.dir / '"><marquee>.svg').write_text(picture)
    return {"<i>y</i>": config["x"] ** 2, "$z$": config["x"]}


def open_in_firefox(files):
    command = [*OWN_NETWORK, sys.executable, Path(__file__).with_name("browser.py"), *files]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_every_report_draws_without_an_error_and_markup_stays_text():
    Path("data.csv").write_text(DATA)
    for name, (tables, _) in STUDIES.items():
        run(CURVE, LINE, out=name, **tables)
    failing = {"x": {"uniform": [0, 1]}, "fault": "throw"}
    run(PROBE, failing, out="failed", expect=1, optimize={"objective": "y", **SEARCH})
    space = {"x": cf.uniform(0, 1), "<i>c</i>": cf.choice([MARKUP, "<i>d</i>", 3])}
    space |= {"mesh": cf.choice(MESHES), "k": cf.loguniform(50, 1000)}
    result = cf.doe(marked_up, space, design="lhs", trials=16, out=FOLDER, workers=1)
    Path("notebook.html").write_text("<!doctype html><meta charset=utf-8>" + result._repr_html_())

    run(CURVE, LINE, out="stored", surrogate={"kind": "pce", "data": "uq"})
    # As a build without plotly.js writes it.
    bare = re.sub('(id="plotly">)[^<]*', r"\1", Path("uq/report.html").read_text())
    Path("bare.html").write_text(bare)

    names = [*STUDIES, "failed"]
    files = [*(f"{name}/report.html" for name in names), "notebook.html"]
    stored, bare, *others = open_in_firefox(["stored/report.html", "bare.html", *files])
    assert stored["console"] == [] and stored["sections"] == [
        "Predicted against actual",
        "The study",
    ]
    assert bare["console"] == [] and bare["sections"] == ["Trials", "The study"]
    assert "without plotly.js" in bare["notices"][0]
    pages = dict(zip([*names, "notebook"], others, strict=True))
    for name, page in pages.items():
        assert page["console"] == [], name
        assert page["figures"] >= 2 and not page["overflows"], name
        assert page["replay_in_sight"] and page["crowded_ticks"] == [], name
        assert {"Workers", "Trials", "The study"} <= set(page["sections"]), name
    for name, (_, section) in STUDIES.items():
        assert section in pages[name]["sections"], name
    assert "Failures" in pages["failed"]["sections"]
    # In the progress, the scatter and the parallel coordinates.
    assert pages["optimize"]["labels"].count("breaks a limit") == 3

    page = pages["notebook"]
    assert page["foreign"] == 0
    assert "<i>c</i>" in page["labels"] and "<i>d</i>" in page["labels"]
    assert {"$z$", "…8_fine.obj", "…12_fine.obj", "…16_fine.obj"} <= set(page["labels"])
    assert any("ValueError: </script><marquee><i>x</i>" in label for label in page["labels"])
    assert any("<i>c</i>: " in hover for hover in page["hovers"])
    assert set(page["pictures"]) == {30}
    headings, *rows = page["rows"]
    for trial, row in zip(result.trials, rows, strict=True):
        cells = dict(zip(headings, row, strict=True))
        assert math.isclose(float(cells["x"]), trial.params["x"], rel_tol=1e-5)  # Six digits.
        assert cells["<i>c</i>"] == str(trial.params["<i>c</i>"])
        assert cells["error"] == ("ValueError: " + MARKUP if trial.error else "")
        words = ["chronofleet", "replay", result.dir.name, str(trial.number)]
        assert shlex.split(cells["replay"]) == words
    assert page["copied"] == [rows[0][-1]]
    by_x = sorted(result.trials, key=lambda trial: trial.params["x"])
    assert [int(row[0]) for row in page["sorted"][1:]] == [trial.number for trial in by_x]
