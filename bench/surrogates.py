"""Surrogates: accuracy on fresh points, honesty of the validation, and adaptive sampling.

./dev bench surrogates [accuracy] [lander] [adaptive] [--seeds N]
"""

import argparse
import tempfile
from collections.abc import Callable
from statistics import median
from typing import Any, Final

import numpy as np

import chronofleet as cf
from tables import print_table, spread

KINDS: Final = ("gp", "pce", "nn")


def otl_circuit(u: Any) -> Any:
    ranges = [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]
    b1, b2, f, c1, c2, beta = (a + (b - a) * x for x, (a, b) in zip(u, ranges, strict=True))
    gain = beta * (c2 + 9)
    return ((12 * b2 / (b1 + b2) + 0.74) * gain + 11.35 * f + 0.74 * f * gain / c1) / (gain + f)


def piston(u: Any) -> Any:
    """With the gas at 350 K."""
    ranges = [(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (9e4, 11e4), (290, 296)]
    mass, area, v0, k, p0, t = (a + (b - a) * x for x, (a, b) in zip(u, ranges, strict=True))
    force, gas = p0 * area + 19.62 * mass - k * v0 / area, p0 * v0 / 350 * t
    volume = area / (2 * k) * (np.sqrt(force**2 + 4 * k * gas) - force)
    return 2 * np.pi * np.sqrt(mass / (k + area**2 * gas / volume**2))


def friedman(x: Any) -> Any:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def sines(x: Any) -> Any:
    waves = sum(np.sin((3 + i) * x[i] + i) for i in range(6))
    return waves + 2 * x[0] * x[3] + np.sin(3 * x[1]) * np.cos(3 * x[4])


def ridges(x: Any) -> Any:
    return np.sin(2 * (x[0] + x[1] + x[2])) + np.exp(x[3] * x[4]) * np.cos(2 * x[5] + x[0])


def hill(x: Any) -> Any:
    return 1 / (1 + sum((0.5 + 0.2 * i) * (x[i] - 0.3 - 0.07 * i) ** 2 for i in range(6)))


def peak(x: Any) -> Any:
    return 0.5 * x[0] + 0.3 * x[1] + 1 / (1 + 150 * (x[0] - 0.7) ** 2 + 60 * (x[1] - 0.3) ** 2)


def front(x: Any) -> Any:
    return np.tanh(25 * (x[0] + 0.5 * x[1] ** 2 - 0.6)) + 0.5 * x[2]


def errors(function: Callable[[Any], Any], size: int, **options: Any) -> tuple[float, float]:
    """On 4000 fresh points, and as reported, each over the function's standard deviation."""
    names = [f"x{i}" for i in range(size)]
    fresh = np.random.default_rng(0).random((size, 4000))
    with tempfile.TemporaryDirectory() as out:
        result = cf.surrogate(
            lambda config: {"y": float(function([config[name] for name in names]))},
            dict.fromkeys(names, cf.uniform(0, 1)),
            out=out,
            workers=1,
            progress=False,
            **options,
        )
        predicted = result.predict(dict(zip(names, fresh, strict=True)))["y"]
    truth = function(fresh)
    missed = np.sqrt(np.mean((predicted - truth) ** 2))
    return missed / truth.std(), result.summary["validation"]["y"]["rmse"] / truth.std()


def accuracy(seeds: range) -> None:
    print(
        f"The lowest R² on fresh points over {len(seeds)} seeds, with 6 parameters and 200 runs.\n"
    )
    rows = []
    for function in (otl_circuit, piston, friedman, sines, ridges, hill):
        worst = [
            max(errors(function, 6, kind=kind, trials=200, seed=seed)[0] for seed in seeds)
            for kind in KINDS
        ]
        rows.append([function.__name__, *(f"{1 - error**2:.4f}" for error in worst)])
    print_table(["function", *KINDS], rows)


def lander(seeds: range) -> None:
    print(
        f"Lander, 80 runs: reported RMS error over that on 2000 fresh runs, {len(seeds)} seeds.\n"
    )
    legs = {
        "beta": cf.uniform(0.1745, 0.6982),
        "alpha2": cf.uniform(0.0872, 0.6109),
        "fy": cf.uniform(2000, 15000),
    }
    outputs = ["peak_accel", "energy_absorbed", "stroke", "pad_slide", "stroke_history"]
    ratios: dict[tuple[str, str], list[float]] = {(n, k): [] for n in outputs for k in KINDS}
    gaps = []
    with tempfile.TemporaryDirectory() as out:
        fresh = cf.doe("lander", legs, trials=2000, seed=1000, out=f"{out}/fresh", progress=False)
        points = {name: [trial.params[name] for trial in fresh.trials] for name in legs}
        for seed in seeds:
            runs = cf.doe("lander", legs, trials=80, seed=seed, out=f"{out}/{seed}", progress=False)
            for kind in KINDS:
                folder = f"{out}/{seed}-{kind}"
                fit = cf.surrogate(
                    data=runs, kind=kind, outputs=outputs, out=folder, progress=False
                )
                predicted = fit.predict(points)
                for name in outputs:
                    true = np.array([trial.outputs[name] for trial in fresh.trials])
                    misses = predicted[name] - true
                    r2 = 1 - np.mean(misses**2) / np.mean(np.var(true, axis=0))
                    gaps.append(abs(fit.summary["validation"][name]["r2"] - r2))
                    reported = fit.summary["validation"][name]["rmse"]
                    ratios[name, kind].append(reported / np.sqrt(np.mean(misses**2)))
    rows = [[name, *(spread(ratios[name, kind], 2) for kind in KINDS)] for name in outputs]
    print_table(["output", *KINDS], rows)
    print(f"The reported R² differs from that on the fresh runs by {spread(gaps, 2)}.\n")


def adaptive(seeds: range) -> None:
    print(f"RMS error on fresh points over the function's deviation, over {len(seeds)} seeds.\n")
    rows = []
    for function, size, trials in ((peak, 2, 80), (front, 3, 100), (piston, 6, 100)):
        for kind in KINDS:
            plain, chosen = (
                [
                    errors(function, size, kind=kind, trials=trials, seed=seed, adaptive=flag)
                    for seed in seeds
                ]
                for flag in (False, True)
            )
            rows.append(
                [
                    f"{function.__name__}, {trials} runs",
                    kind,
                    *(spread([error for error, _ in runs], 2) for runs in (plain, chosen)),
                    sum(a[0] < b[0] for a, b in zip(chosen, plain, strict=True)),
                    f"{median(reported / error for error, reported in chosen):.2f}",
                ]
            )
    header = ["function", "kind", "Latin hypercube", "adaptive", "wins", "reported / true"]
    print_table(header, rows)


def main(arguments: list[str]) -> None:
    parts = {part.__name__: part for part in (accuracy, lander, adaptive)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args(arguments)
    for name in options.parts or parts:
        parts[name](range(options.seeds))
