"""The calls that the engine makes into a user's Python, for one environment and its row."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any

import cloudpickle
import gymnasium
import numpy as np

from .. import _native
from .._native import InputError
from .._profile import with_profiles
from .rows import Rows
from .streams import Streams
from .task import Task


class NoSuchParameterError(InputError, KeyError):
    __str__ = InputError.__str__


class Parameters(MutableMapping[str, Any]):
    """It notes the names that are read."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.by_name = values
        self.read: set[str] = set()
        self.missed: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        if name not in self.by_name:
            self.missed.add(name)
            hint = _native.suggest(str(name), list(self.by_name)) if self.by_name else ""
            raise NoSuchParameterError(
                f"parameters: {name!r} is read, but is neither declared nor given. {hint}"
            )
        self.read.add(name)
        return self.by_name[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.by_name[name] = value
        self.read.add(name)

    def __delitem__(self, name: str) -> None:
        del self.by_name[name]

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}

    def __ror__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**other, **self}

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def __repr__(self) -> str:
        return repr(self.by_name)

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy keeps today's values, so making one counts as reading them all."""
        return dict, (dict(self),)


def _made(kind: type[Task], attributes: dict[str, Any]) -> Task:
    instance = kind.__new__(kind)
    vars(instance).update(attributes)
    instance.__init__()  # type: ignore[misc]
    return instance


def _constant(value: Any) -> property:
    return property(lambda _: value, lambda *_: None)


class TaskRunner:
    def __init__(
        self, kind: type[Task], timing: dict[str, Any], rows: Rows, row: int, streams: Streams
    ) -> None:
        """`timing` has the values in force of the attributes that an option can replace."""
        self.streams = streams
        streams.look_at(kind)
        self._kind = kind
        self._timing = timing
        self._rows = rows
        self._row = row
        # One object for good, so that a task that keeps it sees each episode's values.
        self._parameters = Parameters({})

    def build(self, values: dict[str, Any]) -> set[str]:
        self._parameters.by_name, self._parameters.read = with_profiles(values), set()
        in_force = self._timing | {"parameters": self._parameters}
        self.instance = _made(self._kind, in_force)
        if any(getattr(self.instance, name) != value for name, value in self._timing.items()):
            # It sets its own, and may have worked other things out from them.
            fixed = {name: _constant(value) for name, value in self._timing.items()}
            self._kind = type(self._kind.__name__, (self._kind,), fixed)
            self.instance = _made(self._kind, in_force)
        defaults = self.instance.parameters
        self._declares = bool(self._kind.parameters if defaults is self._parameters else defaults)
        vars(self.instance).update(in_force)  # It may have set defaults of its own.
        self._has_stepped = False
        self._measures = tuple(self.instance.measures)
        self.advance = self.instance.advance
        self.instance.build(self._parameters)
        self.streams.look_into(self.instance)
        self._given = set(values)
        return self._parameters.read

    def reset(self, seed: int, values: dict[str, Any]) -> None:
        own = {name: v for name, v in self._parameters.by_name.items() if name not in self._given}
        self._parameters.by_name, self._given = own | with_profiles(values), set(values)
        self.streams.begin_episode(seed)
        self.instance.reset(seed, self._parameters)

    def release(self) -> None:
        vars(self).pop("instance", None)
        vars(self).pop("advance", None)

    def apply(self) -> None:
        self.instance.apply(self._rows.action.get(self._row))

    def observe(self) -> None:
        self._rows.observation.set(self._row, self.instance.observe())

    def reward(self) -> float:
        reward = _number("reward()", self.instance.reward())
        if not self._has_stepped:
            self._has_stepped = True
            self._warn_of_unread_parameters()
        return reward

    def terminated(self) -> bool:
        return bool(_number("terminated()", self.instance.terminated()))

    def truncated(self) -> bool:
        return bool(_number("truncated()", self.instance.truncated()))

    def measure(self) -> None:
        got = self.instance.measure()
        try:
            values = [got[name] for name in self._measures] if isinstance(got, Mapping) else got
            self._rows.measures[self._row] = np.reshape(values, len(self._measures))
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"measure() returned {got!r:.80}. Return a number for each of {self._measures}."
            ) from None

    def save_state(self) -> bytes:
        state = self._own("save_state")()
        try:
            return bytes(cloudpickle.dumps((state, self.streams.states)))
        except Exception as cause:
            raise InputError(
                f"save_state() returned what cannot be pickled ({cause}). "
                "Return numbers, and not Chrono's objects."
            ) from None

    def restore_state(self, saved: bytes) -> None:
        state, generators = pickle.loads(saved)
        self._own("restore_state")(state)
        self.streams.restore(generators)

    def _own(self, name: str) -> Any:
        method = getattr(self.instance, name)
        if getattr(method, "__func__", None) is getattr(Task, name):
            raise InputError(
                f"task: {type(self.instance).__name__} has no {name}. "
                "Add `def save_state(self)` and `def restore_state(self, state)`."
            )
        return method

    def _warn_of_unread_parameters(self) -> None:
        """With none declared, this is the only sign of a misspelt name."""
        unread = sorted(self._parameters.by_name.keys() - self._parameters.read)
        if unread and not self._declares:
            warnings.warn(
                f"{type(self.instance).__name__} has not read the parameters {unread}. Check their "
                "spelling, or declare those that it has in its `parameters`.",
                stacklevel=1,
            )


def _number(what: str, value: Any) -> float:
    try:
        return float(value.item() if isinstance(value, np.ndarray) else value)
    except (TypeError, ValueError):
        raise InputError(f"{what} returned {value!r:.80}. Return one value.") from None


def _snapshot(info: Any) -> Any:
    """Copies what Gymnasium's own vectors do. Other objects may not allow it."""
    if isinstance(info, dict):
        return {key: _snapshot(value) for key, value in info.items()}
    return info.copy() if isinstance(info, np.ndarray) else info


class GymnasiumRunner:
    def __init__(
        self, make: Callable[[dict[str, Any]], Any], rows: Rows, row: int, streams: Streams
    ) -> None:
        self.streams = streams
        self._make = make
        self._get_action = rows.action.get
        self._set_observation = rows.observation.set
        self._row = row
        self.instance: gymnasium.Env[Any, Any] | None = None
        self.options: dict[str, Any] | None = None
        """For the next reset."""
        self.step_info: dict[str, Any] = {}
        self.reset_info: Any = {}

    def build(self, values: dict[str, Any]) -> dict[str, Any]:
        self.close()
        self.instance = self._env = layer = self._make(values)
        while layer is not None:
            self.streams.look_at(type(layer))
            layer = layer.env if isinstance(layer, gymnasium.Wrapper) else None
        self.streams.look_into(self._env)
        return values

    def reset(self, seed: int | None) -> None:
        options, self.options = self.options, None
        # The last step's info is yet to be read, and may hold views of the state that is now reset.
        self.step_info = _snapshot(self.step_info)
        if seed is not None:
            self.streams.begin_episode(seed)
        returned = self._env.reset(seed=seed, options=options)
        if (
            not isinstance(returned, tuple | list)
            or len(returned) != 2
            or not isinstance(returned[1], Mapping | None)
        ):
            raise InputError(f"reset() returned {returned!r:.80}. Return (observation, info).")
        observation, self.reset_info = returned
        self._set_observation(self._row, observation)

    def step(self) -> tuple[float, bool, bool]:
        returned = self._env.step(self._get_action(self._row))
        try:
            observation, reward, terminated, truncated, self.step_info = returned
        except (TypeError, ValueError):
            raise InputError(
                f"step() returned {returned!r:.80}. "
                "Return (observation, reward, terminated, truncated, info)."
            ) from None
        self._set_observation(self._row, observation)
        if type(reward) is not float:
            reward = _number("step(), for the reward,", reward)
        return reward, bool(terminated), bool(truncated)

    def close(self) -> None:
        instance, self.instance = self.instance, None
        if instance is not None:
            instance.close()
