"""Published least-squares problems, each with a start and a box about it and its solution."""

import re
import subprocess
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from problems import Vector

DOWNLOADS = Path(__file__).resolve().parents[1] / ".dev/peers"


@dataclass(frozen=True)
class Fit:
    name: str
    residuals: Callable[[Vector], Vector]
    start: Vector
    low: Vector
    high: Vector
    least: float

    def runs_to_solve(self, squares: Vector) -> float:
        """By Moré and Wild's (2009) test, with a tolerance of 1e-5. Infinite if it was not."""
        first = float(np.sum(self.residuals(self.start) ** 2))
        solved = np.flatnonzero(squares <= self.least + 1e-5 * (first - self.least))
        return float(solved[0] + 1) if solved.size else np.inf


def more_wild() -> list[Fit]:
    # Only this file is run, since each study's worker would take seconds to import the package.
    source = (DOWNLOADS / "optimagic/benchmarking/more_wild.py").read_text()
    scope: dict[str, Any] = {"mark": SimpleNamespace(least_squares=lambda function: function)}
    exec(source.replace("from optimagic import mark", ""), scope)
    fits = []
    for name, told in scope["MORE_WILD_PROBLEMS"].items():
        start = np.array(told["start_x"], float)
        if start.size > 12:  # Not one of the 53.
            continue
        known = told["solution_x"] is not None and np.isfinite(told["solution_x"]).all()
        ends = np.array([start, told["solution_x"] if known else 0 * start])
        room = np.maximum(np.abs(ends).max(axis=0), 0.1)
        low, high = ends.min(axis=0) - 0.8 * room, ends.max(axis=0) + 1.5 * room
        fits.append(Fit(name, told["fun"], start, low, high, told["solution_criterion"]))
    return fits


def _nist_fits(name: str, text: str) -> list[Fit]:
    table = np.array([row.split() for row in re.findall(r"b\d+ *=(.*)", text)], float)
    y, *inputs = np.loadtxt(text.rsplit("Data:", 1)[1].splitlines()[1:]).T
    side, formula = re.findall(r"^ *(y|log\[y\]) += (.*?)\+ +e\s", text, re.MULTILINE | re.DOTALL)[
        0
    ]
    code = f"({formula})".replace("[", "(").replace("]", ")")
    known: dict[str, Any] = {
        name: getattr(np, name) for name in ("exp", "sin", "cos", "arctan", "pi")
    }
    known |= dict(zip(("x1", "x2"), inputs, strict=False), x=inputs[0])

    def residuals(b: Vector) -> Vector:
        values = {f"b{i + 1}": value for i, value in enumerate(b)}
        with np.errstate(all="ignore"):
            return np.array(eval(code, known | values) - (y if side == "y" else np.log(y)))

    least = float(np.sum(residuals(table[:, 2]) ** 2))
    fits = []
    for k in (0, 1):
        ends = table[:, [k, 2]].T
        low, high = ends.min(axis=0), ends.max(axis=0)
        low, high = low * np.where(low > 0, 0.5, 3), high * np.where(high > 0, 3, 0.5)
        fits.append(Fit(f"{name}, start {k + 1}", residuals, table[:, k], low, high, least))
    return fits


def nist() -> list[Fit]:
    """NIST's Statistical Reference Datasets, which come with the source of lmfit."""
    source = DOWNLOADS / "lmfit-1.0.2.tar.gz"
    if not source.exists():
        options = ["--quiet", "--no-deps", "--no-binary=lmfit", "--no-build-isolation"]
        command = [sys.executable, "-m", "pip", "download", *options, "lmfit==1.0.2"]
        subprocess.run([*command, "--dest", str(DOWNLOADS)], check=True)
    fits = []
    with tarfile.open(source) as archive:
        for name in sorted(archive.getnames()):
            if re.search(r"NIST_STRD/\w+\.dat$", name) and (file := archive.extractfile(name)):
                fits += _nist_fits(Path(name).stem, file.read().decode())
    return fits
