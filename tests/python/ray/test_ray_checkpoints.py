"""Checkpoints follow their trials from node to node."""

import shutil
import time
from pathlib import Path

import pytest

from cluster import Cluster, hiding
from harness import ROOT, run, start, trials, wait_until, write_study
from stepping import DEFAULTS

MODEL = "python:stepping.py:simulate"


@pytest.fixture(autouse=True)
def _model():
    shutil.copy(ROOT / "tests/support/stepping.py", ".")


def test_a_large_one_outlives_a_crash_on_a_node_that_sees_no_files(ray):
    points = DEFAULTS | {"x": {"uniform": [0, 1]}, "crash_at": 3, "ballast": 10**7}
    run(MODEL, points, "--retries", 1, "--ray", ray, "--resources", "far=1", doe={"trials": 3})
    for trial in trials():
        assert trial["outputs"] == pytest.approx({"total": 4 * trial["params"]["x"], "first": 3})
    assert not Path("out/trials/.checkpoints").exists()


def test_a_program_gets_its_templates_there(ray):
    Path("in.csv").write_text("y\n{{x}}\n")
    model = {"command": ["cp", "in.csv", "r.csv"], "templates": "in.csv", "outputs": "r.csv"}
    run(model, {"x": 2}, "--ray", ray, "--resources", "far=1", doe={"trials": 1})
    assert trials()[0]["outputs"] == {"y": 2}


def test_a_time_out_in_mid_write_leaves_the_last_whole_one(ray, tmp_path):
    slow = DEFAULTS | {"steps": 5, "pause": 0.4, "stall_at": 3, "stalled": str(tmp_path / "mark")}
    run(MODEL, slow, "--timeout", 4, "--retries", 1, "--ray", ray, doe={"trials": 1})
    assert [trial["outputs"] for trial in trials()] == [{"total": 10, "first": 3}]


def test_a_log_that_stays_open_there_does_not_hold_it_back(ray):
    Path("sim.sh").write_text(
        'exec 3> "$1/log"; sleep 0.5; echo x >> "$1/n"; [ $(wc -l < "$1/n") = 3 ] || sleep 60\n'
        'echo \'{"n": 3}\' > "$2"'
    )
    model = {"command": ["sh", "sim.sh", "{checkpoint}", "{output}"]}
    run(model, {}, "--timeout", 2, "--retries", 2, "--ray", ray, doe={"trials": 1})
    assert [(trial["attempt"], trial["outputs"]) for trial in trials()] == [(3, {"n": 3})]


def test_a_lost_node_costs_only_the_work_since_the_last_whole_one(tmp_path):
    stalled = tmp_path / "stalled"
    slow = DEFAULTS | {"steps": 5, "pause": 1, "stall_at": 3, "stalled": str(stalled)}
    study = write_study(MODEL, slow, doe={"trials": 1})
    with Cluster(cpus=0) as cluster:
        first = cluster.add()
        driver = start("run", study, "--out", "out", "--ray", cluster.address)
        wait_until(stalled.exists)
        time.sleep(1)  # Time enough to send the half of a file, if it would be sent.
        first.kill()
        cluster.add(before=hiding(tmp_path))
        driver.communicate(timeout=120)
    assert [trial["outputs"] for trial in trials()] == [{"total": 10, "first": 3}]
