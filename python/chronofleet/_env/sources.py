"""The three things that can be made into environments, and what each says of itself."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np

from .. import _native
from .._native import InputError
from .._profile import with_profiles
from .._shared.plain import plain
from . import native
from .rows import Format, Rows
from .runners import GymnasiumRunner, TaskRunner
from .streams import Streams
from .task import Task

_OWN_KEYS = ("parameters", "diverged", "crashed", "timed_out", "final_obs", "final_info", "episode")


@dataclass
class Description:
    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]
    max_episode_steps: int | None
    render_mode: str | None
    metadata: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    """The defaults of those that are declared."""
    measures: tuple[str, ...] = ()
    timing: tuple[float, int] | None = None
    """A task's control step and substeps."""
    keywords: tuple[str, ...] | None = None
    """Those that a function takes. None if it takes any, or this is a task."""
    name: str = "a Python task"
    """Tasks that cannot read each other's states differ in it."""

    def __post_init__(self) -> None:
        for name in self.measures:
            if name in _OWN_KEYS or name.startswith("_") or self.measures.count(name) > 1:
                raise InputError(f"task: {name!r} cannot be a measure's key in info. Rename it.")

    def row_format(self) -> Format:
        clip = self.timing is not None
        return Format(self.action_space, self.observation_space, len(self.measures), clip=clip)

    def check_spaces_of(self, other: Any) -> None:
        """`other` is a description or an environment."""
        for name in ("observation_space", "action_space"):
            if getattr(self, name) != getattr(other, name):
                raise InputError(
                    f"task: the {name} is {getattr(self, name)} in one environment and "
                    f"{getattr(other, name)} in another. It must not depend on the parameters."
                )


# Gives the engine its source for one row: a C++ task's name, or a runner.
Opener = Callable[[Description, Rows, int, Streams], str | TaskRunner | GymnasiumRunner]


def is_task_class(task: Any) -> bool:
    return isinstance(task, type) and issubclass(task, Task)


def open_source(
    task: Any, parameters: dict[str, Any], render_mode: str | None
) -> tuple[Description, Opener]:
    """`parameters` are those of any one environment, as a `[parameters]` table."""
    if isinstance(task, str):
        return _describe_native(task, render_mode), lambda *_: task
    if is_task_class(task):
        return _describe_class(task, render_mode), functools.partial(_task_runner, task)
    make = _Maker(task, render_mode)
    described = make.describe(_native.ParameterSpace(parameters, {}).draw(0, 0))
    return described, lambda _, *place: GymnasiumRunner(make, *place)


def _task_runner(kind: type[Task], told: Description, *place: Any) -> TaskRunner:
    timing: dict[str, Any] = dict(zip(("control_step", "substeps"), told.timing or (), strict=True))
    return TaskRunner(kind, timing | {"max_episode_steps": told.max_episode_steps}, *place)


def declared_parameters(task: Any) -> dict[str, Any] | None:
    """With their defaults, where those are known. None if it takes any."""
    if isinstance(task, str) or is_task_class(task):
        return open_source(task, {}, None)[0].parameters or None
    keywords = _keywords_of(task)
    return None if keywords is None else dict.fromkeys(keywords)


def _keywords_of(function: Callable[..., Any]) -> tuple[str, ...] | None:
    try:
        keywords = inspect.signature(function).parameters.values()
    except ValueError:  # It has no signature to check.
        return None
    if any(keyword.kind is keyword.VAR_KEYWORD for keyword in keywords):
        return None
    return tuple(keyword.name for keyword in keywords)


def _describe_native(name: str, render_mode: str | None) -> Description:
    told = native.describe(name)

    def box(key: str) -> gymnasium.spaces.Box:
        low, high = (np.array(bound, np.float32) for bound in told[key])
        if low.shape != high.shape or not (low <= high).all():
            raise InputError(f"task: in {key}(), each low bound needs a high one, no less than it.")
        return gymnasium.spaces.Box(low, high)

    observed: gymnasium.Space[Any] = box("observation_space")
    if told["observed"]:
        most = np.finfo(np.float32).max
        parts = [(k, gymnasium.spaces.Box(-most, most, n)) for k, n in told["observed"].items()]
        observed = gymnasium.spaces.Dict(parts)
    return Description(
        observed,
        box("action_space"),
        told["max_episode_steps"],
        render_mode,
        parameters=told["parameters"],
        measures=tuple(told["measures"]),
        timing=(told["control_step"], told["substeps"]),
        name=name.rpartition(":")[2],
    )


def accepts(function: Callable[..., Any], /, *positional: Any, **named: Any) -> bool:
    try:
        inspect.signature(function).bind(*positional, **named)
    except TypeError:
        return False
    except ValueError:  # It has no signature to check.
        pass
    return True


def _check_methods(task: Task) -> None:
    kind = type(task)
    optional = {"truncated", "render"} | (set() if task.measures else {"measure"})
    for name, base in inspect.getmembers(Task, inspect.isfunction):
        if name in ("save_state", "restore_state"):  # A task may have other uses for these names.
            continue
        arguments = list(inspect.signature(base).parameters)
        wanted = f"def {name}({', '.join(arguments)})"
        method = getattr(task, name)
        if getattr(method, "__func__", None) is base and name not in optional:
            raise InputError(f"task: {kind.__name__} has no {name}. Add `{wanted}`.")
        if not accepts(method, *arguments[1:]):
            raise InputError(f"task: {kind.__name__}.{name} cannot be called as `{wanted}`.")


def _describe_class(kind: type[Task], render_mode: str | None) -> Description:
    if not accepts(kind):
        raise InputError(
            f"task: {kind.__name__}() must take no arguments. Read them from `parameters` in build."
        )
    task = kind()
    _check_methods(task)

    def space(name: str) -> gymnasium.Space[Any]:
        found = getattr(task, name, None)
        found = found() if callable(found) else found
        if not isinstance(found, gymnasium.Space):
            raise InputError(
                f"task: {kind.__name__}.{name} is {found!r:.60}. Set it in the class or in "
                "__init__, to a space such as gymnasium.spaces.Box(-1, 1, (3,))."
            )
        return found

    if not isinstance(task.parameters, Mapping):
        raise InputError(f"task: {kind.__name__}.parameters must be a dict of defaults, by name.")
    return Description(
        space("observation_space"),
        space("action_space"),
        task.max_episode_steps,
        render_mode,
        parameters=plain(task.parameters, f"{kind.__name__}.parameters"),
        measures=tuple(task.measures),
        timing=(task.control_step, task.substeps),
    )


class _Maker:
    """Calls a function that returns a Gymnasium environment, with the parameters as keywords."""

    def __init__(self, function: Callable[..., Any], render_mode: str | None) -> None:
        self._function = function
        self._keywords = {"render_mode": render_mode} if render_mode else {}
        self._told: Description | None = None
        self._spare: tuple[dict[str, Any], gymnasium.Env[Any, Any]] | None = None

    def describe(self, values: dict[str, Any]) -> Description:
        env = self(values)
        self._spare = values, env
        limit = env.spec.max_episode_steps if env.spec else None
        spaces = env.observation_space, env.action_space
        self._told = Description(
            *spaces,
            limit,
            env.render_mode,
            dict(env.metadata),
            keywords=_keywords_of(self._function),
        )
        return self._told

    def __call__(self, values: dict[str, Any]) -> gymnasium.Env[Any, Any]:
        spare, self._spare = self._spare, None
        if spare and spare[0] == values:
            return spare[1]
        if spare:
            spare[1].close()
        keywords = with_profiles(values) | self._keywords
        if not accepts(self._function, **keywords):
            raise InputError(
                f"task: the function takes {inspect.signature(self._function)}, but is called with "
                f"the keywords {list(keywords)}. Give it one for each parameter."
            )
        env = self._function(**keywords)
        if not isinstance(env, gymnasium.Env):
            raise InputError(
                f"task: the function returned {env!r:.80}, which is no gymnasium.Env. "
                "For a cf.Task, give the class itself."
            )
        if self._told:
            self._told.check_spaces_of(env)
        return env
