"""A broken machine spends none of the budget, and a failing region is still counted."""

import resource
import signal
import time
from pathlib import Path

import pytest

import chronofleet as cf
from harness import cli, lines_of, run, start, summary, table, trials, wait_until, write_study

X = {"x": {"uniform": [0, 1]}}
LICENSED = """
import os
def simulate(config, trial):
    print(trial.number, file=open("calls", "a"))
    calls = len(open("calls").readlines())
    if {first} <= calls < {last} and not os.path.exists("renewed"):
        raise RuntimeError("FlexNet error -15")
    if config["x"] > {edge}:
        raise RuntimeError("diverged")
    return (config["x"] - 0.3) ** 2
"""
SEARCH = {"objective": "value", "search": "tpe"}


def licensed(first=0, last=0, edge=2):
    Path("sim.py").write_text(LICENSED.format(first=first, last=last, edge=edge))
    return "python:sim.py:simulate"


@pytest.mark.parametrize("workflow", ["doe", "optimize"])
@pytest.mark.parametrize("first", [20, 59])
def test_a_lapsed_licence_stops_the_study_and_resume_runs_those_trials(workflow, first):
    model = licensed(first, 10**6, edge=0.9)
    tables = {workflow: {"trials": 60} | (SEARCH if workflow == "optimize" else {})}
    stopped = run(model, X, "--reproducible", "--workers", 2, expect=1, **tables)
    assert stopped["stop_reason"] == "machine" and "FlexNet" in stopped["warnings"][0]
    assert not any("FlexNet" in str(trial["error"]) for trial in trials())
    Path("renewed").touch()
    cli("resume", "out")
    run(model, X, "--reproducible", out="unbroken", **tables)
    assert table() == table("unbroken")


@pytest.mark.parametrize("length", [1, 5, 10])
def test_an_outage_that_passes_costs_no_trial(length):
    result = run(licensed(20, 20 + length), X, "--workers", 1, doe={"trials": 60})
    assert result["counts"]["complete"] == 60
    assert {trial["attempt"] for trial in trials()} == {1}


def test_a_licence_that_was_missing_from_the_start_costs_no_trial():
    run(licensed(0, 10**6), X, doe={"trials": 30}, expect=1)
    Path("renewed").touch()
    cli("resume", "out")
    assert summary()["counts"]["complete"] == 30


def test_a_program_that_is_being_rebuilt_costs_no_trial():
    Path("sim").write_text('#!/bin/sh\necho {} > "$1"\n[ $2 != 9 -o -e built ] || mv sim old\n')
    Path("sim").chmod(0o755)
    model = {"command": ["./sim", "{output}", "{trial}"]}
    assert run(model, X, "--workers", 1, doe={"trials": 12}, expect=1)["counts"]["failed"] == 0
    Path("old").rename("sim")
    Path("built").touch()
    cli("resume", "out")
    assert summary()["counts"]["complete"] == 12


def test_a_file_that_a_full_disk_cut_short_is_never_a_result():
    Path("sim.sh").write_text('seq 20000 > "$2/field.vtk"; echo {} > "$1"')
    study = write_study({"command": ["sh", "sim.sh", "{output}", "{dir}"]}, X, doe={"trials": 80})
    steps = f"""mkdir disk; mount -t tmpfs -o size=6m none disk
        chronofleet run {study} --out disk/out && exit 9
        mount -o remount,size=50m disk; chronofleet resume disk/out && cp -r disk/out ."""
    cli("--version", before=["unshare", "--map-root-user", "--mount", "sh", "-c", steps])
    assert summary()["counts"]["complete"] == 80
    assert [len(lines_of(file)) for file in Path("out").rglob("*.vtk")] == [20000] * 80


@pytest.mark.parametrize("leaked", [1, 100])
def test_a_worker_that_leaks_descriptors_is_replaced(leaked):
    Path("sim.py").write_text(
        f"import os\ndef f(config):\n    return len([os.dup(0) for _ in range({leaked})])"
    )
    study = write_study("python:sim.py:f", X, doe={"trials": 400 if leaked == 1 else 20})
    few = (128, 128)
    cli(
        "run",
        study,
        "--out",
        "out",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, few),
    )
    assert summary()["counts"]["failed"] == 0


@pytest.mark.parametrize(
    ("parameters", "tables"),
    [
        (X, {"doe": {"trials": 200}}),
        (X, {"doe": {"trials": 16}}),
        ({"x": {"grid": [n / 200 for n in range(1, 201)]}}, {"doe": {}}),
        (X, {"optimize": SEARCH | {"trials": 100}}),
    ],
)
def test_a_model_that_fails_in_half_its_space_runs_at_most_5_percent_more(parameters, tables):
    result = run(licensed(edge=0.5), parameters, "--workers", 2, **tables)
    assert result["stop_reason"] == "finished"
    assert result["counts"]["failed"] == sum(t["params"]["x"] > 0.5 for t in trials()) > 0
    assert len(lines_of("calls")) <= max(1.05 * result["trials"], result["trials"] + 2)


def test_time_while_the_driver_is_suspended_is_not_a_trials():
    Path("sim.py").write_text(
        "import time\ndef f(config):\n    open('began', 'w')\n    time.sleep(0.3)\n"
        "    print('residual' * 100000)\n    return 1"
    )
    study = write_study("python:sim.py:f", X, doe={"trials": 1}, run={"timeout": 2})
    driver = start("run", study, "--out", "out")
    wait_until(Path("began").exists)
    driver.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    driver.send_signal(signal.SIGCONT)
    said = driver.communicate()
    assert [trial["status"] for trial in trials()] == ["complete"], (driver.returncode, said)


def test_a_quiet_script_hears_that_its_study_stopped_early():
    with pytest.warns(UserWarning, match="(?s)stopped early.*FlexNet"):
        cf.doe(licensed(5, 10**6), {"x": cf.uniform(0, 1)}, trials=20, progress=False)


def test_quick_failures_do_not_stop_a_study_whose_slow_trial_works():
    def simulate(config, trial):
        assert trial.number == 0, "diverged"
        time.sleep(1)
        return 1

    result = cf.doe(simulate, {"x": cf.grid(range(30))}, workers=2)
    assert result.summary["stop_reason"] == "finished"
    assert [trial.status for trial in result.trials] == ["complete"] + ["failed"] * 29


def test_a_control_that_is_cut_short_does_not_leave_its_trials_file_spoiled():
    def simulate(config, trial):
        with open(f"result-{trial.number}", "w") as file:
            if trial.number == 10 and not Path("renewed").exists():
                Path("lapsed").touch()
            assert not Path("lapsed").exists(), "no licence"
            return file.write("whole")

    stopped = cf.doe(simulate, {"x": cf.grid(range(30))}, workers=1, out="out")
    assert stopped.summary["stop_reason"] == "machine"
    Path("lapsed").rename("renewed")
    cf.resume("out")
    assert [file.read_text() for file in Path().glob("result-*")] == ["whole"] * 30
    assert not Path("out/trials").exists()


def test_a_model_that_cannot_run_a_trial_twice_is_no_broken_machine():
    def simulate(config, trial):
        assert config["x"] < 28, "diverged"
        Path(f"case-{trial.number}").mkdir()
        return 1

    found = cf.doe(simulate, {"x": cf.grid(range(40))}, workers=1).summary
    assert (found["stop_reason"], found["counts"]["failed"]) == ("finished", 12)


@pytest.mark.parametrize("last", [8, 10**6])
def test_an_outage_at_the_start_does_not_steer_a_search(last):
    tables = {"optimize": {"objective": "value", "trials": 40}}
    run(licensed(1, last), X, "--reproducible", "--workers", 1, expect=int(last > 8), **tables)
    Path("renewed").touch()
    cli("resume", "out")
    cli("run", "study.toml", "--out", "unbroken", "--reproducible")
    assert table() == table("unbroken")


def test_a_licence_that_only_one_choice_needs():
    def simulate(config, trial):
        if trial.number == 30 and not Path("renewed").exists():
            Path("lapsed").touch()
        assert config["solver"] == "free" or not Path("lapsed").exists(), "no licence"
        return config["x"]

    cases = [{"x": n, "solver": ("free", "paid")[n % 2]} for n in range(100)]
    stopped = cf.doe(simulate, {}, cases=cases, workers=1, out="out")
    assert stopped.summary["stop_reason"] == "machine"
    Path("lapsed").rename("renewed")
    assert cf.resume("out").summary["counts"]["complete"] == 100


def test_a_short_outage_is_found_though_real_failures_say_the_same():
    def simulate(config):
        with open("calls", "a") as calls:
            print(file=calls)
        assert config["x"] % 9 and not 50 <= Path("calls").stat().st_size < 57, "exit status 1"
        return 1

    result = cf.doe(simulate, {"x": cf.grid(range(1, 101))}, workers=1)
    assert [t.params["x"] for t in result.trials if t.error] == list(range(9, 101, 9))
