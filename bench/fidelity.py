"""Multi-fidelity `optimize` against the same search at the highest level alone.

Arguments choose parts: "lander" or "misleading". With none, both run.
"""

import math
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import chronofleet as cf
from problems import Vector, hartmann3
from tables import print_table, spread

LANDER = tomllib.loads((Path(__file__).parents[1] / "examples/lander/fidelity.toml").read_text())
SEEDS = range(10)
TRIALS = 60
OPTIMUM = -3.86278

# Cheap levels for Hartmann-3.
CHEAP: dict[str, Callable[[Vector], float]] = {
    "close": lambda x: 0.95 * hartmann3(x) + 0.1 * math.sin(3 * x[1] + 2 * x[2]),
    "noisy": lambda x: hartmann3(x) + 0.1 * math.sin(1e4 * float(x @ [1, 2.3, 3.7])),
    "shifted optimum": lambda x: hartmann3(x + np.array([0.2, -0.15, 0.12])),
    "wrong valley": lambda x: hartmann3(x) + 4 * x[1],
    "upside down": lambda x: -hartmann3(x),
    "unrelated": lambda x: math.sin(9 * x[0]) + math.cos(7 * x[1] + 5 * x[0] * x[2]),
    "fails around the optimum": lambda x: math.nan if x[2] > 0.7 else hartmann3(x),
    "always fails": lambda x: math.nan,
}


def run(model: Any, parameters: dict[str, Any], **options: Any) -> cf.Result:
    with tempfile.TemporaryDirectory() as folder:
        result = cf.optimize(model, parameters, workers=1, out=folder, progress=False, **options)
        assert len(result.trials) == options["trials"]
        return result


def objective(result: cf.Result) -> float:
    return result.best.objective if result.best else math.inf


def lander() -> None:
    options = dict(LANDER["optimize"])
    fidelity = options.pop("fidelity")
    space = {
        name: cf.uniform(*value["uniform"]) if isinstance(value, dict) else value
        for name, value in LANDER["parameters"].items()
    }
    fine = space | {"step": fidelity["levels"][-1]}
    several = [run("lander", space, **options, fidelity=fidelity, seed=seed) for seed in SEEDS]
    costs = [result.summary["fidelity"]["cost"] / fidelity["costs"][-1] for result in several]
    studies = {f"two levels, {options['trials']} trials": (several, costs)}
    for trials in (math.ceil(2 * median(costs)), options["trials"]):
        results = [run("lander", fine, **options | {"trials": trials}, seed=seed) for seed in SEEDS]
        studies[f"fine step alone, {trials} trials"] = (results, [trials] * len(SEEDS))
    rows = [
        [
            name,
            spread(costs),
            spread([objective(result) for result in results], 4),
        ]
        for name, (results, costs) in studies.items()
    ]
    print_table(["study", "cost, in fine runs", "objective"], rows)


def hartmann(cheap: Callable[[Vector], float] | None, seed: int) -> cf.Result:
    def model(config: dict[str, Any]) -> float:
        x = np.array([config[name] for name in "abc"])
        return cheap(x) if cheap and config["level"] == "low" else hartmann3(x)

    levels = {"parameter": "level", "levels": ["low", "high"], "costs": [0.1, 1]}
    space = {name: cf.uniform(0, 1) for name in "abc"}
    return run(model, space, trials=TRIALS, seed=seed, **({"fidelity": levels} if cheap else {}))


def misleading() -> None:
    rows = []
    for name, cheap in {**CHEAP, "none": None}.items():
        results = [hartmann(cheap, seed) for seed in SEEDS]
        summaries = [result.summary for result in results]
        rows.append(
            [
                name,
                spread(
                    [summary.get("fidelity", {"cost": TRIALS})["cost"] for summary in summaries]
                ),
                spread([objective(result) - OPTIMUM for result in results], 2),
                sum("misleads" in str(summary["warnings"]) for summary in summaries),
            ]
        )
    print_table(["cheap level", "cost", "regret", f"warnings in {len(SEEDS)} seeds"], rows)


def main(arguments: list[str]) -> None:
    parts = {"lander": lander, "misleading": misleading}
    if unknown := set(arguments) - set(parts):
        raise SystemExit(f"There is no part {min(unknown)!r}. Valid names: {', '.join(parts)}.")
    for name in arguments or parts:
        parts[name]()
