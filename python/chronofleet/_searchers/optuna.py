"""An Optuna sampler or study as the searcher."""

import json
import warnings
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from .._native import InputError
from .laws import Law, Suggestion

_TAG = "chronofleet"


def _scalars(values: list[Any]) -> bool:
    return not any(isinstance(value, list | dict) for value in values)


def _distribution(name: str, law: Law) -> BaseDistribution:
    kind, arguments, step = law
    if kind in ("choice", "grid"):
        return CategoricalDistribution(arguments if _scalars(arguments) else range(len(arguments)))
    low, high = arguments
    if kind == "uniform" and step:
        # Optuna counts steps in decimals, by which eleven of 1/11 would overshoot 1.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            return FloatDistribution(low, high + 1e-9 * step, step=step)
    if kind == "uniform":
        return FloatDistribution(low, high)
    if kind == "randint":
        return IntDistribution(low, high - 1, step=int(step or 1))
    if kind == "loguniform" and step == 1 and low == int(low):
        return IntDistribution(int(low), int(high), log=True)
    if kind == "loguniform":  # The engine rounds to any other step.
        return FloatDistribution(low, high, log=True)
    raise InputError(
        f"parameters.{name}: Optuna has no {kind} distribution. "
        "Give a plain range, or use one of chronofleet's own searches."
    )


class OptunaSearcher:
    def __init__(self, search: Any, laws: dict[str, Law], options: dict[str, Any]) -> None:
        self._space = {name: _distribution(name, law) for name, law in laws.items()}
        # Optuna takes only scalars as choices, so other values go by their index.
        self._indexed = {name: law[1] for name, law in laws.items() if not _scalars(law[1])}
        self._starts = len(options.get("start", ()))
        self._running: dict[int, optuna.Trial] = {}
        objectives = options.get("objectives")
        self._objectives: dict[str, str] = objectives if isinstance(objectives, dict) else {}
        modes = list(self._objectives.values()) or [options.get("mode", "min")]
        directions = ["maximize" if mode == "max" else "minimize" for mode in modes]
        if isinstance(search, optuna.Study) and self._objectives:
            self._study = search
            self._check_directions(directions)
        elif isinstance(search, optuna.Study):
            self._study = search
            self._follow_direction(options)
        else:
            self._study = optuna.create_study(sampler=search, directions=directions)
        self.name = f"optuna:{type(self._study.sampler).__name__}"
        self._told = {
            trial.user_attrs.get(_TAG) for trial in self._study.get_trials(deepcopy=False)
        }
        self._study._stop_flag = False

    def _check_directions(self, directions: list[str]) -> None:
        theirs = [direction.name.lower() for direction in self._study.directions]
        if theirs != directions:
            raise InputError(
                f"search: the Optuna study's directions are {theirs}, but `objectives` needs "
                f"{directions}. Change one of them."
            )

    def _follow_direction(self, options: dict[str, Any]) -> None:
        if len(self._study.directions) > 1:
            raise InputError(
                "search: the Optuna study has several objectives. Name them in `objectives`."
            )
        mode = "max" if self._study.direction == optuna.study.StudyDirection.MAXIMIZE else "min"
        if options.get("mode", mode) != mode:
            raise InputError(
                f"mode: it is {options['mode']}, but the Optuna study's is {mode}. Leave it out."
            )
        if mode == "max":
            options["mode"] = mode

    def ask(self, number: int) -> Suggestion | None:
        if getattr(self._study, "_stop_flag", False):
            return None
        trial = self._running[number] = self._study.ask(self._space)
        config = {
            name: self._indexed[name][value] if name in self._indexed else value
            for name, value in trial.params.items()
        }
        # A sampler keeps its state in system attributes, which Optuna stores as JSON.
        own = trial.storage.get_trial_system_attrs(trial._trial_id)
        counters = {key: n for key, n in self._study_attributes().items() if isinstance(n, int)}
        return config, {"attributes": json.dumps([own, counters])} if own or counters else {}

    def decline(self, number: int) -> None:
        self._finish(self._running.pop(number), None, TrialState.FAIL)

    def _study_attributes(self) -> dict[str, Any]:
        return dict(self._study._storage.get_study_system_attrs(self._study._study_id))

    def _finish(self, trial: optuna.Trial, values: list[float] | None, state: TrialState) -> None:
        # Samplers that run out, such as GridSampler, say so by a call that needs this flag.
        self._study._thread_local.in_optimize_loop = True
        try:
            self._study.tell(trial, values, state)
        finally:
            self._study._thread_local.in_optimize_loop = False

    def tell(self, trial: dict[str, Any], margins: list[float], state: dict[str, Any]) -> None:
        number = trial["number"]
        # The time tells apart attempts, and studies that share the Optuna study.
        tag = f"trial {number}, started at {trial['started']!r}"
        limits = {"constraints": margins} if margins else {}
        outcome = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}.get(
            trial["status"], TrialState.FAIL
        )
        values = None
        if self._objectives and outcome == TrialState.COMPLETE:
            values = [trial["_outputs"][formula] for formula in self._objectives]
        elif trial["objective"] is not None:
            values = [trial["objective"]]
        if running := self._running.pop(number, None):
            running.set_user_attr(_TAG, tag)
            running.set_user_attr("margins", margins)
            if limits:
                running.storage.set_trial_system_attr(running._trial_id, "constraints", margins)
            self._finish(running, values, outcome)
            return
        params = {
            name: self._as_optuna_has_it(name, value)
            for name, value in trial["params"].items()
            if name in self._space
        }
        if number >= self._starts:
            # A seeded sampler would otherwise propose the study's first trials all over again.
            self._study.sampler.reseed_rng()
        if tag not in self._told:
            own, counters = json.loads(state.get("attributes", "[{}, {}]"))
            for key, count in counters.items():
                highest = max(count, self._study_attributes().get(key, count))
                self._study._storage.set_study_system_attr(self._study._study_id, key, highest)
            attributes = {_TAG: tag, "margins": margins}
            self._study.add_trial(
                optuna.trial.create_trial(
                    state=outcome,
                    values=values,
                    params=params,
                    distributions=self._space,
                    user_attrs=attributes,
                    system_attrs=own | limits,
                )
            )

    def _as_optuna_has_it(self, name: str, value: Any) -> Any:
        if name in self._indexed:
            return self._indexed[name].index(value)
        law = self._space[name]
        return min(value, law.high) if isinstance(law, FloatDistribution) else value
