import csv
import json
import signal
import subprocess
import sys
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest

import chronofleet as cf
from harness import ROOT

EXAMPLE = ROOT / "examples/quadruped"


def example(name, *arguments, expect=0):
    command = [sys.executable, EXAMPLE / f"{name}.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == expect, done.stdout + done.stderr
    return done


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)


def test_the_committed_policy_holds_half_a_metre_a_second_for_20_seconds():
    assert (EXAMPLE / "trained/policy.npz").stat().st_size < 1e6
    episodes = json.loads(example("evaluate", "--json").stdout)
    survivors = [episode for episode in episodes if episode["survived"]]
    assert len(episodes) == 10 and len(survivors) >= 9
    assert len({episode["forward_speed"] for episode in episodes}) == 10
    for episode in survivors:
        assert episode["seconds"] == 20
        assert 0.5 < episode["reward"] / 20 < 1.2  # Perfect tracking, at no cost, would earn 1.2.
        assert episode["forward_speed"] == pytest.approx(0.5, abs=0.1)
        assert episode["tracking_error"] < 0.1  # At each moment, not just on the whole.
        assert episode["foot_force"] == pytest.approx(15.017 * 9.81, rel=0.02)


def test_the_committed_policy_keeps_its_speed_at_a_fine_step_and_in_mujoco(importable):
    from evaluate import evaluate
    from policy import TRAINED, Policy

    from in_mujoco import VARIANTS, Quadruped

    policy = Policy.load(TRAINED)
    own, fine = (
        evaluate(policy, 1, substeps=substeps, max_episode_steps=400)[0]["forward_speed"]
        for substeps in (4, 80)
    )
    assert fine == pytest.approx(own, rel=0.1)
    for options in VARIANTS.values():
        assert Quadruped(**options).speed_with(policy, 0, 400) == pytest.approx(own, rel=0.2)


def test_a_policy_that_falls_is_scored_as_one(importable):
    from evaluate import evaluate
    from policy import Policy

    buckling = Policy([(np.zeros((12, 45), "f"), np.full(12, -6, "f"))])
    for episode in evaluate(buckling, 2):
        assert not episode["survived"] and episode["seconds"] < 2


def test_an_interrupted_training_resumes_where_it_stopped(importable, monkeypatch):
    import torch
    import train
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    def steps():
        return [int(row["steps"]) for row in csv.DictReader(Path("out/progress.csv").open())]

    command = [sys.executable, EXAMPLE / "train.py", "--out=out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as training:
        assert any("3,072 steps" in line for line in training.stderr)
        training.send_signal(signal.SIGINT)
        assert "--resume" in training.stderr.read()
    assert training.returncode == 130
    before = steps()

    monkeypatch.setattr(sys, "argv", ["train.py", "--out=out"])
    with pytest.raises(cf.InputError, match="Add --resume"):
        train.main()
    for changed in ("--set=payload=3", "--seed=1"):
        monkeypatch.setattr(sys, "argv", ["train.py", "--out=out", "--resume", changed])
        with pytest.raises(cf.InputError, match="--resume cannot change that"):
            train.main()
    example("train", "--out=out", "--resume", f"--steps={before[-1] + 1}")
    assert steps() == [*before, before[-1] + 3072]
    adam = torch.load("out/checkpoint.pt", weights_only=True)["learner"]["optimizer_state_dict"]
    assert adam["state"][0]["step"] == 16 * len(steps())  # 4 epochs of 4 batches an iteration.
    assert [event.step for event in EventAccumulator("out").Reload().Scalars("reward")] == steps()
    assert imageio.imread("out/learning-curve.png").std() > 0

    example("record", "out/policy.npz", "--out=film.gif", "--seconds=0.12")
    assert imageio.imread("film.gif").shape[:3] == (3, 320, 480)


def test_fine_tuning_starts_from_the_policy_and_resumes_with_its_options(importable, monkeypatch):
    import fine_tune
    import train
    from policy import Policy

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", ["script.py", "--out=out", *arguments])
        with pytest.raises(SystemExit, match=r"^0$"):
            script.main()
        return abs(Policy.load(Path("out/policy.npz"))(seen) - Policy.load()(seen)).max()

    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(fine_tune, "SHORT_ROLLOUT", 16)
    monkeypatch.setattr(fine_tune, "CRITIC_ALONE", 16)
    seen = np.random.default_rng(0).normal(0, 0.05, (20, 45)).astype("f")
    seen[:, 5] = -1  # Upright.
    assert run(fine_tune, "--steps=16", "--num-envs=2", "--warm-up=1", "--set=payload=1") < 1e-4
    assert 1e-3 < run(fine_tune, "--resume", "--steps=32") < 0.5
    rows = csv.DictReader(Path("out/progress.csv").read_text().splitlines())
    assert [row["steps"] for row in rows] == ["16", "32"]
    for script, arguments, message in [
        (fine_tune, ["--set=payload=2"], "has payload=1"),
        (fine_tune, ["out/policy.npz"], "policy: .*training in out"),
        (train, [], "fine_tune.py began this"),
    ]:
        with pytest.raises(cf.InputError, match=message):
            run(script, "--resume", *arguments)

    Policy([(np.zeros((12, 45), "f"), np.zeros(12, "f"))]).save(Path("small.npz"))
    with pytest.raises(cf.InputError, match="its layers are"):
        run(fine_tune, "small.npz", "--out=other")


def test_the_exported_policy_acts_as_the_learners_does(importable):
    import torch
    from policy import Policy
    from ppo import make_runner, policy_of

    env = cf.rl.RslRlVecEnv(cf.make_vec("chronofleet/Quadruped-v0", 8), seed=0)
    runner = make_runner(env)
    observations = env.step(torch.rand(8, 12))[0]
    runner.alg.actor.update_normalization(observations)
    policy_of(runner).save(Path("policy.npz"))
    exported = Policy.load(Path("policy.npz"))(observations["policy"].numpy())
    assert exported == pytest.approx(runner.alg.actor(observations).detach().numpy(), abs=1e-4)


def test_mirrored_actions_give_the_mirrored_episode(importable):
    import torch
    from ppo import with_mirror_images

    commands = [{"command_y": side, "command_yaw": side, "reset_noise": 0} for side in (0.2, -0.2)]
    env = cf.rl.RslRlVecEnv(
        cf.make_vec(
            "chronofleet/Quadruped-v0", 2, parameters=[c | {"iterations": 200} for c in commands]
        )
    )
    for action in torch.tensor(np.random.default_rng(0).uniform(-1, 1, (6, 1, 12))):
        observations = env.step(with_mirror_images(env, None, action)[1])[0]
    images = with_mirror_images(env, observations[:1], None)[0]
    for group in ("policy", "measures"):
        assert images[group].numpy() == pytest.approx(observations[group].numpy(), 1e-3, 1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["missing.npz"], "is not a policy.npz"), (["--set=terain=rough"], "terrain")],
)
def test_bad_input_gets_a_message(arguments, message):
    done = example("evaluate", *arguments, expect=2)
    assert message in done.stderr and "Traceback" not in done.stderr
