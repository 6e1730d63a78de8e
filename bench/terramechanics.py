"""Both soils against Wong and Reece's quadrature, and against a laboratory's wheels and plate.

Options: a folder with the measurements that docs/methods/terramechanics.md lists, and then any of
fitted and unfitted. It writes docs/methods/wheels.png if it runs both.
"""

import importlib
import math
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import chronofleet as cf
from tables import print_table

ROOT = Path(__file__).resolve().parents[1]
SMOOTH_WHEEL = {"radius": 0.058, "width": 0.05}
MGRU3_WHEEL = {"radius": 0.225, "width": 0.2, "grousers": 24, "grouser_height": 0.03}
PLATE = {"diameter": 0.1016}


def outputs(model: str, fixed: dict[str, Any], cases: list[dict[str, Any]]) -> pd.DataFrame:
    """NaN for a run that fails."""
    with tempfile.TemporaryDirectory() as folder:
        result = cf.doe(model, fixed, cases=cases, out=f"{folder}/out", progress=False)
        return pd.DataFrame([dict(trial.outputs) for trial in result.trials])


def fit(model: str, parameters: dict[str, Any], **options: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        options |= {"out": f"{folder}/out", "progress": False, "reproducible": True}
        return dict(cf.estimate(model, parameters, **options).summary["best"]["params"])


def rms(values: Any) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def quadrature() -> None:
    sys.path.append(str(ROOT / "tests/support"))
    reference = importlib.import_module("wong_reece")

    slips = [-0.2, 0, 0.1, 0.2, 0.4, 0.6, 0.8]
    rows = []
    for (name, soil), slip_sinkage in [
        (soil, s) for s in (0, 1) for soil in reference.SOILS.items()
    ]:
        material = soil | {"slip_sinkage": slip_sinkage}
        ours = outputs("wheel", material | {"load": 1000}, [{"slip": slip} for slip in slips])
        right = np.array(
            [reference.steady_wheel(material, slip, 1000, 0.25, 0.2) for slip in slips]
        )
        errors = abs(ours[["drawbar", "torque", "sinkage"]].to_numpy() - right)
        shares = [*errors.max(axis=0) / np.ptp(right, axis=0), (errors / right)[:, 2].max()]
        rows.append([name, slip_sinkage, *(f"{share:.1%}" for share in shares)])
    print_table(["soil", "`slip_sinkage`", "pull", "torque", "sinkage", "sinkage, of itself"], rows)


def smooth_wheel(folder: Path) -> pd.DataFrame:
    """The means of the three runs at each slip from -0.2, with that as we define it."""
    runs = pd.read_csv(folder / "cmu-wheel/smooth_straight.csv").query("slip > -0.3")
    means = runs.groupby(runs["slip"].round(1)).mean().reset_index(drop=True)
    return pd.DataFrame(
        {
            "slip": 1 - means["travel_speed_mm_s"] / means["rim_speed_mm_s"],
            "load": means["load_N"],
            "drawbar": means["drawbar_N"],
            "sinkage": means["sinkage_mm"] / 1000,
        }
    )


def fitted(folder: Path, pull: Any, depth: Any) -> None:
    measured = smooth_wheel(folder)
    space = SMOOTH_WHEEL | {
        "spacing": 0.0025,
        "k_phi": cf.loguniform(2e4, 2e9),
        "n": cf.uniform(0.5, 2.5),
        "friction_angle": cf.uniform(0.2, 0.8),
        "shear_modulus": cf.loguniform(0.001, 0.03),
        "slip_sinkage": cf.uniform(0, 8),
    }
    experiments: list[dict[str, Any]] = [
        {
            "name": f"slip {run['slip']:.2f}",
            "conditions": {key: run[key] for key in ("slip", "load")},
            "targets": {key: run[key] for key in ("drawbar", "sinkage")},
        }
        for run in measured.to_dict("records")
    ]
    start = {"k_phi": 1e6, "n": 1, "friction_angle": 0.5, "shear_modulus": 0.01, "slip_sinkage": 1}
    options = {"sigma": {"drawbar": 0.4, "sinkage": 7e-4}, "start": [start], "trials": 500}
    predictions = []
    for left_out in experiments:
        others = [one for one in experiments if one is not left_out]
        soil = fit("wheel", space, experiments=others, **options)
        predictions.append(outputs("wheel", soil, [left_out["conditions"]]))
    ours = pd.concat(predictions, ignore_index=True)
    table = pd.concat([measured, ours.add_prefix("our ")], axis=1)
    table[["sinkage", "our sinkage"]] *= 1000
    columns = ["slip", "drawbar", "our drawbar", "sinkage", "our sinkage"]
    rows = [[f"{value:.2f}" for value in row] for row in table[columns].to_numpy()]
    misses = [rms(table[f"our {key}"] - table[key]) for key in ("drawbar", "sinkage")]
    rows.append(["root mean square miss", "", f"{misses[0]:.2f}", "", f"{misses[1]:.2f}"])
    print_table(["slip", "pull, N", "predicted", "sinkage, mm", "predicted"], rows)
    for axes, key, scale in ((pull, "drawbar", 1 / table["load"]), (depth, "sinkage", 1)):
        axes.plot(table["slip"], table[key] * scale, "ko", label="measured")
        axes.plot(table["slip"], table[f"our {key}"] * scale, "r+", label="height field, left out")

    sinkage, force = pd.read_csv(folder / "bendix-plate/loose.csv").to_numpy().T
    space = PLATE | {"depth": 0.172, "k_phi": cf.loguniform(1e4, 1e7), "n": cf.uniform(0.3, 2)}
    soil = fit("plate", space, targets={"sinkage": sinkage, "force": force}, along="sinkage")
    curve = outputs("plate", soil, [{}]).iloc[0]
    miss = rms(np.interp(sinkage, curve["sinkage"], curve["force"]) - force)
    print_table(
        ["`k_phi`", "`n`", "root mean square miss, N", "of the largest force"],
        [[f"{soil['k_phi']:.3g}", f"{soil['n']:.2f}", f"{miss:.0f}", f"{miss / force.max():.1%}"]],
    )


def unfitted(folder: Path, pull: Any, depth: Any, slope: Any) -> None:
    measured = smooth_wheel(folder).query("-0.1 < slip < 0.8")
    sand = SMOOTH_WHEEL | {"terrain": "soil", "rho": 1330, "friction_angle": math.radians(29)}
    slips, loads = measured["slip"].to_numpy(), measured["load"].to_numpy()

    def row(name: str, runs: pd.DataFrame) -> list[str]:
        pairs = zip(runs["drawbar"] / loads, 1000 * runs["sinkage"], strict=True)
        return [name, *(f"{share:.2f}, {millimetres:.0f}" for share, millimetres in pairs)]

    rows = [row("measured", measured)]
    for spacing in (0.0125, 0.058 / 6, 0.0075):
        cases = measured[["slip", "load"]].to_dict("records")
        ours = outputs("wheel", sand | {"spacing": spacing}, cases)
        rows.append(row(f"{1000 * spacing:.1f} mm", ours))
        pull.plot(slips, ours["drawbar"] / loads, ".-", label=f"SPH, {rows[-1][0]}")
        depth.plot(slips, 1000 * ours["sinkage"], ".-")
    print_table(["pull / load, and sinkage in mm", *(f"slip {s:.2f}" for s in slips)], rows)

    slopes, slips = pd.read_csv(folder / "mgru3-wheel/slip_vs_slope.csv").to_numpy().T
    loads = 17.5 * 9.81 * np.cos(np.radians(slopes))
    cases = pd.DataFrame({"slip": slips, "slope": np.radians(slopes), "load": loads}).to_dict(
        "records"
    )
    simulant = MGRU3_WHEEL | {"terrain": "soil", "rho": 1760, "mu_s": 0.793}
    rows = [["measured", *(f"{one:.1f}" for one in slopes)]]
    slope.plot(slips, slopes, "ko")
    for rheology, spacing in [("mcc", s) for s in (0.05, 0.225 / 6, 0.029)] + [("mu_i", 0.225 / 6)]:
        ours = outputs("wheel", simulant | {"spacing": spacing, "rheology": rheology}, cases)
        climbed = np.degrees(np.arctan(ours["drawbar"] / loads))
        rows.append([f"{rheology}, {1000 * spacing:.1f} mm", *(f"{one:.1f}" for one in climbed)])
        slope.plot(slips, climbed, ".-", label=rows[-1][0])
    print_table(["slope, degrees", *(f"slip {s:.2f}" for s in slips)], rows)

    sinkage, force = pd.read_csv(folder / "bendix-plate/loose.csv").to_numpy().T
    scoria = PLATE | {"terrain": "soil", "rho": 663, "friction_angle": math.radians(40)}
    depths = [0.025, 0.05, 0.075]
    rows = [["measured", *(f"{f:.0f}" for f in np.interp(depths, sinkage, force))]]
    for rheology in ("mcc", "mu_i"):
        curve = outputs("plate", scoria | {"depth": 0.075}, [{"rheology": rheology}]).iloc[0]
        forces = np.interp(depths, curve["sinkage"], curve["force"])
        rows.append([f"`{rheology}`", *(f"{f:.0f}" for f in forces)])
    print_table(["the plate's force, N", *(f"at {1000 * d:.0f} mm" for d in depths)], rows)


def main(arguments: list[str]) -> None:
    quadrature()
    if not arguments:
        print("Name a folder of measurements to compare with them too.")
        return
    folder, parts = Path(arguments[0]), arguments[1:] or ["fitted", "unfitted"]
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    pull, depth, slope = figure.subplots(1, 3)
    if "fitted" in parts:
        fitted(folder, pull, depth)
    if "unfitted" in parts:
        unfitted(folder, pull, depth, slope)
    if len(parts) == 2:
        pull.set(xlabel="slip", ylabel="pull / load", title="The smooth wheel")
        depth.set(xlabel="slip", ylabel="sinkage, mm", title="The smooth wheel")
        slope.set(xlabel="slip", ylabel="slope, degrees", title="The MGRU3 wheel")
        pull.legend()
        slope.legend()
        figure.savefig(ROOT / "docs/methods/wheels.png", dpi=80)
