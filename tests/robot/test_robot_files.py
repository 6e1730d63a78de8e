"""What a robot's file can say, and what is refused."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import chronofleet as cf
from harness import ROOT
from urdf_parts import joint, link, lump, pendulum, robot, write_robot

FILES = ROOT / "src/robot/files"
BALL = lump('<sphere radius="0.1"/>')
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
UNIT = 'ixx="1" iyy="1" izz="1"'


def first(task, **parameters):
    with cf.make_env(task, parameters=parameters) as env:
        return env.reset(seed=0)


def stepped(task, steps, action=None, **parameters):
    with cf.make_env(task, parameters=parameters) as env:
        env.reset(seed=0)
        action = np.zeros(env.action_space.shape) if action is None else action
        taken = [env.step(action)]
        while len(taken) < steps and not taken[-1][2]:
            taken.append(env.step(action))
        return taken


@pytest.mark.quick
def test_only_the_urdf_is_required():
    with cf.make_env(write_robot(BALL)) as env:
        assert (env.action_space.low.tolist(), env.action_space.high.tolist()) == ([-1], [1])
        assert env.observation_space.shape == (12,)
        env.reset(seed=0)
        info = env.step([0])[4]
    assert (info["height"], info["contact_force"]) == pytest.approx((0.1, 2 * 9.81), rel=1e-3)


@pytest.mark.parametrize("backend", ["threads", "processes"])
def test_a_dict_observation_has_the_joints_in_the_files_order(backend):
    chain = robot(
        *(link(name, 1, UNIT) for name in "abcd"),
        joint("last", "revolute", "c", "d"),
        joint("first", "revolute", "a", "b"),
        joint("middle", "revolute", "b", "c"),
    )
    keys = {"observe": ["joint_velocities", "joint_positions", "gravity"], "reset_noise": 0}
    task = write_robot(chain, fixed_base=True, stance={"*": 0.1, "last": 0.3, "m*": -0.2}, **keys)
    with cf.make_vec(task, 2, backend=backend) as envs:
        seen, _ = envs.reset(seed=0)
    assert list(seen) == keys["observe"]
    assert seen["joint_positions"][1] == pytest.approx([0.3, 0.1, -0.2])
    assert seen["gravity"][1].tolist() == [0, 0, -1]


def test_sensors_see_the_stairs_and_the_weight():
    sensors = {
        "height_scan": {"rows": 5, "columns": 1, "spacing": 0.7},
        "depth": {"width": 1, "height": 3, "pitch": 0, "field_of_view": 0.5, "range": 5},
    }
    task = write_robot(
        BALL,
        observe=["height_scan", "depth", "contacts", "linear_acceleration"],
        observations=sensors,
        terrain={"kind": "steps", "step_height": 0.15, "step_length": 0.5},
    )
    seen = stepped(task, 5)[-1][0]
    assert seen["height_scan"] == pytest.approx([0.1, 0.1, 0.1, 0.1, -0.05], abs=1e-4)
    # Over the stairs, at the first riser, and at the floor.
    assert seen["depth"][:, 0] == pytest.approx([5, 1, 0.05 / np.tan(0.25)], abs=1e-3)
    assert seen["contacts"].tolist() == [1]
    assert seen["linear_acceleration"] == pytest.approx([0, 0, 9.81], abs=1e-3)


def test_noise_has_its_deviation_before_the_scale():
    keys = {"observe": ["command"], "observations": {"command": {"noise": 0.1, "scale": 3}}}
    task = write_robot(BALL, **keys)
    assert np.std([step[0]["command"] for step in stepped(task, 500)]) == pytest.approx(
        0.3, rel=0.06
    )
    assert not first(task, observation_noise=0)[0]["command"].any()


def test_a_range_is_drawn_for_each_episode_unless_a_value_is_given():
    task = write_robot(BALL, observe=["command"], commands={"x": [1, 2]})
    with cf.make_vec(task, 50) as envs:
        drawn = envs.reset(seed=0)[0]["command"][:, 0]
    assert 1 < drawn.min() < 1.1 and 1.9 < drawn.max() < 2
    assert first(task, command_x=5)[0]["command"][0] == 5


def test_a_users_own_terms_are_weighed_logged_and_end_the_episode():
    task = write_robot(
        pendulum(),
        reset_noise=0,
        parameters={"goal": 0.4},
        rewards={"near": {"weight": -2, "term": "(j.position - goal)**2"}, "alive": 3},
        terminations={"far": "bob.z > 1 or j.position > 0.25"},
        measures={"angle": "j.position"},
    )
    steps = stepped(task, 20, [1], near_reward=-5)
    for _, reward, terminated, _, info in steps:
        assert info["reward_near"] == pytest.approx(-5 * (info["angle"] - 0.4) ** 2)
        assert reward == pytest.approx(0.02 * (info["reward_near"] + 3))
        assert terminated == (info["angle"] > 0.25)
    assert len(steps) < 20


def test_pushes_come_as_often_and_as_hard_as_asked():
    task = write_robot(
        BALL, gravity=0, pushes={"speed": 0.5, "interval": 0.2}, terrain={"kind": "none"}
    )
    kicks = np.diff([step[4]["forward_speed"] for step in stepped(task, 1000)])
    assert np.count_nonzero(abs(kicks) > 1e-3) == pytest.approx(100, rel=0.25)
    assert 0.45 < abs(kicks).max() <= 0.5


def test_a_restored_state_goes_on_with_the_same_bits():
    parameters = {"terrain": "rough", "push_speed": 0.5, "push_interval": 0.1, "delay": 0.03}
    parameters |= {"observation_noise": 1, "max_tilt": 1, "air_time_reward": 1}
    actions = np.random.default_rng(0).normal(0, 0.7, (30, 12))
    with cf.make_env("chronofleet/Quadruped-v0", parameters=parameters) as env:
        env.reset(seed=0)
        for action in actions[:15]:
            env.step(action)
        state = env.save_state()
        ahead = [env.step(action)[:2] for action in actions[15:]]
        env.restore_state(state)
        for action, (seen, reward) in zip(actions[15:], ahead, strict=True):
            again = env.step(action)
            assert (again[0] == seen).all() and again[1] == reward


def test_estimate_finds_a_robots_parameters_from_a_logged_motion():
    task = write_robot(pendulum(), reset_noise=0, measures={"angle": "j.position"})
    actions = np.sin(np.arange(100)[:, None] ** 2 / 300)
    truth = {"armature": 0.2, "joint_friction": 0.5}
    with cf.make_env(task, parameters=truth, substeps=400) as env:
        angles = [env.reset(seed=0)[1]["angle"]] + [env.step(a)[4]["angle"] for a in actions]
    space = {"armature": cf.uniform(0, 1), "joint_friction": cf.uniform(0, 2)}
    targets = {"time": 0.02 * np.arange(101), "angle": angles}
    model = cf.rl.replay_model(task, actions)
    result = cf.estimate(model, space, targets=targets, trials=40, workers=1, out="out")
    assert result.best.params == pytest.approx(truth, rel=0.02)
    Path("robot.urdf").write_text(pendulum('<dynamics damping="1"/>'))
    with pytest.raises(cf.ModelChangedError, match=r"robot\.urdf"):
        cf.resume("out", trials=42)


def test_the_rovers_wheels_sink_and_slip_more_uphill():
    def steady(**parameters):
        infos = [step[4] for step in stepped("chronofleet/Rover-v0", 60, [0.5] * 4, **parameters)]
        return {name: np.mean([info[name] for info in infos[30:]]) for name in infos[-1]}

    level, uphill, hard = steady(slope=0), steady(slope=0.25), steady(terrain="flat")
    assert 0.005 < level["sinkage"] < uphill["sinkage"] < 0.06
    assert 0 < level["slip"] < uphill["slip"] - 0.1
    assert level["contact_force"] == pytest.approx(40 * 9.81, rel=0.02)
    assert hard["forward_speed"] == pytest.approx(0.3, rel=0.01)


@pytest.mark.parametrize(
    "name", ["package://kit/meshes/a.obj", "../meshes/a.obj", "package://other/meshes/a.obj"]
)
def test_a_mesh_is_found_scaled_and_stood_on(name):
    for folder in ("meshes", "urdf"):
        Path("kit", folder).mkdir(parents=True)
    Path("kit/meshes/a.obj").write_text(TETRAHEDRON)
    shape = f'<mesh filename="{name}" scale="0.2 0.2 0.2"/>'
    Path("kit/urdf/a.urdf").write_text(lump(shape, 'xyz="-0.05 -0.05 -0.07"'))
    Path("a.toml").write_text('urdf = "kit/urdf/a.urdf"')
    info = stepped("robot:a.toml", 30)[-1][4]
    assert (info["height"], info["tilt"]) == pytest.approx((0.07, 0), abs=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_an_editor_saves_them_give_the_same(encoding):
    for name in ("quadruped.toml", "quadruped.urdf"):
        Path(name).write_text((FILES / name).read_text(), encoding, newline="\r\n")
    assert (first("robot:quadruped.toml")[0] == first("chronofleet/Quadruped-v0")[0]).all()


def chain_of(count, kind="revolute"):
    links = [link(f"l{i}", 1, UNIT) for i in range(count)]
    return robot(*links, *(joint(f"j{i}", kind, f"l{i}", f"l{i + 1}") for i in range(count - 1)))


@pytest.mark.parametrize(
    ("urdf", "words"),
    [
        (pendulum().replace('value="2"', 'value="-2"'), r"urdf:3: link 'bob'.*mass"),
        (pendulum().replace('value="2"', 'value="2,5"'), "2,5.*bob"),
        (pendulum().replace('value="2"', 'value="0"'), "link 'bob'.*no inertia"),
        (pendulum().replace("</inertial>", ""), "urdf:3: it is not XML.*'bob'"),
        (pendulum(kind="planar"), "urdf:4: joint 'j'.*planar"),
        (pendulum().replace("0 1 0", "0 0 0"), "joint 'j'.*axis"),
        (pendulum('<mimic joint="j"/>'), "joint 'j'.*mimics"),
        (pendulum('<limit effort="1" velocity="1"/>', "revolute"), "joint 'j'.*no room"),
        (pendulum("", "continuous", joint("k", "fixed", "world", "bob")), "'bob'.*closed loop"),
        (pendulum("", "continuous", "<xacro:leg/>"), "urdf:5: it has macros"),
        (pendulum(kind="fixed"), "no joint is driven"),
        (pendulum().replace('child link="bob"', 'child link="rob"'), "rob"),
        (lump('<mesh filename="package://no/a.stl"/>'), "link 'lump'.*a.stl.*ROS_PACKAGE_PATH"),
        (lump('<mesh filename="robot.toml"/>'), "link 'lump'.*no mesh"),
        (lump('<mesh filename="huge.stl"/>'), "link 'lump'.*100 MB"),
        (lump('<sphere radius="-1"/>'), "link 'lump'.*size"),
        (chain_of(5000), "link 'l1000'.*at most 1000"),
        (chain_of(300), "link 'l201'.*over 200"),
    ],
    ids=range(18),
)
def test_a_bad_urdf_is_refused_by_name(urdf, words):
    with Path("huge.stl").open("wb") as file:
        file.truncate(200_000_000)
    with pytest.raises(cf.InputError, match=words):
        first(write_robot(urdf))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("flatten", "flaten", "flatten"),
        ("armature = 0.01", "armature = -1", "actuators.armature.*from 0"),
        ("damping", "dampng", "damping"),
        ('"*_calf_joint" = -1.5', '"*_calf_joint" = -86', "from -2.7227 to"),
        ('"*_calf_joint"', '"*_shin_joint"', "no '._shin_joint'"),
        ("posture = ", "postur = ", "'posture'"),
        ("(height - 0.3)", "(hight - 0.3)", "'height'"),
        ('"last_action"]', '"last_actions"]', "'last_action'"),
        ('"*_thigh"]', '"*_hip"]', "no collision shape"),
        ("scale = [2, 2, 0.25]", "scale = [2, 2]", "3 numbers"),
        ("quadruped.urdf", "go.urdf", "no file go.urdf"),
    ],
)
def test_a_slip_in_the_file_is_refused_by_its_line(old, new, words):
    shutil.copy(FILES / "quadruped.urdf", ".")
    text = (FILES / "quadruped.toml").read_text()
    Path("a.toml").write_text(text.replace(old, new, 1))
    with pytest.raises(cf.InputError, match=words) as refusal:
        cf.make_env("robot:a.toml")
    assert re.match(rf"a.toml:{text[: text.index(old)].count(chr(10)) + 1}:", str(refusal.value))


def published(urdf, more=""):
    place = f"package://example-robot-data/robots/{urdf}.urdf"
    Path("robot.toml").write_text(f'urdf = "{place}"\nreset_noise = 0\n{more}')
    return cf.make_env("robot:robot.toml")


@pytest.mark.parametrize("feet", ["", 'feet = ["*_foot", "FR_foot"]'])
def test_contacts_are_in_the_order_of_the_limbs_joints(feet):
    stance = '[stance]\n"*_thigh_joint" = 0.9\n"*_calf_joint" = -1.6\n[actuators]\nstiffness = 60'
    with published("a1_description/urdf/a1", f'observe = ["contacts"]\n{feet}\n{stance}') as env:
        for leg in range(4):
            env.reset(seed=0)
            for action in [np.zeros(12)] * 30 + [-np.eye(12)[3 * leg + 2]] * 2:
                contacts = env.step(action)[0]["contacts"]
            assert contacts.tolist() == [i != leg for i in range(4)]


def test_a_biped_has_two_feet():
    with published("talos_data/robots/talos_reduced", 'observe = ["contacts"]') as env:
        assert env.observation_space["contacts"].shape == (2,)


@pytest.mark.parametrize(
    "urdf",
    [
        "tiago_description/robots/tiago",
        "icub_description/robots/icub",
        "talos_data/robots/talos_full_v2",
    ],
)
def test_harmless_slips_in_published_files_are_borne(urdf):
    with published(urdf, "[actuators]\narmature = 0.01") as env:
        assert np.isfinite(env.reset(seed=0)[0]).all()


def test_a_formula_that_gives_no_number_is_named():
    task = write_robot(pendulum(), rewards={"late": {"weight": 1, "term": "sqrt(0.1 - time)"}})
    with pytest.raises(cf.InputError, match="formula 'late'"):
        stepped(task, 10)


def test_a_robot_with_nothing_to_stand_on_is_refused():
    task = write_robot(
        robot(link("a", 1, UNIT), link("b", 1, UNIT), joint("j", "continuous", "a", "b"))
    )
    with pytest.raises(cf.InputError, match=r"robot\.urdf.*collision shape"):
        first(task)
    assert np.isfinite(first(task, terrain="none")[0]).all()
