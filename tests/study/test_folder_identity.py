"""A study, and a result, know their folder by identity and not by its path."""

import os
import pickle
import shutil
import signal
from pathlib import Path

import pytest

import chronofleet as cf
from harness import cli, lines_of, processes_in, start, summary, wait_until, write_study

MODEL = """
import time
def simulate(config, trial):
    folder = trial.dir
    print(trial.number, file=open("calls", "a"))
    for part in range(3):
        time.sleep(0.03)
        (folder / f"{part}.vtk").write_text("work")
    return config["x"]
"""


@pytest.fixture
def driver():
    Path("sim.py").write_text(MODEL)
    study = write_study("python:sim.py:simulate", {"x": {"uniform": [0, 1]}}, doe={"trials": 24})
    process = start("run", study, "--out", "project/out", "--workers", 2)
    wait_until(lambda: len(lines_of("calls")) >= 6)
    return process


@pytest.mark.parametrize(
    ("old", "new", "out"), [("project/out", "kept", "kept"), ("project", "kept", "kept/out")]
)
def test_a_renamed_folder_resumes_with_every_file(driver, old, new, out):
    os.rename(old, new)
    assert f"chronofleet resume {out}" in driver.communicate()[1]
    assert (driver.returncode, summary(out)["stop_reason"]) == (1, "moved")
    assert not Path(old).exists()
    cli("resume", out)
    assert summary(out)["counts"]["complete"] == 24
    assert len(list(Path(out).glob("trials/*/*.vtk"))) == 72
    assert not Path(out, "earlier-attempts").exists()


def test_a_removed_folder_stops_the_study_and_is_not_made_again(driver):
    shutil.rmtree(Path("project").rename("rubbish"), ignore_errors=True)
    calls = len(lines_of("calls"))
    said = driver.communicate()[1]
    assert driver.returncode == 1 and ("folder is gone" in said or "was moved" in said)
    assert len(lines_of("calls")) <= calls + 2 and not Path("project").exists()


def test_what_takes_the_name_is_left_alone_even_while_the_driver_sleeps(driver, tmp_path):
    driver.send_signal(signal.SIGSTOP)
    shutil.rmtree(Path("project/out").rename("rubbish"))
    wait_until(lambda: not processes_in(tmp_path))
    other = cf.doe(lambda c, t: (t.dir / "own").touch(), {"x": cf.grid([1, 2])}, out="project/out")
    before = {path: path.is_file() and path.read_bytes() for path in other.dir.rglob("*")}
    driver.send_signal(signal.SIGCONT)
    assert "folder is gone" in driver.communicate()[1]
    assert {path: path.is_file() and path.read_bytes() for path in other.dir.rglob("*")} == before


def test_a_trials_path_never_leads_into_what_takes_the_name():
    def model(config, trial):
        (trial.dir / "deck").write_text("ours")
        return Path("path").write_text(str(trial.dir / "deck"))

    cf.doe(lambda c, t: (t.dir / "deck").write_text("theirs"), {"x": cf.grid([1])}, out="other")
    cf.doe(model, {"x": cf.grid([1])}, out="out")
    assert Path(Path("path").read_text()).read_text() == "ours"
    os.rename("out", "kept")
    os.rename("other", "out")
    with pytest.raises(FileNotFoundError):
        Path(Path("path").read_text()).write_text("ours")


@pytest.mark.parametrize(
    "use",
    [
        lambda result: result.trials,
        lambda result: result.to_pandas(),
        lambda result: result.predict({"x": 0.5}),
        lambda result: result._repr_html_(),
        lambda result: pickle.loads(pickle.dumps(result)),
        lambda result: cf.resume(result, trials=20),
        lambda result: cf.surrogate(data=result),
    ],
)
def test_a_result_never_reads_another_study(use):
    def fit(gain):
        shutil.rmtree("out", ignore_errors=True)
        return cf.surrogate(lambda c: gain * c["x"], {"x": cf.uniform(0, 1)}, trials=8, out="out")

    first = fit(1)
    fit(100)
    with pytest.raises(cf.InputError, match="now holds another study"):
        use(first)
