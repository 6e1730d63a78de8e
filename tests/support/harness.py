"""Drives the real command line, in the test's own folder."""

import json
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(shutil.which("chronofleet")).resolve().parents[1]
PLUGIN = BUILD / "tests" / "libtest_models.so"
PROBE = f"plugin:{PLUGIN}:probe"
CURVE = f"plugin:{PLUGIN}:curve"


def cli(*arguments, expect=0, before=(), **options):
    command = [*before, "chronofleet", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def start(*arguments):
    command = ["chronofleet", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def write_study(model, parameters, **tables):
    keys = {"model": model, "parameters": parameters, **tables}
    Path("study.toml").write_text(
        "".join(f"{key} = {toml(value)}\n" for key, value in keys.items())
    )
    return "study.toml"


def run(model, parameters, *flags, out="out", expect=0, **tables):
    cli("run", write_study(model, parameters, **tables), "--out", out, *flags, expect=expect)
    return summary(out)


def summary(out="out"):
    return json.loads(cli("status", out, "--json").stdout)


def trials(out="out"):
    return json.loads(cli("export", out, "--format", "json").stdout)


def table(out="out"):
    return cli("export", out).stdout


def evaluate(model, **parameters):
    assignments = [f"{name}={value}" for name, value in parameters.items()]
    return json.loads(cli("eval", model, *assignments, "--json").stdout)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.002)


def lines_of(file):
    return Path(file).read_text().split() if Path(file).exists() else []


def processes_in(folder):
    """The living processes whose command line or directory is in the folder: keepers and workers."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            arguments = (process / "cmdline").read_text().split("\0")
            is_keeper = arguments[0].endswith("keeper") and arguments[1] == str(folder)
            is_worker = "CHRONOFLEET_SCRATCH" in (process / "environ").read_text(errors="replace")
            if is_keeper or (is_worker and (process / "cwd").readlink() == folder):
                found.append(int(process.name))
        except (OSError, UnicodeError):
            continue
    return found


def script(text, name="script.py", expect=0, **options):
    """Runs Python source as a user's script, and returns the finished process."""
    Path(name).write_text(textwrap.dedent(text))
    done = subprocess.run(
        [sys.executable, name], capture_output=True, text=True, timeout=200, **options
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done
