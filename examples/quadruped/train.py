"""Trains a quadruped to trot at a commanded velocity, with RSL-RL's PPO."""

from typing import Any

from options import TASK, parser_for, run
from ppo import is_symmetric, make_runner
from training import Training, add_options

import chronofleet as cf

# Only for the built-in quadruped. A robot file says all this for itself.
COURSE = {
    "command_x": cf.uniform(0, 1),
    "command_y": cf.uniform(-0.2, 0.2),
    "command_yaw": cf.uniform(-0.5, 0.5),
    "terrain": cf.choice(["flat", "rough"]),
    "reset_noise": 0.1,
    "trot_reward": 1,
    "contact": cf.choice(["nsc", "smc"]),
    "contact_stiffness": cf.loguniform(5e3, 1e5),
    "payload": cf.uniform(0, 1),
    "observation_noise": 1,
    "max_tilt": 0.15,
    # Feet that lift, and do not scuff, depend little on how contact is modelled.
    "foot_drag_reward": -0.2,
    "foot_slip_reward": -0.3,
    "air_time_reward": 0.5,
    "precision_reward": 0.5,
    "push_speed": 0.3,
}
# No simulator, and no real robot, is quite like this one, so each episode draws these factors.
FACTORS = {
    "friction": (0.55, 1.45),
    "stiffness": (0.9, 1.1),
    "damping": (0.8, 1.2),
    "armature": (0.8, 1.4),
    "delay": (0.65, 1.35),
}
POLISH = (
    "foot_drag_reward",
    "foot_slip_reward",
    "air_time_reward",
    "precision_reward",
    "push_speed",
)


def course_of(task: str) -> dict[str, Any]:
    """The parameters at the end of a training."""
    with cf.make_vec(task) as envs:
        own = envs.default_parameters | (COURSE if task == TASK else {})
    return own | {
        name: cf.uniform(low * own[name], high * own[name])
        for name, (low, high) in FACTORS.items()
        if isinstance(own[name], float) and own[name]
    }


def curriculum(course: dict[str, Any], steps: float) -> dict[str, float]:
    """A beginner may stumble and carry on. The gait is polished only once there is one, or the
    robot would learn to stand still. A parameter that has a range keeps it."""
    progress = steps / 500_000
    shares = dict.fromkeys(POLISH, min(max(progress - 0.8, 0), 1))
    single = {name: value for name, value in course.items() if isinstance(value, float)}
    eased = {name: share * single[name] for name, share in shares.items() if name in single}
    if "max_tilt" in single:
        eased["max_tilt"] = single["max_tilt"] + 0.2 * max(1 - progress, 0)
    return eased


def main() -> None:
    parser = parser_for(__doc__)
    add_options(parser, "runs/quadruped", steps=3_000_000, num_envs=64)
    training = Training(parser)
    course = course_of(training.options.task)
    env = training.make_env(course | curriculum(course, training.steps))
    given = dict(training.options.set)
    runner = make_runner(env, mirror=is_symmetric(training.options.task))
    training.run(
        runner, lambda: env.envs.set_parameters(curriculum(course, training.steps) | given)
    )


if __name__ == "__main__":
    run(main)
