"""Soils that a calibration finds plausible, as a robot's parameters."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

import chronofleet as cf


@functools.cache
def _posteriors(folder: str) -> list[dict[str, Any]]:
    return [cf.load(Path(folder, rig)).draws for rig in ("plate", "wheel")]


def soils(folder: str, count: int, seed: int) -> list[dict[str, Any]]:
    """Each is one draw from each rig's posterior, so that values that trade off stay together."""
    random = np.random.default_rng(seed)
    found: list[dict[str, Any]] = [{"terrain": "scm", "soil_stiffness": 1e12} for _ in range(count)]
    for draws in _posteriors(folder):
        chosen = random.integers(next(iter(draws.values())).size, size=count)
        for soil, index in zip(found, chosen, strict=True):
            soil |= {f"soil_{name}": float(values.flat[index]) for name, values in draws.items()}
    return found
