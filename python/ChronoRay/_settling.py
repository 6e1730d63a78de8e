"""The convergence test's rule and files."""

import csv
import itertools
import math
from collections.abc import Mapping
from typing import Any

from . import _checks

# By sample size, ascending, and then by name.
Metrics = Mapping[int, Mapping[str, Any]]


def names_of(metrics: Metrics) -> list[str]:
    return list(metrics[max(metrics)])


def series(metrics: Metrics, name: str) -> list[Any]:
    return [row.get(name, math.nan) for row in metrics.values()]


def settles_at(metrics: Metrics, name: str, tolerance: float, streak: int) -> int | None:
    """The first size after which `streak` or more doublings follow, all with small changes."""
    values = series(metrics, name)
    # The original's allowance, by which a metric that stays at 0 settles too.
    allowed = tolerance * (abs(values[-1]) + 1e-12)
    small = [abs(after - before) < allowed for before, after in itertools.pairwise(values)]
    calm = len(list(itertools.takewhile(bool, reversed(small))))
    return list(metrics)[-1 - calm] if calm >= streak else None


def write_table(metrics: Metrics, path: str) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["N", *names_of(metrics)], extrasaction="ignore")
        writer.writeheader()
        writer.writerows({**row, "N": size} for size, row in metrics.items())


def draw(metrics: Metrics, settled: Mapping[str, int | None], path: str) -> None:
    # Not pyplot, whose back end is the script's to choose.
    figures = _checks.installed("matplotlib.figure", "matplotlib", "The plot")
    figure = figures.Figure(figsize=(6, 0.6 + 2 * len(settled)), layout="constrained")
    column = figure.subplots(len(settled), sharex=True, squeeze=False)[:, 0]
    for axes, (name, size) in zip(column, settled.items(), strict=True):
        axes.semilogx(list(metrics), series(metrics, name), marker="o", base=2)
        axes.set_title(f"{name}: {f'settles at {size}' if size else 'not settled'}")
        if size:
            axes.axvline(size, color="grey", linestyle=":")
    column[-1].set_xlabel("samples")
    figure.savefig(path, dpi=100)
