"""One shard of environments, in whichever process it lives."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .. import _native
from .._native import InputError
from .._shared import chrono_support
from .._shared.checks import whole
from .attributes import digests_of_attributes
from .options import Stepping
from .rows import Rows
from .runners import GymnasiumRunner, TaskRunner
from .sources import open_source
from .streams import Streams, look_afresh

# What a Gymnasium environment returned from its step and from its reset, if it did either.
Infos = tuple[dict[str, Any], dict[str, Any]]


class Host:
    """Each public method takes a dict with an item for each row that it concerns."""

    def __init__(
        self,
        task: Any,
        stepping: Stepping,
        parameters: Sequence[dict[str, Any]],
        *,
        owned: Sequence[int] | None = None,
        threads: int = 1,
        allocate: Callable[[int], Any] = lambda size: None,
    ) -> None:
        """`parameters` has a table for each environment, and there is a row for each. Those that
        are not `owned` run elsewhere, until they are adopted. `allocate` gives the rows' memory."""
        if not isinstance(task, str):
            chrono_support.mend()
            look_afresh()
        own = range(len(parameters)) if owned is None else owned
        first = own[0]
        # What is built to describe the task may serve as the first environment.
        with Streams(first).building():
            told, opener = open_source(task, parameters[first], stepping.render_mode)
        timing = stepping.timing(told.timing)
        limit = stepping.limit(told.max_episode_steps)
        self.description = dataclasses.replace(told, timing=timing, max_episode_steps=limit)
        row_format, count = told.row_format(), len(parameters)
        self.rows = Rows(row_format, count, allocate(count * row_format.row_bytes))
        self._sources = [
            opener(self.description, self.rows, row, Streams(row)) for row in range(count)
        ]
        self._gymnasium = {
            row: each for row in own if isinstance(each := self._sources[row], GymnasiumRunner)
        }
        own_limit = self._gymnasium and stepping.max_episode_steps is None
        self._shard = _native.Shard(
            row_format.layout,
            self.rows.bytes,
            self._sources,
            [_native.ParameterSpace(table, told.parameters) for table in parameters],
            {
                "threads": threads,
                "timed": owned is not None,
                "timing": timing,
                "max_episode_steps": 0 if own_limit else limit or 0,
                "action_repeat": whole("action_repeat", stepping.action_repeat),
            },
        )
        for row in own:
            self._shard.build(row)

    def run(self, reset_options: dict[int, dict[str, Any]]) -> dict[int, Infos]:
        """Carries out the orders in the rows."""
        if not self._gymnasium:
            self._shard.run()
            return {}
        for row, runner in self._gymnasium.items():
            runner.options, runner.step_info, runner.reset_info = reset_options.get(row), {}, {}
        self._shard.run()
        return {
            row: (runner.step_info, runner.reset_info)
            for row, runner in self._gymnasium.items()
            if runner.step_info or runner.reset_info
        }

    def set_parameters(self, tables: dict[int, dict[str, Any]]) -> dict[int, None]:
        for row, table in tables.items():
            space = _native.ParameterSpace(table, self.description.parameters)
            self._shard.set_parameters(row, space)
        return {}

    def costs(self, rows: dict[int, None]) -> dict[int, float]:
        """The seconds of a step."""
        return {row: self._shard.cost(row) for row in rows}

    def fingerprints(self, rows: Iterable[int]) -> dict[int, dict[str, bytes]]:
        """What shows whether two instances have begun the same episode."""
        found = {}
        for row in rows:
            source = self._sources[row]
            found[row] = {"the observation": self.rows.packed_observation(row)} | (
                digests_of_attributes(source.instance)
                if isinstance(source, TaskRunner)
                else {"the measures": self.rows.measures[row].tobytes()}
            )
        return found

    def adopt(self, given: dict[int, tuple[dict[str, Any], bytes]]) -> dict[int, dict[str, bytes]]:
        """Each comes with its parameters, and its row just after a reset."""
        for row, (table, contents) in given.items():
            self.set_parameters({row: table})
            self.rows.of(row)[:] = np.frombuffer(contents, np.uint8)
            self._shard.adopt(row)
        return self.fingerprints(given)

    def release(self, rows: dict[int, None]) -> dict[int, None]:
        for row in rows:
            self._shard.release(row)
            if isinstance(source := self._sources[row], TaskRunner):
                source.release()
        return {}

    def render(self, rows: dict[int, None]) -> dict[int, Any]:
        """Leaves out those with no state to draw, of which a C++ task might read null pointers."""
        return {row: self._render(row) for row in rows if self._shard.has_state(row)}

    def save(self, rows: dict[int, None]) -> dict[int, tuple[dict[str, Any], bytes]]:
        """The parameters, and what the task saved. Leaves out those with no state."""
        return {row: self._shard.save(row) for row in rows if self._shard.has_state(row)}

    def restore(self, states: dict[int, Any]) -> dict[int, None]:
        self._shard.restore([states.get(row) for row in range(len(self._sources))])
        return {}

    def roll_out(self, shares: dict[int, tuple[Any, list[float]]]) -> dict[int, list[float]]:
        """Every row that it owns has an item: what all rollouts share, and its own plans."""
        state, numbers, reward, length = next(iter(shares.values()))[0]
        plans = [shares[row][1] if row in shares else [] for row in range(len(self._sources))]
        measures = self.description.measures
        returns = self._shard.roll_out(state, numbers, reward, length, measures, plans)
        return {row: returns[row] for row in shares}

    def get_attr(self, names: dict[int, str]) -> dict[int, Any]:
        return {row: self._attribute(row, name) for row, name in names.items()}

    def call(self, calls: dict[int, tuple[str, Any, Any]]) -> dict[int, Any]:
        """Of an attribute that cannot be called, returns the value."""
        results = {}
        for row, (name, positional, named) in calls.items():
            found = self._attribute(row, name)
            results[row] = found(*positional, **named) if callable(found) else found
        return results

    def set_attr(self, settings: dict[int, tuple[str, Any]]) -> dict[int, None]:
        for row, (name, value) in settings.items():
            instance = self._instance(row, name)
            if self._gymnasium:
                instance.set_wrapper_attr(name, value)
            else:
                setattr(instance, name, value)
        return {}

    def is_wrapped(self, kinds: dict[int, type]) -> dict[int, bool]:
        def wrapped(env: Any, kind: type) -> bool:
            return isinstance(env, kind) or (hasattr(env, "env") and wrapped(env.env, kind))

        return {
            row: bool(self._gymnasium) and wrapped(self._gymnasium[row].instance, kind)
            for row, kind in kinds.items()
        }

    def close(self) -> None:
        for runner in self._gymnasium.values():
            runner.close()

    def _instance(self, row: int, wanted: str) -> Any:
        source = self._sources[row]
        if isinstance(source, str):
            raise AttributeError(f"a C++ task has no attribute {wanted!r}, only parameters.")
        return source.instance

    def _attribute(self, row: int, name: str) -> Any:
        instance = self._instance(row, name)
        return instance.get_wrapper_attr(name) if self._gymnasium else getattr(instance, name)

    def _render(self, row: int) -> Any:
        source = self._sources[row]
        if isinstance(source, GymnasiumRunner):
            return self._instance(row, "render").render()
        if isinstance(source, TaskRunner):
            image = source.instance.render()
        else:
            height, width, pixels = self._shard.render(row)
            image = np.frombuffer(pixels, np.uint8).reshape(height, width, 3) if pixels else None
        if image is None:
            raise InputError(
                "render_mode: this task cannot be drawn. Keep its ChSystem in an attribute, "
                "or give it a render()."
            )
        return image
