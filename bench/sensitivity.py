"""Sobol indices against exact values and SALib: ./dev bench sensitivity [SEEDS [GROUPS...]]."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from SALib.analyze import sobol as analysis
from SALib.sample import sobol as sampling

import chronofleet as cf
from tables import print_table


@dataclass
class Problem:
    """A function on the unit cube, with its first-order and then its total indices."""

    name: str
    function: Callable[[Any], Any]
    exact: Any

    @property
    def names(self) -> list[str]:
        return [f"x{i}" for i in range(len(self.exact) // 2)]


def ishigami(u: Any) -> Any:
    x = np.pi * (2 * u.T - 1)
    return np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2


def product(name: str, factors: Callable[[Any], Any], mean: Any, variance: Any) -> Problem:
    ratios = variance / mean**2
    whole = np.prod(1 + ratios)
    exact = np.r_[ratios, ratios * whole / (1 + ratios)] / (whole - 1)
    return Problem(name, lambda u: np.prod(factors(u), axis=-1), exact)


def problems() -> list[Problem]:
    v1, v2, v13 = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225
    exact = np.array([v1, v2, 0, v1 + v13, v2, v13]) / (v1 + v2 + v13)
    a = np.array([0, 1, 4.5, 9, 99, 99, 99, 99])
    rate = np.array([3, 2, 1, 0.5, 0.2])
    mean = np.expm1(rate) / rate
    edge, jump = np.array([0.3, 0.6, 0.45, 0.8]), np.array([3, 1.5, 1, 0.3])
    return [
        Problem("Ishigami", ishigami, exact),
        Problem("Ishigami + 10⁶", lambda u: ishigami(u) + 1e6, exact),
        product("Sobol's g", lambda u: (abs(4 * u - 2) + a) / (1 + a), 1, 1 / 3 / (1 + a) ** 2),
        product(
            "skewed", lambda u: np.exp(rate * u), mean, np.expm1(2 * rate) / 2 / rate - mean**2
        ),
        product(
            "steps",
            lambda u: 1 + jump * (u > edge),
            1 + jump * (1 - edge),
            jump**2 * edge * (1 - edge),
        ),
    ]


def ours(problem: Problem, seed: int, **options: Any) -> Any:
    """Rows of values, lows and highs."""
    function = problem.function
    with tempfile.TemporaryDirectory() as folder:
        found = cf.sensitivity(
            lambda config: {"y": float(function(np.array(list(config.values()))))},
            dict.fromkeys(problem.names, cf.uniform(0, 1)),
            seed=seed,
            out=folder,
            workers=1,
            progress=False,
            **options,
        ).summary
    return np.array(
        [
            [found[key]["y"][name], *found[key + "_ci"]["y"][name]]
            for key in ("first", "total")
            for name in problem.names
        ]
    ).T


def salib(problem: Problem, seed: int, groups: int) -> Any:
    """Rows of values and widths. Its bootstrap gives the widths of plain Monte Carlo."""
    count = len(problem.names)
    space = {"num_vars": count, "names": problem.names, "bounds": [[0, 1]] * count}
    points = sampling.sample(space, groups, calc_second_order=False, seed=seed)
    found = analysis.analyze(
        space, problem.function(points), calc_second_order=False, seed=seed + 1
    )
    return np.r_[found["S1"], found["ST"]], 2 * np.r_[found["S1_conf"], found["ST_conf"]]


def row(problem: Problem, seeds: range, groups: int, **options: Any) -> list[object]:
    options.setdefault("trials", groups * (len(problem.names) + 2))
    values, lows, highs = np.stack([ours(problem, seed, **options) for seed in seeds], axis=1)
    theirs, widths = np.stack([salib(problem, seed, groups) for seed in seeds], axis=1)
    errors = values - problem.exact
    figures = (
        np.sqrt(np.mean(errors**2)),
        np.sqrt(np.mean((theirs - problem.exact) ** 2)),
        abs(errors).max(),
        np.mean(highs - lows),
        np.mean(widths),
    )
    held = np.mean((lows <= problem.exact) & (problem.exact <= highs), axis=0).min()
    name = problem.name + (", surrogate" if "surrogate" in options else "")
    return [name, options["trials"], *(f"{x:.2g}" for x in figures), f"{held:.0%}"]


def main(arguments: list[str]) -> None:
    seeds = range(int(arguments[0]) if arguments else 20)
    rows = [
        row(problem, seeds, int(groups))
        for groups in arguments[1:] or (128, 2048)
        for problem in problems()
    ]
    rows.append(row(problems()[0], seeds, 64, trials=300, surrogate=True))
    header = ["function", "runs", "RMS error", "SALib's", "worst error", "mean width", "SALib's"]
    print_table([*header, "held, worst index"], rows)
