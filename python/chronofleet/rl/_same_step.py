"""What both adapters need of the environments that they are given."""

from typing import Any

from gymnasium.vector import AutoresetMode

from .._env.vector import VectorEnv
from .._native import InputError


def with_same_step_reset(envs: Any) -> VectorEnv:
    """Switches to the one mode that these libraries know. Returns what is inside any wrappers."""
    inner = getattr(envs, "unwrapped", None)
    if not isinstance(inner, VectorEnv):
        raise InputError(f"envs: it is {envs!r:.80}. Give what cf.make_vec returned.")
    if inner is not envs and inner.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP:
        raise InputError(
            'envs: wrappers must know the mode from the start. Give autoreset_mode="SameStep" to '
            "make_vec. To normalise observations, use VecNormalize or RSL-RL's obs_normalization."
        )
    inner._set_mode(AutoresetMode.SAME_STEP)
    return inner
