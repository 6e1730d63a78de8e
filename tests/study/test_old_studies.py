"""Studies that an earlier version stored. The files in tests/fixtures are never made again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import ROOT, cli, summary, trials

STORED = sorted((ROOT / "tests/fixtures").glob("*/*/study.sqlite"))


def holds(now, then, tolerance=0):
    """A later version may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key], tolerance) for key in then)
    if isinstance(then, list):
        return len(now) == len(then) and all(
            holds(*pair, tolerance) for pair in zip(now, then, strict=True)
        )
    return now == (pytest.approx(then, rel=tolerance, abs=0) if isinstance(then, float) else then)


def test_every_workflow_has_one():
    kinds = {
        json.loads(store.with_name("summary.json").read_text())["workflow"] for store in STORED
    }
    names = ("doe", "estimate", "optimize", "uq", "sensitivity", "surrogate", "calibrate", "robust")
    assert kinds == {*names, "reliability"}


@pytest.mark.quick
@pytest.mark.parametrize("store", STORED, ids=lambda store: "/".join(store.parts[-3:-1]))
def test_it_opens_whole_and_goes_on(store):
    shutil.copytree(store.parent, "out")
    then = json.loads(Path("out/summary.json").read_text())
    rows = json.loads(Path("out/export.json").read_text())
    assert holds(summary(), then)
    assert holds(trials(), rows)

    # Without its stored summary, as after a kill, the answer comes from the trials.
    with closing(sqlite3.connect("out/study.sqlite")) as database, database:
        database.execute("DELETE FROM meta WHERE key = 'summary'")
    kept = {key: then[key] for key in ("counts", "best", "pareto", "posterior") if key in then}
    assert holds(summary(), kept, tolerance=1e-6)

    cli("resume", "out", "--trials", then["trials"] + 8, "--accept-model-change")
    extended = trials()
    assert len(extended) > len(rows)
    assert holds(extended[: len(rows)], rows)


@pytest.mark.quick
@pytest.mark.parametrize(("fixture", "preload"), [("format-1-parcel", 0), ("format-2", 10)])
def test_a_stored_script_goes_on_as_the_same_model_with_its_settings(fixture, preload):
    shutil.copytree(ROOT / "tests/fixtures" / fixture / "script", "out")
    cli("resume", "out", "--trials", 12)
    for trial in trials()[8:]:
        stretch, (gear,) = trial["params"].values()
        assert trial["outputs"] == {"force": 3 * stretch * (1 + gear) + preload}
    assert len(trials()) == 12


@pytest.mark.quick
def test_data_that_were_stored_unconverted_stay_so():
    # Its column is headed "mm", and is in metres, as the model is.
    shutil.copytree(ROOT / "tests/fixtures/format-1-units/estimate", "out")
    before = summary()["best"]["params"]["fy"]
    cli("resume", "out", "--trials", 30)
    assert summary()["best"]["params"]["fy"] == pytest.approx(before, rel=1e-3)
