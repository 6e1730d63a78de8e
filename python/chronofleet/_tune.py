"""A Ray Tune `Searcher` as the searcher. It needs no running Ray."""

import warnings
from typing import Any

from ray import tune

from ._native import InputError
from ._outside import Law
from ._plain import plain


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
    return {
        "uniform": tune.uniform,
        "loguniform": tune.loguniform,
        "normal": tune.randn,
        "randint": tune.randint,
    }[kind](*arguments)


class TuneSearcher:
    def __init__(self, search: Any, laws: dict[str, Law], options: dict[str, Any]) -> None:
        kind = type(getattr(search, "searcher", search)).__name__
        self.name = f"ray:{kind}"
        self._search = search
        self._names = list(laws)
        self._asked: set[int] = set()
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

    def ask(self, number: int) -> dict[str, Any] | None:
        config = self._search.suggest(str(number))
        if not isinstance(config, dict):  # Waiting, or finished.
            return None
        self._asked.add(number)
        return dict(plain(config, "search"))

    def tell(self, trial: dict[str, Any], margins: list[float]) -> None:
        config = {name: trial["params"][name] for name in self._names}
        value = trial["objective"]
        if trial["number"] in self._asked:
            result = {self._metric: value, "config": config, "training_iteration": 1, "done": True}
            self._search.on_trial_complete(
                str(trial["number"]), result=None if value is None else result, error=value is None
            )
        elif value is not None and self._takes_history:
            try:
                self._search.add_evaluated_point(config, value)
            except NotImplementedError:
                self._takes_history = False
                warnings.warn(
                    f"{self.name} cannot learn from trials that it did not propose in this run.",
                    stacklevel=2,
                )
