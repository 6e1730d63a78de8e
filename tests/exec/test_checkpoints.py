"""A trial's checkpoint outlives its attempt, and is given to no other point or model."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PLUGIN, ROOT, cli, evaluate, run, start, trials, wait_until, write_study
from stepping import DEFAULTS

MODEL = "python:stepping.py:simulate"
ONE = {"trials": 1}


@pytest.fixture(autouse=True)
def _model():
    shutil.copy(ROOT / "tests/support/stepping.py", ".")


def test_a_trial_of_three_times_its_time_limit_ends_through_its_checkpoints():
    slow = DEFAULTS | {"steps": 30, "pause": 0.1}
    run(MODEL, slow, "--timeout", 1, "--retries", 20, doe=ONE)
    (trial,) = trials()
    assert trial["outputs"]["total"] == 60 and trial["attempt"] >= 3
    frames = {frame.name for frame in Path("out").rglob("frame-*")}
    assert frames == {f"frame-{step}" for step in range(30)}
    assert not Path("out/trials/.checkpoints").exists()
    again = cli("replay", "out", 0, expect=1).stdout
    assert "total  60" in again and "first  0" in again


@pytest.mark.quick
def test_each_trial_goes_on_from_its_own():
    points = DEFAULTS | {"x": {"uniform": [0, 1]}, "crash_at": 3}
    run(MODEL, points, "--retries", 1, doe={"trials": 4})
    for trial in trials():
        assert trial["outputs"] == pytest.approx({"total": 4 * trial["params"]["x"], "first": 3})


@pytest.mark.parametrize("edited", [None, "stepping.py", "gain.txt"])
def test_it_outlives_the_driver_but_not_an_edit(edited):
    Path("gain.txt").write_text("1")
    study = write_study(MODEL, DEFAULTS | {"steps": 10, "pause": 0.2}, doe=ONE)
    driver = start("run", study, "--out", "out")
    wait_until(Path("out/trials/0/frame-2").exists)
    driver.kill()
    driver.communicate()
    if edited:
        Path(edited).write_text(Path(edited).read_text() + "0" * (edited == "gain.txt") + "\n")
    cli("resume", "out", "--accept-model-change")
    outputs = trials()[0]["outputs"]
    assert outputs["total"] == (200 if edited == "gain.txt" else 20)
    assert (outputs["first"] == 0) if edited else (outputs["first"] >= 2)


def test_a_command_and_a_plugin_have_one_too():
    script = 'echo x >> "$0/n"; [ $(wc -l < "$0/n") = 3 ] && echo \'{"n": 3}\' > "$1"'
    command = {"command": ["sh", "-c", script, "{checkpoint}", "{output}"]}
    for out, model in {"a": command, "b": f"plugin:{PLUGIN}:third_time"}.items():
        run(model, {}, "--retries", 2, doe=ONE, out=out)
        assert [(trial["attempt"], trial["outputs"]) for trial in trials(out)] == [(3, {"n": 3})]


def test_a_run_outside_a_study_starts_with_none():
    for _ in range(2):
        assert evaluate(MODEL, **DEFAULTS) == {"total": 8, "first": 0}
    assert "Repeatable" in cli("check", write_study(MODEL, DEFAULTS, doe=ONE)).stdout


@pytest.mark.parametrize("edited", [False, True])
def test_it_rests_on_what_a_killed_program_read_but_not_on_what_it_wrote(edited):
    Path("sim.sh").write_text(
        'cat calls > /dev/null; echo >> calls; cat gain.txt >> "$1/n"; [ -e go ] || sleep 60\n'
        'echo "{\\"n\\": $(wc -l < "$1/n")}" > "$2"'
    )
    Path("calls").touch()
    Path("gain.txt").write_text("1\n")
    model = {"command": ["sh", "sim.sh", "{checkpoint}", "{output}"]}
    run(model, {}, "--timeout", 1, doe=ONE, expect=1)
    Path("gain.txt").write_text("2\n" if edited else "1\n")
    Path("go").touch()
    cli("resume", "out", "--retry", "timeout")
    assert trials()[0]["outputs"] == {"n": 1 if edited else 2}


def test_a_commands_does_not_outlive_an_edit_to_a_file_that_it_names():
    script = 'cat "$1" >> "$0/n"; [ -e go ] && echo "{\\"n\\": $(wc -l < "$0/n")}" > "$2"'
    model = {"command": ["sh", "-c", script, "{checkpoint}", "gain.txt", "{output}"]}
    Path("gain.txt").write_text("1\n")
    run(model, {}, doe=ONE, expect=1)
    Path("gain.txt").write_text("2\n")
    Path("go").touch()
    cli("resume", "out", "--retry", "failed", "--accept-model-change")
    assert trials()[0]["outputs"] == {"n": 1}


@pytest.mark.parametrize(
    ("edit", "total"),
    [("true", -11), ("echo 100 > loads/c", 111), ("rm loads/b", 1), ("echo 5 > extra", 16)],
)
def test_it_does_not_outlive_an_input_that_is_added_or_removed(edit, total):
    Path("loads").mkdir()
    Path("loads/a").write_text("1")
    Path("loads/b").write_text("10")
    Path("sim.py").write_text(
        "import contextlib, glob, os\n"
        "def f(config, trial):\n"
        "    saved = trial.checkpoint_dir / 'total'\n"
        "    if saved.exists(): return -float(saved.read_text())\n"
        "    total = sum(float(open(name).read()) for name in glob.glob('loads/*'))\n"
        "    with contextlib.suppress(OSError): total += float(open('extra').read())\n"
        "    saved.write_text(str(total))\n"
        "    return total if os.path.exists('go') else os._exit(1)"
    )
    run("python:sim.py:f", {}, doe=ONE, expect=1)
    subprocess.run(f"{edit}; touch go", shell=True, check=True)
    cli("resume", "out", "--retry", "crashed")
    assert trials()[0]["outputs"] == {"value": total}
