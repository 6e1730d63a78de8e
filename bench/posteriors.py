"""`calibrate` against long emcee runs, with 10 and 20 nonlinear parameters."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares

import chronofleet as cf
from problems import Vector
from tables import print_table

SEEDS = range(10, 12)
STEPS = 20_000


@dataclass(frozen=True)
class Calibration:
    # It takes a row for each point, and gives a row for each.
    model: Callable[[Vector], Vector]
    truth: Vector
    low: Vector
    high: Vector
    sigma: float


def chain(size: int, random: np.random.Generator) -> Calibration:
    """The springs and dampers of masses in a row, from the log of each one's frequency response."""
    masses = size // 2
    omega = np.linspace(0.1, 2.2, 40 // (size // 10))

    def model(x: Vector) -> Vector:
        links = x[:, :masses, None] + 1j * omega * x[:, masses:, None]
        # From the free end, which is driven: each mass moves as a share of the next.
        ratios, behind = [], links[:, 0]
        for k in range(1, masses):
            ratios.append(links[:, k] / (behind - omega**2 + links[:, k]))
            behind = ratios[-1] * (behind - omega**2)
        motions = np.cumprod([1 / (behind - omega**2), *ratios[::-1]], axis=0)
        return np.concatenate(np.log(np.abs(motions)), axis=-1)

    truth = np.r_[random.uniform(0.7, 1.4, masses), random.uniform(0.08, 0.25, masses)]
    return Calibration(
        model, truth, np.repeat([0.4, 0.02], masses), np.repeat([2, 0.5], masses), 0.1
    )


def peaks(size: int, random: np.random.Generator) -> Calibration:
    """Overlapping Gaussians on a baseline."""
    count, t = size // 3, np.linspace(0, 1, 200)
    places = (np.arange(count) + 1) / (count + 1)
    gap = places[0]

    def model(x: Vector) -> Vector:
        height, centre, width = (x[:, k * count : (k + 1) * count, None] for k in range(3))
        humps = (height * np.exp(-0.5 * ((t - centre) / width) ** 2)).sum(axis=1)
        return np.array(humps + x[:, 3 * count :] @ np.vander(t, size % 3).T)

    def each(height: Any, shift: Any, width: Any, base: float) -> Vector:
        parts = np.broadcast_arrays(height, places + gap * shift, gap * width)
        return np.concatenate([*parts, np.full(size % 3, base)])

    height, shift, width = random.uniform([0.6, -0.1, 0.33], [1.4, 0.1, 0.45], (count, 3)).T
    low = each(0.1, -0.45, 0.1, -0.5)
    high = each(2.5, 0.45, 0.9, 0.7)
    return Calibration(model, each(height, shift, width, 0.2), low, high, 0.04)


def reference(problem: Calibration, data: Vector, seed: int) -> tuple[Vector, Vector, Vector]:
    """The posterior's means and deviations by emcee, and the least-squares fit."""
    import emcee

    def log_posterior(x: Vector) -> Vector:
        inside = ((x > problem.low) & (x < problem.high)).all(axis=1)
        squares = (((problem.model(x) - data) / problem.sigma) ** 2).sum(axis=1)
        return np.where(inside, -squares / 2, -np.inf)

    bounds, size = (problem.low, problem.high), problem.truth.size
    fit = least_squares(lambda x: problem.model(x[None])[0] - data, problem.truth, bounds=bounds).x
    np.random.seed(seed)
    start = np.clip(fit + 1e-4 * np.random.randn(4 * size, size), *bounds)
    moves = [(emcee.moves.DEMove(), 0.8), (emcee.moves.StretchMove(), 0.2)]
    sampler = emcee.EnsembleSampler(len(start), size, log_posterior, moves=moves, vectorize=True)
    sampler.run_mcmc(start, STEPS // 10, thin_by=10)
    draws = sampler.get_chain(discard=STEPS // 50, flat=True)
    return draws.mean(axis=0), draws.std(axis=0), fit


def measured(make: Callable[..., Calibration], size: int, seed: int) -> tuple[Calibration, Vector]:
    random = np.random.default_rng(seed)
    problem = make(size, random)
    clean = problem.model(problem.truth[None])[0]
    return problem, clean + random.normal(0, problem.sigma, clean.size)


def calibrated(problem: Calibration, data: Vector, trials: int, seed: int) -> dict[str, Any]:
    ends = zip(problem.low.tolist(), problem.high.tolist(), strict=True)
    model = problem.model
    with tempfile.TemporaryDirectory() as folder:
        return cf.calibrate(
            lambda config: {"y": model(np.array([list(config.values())]))[0]},
            {f"x{i}": cf.uniform(*pair) for i, pair in enumerate(ends)},
            targets={"y": data},
            sigma=problem.sigma,
            trials=trials,
            seed=seed,
            out=folder,
            progress=False,
        ).summary


def main(arguments: list[str]) -> None:
    rows = []
    for size, trials in ((10, 3000), (20, 20_000)):
        for make in (chain, peaks):
            found = []
            for seed in SEEDS:
                problem, data = measured(make, size, seed)
                means, deviations, fit = reference(problem, data, seed)
                summary = calibrated(problem, data, trials, seed)
                ours = [marginal["mean"] for marginal in summary["posterior"].values()]
                errors = [f"{np.abs((x - means) / deviations).max():.2f}" for x in (ours, fit)]
                verdict = "yes" if summary["converged"] else "no"
                found.append([*errors, f"{summary['diagnostics']['ess']:.0f}", verdict])
            rows.append([make.__name__, size, trials, *map(", ".join, zip(*found, strict=True))])
    names = ["ours", "least squares", "effective draws", "converged"]
    print_table(["problem", "parameters", "runs", *names], rows)
