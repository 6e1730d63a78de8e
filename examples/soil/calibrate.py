"""Finds a soil's parameters from plate and wheel curves, and predicts the wheel at another load.

The curves are synthetic: the rigs' own for TRUE_SOIL, with noise. Put yours in their place.
"""

from typing import Any

import numpy as np

import chronofleet as cf

TRUE_SOIL = {
    "k_phi": 1.5e6,
    "k_c": 2e4,
    "n": 1.1,
    "friction_angle": 0.55,
    "shear_modulus": 0.015,
    "slip_sinkage": 0.8,
}
PRESSURE = {"k_phi": cf.loguniform(1e5, 1e7), "k_c": cf.uniform(0, 1e5), "n": cf.uniform(0.6, 1.4)}
SHEAR = {
    "friction_angle": cf.uniform(0.3, 0.8),
    "shear_modulus": cf.loguniform(0.003, 0.05),
    "slip_sinkage": cf.uniform(0, 2),
}
WHEEL = {"radius": 0.2, "width": 0.12, "spacing": 0.006}
SLIPS = [0.05, 0.3, 0.6]
SIGMA = {"drawbar": 1.0, "torque": 0.2, "sinkage": 2e-4}
random = np.random.default_rng(0)


def simulate(model: str, parameters: dict[str, Any]) -> Any:
    return cf.doe(model, parameters, progress=False).trials[0].outputs


def plate_test(diameter: float) -> dict[str, Any]:
    curve = simulate("plate", TRUE_SOIL | {"diameter": diameter})
    force = curve["force"] + random.normal(0, 2, len(curve["force"]))
    targets = {"sinkage": curve["sinkage"], "force": force}
    return {"name": f"{diameter} m", "conditions": {"diameter": diameter}, "targets": targets}


def wheel_test(slip: float) -> dict[str, Any]:
    conditions = {"slip": slip, "load": 300}
    steady = simulate("wheel", TRUE_SOIL | WHEEL | conditions)
    targets = {name: steady[name] + random.normal(0, sigma) for name, sigma in SIGMA.items()}
    return {"name": f"slip {slip}", "conditions": conditions, "targets": targets}


def fit(title: str, model: str, parameters: dict[str, Any], **options: Any) -> dict[str, Any]:
    summary = cf.estimate(model, parameters, progress=False, **options).summary
    best: dict[str, Any] = summary["best"]["params"]
    print(f"\n{title}")
    for name, error in summary["stderr"].items():
        spread = f"± {error:.2g}" if error else "(not fixed)"
        print(f"  {name:15} {best[name]:.4g} {spread}; truly {TRUE_SOIL[name]:.4g}")
    for warning in summary["warnings"]:
        print(f"  {warning}")
    return best


def main() -> None:
    plates = [plate_test(0.05), plate_test(0.15)]
    fit("One plate", "plate", PRESSURE, experiments=plates[:1], along="sinkage")
    pressure = fit("Two plates", "plate", PRESSURE, experiments=plates, along="sinkage")
    print("  A plate does not slide, so it says nothing of friction, shear or slip.")

    wheels = [wheel_test(slip) for slip in SLIPS]
    title = "The wheel at 300 N, with the plates' values taken as exact"
    soil = fit(
        title, "wheel", pressure | WHEEL | SHEAR, experiments=wheels, sigma=SIGMA, trials=120
    )
    print("  At one load, cohesion would look much like friction. It is held at 0.")

    print("\nThe wheel at 500 N: predicted (true)")
    for slip in SLIPS:
        case = WHEEL | {"slip": slip, "load": 500}
        ours, true = (simulate("wheel", one | case) for one in (soil, TRUE_SOIL))
        print(
            f"  slip {slip:4}:", *(f"{name} {ours[name]:.4g} ({true[name]:.4g})" for name in SIGMA)
        )


if __name__ == "__main__":
    main()
