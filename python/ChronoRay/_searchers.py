"""An algorithm and its config, as chronofleet's `search` and `seed`."""

import inspect
from typing import Any, NamedTuple

from . import _checks
from .ChR_Config import ChR_SearchAlg

_OWN = {
    ChR_SearchAlg.RANDOM: "random",
    ChR_SearchAlg.GRID: "random",  # Until the space has a grid_search.
    ChR_SearchAlg.METROPOLIS: "random",
    ChR_SearchAlg.BAYESOPT: "gp",
    ChR_SearchAlg.BOHB: "bohb",
}

# The module that it imports (Ray's wrapper has the same name), its package, and Ray's class.
_RAY_TUNE = {
    ChR_SearchAlg.HYPEROPT: ("hyperopt", "hyperopt", "HyperOptSearch"),
    ChR_SearchAlg.AX: ("ax", "ax-platform", "AxSearch"),
    ChR_SearchAlg.HEBO: ("hebo", "HEBO", "HEBOSearch"),
    ChR_SearchAlg.NEVERGRAD: ("nevergrad", "nevergrad", "NevergradSearch"),
    ChR_SearchAlg.ZOOPT: ("zoopt", "zoopt", "ZOOptSearch"),
}

_SEED_KEYS = ("seed", "random_state", "random_state_seed")


class Searcher(NamedTuple):
    search: Any
    seed: int
    unused: list[str]
    """The keys of the config that have no effect."""


def make(algorithm: ChR_SearchAlg, config: dict[str, Any], trials: int) -> Searcher:
    if algorithm in _RAY_TUNE:
        return Searcher(_ray_tune(algorithm, config, trials), 0, [])
    rest = dict(config)
    seed = next((rest.pop(key) for key in _SEED_KEYS if isinstance(rest.get(key), int)), 0)
    if algorithm in _OWN:
        return Searcher(_OWN[algorithm], seed, list(rest))
    tpe = _checks.installed("optuna", "optuna", algorithm).samplers.TPESampler
    if (sampler := rest.pop("sampler", None)) is None:
        known = {key: rest.pop(key) for key in inspect.signature(tpe).parameters if key in rest}
        sampler = tpe(**{"seed": seed} | known)
    return Searcher(sampler, seed, list(rest))


def _ray_tune(algorithm: ChR_SearchAlg, config: dict[str, Any], trials: int) -> Any:
    module, package, name = _RAY_TUNE[algorithm]
    _checks.installed(module, package, algorithm)
    wrapper = _checks.installed(f"ray.tune.search.{module}", "ray[tune]", algorithm)
    required = {"budget": trials} if algorithm is ChR_SearchAlg.ZOOPT else {}
    return getattr(wrapper, name)(**required | config)
