"""Scores a policy's mean action on episodes that no training has seen."""

import json
from typing import Any

import numpy as np
from calibrated import soils
from options import TASK, add_policy, add_soil, count, parser_for, run
from policy import Policy

import chronofleet as cf

FIRST_SEED = 2_000_000_000
SETTLING_SECONDS = 2  # The start from a standstill is left out of the means.


def evaluate(
    policy: Policy, episodes: int, task: str = TASK, **options: Any
) -> list[dict[str, Any]]:
    """For each episode: whether it survived, its length, its reward, each measure's mean."""
    with cf.make_vec(task, episodes, **options) as envs:
        observations, _ = envs.reset(seed=FIRST_SEED)
        rate = envs.metadata["render_fps"]
        running, survived = np.ones(episodes, bool), np.zeros(episodes, bool)
        lengths, totals = np.zeros(episodes, int), np.zeros(episodes)
        history = []
        while running.any():
            observations, rewards, terminated, truncated, info = envs.step(policy(observations))
            history.append([info[name] for name in envs.measures])
            lengths += running
            totals += np.where(running, rewards, 0)
            survived |= running & truncated & ~terminated & ~info.get("diverged", np.False_)
            running &= ~(terminated | truncated)
    measures = np.array(history)
    settling, results = round(SETTLING_SECONDS * rate), []
    for episode, length in enumerate(lengths.tolist()):
        first = settling if length > settling else 0
        means = measures[first:length, :, episode].mean(axis=0).tolist()
        outcome = {
            "survived": bool(survived[episode]),
            "seconds": length / rate,
            "reward": totals[episode],
        }
        results.append(outcome | dict(zip(envs.measures, means, strict=True)))
    return results


def main() -> None:
    parser = parser_for(__doc__)
    add_policy(parser)
    add_soil(parser)
    parser.add_argument("--episodes", type=count, default=10, help="default: %(default)s")
    parser.add_argument("--seconds", type=count, default=20, help="each (default: %(default)s)")
    parser.add_argument("--substeps", type=count, help="physics steps an action")
    parser.add_argument("--json", action="store_true", help="print each episode's means")
    options = parser.parse_args()
    grounds = (
        soils(options.soil, options.episodes, FIRST_SEED)
        if options.soil
        else [{}] * options.episodes
    )
    with cf.make_vec(options.task) as envs:
        rate = envs.metadata["render_fps"]
    results = evaluate(
        options.policy,
        options.episodes,
        options.task,
        parameters=[ground | dict(options.set) for ground in grounds],
        substeps=options.substeps,
        max_episode_steps=round(rate * options.seconds),
    )
    if options.json:
        print(json.dumps(results))
        return
    label = f"survived {options.seconds} s"
    print(f"{label:16}{sum(result['survived'] for result in results)} of {len(results)}")
    units = {
        "reward": "an episode",
        "forward_speed": "m/s",
        "side_speed": "m/s",
        "yaw_rate": "rad/s",
        "tracking_error": "m/s",
    }
    for name, unit in units.items():
        values = [result[name] for result in results]
        print(f"{name:15}{np.mean(values):6.3f} {unit} ({min(values):.3f} to {max(values):.3f})")


if __name__ == "__main__":
    run(main)
