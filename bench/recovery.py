"""How many lander runs it takes to find random true parameters within 1%, beside SciPy."""

import json
import random
import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from tables import print_table

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/lander/recover.toml"
STUDY = tomllib.loads(EXAMPLE.read_text())
RANGES = {name: law["uniform"] for name, law in STUDY["parameters"].items()}
SIGMA = STUDY["estimate"]["sigma"]
BUDGET = STUDY["estimate"]["trials"]

Params = dict[str, float]


def chronofleet(*arguments: object) -> str:
    command = ["chronofleet", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def measure(params: Params) -> Params:
    outputs = json.loads(
        chronofleet("eval", "lander", "--json", *(f"{k}={v}" for k, v in params.items()))
    )
    return {name: outputs[name] for name in SIGMA}


def runs_needed(history: list[tuple[float, Params]], truth: Params) -> int | None:
    """The number of runs from which the best so far stays within 1% of the truth."""
    needed = None
    for count in range(1, min(len(history), BUDGET) + 1):
        best = min(history[:count], key=lambda run: run[0])[1]
        close = all(abs(best[name] / truth[name] - 1) <= 0.01 for name in truth)
        needed = (needed or count) if close else None
    return needed


def ours(targets: Params, workers: int, weighted: bool) -> tuple[list[tuple[float, Params]], Any]:
    text = EXAMPLE.read_text().split("[estimate.targets]")[0]
    for table, values in {"targets": targets, "sigma": SIGMA if weighted else {}}.items():
        text += "".join(f"{table}.{name} = {value}\n" for name, value in values.items())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(text)
        chronofleet("run", f"{folder}/study.toml", "--out", f"{folder}/out", "--workers", workers)
        trials = json.loads(chronofleet("export", f"{folder}/out", "--format", "json"))
        summary = json.loads(Path(folder, "out/summary.json").read_text())
    return [(trial["objective"], trial["params"]) for trial in trials], summary["identifiable"]


def scipy(targets: Params) -> list[tuple[float, Params]]:
    history = []

    def residuals(x: Any) -> Any:
        params = {
            name: low + (u - 1) * (high - low)
            for u, (name, (low, high)) in zip(x, RANGES.items(), strict=True)
        }
        outputs = measure(params)
        misses = np.array([(outputs[name] - targets[name]) / SIGMA[name] for name in SIGMA])
        history.append((float(misses @ misses), params))
        return misses

    least_squares(residuals, [1.5] * 3, bounds=(1, 2), diff_step=1e-3, max_nfev=BUDGET // 4 + 1)
    return history


def main(arguments: list[str]) -> None:
    count = int(arguments[0]) if arguments else 20
    chance = random.Random(2026)
    needed: dict[str, list[int | None]] = {}
    identifiable: Counter[str] = Counter()
    for _ in range(count):
        truth = {name: chance.uniform(*bounds) for name, bounds in RANGES.items()}
        targets = measure(truth)
        for workers, weighted in ((1, True), (2, True), (4, True), (2, False)):
            label = f"chronofleet, {workers} at once" + ("" if weighted else ", no `sigma`")
            history, verdict = ours(targets, workers, weighted)
            needed.setdefault(label, []).append(runs_needed(history, truth))
            identifiable[label] += verdict is True
        needed.setdefault("SciPy `least_squares`, 1 at once", []).append(
            runs_needed(scipy(targets), truth)
        )
    rows = []
    for label, runs in needed.items():
        found = [number for number in runs if number]
        rows.append(
            [
                label,
                f"{len(found)} of {count}",
                f"{median(found):g}",
                max(found),
                identifiable.get(label, ""),
            ]
        )
    print_table(
        [
            "search",
            f"recovered in {BUDGET} runs",
            "median runs",
            "most runs",
            "reported identifiable",
        ],
        rows,
    )
