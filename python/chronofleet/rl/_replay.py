"""A task that repeats logged actions, as a model for fits."""

from collections.abc import Callable
from typing import Any

from .._env import native
from .._env.make import Source, make_env
from .._shared.paths import in_model
from .._trial import Trial


def replay_model(
    task: Source, actions: Any, *, control_step: float | None = None, substeps: int | None = None
) -> Callable[[dict[str, Any], Trial], dict[str, Any]]:
    """A model that takes these actions, one a control step, with the study's parameters.

    Its outputs are `time` and the history of each of the task's measures, from the reset on. Every
    trial has the same seed. One whose episode ends early fails. `substeps` is by default 20 times
    the task's, since a fit would take the error of a coarse step for the physics.
    """
    if isinstance(task, str):
        native.note_in_model(in_model(task))
    return _Replay(in_model(task), actions, {"control_step": control_step, "substeps": substeps})


replay_model.__module__ = __package__


class _Replay:
    def __init__(self, task: Source, actions: Any, options: dict[str, Any]) -> None:
        self.task, self.actions, self.options = task, actions, options

    def __reduce__(self) -> tuple[Any, ...]:
        """Through the public function, so that a stored study names nothing private of ours."""
        return replay_model, (self.task, self.actions), {"options": self.options}

    def __call__(self, config: dict[str, Any], trial: Trial) -> dict[str, Any]:
        parameters = {name: config[name] for name in config}
        options: dict[str, Any] = self.options | {"parameters": parameters, "max_episode_steps": -1}
        if options["substeps"] is None:
            with make_env(self.task, **options) as env:
                options["substeps"] = 20 * env._envs._backend.description.timing[1]
        with make_env(self.task, **options) as env:
            infos = [env.reset(seed=0)[1]]
            for action in self.actions:
                _, _, terminated, truncated, info = env.step(action)
                if terminated or truncated:
                    raise RuntimeError(
                        f"the episode ended at action {len(infos)} of {len(self.actions)}. If the "
                        "log goes on from there, loosen the task's terminations."
                    )
                infos.append(info)
            step = env._envs._backend.description.timing[0]
        histories = {name: [info[name] for info in infos] for name in env.measures}
        return {"time": [step * i for i in range(len(infos))]} | histories
