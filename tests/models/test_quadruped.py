import numpy as np
import pytest

import chronofleet as cf

TASK = "chronofleet/Quadruped-v0"
MASS = 15.017  # kg, the sum of the published links.
HIPS, THIGHS, CALVES = (np.arange(first, 12, 3) for first in range(3))


def play(actions, robots=1, seed=0, substeps=None, **parameters):
    """The observations, rewards and measures, by step and then by robot. No robot may fall."""
    with cf.make_vec(TASK, robots, workers=1, substeps=substeps, parameters=parameters) as envs:
        envs.reset(seed=seed)
        steps = []
        for action in actions:
            observed, reward, terminated, _, info = envs.step(np.broadcast_to(action, (robots, 12)))
            assert not terminated.any()
            steps.append({name: info[name] for name in envs.measures})
            steps[-1] |= {"observed": observed, "reward": reward}
    return {name: np.array([step[name] for step in steps]) for name in steps[0]}


def still(steps):
    return np.zeros((steps, 12))


@pytest.mark.parametrize(
    ("parameters", "mass"),
    [({}, MASS), ({"payload": 1.5}, MASS + 1.5), ({"terrain": "rough", "max_tilt": 0.4}, MASS)],
)
def test_standing_feet_carry_the_weight_and_do_not_sink(parameters, mass):
    standing = play(still(300), robots=3, reset_noise=0, **parameters)
    assert standing["foot_force"][-50:] == pytest.approx(9.81 * mass, rel=0.02)
    assert standing["sinkage"].max() < 5e-4


def test_each_servo_is_a_spring_of_20_newton_metres_a_radian():
    standing = play(still(400), reset_noise=0)
    assert standing["torque"][-1, 0] == pytest.approx(
        20 * np.abs(standing["observed"][-1, 0, 9:21]).max(), rel=0.005
    )
    assert standing["height"][-1, 0] == pytest.approx(
        0.283, abs=0.003
    )  # As with Bullet and motors.


def test_a_motor_gives_no_more_than_its_limit():
    kick = still(2)
    kick[:, THIGHS] = 6  # The servo asks for 30 N m.
    assert play(kick, substeps=1, reset_noise=0, max_tilt=1.5)["torque"].max() == 23.7


@pytest.mark.parametrize(("iterations", "overshoot"), [(8, 0.05), (200, 0.001)])
def test_knees_stay_in_their_range_under_wild_actions(iterations, overshoot):
    parameters = {"max_tilt": 1.5, "iterations": iterations}
    with cf.make_vec(TASK, 32, workers=1, parameters=parameters) as envs:
        envs.reset(seed=0)
        actions = np.random.default_rng(0).choice([-6, 6], (30, 32, 12)).repeat(5, axis=0)
        knees = np.array([envs.step(batch)[0][:, 9 + CALVES] for batch in actions]) - 1.5
    assert (knees.min(), knees.max()) == pytest.approx((-2.7227, -0.83776), abs=overshoot)


def test_feet_slide_apart_on_ice_alone():
    splay = still(25)
    splay[:, HIPS] = [-1, 1, -1, 1]
    ice, rubber = (
        np.abs(play(splay, friction=friction, reset_noise=0)["observed"][-1, 0, 9 + HIPS]).mean()
        for friction in (0.02, 0.9)
    )
    assert ice > 0.25 > 0.1 > rubber


def test_an_action_moves_its_own_joint_one_step_late():
    idle = play(still(3), reset_noise=0, friction=0)["observed"][:, 0]
    moved = play([-2 * np.eye(12)] * 3, robots=12, reset_noise=0, friction=0)["observed"]
    assert np.array_equal(moved[0, :, 33:], -2 * np.eye(12))
    assert (moved[0, :, :33] == idle[0, :33]).all()
    # The links are coupled, but each joint responds most to its own action.
    assert (moved[1, :, 21:33] - idle[1, 21:33]).argmin(axis=0).tolist() == list(range(12))


@pytest.mark.parametrize(("leg", "x", "y"), [(0, 1, -1), (1, 1, 1), (2, -1, -1), (3, -1, 1)])
def test_the_trunk_leans_towards_a_folded_leg(leg, x, y):
    folding = still(15)
    folding[:, CALVES[leg]], folding[:, THIGHS[leg]] = -2, 1
    down, level = (
        play(actions, reset_noise=0, max_tilt=1)["observed"][-1, 0, 3:6]
        for actions in (folding, still(15))
    )
    assert np.sign(down - level)[:2].tolist() == [x, y]


def test_the_reward_is_the_documented_sum():
    actions = np.random.default_rng(0).normal(0, 0.5, (10, 12))
    run = play(actions, command_x=0.3, command_y=-0.2, command_yaw=0.4, max_tilt=1)
    last = {name: values[-1, 0] for name, values in run.items()}
    assert last["observed"][6:9] == pytest.approx([0.6, -0.4, 0.1])
    assert last["observed"][2] == pytest.approx(last["yaw_rate"] / 4)
    terms = [
        np.exp(-((last["forward_speed"] - 0.3) ** 2 + (last["side_speed"] + 0.2) ** 2) / 0.25),
        0.2 * np.exp(-((last["yaw_rate"] - 0.4) ** 2) / 0.25),
        -(last["vertical_speed"] ** 2),
        -50 * (last["height"] - 0.3) ** 2,
        -0.005 * np.sum((actions[-1] - actions[-2]) ** 2),
        -0.1 * np.abs(last["observed"][9:21]).sum(),
    ]
    assert last["reward"] == pytest.approx(0.02 * sum(terms), abs=1e-8)


def test_rough_ground_is_new_at_each_reset():
    tilts = {
        terrain: play(still(30), 4, reset_noise=0, max_tilt=1, terrain=terrain)["tilt"][-1]
        for terrain in ("flat", "rough")
    }
    assert (len(set(tilts["flat"])), len(set(tilts["rough"]))) == (1, 4)


def test_the_default_step_is_close_to_a_fine_one_and_converges():
    actions = np.random.default_rng(0).normal(0, 0.5, (15, 8, 12))
    default, halved, fine = (
        play(actions, 8, max_tilt=1.5, **settings)["observed"][-1, :, 9:21]
        for settings in ({}, {"substeps": 8}, {"substeps": 80, "iterations": 20})
    )
    error, smaller = (np.sqrt(np.mean((angles - fine) ** 2)) for angles in (default, halved))
    assert error < 0.015 < fine.std() / 10
    assert smaller < 0.7 * error  # The method is of first order.


def last_infos(action, **parameters):
    """Of the step before the fall, and of the fall."""
    with cf.make_vec(TASK, parameters=parameters | {"reset_noise": 0}) as envs:
        envs.reset(seed=0)
        steps = [envs.step([action]) for _ in range(100)]
    fall = [terminated[0] for _, _, terminated, _, _ in steps].index(True)
    return steps[fall - 1][4], steps[fall][4]


def test_a_tilt_of_10_degrees_ends_the_episode():
    before, after = last_infos([0, 1, -3] * 2 + [0, 0, 0] * 2)
    assert before["tilt"] <= np.radians(10) < after["tilt"]


def test_kneeling_ends_the_episode():
    _, after = last_infos([0, -2, -4] * 4, max_tilt=1.5)
    assert after["tilt"] < 1 and 0.1 < after["height"] < 0.25
