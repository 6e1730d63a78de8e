"""Stable-Baselines3's vector environment."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from .._env.infos import our_key, split
from .._native import InputError
from ._same_step import with_same_step_reset

_UNFIT_WRAPPERS = {
    RecordEpisodeStatistics: "drops each episode's first step. Leave it out, or use VecMonitor",
    NormalizeReward: "carries its returns past a time limit. Use VecNormalize",
}


def _check_wrappers(envs: Any) -> None:
    while isinstance(envs, VectorWrapper):
        for kind, fault in _UNFIT_WRAPPERS.items():
            if isinstance(envs, kind):
                raise InputError(f"envs: here, Gymnasium's {kind.__name__} {fault}.")
        envs = envs.env


class SB3VecEnv(VecEnv):
    """For Stable-Baselines3's algorithms. It sets `envs` to same-step autoreset.

    An episode's last `info` has its return and length under "episode", so it needs no Monitor.
    """

    def __init__(self, envs: Any) -> None:
        _check_wrappers(envs)
        self._inner = with_same_step_reset(envs)
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata = {**envs.metadata, **self.metadata}
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, int)
        self._started = time.time()

    def reset(self) -> Any:
        if self.envs is self._inner:
            everywhere = np.ones(self.num_envs, bool)
            observations, infos = self._inner._reset(self._seeds, self._options, everywhere)
        elif all(options == self._options[0] for options in self._options):
            observations, infos = self.envs.reset(seed=self._seeds, options=self._options[0])
        else:
            raise InputError("options: through wrappers, they must be the same for all.")
        self.reset_infos = split(infos, self.num_envs)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, joined = self.envs.step(self._actions)
        dones = terminated | truncated
        self._returns += self._inner._rows.reward  # Before any wrapper has scaled it.
        self._lengths += 1
        infos = split(joined, self.num_envs)
        for index in np.flatnonzero(dones).tolist():
            infos[index] = self._last_info(index, infos[index])
        for info, timed_out in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = timed_out
        return observations, rewards.astype(np.float32), dones, infos

    def _last_info(self, index: int, both: dict[str, Any]) -> dict[str, Any]:
        """Parts what is of the old episode from what is of the new."""
        last: dict[str, Any] = both.pop("final_info")
        last["terminal_observation"] = both.pop("final_obs")
        for key, flags in self._inner._flags().items():
            if flags[index]:
                last[our_key(last, key)] = both.pop(f"chronofleet.{key}", None) or both.pop(key)
        episode = {"r": float(self._returns[index]), "l": int(self._lengths[index])}
        recorded = last.get("episode")  # By a Monitor inside, if by anything.
        if not (isinstance(recorded, dict) and "r" in recorded):
            last["episode"] = episode | {"t": time.time() - self._started}
        self._returns[index] = self._lengths[index] = 0
        self.reset_infos[index] = both
        return last

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return list(self.envs.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "render_mode":
            return [self.envs.render_mode for _ in self._get_indices(indices)]
        return self._ask("get_attr", attr_name, indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._ask("set_attr", (attr_name, value), indices)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return self._ask("call", (method_name, method_args, kwargs), indices)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        if wrapper_class is Monitor:  # What is really asked is whether there are episode infos.
            return [True for _ in self._get_indices(indices)]
        return self._ask("is_wrapped", wrapper_class, indices)

    def _ask(self, method: str, argument: Any, indices: VecEnvIndices) -> list[Any]:
        chosen = [range(self.num_envs)[index] for index in self._get_indices(indices)]
        return self._inner._ask(method, dict.fromkeys(chosen, argument))
