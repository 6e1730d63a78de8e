"""The models of the `noise` and `rows` benchmarks. Apart, so that workers need not import SciPy."""

from typing import Any

import numpy as np

TIMES = np.linspace(0, 3, 600)


def ring(times: Any, a: float, c: float, w: float) -> Any:
    return a * np.exp(-c * times) * np.sin(w * times)


def ringing(config: dict[str, Any]) -> dict[str, Any]:
    times = np.linspace(0, 3, config.get("rows", TIMES.size))
    return {"time": times, "y": ring(times, config["a"], config["c"], config["w"])}


def settle(times: Any, a: float, c: float, w: float) -> Any:
    return a * np.exp(-4 * c * times) + w / 8


def settling(config: dict[str, float]) -> dict[str, Any]:
    return {"time": TIMES, "y": settle(TIMES, **config)}


def rig(config: dict[str, float]) -> dict[str, Any]:
    times = np.linspace(0, 3, 151)
    force = 4000 * config["a"] * np.exp(-config["c"] * times)
    return {"time": times, "y": ring(times, **config), "force": force}
