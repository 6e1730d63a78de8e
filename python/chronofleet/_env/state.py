"""An environment's saved state."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._native import InputError

if TYPE_CHECKING:
    from .sources import Description


@dataclass(frozen=True, repr=False, eq=False)
class State:
    """What `save_state` returns: a moment of an episode. It can be pickled."""

    _told: "Description"
    _action_repeat: int
    _moment: tuple[int, int, int]
    """The environment's seed, the episode and the step."""
    _row: bytes
    _parameters: dict[str, Any]
    _saved: bytes

    def __repr__(self) -> str:
        return f"<the state of {self._told.name} after {self._moment[2]} steps>"


def check_is_state(state: Any) -> None:
    if not isinstance(state, State):
        raise InputError(f"state: it is {state!r:.80}. Give one that save_state() returned.")


def unpack(
    state: Any, told: "Description", changes: dict[str, Any] | None = None
) -> tuple[bytes, dict[str, Any], bytes]:
    """As the engine takes it, for a task that is described so."""
    check_is_state(state)
    # Python classes may differ, so that a subclass can plan with a reward of its own.
    traits = "name", "observation_space", "action_space", "measures"
    for trait in traits:
        if (theirs := getattr(state._told, trait)) != (ours := getattr(told, trait)):
            raise InputError(
                f"state: it is of another task, whose {trait} is {theirs} and not {ours}. "
                "Restore it in the task that saved it."
            )
    return state._row, state._parameters | (changes or {}), state._saved
