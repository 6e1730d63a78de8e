"""Model-predictive control. The engine plans and rolls out; this carries plans to the shards."""

import functools
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

from .. import _native
from .._native import InputError
from .._shared.checks import positive, whole
from .._shared.plain import plain
from .._space import Distribution
from .make import Source, make_vec
from .state import State, check_is_state, unpack

if TYPE_CHECKING:
    from .vector import VectorEnv

_MOST_STEPS = 10**7


class MPC:
    """Chooses each action by trying plans, in parallel, on copies of a task with `save_state`.

        with cf.MPC(task) as mpc:
            env.step(mpc.plan(env.save_state()))

    An action costs `iterations` * `samples` * `horizon` steps. It depends on `seed` and the states,
    and not on the back end or the workers.

    Args:
        task: As for `make_vec`. It runs with the control step and the parameters of the state.
        reward: What to maximise, summed over a plan's steps: a formula of `reward`, `terminated`,
            the measures, `observation[i]` and `action[i]`.
        horizon: Steps in a plan.
        samples: Plans that are tried at once.
        iterations: Rounds of them for each action.
        knots: Independent random values along a change to a plan.
        noise: The largest standard deviation of those, over half the action's range.
        parameters: Plain values for the copies, in place of the state's: what the controller
            believes, where that is not the truth.
        substeps: For the copies, in place of the state's. Fewer are cheaper.
        backend: As for `make_vec`, like `workers`, `cpus` and `ray`.
    """

    __module__ = "chronofleet"

    def __init__(
        self,
        task: Source,
        *,
        reward: str = "reward",
        horizon: int = 20,
        samples: int = 32,
        iterations: int = 2,
        knots: int = 6,
        noise: float = 0.7,
        seed: int = 0,
        parameters: Mapping[str, Any] | None = None,
        substeps: int | None = None,
        backend: Literal["threads", "processes", "ray"] | None = None,
        workers: int | None = None,
        cpus: float = 1,
        ray: str | None = None,
    ) -> None:
        if not isinstance(reward, str):
            raise InputError(
                f'reward: it is {reward!r:.80}. Give a formula such as "reward - action[0]^2".'
            )
        self._reward = reward
        self._samples = whole("samples", samples, 3)
        self._iterations = whole("iterations", iterations)
        self._search = (
            whole("horizon", horizon),
            self._samples,
            min(whole("knots", knots), horizon),
            positive("noise", noise),
            whole("seed", seed, 0) % 2**64,
        )
        if horizon * samples > _MOST_STEPS:
            raise InputError(f"samples: times horizon, it may be {_MOST_STEPS} at most. Lower one.")
        self._beliefs = _plain_values({} if parameters is None else parameters)
        self._substeps = substeps
        if workers is None and backend != "ray" and not ray:
            workers = max(1, int(_native.usable_cores() / positive("cpus", cpus)))
        self._copies = min(samples if workers is None else whole("workers", workers), samples)
        self._make_copies = functools.partial(
            make_vec, task, self._copies, backend=backend, workers=workers, cpus=cpus, ray=ray
        )
        self._envs: VectorEnv | None = None
        self._next: tuple[int, int, int] | None = None

    def plan(self, state: State) -> Any:
        """The action to take in this state.

        If it is the next step of the last one's episode, the search goes on from the last plan.
        """
        envs = self._envs or self._open(state)
        start = unpack(state, envs._backend.description, self._beliefs)
        if _step_of(state) != self._step:
            raise InputError(
                "state: its control_step or action_repeat is not that of the first. Make a new MPC."
            )
        if state._moment != self._next:
            self._planner = _native.Planner(*self._search, len(self._numbers))
        self._next = None
        length = self._search[0] * len(self._numbers)
        edges = [self._samples * copy // self._copies * length for copy in range(self._copies + 1)]
        shared = start, self._numbers, self._reward, length
        for _ in range(self._iterations):
            plans = self._planner.ask()
            shares = [(shared, plans[first:end]) for first, end in pairwise(edges)]
            returns = envs._ask("roll_out", dict(enumerate(shares)))
            self._planner.tell([each for share in returns for each in share])
        seed, episode, step = state._moment
        self._next = seed, episode, step + 1
        action = self._planner.act(self._numbers, envs._rows.format.action.bytes)
        return envs._rows.unpack_action(action)

    def close(self) -> None:
        """Ends the workers."""
        envs, self._envs, self._next = self._envs, None, None
        if envs:
            envs.close()

    def __enter__(self) -> "MPC":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self, state: State) -> "VectorEnv":
        """Not before there is a state, since the task may need its parameters to be built."""
        check_is_state(state)
        assert state._told.timing
        self._step = _step_of(state)
        envs = self._make_copies(
            parameters=state._parameters | self._beliefs,
            control_step=self._step[0],
            action_repeat=self._step[1],
            substeps=state._told.timing[1] if self._substeps is None else self._substeps,
        )
        try:
            self._numbers = envs._rows.format.action.numbers()
        except InputError:
            envs.close()
            raise
        self._envs = envs
        return envs


def _step_of(state: State) -> tuple[float, int]:
    assert state._told.timing
    return state._told.timing[0], state._action_repeat


def _plain_values(parameters: Any) -> dict[str, Any]:
    if not isinstance(parameters, Mapping):
        raise InputError('parameters: expected a dict by name, such as {"mass": 2}.')
    for name, value in parameters.items():
        if isinstance(value, Distribution):
            raise InputError(
                f"parameters.{name}: plans are compared on one model, so it cannot be {value}. "
                "Give a plain value."
            )
    return dict(plain(parameters, "parameters"))
