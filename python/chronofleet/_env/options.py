"""The options of environments, checked, which mean the same on any back end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._native import InputError
from .._shared.checks import positive, whole
from .._shared.plain import plain_parameters

Given = Mapping[str, Any] | Sequence[Mapping[str, Any]]


def tables_of(given: Given | None, count: int) -> list[dict[str, Any]]:
    """A `[parameters]` table for each environment, from one dict for all or a list of them."""
    each: Any = (
        given if isinstance(given, list | tuple) else [{} if given is None else given] * count
    )
    if len(each) != count:
        raise InputError(
            f"parameters: the list has {len(each)} items for {count} environments. "
            "Give a dict for each, or one dict for all."
        )
    return [plain_parameters(parameters, objects=False)[0] for parameters in each]


@dataclass(frozen=True)
class Stepping:
    """None leaves an option to the task."""

    control_step: float | None = None
    substeps: int | None = None
    action_repeat: int = 1
    max_episode_steps: int | None = None
    """-1 for no limit, as in Gymnasium."""
    render_mode: str | None = None
    step_timeout: float | None = None

    def timing(self, defaults: tuple[float, int] | None) -> tuple[float, int] | None:
        if defaults is None:
            if self.control_step is None and self.substeps is None:
                return None
            raise InputError(
                "control_step and substeps are for tasks: a Gymnasium environment has its own "
                "physics step. To hold an action for several steps, use action_repeat."
            )
        seconds = defaults[0] if self.control_step is None else self.control_step
        substeps = defaults[1] if self.substeps is None else self.substeps
        return positive("control_step", seconds), whole("substeps", substeps)

    def limit(self, default: int | None) -> int | None:
        limit = default if self.max_episode_steps is None else self.max_episode_steps
        return None if limit in (None, -1) else whole("max_episode_steps", limit)
