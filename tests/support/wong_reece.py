"""A rigid wheel on Bekker's and Janosi's laws, by quadrature (Wong and Reece, 1967)."""

import numpy as np

# Wong, Theory of Ground Vehicles: dry sand, sandy loam and clayey soil. The shear moduli are ours.
_KEYS = ("k_phi", "k_c", "n", "cohesion", "friction_angle", "shear_modulus")
SOILS = {
    "sand": dict(zip(_KEYS, (1528e3, 990, 1.1, 1040, np.radians(28), 0.025), strict=True)),
    "loam": dict(zip(_KEYS, (1515e3, 5270, 0.7, 1720, np.radians(29), 0.015), strict=True)),
    "clay": dict(zip(_KEYS, (692e3, 13190, 0.5, 4140, np.radians(13), 0.006), strict=True)),
}


def steady_wheel(soil, slip, load, radius, width):
    """Its drawbar pull, torque and sinkage."""
    from scipy.optimize import brentq

    nodes, weights = np.polynomial.legendre.leggauss(200)

    def forces(entry):
        angle, arc = entry * (nodes + 1) / 2, entry * weights / 2 * radius * width
        length = radius * np.sin(entry)
        modulus = soil["k_c"] * (1 / width + 1 / length) + soil["k_phi"]
        modulus /= 1 + soil.get("slip_sinkage", 0) * max(slip, 0)
        pressure = modulus * (radius * (np.cos(angle) - np.cos(entry))) ** soil["n"]
        j = radius * (entry - angle - (1 - slip) * (np.sin(entry) - np.sin(angle)))
        strength = soil["cohesion"] + pressure * np.tan(soil["friction_angle"])
        shear = -np.sign(j) * strength * np.expm1(-abs(j) / soil["shear_modulus"])
        return {
            "support": arc @ (pressure * np.cos(angle) + shear * np.sin(angle)),
            "drawbar": arc @ (shear * np.cos(angle) - pressure * np.sin(angle)),
            "torque": radius * (arc @ shear),
            "sinkage": radius * (1 - np.cos(entry)),
        }

    found = forces(brentq(lambda entry: forces(entry)["support"] - load, 1e-4, 1.5))
    return [found[name] for name in ("drawbar", "torque", "sinkage")]
