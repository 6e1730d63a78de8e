"""The soil's speed and memory, against its plain reference and against PySPH.

`./dev bench soil threads` measures only a second thread's gain, and `scm` the height field.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import pychrono as chrono

import chronofleet as cf
from chronofleet.soil import ScmTerrain, cylinder
from quadruped import TASK, megabytes_of_tree, trot
from tables import print_table, spread

ROOT = Path(__file__).resolve().parents[1]
REPEATS = 3
LAYERS = 25


def run(who: str, across: int, steps: int) -> tuple[float, float]:
    """Nanoseconds a particle-step, and bytes a particle."""
    command = [str(ROOT / ".dev/build/bench/soil_speed"), who, str(across), str(steps)]
    nanoseconds, size = map(float, subprocess.check_output(command).split())
    return nanoseconds, size


def pysph() -> float:
    """It is compiled as it is installed, so it gets an environment of its own, once."""
    python = ROOT / ".dev/pysph/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "pysph==1.0b2", "setuptools"],
        check=True,
        stdout=sys.stderr,
    )
    return float(subprocess.check_output([python, ROOT / "bench/pysph_block.py"]).split()[-1])


def threads() -> None:
    rows = []
    for across, steps in ((20, 400), (63, 40)):
        gains = [run("1", across, steps)[0] / run("2", across, steps)[0] for _ in range(5)]
        rows.append([f"{LAYERS * across**2:,}", spread(gains, 3)])
    print_table(["particles", "speed of 2 threads over 1"], rows)


def trotting(terrain: str) -> float:
    """Microseconds a robot's step."""
    robots, steps = 16, 160
    cycle = np.repeat(trot()[:, None], robots, axis=1)
    parameters = {"terrain": terrain, "max_tilt": 1}
    with cf.make_vec(TASK, robots, backend="threads", workers=1, parameters=parameters) as envs:
        envs.reset(seed=0)
        start = time.perf_counter()
        for step in range(steps):
            envs.step(cycle[step % len(cycle)])
        return 1e6 * (time.perf_counter() - start) / (robots * steps)


def megabytes_over_episodes() -> list[float]:
    """After 100, 1,000 and 10,000 episodes of 16 steps."""
    sizes, cycle = [], trot()
    with cf.make_env(TASK, parameters={"terrain": "scm", "max_tilt": 1}) as env:
        for episode in range(1, 10_001):
            env.reset(seed=episode)
            for action in cycle:
                env.step(action)
            if episode in (100, 1000, 10_000):
                sizes.append(megabytes_of_tree())
    return sizes


def rolling(spacing: float) -> list[float]:
    """A driven wheel in PyChrono, at steps of 1 ms: the cost of its first and 20th second."""
    system, wheel = chrono.ChSystemNSC(), chrono.ChBody()
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -9.81))
    wheel.SetMass(100)
    wheel.SetInertiaXX(chrono.ChVector3d(1e9, 1e9, 1e9))  # So that its spin stays.
    wheel.SetPos(chrono.ChVector3d(0, 0, 0.47))
    wheel.SetAngVelParent(chrono.ChVector3d(0, 2, 0))
    system.Add(wheel)
    terrain = ScmTerrain(spacing=spacing)
    terrain.add_body(wheel, cylinder(0.47, 0.25, rotation=chrono.QuatFromAngleX(np.pi / 2)))
    seconds = []
    for _ in range(20):
        start = time.perf_counter()
        for _ in range(1000):
            terrain.advance(1e-3, system)
            system.DoStepDynamics(1e-3)
        seconds.append(time.perf_counter() - start)
    return [seconds[0], seconds[-1]]


def height_field() -> None:
    rigid, soft = zip(*((trotting("flat"), trotting("scm")) for _ in range(11)), strict=True)
    ratios = [a / b for a, b in zip(soft, rigid, strict=True)]
    sizes = ", ".join(f"{size:.1f}" for size in megabytes_over_episodes())
    print_table(
        ["rigid, µs a step", "height field", "ratio", "MB after 100, 1,000 and 10,000 episodes"],
        [[spread(list(rigid), 3), spread(list(soft), 3), spread(ratios, 3), sizes]],
    )
    print_table(
        ["a wheel's spacing, m", "s for its first second", "for its 20th"],
        [[spacing, *(f"{s:.3f}" for s in rolling(spacing))] for spacing in (0.02, 0.01, 0.005)],
    )


def main(arguments: list[str]) -> None:
    if arguments == ["threads"]:
        threads()
        return
    height_field()
    if arguments == ["scm"]:
        return
    cases = {
        "plain reference, 1 thread": ("reference", 20, 15),
        "1 thread": ("1", 20, 400),
        "2 threads": ("2", 20, 400),
        "1 thread, larger": ("1", 63, 40),
        "2 threads, larger": ("2", 63, 40),
        "1 thread, largest": ("1", 200, 12),
    }
    runs = [{name: run(*case) for name, case in cases.items()} for _ in range(REPEATS)]
    times = {name: [each[name][0] for each in runs] for name in cases}
    rows = [
        [
            name,
            f"{LAYERS * across**2:,}",
            spread(times[name], 4),
            f"{1e3 / median(times[name]):.2f}",
            f"{runs[0][name][1]:.0f}",
        ]
        for name, (_, across, _) in cases.items()
    ]
    theirs = pysph()
    rows.append(["PySPH, 1 thread", "10,000", f"{theirs:.0f}", f"{1e3 / theirs:.2f}", ""])
    print_table(
        ["code", "particles", "ns a particle-step", "million a second", "bytes a particle"], rows
    )
