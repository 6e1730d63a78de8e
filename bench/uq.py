"""uq: the coverage of its intervals, and the lander at two steps. Options: coverage, fidelity."""

import shutil
import subprocess
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

import chronofleet as cf
from tables import print_table

ROOT = Path(__file__).resolve().parents[1]
STUDY = tomllib.loads((ROOT / "examples/lander/uq-fidelity.toml").read_text())
FIDELITY = STUDY["uq"]["fidelity"]
FINE_STEP = FIDELITY["levels"][-1]
SEEDS = range(10)
SINGLE_TRIALS = 256
REFERENCE_TRIALS = 2048
# The first 5 ms of a landing, which say little about the rest.
MISLEADING = {"parameter": "duration", "levels": [0.005, 0.6], "costs": [0.1, 10]}
MISLED_TRIALS = 96


def coverage() -> None:
    """Sums up the rows that the C++ tests print, as they need no processes."""
    build = Path(shutil.which("chronofleet") or "").resolve().parents[1]
    target = ["cmake", "--build", str(build), "--target", "analysis_test"]
    subprocess.run(target, check=True, stdout=subprocess.DEVNULL)
    tests = [str(build / "tests/analysis_test"), "--gtest_filter=ControlVariateEstimator.*"]
    groups = defaultdict(list)
    for line in subprocess.run(tests, capture_output=True, text=True).stdout.splitlines():
        if line.startswith("| "):
            problem, design, count, *figures = (cell.strip() for cell in line.split("|")[1:-1])
            groups[design, int(count)].append((problem, [float(figure) for figure in figures]))
    rows = []
    for (design, runs), found in groups.items():
        usual = np.array([row for name, row in found if not name.startswith("long tail")])
        tailed = np.array([row for name, row in found if name.startswith("long tail")])
        least = [
            f"{100 * a:g} ({100 * b:g})"
            for a, b in zip(usual.min(0)[:4], tailed.min(0)[:4], strict=True)
        ]
        widths = [row[4] for _, row in found]
        rows.append([design, runs, *least, f"{min(widths):.2f} to {max(widths):.2f}"])
    print("Least coverage in percent, with that for long tails in brackets.\n")
    print_table(["design", "runs", "mean", "std", "quantile", "chance", "width over MC's"], rows)


def lander(seed: int, trials: int, fidelity: dict[str, Any] | None = None) -> dict[str, Any]:
    parameters = {
        name: getattr(cf, kind)(*arguments)
        for name, law in STUDY["parameters"].items()
        for kind, arguments in law.items()
    }
    options: dict[str, Any] = {"fidelity": fidelity} if fidelity else {}
    with tempfile.TemporaryDirectory() as out:
        return cf.uq(
            "lander",
            parameters | {"step": FINE_STEP},
            limits=STUDY["uq"]["limits"],
            trials=trials,
            seed=seed,
            out=out,
            progress=False,
            **options,
        ).summary


def errors(found: list[dict[str, Any]], exact: dict[str, Any], name: str) -> list[float]:
    """The root mean square errors of the mean, std and 95% quantile, in percent of the std."""

    def values(summary: dict[str, Any]) -> list[float]:
        stats = summary["stats"][name]
        return [stats["mean"], stats["std"], stats["quantiles"]["0.95"]]

    misses = np.array([values(one) for one in found]) - values(exact)
    return list(100 * np.sqrt(np.mean(misses**2, axis=0)) / exact["stats"][name]["std"])


def fidelity() -> None:
    exact = lander(len(SEEDS), REFERENCE_TRIALS)
    names = [name for name, stats in exact["stats"].items() if stats["std"] > 0]
    studies = {
        "one level": [lander(seed, SINGLE_TRIALS) for seed in SEEDS],
        "two steps": [lander(seed, STUDY["uq"]["trials"], FIDELITY) for seed in SEEDS],
        "misled": [lander(seed, MISLED_TRIALS, MISLEADING) for seed in SEEDS],
    }
    rows = []
    for label, found in studies.items():
        cost = mean(
            one["fidelity"]["cost"] if "fidelity" in one else one["trials"] * FIDELITY["costs"][-1]
            for one in found
        )
        typical = np.median([errors(found, exact, name) for name in names], axis=0)
        chances = [one["all_limits"]["chance"] - exact["all_limits"]["chance"] for one in found]
        held = mean(
            low <= exact["stats"][name]["mean"] <= high
            for name in names
            for low, high in (one["stats"][name]["mean_ci"] for one in found)
        )
        figures = [
            f"{error:.2f}" for error in (*typical, 100 * np.sqrt(np.mean(np.square(chances))))
        ]
        rows.append([label, found[0]["trials"], f"{cost:.0f}", *figures, f"{100 * held:.0f}%"])
    print("Errors in percent of the std, for the median output; of the chance, in points.\n")
    print_table(["study", "trials", "cost", "mean", "std", "95%", "chance", "means held"], rows)
    print_table(
        ["error of the mean", *studies],
        [
            [name, *(f"{errors(found, exact, name)[0]:.2f}" for found in studies.values())]
            for name in names
        ],
    )


def main(arguments: list[str]) -> None:
    for part in (coverage, fidelity):
        if not arguments or part.__name__ in arguments:
            part()
