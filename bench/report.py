"""What a report costs to write, how large it is, and how soon Firefox shows it."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import print_table, spread

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / ".dev/build/bench"
OWN_NETWORK = runpy.run_path(str(ROOT / "tests/support/cluster.py"))["OWN_NETWORK"]
REPEATS = 3

# Trials, and parameters that vary.
SIZES = [(50, 3), (100_000, 3), (100_000, 50)]


def cost(*arguments: object) -> tuple[float, float]:
    """The CPU seconds of a command with its workers, and the MB of the largest process."""
    command = ["chronofleet", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(trials: int, parameters: int, folder: Path) -> list[object]:
    names = ["x", *(f"p{i}" for i in range(1, parameters))]
    (folder / "study.toml").write_text(
        f'model = "plugin:{BUILD}/libbench_models.so:work"\n'
        f'doe = {{ design = "sobol", trials = {trials} }}\n'
        "[parameters]\nrounds = 1\n" + "".join(f"{n} = {{ uniform = [0, 1] }}\n" for n in names)
    )
    whole, _ = cost("run", folder / "study.toml", "--out", folder / "out", "--workers", 2)
    writing = [cost("report", folder / "out") for _ in range(REPEATS)]
    report = folder / "out/report.html"
    browser = [*OWN_NETWORK, sys.executable, ROOT / "tests/report/browser.py"]
    lines = subprocess.check_output([*browser, *[report] * REPEATS], text=True).splitlines()
    pages = [json.loads(line) for line in lines]
    assert not any(page["console"] for page in pages)
    return [
        f"{trials:,} × {parameters}",
        f"{whole:.3g}",
        spread([seconds for seconds, _ in writing], 2),
        f"{max(megabytes for _, megabytes in writing):.0f}",
        f"{report.stat().st_size / 1e6:.1f}",
        *(spread([page["seconds"][step] for page in pages], 2) for step in (0, 1, -1)),
    ]


def main(arguments: list[str]) -> None:
    """The arguments, if any, are a number of trials and one of parameters."""
    rows = []
    for trials, parameters in [(int(arguments[0]), int(arguments[1]))] if arguments else SIZES:
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            rows.append(measure(trials, parameters, Path(folder)))
    header = ["trials × parameters", "CPU s, the study with its report", "CPU s, `report`"]
    header += ["its MB", "MB of the file", "s to the table", "s to a figure", "s to all"]
    print_table(header, rows)
