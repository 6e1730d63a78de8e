"""RSL-RL's PPO for a few cores: small networks, short rollouts, and each sample mirrored."""

import contextlib
from typing import Any

import torch
from policy import Policy
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

import chronofleet as cf

ROLLOUT = 3072  # Steps between updates, of all the environments together.

# A reflection swaps the left legs with the right, and negates whatever points sideways or turns
# about x or z.
JOINTS = torch.tensor([3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8])
JOINT_SIGNS = torch.tensor([-1.0, 1, 1] * 4)
OBSERVED = torch.cat([torch.arange(9), 9 + JOINTS, 21 + JOINTS, 33 + JOINTS])
OBSERVED_SIGNS = torch.cat([torch.tensor([-1.0, 1, -1, 1, -1, 1, 1, -1, -1]), *[JOINT_SIGNS] * 3])
SIDEWAYS_MEASURES = ("side_speed", "yaw_rate")


def with_mirror_images(
    env: Any, obs: TensorDict | None, actions: torch.Tensor | None
) -> tuple[TensorDict | None, torch.Tensor | None]:
    if obs is not None:
        signs = torch.tensor([-1 if name in SIDEWAYS_MEASURES else 1 for name in env.envs.measures])
        images = {
            "policy": obs["policy"][:, OBSERVED] * OBSERVED_SIGNS,
            "measures": obs["measures"] * signs,
        }
        obs = TensorDict({key: torch.cat([obs[key], images[key]]) for key in images}, 2 * len(obs))
    if actions is not None:
        actions = torch.cat([actions, actions[:, JOINTS] * JOINT_SIGNS])
    return obs, actions


def is_symmetric(task: str) -> bool:
    """Whether mirrored actions give the mirrored motion, as they do if its joints are like ours."""
    still = dict.fromkeys(("reset_noise", "observation_noise", "command_y", "command_yaw"), 0)
    with cf.make_vec(task, 2, parameters=still | {"terrain": "none", "command_x": 0}) as envs:
        if envs.single_observation_space.shape != OBSERVED.shape:
            return False
        env = cf.rl.RslRlVecEnv(envs, seed=0)
        action = torch.linspace(-0.5, 0.5, 12)[None]
        seen = [env.step(with_mirror_images(env, None, action)[1])[0] for _ in range(3)][-1]
        images = with_mirror_images(env, seen[:1], None)[0]
        return images is not None and torch.allclose(images["policy"], seen["policy"], 0.1, 0.05)


def make_runner(
    env: Any, rollout: int = ROLLOUT, noise: float = 1, mirror: bool = True, **algorithm: Any
) -> OnPolicyRunner:
    """`noise` is a factor on the usual exploration."""
    noise *= 0.6 if env.envs.single_action_space.high.max() > 1 else 0.3
    symmetry = {"data_augmentation_func": with_mirror_images, "use_data_augmentation": True}
    network = {"class_name": "MLPModel", "hidden_dims": [128, 64], "obs_normalization": True}
    distribution = {"class_name": "GaussianDistribution", "init_std": noise}
    config = {
        "num_steps_per_env": max(rollout // env.num_envs, 8),
        # The critic also sees what a real robot cannot, such as its true velocity.
        "obs_groups": {"actor": ["policy"], "critic": ["policy", "measures"]},
        "actor": network | {"distribution_cfg": distribution},
        "critic": network,
        "algorithm": {
            "class_name": "PPO",
            "num_learning_epochs": 4,
            "gamma": 0.98,
            "entropy_coef": 0.003,
            "desired_kl": 0.02,
            "symmetry_cfg": symmetry if mirror else None,
            **algorithm,
        },
    }
    with contextlib.redirect_stdout(None):  # It prints both networks.
        return OnPolicyRunner(env, config)


def policy_of(runner: OnPolicyRunner) -> Policy:
    """The actor, with the scaling of its observations folded into its first layer."""
    actor = runner.alg.get_policy()
    linear = [layer for layer in actor.mlp if isinstance(layer, torch.nn.Linear)]
    layers = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in linear]
    scaling = actor.obs_normalizer
    weight = layers[0][0] / (scaling.std.numpy() + scaling.eps)
    return Policy([(weight, layers[0][1] - weight @ scaling.mean.numpy()), *layers[1:]])


@torch.no_grad()
def adopt(runner: OnPolicyRunner, policy: Policy) -> None:
    """The inverse: makes the actor act as the policy does, with the scaling that it has."""
    actor = runner.alg.get_policy()
    linear = [layer for layer in actor.mlp if isinstance(layer, torch.nn.Linear)]
    wanted = [tuple(layer.weight.shape) for layer in linear]
    if (found := [weight.shape for weight, _ in policy.layers]) != wanted:
        raise cf.InputError(f"policy: its layers are {found}, but ppo.py makes {wanted}.")
    for layer, (weight, bias) in zip(linear, policy.layers, strict=True):
        layer.weight.copy_(torch.from_numpy(weight))
        layer.bias.copy_(torch.from_numpy(bias))
    scaling = actor.obs_normalizer
    linear[0].bias += linear[0].weight @ scaling.mean
    linear[0].weight *= scaling.std + scaling.eps
