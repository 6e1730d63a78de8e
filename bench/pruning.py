"""The simulated time that ASHA needs to reach the best value of the same search without it."""

import tempfile
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

import chronofleet as cf
from tables import print_table, spread

DESIGN = tomllib.loads(
    (Path(__file__).resolve().parents[1] / "examples/lander/design.toml").read_text()
)
SEEDS = range(20)
TRIALS = 100


def lander_space() -> dict[str, Any]:
    return {
        name: cf.uniform(*law["uniform"]) if isinstance(law, dict) else law
        for name, law in DESIGN["parameters"].items()
    }


def suspension(config: dict[str, float], trial: cf.Trial) -> dict[str, float]:
    """A sprung mass in PyChrono over a wavy road. The cost adds up its shaking and its travel."""
    import math

    import pychrono as chrono

    system = chrono.ChSystemNSC()
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, 0))
    wheel, body, spring = chrono.ChBody(), chrono.ChBody(), chrono.ChLinkTSDA()
    wheel.SetFixed(True)
    body.SetMass(250)
    body.SetPos(chrono.ChVector3d(0, 0, 1))
    spring.Initialize(wheel, body, False, wheel.GetPos(), body.GetPos())
    spring.SetSpringCoefficient(config["stiffness"])
    spring.SetDampingCoefficient(config["damping"])
    for item in (wheel, body, spring):
        system.Add(item)
    cost, step = 0.0, 0.005
    for count in range(1, 2701):
        time = count * step
        wheel.SetPos(
            chrono.ChVector3d(0, 0, 0.03 * math.sin(7 * time) + 0.005 * math.sin(40 * time))
        )
        wheel.SetPosDt(
            chrono.ChVector3d(0, 0, 0.21 * math.cos(7 * time) + 0.2 * math.cos(40 * time))
        )
        system.DoStepDynamics(step)
        cost += step * (body.GetPosDt2().z ** 2 + (100 * spring.GetDeformation()) ** 2)
        if count % 100 == 0:
            trial.report(time, cost=cost)
    return {"cost": cost}


def walker(config: dict[str, float], trial: cf.Trial) -> dict[str, float]:
    """It falls after 7 steps unless its gain is over 6, and otherwise walks 300, with some luck."""
    distance = 0.0
    for step in range(1, 301 if config["gain"] > 6 else 8):
        speed = (1 - (config["gain"] - 8) ** 2 / 40) * min(1, step / 30)
        distance += speed + np.random.normal(0, 0.1)
        trial.report(step, distance=distance)
    return {"distance": distance}


def run(model: Any, space: dict[str, Any], **options: Any) -> tuple[float, float]:
    """The best value, and the seconds simulated by all of the trials."""
    with tempfile.TemporaryDirectory() as folder:
        result = cf.optimize(
            model, space, search="random", trials=TRIALS, out=folder, progress=False, **options
        )
        assert result.best
        return result.best.objective, sum(trial.reports[-1][0] for trial in result.trials)


def main(arguments: list[str]) -> None:
    springs = {"stiffness": cf.loguniform(2e3, 2e5), "damping": cf.loguniform(100, 2e4)}
    settling = lander_space() | {"duration": 3.6}
    cost = {"objective": DESIGN["optimize"]["objective"]}
    problems: list[tuple[str, Any, dict[str, Any], dict[str, Any]]] = [
        ("PyChrono suspension", suspension, springs, {}),
        ("lander design, 3.6 s", "lander", settling, cost),
        (
            "walkers, of which most fall at once",
            walker,
            {"gain": cf.uniform(0, 10)},
            {"mode": "max"},
        ),
    ]
    rows = []
    for name, model, space, options in problems:
        full, pruned = (
            [run(model, space, seed=seed, scheduler=scheduler, **options) for seed in SEEDS]
            for scheduler in (None, "asha")
        )
        same = sum(a[0] == b[0] for a, b in zip(full, pruned, strict=True))
        shares = [b[1] / a[1] for a, b in zip(full, pruned, strict=True)]
        rows.append([name, f"{same} of {len(SEEDS)}", spread(shares, 2)])
    print_table(["model", "seeds with the same best value", "share of the simulated time"], rows)
