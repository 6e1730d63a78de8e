"""What a training has achieved, as a table and as a picture."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

Row = dict[str, float]


def write_table(rows: list[Row], path: Path) -> None:
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows({name: f"{value:.8g}" for name, value in row.items()} for row in rows)


def draw_curve(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 3), layout="constrained")
    labels = {
        "reward": "reward a second",
        "tracking_error": "tracking error, m/s",
        "falls": "falls a minute",
    }
    size, word = (1e6, "million") if rows[-1]["steps"] >= 1e6 else (1e3, "thousand")
    steps = np.array([row["steps"] for row in rows]) / size
    for axes, (name, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        axes.plot(steps, [row[name] for row in rows], linewidth=1)
        axes.set(xlabel=f"{word} steps", ylabel=label)
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)
