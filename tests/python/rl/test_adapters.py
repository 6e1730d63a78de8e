"""With the real Stable-Baselines3 and RSL-RL."""

import gymnasium
import numpy as np
import pytest
import torch
from rsl_rl.runners import OnPolicyRunner
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import chronofleet as cf
from harness import ROOT
from tasks import Probe
from trajectories import NATIVE_PROBE, assert_identical

CART_POLE = "chronofleet/CartPole-v0"
torch.set_num_threads(1)


def mean_length(policy):
    env = cf.make_env(CART_POLE, max_episode_steps=200)
    steps = 0
    for seed in range(1000, 1010):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            observation, _, terminated, truncated, _ = env.step(policy(observation))
            steps, ended = steps + 1, terminated or truncated
    return steps / 10


@pytest.fixture(scope="module")
def random_length():
    generator = np.random.default_rng(0)
    return mean_length(lambda _: generator.uniform(-1, 1, 1))


def test_sb3_learns_to_balance(random_length):
    envs = cf.rl.SB3VecEnv(cf.make_vec(CART_POLE, 16))
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=256, learning_rate=2e-3, seed=0)
    model.learn(20_000)
    assert mean_length(lambda seen: model.predict(seen, deterministic=True)[0]) > 3 * random_length
    assert len(model.ep_info_buffer) > 50  # Which is where ep_rew_mean comes from.
    assert evaluate_policy(model, VecNormalize(envs, norm_obs=False), 2)[0] > 0


def test_rsl_rl_learns_to_balance(random_length):
    torch.manual_seed(0)
    network = {"class_name": "MLPModel", "hidden_dims": [32, 32]}
    config = {
        "num_steps_per_env": 32,
        "save_interval": 100,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "algorithm": {"class_name": "PPO"},
        "actor": network | {"distribution_cfg": {"class_name": "GaussianDistribution"}},
        "critic": dict(network),
    }
    runner = OnPolicyRunner(cf.rl.RslRlVecEnv(cf.make_vec(CART_POLE, 32), seed=0), config, "log")
    runner.learn(30, init_at_random_ep_len=True)
    actor = runner.get_inference_policy()
    with torch.inference_mode():
        length = mean_length(lambda seen: actor({"policy": torch.tensor(seen)[None]})[0].numpy())
    assert length > 3 * random_length


@pytest.mark.parametrize(
    "maker",
    [
        lambda: cf.make_env(NATIVE_PROBE),
        lambda: gymnasium.make("CartPole-v1", max_episode_steps=12),
    ],
)
def test_sb3_gets_what_its_own_vector_gives(maker):
    def run(envs):
        envs.seed(3)
        envs.action_space.seed(0)
        yield envs.reset()
        for _ in range(40):
            observations, rewards, dones, infos = envs.step(
                np.array([envs.action_space.sample() for _ in range(3)])
            )
            infos = [{k: v for k, v in info.items() if k != "episode"} for info in infos]
            yield observations, rewards, dones, infos, envs.reset_infos

    ours = cf.rl.SB3VecEnv(cf.make_vec(maker, 3, backend="threads"))
    assert_identical(run(ours), run(DummyVecEnv([maker] * 3)))


def test_sb3_tells_time_outs_from_failures_and_reaches_attributes():
    envs = cf.rl.SB3VecEnv(cf.make_vec(Probe, 2, backend="threads", max_episode_steps=3))
    envs.seed(0)
    envs.reset()
    for _ in range(3):
        _, _, dones, infos = envs.step(np.array([[1], [0]]))
    assert dones.all() and [info["TimeLimit.truncated"] for info in infos] == [False, True]
    assert (infos[0]["episode"]["r"], infos[0]["episode"]["l"]) == (0.25 + 0.5 + 0.75, 3)
    envs.set_attr("position", 9, indices=1)
    assert envs.env_method("terminated") == [False, True]
    assert envs.get_attr("position", [-1]) == [9] and not envs.has_attr("nothing")


def test_rsl_rl_gets_its_own_conventions():
    envs = cf.rl.RslRlVecEnv(cf.make_vec(NATIVE_PROBE, 3), seed=0)
    first = envs.get_observations()
    assert first["measures"][:, 0].tolist() == [0, 1, 2]
    envs.episode_length_buf = torch.tensor([0, 2, 0])
    for _ in range(3):
        groups, rewards, dones, extras = envs.step(torch.tensor([[5.0], [0.0], [0.0]]))
    assert (dones.tolist(), extras["time_outs"].tolist()) == ([1, 1, 0], [False, True, False])
    assert envs.episode_length_buf.tolist() == [0, 0, 3]
    assert groups["measures"][:, 3].tolist() == [0, 0, 0.75]
    assert groups["policy"].dtype == rewards.dtype == torch.float32
    assert first["policy"][:, 0].tolist() == [0, 1 / 64, 2 / 64]  # Not overwritten.


def test_wrapped_environments_must_be_in_same_step_mode():
    def wrapped(**options):
        envs = cf.make_vec(NATIVE_PROBE, 2, **options)
        return gymnasium.wrappers.vector.TransformReward(envs, lambda reward: reward * 0 + 7)

    with pytest.raises(cf.InputError, match="SameStep"):
        cf.rl.SB3VecEnv(wrapped())
    envs = cf.rl.SB3VecEnv(wrapped(autoreset_mode="SameStep"))
    envs.reset()
    assert envs.step(np.zeros((2, 1)))[1].tolist() == [7, 7]


@pytest.mark.parametrize("wrapper", ["RecordEpisodeStatistics", "NormalizeReward"])
def test_sb3_refuses_a_wrapper_that_miscounts_and_names_its_own(wrapper):
    envs = cf.make_vec(CART_POLE, 2, autoreset_mode="SameStep")
    with pytest.raises(cf.InputError, match=f"{wrapper}.*Vec"):
        cf.rl.SB3VecEnv(getattr(gymnasium.wrappers.vector, wrapper)(envs))


def test_sb3_gets_the_true_returns_through_a_wrapper():
    envs = cf.make_vec(CART_POLE, 2, max_episode_steps=5, autoreset_mode="SameStep")
    adapted = cf.rl.SB3VecEnv(gymnasium.wrappers.vector.ClipReward(envs, 0, 0.1))
    adapted.reset()
    infos = [info for _ in range(15) for info in adapted.step(np.zeros((2, 1)))[3]]
    assert [info["episode"]["r"] for info in infos if "episode" in info] == pytest.approx(
        [5] * 6, 0.01
    )


def test_rsl_rl_explores_by_random_network_distillation():
    network = {"class_name": "MLPModel", "hidden_dims": [8]}
    curiosity = {
        "weight": 1.0,
        "num_outputs": 2,
        "predictor_hidden_dims": [8],
        "target_hidden_dims": [8],
    }
    config = {
        "num_steps_per_env": 8,
        "obs_groups": {name: ["policy"] for name in ("actor", "critic", "rnd_state")},
        "algorithm": {"class_name": "PPO", "rnd_cfg": curiosity},
        "actor": network | {"distribution_cfg": {"class_name": "GaussianDistribution"}},
        "critic": dict(network),
    }
    envs = cf.rl.RslRlVecEnv(cf.make_vec(f"robot:{ROOT}/examples/robots/solo.toml", 4), seed=0)
    runner = OnPolicyRunner(envs, config)
    runner.learn(2)
    assert runner.alg.rnd.weight == pytest.approx(0.02)
    assert envs.cfg.to_dict()["num_envs"] == 4


def test_sac_learns_to_drive_the_rover():
    options = {"parameters": {"terrain": "flat"}, "max_episode_steps": 30, "substeps": 5}
    envs = cf.rl.SB3VecEnv(cf.make_vec("chronofleet/Rover-v0", 8, workers=1, **options))
    quick = {"learning_rate": 3e-3, "gamma": 0.7, "ent_coef": 0.002, "learning_starts": 1000}
    model = SAC("MlpPolicy", envs, seed=0, policy_kwargs={"net_arch": [64, 64]}, **quick)
    before = evaluate_policy(model, envs, 8)[0]
    after = evaluate_policy(model.learn(4000), envs, 8)[0]
    assert before < 2.5 and after > 3.4  # Perfect tracking, at no cost, would earn 4.5.


def test_rsl_rl_gets_last_observations_scalar_groups_and_the_users_own_measures():
    class Counter(cf.Task):
        observation_space = gymnasium.spaces.Dict(measures=gymnasium.spaces.Box(0, 9, ()))
        action_space = gymnasium.spaces.Box(-1, 1, (1,))
        measures, max_episode_steps = ("twice",), 2
        build = advance = lambda self, _: None
        reward = terminated = lambda self: 0

        def reset(self, seed, parameters):
            self.count = 0

        def apply(self, action):
            self.count += 1

        def observe(self):
            return {"measures": self.count}

        def measure(self):
            return [2 * self.count]

    envs = cf.rl.RslRlVecEnv(cf.make_vec(Counter, 2, backend="threads"))
    groups, _, _, extras = [envs.step(torch.zeros(2, 1)) for _ in range(2)][-1]
    assert groups["measures"].tolist() == [[0], [0]]
    assert extras["final_obs"]["measures"].tolist() == [[2], [2]]
    assert extras["final_obs"]["chronofleet.measures"].tolist() == [[4], [4]]


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_model_that_has_just_learned_is_a_policy_for_a_study(wrapped):
    envs = VecNormalize(cf.rl.SB3VecEnv(cf.make_vec(CART_POLE, 2)))
    model = PPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(64)

    def by_hand(seen):
        return model.predict(envs.normalize_obs(seen), deterministic=True)[0]

    study = cf.rl.policy_model(CART_POLE, by_hand if wrapped else model, max_episode_steps=10)
    (trial,) = cf.doe(study, cases=[{"pole_length": 1.0}], workers=1).trials
    with cf.make_env(CART_POLE, parameters=trial.params, max_episode_steps=10) as env:
        seen, ended = env.reset(seed=trial.seed)[0], False
        while not ended:
            seen, _, terminated, truncated, info = env.step(by_hand(seen))
            ended = terminated or truncated
    assert trial.outputs[f"final_{env.measures[0]}"] == pytest.approx(info[env.measures[0]])
