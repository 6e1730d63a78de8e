"""Finds a gentle force, a function of time alone, that swings the cart-pole up and stops it."""

import math

import numpy as np

import chronofleet as cf

TASK = "chronofleet/CartPole-v0"
HANGING = {"start_angle": math.pi, "max_angle": 4, "max_position": 100, "reset_noise": 0}
MAX_FORCE = 10  # N
MAX_REACH = 2.2  # m, where the track ends at 2.4
DURATION = 2.0  # s
TIMES = np.arange(0.01, DURATION, 0.02)  # The middle of each step.


def simulate(config):
    force = config["force"](TIMES)
    with cf.make_env(TASK, parameters=HANGING) as env:
        env.reset(seed=0)
        position, speed, angle, spin = np.array([env.step([f / MAX_FORCE])[0] for f in force]).T
    angle = np.unwrap([math.pi, *angle])[1:]  # A jump from pi to -pi would mislead the search.
    return {
        "tilt": angle[-1],
        "spin": spin[-1],
        "speed": speed[-1],
        "overrun": max(abs(position).max() - MAX_REACH, 0),
        "force": force,
        "angle": angle,
        "position": position,
    }


def swing_up(trials=400, **options):
    """The cost is a sum of squares, which `estimate` minimises in fewer runs than `optimize`."""
    return cf.estimate(
        simulate,
        {"force": cf.spline(-MAX_FORCE, MAX_FORCE, knots=8, duration=DURATION)},
        targets={"tilt": 0, "spin": 0, "speed": 0, "overrun": 0, "force": np.zeros(len(TIMES))},
        # Each miss is divided by its sigma, so the end state counts far more than the effort.
        sigma={"tilt": 0.02, "spin": 0.08, "speed": 0.08, "overrun": 0.02, "force": 50},
        trials=trials,
        **options,
    ).best


if __name__ == "__main__":
    best = swing_up()
    print("force, N:", ", ".join(f"{knot:.2f}" for knot in best.params["force"]["values"]))
    end = simulate(best.params)
    print("at the end: {tilt:.3f} rad, {spin:.3f} rad/s, {speed:.3f} m/s".format(**end))
