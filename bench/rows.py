"""The time and the memory of a fit to a long record, beside SciPy's least_squares."""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

import chronofleet as cf
from noise import MODELS, SPACE, TRUTH
from noise_models import ring
from tables import print_table


def measure(file: Path, rows: int, trials: int) -> tuple[float, float]:
    """Seconds, and the peak megabytes of this process. With no `trials`, it is SciPy's fit."""
    start = time.perf_counter()
    if trials:
        options: dict[str, Any] = {"trials": trials, "workers": 1, "progress": False}
        with tempfile.TemporaryDirectory() as folder:
            model = f"python:{MODELS}:ringing"
            cf.estimate(model, SPACE | {"rows": rows}, data=file, out=f"{folder}/out", **options)
    else:
        times, y = np.loadtxt(file, delimiter=",", skiprows=1, unpack=True)
        least_squares(lambda x: ring(times, *x) - y, [1.25, 1.05, 8.25])
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(_: list[str]) -> None:
    table = []
    for rows in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as folder:
            file, times = Path(folder, "long.csv"), np.linspace(0, 3, rows)
            y = ring(times, **TRUTH) + np.random.default_rng(0).normal(0, 0.02, rows)
            np.savetxt(file, np.c_[times, y], "%.9g", ",", header="time,y", comments="")
            table.append([f"{rows:,}"])
            for trials in 0, 60, 240:
                with ProcessPoolExecutor(1) as fresh:
                    seconds, megabytes = fresh.submit(measure, file, rows, trials).result()
                table[-1].append(f"{seconds:.1f} s, {megabytes:.0f} MB")
    print_table(["rows", "SciPy", "`estimate`, 60 trials", "240 trials"], table)
