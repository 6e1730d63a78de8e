"""The engine's stepper as a Gymnasium vector environment."""

import copy
import functools
import numbers
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .. import _native
from .._native import InputError
from .._profile import with_profiles
from .._shared.checks import whole
from .backends import Backend
from .host import Infos
from .infos import MeasureInfos, join, mask_of, our_key, put
from .options import Given, tables_of
from .state import State, unpack

# In the order of the engine's Autoreset.
_MODES = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP, AutoresetMode.DISABLED)


def parse_mode(given: AutoresetMode | str) -> AutoresetMode:
    for mode in _MODES:
        if given in (mode, mode.value, mode.name.lower()):
            return mode
    hint = _native.suggest(str(given), [mode.value for mode in _MODES])
    raise InputError(f"autoreset_mode: there is no mode {given!r}. {hint}")


_Method = TypeVar("_Method", bound=Callable[..., Any])


def _in_turn(method: _Method) -> _Method:
    """All calls share the rows and the workers' links, so the user's threads must take turns."""

    @functools.wraps(method)
    def guarded(self: "VectorEnv", *args: Any, **kwargs: Any) -> Any:
        with self._turn:
            if self.closed:
                raise InputError("these environments are closed. Make new ones with make_vec.")
            if self._in_call:
                raise InputError(
                    "these environments are in a call, and only close can interrupt it."
                )
            try:
                self._in_call = True
                return method(self, *args, **kwargs)
            finally:
                self._in_call = False

    return cast(_Method, guarded)


class VectorEnv(gymnasium.vector.VectorEnv[Any, Any, NDArray[Any]]):
    """What `make_vec` returns. Every array that it returns is the caller's to keep."""

    measures: tuple[str, ...]
    """The names of the task's measures, which each `info` has."""
    max_episode_steps: int | None
    default_parameters: dict[str, Any]
    """Those that the task declares."""

    def __init__(
        self,
        backend: Backend,
        parameters: list[dict[str, Any]],
        autoreset_mode: AutoresetMode,
        action_repeat: int,
    ) -> None:
        told = backend.description
        self._backend = backend
        self._turn = threading.RLock()  # Re-entrant, so that a signal's handler can close them.
        self._in_call = False
        self._batch = backend.batch
        self._rows = backend.rows
        self._action_repeat = action_repeat
        self._has_warned = False
        self._frames: dict[int, Any] = {}
        self._keep(parameters)
        self.num_envs = len(parameters)
        self.measures = told.measures
        self.default_parameters = copy.deepcopy(told.parameters)
        self._measure_infos = MeasureInfos(told.measures, self.num_envs)
        self.max_episode_steps = told.max_episode_steps
        self.single_observation_space = copy.deepcopy(told.observation_space)
        self.single_action_space = copy.deepcopy(told.action_space)
        self.observation_space = batch_space(told.observation_space, self.num_envs)
        self.action_space = batch_space(told.action_space, self.num_envs)
        self.render_mode = told.render_mode
        self.metadata = dict(told.metadata)
        if told.timing:
            frames = 1 / (told.timing[0] * action_repeat)
            self.metadata |= {"render_modes": ["rgb_array"], "render_fps": round(frames, 6)}
        self._set_mode(autoreset_mode)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Environment i is seeded with `seed` + i. `options["reset_mask"]` resets only some."""
        if isinstance(seed, numbers.Integral):
            super().reset(seed=whole("seed", seed, 0))
            seed = range(int(seed), int(seed) + self.num_envs)
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask: expected {self.num_envs} booleans, not {mask!r:.80}.")
        seeds = [None] * self.num_envs if seed is None else seed
        return self._reset(seeds, [options] * self.num_envs, mask)

    @_in_turn
    def step(
        self, actions: Any
    ) -> tuple[Any, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        rows = self._rows
        rows.action.write(actions)
        self._batch.order_step(self._mode)
        own = self._backend.run({})
        infos = self._measure_infos(rows.measures)
        if own or self._batch.eventful():
            self._add_events(infos, own)
        return (
            rows.observation.read(),
            rows.reward.copy(),
            rows.terminated.copy(),
            rows.truncated.copy(),
            infos,
        )

    @_in_turn
    def set_parameters(self, parameters: Given) -> None:
        """Changes these, and keeps the others. Each environment takes them up at its next reset.

        As in `make_vec`, a dict is for all environments, and a list has a dict for each.
        """
        changes = tables_of(parameters, self.num_envs)
        self._keep([old | new for old, new in zip(self._tables, changes, strict=True)])
        self._backend.set_parameters(self._tables)

    @_in_turn
    def save_state(self) -> tuple[State, ...]:
        """Each environment's, for `restore_state` or `MPC`. The task must have `save_state`."""
        rows, told = self._rows, self._backend.description
        saved = self._backend.ask("save", dict.fromkeys(range(self.num_envs)))
        states = []
        for i in range(self.num_envs):
            if i not in saved:
                raise InputError(
                    f"environment {i} has no state to save. Call reset() first, and again after "
                    "an error, a divergence or a crash."
                )
            moment = int(rows.seed[i]), int(rows.episodes[i]), int(rows.steps[i])
            states.append(State(told, self._action_repeat, moment, rows.of(i).tobytes(), *saved[i]))
        return tuple(states)

    @_in_turn
    def restore_state(self, states: State | Sequence[State | None]) -> tuple[Any, dict[str, Any]]:
        """Takes up saved episodes, with their parameters, and returns what `reset` does.

        One state is for all environments. A list has one for each, or None to leave it as it is.
        """
        each = states if isinstance(states, list | tuple) else [states] * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"states: got {len(each)} for {self.num_envs} environments.")
        told, some = self._backend.description, each is states
        given = {i: unpack(s, told) for i, s in enumerate(each) if s is not None or not some}
        for index in given:  # In case it fails.
            self._batch.abandon(index)
        self._backend.ask("restore", given)
        for index, (row, _, _) in given.items():
            self._rows.of(index)[:] = np.frombuffer(row, np.uint8)
        infos = self._measure_infos(self._rows.measures, mask_of(given, self.num_envs))
        return self._rows.observation.read(), infos

    @_in_turn
    def render(self) -> tuple[Any, ...] | None:
        """An environment that has diverged or crashed keeps its last picture until it is reset."""
        if self.render_mode is None:
            gymnasium.logger.warn('Nothing is drawn unless render_mode="rgb_array" is given.')
            return None
        if not self._rows.episodes.any():
            raise InputError("there is nothing to draw yet. Call reset() first.")
        self._frames |= self._backend.ask("render", dict.fromkeys(range(self.num_envs)))
        return tuple(self._frames.get(index) for index in range(self.num_envs))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of each Python task or Gymnasium environment."""
        return tuple(self._ask("call", dict.fromkeys(range(self.num_envs), (name, args, kwargs))))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or a tuple has a value for each. It is lost when an instance is replaced."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"values: got {len(each)} for {self.num_envs} environments.")
        self._ask("set_attr", {index: (name, value) for index, value in enumerate(each)})

    def close_extras(self, **kwargs: Any) -> None:
        with self._turn:
            if not self.closed:
                self.closed = True
                self._backend.close()

    def __reduce__(self) -> NoReturn:
        """A copy would also close the original's workers when it is collected."""
        raise TypeError("environments cannot be copied or pickled. Make new ones where needed.")

    def __enter__(self) -> "VectorEnv":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _set_mode(self, mode: AutoresetMode) -> None:
        self.metadata["autoreset_mode"] = mode
        self._mode = _MODES.index(mode)

    def _keep(self, tables: list[dict[str, Any]]) -> None:
        told = self._backend.description
        if told.keywords is not None:
            for name in {name for table in tables for name in table}.difference(told.keywords):
                hint = _native.suggest(name, told.keywords) if told.keywords else ""
                raise InputError(f"parameters.{name}: the function has no such keyword. {hint}")
        self._spaces = [_native.ParameterSpace(table, told.parameters) for table in tables]
        self._tables = tables

    @_in_turn
    def _ask(self, method: str, arguments: dict[int, Any]) -> list[Any]:
        results = self._backend.ask(method, arguments)
        return [results.get(index) for index in arguments]

    @_in_turn
    def _reset(
        self, seeds: Any, options: Sequence[dict[str, Any] | None], mask: NDArray[np.bool_]
    ) -> tuple[Any, dict[str, Any]]:
        if not hasattr(seeds, "__len__") or len(seeds) != self.num_envs:
            raise InputError(f"seed: expected a whole number, or a list of {self.num_envs}.")
        if self._backend.description.timing and any(options):
            raise InputError("options: a task takes none but reset_mask. Use set_parameters.")
        checked = [None if seed is None else whole("seed", seed, 0) % 2**64 for seed in seeds]
        self._batch.order_reset(mask.tolist(), checked)
        own = self._backend.run({index: given for index, given in enumerate(options) if given})
        infos = self._measure_infos(self._rows.measures, mask)
        self._add_events(infos, own)
        return self._rows.observation.read(), infos

    def _add_events(self, infos: dict[str, Any], own: dict[int, Infos]) -> None:
        """`own` has the infos of Gymnasium environments."""
        rows = self._rows
        began = rows.began.tolist()
        infos |= join({index: both[began[index]] for index, both in own.items()}, self.num_envs)
        if True in began:
            self._add_parameters(infos, np.flatnonzero(began).tolist())
            if (replaced := rows.began & (rows.terminated | rows.truncated)).any():
                self._add_finals(infos, replaced, own)
        for key, flags in self._flags().items():
            if True in flags.tolist():
                name = our_key(infos, key)
                infos[name], infos[f"_{name}"] = flags.copy(), flags.copy()
        if not self._has_warned and True in rows.diverged.tolist():
            self._has_warned = True
            warnings.warn(
                "An observation, reward or measure was not finite, so its episode was ended. "
                'From now on only info["diverged"] says so. If it is common, use more substeps.',
                stacklevel=4,
            )

    def _flags(self) -> dict[str, NDArray[np.bool_]]:
        """Why the last step cut episodes short."""
        rows, timed_out = self._rows, mask_of(self._backend.timed_out, self.num_envs)
        return {"diverged": rows.diverged, "crashed": rows.crashed, "timed_out": timed_out}

    def _add_parameters(self, infos: dict[str, Any], began: list[int]) -> None:
        by_name: dict[str, dict[int, Any]] = {}
        began = [index for index in began if self._tables[index]]
        for index in began:
            seed, episodes = int(self._rows.seed[index]), int(self._rows.episodes[index])
            drawn = with_profiles(self._spaces[index].draw(seed, episodes - 1))
            for name in self._tables[index]:
                by_name.setdefault(name, {})[index] = drawn[name]
        if began:
            key = our_key(infos, "parameters")
            infos[key], infos[f"_{key}"] = {}, mask_of(began, self.num_envs)
            for name, values in by_name.items():
                if {*map(type, values.values())} == {int, float}:
                    values = {index: float(value) for index, value in values.items()}
                put(infos[key], name, values, self.num_envs)

    def _add_finals(
        self, infos: dict[str, Any], replaced: NDArray[np.bool_], own: dict[int, Infos]
    ) -> None:
        observations = np.full(self.num_envs, None)
        final = self._measure_infos(self._rows.final_measures, replaced)
        for index in np.flatnonzero(replaced).tolist():
            observations[index] = self._rows.final_observation.get(index)
        final |= join({i: both[0] for i, both in own.items() if replaced[i]}, self.num_envs)
        if taken := sorted(infos.keys() & {"final_obs", "final_info"}):
            raise InputError(f"task: its info has {taken[0]!r}, which Gymnasium keeps for itself.")
        infos |= {"final_obs": observations, "_final_obs": replaced}
        infos |= {"final_info": final, "_final_info": replaced.copy()}
