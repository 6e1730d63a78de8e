"""16 quadrupeds: speed and memory against a bare loop, MuJoCo and a Ray actor each; and accuracy.

`./dev bench quadruped speed`, `accuracy` or `transfer` prints one part alone.
"""

import json
import multiprocessing
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

import chronofleet as cf
from tables import print_table, spread

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests/support"), str(ROOT / "examples/quadruped")]
TASK = "chronofleet/Quadruped-v0"
ROBOTS, WORKERS = 16, 2
STEPS, REPEATS, RAY_REPEATS = 160, 41, 5

FINE = (80, "nsc", "psor", 20)
# Substeps, contact, solver and iterations.
SETTINGS = [
    (4, "nsc", "psor", 8),
    (4, "nsc", "psor", 4),
    (4, "nsc", "psor", 50),
    (2, "nsc", "psor", 8),
    (10, "nsc", "psor", 8),
    (4, "nsc", "barzilai-borwein", 8),
    (4, "smc", "psor", 8),
    (10, "smc", "psor", 8),
]


def trot() -> NDArray[np.float32]:
    """One cycle of a trot that needs no feedback to stay up, at about 0.5 m/s."""
    phase = 2 * np.pi * (np.arange(16)[:, None] / 16 + [0, 0.5, 0.5, 0])
    fold = 3 * np.maximum(0, np.sin(phase)) - 1.4
    return np.stack([0 * fold, fold / 2 + 0.5, -fold], axis=-1).reshape(-1, 12).astype(np.float32)


@dataclass
class Runs:
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0
    reward: float = 0  # A second. It shows that both designs move alike.

    def time(self, step: Callable[[NDArray[np.float32]], tuple[Any, Any]]) -> None:
        cycle = np.repeat(trot()[:, None], ROBOTS, axis=1)
        start = time.perf_counter()
        results = [step(cycle[i % len(cycle)]) for i in range(STEPS)]
        self.seconds.append(time.perf_counter() - start)
        rewards, falls = zip(*results, strict=True)
        assert not np.any(falls)
        self.reward = 50 * float(np.mean(rewards[STEPS // 2 :]))


def megabytes_of_tree(process: Path = Path("/proc/self")) -> float:
    """Proportional set size, which counts a shared page once."""
    try:
        own = re.findall(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.MULTILINE)
        children = " ".join(file.read_text() for file in process.glob("task/*/children")).split()
    except OSError:
        return 0
    return sum(map(int, own)) / 1024 + sum(megabytes_of_tree(Path("/proc", c)) for c in children)


def bare_loop() -> float:
    command = [str(ROOT / ".dev/build/bench/quadruped_loop"), str(ROBOTS), str(STEPS)]
    return float(subprocess.check_output(command, input=" ".join(map(str, trot().flat)), text=True))


def bare_and_threads() -> tuple[Runs, Runs, Runs]:
    """In short turns, so that the machine's moods touch all alike."""
    bare, apart, ours = Runs(), Runs(), Runs()
    envs = cf.make_vec(TASK, ROBOTS, backend="threads", workers=WORKERS)
    with envs, ThreadPoolExecutor(WORKERS) as pool:
        for _ in range(REPEATS):
            bare.seconds.append(bare_loop())
            envs.reset(seed=0)
            ours.time(lambda actions: envs.step(actions)[1:3])
            loops = [pool.submit(bare_loop) for _ in range(WORKERS)]
            apart.seconds.append(1 / sum(1 / loop.result() for loop in loops))
        ours.megabytes = megabytes_of_tree()
    return bare, apart, ours


def alone_and_mujoco() -> tuple[Runs, Runs]:
    """Our whole step on one thread, and MuJoCo's physics alone, by turns."""
    import mujoco

    from in_mujoco import Quadruped

    ours, theirs, robots = Runs(), Runs(), [Quadruped() for _ in range(ROBOTS)]
    targets = Quadruped.STANCE + 0.25 * trot()
    with cf.make_vec(TASK, ROBOTS, workers=1) as envs:
        for _ in range(REPEATS):
            envs.reset(seed=0)
            ours.time(lambda actions: envs.step(actions)[1:3])
            for seed, robot in enumerate(robots):
                robot.reset(seed)
            start = time.perf_counter()
            for i in range(STEPS):
                for robot in robots:
                    robot.data.ctrl = targets[i % len(targets)]
                    mujoco.mj_step(robot.model, robot.data, 4)
            theirs.seconds.append(time.perf_counter() - start)
            assert all(robot.data.qpos[2] > 0.2 for robot in robots)
    return ours, theirs


def an_actor_each() -> Runs:
    from chronofleet._ray.start import private_ray

    theirs = Runs()
    # Ray is told of a core for each, or it would not start them all. Its warnings go to stdout.
    with redirect_stdout(sys.stderr), private_ray(cpus=ROBOTS):
        import ray

        from pychrono_quadruped import Quadruped

        actors: list[Any] = [ray.remote(Quadruped).remote() for _ in range(ROBOTS)]

        def step(actions: NDArray[np.float32]) -> tuple[Any, Any]:
            calls = [actor.step.remote(a) for actor, a in zip(actors, actions, strict=True)]
            _, rewards, falls = zip(*ray.get(calls), strict=True)
            return rewards, falls

        for _ in range(RAY_REPEATS):
            ray.get([actor.reset.remote() for actor in actors])
            theirs.time(step)
        theirs.megabytes = megabytes_of_tree()
    return theirs


def in_own_process(function: Callable[[], Any]) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function).result()


def speed() -> None:
    (bare, apart, ours), theirs = in_own_process(bare_and_threads), in_own_process(an_actor_each)
    alone, peer = in_own_process(alone_and_mujoco)

    def rate(runs: Runs) -> str:
        return spread([round(ROBOTS * STEPS / seconds) for seconds in runs.seconds], 6)

    print_table(
        ["design", "environment steps a second", "MB", "reward a second"],
        [
            ["MuJoCo, physics alone, 1 thread", rate(peer), "", ""],
            ["`threads`, 1 worker", rate(alone), "", f"{alone.reward:.3f}"],
            ["bare C++ loop, 1 thread", rate(bare), "", ""],
            [f"{WORKERS} bare loops at once, never waiting for each other", rate(apart), "", ""],
            [
                f"`threads`, {WORKERS} workers",
                rate(ours),
                f"{ours.megabytes:.0f}",
                f"{ours.reward:.3f}",
            ],
            [
                "PyChrono, a Ray actor each",
                rate(theirs),
                f"{theirs.megabytes:.0f}",
                f"{theirs.reward:.3f}",
            ],
        ],
    )
    over_bare = [a / b for a, b in zip(bare.seconds, ours.seconds, strict=True)]
    ceiling = [a / b for a, b in zip(bare.seconds, apart.seconds, strict=True)]
    over_actors = [seconds / median(ours.seconds) for seconds in theirs.seconds]
    cost = [a / b for a, b in zip(alone.seconds, peer.seconds, strict=True)]
    print_table(
        ["`threads`", "measured", "target"],
        [
            ["a step's cost over MuJoCo's, on 1 thread", spread(cost), "1.5"],
            ["speed over the bare loop", spread(over_bare), "1.85"],
            ["the same for the bare loops at once: the machine's limit", spread(ceiling), ""],
            ["speed over an actor each", spread(over_actors), "8"],
            ["share of its memory", f"{ours.megabytes / theirs.megabytes:.3f}", "0.1"],
        ],
    )


def after_random_actions(substeps: int, parameters: dict[str, Any]) -> tuple[NDArray[Any], float]:
    """The joints' angles after 0.3 s, before chaos takes over; and a step's CPU time."""
    parameters = parameters | {"max_tilt": 1.5}
    actions = np.random.default_rng(0).normal(0, 0.7, (15, ROBOTS, 12))
    seconds = []
    with cf.make_vec(TASK, ROBOTS, workers=1, substeps=substeps, parameters=parameters) as envs:
        for _ in range(5):
            envs.reset(seed=0)
            start = time.process_time()
            observations = [envs.step(batch)[0] for batch in actions]
            seconds.append((time.process_time() - start) / len(actions) / ROBOTS)
    return observations[-1][:, 9:21], median(seconds)


def trained_policy(substeps: int, parameters: dict[str, Any]) -> list[dict[str, float]]:
    command = [sys.executable, str(ROOT / "examples/quadruped/evaluate.py"), "--json"]
    command += [f"--substeps={substeps}", *(f"--set={n}={v}" for n, v in parameters.items())]
    return list(json.loads(subprocess.check_output(command)))


def accuracy() -> None:
    rows, fine = [], None
    for substeps, contact, solver, iterations in (FINE, *SETTINGS):
        parameters = {"contact": contact, "solver": solver, "iterations": iterations}
        angles, seconds = after_random_actions(substeps, parameters)
        fine = angles if fine is None else fine
        episodes = trained_policy(substeps, parameters)
        mean = {name: np.mean([episode[name] for episode in episodes]) for name in episodes[0]}
        rows.append(
            [
                f"{20 / substeps:g} ms, {contact}, {solver}, {iterations}",
                f"{1e6 * seconds:.0f}",
                f"{np.sqrt(np.mean((angles - fine) ** 2)):.4f}",
                f"{mean['survived']:.0%}",
                f"{mean['forward_speed']:.3f}",
                f"{mean['height']:.4f}",
                f"{1e3 * mean['sinkage']:.2f}",
            ]
        )
    header = ["step, contact, solver, iterations", "µs an action", "joint error, rad"]
    print_table([*header, "survived", "speed, m/s", "height, m", "sinkage, mm"], rows)


def transfer() -> None:
    from policy import TRAINED, Policy

    from in_mujoco import VARIANTS, Quadruped

    policy = Policy.load(TRAINED)
    own = np.mean([episode["forward_speed"] for episode in trained_policy(4, {})])
    rows = []
    for name, options in VARIANTS.items():
        speeds = np.array([Quadruped(**options).speed_with(policy, seed) for seed in range(10)])
        mean = np.nanmean(speeds)
        rows.append([name, str(np.isfinite(speeds).sum()), f"{mean:.3f}", f"{mean / own - 1:+.0%}"])
    print_table(["MuJoCo's settings", "survived, of 10", "speed, m/s", "against ours"], rows)


def main(arguments: list[str]) -> None:
    tables = {"speed": speed, "accuracy": accuracy, "transfer": transfer}
    for name in arguments or tables:
        tables[name]()
