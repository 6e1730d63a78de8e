"""An answer comes from one version of the model."""

import csv
import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

import chronofleet as cf
from harness import cli, lines_of, run, start, summary, table, trials, wait_until, write_study

X = {"x": {"uniform": [0, 1]}}
# The file that holds K, and how the model gets it.
READERS = [
    ("k.txt", "float(open('k.txt').read()[4:])"),
    (
        "data/k.txt",
        "float(pathlib.Path(__file__).with_name('data').joinpath('k.txt').read_text()[4:])",
    ),
    ("k.txt", "float(numpy.loadtxt('k.txt', usecols=2))"),
    ("laws.py", "importlib.import_module('la' + 'ws').K"),
    ("data/laws.py", "runpy.run_path('data/laws.py')['K']"),
    ("k.txt", "float(__import__('os').popen('cut -c5- k.txt').read())"),
    ("data/k.txt", "float(__import__('os').popen('cd data; cut -c5- < k.txt').read())"),
]


def reading(file, expression):
    Path("data").mkdir()
    Path(file).write_text("K = 1")
    Path("sim.py").write_text(
        "import importlib, numpy, pathlib, runpy, time\n"
        "def f(config):\n"
        "    print(1, file=open('calls', 'a'))\n"
        f"    k = {expression}\n"
        "    time.sleep(0.02)\n"
        "    return {'k': k, 'x': config['x']}"
    )
    return "python:sim.py:f"


def values(status="complete"):
    return {trial["outputs"]["k"] for trial in trials() if trial["status"] == status}


@pytest.mark.parametrize(("file", "expression"), READERS)
def test_a_file_that_was_read_is_part_of_the_model(file, expression):
    run(reading(file, expression), X, doe={"trials": 2})
    os.utime(file)
    cli("resume", "out", "--trials", 3)
    cli("resume", "out", "--trials", 4)
    Path(file).write_text("K = 2")
    assert file in cli("resume", "out", "--trials", 6, expect=2).stderr
    cli("resume", "out", "--trials", 6, "--accept-model-change")
    assert (values(), values("outdated")) == ({2}, {1})
    Path(file).write_text("K = 3")
    assert file in cli("resume", "out", "--trials", 8, expect=2).stderr


@pytest.mark.parametrize(
    ("file", "expression", "options"),
    [
        (*READERS[0], {}),
        (*READERS[3], {"recycle_after": 5}),
        ("k.txt", "float(__import__('os').popen('cut -c5- k.txt').read())", {"inputs": ["k.txt"]}),
        (*READERS[5], {}),
    ],
)
def test_an_edit_in_mid_study_stops_it_ready_to_resume(file, expression, options):
    study = write_study(reading(file, expression), X, uq={"trials": 64}, run=options)
    driver = start("run", study, "--out", "out", "--workers", 2)
    wait_until(lambda: len(lines_of("calls")) > 12)
    Path("new").write_text("K = 2")
    os.replace("new", file)
    assert file in driver.communicate()[1] and driver.returncode == 1
    assert (summary()["stop_reason"], values()) == ("model_changed", {1})
    Path(file).write_text("K = 1")
    cli("resume", "out")
    assert (summary()["counts"]["complete"], values()) == (64, {1})


def test_a_mesh_that_chrono_loads_is_part_of_the_model():
    Path("part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    Path("sim.py").write_text(
        "import pychrono\n"
        "def f(config):\n"
        "    mesh = pychrono.ChTriangleMeshConnected.CreateFromWavefrontFile('part.obj')\n"
        "    return config['x'] * mesh.GetBoundingBox().max.x"
    )
    run("python:sim.py:f", X, doe={"trials": 2})
    cli("resume", "out", "--trials", 3)
    Path("part.obj").write_text("v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n")
    assert "part.obj" in cli("resume", "out", "--trials", 4, expect=2).stderr


SOLVER = """
#include <cstdio>
int main(int, char** names) {
  double k = 0;
  if (std::fscanf(std::fopen(names[1] ? names[1] : "k.txt", "r"), "%lf", &k) != 1) return 1;
  std::fputs(".", std::fopen("calls.log", "a"));
  std::printf("{\\"k\\": %f}", GAIN * k);
}
"""


@pytest.mark.parametrize(
    ("flags", "arguments", "edited"),
    [
        ([], "", "k.txt"),
        ([], "", "solver"),
        (["-fsanitize=address", f"-Wl,-rpath,{sys.prefix}/lib"], "", "k.txt"),
        (["-static"], "k.txt calls.log", "k.txt"),
        (["-static"], "", "solver"),
    ],
)
def test_what_a_command_reads_and_runs_is_part_of_the_model(flags, arguments, edited):
    def build(gain):
        command = [os.environ["CXX"], "solver.cpp", f"-DGAIN={gain}", "-o", "solver", *flags]
        subprocess.run(command, check=True)

    Path("solver.cpp").write_text(SOLVER)
    build(1)
    Path("k.txt").write_text("1")
    Path("run.sh").write_text('out=$1; shift; ./solver "$@" > "$out"')
    run({"command": ["sh", "run.sh", "{output}", *arguments.split()]}, X, doe={"trials": 6})
    cli("resume", "out", "--trials", 8)
    build(2) if edited == "solver" else Path("k.txt").write_text("2")
    assert edited in cli("resume", "out", "--trials", 9, expect=2).stderr
    assert (summary()["counts"]["complete"], values()) == (8, {1})


@pytest.mark.parametrize(
    "read",
    [
        "os.read(os.open('k.txt', os.O_RDWR | os.O_CREAT), 1)",  # As Fortran opens its inputs.
        "sqlite3.connect('k.db').execute('pragma user_version').fetchone()[0]",
    ],
)
def test_an_input_that_could_have_been_written_but_was_not_stays_an_input(read):
    def set_k(k):
        Path("k.txt").write_text(f"{k}")
        sqlite3.connect("k.db").execute(f"pragma user_version = {k}")

    set_k(1)
    Path("sim.py").write_text(
        "import os, sqlite3, time\n"
        "def f(config):\n"
        f"    k = float({read})\n"
        "    print(1, file=open('calls', 'a')), time.sleep(0.3)\n"
        "    return {'k': k + 0 * config['x']}"
    )
    study = write_study("python:sim.py:f", X, doe={"trials": 20})
    driver = start("run", study, "--out", "out", "--workers", 1)
    wait_until(lambda: len(lines_of("calls")) > 2)
    set_k(2)
    driver.communicate()
    assert (summary()["stop_reason"], values()) == ("model_changed", {1})


def test_a_model_keeps_its_locks_and_may_update_its_own_files():
    Path("real").mkdir()
    Path("link").symlink_to("real")
    Path("real/count").write_text("0")
    Path("sim.py").write_text(
        "import fcntl, time\n"
        "def f(config):\n"
        "    with open('link/count', 'r+') as file:\n"
        "        fcntl.lockf(file, fcntl.LOCK_EX)\n"
        "        count = int(file.read())\n"
        "        time.sleep(0.3), file.seek(0), file.write(f'{count + 1}')\n"
        "    return {'k': count + 0 * config['x']}"
    )
    run("python:sim.py:f", X, "--workers", 2, doe={"trials": 6})
    assert values() == set(range(6))


def test_files_are_known_behind_links_and_in_a_folder_of_any_name():
    for case in ("a", "b"):
        Path(f"ros-packages/{case}").mkdir(parents=True)
        Path(f"ros-packages/{case}/k").write_text(str(ord(case)))
    Path("meshes").symlink_to("ros-packages/a")
    Path("ros-packages/j").write_text("1")
    Path("run.sh").write_text(
        'ln -sfn "ros-packages/$1" case; cat meshes/../j\n'
        'echo "{\\"k\\": $(cat case/k)}" > "$2"; sleep 0.1'
    )
    model = {"command": ["sh", "run.sh", "{case}", "{output}"]}
    run(model, {"case": {"choice": ["a", "b"]}}, "--workers", 1, doe={"design": "lhs", "trials": 6})
    for file in ("ros-packages/j", "ros-packages/b/k"):
        Path(file).write_text("2")
        assert file in cli("resume", "out", "--trials", 8, expect=2).stderr


@pytest.mark.parametrize("link", ["ln -s $PWD/case", "cp -al case"])
def test_an_input_may_be_linked_into_the_trials_folder(link):
    Path("case").mkdir()
    Path("case/k").write_text("1")
    Path("run.sh").write_text(f'{link} "$1"; cd "$1"; echo "{{\\"k\\": $(cat case/k)}}" > "$2"')
    run({"command": ["sh", "run.sh", "{dir}", "{output}"]}, X, doe={"trials": 2})
    cli("resume", "out", "--trials", 3)
    Path("case/k").write_text("2")
    assert "case/k" in cli("resume", "out", "--trials", 4, expect=2).stderr


def test_a_staged_folder_and_another_study_are_no_inputs_and_a_huge_file_is_not_hashed():
    for k in (0, 1):
        Path(f"{k}.txt").write_text(f"{k}")
    with open("terrain", "wb") as terrain:
        terrain.truncate(2**36)
    Path("sim.py").write_text(
        "import glob, os, shutil\n"
        "def f(config, trial):\n"
        "    shutil.rmtree('case', ignore_errors=True), os.mkdir('stage')\n"
        "    shutil.copy2(f'{trial.number % 2}.txt', 'stage/k'), os.rename('stage', 'case')\n"
        "    glob.glob('runs/**/none', recursive=True), (trial.dir / 'frame').touch()\n"
        "    return {'k': int(open('case/k').read()) + open('terrain', 'rb').read(1)[0] * config['x']}"
    )
    for out in ("runs/a", "runs/b"):
        run("python:sim.py:f", X, "--workers", 1, "--timeout", 10, doe={"trials": 2}, out=out)
    for out in ("runs/a", "runs/b"):
        cli("resume", out, "--trials", 4, "--workers", 1)
    os.truncate("terrain", 2**35)
    assert "see terrain." in cli("resume", "runs/a", "--trials", 5, expect=2).stderr


def test_a_huge_file_that_is_edited_within_a_second_has_changed():
    with open("terrain", "wb") as terrain:
        terrain.truncate(2**30)
    os.utime("terrain", ns=(0, 10**18))
    Path("sim.py").write_text("def f(c): return open('terrain', 'rb').read(1)[0] * c['x']")
    run("python:sim.py:f", X, doe={"trials": 2})
    with open("terrain", "r+b") as terrain:
        terrain.write(b"1")
    os.utime("terrain", ns=(0, 10**18 + 5 * 10**8))
    assert "see terrain." in cli("resume", "out", "--trials", 3, expect=2).stderr


def test_a_model_that_forks_is_not_warned_of_our_thread():
    Path("sim.py").write_text(
        "import os, warnings\n"
        "def f(config):\n"
        "    with warnings.catch_warnings(record=True, action='always') as seen:\n"
        "        os.fork() or os._exit(0)\n"
        "    return {'k': len(seen) + 0 * config['x']}"
    )
    run("python:sim.py:f", X, doe={"trials": 4})
    assert values() == {0}


def test_what_a_model_or_its_programs_write_is_no_input():
    Path("solver.out").write_text("0")
    Path("log.txt").write_text("0")
    Path("shared").write_text("0")
    Path("sim.py").write_text(
        "import os\n"
        "def f(config, trial):\n"
        "    open('log.txt').read(), open('log.txt', 'a').write('.')\n"
        "    os.path.exists('cache') and open('cache').read() or open('cache', 'w').write('1')\n"
        "    __import__('numpy').memmap('shared', mode='r+')[0] += 1\n"
        "    os.system(f'echo {trial.number} > solver.out')\n"
        "    return float(open('solver.out').read()) + config['x']"
    )
    assert run("python:sim.py:f", X, "--workers", 1, doe={"trials": 6})["stop_reason"] == "finished"
    os.remove("cache")
    cli("resume", "out", "--trials", 9)
    assert summary()["counts"]["complete"] == 9


def beam(gravity, note=0):
    return lambda c: {"mass": c["d"], "stress": gravity / c["d"], "note": note}


DESIGN = {"objective": "mass", "limits": ["stress < 1"], "out": "out", "reproducible": True}


def test_trials_that_no_longer_hold_leave_the_answer_until_they_are_retried():
    cf.optimize(beam(1.62), {"d": cf.uniform(1, 20)}, trials=15, **DESIGN)
    result = cf.resume("out", model=beam(9.81), accept_model_change=True, trials=45)
    assert result.best.params["d"] == pytest.approx(9.81, rel=0.01) and result.best.trial >= 15
    assert "leaves out 15 trials" in str(result) and summary()["best"] == result.summary["best"]
    rows = [(row["status"], row["version"]) for row in csv.DictReader(table().splitlines())]
    assert rows == [("outdated", "1")] * 15 + [("complete", "2")] * 30
    again = cf.resume("out", retry="outdated", trials=50)
    assert again.summary["counts"]["complete"] == 50
    assert all(t.outputs["stress"] == 9.81 / t.params["d"] for t in again.trials)


def test_trials_that_still_hold_are_kept_and_an_undone_edit_brings_the_others_back():
    first = cf.optimize(beam(1.62), {"d": cf.uniform(1, 20)}, trials=15, **DESIGN)
    assert cf.resume("out", model=beam(1.62, note=1), accept_model_change=True).best == first.best
    assert cf.resume("out", model=beam(9.81), accept_model_change=True).best is None
    assert cf.resume("out", model=beam(1.62), accept_model_change=True).best == first.best


def test_an_edit_to_one_corner_is_found():
    cf.uq(lambda c: c["x"], {"x": cf.uniform(0, 1)}, trials=128, out="out")
    mended = cf.resume(
        "out", model=lambda c: min(c["x"], 0.98), accept_model_change=True, trials=256
    )
    assert mended.summary["counts"]["outdated"] == 128
    assert mended.summary["stats"]["value"]["mean"] == pytest.approx(0.4998, abs=0.002)


@pytest.mark.parametrize(
    ("workflow", "options", "before", "after"),
    [
        (cf.estimate, {"targets": {"y": 0.6}, "sigma": 0.01}, 30, 60),
        (cf.calibrate, {"targets": {"y": 0.6}, "sigma": 0.01}, 300, 900),
        (cf.optimize, {"objective": "miss"}, 30, 60),
        (cf.optimize, {"objective": "miss", "search": "cmaes"}, 60, 160),
        (cf.robust, {"objective": "miss", "uncertain": {}, "samples": 2}, 60, 140),
    ],
)
def test_a_search_starts_afresh_where_the_old_answer_was_close(workflow, options, before, after):
    def model(shift):
        return lambda c: {"y": c["x"] + shift, "miss": (c["x"] + shift - 0.6) ** 2}

    workflow(model(0.0), {"x": cf.uniform(0, 1)}, trials=before, out="out", **options)
    result = cf.resume("out", model=model(0.01), accept_model_change=True, trials=after)
    assert result.best.params["x"] == pytest.approx(0.59, abs=0.002)
    if workflow is cf.calibrate:
        assert result.draws["x"].mean() == pytest.approx(0.59, abs=0.002)
        assert result.draws["x"].std() == pytest.approx(0.01, rel=0.15)


@pytest.mark.parametrize(
    ("expression", "edit"),
    [
        ("len(glob.glob('data/*.csv'))", "open('data/more.csv', 'w')"),
        ("len(open('data/k.db', 'rb+').read())", "open('data/k.db', 'w')"),
        ("optional('data/more.csv')", "open('data/more.csv', 'w')"),
        (
            "sqlite3.connect('data/k.db').execute('pragma user_version').fetchone()[0]",
            "sqlite3.connect('data/k.db').execute('pragma user_version = 2')",
        ),
    ],
)
def test_a_listing_a_missing_file_and_a_database_are_part_of_the_model(expression, edit):
    Path("data").mkdir()
    sqlite3.connect("data/k.db").execute("pragma user_version = 1")
    Path("sim.py").write_text(
        "import contextlib, glob, sqlite3\n"
        "def optional(file):\n"
        "    with contextlib.suppress(OSError): return len(open(file).read())\n"
        "    return -1\n"
        f"def f(config): return {expression}"
    )
    run("python:sim.py:f", X, doe={"trials": 2})
    cli("resume", "out", "--trials", 3)
    exec(edit)
    assert "see data" in cli("resume", "out", "--trials", 4, expect=2).stderr


def test_a_file_that_another_worker_writes_is_no_edit():
    def simulate(config, trial):
        best = Path("best").read_text()
        if trial.number % 5 == 4:
            Path("best").write_text(str(trial.number))
            time.sleep(0.2)
        return len(best)

    Path("best").write_text("0")
    found = cf.doe(simulate, {"x": cf.grid(range(30))}, workers=2).summary
    assert found["counts"]["complete"] == 30


def test_what_an_earlier_model_rejected_runs_again_if_this_one_does_not():
    text = "import chronofleet\ndef f(c):\n    if c['x'] > {}: raise chronofleet.Reject('no')\n    return 1"
    Path("sim.py").write_text(text.format(0.5))
    assert run("python:sim.py:f", X, doe={"trials": 16})["counts"]["rejected"] == 8
    Path("sim.py").write_text(text.format(1.0))
    cli("resume", "out", "--trials", 17, "--accept-model-change")
    assert summary()["counts"]["complete"] == 17
