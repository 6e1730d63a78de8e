"""What training and fine-tuning share: their options, and a loop that can stop and resume."""

import argparse
import math
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from options import count
from ppo import policy_of
from progress import Row, draw_curve, write_table
from torch.utils.tensorboard import SummaryWriter

import chronofleet as cf

SECONDS_BETWEEN_CHECKPOINTS = 10
SECONDS_BETWEEN_REPORTS = 3
# A resumed training keeps its options. It may change these, and must not change the others.
FREE = ("steps", "num_envs")
NOT_KEPT = ("out", "resume", "max_time", "workers")


class TalliedEnv(cf.rl.RslRlVecEnv):
    """Keeps the means of each rollout."""

    def __init__(self, envs: Any, seed: int) -> None:
        super().__init__(envs, seed=seed)
        self.sums: Counter[str] = Counter()

    def step(self, actions: torch.Tensor) -> Any:
        observations, rewards, dones, extras = super().step(actions)
        rate = self.envs.metadata["render_fps"]
        self.sums.update(
            batches=1,
            reward=rate * rewards.mean().item(),
            tracking_error=extras["log"]["Measures/tracking_error"],
            falls=60 * rate * (dones.sum() - extras["time_outs"].sum()).item() / self.num_envs,
        )
        return observations, rewards, dones, extras

    def take_tally(self) -> tuple[int, Row]:
        """The steps since the last call, and their means."""
        sums, self.sums = self.sums, Counter()
        batches = sums.pop("batches")
        return batches * self.num_envs, {name: total / batches for name, total in sums.items()}


def add_options(parser: argparse.ArgumentParser, out: str, steps: int, num_envs: int) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=Path(out), help="default: %(default)s")
    add("--resume", action="store_true", help="start, or continue from the checkpoint in --out")
    add("--steps", type=count, default=steps, help="in all (default: %(default)s)")
    add("--max-time", type=float, default=math.inf, help="seconds; then stop, resumably")
    add("--num-envs", type=count, default=num_envs, help="default: %(default)s")
    add("--workers", type=count, help="default: one a core")
    add("--seed", type=int, default=0, help="default: %(default)s")


def kept(options: argparse.Namespace) -> dict[str, Any]:
    values = {name: value for name, value in vars(options).items() if name not in NOT_KEPT}
    return values | {"set": sorted(dict(options.set).items())}


def resumed_options(parser: argparse.ArgumentParser, before: dict[str, Any]) -> argparse.Namespace:
    """The command line's options, with those that the training had in place of the defaults."""
    if ("policy" in before) != ("policy" in kept(parser.parse_args())):
        other = "fine_tune.py" if "policy" in before else "train.py"
        raise cf.InputError(f"--resume: {other} began this training. Resume with that.")
    if "task" not in before:
        raise cf.InputError(
            "--resume: that training was of the robot's former physics. Start anew."
        )
    parser.set_defaults(**before)
    options = parser.parse_args()
    for name, value in kept(options).items():
        if name in FREE or value == before[name]:
            continue
        had = before[name]
        if name == "set":
            had = " ".join(f"{key}={setting}" for key, setting in had) or "nothing"
        option = name if name == "policy" else "--" + name.replace("_", "-")
        raise cf.InputError(
            f"{option}: the training in {options.out} has {had}, and --resume cannot change that. "
            f"Leave it out, or give {options.out / 'policy.npz'} to fine_tune.py with a new --out."
        )
    return options


class Training:
    """The one in --out: new, or as its checkpoint left it."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self.options = parser.parse_args()
        self.folder: Path = self.options.out
        self.rows: list[Row] = []
        self.learner: dict[str, Any] | None = None
        if (self.folder / "checkpoint.pt").exists():
            if not self.options.resume:
                raise cf.InputError(
                    f"{self.folder} has a training in it. Add --resume, or change --out."
                )
            saved = torch.load(self.folder / "checkpoint.pt", weights_only=True)
            self.rows, self.learner = saved["rows"], saved["learner"]
            self.options = resumed_options(parser, saved.get("options", {}))
        # PyTorch's idle threads spin, and would take the cores from the physics.
        torch.set_num_threads(1)
        torch.manual_seed(self.options.seed + self.steps)

    @property
    def steps(self) -> int:
        return int(self.rows[-1]["steps"]) if self.rows else 0

    @property
    def seconds(self) -> float:
        return self.rows[-1]["seconds"] if self.rows else 0

    def make_env(self, parameters: dict[str, Any], **more: Any) -> TalliedEnv:
        options = self.options
        parameters = parameters | dict(options.set)
        envs = cf.make_vec(
            options.task, options.num_envs, workers=options.workers, parameters=parameters, **more
        )
        # A resumed training meets new episodes.
        env = TalliedEnv(envs, options.seed * 2**32 + self.steps)
        env.episode_length_buf = torch.randint(env.max_episode_length, [env.num_envs])
        return env

    def run(self, runner: Any, before_update: Callable[[], None]) -> None:
        """Learns until the steps or the time are used up, or Ctrl-C, and then exits."""
        if self.learner:
            runner.alg.load(self.learner, None, strict=True)
        interrupted = threading.Event()
        signal.signal(signal.SIGINT, lambda *_: interrupted.set())
        deadline = self.seconds + self.options.max_time
        saved, reported = self.seconds, -math.inf
        ending = self.steps >= self.options.steps
        with runner.env.envs, SummaryWriter(self.folder, purge_step=self.steps + 1) as board:
            while not ending:
                before_update()
                row = self.learn_once(runner)
                for name in ("reward", "tracking_error", "falls"):
                    board.add_scalar(name, row[name], self.steps)
                board.add_scalar("action_noise", runner.alg.actor.output_std.mean(), self.steps)
                ending = (
                    interrupted.is_set()
                    or self.seconds >= deadline
                    or self.steps >= self.options.steps
                )
                if ending or self.seconds > saved + SECONDS_BETWEEN_CHECKPOINTS:
                    self.save(runner)
                    saved = self.seconds
                if ending or self.seconds > reported + SECONDS_BETWEEN_REPORTS:
                    print(
                        "{steps:>10,} steps {seconds:5.0f} s   reward {reward:5.2f}/s   "
                        "error {tracking_error:.3f} m/s   {falls:4.1f} falls/min".format_map(row),
                        file=sys.stderr,
                    )
                    reported = self.seconds
        draw_curve(self.rows, self.folder / "learning-curve.png")
        print(self.folder / "policy.npz")
        if self.steps < self.options.steps:
            print("Stopped early. Add --resume to continue.", file=sys.stderr)
        sys.exit(130 if interrupted.is_set() else 0)

    def learn_once(self, runner: Any) -> Row:
        start = time.perf_counter()
        runner.learn(1)
        steps, means = runner.env.take_tally()
        seconds = self.seconds + time.perf_counter() - start
        self.rows.append({"steps": self.steps + steps, "seconds": seconds, **means})
        return self.rows[-1]

    def save(self, runner: Any) -> None:
        state = {"learner": runner.alg.save(), "rows": self.rows, "options": kept(self.options)}
        # Renamed into place, so that a kill never leaves half a checkpoint.
        torch.save(state, self.folder / "checkpoint.part")
        (self.folder / "checkpoint.part").replace(self.folder / "checkpoint.pt")
        policy_of(runner).save(self.folder / "policy.npz")
        write_table(self.rows, self.folder / "progress.csv")
