"""The base of a task that is written in Python."""

import sys
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any


class Task:
    """One environment's simulation, in the same parts as `chronofleet::Task` in C++.

    A step is `apply`, `advance` once for each substep, and then `observe`, `reward`, `terminated`,
    `truncated` and `measure`. Seeding, counting steps and resetting are done for you.
    """

    observation_space: Any
    """A Gymnasium space, or a method that returns one. It is read before `build`."""
    action_space: Any
    """Likewise."""
    parameters: Mapping[str, Any] = MappingProxyType({})
    """The defaults, by name; None makes one required. With these, a misspelt name is caught. On an
    instance, this and the three options below are the values in force."""
    measures: Sequence[str] = ()
    """The names of what `measure` returns. Each `info` has them."""
    control_step: float = 0.02
    """The default for the seconds between actions."""
    substeps: int = 1
    """The default for the physics steps in a control step."""
    max_episode_steps: int = 1000
    """The default for the actions after which an episode is truncated."""

    def build(self, parameters: Mapping[str, Any]) -> None:
        """Makes the system, once an instance.

        When a parameter that it read has changed, or the physics has diverged, a new instance
        takes this one's place.
        """
        raise NotImplementedError

    def reset(self, seed: int, parameters: Mapping[str, Any]) -> None:
        """Starts an episode, which must depend on nothing but the arguments."""
        raise NotImplementedError

    def apply(self, action: Any) -> None:
        """The action is within its space: real numbers are clipped."""
        raise NotImplementedError

    def advance(self, seconds: float) -> None:
        """One physics step."""
        raise NotImplementedError

    def observe(self) -> Any:
        """A value of the observation space. For a Box, a list will do."""
        raise NotImplementedError

    def reward(self) -> float:
        raise NotImplementedError

    def terminated(self) -> bool:
        """True if the episode has ended in failure or success."""
        raise NotImplementedError

    def truncated(self) -> bool:
        """True to cut the episode short for a reason other than its length."""
        return False

    def measure(self) -> Sequence[float] | Mapping[str, float]:
        """A number for each of `measures`, in order or by name. Also called after `reset`."""
        return ()

    def render(self) -> Any:
        """An array of bytes with the shape (height, width, 3), or None if it cannot be drawn.

        By default, a `Camera` draws the ChSystem that is one of the task's attributes.
        """
        from ..render import Camera

        kind = getattr(sys.modules.get("pychrono"), "ChSystem", ())
        system = next((each for each in vars(self).values() if isinstance(each, kind)), None)
        if system is None:
            return None
        if getattr(vars(self).get("_default_camera"), "system", None) is not system:
            self._default_camera = Camera(system)
        return self._default_camera.render()

    def save_state(self) -> Any:
        """Optional: all that has changed since `reset`, as anything that can be pickled."""
        raise NotImplementedError

    def restore_state(self, state: Any) -> None:
        """Takes up what any instance saved, after a `reset` like that of its episode."""
        raise NotImplementedError
