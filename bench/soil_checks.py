"""The soil against laboratory laws. It writes docs/methods/soil-checks.png."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import chronofleet as cf
from chronofleet.soil import Soil, box, plane, sphere
from tables import print_table

ROOT = Path(__file__).resolve().parents[1]
RADIUS = 0.04 / math.sqrt(math.pi)  # The study's column, made round.
HEIGHTS = (0.025, 0.08)
SPACINGS = (0.005, 0.0025, 0.00125)
BALL, BED_DENSITY, FRICTION = 0.025, 1510, 0.3


def outputs(model: Any, fixed: dict[str, Any], cases: list[dict[str, Any]], name: str) -> list[Any]:
    folder = ROOT / ".dev/soil-checks" / name  # Kept, so that a run that was cut short goes on.
    result = cf.doe(model, fixed, cases=cases, out=folder, resume=True, progress=False)
    assert result.summary["counts"]["complete"] == len(cases)
    return [trial.outputs for trial in result.trials]


def runout_law(aspect: float) -> float:
    """Lube, Huppert, Sparks and Hallworth, J. Fluid Mech. 508, 2004. In first radii."""
    return 1 + (1.24 * aspect if aspect < 1.7 else 1.6 * math.sqrt(aspect))


def depth_law(density: float, fall: float) -> float:
    """Uehara, Ambroso, Ojha and Durian, Phys. Rev. Lett. 90, 2003. The drop includes the depth."""
    depth = 0.0
    for _ in range(30):
        depth = (
            0.14 / FRICTION * math.sqrt(density / BED_DENSITY) * math.cbrt(BALL**2 * (fall + depth))
        )
    return depth


def volume_of(pile: dict[str, Any]) -> float:
    return float(np.trapezoid(2 * np.pi * pile["radius"] * pile["profile"], pile["radius"]))


def columns(axes: Any) -> None:
    cases = [{"column_height": h, "spacing": s} for s in SPACINGS[::-1] for h in HEIGHTS[::-1]]
    fixed = {"shape": "round", "width": 2 * RADIUS, "frame_rate": 0}
    piles = outputs("column", fixed, cases, "columns")
    found = {tuple(case.values()): pile for case, pile in zip(cases, piles, strict=True)}
    rows = []
    for height in HEIGHTS:
        law = RADIUS * runout_law(height / RADIUS)
        runouts = [found[height, spacing]["runout"] for spacing in SPACINGS]
        volumes = [volume_of(found[height, s]) / (math.pi * RADIUS**2 * height) for s in SPACINGS]
        rows.append(
            [
                f"{height / RADIUS:.2f}",
                *(f"{1e3 * r:.1f}" for r in [*runouts, law]),
                f"{runouts[-1] / law - 1:+.0%}",
                ", ".join(f"{volume:.2f}" for volume in volumes),
            ]
        )
        (line,) = axes.plot(
            [1e3 * s for s in SPACINGS],
            [1e3 * r for r in runouts],
            "o-",
            label=f"height / radius {rows[-1][0]}",
        )
        axes.axhline(1e3 * law, color=line.get_color(), linestyle="--")
        axes.axhspan(850 * law, 1150 * law, color=line.get_color(), alpha=0.1)
    axes.set(
        xlabel="spacing, mm", ylabel="run-out, mm", xlim=(0, 5.3), title="Column, and the law ±15%"
    )
    axes.legend(loc="center left")
    print_table(
        [
            "height / radius",
            *(f"{1e3 * s:g} mm" for s in SPACINGS),
            "law",
            "finest against law",
            "volume over the column's",
        ],
        rows,
    )


def dropped_ball(config: dict[str, float]) -> dict[str, float]:
    import pychrono as chrono

    width, depth, step = 0.1, 0.07, 1e-4
    material = {
        "rheology": "mu_i",
        "rho": BED_DENSITY,
        "E": 1e6,
        "mu_s": FRICTION,
        "mu_2": 0.42,
        "i_0": 0.04,
    }
    soil = Soil(spacing=config["spacing"], material=material, period=(width, width))
    soil.add_wall(plane((0, 0, -depth)))
    soil.fill(box((width, width, depth), (0, 0, -depth / 2)))
    system = chrono.ChSystemNSC()
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -9.81))
    ball = chrono.ChBodyEasySphere(BALL / 2, config["density"], False, False)
    ball.SetPos(chrono.ChVector3d(0, 0, BALL / 2))
    ball.SetPosDt(chrono.ChVector3d(0, 0, -math.sqrt(2 * 9.81 * config["fall"])))
    system.Add(ball)
    soil.add_body(ball, sphere(BALL / 2))
    while system.GetChTime() < 0.08:
        soil.advance(step, system)
        system.DoStepDynamics(step)
    return {"depth": BALL / 2 - ball.GetPos().z}


def balls(axes: Any) -> None:
    cases = [
        {"density": density, "fall": fall} for density in (700, 2200) for fall in (0.05, 0.1, 0.2)
    ]
    depths = [
        1e3 * run["depth"] for run in outputs(dropped_ball, {"spacing": 0.0025}, cases, "balls")
    ]
    laws = [1e3 * depth_law(**case) for case in cases]
    axes.plot([0, 35], [0, 35], "k--")
    axes.fill_between([0, 35], [0, 28], [0, 42], color="k", alpha=0.07)
    axes.plot(laws[:3], depths[:3], "o", label="700 kg/m³")
    axes.plot(laws[3:], depths[3:], "s", label="2200 kg/m³")
    axes.set(
        xlabel="depth by the law, mm",
        ylabel="depth, mm",
        xlim=(0, 35),
        ylim=(0, 35),
        title="Dropped ball, and the law ±20%",
    )
    axes.legend()
    print_table(
        ["ball, kg/m³", "fall, m", "depth, mm", "law, mm", "against law"],
        [
            [*case.values(), f"{depth:.1f}", f"{law:.1f}", f"{depth / law - 1:+.0%}"]
            for case, depth, law in zip(cases, depths, laws, strict=True)
        ],
    )


def landings() -> None:
    cases: list[dict[str, Any]] = [{"terrain": "rigid"}]
    cases += [{"terrain": "soil", "soil_ocr": ocr} for ocr in (100, 20, 5, 1)]
    names = {
        "sinkage": "{:.3f}",
        "stroke": "{:.3f}",
        "peak_accel": "{:.1f}",
        "energy_lost": "{:.0f}",
        "energy_soil": "{:.0f}",
        "energy_absorbed": "{:.0f}",
    }
    runs = outputs("lander", {"fy": 15000, "duration": 0.3}, cases, "landings")
    print_table(
        ["`soil_ocr`", *(f"`{name}`" for name in names)],
        [
            [
                case.get("soil_ocr", "rigid"),
                *(form.format(run[name]) for name, form in names.items()),
            ]
            for case, run in zip(cases, runs, strict=True)
        ],
    )


def parameters() -> None:
    ranges = {"mu_s": (0.4, 1.2), "lambda": (0.02, 0.1), "kappa": (0.005, 0.03), "nu": (0.2, 0.45)}
    ranges |= {"E": (5e5, 5e6), "rho": (1520, 1780)}
    rows = []
    for name, ends in ranges.items():
        fixed = {"spacing": 0.004, "frame_rate": 0}
        piles = outputs("column", fixed, [{name: end} for end in ends], name)
        both = [
            [f"{end:g}" for end in ends],
            *([f"{1e3 * pile[key]:.0f}" for pile in piles] for key in ("runout", "height")),
            [f"{volume_of(pile) / (0.04**2 * 0.08):.2f}" for pile in piles],
        ]
        rows.append([f"`{name}`", *map(" to ".join, both)])
    print_table(["parameter", "range", "`runout`, mm", "`height`, mm", "volume ratio"], rows)


def main(arguments: list[str]) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    parameters()
    landings()
    balls(right)
    columns(left)
    figure.savefig(ROOT / "docs/methods/soil-checks.png", dpi=90)
