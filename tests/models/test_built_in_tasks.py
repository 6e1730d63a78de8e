"""What holds for every built-in task."""

import math

import gymnasium
import numpy as np
import pytest

import chronofleet as cf
from harness import script

# Loose limits, so that episodes get violent before they end.
CASES = {
    "cart": ("CartPole", {"max_angle": 4, "max_force": 200}),
    "beam": ("FlexibleBeam", {"max_torque": 10}),
    "flat": ("Quadruped", {"max_tilt": 1.5}),
    "rough": ("Quadruped", {"max_tilt": 1.5, "terrain": "rough", "roughness": 0.04}),
    "springs": ("Quadruped", {"max_tilt": 1.5, "contact": "smc"}),
}


def thrash(envs, seed, steps=60):
    """The bytes of all that comes back, under random actions, with a reset after each fall."""
    envs.action_space.seed(seed)
    seen = [envs.reset(seed=seed)[0]]
    for _ in range(steps):
        observations, rewards, terminated, _, info = envs.step(envs.action_space.sample())
        assert "diverged" not in info
        seen += [observations, rewards, terminated, *(info[name] for name in envs.measures)]
    return b"".join(array.tobytes() for array in seen)


@pytest.mark.parametrize("case", CASES)
def test_an_episode_after_a_reset_equals_one_in_a_fresh_instance(case):
    task, parameters = f"chronofleet/{CASES[case][0]}-v0", CASES[case][1]
    with cf.make_vec(task, 6, workers=1, parameters=parameters) as fresh:
        expected = thrash(fresh, seed=1)
    with cf.make_vec(task, 6, workers=3, parameters=parameters) as used:
        assert thrash(used, seed=2) != expected
        assert thrash(used, seed=1) == expected


MEMORY = """
import re
import numpy as np
import chronofleet as cf

def kilobytes():
    return int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.parametrize(
    ("task", "parameters"),
    [("CartPole", {}), ("FlexibleBeam", {"elements": 2}), ("Quadruped", {"terrain": "rough"})],
)
def test_memory_is_flat_over_10000_resets(task, parameters):
    done = script(
        MEMORY
        + f"""
envs = cf.make_vec("chronofleet/{task}-v0", 10, workers=1, substeps=1, control_step=0.005, parameters={parameters})
for episode in range(1100):
    if episode == 100:
        before = kilobytes()
    envs.reset()
    envs.step(np.zeros(envs.action_space.shape))
print(kilobytes() - before)
"""
    )
    assert int(done.stdout) < 300  # A leak of the smallest block, 32 bytes a reset, is more.


@pytest.mark.parametrize("first", ["", "import pychrono"])
def test_threads_leave_chronos_profiler_alone(first):
    # It is a tree that every step would add to without a lock. Its root is a name and 3 counters,
    # and then pointers to its parent and its first child.
    done = script(
        first
        + MEMORY
        + """
import ctypes
envs = cf.make_vec("chronofleet/CartPole-v0", 2, workers=2, substeps=100)
envs.reset()
envs.step(np.zeros((2, 1)))
library = re.search(r"/\\S*libChrono_core\\S*", open("/proc/self/maps").read())[0]
root = (ctypes.c_uint64 * 6).in_dll(ctypes.CDLL(library), "_ZN6chrono5utils16ChProfileManager4RootE")
print(ctypes.string_at(root[0]).decode(), root[5])
"""
    )
    assert done.stdout.split() == ["Root", "0"]


@pytest.mark.parametrize(
    ("task", "name", "value", "remedy"),
    [
        ("CartPole", "pole_mass", -1, "-1 .* 0.01 to 10 kg"),
        ("CartPole", "max_angle", 12, "to 6.283 rad"),
        ("FlexibleBeam", "length", "long", "number"),
        ("FlexibleBeam", "elements", 2.5, "from 2 to 100"),
        ("Quadruped", "terrain", "mud", "mud.*flat, rough"),
        ("Quadruped", "solver", 3, "psor, barzilai-borwein"),
        ("Quadruped", "iterations", 0, "from 1 to"),
        ("Quadruped", "friction", math.nan, ""),
    ],
)
def test_a_bad_parameter_is_refused_by_name(task, name, value, remedy):
    with pytest.raises(cf.InputError, match=f"parameters.{name}.*{remedy}"):
        cf.make_vec(f"chronofleet/{task}-v0", parameters={name: value})


@pytest.mark.parametrize("case", ["cart", "beam", "rough"])
def test_a_picture_follows_the_state_and_does_not_change_it(case, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    name, parameters = CASES[case]
    drawn, plain = (
        gymnasium.make(f"chronofleet/{name}-v0", parameters=parameters, render_mode=mode)
        for mode in ("rgb_array", None)
    )
    drawn.reset(seed=0), plain.reset(seed=0)
    before = drawn.render()
    action = np.full(drawn.action_space.shape, 0.2, np.float32)
    for _ in range(10):
        assert np.array_equal(drawn.step(action)[0], plain.step(action)[0])
    assert (before.shape, before.dtype) == ((320, 480, 3), np.uint8)

    def orange(picture):
        return picture[..., 0] > picture[..., 2].astype(int) + 80

    assert orange(before).sum() > 100  # Each task has a moving part of that colour.
    assert (orange(before) != orange(drawn.render())).sum() > 100
