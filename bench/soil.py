"""The soil's speed and memory, against its plain reference and against PySPH.

`./dev bench soil threads` measures only what a second thread gains.
"""

import subprocess
import sys
from pathlib import Path
from statistics import median

from tables import print_table, spread

ROOT = Path(__file__).resolve().parents[1]
REPEATS = 3
LAYERS = 25


def run(who: str, across: int, steps: int) -> tuple[float, float]:
    """Nanoseconds a particle-step, and bytes a particle."""
    command = [str(ROOT / ".dev/build/bench/soil_speed"), who, str(across), str(steps)]
    nanoseconds, size = map(float, subprocess.check_output(command).split())
    return nanoseconds, size


def pysph() -> float:
    """It is compiled as it is installed, so it gets an environment of its own, once."""
    python = ROOT / ".dev/pysph/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "pysph==1.0b2", "setuptools"],
        check=True,
        stdout=sys.stderr,
    )
    return float(subprocess.check_output([python, ROOT / "bench/pysph_block.py"]).split()[-1])


def threads() -> None:
    rows = []
    for across, steps in ((20, 400), (63, 40)):
        gains = [run("1", across, steps)[0] / run("2", across, steps)[0] for _ in range(5)]
        rows.append([f"{LAYERS * across**2:,}", spread(gains, 3)])
    print_table(["particles", "speed of 2 threads over 1"], rows)


def main(arguments: list[str]) -> None:
    if arguments == ["threads"]:
        threads()
        return
    cases = {
        "plain reference, 1 thread": ("reference", 20, 15),
        "1 thread": ("1", 20, 400),
        "2 threads": ("2", 20, 400),
        "1 thread, larger": ("1", 63, 40),
        "2 threads, larger": ("2", 63, 40),
        "1 thread, largest": ("1", 200, 12),
    }
    runs = [{name: run(*case) for name, case in cases.items()} for _ in range(REPEATS)]
    times = {name: [each[name][0] for each in runs] for name in cases}
    rows = [
        [
            name,
            f"{LAYERS * across**2:,}",
            spread(times[name], 4),
            f"{1e3 / median(times[name]):.2f}",
            f"{runs[0][name][1]:.0f}",
        ]
        for name, (_, across, _) in cases.items()
    ]
    theirs = pysph()
    rows.append(["PySPH, 1 thread", "10,000", f"{theirs:.0f}", f"{1e3 / theirs:.2f}", ""])
    print_table(
        ["code", "particles", "ns a particle-step", "million a second", "bytes a particle"], rows
    )
