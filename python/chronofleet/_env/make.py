"""The public ways to make environments. Gymnasium and NumPy are imported only when one is used."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from .._native import InputError
from .._shared.checks import positive, whole
from .._shared.paths import in_model
from .options import Given, Stepping, tables_of
from .task import Task

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.vector import AutoresetMode

    from .vector import VectorEnv

Source = str | type[Task] | Callable[..., Any]


def make_vec(
    task: Source,
    num_envs: int = 1,
    *,
    backend: Literal["threads", "processes", "ray"] | None = None,
    workers: int | None = None,
    parameters: Given | None = None,
    autoreset_mode: "AutoresetMode | str" = "NextStep",
    control_step: float | None = None,
    substeps: int | None = None,
    action_repeat: int = 1,
    max_episode_steps: int | None = None,
    render_mode: str | None = None,
    step_timeout: float | None = None,
    cpus: float = 1,
    ray: str | None = None,
    gpus: float = 0,
    resources: Mapping[str, float] | None = None,
    exclude: Sequence[str] = (),
) -> "VectorEnv":
    """Environments that step together, as a Gymnasium vector environment.

    Args:
        task: "chronofleet/NAME-v0", "robot:FILE", "plugin:FILE:NAME", a subclass of `Task`, or a
            function that returns any `gymnasium.Env`, and takes the parameters as keywords.
        backend: By default "threads" for a C++ task, and "processes" for anything in Python.
        workers: Threads, processes or actors. By default, as many as there is room for.
        parameters: One dict, or a list with one for each environment. Distributions are drawn at
            each reset, and shown in its `info["parameters"]`.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as in Gymnasium.
        control_step: Seconds between a task's actions. By default the task's own, as for
            `substeps` and `max_episode_steps`.
        substeps: Physics steps in a control step.
        action_repeat: Control steps in one `step`, and so in one remote call. Rewards are added.
        max_episode_steps: Calls of `step` after which an episode is truncated; -1 for no limit.
        step_timeout: Seconds after which a worker that is still stepping is replaced. Its
            episodes are truncated, with `info["timed_out"]`.
        cpus: Cores for each process or actor.
        ray: "local" (the default), "auto" or HOST:PORT.
        gpus: For each actor, as are Ray's custom `resources`.
        exclude: Patterns of files not to send to nodes that cannot see this directory.
    """
    from .placement import Placement
    from .sources import is_task_class
    from .vector import VectorEnv, parse_mode

    if not isinstance(task, str) and not callable(task):
        raise InputError(
            f'task: it is {task!r:.80}. Give a name such as "chronofleet/CartPole-v0", a subclass '
            "of cf.Task, or a function that returns a gymnasium.Env."
        )
    if render_mode not in (None, "rgb_array") and (isinstance(task, str) or is_task_class(task)):
        raise InputError(f'render_mode: it is {render_mode!r}, and a task has only "rgb_array".')
    mode = parse_mode(autoreset_mode)
    tables = tables_of(parameters, whole("num_envs", num_envs))
    limit = None if step_timeout is None else positive("step_timeout", step_timeout)
    stepping = Stepping(
        control_step, substeps, action_repeat, max_episode_steps, render_mode, limit
    )
    placement = Placement(backend, workers, cpus, ray, gpus, resources, exclude)
    return VectorEnv(placement.start(in_model(task), stepping, tables), tables, mode, action_repeat)


def make_env(
    task: Source,
    *,
    parameters: Given | None = None,
    control_step: float | None = None,
    substeps: int | None = None,
    action_repeat: int = 1,
    max_episode_steps: int | None = None,
    render_mode: str | None = None,
) -> "Env[Any, Any]":
    """One Gymnasium environment, in this process. The options are those of `make_vec`."""
    from .single import TaskEnv

    envs = make_vec(
        task,
        backend="threads",
        autoreset_mode="Disabled",
        parameters=parameters,
        control_step=control_step,
        substeps=substeps,
        action_repeat=action_repeat,
        max_episode_steps=max_episode_steps,
        render_mode=render_mode,
    )
    return TaskEnv(envs)
