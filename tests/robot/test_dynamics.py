"""Robots' physics against MuJoCo and closed forms."""

import math
from pathlib import Path

import mujoco
import numpy as np
import pytest

import chronofleet as cf
import in_mujoco
from harness import ROOT
from in_mujoco import PUBLISHED
from urdf_parts import joint, link, lump, pendulum, robot, twisted, write_robot

URDFS = {
    "go2": PUBLISHED / "go2_description/urdf/go2.urdf",
    "anymal": PUBLISHED / "anymal_c_simple_description/urdf/anymal.urdf",
    "solo": PUBLISHED / "solo_description/robots/solo12.urdf",
    "ur5": PUBLISHED / "ur_description/urdf/ur5_robot.urdf",
}
STATE = ["joint_positions", "joint_velocities", "orientation", "angular_velocity"]


@pytest.mark.parametrize("floats", [False, True])
@pytest.mark.parametrize("name", [*URDFS, "twisted"])
def test_accelerations_in_free_flight_are_mujocos(name, floats):
    urdf = URDFS.get(name, Path("twisted.urdf"))
    Path("twisted.urdf").write_text(twisted())
    if floats and name == "ur5":
        urdf = Path("arm.urdf")
        urdf.write_text(URDFS[name].read_text().replace('"world"', '"stand"'))
    peer = in_mujoco.load(urdf, floats=floats, armature=0.01)
    peer.opt.timestep = seconds = 0.002
    peer.dof_frictionloss = 0
    peer.opt.disableflags |= (
        mujoco.mjtDisableBit.mjDSBL_LIMIT | mujoco.mjtDisableBit.mjDSBL_EULERDAMP
    )
    angles, speeds = in_mujoco.places(peer, urdf)
    limits = peer.jnt_range[-len(angles) :][np.argsort(np.argsort(angles))]
    names = in_mujoco.joints_of(urdf)
    task = write_robot(
        urdf.read_text().replace("friction=", "ignored="),
        observe=[*STATE, "linear_velocity"],
        fixed_base=not floats,
        reset_noise=0.3,
        stance=dict(zip(names, limits.mean(axis=1).tolist(), strict=True)),
        actuators={"mode": "torque", "scale": 0.5, "armature": 0.01, "speed": 1e3},
        terrain={"kind": "none"},
        terminations={"max_tilt": 4},
    )
    random, data, worst = np.random.default_rng(0), mujoco.MjData(peer), 0
    with cf.make_env(task, control_step=seconds, substeps=1) as env:
        for seed in range(5):
            before, _ = env.reset(seed=seed)
            for _ in range(20):
                action = random.uniform(-1, 1, len(angles)).astype("f")
                data.qpos[angles] = before["joint_positions"]
                data.qvel[speeds] = before["joint_velocities"]
                if floats:
                    data.qpos[3:7], data.qvel[3:6] = (
                        before["orientation"],
                        before["angular_velocity"],
                    )
                data.qfrc_applied[speeds] = 0.5 * action
                mujoco.mj_forward(peer, data)
                after = env.step(action)[0]
                ours = (after["joint_velocities"] - before["joint_velocities"]) / seconds
                theirs = data.qacc[speeds]
                worst = max(worst, np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
                before = after
    # Single precision, and MuJoCo's mending of ANYmal's impossible inertias.
    assert worst < (2e-3 if name == "anymal" else 1e-5)


@pytest.mark.parametrize("name", URDFS)
def test_each_published_robot_stands_on_its_weight_or_holds_its_pose(name):
    file = ROOT / f"examples/robots/{name}.toml"
    assert len(file.read_text().splitlines()) <= 60
    with cf.make_env(f"robot:{file}", parameters={"push_speed": 0}) as env:
        _, start = env.reset(seed=0)
        steps = [env.step(np.zeros(env.action_space.shape, "f")) for _ in range(250)]
    assert not any(terminated for _, _, terminated, _, _ in steps)
    last = steps[-1][4]
    if name == "ur5":
        assert abs(steps[-1][0]["joint_offsets"]).max() < 0.02
        assert abs(steps[-1][0]["joint_velocities"]).max() < 1e-3
        return
    weight = 9.81 * in_mujoco.load(URDFS[name], floats=True).body_mass.sum()
    assert last["contact_force"] == pytest.approx(weight, rel=0.01)
    assert last["height"] > 0.85 * start["height"] and last["sinkage"] < 1e-3


def swing(urdf, steps, action=0.0, parameters=None, **keys):
    task = write_robot(urdf, observe=STATE, reset_noise=0, **keys)
    with cf.make_env(task, parameters=parameters, control_step=0.01, substeps=10) as env:
        env.reset(seed=0)
        return np.array([env.step([action])[0]["joint_positions"][0] for _ in range(steps)])


def period_of(angles):
    ups = np.flatnonzero((angles[:-1] < 0) & (angles[1:] >= 0))
    times = ups + angles[ups] / (angles[ups] - angles[ups + 1])
    return 0.01 * np.diff(times).mean()


@pytest.mark.quick
def test_armature_slows_a_pendulum_as_the_closed_form_says():
    actuators = {"mode": "torque", "armature": 0.3}
    angles = swing(pendulum(), 600, stance={"j": 0.02}, actuators=actuators)
    assert period_of(angles) == pytest.approx(2 * math.pi * math.sqrt(0.8 / 9.81), rel=1e-3)


def test_a_mimic_joint_moves_with_its_leader_and_has_no_action():
    wheel = link("wheel", 1, 'ixx="0.1" iyy="0.1" izz="0.1"')
    gear = joint("gear", "continuous", "world", "wheel", more='<mimic joint="j" multiplier="-2"/>')
    angles = swing(
        pendulum("", "continuous", wheel, gear),
        600,
        stance={"j": 0.02},
        actuators={"mode": "torque"},
    )
    assert period_of(angles) == pytest.approx(2 * math.pi * math.sqrt(0.9 / 9.81), rel=1e-3)


@pytest.mark.parametrize(("torque", "moves"), [(0.95, False), (1.05, True)])
def test_friction_holds_a_joint_up_to_its_sum(torque, moves):
    actuators = {"mode": "torque", "scale": torque, "friction": 0.4}
    angles = swing(pendulum('<dynamics friction="0.6"/>'), 50, 1.0, actuators=actuators)
    assert angles[-1] > 1e-3 if moves else abs(angles[-1]) < 1e-9


def test_a_stop_holds_against_a_motor_at_full_speed():
    angles = swing(pendulum(kind="revolute"), 100, 1.0, actuators={"mode": "torque", "scale": 90})
    assert angles.max() == pytest.approx(1.5, abs=1e-5)


def test_an_action_arrives_after_the_delay():
    angles = swing(pendulum(), 6, 1.0, {"delay": 0.035}, actuators={"mode": "torque", "scale": 1})
    assert (angles[:3] == 0).all()
    assert angles[-1] == pytest.approx(0.025**2, rel=0.05)


def test_a_servo_that_is_far_too_stiff_for_the_step_settles():
    angles = swing(pendulum(), 30, 1.0, actuators={"stiffness": 1e7, "damping": 1e4, "effort": 1e9})
    assert angles[-1] == pytest.approx(0.5, abs=1e-5)


def slide(urdf, steps=50, **terrain):
    keys = {"observe": ["base_position"], "terminations": {"max_tilt": 4}}
    with cf.make_env(write_robot(urdf, terrain=terrain, **keys)) as env:
        env.reset(seed=0)
        return np.array([env.step([0])[0]["base_position"] for _ in range(steps)])


@pytest.mark.parametrize(("friction", "slides"), [(0.33, False), (0.2, True)])
def test_a_box_on_a_slope_obeys_coulomb(friction, slides):
    x = slide(lump('<box size="0.3 0.3 0.05"/>'), slope=0.3, friction=friction)[-1, 0]
    pull = 9.81 * (math.sin(0.3) - friction * math.cos(0.3))
    assert x == pytest.approx(-pull / 2 if slides else 0, rel=0.05, abs=1e-3)


def test_a_cylinder_rolls_down_a_slope():
    wheel = lump('<cylinder radius="0.1" length="0.2"/>', 'rpy="1.5707963 0 0"')
    x, _, z = slide(wheel, slope=0.2)[-1]
    assert (x, z) == pytest.approx((-9.81 * math.sin(0.2) / 1.5 / 2, 0.1), rel=0.01)


def test_a_riser_stops_a_ball():
    path = slide(lump('<sphere radius="0.05"/>'), 200, kind="steps", step_height=0.3, slope=-0.1)
    assert path[:, 0].max() == pytest.approx(0.95, abs=1e-3)


def test_a_soft_contact_gives_as_its_spring_does():
    z = slide(lump('<sphere radius="0.05"/>'), 100, contact="smc", contact_stiffness=5e3)[-1, 2]
    assert 0.05 - z == pytest.approx(2 * 9.81 / 5e3, rel=0.01)


@pytest.mark.parametrize(("stiffness", "damping"), [(20, 0.5), (400, 10), (2000, 100)])
def test_a_saturated_servo_gives_its_whole_effort_and_then_settles(stiffness, damping):
    wheel = link("wheel", 1, 'ixx="0.01" iyy="0.01" izz="0.01"')
    limit = '<limit lower="-9" upper="9" effort="1" velocity="999"/>'
    urdf = robot(
        '<link name="world"/>', wheel, joint("j", "revolute", "world", "wheel", more=limit)
    )
    servo = {"stiffness": stiffness, "damping": damping, "scale": 2}
    seen = ["joint_positions", "joint_velocities", "joint_torques"]
    task = write_robot(urdf, actuators=servo, observe=seen, flatten=True, reset_noise=0)
    with cf.make_env(task) as env:
        env.reset(seed=0)
        history = [env.step([1])[0] for _ in range(200)]
    assert history[4][1:] == pytest.approx([1 / 0.01 * 0.1, 1])
    assert history[-1] == pytest.approx([2, 0, 0], abs=1e-4)
