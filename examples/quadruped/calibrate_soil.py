"""Calibrates a height-field soil from plate and wheel curves, for fine_tune.py and evaluate.py.

The curves are synthetic: the rigs' own for TRUE_SOIL, a soft, damp sand, with noise. Put yours in
their place.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import chronofleet as cf

TRUE_SOIL = {
    "k_phi": 1.2e6,
    "k_c": 5e3,
    "n": 1.0,
    "cohesion": 3e3,
    "friction_angle": 0.6,
    "shear_modulus": 0.012,
}
PRESSURE = {"k_phi": cf.loguniform(1e5, 1e7), "k_c": cf.uniform(0, 5e4), "n": cf.uniform(0.6, 1.4)}
SHEAR = {
    "cohesion": cf.uniform(0, 1e4),
    "friction_angle": cf.uniform(0.3, 0.8),
    "shear_modulus": cf.loguniform(0.003, 0.05),
}
WHEEL = {"radius": 0.15, "width": 0.1, "spacing": 0.01}
PLATE_SIGMA, WHEEL_SIGMA = {"force": 5.0}, {"drawbar": 2.0, "torque": 0.3}
random = np.random.default_rng(0)


def experiment(model: str, conditions: dict[str, float], sigma: dict[str, float]) -> dict[str, Any]:
    true = cf.doe(model, TRUE_SOIL | conditions, progress=False).trials[0].outputs
    targets = {name: random.normal(true[name], size) for name, size in sigma.items()}
    along = {"sinkage": true["sinkage"]} if model == "plate" else {}
    return {"name": str(conditions), "conditions": conditions, "targets": along | targets}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/soil"), help="default: %(default)s")
    parser.add_argument(
        "--trials", type=int, default=3000, help="of each rig (default: %(default)s)"
    )
    options = parser.parse_args()
    plates = [experiment("plate", {"diameter": size}, PLATE_SIGMA) for size in (0.05, 0.12)]
    pressure = cf.calibrate(
        "plate",
        PRESSURE,
        experiments=plates,
        along="sinkage",
        sigma=PLATE_SIGMA,
        trials=options.trials,
        out=options.out / "plate",
    )
    print(pressure)
    # Two loads tell cohesion from friction.
    runs = [WHEEL | {"slip": slip, "load": load} for slip in (0.1, 0.5) for load in (100, 300)]
    known = {name: float(draws.mean()) for name, draws in pressure.draws.items()}
    wheels = [experiment("wheel", conditions, WHEEL_SIGMA) for conditions in runs]
    print(
        cf.calibrate(
            "wheel",
            known | SHEAR,
            experiments=wheels,
            sigma=WHEEL_SIGMA,
            trials=options.trials,
            out=options.out / "wheel",
        )
    )


if __name__ == "__main__":
    main()
