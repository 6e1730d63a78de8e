"""Test problems for the searchers. No optimum lies at the centre of its space."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Params = dict[str, Any]
Vector = NDArray[np.float64]
# For each parameter, the name of a distribution and its arguments.
Space = dict[str, tuple[str, list[Any]]]


@dataclass(frozen=True)
class Problem:
    name: str
    space: Space
    # The value without noise; NaN where the model fails.
    function: Callable[[Params], float]
    # The budget for searchers that model the objective.
    trials: int
    optimum: float = 0.0
    noise: float = 0.0

    def observe(self, params: Params) -> float:
        """What a searcher is told. The noise depends on the point alone."""
        error = random.Random(repr(sorted(params.items()))).gauss(0, self.noise)
        return self.function(params) + error

    def regret(self, params: Params) -> float:
        return self.function(params) - self.optimum


def box(
    name: str,
    function: Callable[[Vector], float],
    bounds: list[tuple[float, float]],
    trials: int,
    optimum: float = 0.0,
    noise: float = 0.0,
) -> Problem:
    space: Space = {f"x{i}": ("uniform", list(pair)) for i, pair in enumerate(bounds)}

    def of_params(params: Params) -> float:
        return float(function(np.array([params[key] for key in space])))

    return Problem(name, space, of_params, trials, optimum, noise)


def shifted(x: Vector, reach: float) -> Vector:
    """The offset from a fixed point that is up to `reach` from the origin along each axis."""
    draws = random.Random(len(x))
    optimum: Vector = np.array([draws.choice([-1, 1]) * draws.uniform(0.2, 1) * reach for _ in x])
    return x - optimum


def branin(x: Vector) -> float:
    valley = x[1] - 5.1 / (4 * math.pi**2) * x[0] ** 2 + 5 / math.pi * x[0] - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x[0]) + 10)


def hartmann(x: Vector, widths: list[list[float]], centres: list[list[int]]) -> float:
    distances = (np.array(widths) * (x - 1e-4 * np.array(centres)) ** 2).sum(axis=1)
    return float(-np.dot([1, 1.2, 3, 3.2], np.exp(-distances)))


def hartmann3(x: Vector) -> float:
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return hartmann(x, [[3, 10, 30], [0.1, 10, 35]] * 2, centres)


def hartmann6(x: Vector) -> float:
    widths: list[list[float]] = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return hartmann(x, widths, centres)


def rosenbrock(x: Vector) -> float:
    z = shifted(x, 1.2) + 1
    return float(np.sum(100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2))


def ackley(x: Vector) -> float:
    z = shifted(x, 12)
    ripple = math.exp(np.mean(np.cos(2 * math.pi * z)))
    return 20 + math.e - 20 * math.exp(-0.2 * math.sqrt(np.mean(z**2))) - ripple


def levy(x: Vector) -> float:
    w = 1 + shifted(x, 7) / 4
    middle = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(math.pi * w[:-1] + 1) ** 2))
    last = (w[-1] - 1) ** 2 * (1 + math.sin(2 * math.pi * w[-1]) ** 2)
    return float(math.sin(math.pi * w[0]) ** 2 + middle + last)


def ellipsoid(x: Vector) -> float:
    """Its axes are oblique, and its curvatures differ a thousandfold."""
    index = np.arange(len(x)) + 0.5
    rotation = math.sqrt(2 / len(x)) * np.cos(math.pi * np.outer(index, index) / len(x))
    return float(np.dot(np.logspace(0, 3, len(x)), (rotation @ shifted(x, 3.5)) ** 2))


def griewank(x: Vector) -> float:
    z = shifted(x, 400)
    return float(1 + np.sum(z**2) / 4000 - np.prod(np.cos(z / np.sqrt(1 + np.arange(len(z))))))


def sphere(x: Vector) -> float:
    return float(np.sum(shifted(x, 0.7) ** 2))


def cliff(x: Vector) -> float:
    """Two fifths of the space fail, and the optimum is near their edge."""
    if x[0] + x[1] > 1.1:
        return math.nan
    z = x - np.array([0.75, 0.3, 0.2, 0.65])
    return float(np.sum(10 * z**2 + 0.3 * (1 - np.cos(12 * z))))


def mixed(params: Params) -> float:
    """The best rate depends on the material."""
    penalty, best_rate = {"a": (0.6, -1), "b": (1.0, -4), "c": (0.0, -3.3), "d": (0.3, -2)}[
        params["material"]
    ]
    return float(
        penalty
        + {"flat": 0.4, "round": 0.0, "ribbed": 0.8}[params["shape"]]
        + 0.5 * (math.log10(params["rate"]) - best_rate) ** 2
        + math.log(params["count"] / 7) ** 2
        + 3 * (params["x"] - 0.03 * params["count"]) ** 2
        + 2 * abs(params["y"] - 0.8)
    )


MIXED_SPACE: Space = {
    "material": ("choice", ["a", "b", "c", "d"]),
    "shape": ("choice", ["flat", "round", "ribbed"]),
    "rate": ("loguniform", [1e-5, 1.0]),
    "count": ("randint", [1, 31]),
    "x": ("uniform", [0.0, 1.0]),
    "y": ("uniform", [0.0, 1.0]),
}

BRANIN = box("Branin", branin, [(-5, 10), (0, 15)], 30, 0.39788735772973816)
HARTMANN6 = box("Hartmann-6", hartmann6, [(0, 1)] * 6, 60, -3.3223680114155147)
PROBLEMS = [
    BRANIN,
    box("Rosenbrock", rosenbrock, [(-2, 2)] * 4, 50),
    box("Ackley", ackley, [(-20, 20)] * 5, 50),
    HARTMANN6,
    box("Ellipsoid", ellipsoid, [(-5, 5)] * 8, 60),
    box("Levy", levy, [(-10, 10)] * 10, 60),
    box("Griewank", griewank, [(-600, 600)] * 20, 70),
    box("Noisy Hartmann-3", hartmann3, [(0, 1)] * 3, 40, -3.86278, noise=0.1),
    box("Noisy sphere", sphere, [(-1, 1)] * 8, 50, noise=0.1),
    Problem("Mixed types", MIXED_SPACE, mixed, 50),
    box("Failing region", cliff, [(0, 1)] * 4, 50),
]
