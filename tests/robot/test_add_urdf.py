"""A URDF in a PyChrono system."""

import math
from pathlib import Path

import mujoco
import numpy as np
import pychrono as chrono
import pytest

import chronofleet as cf
import in_mujoco
from chronofleet.robot import add_urdf
from urdf_parts import joint, link, pendulum, twisted

GO2 = "package://example-robot-data/robots/go2_description/urdf/go2.urdf"


def system_with(urdf, **options):
    system = chrono.ChSystemNSC()
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -9.81))
    if not urdf.startswith("package:"):
        Path("robot.urdf").write_text(urdf)
    return system, add_urdf(
        system, urdf if urdf.startswith("package:") else "robot.urdf", **options
    )


@pytest.mark.parametrize("armature", [0, 0.05])
def test_its_accelerations_are_mujocos(armature):
    stance, torques = {"slide": 0.2, "turn": -0.6, "spin": 2.0}, [3.0, -1.0, 0.5]
    system, robot = system_with(twisted(), stance=stance, armature=armature, fixed_base=True)
    peer = in_mujoco.load("robot.urdf", floats=False, armature=armature)
    data, (angles, speeds) = mujoco.MjData(peer), in_mujoco.places(peer, "robot.urdf")
    data.qpos[angles], data.qfrc_applied[speeds] = list(stance.values()), torques
    mujoco.mj_forward(peer, data)
    assert robot.positions() == pytest.approx(list(stance.values()))
    robot.set_torques(torques)
    system.DoStepDynamics(1e-4)
    error = np.array(robot.velocities()) / 1e-4 - data.qacc[speeds]
    assert np.linalg.norm(error) < 0.002 * np.linalg.norm(data.qacc)


def after(seconds, urdf, torque=0.0, **options):
    system, robot = system_with(urdf, **options)
    robot.set_torques([torque])
    for _ in range(round(seconds / 1e-3)):
        system.DoStepDynamics(1e-3)
    return robot.positions()[0]


def test_mimics_damping_and_stops_act():
    wheel = link("wheel", 1, 'ixx="0.1" iyy="0.1" izz="0.1"')
    gear = joint("gear", "continuous", "world", "wheel", more='<mimic joint="j" multiplier="-2"/>')
    half_period = math.pi * math.sqrt(0.9 / 9.81)
    swung = after(half_period, pendulum("", "continuous", wheel, gear), stance={"j": 0.02})
    assert swung == pytest.approx(-0.02, rel=0.01)
    crept = after(0.2, pendulum('<dynamics damping="50"/>'), 1)
    assert crept == pytest.approx(0.19 / 50, rel=0.05)
    wide = '<limit lower="-0.5" upper="4" effort="100" velocity="9"/>'
    assert after(1.5, pendulum(wide, "revolute"), 12) == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(("lower", "upper", "stop"), [(-1, 1, 0.5), (0, 1, 1.2), (0, 0, 1.2)])
def test_a_mimics_range_stops_its_leader_if_it_leaves_room(lower, upper, stop):
    limit = '<limit lower="{}" upper="{}" effort="100" velocity="9"/>'.format
    follows = limit(lower, upper) + '<mimic joint="j" multiplier="-2"/>'
    wheel = link("wheel", 1, 'ixx="0.1" iyy="0.1" izz="0.1"')
    gear = joint("gear", "revolute", "world", "wheel", more=follows)
    urdf = pendulum(limit(0, 1.2), "revolute", wheel, gear)
    assert after(1.5, urdf, 12) == pytest.approx(stop, abs=0.01)


@pytest.mark.parametrize("armature", [0, 0.01])
def test_a_published_robot_stands_on_the_users_floor_and_is_drawn(armature):
    names = in_mujoco.joints_of(in_mujoco.PUBLISHED / "go2_description/urdf/go2.urdf")
    pose = np.array([0, 0.8, -1.5] * 4)
    system, robot = system_with(
        GO2, stance=dict(zip(names, pose, strict=True)), position=(0, 0, 0.335), armature=armature
    )
    material = chrono.ChContactMaterialNSC()
    material.SetFriction(0.9)
    floor = chrono.ChBodyEasyBox(5, 5, 0.2, 1000, True, True, material)
    floor.SetPos(chrono.ChVector3d(0, 0, -0.1))
    floor.SetFixed(True)
    system.Add(floor)
    for _ in range(1200):
        robot.set_torques(60 * (pose - robot.positions()) - np.array(robot.velocities()))
        system.DoStepDynamics(1e-3)
    weight = 9.81 * sum(body.GetMass() for body in robot.bodies.values())
    assert -floor.GetContactForce().z == pytest.approx(weight, rel=0.02)
    assert robot.base.GetFrameRefToAbs().GetPos().z == pytest.approx(0.31, abs=0.02)
    assert cf.render.Camera(system).render().std() > 10


def test_a_wrong_stance_and_dry_friction_are_refused():
    with pytest.raises(cf.InputError, match=r"joint 'j'.*ignore_friction"):
        system_with(pendulum('<dynamics friction="1"/>'))
    with pytest.raises(cf.InputError, match=r"stance: there is no joint 'k'.*j"):
        system_with(pendulum(), stance={"k": 1})


def test_passing_a_limit_that_is_too_wide_for_a_stop_is_an_error():
    urdf = pendulum('<limit lower="-4" upper="4" effort="100" velocity="9"/>', "revolute")
    assert 0 < after(0.3, urdf, 12) < 4
    with pytest.raises(RuntimeError, match=r"joint 'j'.*past its limit"):
        after(1.5, urdf, 12)
