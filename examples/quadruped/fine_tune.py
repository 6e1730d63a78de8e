"""Fine-tunes a policy on soil, or on whatever --set describes."""

import argparse
import math
from pathlib import Path
from typing import Any

import torch
from calibrated import soils
from options import TASK, add_soil, count, parser_for, policy_file, run
from policy import TRAINED, Policy
from ppo import ROLLOUT, adopt, is_symmetric, make_runner
from train import course_of, curriculum
from training import Training, add_options

import chronofleet as cf

SHORT_ROLLOUT = 512  # Steps on soil are dear, so each update makes do with fewer.
EPISODE = 200  # Steps. A robot that has dug itself in has little more to teach.
CRITIC_ALONE = 1024  # Steps on the new ground before the actor may change.
ACTOR_RATE, CRITIC_RATE = 1e-4, 1e-3
NOISE = 0.5


def make_tuner(env: Any, task: str, rollout: int) -> Any:
    """A runner whose actor stays as it is until the optimiser's first group is given a rate."""
    runner = make_runner(env, rollout, NOISE, is_symmetric(task), schedule="fixed", entropy_coef=0)
    actor, critic = runner.alg.actor, runner.alg.critic
    actor.obs_normalizer.until = 0  # A new scaling would be a new policy.
    runner.alg.optimizer = torch.optim.Adam(
        [{"params": actor.parameters(), "lr": 0}, {"params": critic.parameters()}], CRITIC_RATE
    )
    return runner


def warm_up(policy: Policy, options: argparse.Namespace) -> dict[str, Any]:
    """A policy.npz has no critic, and an untaught one would lead the actor astray. This teaches
    one on rigid ground, where steps cost almost nothing."""
    course = course_of(options.task)
    easy = course | curriculum(course, 0)
    with cf.make_vec(options.task, 64, workers=options.workers, parameters=easy) as envs:
        runner = make_tuner(cf.rl.RslRlVecEnv(envs, seed=options.seed), options.task, ROLLOUT)
        # With no scaling yet, the actor can play. The critic finds one meanwhile.
        adopt(runner, policy)
        runner.learn(math.ceil(options.warm_up / ROLLOUT))
        # Adam moves all weights alike, which is only wise if all inputs are of a size.
        scaling, seen = runner.alg.actor.obs_normalizer, runner.alg.critic.obs_normalizer
        for name in ("_mean", "_var", "_std"):
            own = scaling.get_buffer(name)
            own.copy_(seen.get_buffer(name)[:, : own.shape[1]])
        adopt(runner, policy)
        for parameter in runner.alg.actor.parameters():
            runner.alg.optimizer.state.pop(parameter, None)
        return runner.alg.save()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "policy",
        type=lambda text: str(Path(text).resolve()),
        nargs="?",
        default=str(TRAINED),
        help="a policy.npz (default: the one that comes with the example)",
    )
    add_options(parser, "runs/quadruped-soil", steps=14_336, num_envs=8)
    parser.add_argument(
        "--warm-up",
        type=count,
        default=60_000,
        help="steps on rigid ground that teach the critic first (default: %(default)s)",
    )
    add_soil(parser)
    if parser.parse_args().soil:  # A height field is cheap enough to learn on at length.
        parser.set_defaults(steps=1_000_000, num_envs=64)
    training = Training(parser)
    options = training.options
    built_in = options.task == TASK  # A robot file keeps its own rewards and limits.
    if options.soil:
        lenient = {"max_tilt": 0.2} if built_in else {}
        env = training.make_env(course_of(options.task) | {"terrain": "scm"} | lenient)
    else:
        trotting = {"reset_noise": 0.1, "trot_reward": 1} if built_in else {}
        env = training.make_env({"terrain": "soil"} | trotting, max_episode_steps=EPISODE)
    rollout = ROLLOUT if options.soil else SHORT_ROLLOUT
    runner = make_tuner(env, options.task, min(rollout, options.steps))
    if training.learner is None:
        try:
            training.learner = warm_up(policy_file(options.policy), options)
        except argparse.ArgumentTypeError as error:
            parser.error(str(error))

    def before_update() -> None:
        alone, rate = (
            (CRITIC_ALONE, ACTOR_RATE) if not options.soil else (10 * ROLLOUT, 3 * ACTOR_RATE)
        )
        runner.alg.optimizer.param_groups[0]["lr"] = rate if training.steps >= alone else 0
        if options.soil:
            grounds = soils(options.soil, env.num_envs, training.steps)
            env.envs.set_parameters([ground | dict(options.set) for ground in grounds])

    training.run(runner, before_update)


if __name__ == "__main__":
    run(main)
