"""A study that was stored before the SPH soil changed is another model only if it ran on that."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import cli, write_study

SCRIPT = """
def simulate(config):
    from chronofleet.soil import {name}
    return {name}(spacing=config["x"]).stable_coupling(1, 1)
"""
SHORT = {"duration": 0.002, "fy": {"uniform": [3000, 4000]}}


def as_before_the_change():
    with closing(sqlite3.connect("out/study.sqlite")) as database, database:
        (text,) = database.execute("SELECT fingerprint FROM runs").fetchone()
        parts = {name: part for name, part in json.loads(text).items() if "the soil" not in name}
        database.execute("UPDATE runs SET fingerprint = ?", [json.dumps(parts)])


@pytest.mark.parametrize(
    ("model", "parameters", "changed"),
    [
        ("lander", SHORT, False),
        ("lander", SHORT | {"terrain": "soil"}, True),
        ("lander", SHORT | {"terrain": {"choice": ["rigid", "soil"]}}, True),
        ("python:ScmTerrain.py:simulate", {"x": {"uniform": [0.1, 1]}}, False),
        ("python:Soil.py:simulate", {"x": {"uniform": [0.1, 1]}}, True),
    ],
)
def test_only_a_study_on_particles_has_changed(model, parameters, changed):
    for name in ("Soil", "ScmTerrain"):
        Path(f"{name}.py").write_text(SCRIPT.format(name=name))
    cli("run", write_study(model, parameters, doe={"design": "sobol", "trials": 2}), "--out", "out")
    as_before_the_change()
    done = cli("resume", "out", "--trials", 4, expect=2 if changed else 0)
    assert ("the version of the soil" in done.stderr) == changed
