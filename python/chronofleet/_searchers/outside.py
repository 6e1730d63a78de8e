"""What the engine needs of a searcher, and the adapter for each library's."""

import sys
from typing import Any, Protocol

from .._native import InputError
from .._profile import Profile, with_profiles
from .laws import Suggestion, laws_of


class Searcher(Protocol):
    name: str

    def ask(self, number: int) -> Suggestion | None:
        """None if it has none for now."""

    def decline(self, number: int) -> None:
        """What it has just suggested will not be run."""

    def tell(self, trial: dict[str, Any], margins: list[float], state: dict[str, Any]) -> None:
        """Each trial that ends, those of earlier runs included."""


class _ByKnot:
    """Tells a searcher of each knot of a profile as a parameter of its own."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self.name = searcher.name

    def ask(self, number: int) -> Suggestion | None:
        return self._searcher.ask(number)

    def decline(self, number: int) -> None:
        self._searcher.decline(number)

    def tell(self, trial: dict[str, Any], margins: list[float], state: dict[str, Any]) -> None:
        knots = {
            f"{name}[{knot}]": number
            for name, value in with_profiles(trial["params"]).items()
            if isinstance(value, Profile)
            for knot, number in enumerate(value["values"])
        }
        self._searcher.tell(trial | {"params": knots | trial["params"]}, margins, state)


def _is_a(search: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(search, getattr(sys.modules[module], name))


def adapt(search: Any, study: dict[str, Any]) -> Searcher:
    """Wraps the searcher, and writes its name and direction into the study's table."""
    options = study.get("optimize", study.get("estimate", study.get("robust")))
    if options is None:
        raise InputError("search: this workflow has no search. Leave it out.")
    searcher: Searcher
    if _is_a(search, "optuna.samplers", "BaseSampler") or _is_a(search, "optuna.study", "Study"):
        from .optuna import OptunaSearcher

        searcher = OptunaSearcher(search, laws_of(study["parameters"]), options)
    elif _is_a(search, "ray.tune.search", "Searcher"):
        from .tune import TuneSearcher

        searcher = TuneSearcher(search, laws_of(study["parameters"]), options)
    else:
        raise InputError(
            f"search: expected a name, an Optuna sampler or study, or a Ray Tune searcher, "
            f"but got {search!r:.80}."
        )
    stored = options.setdefault("search", searcher.name)
    if stored != searcher.name:
        raise InputError(
            f"search: this study uses {stored}, which cannot be replaced by {searcher.name}."
        )
    return _ByKnot(searcher)
