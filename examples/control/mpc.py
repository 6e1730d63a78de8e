"""Swings the cart-pole up by model-predictive control, and holds it through a push."""

import math

import numpy as np

import chronofleet as cf

TASK = "chronofleet/CartPole-v0"
STEP = 0.05  # s
PUSH_TIME = 5.0  # s
PUSH = cf.Profile(profile="piecewise", times=[0, PUSH_TIME, PUSH_TIME + 0.1], values=[0, 0.5, 0])
# The task's reward is for the pole alone. The rest keeps the cart calm and on its track.
REWARD = (
    "reward - 0.06 * position^2 - 0.015 * observation[1]^2 - 0.003 * observation[3]^2"
    " - 100 * terminated"
)


def control(seed=0, seconds=8.0, **options):
    """A row for each step: the cart's position and speed, and the pole's angle and its rate."""
    world = {"start_angle": math.pi, "max_angle": 4, "push": PUSH}
    with (
        cf.make_env(TASK, parameters=world, control_step=STEP, substeps=5) as env,
        # Its model has a coarser step than the world, and knows nothing of the push.
        cf.MPC(
            TASK, reward=REWARD, parameters={"push": 0}, substeps=2, seed=seed, **options
        ) as mpc,
    ):
        env.reset(seed=seed)
        history = []
        for _ in range(round(seconds / STEP)):
            observation, _, terminated, _, _ = env.step(mpc.plan(env.save_state()))
            if terminated:
                raise RuntimeError("the cart ran off its track")
            history.append(observation)
    return np.array(history)


if __name__ == "__main__":
    tilt = abs(control()[:, 2])
    push = round(PUSH_TIME / STEP)
    print(f"up, within 0.2 rad, from {STEP * (np.flatnonzero(tilt[:push] > 0.2)[-1] + 2):.2f} s")
    print(f"the push tilts it by {tilt[push:].max():.2f} rad; it ends at {tilt[-1]:.3f} rad")
