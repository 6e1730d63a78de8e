"""Calibration against closed forms, and whether a fit's standard errors can be believed."""

import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import chronofleet as cf
from tables import print_table, spread

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/lander/three-drops.toml"
TRUTH = {"beta": 0.5, "alpha2": 0.3, "fy": 6500}


def run(workflow: Callable[..., cf.Result], *arguments: Any, **options: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        result = workflow(*arguments, out=folder, progress=False, **options)
        if workflow is cf.calibrate:
            return result.summary | {"draws": result.draws}
        return result.summary | {"rows": result.to_pandas()}


def correlated(size: int, trials: int, seeds: int) -> list[object]:
    """A polynomial's coefficients, under normal priors."""
    design = np.vander(np.linspace(1, 2, 30), size)
    covariance = np.linalg.inv(design.T @ design / 0.02**2 + np.eye(size))
    deviations = np.sqrt(np.diag(covariance))
    space = {f"c{i}": cf.normal(0, 1) for i in range(size)}
    offs, ratios, draws = [], [], []
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        y = design @ random.normal(size=size) + random.normal(0, 0.02, 30)
        summary = run(
            cf.calibrate,
            lambda config: design @ list(config.values()),
            space,
            targets={"y": y},
            sigma=0.02,
            trials=trials,
            seed=seed,
        )
        found = np.array([[one["mean"], one["std"]] for one in summary["posterior"].values()])
        offs.append(np.abs((found[:, 0] - covariance @ design.T @ y / 0.02**2) / deviations).max())
        ratios.append(np.abs(found[:, 1] / deviations - 1).max())
        draws.append(summary["diagnostics"]["ess"])
    strongest = np.abs(covariance / np.outer(deviations, deviations) - np.eye(size)).max()
    return [
        size,
        f"{strongest:.3f}",
        trials,
        f"{max(offs):.3f}",
        f"{max(ratios):.1%}",
        spread(draws, 4),
    ]


def two_modes(seeds: int) -> None:
    """Only the square of `a` matters, and its prior favours the positive root."""
    times = np.linspace(0, 4, 20)
    exact = 1 / (1 + np.exp(-(2.5**2 - 1.5**2) / (2 * 2**2)))
    shares = []
    for seed in range(seeds):
        summary = run(
            cf.calibrate,
            lambda config: config["a"] ** 2 * times + config["b"],
            {"a": cf.normal(0.5, 2), "b": cf.uniform(-5, 5)},
            targets={"y": 4 * times + 1},
            sigma=0.1,
            trials=2000,
            seed=seed,
        )
        shares.append((summary["draws"]["a"] > 0).mean())
    print(f"Two modes, 2000 runs: one has {spread(shares)} of the draws; exactly, {exact:.3f}.\n")


def drops(seeds: int) -> None:
    study = tomllib.loads(EXAMPLE.read_text())
    space = {
        name: cf.uniform(*law["uniform"]) if isinstance(law, dict) else law
        for name, law in study["parameters"].items()
    }
    experiments = study["estimate"]["experiments"]
    cases = [one["conditions"] for one in experiments]
    exact = run(cf.doe, "lander", space | TRUTH, cases=cases)["rows"]
    rows = []
    for label, chosen in {"one drop": [1], "three drops": [0, 1, 2]}.items():
        errors, misses = [], []
        for seed in range(seeds):
            random = np.random.default_rng(seed)
            tests = []
            for index in chosen:
                true = {name: exact[name][index] for name in experiments[index]["targets"]}
                targets = {name: value * random.normal(1, 0.01) for name, value in true.items()}
                sigma = {name: 0.01 * value for name, value in true.items()}
                tests.append(experiments[index] | {"targets": targets, "sigma": sigma})
            summary = run(
                cf.estimate, "lander", space, experiments=tests, trials=50 * len(tests), seed=seed
            )
            errors.append([summary["stderr"][name] or np.nan for name in TRUTH])
            misses.append([summary["best"]["params"][name] - TRUTH[name] for name in TRUTH])
        scores = np.abs(np.array(misses) / errors)
        shares = [f"{(scores < limit).mean():.0%}" for limit in (1, 1.96)]
        rows.append([label, *(f"{error:.3g}" for error in np.nanmedian(errors, 0)), *shares])
    print_table(
        ["", *(f"error of {name}" for name in TRUTH), "within 1 (68%)", "within 1.96 (95%)"], rows
    )


def main(arguments: list[str]) -> None:
    """The option is the number of noisy data sets for the lander."""
    print_table(
        [
            "parameters",
            "strongest correlation",
            "runs",
            "worst mean, in deviations",
            "worst deviation",
            "effective draws",
        ],
        [correlated(size, trials, 10) for size, trials in ((2, 500), (4, 1000), (8, 2000))],
    )
    two_modes(10)
    drops(int(arguments[0]) if arguments else 40)
