"""How often 95% intervals hold the truth under a rig's kinds of noise, beside SciPy's curve_fit.

Options: the number of seeds (200), and then any of estimate, calibrate, rig and drift.
"""

import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import curve_fit
from scipy.signal import butter, lfilter

import chronofleet as cf
from noise_models import TIMES, ring, settle
from tables import print_table

MODELS = Path(__file__).with_name("noise_models.py")
TRUTH = {"a": 1.0, "c": 0.5, "w": 8.0}
SPACE = {"a": cf.uniform(0.5, 2), "c": cf.uniform(0.1, 2), "w": cf.uniform(7, 9.5)}
SIGMA = 0.02
FILTERS = {
    "white": ([1], [1]),
    "first-order, 0.9": ([1], [1, -0.9]),
    "resonant": ([1], [1, -2 * 0.95 * np.cos(0.15), 0.95**2]),
    "low-pass, order 4": butter(4, 0.1),
}
SHIFT, OFFSET = 0.011, 0.05
PAIR = "SciPy", "estimate"

# For each unknown: whether its interval holds the truth, and the interval's width.
Intervals = dict[str, tuple[bool, float]]


def noise(kind: str, size: int, random: np.random.Generator) -> Any:
    response = lfilter(*FILTERS[kind], np.eye(1, 2000)[0])
    filtered = lfilter(*FILTERS[kind], random.standard_normal(size + 1000))
    return filtered[-size:] / np.linalg.norm(response)


def about(value: float, error: float, truth: float) -> tuple[bool, float]:
    return abs(value - truth) <= 1.96 * error, 2 * 1.96 * error


def fit(workflow: str, model: str, seed: int, **options: Any) -> Intervals:
    simulate = f"python:{MODELS}:{model}"
    with tempfile.TemporaryDirectory() as folder:
        options |= {"seed": seed, "out": f"{folder}/out", "workers": 1, "progress": False}
        if workflow == "estimate":
            summary = cf.estimate(simulate, SPACE, **options).summary
            best = summary["best"]["params"]
            found = {k: about(best[k], summary["stderr"][k], TRUTH[k]) for k in TRUTH}
        else:
            summary = cf.calibrate(simulate, SPACE, trials=900, **options).summary
            ends = {k: summary["posterior"][k]["interval"] for k in TRUTH}
            found = {k: (low <= TRUTH[k] <= high, high - low) for k, (low, high) in ends.items()}
    if shift := summary.get("time_shift"):
        offset = summary["offsets"]["y"]
        found["shift"] = about(shift["value"], shift["stderr"], SHIFT)
        found["offset"] = about(offset["value"], offset["stderr"], OFFSET)
    return found


def on_noise(workflow: str, kind: str, sigma: float | None, seed: int) -> Intervals:
    y = ring(TIMES, **TRUTH) + SIGMA * noise(kind, TIMES.size, np.random.default_rng(seed))
    return on_values(workflow, ring, "ringing", y, sigma, seed)


def on_values(
    workflow: str, curve: Any, model: str, y: Any, sigma: float | None, seed: int
) -> Intervals:
    if workflow != "SciPy":
        return fit(workflow, model, seed, targets={"time": TIMES, "y": y}, sigma=sigma)
    sigmas = sigma and np.full(y.size, sigma)
    best, covariance = curve_fit(curve, TIMES, y, list(TRUTH.values()), sigmas, bool(sigma))
    errors = np.sqrt(np.diag(covariance))
    return {k: about(best[i], errors[i], TRUTH[k]) for i, k in enumerate(TRUTH)}


def on_rig(workflow: str, loss: str, seed: int) -> Intervals:
    """Two files at their own rates and in their own units, with spikes, a late clock and a zero."""
    random = np.random.default_rng(seed)

    def spoilt(clean: Any, sigma: float) -> Any:
        spikes = (random.random(clean.size) < 0.02) * random.uniform(10, 100, clean.size)
        return clean + sigma * (random.standard_normal(clean.size) + spikes)

    fast, slow = np.arange(0, 3, 1 / 200), np.arange(0, 3, 1 / 47)
    y = spoilt(ring(fast - SHIFT, **TRUTH) + OFFSET, SIGMA)
    force = spoilt(4000 * TRUTH["a"] * np.exp(-TRUTH["c"] * (slow - SHIFT)), 40)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "fast.csv"), Path(folder, "slow.csv")]
        save = partial(np.savetxt, delimiter=",", comments="")
        save(files[0], np.c_[1000 * fast, 1000 * y], header="time (ms),y (mm)")
        save(files[1], np.c_[slow, force / 1000], header="time (s),force (kN)")
        options = {"units": {"y": "m", "force": "N"}, "time_shift": [-0.03, 0.03], "offsets": ["y"]}
        return fit(workflow, "rig", seed, data=files, loss=loss, **options)


def on_drift(workflow: str, size: float, memory: int, seed: int) -> Intervals:
    """White noise over a first-order drift, on a signal whose parameters rest on its level."""
    random, kept = np.random.default_rng(seed), np.exp(-1 / memory)
    drift = lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.standard_normal(6000))[-TIMES.size :]
    y = settle(TIMES, **TRUTH) + SIGMA * (random.standard_normal(TIMES.size) + size * drift)
    return on_values(workflow, settle, "settling", y, None, seed)


def over_seeds(one: Callable[[int], Intervals], seeds: int) -> Intervals:
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(one, range(seeds)))
    return {k: tuple(np.mean([run[k] for run in runs], axis=0)) for k in runs[0]}


def held(found: Intervals) -> str:
    return ", ".join(f"{100 * share:.0f}" for share, _ in found.values())


def main(arguments: list[str]) -> None:
    seeds = int(arguments[0]) if arguments else 200
    parts = arguments[1:] or ["estimate", "calibrate", "rig", "drift"]
    workflows = [name for name in ("estimate", "calibrate") if name in parts]
    rows = []
    for kind, sigma in [(kind, sigma) for kind in FILTERS for sigma in (SIGMA, None) if workflows]:
        peer = over_seeds(partial(on_noise, "SciPy", kind, sigma), seeds)
        rows.append([kind, "yes" if sigma else "no", held(peer)])
        for workflow in workflows:
            ours = over_seeds(partial(on_noise, workflow, kind, sigma), seeds)
            rows[-1] += [held(ours), f"{np.mean([ours[k][1] / peer[k][1] for k in TRUTH]):.2f}"]
    if rows:
        columns = [heading for name in workflows for heading in (f"`{name}`", "width over SciPy's")]
        print_table(["noise", "`sigma`", "SciPy: % held of a, c, w", *columns], rows)
    if "rig" in parts:
        fits = [("estimate", "linear"), ("estimate", "soft_l1"), ("calibrate", "linear")]
        rows = [[*one, held(over_seeds(partial(on_rig, *one), seeds))] for one in fits]
        print_table(["workflow", "`loss`", "% held of a, c, w, the shift and the offset"], rows)
    if "drift" in parts:
        rows = []
        for drift in [(0, 1), (0.1, 100), (0.2, 30), (0.2, 100), (0.5, 100), (0.3, 300)]:
            peer, ours = (over_seeds(partial(on_drift, w, *drift), seeds) for w in PAIR)
            width = np.mean([ours[k][1] / peer[k][1] for k in TRUTH])
            rows.append([*map(str, drift), held(peer), held(ours), f"{width:.2f}"])
        print_table(["drift", "memory", "SciPy: % held", "`estimate`", "width over SciPy's"], rows)
