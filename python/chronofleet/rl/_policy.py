"""A task with a policy, as a model for studies."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import _native
from .._env import native
from .._env.make import Source, make_env
from .._native import InputError
from .._profile import with_profiles
from .._shared.checks import whole
from .._shared.paths import in_model
from .._trial import Trial


def policy_model(
    task: Source,
    policy: Callable[..., Any],
    *,
    episodes: int = 1,
    control_step: float | None = None,
    substeps: int | None = None,
    action_repeat: int = 1,
    max_episode_steps: int | None = None,
) -> Callable[[dict[str, Any], Trial], dict[str, float]]:
    """A model that runs `policy(observation)` or `policy(observation, parameters)` on a task.

    The policy may also be a model of Stable-Baselines3, which then takes its likeliest action.

    A study's parameters go to the task, except those that only the policy reads. The outputs are
    means over the episodes, which are seeded from the trial: `episode_return`, `episode_length`,
    `terminated` (0 or 1), and for each measure NAME its mean over the steps and `final_NAME`.
    A trial in which the physics diverges fails. The other options are those of `make_vec`.
    """
    if not callable(policy) and hasattr(policy, "predict"):
        policy = _acting_as(policy)
    if not callable(policy):
        raise InputError(f"policy: it is {policy!r:.80}. Give a function of the observation.")
    if isinstance(task, str):
        native.note_in_model(in_model(task))
    options = {
        "control_step": control_step,
        "substeps": substeps,
        "action_repeat": action_repeat,
        "max_episode_steps": max_episode_steps,
    }
    return _PolicyModel(in_model(task), policy, whole("episodes", episodes), options)


policy_model.__module__ = __package__


@dataclass(eq=False)
class _PolicyModel:
    task: Source
    policy: Callable[..., Any]
    episodes: int
    options: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        """Through the public function, so that a stored study names nothing private of ours."""
        state = {"episodes": self.episodes, "options": self.options}
        return policy_model, (self.task, self.policy), state

    def __call__(self, watched: dict[str, Any], trial: Trial) -> dict[str, float]:
        from .._env.runners import Parameters
        from .._env.sources import declared_parameters, is_task_class

        config = dict(dict.items(watched))  # Copying them is not reading them.
        declared = declared_parameters(self.task)
        own = {name: config[name] for name in config if declared is None or name in declared}
        defaults = {name: value for name, value in (declared or {}).items() if value is not None}
        parameters = Parameters(with_profiles(defaults) | config)
        arguments = (parameters,) if _takes_parameters(self.policy) else ()
        with make_env(self.task, parameters=own, **self.options) as env:
            runs = [
                _episode(env, None if number else trial.seed, self.policy, arguments)
                for number in range(self.episodes)
            ]
            asked = set(own)
            if declared is None and is_task_class(self.task):
                (tasks,) = env._envs.get_attr("parameters")
                asked = tasks.read | tasks.missed
        for name in asked | parameters.read | parameters.missed:
            watched.get(name)
        if unread := sorted(config.keys() - own.keys() - parameters.read):
            hint = _native.suggest(unread[0], [*(declared or ()), *parameters.read])
            raise InputError(
                f"parameters.{unread[0]}: neither the task nor the policy reads it. {hint}"
            )
        return {name: sum(run[name] for run in runs) / len(runs) for name in runs[0]}


def _acting_as(learner: Any) -> Callable[[Any], Any]:
    scaling = getattr(learner, "get_vec_normalize_env", lambda: None)()

    def act(observation: Any) -> Any:
        seen = observation if scaling is None else scaling.normalize_obs(observation)
        return learner.predict(seen, deterministic=True)[0]

    return act


def _takes_parameters(policy: Callable[..., Any]) -> bool:
    """True if it needs a second argument, or has one by that name."""
    from .._env.sources import accepts

    if not accepts(policy, None):
        return True
    try:
        return list(inspect.signature(policy).parameters)[1:2] == ["parameters"]
    except ValueError:
        return False


def _episode(
    env: Any, seed: int | None, policy: Callable[..., Any], arguments: tuple[Any, ...]
) -> dict[str, float]:
    observation, _ = env.reset(seed=seed)
    sums = dict.fromkeys(env.measures, 0.0)
    total, length, terminated, truncated = 0.0, 0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(policy(observation, *arguments))
        if "diverged" in info:
            raise FloatingPointError(f"the physics diverged at step {length + 1} of an episode.")
        total, length = total + reward, length + 1
        sums = {name: sums[name] + info[name] for name in sums}
    return (
        {"episode_return": total, "episode_length": length, "terminated": float(terminated)}
        | {name: sums[name] / length for name in sums}
        | {f"final_{name}": info[name] for name in sums}
    )
