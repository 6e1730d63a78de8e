"""RSL-RL's vector environment."""

import copy
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from rsl_rl.env import VecEnv
from tensordict import TensorDict

from .._env.infos import our_key
from .._native import InputError
from ._same_step import with_same_step_reset


class _Settings(dict[str, Any]):
    def to_dict(self) -> dict[str, Any]:
        """For the writers of Weights & Biases and Neptune."""
        return dict(self)


class RslRlVecEnv(VecEnv):  # type: ignore[misc]
    """For RSL-RL's runners. It resets `envs` with `seed`, and sets them to same-step autoreset.

    The observation groups are "policy" and, if the task has measures, "measures". A Dict of Boxes
    gives a group for each key in place of "policy".
    """

    def __init__(self, envs: Any, *, seed: int | None = None, device: Any = "cpu") -> None:
        self._inner = with_same_step_reset(envs)
        observed = envs.single_observation_space
        parts = observed.values() if isinstance(observed, spaces.Dict) else [observed]
        if not all(isinstance(part, spaces.Box) for part in (*parts, envs.single_action_space)):
            raise InputError(
                f"envs: RSL-RL needs Box spaces, not {observed} and {envs.single_action_space}."
            )
        self.envs = envs
        self.device = torch.device(device)
        self.num_envs = envs.num_envs
        self.num_actions = spaces.flatdim(envs.single_action_space)
        self.max_episode_length = self._inner.max_episode_steps or 1
        self.cfg = _Settings(
            num_envs=self.num_envs, max_episode_steps=self._inner.max_episode_steps
        )
        self.step_dt = 1 / self._inner.metadata.get("render_fps", 1)
        """Seconds. Random network distillation scales its reward by it."""
        self._latest = envs.reset(seed=seed)

    @property
    def unwrapped(self) -> "RslRlVecEnv":
        return self

    @property
    def episode_length_buf(self) -> torch.Tensor:
        """A copy of the step counters. Assigning to it sets them."""
        return torch.tensor(self._inner._rows.steps, device=self.device)

    @episode_length_buf.setter
    def episode_length_buf(self, steps: torch.Tensor) -> None:
        self._inner._rows.steps[:] = steps.cpu().numpy()

    def get_observations(self) -> TensorDict:
        return self._groups(*self._latest)

    def _measures(self, infos: dict[str, Any]) -> Any:
        return np.array([infos[name] for name in self._inner.measures]).T

    def _groups(self, observations: Any, infos: dict[str, Any]) -> TensorDict:
        groups = dict(observations) if isinstance(observations, dict) else {"policy": observations}
        if self._inner.measures:
            groups[our_key(groups, "measures")] = self._measures(infos)
        tensors = {
            name: self._tensor(group if group.ndim > 1 else group[:, None], np.float32)
            for name, group in groups.items()
        }
        return TensorDict(tensors, batch_size=[self.num_envs])

    def step(
        self, actions: torch.Tensor
    ) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, Any]]:
        batch = actions.detach().cpu().numpy()
        if batch.shape == (self.num_envs, self.num_actions):
            batch = batch.reshape(self.envs.action_space.shape)
        observations, rewards, terminated, truncated, infos = self.envs.step(batch)
        self._latest = observations, infos
        groups = self.get_observations()
        # A key with a slash keeps its name in TensorBoard.
        means = self._measures(infos).mean(0).tolist() if self._inner.measures else []
        log = {f"Measures/{n}": mean for n, mean in zip(self._inner.measures, means, strict=True)}
        extras = {"time_outs": self._tensor(truncated & ~terminated, bool), "log": log}
        if "final_obs" in infos:
            extras["final_obs"] = self._final_groups(observations, infos)
        dones = self._tensor(terminated | truncated, np.int64)
        return groups, self._tensor(rewards, np.float32), dones, extras

    def _final_groups(self, observations: Any, infos: dict[str, Any]) -> TensorDict:
        """With the last observation of each episode that just ended, for off-policy learners."""
        ended, final = infos["_final_obs"], copy.deepcopy(observations)
        for index in np.flatnonzero(ended):
            last = infos["final_obs"][index]
            for key, column in final.items() if isinstance(final, dict) else [(..., final)]:
                column[index] = last[key]
        measures = {
            name: np.where(ended, infos["final_info"][name], infos[name])
            for name in self._inner.measures
        }
        return self._groups(final, measures)

    def close(self) -> None:
        self.envs.close()

    def _tensor(self, array: Any, dtype: Any) -> torch.Tensor:
        return torch.from_numpy(np.array(array, dtype, order="C")).to(self.device)
