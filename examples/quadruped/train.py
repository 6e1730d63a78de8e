"""Trains the quadruped to trot at a commanded velocity, with RSL-RL's PPO."""

from options import parser_for, run
from ppo import make_runner
from training import Training, add_options

import chronofleet as cf

# Drawn anew for each episode.
PARAMETERS = {
    "command_x": cf.uniform(0, 1),
    "command_y": cf.uniform(-0.2, 0.2),
    "command_yaw": cf.uniform(-0.5, 0.5),
    "terrain": cf.choice(["flat", "rough"]),
    "reset_noise": 0.1,
    "trot_reward": 1,
}


def curriculum(steps: float) -> dict[str, float]:
    """A beginner may stumble and carry on. By the end the limit is tighter than the task's own."""
    return {"max_tilt": 0.35 - 0.2 * min(steps / 500_000, 1)}


def main() -> None:
    parser = parser_for(__doc__)
    add_options(parser, "runs/quadruped", steps=1_600_000, num_envs=64)
    training = Training(parser)
    env = training.make_env(PARAMETERS | curriculum(training.steps))
    given = dict(training.options.set)
    training.run(
        make_runner(env), lambda: env.envs.set_parameters(curriculum(training.steps) | given)
    )


if __name__ == "__main__":
    run(main)
