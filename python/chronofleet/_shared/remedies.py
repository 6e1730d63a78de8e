"""Remedies for those who write a study in Python as they would in a file or another library."""

from typing import Any

from .._native import InputError
from .._space import Distribution
from .environment import is_environment

_RANGES = ("uniform", "loguniform", "normal", "lognormal", "randint", "spline", "piecewise")
_SHAPES = ("triangular", "weibull", "gumbel", "gamma", "beta")
_LISTS = {"choice": "choice", "grid": "grid", "grid_search": "grid", "empirical": "empirical"}
_OTHER_LIBRARIES = (
    "scipy.stats._distn_infrastructure",
    "scipy.stats._distribution_infrastructure",
    "optuna.distributions",
    "ray.tune.search.sample",
    "ChronoRay._domains",
)


def refuse_as_fixed(value: Any, key: str) -> None:
    """Raises if it was surely meant to vary."""
    if is_environment(value):
        raise InputError(
            f"{key}: the environment is never stored, since it holds secrets. "
            "Read os.environ in the model."
        )
    if meant := _written_as_in_a_file(value):
        remedy = f"Write {meant}."
    elif any(kind.__module__ in _OTHER_LIBRARIES for kind in type(value).__mro__):
        remedy = "Use cf.uniform, cf.normal or another of chronofleet's distributions."
        remedy += " Of SciPy's, only a frozen continuous one will do."
    elif callable(value) and getattr(value, "__module__", None) == Distribution.__module__:
        remedy = "Call it, as in cf.uniform(0, 1)."
    elif _holds_distribution(value):
        remedy = "Give each distribution in it a parameter of its own."
    else:
        return
    raise InputError(
        f"{key}: {value!r:.80} would be the same in every trial. {remedy} "
        "If the model is to get this object itself, write cf.choice([it])."
    )


def _written_as_in_a_file(value: Any) -> str:
    """The call that means the same, or nothing."""
    if type(value) is not dict:
        return ""
    options = [name for name in value if name in ("step", "knots", "duration", "bounds")]
    kinds = [name for name in value if name not in options]
    if len(kinds) != 1 or not isinstance(arguments := value[kinds[0]], list | tuple):
        return ""
    if kinds[0] in _LISTS and not options:
        return f"cf.{_LISTS[kinds[0]]}({list(arguments)!r:.80})"
    if (kinds[0] in _RANGES and len(arguments) == 2) or kinds[0] in _SHAPES:
        words = [*map(repr, arguments), *(f"{name}={value[name]!r}" for name in options)]
        return f"cf.{kinds[0]}({', '.join(words)})"
    return ""


def _holds_distribution(value: Any, depth: int = 3) -> bool:
    if depth == 0 or not isinstance(value, dict | list | tuple):
        return isinstance(value, Distribution)
    items = value.values() if isinstance(value, dict) else value
    return any(_holds_distribution(item, depth - 1) for item in items)
