"""Published reliability problems. Each fails where its function is below 0.

Those named RP are from TNO's black-box reliability challenge (Rozsas and Slobbe, 2019), with its
reference chances or a closed form. The others are named for their sources.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import integrate, special, stats

import chronofleet as cf
from problems import Vector


@dataclass(frozen=True)
class LimitState:
    name: str
    inputs: list[cf.Distribution]
    # Its first index is the input's.
    function: Callable[[Vector], Vector]
    chance: float


def lognormal(mean: float, deviation: float) -> cf.Distribution:
    variance = math.log1p((deviation / mean) ** 2)
    return cf.lognormal(math.log(mean) - variance / 2, math.sqrt(variance))


def gumbel(mean: float, deviation: float) -> cf.Distribution:
    scale = deviation * math.sqrt(6) / math.pi
    return cf.gumbel(mean - np.euler_gamma * scale, scale)


def standard(count: int) -> list[cf.Distribution]:
    return [cf.normal(0, 1)] * count


def four_branch(x: Vector) -> Vector:
    along, across = (x[0] + x[1]) / math.sqrt(2), x[0] - x[1]
    return np.array(np.minimum(3 + 0.1 * across**2 - abs(along), 7 / math.sqrt(2) - abs(across)))


def frame(x: Vector) -> Vector:
    return np.array(x[0] + 2 * x[1] + 2 * x[2] + x[3] - 5 * x[4] - 5 * x[5])


def sum_of_lognormals(count: int, limit: float) -> float:
    """The chance that a sum of so many, each with a mean of 1 and an sd of 0.2, exceeds a limit."""
    grid, step = np.linspace(0, 4 * limit, 2**19, retstep=True)
    mean, deviation = lognormal(1, 0.2).arguments
    masses = stats.lognorm(deviation, scale=math.exp(mean)).pdf(grid) * step
    return float(np.fft.irfft(np.fft.rfft(masses) ** count)[grid > limit].sum())


FRAME = [lognormal(120, 12)] * 4 + [lognormal(50, 10), lognormal(40, 8)]
RACKWITZ = 50 + 0.6 * math.sqrt(50)

PROBLEMS = [
    LimitState("RP75", standard(2), lambda x: 3 - x[0] * x[1], 9.819e-3),
    LimitState(
        "RP22",
        standard(2),
        lambda x: 2.5 - (x[0] + x[1]) / math.sqrt(2) + 0.1 * (x[0] - x[1]) ** 2,
        4.207e-3,
    ),
    LimitState("four branches in series (Waarts)", standard(2), four_branch, 2.223e-3),
    LimitState(
        "RP14",
        [
            cf.uniform(70, 80),
            cf.normal(39, 0.1),
            gumbel(1500, 350),
            cf.normal(400, 0.1),
            cf.normal(250_000, 35_000),
        ],
        lambda x: x[0] - 32 / (np.pi * x[1] ** 3) * np.hypot(x[2] * x[3] / 4, x[4]),
        7.729e-4,
    ),
    LimitState(
        "noisy frame (Liu and Der Kiureghian)",
        FRAME,
        lambda x: frame(x) + 0.001 * np.sin(100 * x).sum(axis=0),
        7.898e-4,
    ),
    LimitState(
        "RP54", [cf.gamma(1, 1)] * 20, lambda x: x.sum(axis=0) - 8.951, stats.gamma(20).cdf(8.951)
    ),
    LimitState(
        "sum of 50 lognormals (Rackwitz)",
        [lognormal(1, 0.2)] * 50,
        lambda x: RACKWITZ - x.sum(axis=0),
        sum_of_lognormals(50, RACKWITZ),
    ),
    LimitState(
        "RP25",
        standard(2),
        lambda x: np.maximum(x[0] ** 2 - 8 * x[1] + 16, -16 * x[0] + x[1] + 32),
        4.149e-5,
    ),
    LimitState(
        "RP110",
        standard(2),
        lambda x: np.minimum(
            np.where(x[0] <= 3.5, 0.85 - 0.1 * x[0], 4 - x[0]),
            np.where(x[1] <= 2, 2.3 - x[1], 0.5 - 0.1 * x[1]),
        ),
        1 - special.ndtr(4) * special.ndtr(5),
    ),
    LimitState(
        "RP111",
        standard(2),
        lambda x: 12.5 - abs(x[0] * x[1]),
        2 / math.pi * integrate.quad(special.k0, 12.5, 60, epsabs=0)[0],
    ),
    LimitState(
        "RP107", standard(10), lambda x: 5 * math.sqrt(10) - x.sum(axis=0), special.ndtr(-5)
    ),
    LimitState(
        "RP28",
        [cf.normal(78064, 11710), cf.normal(0.0104, 0.00156)],
        lambda x: x[0] * x[1] - 146.14,
        1.453e-7,
    ),
]
