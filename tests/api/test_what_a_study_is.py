"""`status`, `list` and `compare`, and what a study shows while it runs."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import chronofleet as cf
from harness import PROBE, ROOT, cli, run, script, start, summary, wait_until, write_study

X = {"x": {"uniform": [0, 1]}}
MODEL = """
def simulate(config):
    password = (
        "hunter2-of-the-rig"  # Or hunter2-too.
    )
    address = f"postgres://me:hunter2@host/{config['x']}"
    return {"y": config["x"] + len(address) * 0}

UNRELATED = "elsewhere in the file"
"""


def git(*words):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *settings, *words], text=True).strip()


@pytest.mark.quick
def test_it_names_its_model_commit_versions_ranges_and_note():
    Path("sim.py").write_text(MODEL)
    git("init", "--quiet")
    git("add", "sim.py")
    git("commit", "--quiet", "--message", "first")
    run("python:sim.py:simulate", X, doe={"trials": 2}, note="Softer <pads>")
    Path("sim.py").write_text(MODEL + "\n")
    cli("resume", "out", "--trials", 3, "--accept-model-change")
    Path("sim.py").unlink()
    commit, said = git("rev-parse", "HEAD"), cli("status", "out").stdout
    for line in [
        "note +Softer <pads>",
        "model file +sim.py",
        f"commit +{commit}, then {commit} with uncommitted changes",
        f"chronofleet +{cf.__version__}",
        r"parameter x +uniform \[0,1\]",
    ]:
        assert re.search(f"^  {line}$", said, re.MULTILINE), said
    source = cli("status", "out", "--source").stdout
    assert 'config["x"] + len' in source and "UNRELATED" not in source
    assert not any(b"hunter2" in file.read_bytes() for file in Path("out").glob("*.*"))
    assert "len(address)" not in Path("out/report.html").read_text()


def test_it_names_the_chrono_that_ran():
    script("""
        import chronofleet as cf

        def late(config):
            import pychrono
            return pychrono.ChVector3d(config["x"], 0, 0).Length()

        cf.doe(late, {"x": 1.0}, trials=1, out="late", note="from Python")
        cf.doe("lander", {"duration": 0.01}, trials=1, out="lander")
    """)
    for out in ("late", "lander"):
        assert re.search(r"Chrono +10\.\d+\.\d+", cli("status", out).stdout)
    assert "def late" in cli("status", "late", "--source").stdout
    assert cf.load("late").summary["note"] == "from Python"


def test_a_note_may_change_without_making_it_another_study():
    run(PROBE, X, doe={"trials": 2}, note="first")
    assert run(PROBE, X, "--resume", doe={"trials": 2}, note="second")["note"] == "second"
    cli("resume", "out", "--note", "third")
    assert run(PROBE, X, "--resume", doe={"trials": 2})["note"] == "third"


def test_list_finds_every_study_below_a_folder():
    run(PROBE, X, doe={"trials": 2}, out="runs/deep/b", note="two\nlines\x1b[2J")
    run(PROBE, X, uq={"trials": 16}, out="runs/a")
    shutil.copytree(ROOT / "tests/fixtures/format-1/estimate", "runs/old")
    Path("runs/broken").mkdir()
    Path("runs/broken/study.sqlite").write_text("no database")
    _, old, first, second, broken = cli("list").stdout.splitlines()
    assert re.match(r" +runs/old +20.* estimate ", old)
    assert re.match(r" +runs/deep/b .* doe .* 2/2 +finished +two lines \[2J$", first)
    assert "16/16" in second and broken.startswith("runs/broken cannot be read")
    assert "no folder" in cli("list", "nowhere", expect=2).stderr


def test_compare_sets_each_change_beside_its_error():
    for out, seed, high in [("a", 0, 1), ("b", 1, 1), ("c", 0, 2)]:
        options = {"design": "random", "trials": 200, "seed": seed, "progress": False}
        cf.uq(lambda config: {"y": config["x"]}, {"x": cf.uniform(0, high)}, out=out, **options)
    said = cli("compare", "a", "b", "c").stdout
    assert re.search(r"seed +0 +1 +0\n", said) and re.search(r"x .*\[0,1\] .*\[0,2\]\n", said)
    assert "design" not in said
    assert re.search(r"mean of y .* within the error .* \+0\.\d+, beyond the error", said)
    assert "two studies" in cli("compare", "a", expect=2).stderr


def test_compare_gives_no_change_between_different_objectives():
    for out, objective in [("a", "y"), ("b", "y + 1")]:
        options = {"objective": objective, "trials": 4, "progress": False}
        cf.optimize(lambda config: {"y": config["x"]}, {"x": cf.uniform(0, 1)}, out=out, **options)
    assert re.search(r"best objective .* another objective", cli("compare", "a", "b").stdout)


def test_compare_reads_every_kind_of_stored_study():
    stored = sorted(store.parent for store in ROOT.glob("tests/fixtures/*/*/study.sqlite"))
    copies = [shutil.copytree(folder, f"study-{i}") for i, folder in enumerate(stored)]
    said = cli("compare", *copies).stdout
    for words in ("best objective", "mean of", "total index", "rmse", "chance of failure", "fresh"):
        assert words in said


def test_a_running_study_is_watched_and_reported_and_names_its_straggler():
    Path("sim.py").write_text(
        "import os, time\n"
        "def simulate(config, trial):\n"
        "    print('at step 7 with', os.environ['RIG_TOKEN'])\n"
        "    while trial.number == 1 and not os.path.exists('go'): time.sleep(0.05)\n"
        "    return config['x']\n"
    )
    study = write_study("python:sim.py:simulate", X, doe={"trials": 5})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RIG_TOKEN", "x7Kq92mZp41")
        driver = start("run", study, "--out", "out", "--workers", 2)
    try:
        wait_until(Path("out/report.html").exists)
        assert "Still running" in Path("out/report.html").read_text()
        watch = start("status", "out", "--watch")
        assert "4 of 5" in watch.stdout.readline()
        told = next(line for line in driver.stderr if line.startswith("Trial 1 has run"))
        assert "at step 7 with $RIG_TOKEN" in told and "--timeout" in driver.stderr.readline()
    finally:
        Path("go").touch()
        driver.communicate()
    assert "5 of 5" in watch.communicate(timeout=60)[0] and watch.returncode == 0
    assert "Still running" not in Path("out/report.html").read_text()
    assert summary()["stop_reason"] == "finished"
