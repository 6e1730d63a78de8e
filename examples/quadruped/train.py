"""Trains a quadruped to trot at a commanded velocity, with RSL-RL's PPO."""

from typing import Any

from options import parser_for, run
from ppo import is_symmetric, make_runner
from training import Training, add_options

import chronofleet as cf


def varied(task: str) -> dict[str, Any]:
    """Drawn anew for each episode. No simulator, and no real robot, is quite like this one."""
    with cf.make_vec(task) as envs:
        own = envs.default_parameters
    factors = {
        "stiffness": (0.9, 1.1),
        "damping": (0.8, 1.2),
        "armature": (0.8, 1.4),
        "delay": (0.65, 1.35),
    }
    return {
        "command_x": cf.uniform(0, 1),
        "command_y": cf.uniform(-0.2, 0.2),
        "command_yaw": cf.uniform(-0.5, 0.5),
        "terrain": cf.choice(["flat", "rough"]),
        "reset_noise": 0.1,
        "trot_reward": 1,
        "friction": cf.uniform(0.5, 1.3),
        "contact": cf.choice(["nsc", "smc"]),
        "contact_stiffness": cf.loguniform(5e3, 1e5),
        "payload": cf.uniform(0, 1),
        "observation_noise": 1,
    } | {
        name: cf.uniform(low * own[name], high * own[name])
        for name, (low, high) in factors.items()
        if own[name] and not isinstance(own[name], list)
    }


# Feet that lift, and do not scuff, depend little on how contact is modelled.
POLISH = {
    "foot_drag_reward": -0.2,
    "foot_slip_reward": -0.3,
    "air_time_reward": 0.5,
    "precision_reward": 0.5,
    "push_speed": 0.3,
}


def curriculum(steps: float) -> dict[str, float]:
    """A beginner may stumble and carry on. By the end the limit is tighter than the task's own.

    The gait is polished only once there is one, or the robot would learn to stand still.
    """
    polish = min(max(steps / 500_000 - 0.8, 0), 1)
    tilt = {"max_tilt": 0.35 - 0.2 * min(steps / 500_000, 1)}
    return tilt | {name: polish * weight for name, weight in POLISH.items()}


def main() -> None:
    parser = parser_for(__doc__)
    add_options(parser, "runs/quadruped", steps=3_000_000, num_envs=64)
    training = Training(parser)
    env = training.make_env(varied(training.options.task) | curriculum(training.steps))
    given = dict(training.options.set)
    runner = make_runner(env, mirror=is_symmetric(training.options.task))
    training.run(runner, lambda: env.envs.set_parameters(curriculum(training.steps) | given))


if __name__ == "__main__":
    run(main)
