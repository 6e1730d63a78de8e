"""Stable-Baselines3's models, which hold their environments and so cannot simply be pickled."""

import copyreg
import sys
from typing import Any


def without_its_environments(item: Any) -> tuple[Any, ...] | None:
    """A reduction that leaves out what the model's own `save` does, but for its networks."""
    base = getattr(sys.modules.get("stable_baselines3.common.base_class"), "BaseAlgorithm", ())
    if not isinstance(item, base):
        return None
    state = vars(item) | dict.fromkeys(("env", "replay_buffer", "rollout_buffer"))
    state.pop("_logger", None)
    return copyreg.__newobj__, (type(item),), state  # type: ignore[attr-defined]
