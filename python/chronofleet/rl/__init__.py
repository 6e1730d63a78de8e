"""Between environments and what learns on them. An adapter imports its library when it is used."""

import importlib
from typing import TYPE_CHECKING, Any

from ._policy import policy_model
from ._replay import replay_model

if TYPE_CHECKING:
    from ._rsl_rl import RslRlVecEnv
    from ._sb3 import SB3VecEnv

__all__ = ["RslRlVecEnv", "SB3VecEnv", "policy_model", "replay_model"]

_ADAPTERS = {"RslRlVecEnv": ("._rsl_rl", "rsl-rl-lib"), "SB3VecEnv": ("._sb3", "stable-baselines3")}


def __getattr__(name: str) -> Any:
    if name not in _ADAPTERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, package = _ADAPTERS[name]
    try:
        return getattr(importlib.import_module(module, __name__), name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{name} needs {package} ({error}). Install it.") from error
