"""A Ray Tune `Searcher` as the searcher. It needs no running Ray."""

import warnings
from typing import Any

from ray import tune

from .._native import InputError
from .._shared.plain import plain
from .laws import Law, Suggestion


def _domain(name: str, law: Law, searcher: str) -> Any:
    kind, arguments, step = law
    # Tune's adapter for it drops scales and steps with only a warning.
    if searcher == "BayesOptSearch" and (kind != "uniform" or step):
        raise InputError(
            f'parameters.{name}: BayesOptSearch takes only plain uniform ranges. Use search="gp".'
        )
    if kind in ("choice", "grid"):
        return tune.choice(arguments)
    if kind == "lognormal":
        raise InputError(
            f"parameters.{name}: Ray Tune has no lognormal distribution. Use loguniform."
        )
    # The engine rounds whatever comes back to the step.
    return getattr(tune, "randn" if kind == "normal" else kind)(*arguments)


class TuneSearcher:
    def __init__(self, search: Any, laws: dict[str, Law], options: dict[str, Any]) -> None:
        if options.get("objectives"):
            raise InputError(
                "search: a Ray Tune searcher takes one objective. "
                "For `objectives`, leave it out or give an Optuna sampler."
            )
        kind = type(getattr(search, "searcher", search)).__name__
        self.name = f"ray:{kind}"
        self._search = search
        self._names = list(laws)
        self._asked: dict[int, str] = {}
        self._earlier: dict[str, float | None] = {}
        self._takes_history = True
        mode = options.get("mode") or search.mode or "min"
        if search.mode not in (None, mode):
            raise InputError(
                f"mode: it is {mode}, but the searcher's is {search.mode}. Leave one out."
            )
        if mode == "max":
            options["mode"] = mode
        self._metric = search.metric or "objective"
        try:
            # False means that it has a space of its own, whose values the engine then checks.
            search.set_search_properties(
                self._metric, mode, {name: _domain(name, law, kind) for name, law in laws.items()}
            )
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"search: {kind} refuses these parameters: {error}") from error

    def ask(self, number: int) -> Suggestion | None:
        # Some answer None once between their phases, and a seeded one repeats an earlier run.
        for attempt in range(len(self._earlier) + 3):
            name = f"{number}_{attempt}"
            answer = self._search.suggest(name)
            if answer is None and attempt < 2:
                continue
            if not isinstance(answer, dict):  # Waiting, or finished.
                return None
            config = dict(plain(answer, "search"))
            if self._key(config) not in self._earlier:
                self._asked[number] = name
                return config, {}
            self._complete(name, config, self._earlier.pop(self._key(config)))
        return None

    def decline(self, number: int) -> None:
        self._complete(self._asked.pop(number), {}, None)

    def _key(self, config: dict[str, Any]) -> str:
        return repr([config.get(name) for name in self._names])

    def _complete(self, name: str, config: dict[str, Any], value: float | None) -> None:
        result = {self._metric: value, "config": config, "training_iteration": 1, "done": True}
        self._search.on_trial_complete(
            name, result=None if value is None else result, error=value is None
        )

    def tell(self, trial: dict[str, Any], margins: list[float], state: dict[str, Any]) -> None:
        config = {name: trial["params"][name] for name in self._names}
        value = trial["objective"]
        if trial["number"] in self._asked:
            self._complete(self._asked.pop(trial["number"]), config, value)
            return
        self._earlier[self._key(config)] = value
        if value is not None and self._takes_history:
            try:
                self._search.add_evaluated_point(config, value)
            except NotImplementedError:
                self._takes_history = False
                warnings.warn(
                    f"{self.name} cannot learn from trials that it did not propose in this run.",
                    stacklevel=2,
                )
