"""Tunes a servo's PID gains, and compares them with those of Ziegler and Nichols."""

import numpy as np
from servo import MAX_TORQUE, Servo

import chronofleet as cf

STEP = Servo.control_step
FILTER = 0.01  # s, on the derivative


def respond(gains, seed=0, **parameters):
    """A step to the target, and then a load. All gains get this controller and this motor."""
    target = (Servo.parameters | parameters)["target"]
    error_sum = integral = speed = 0.0
    angles, torques = [], []
    with cf.make_env(Servo, parameters=parameters) as env:
        angle = before = float(env.reset(seed=seed)[0][0])
        for _ in range(Servo.max_episode_steps):
            speed += (angle - before - speed * STEP) / (FILTER + STEP)
            error = target - angle
            torque = gains["kp"] * error + gains["ki"] * integral - gains["kd"] * speed
            if abs(torque) < MAX_TORQUE:  # Against wind-up.
                integral += error * STEP
            observation, reward, _, _, info = env.step([torque])
            before, angle = angle, float(observation[0])
            error_sum -= reward
            angles.append(info["angle"])
            torques.append(info["torque"])
    return {"error": error_sum, "angle": angles, "torque": torques}


def oscillation(gain):
    """The growth from peak to peak and the period under `kp` alone, far from the motor's limit."""
    target = 1e-4
    run = respond({"kp": gain, "ki": 0, "kd": 0}, target=target, load=0, noise=0)
    swing = np.array(run["angle"]) - target
    peaks = 1 + np.flatnonzero((swing[1:-1] > swing[:-2]) & (swing[1:-1] >= swing[2:]))
    if len(peaks) < 2:
        return 0, np.inf
    return swing[peaks[-1]] / swing[peaks[0]], STEP * np.diff(peaks).mean()


def ziegler_nichols():
    """Raises the gain until the loop swings steadily, and applies their rule (1942)."""
    low, high = 0, 1
    while oscillation(high)[0] < 1:
        low, high = high, 2 * high
    while high - low > 1e-3 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if oscillation(middle)[0] < 1 else (low, middle)
    kp, period = 0.6 * high, oscillation(high)[1]
    return {"kp": kp, "ki": kp / (period / 2), "kd": kp * period / 8}


def simulate(config, trial):
    return respond(config, trial.seed)


def tune(trials=60, **options):
    space = {
        "kp": cf.loguniform(1, 50),
        "ki": cf.loguniform(1, 300),
        "kd": cf.loguniform(0.05, 5),
    }
    return cf.optimize(simulate, space, objective="error", trials=trials, **options).best.params


if __name__ == "__main__":
    for name, gains in (("Ziegler-Nichols", ziegler_nichols()), ("tuned", tune())):
        listed = ", ".join(f"{key} {gain:.3g}" for key, gain in gains.items())
        print(f"{name}: {listed}; integrated error {respond(gains)['error']:.4f} rad s")
