"""Checks of arguments. Each returns what it accepts, and raises the original's type of error."""

import importlib
import numbers
from collections.abc import Callable, Mapping
from typing import Any, Literal

from ._domains import Domain, Space
from .ChR_Config import ChR_SearchAlg


def function(name: str, value: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(value):
        raise ValueError(f"{name} must be a function, but is {value!r:.80}.")
    return value


def mode(value: str) -> Literal["min", "max"]:
    if value not in ("min", "max"):
        raise ValueError(f'mode must be "min" or "max", but is {value!r}.')
    return "min" if value == "min" else "max"


def space(name: str, value: object) -> Space:
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        raise TypeError(f'{name} must be a dict by name, such as {{"k": ChR_Distr.uniform(1, 9)}}.')
    for key, domain in value.items():
        if not isinstance(domain, Domain):
            raise TypeError(
                f"{name}[{key!r}] is {domain!r:.80}, but must come from ChR_Distr. "
                "For a constant, use ChR_Distr.choice([value])."
            )
    return value


def count(name: str, value: int) -> int:
    if not isinstance(value, numbers.Real) or not value >= 1 or value % 1:
        raise ValueError(f"{name} must be a whole number, at least 1, but is {value!r}.")
    return int(value)


def resources(value: Mapping[str, float] | None) -> dict[str, float]:
    if not isinstance(value, Mapping | None):
        raise TypeError('resources_per_trial must be a dict, such as {"cpu": 1, "gpu": 0}.')
    given = {"cpu": 1, "gpu": 0} | {key.lower(): amount for key, amount in (value or {}).items()}
    for key, amount in given.items():
        if key not in ("cpu", "gpu") or not isinstance(amount, numbers.Real) or not amount >= 0:
            raise ValueError(
                f'resources_per_trial takes "cpu" and "gpu", each 0 or more, not {key}={amount!r}.'
            )
    return given


def algorithm(value: ChR_SearchAlg) -> ChR_SearchAlg:
    if not isinstance(value, ChR_SearchAlg):
        raise ValueError(f"the search algorithm must be a ChR_SearchAlg member, not {value!r}.")
    return value


def searcher_config(value: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(value, Mapping | None):
        raise TypeError(f"the searcher's config must be a dict of keywords, not {value!r:.80}.")
    return dict(value or {})


def installed(module: str, package: str, needed_by: object) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{needed_by} needs the package {package}, which cannot be imported ({error}). "
            f"Install it: pip install '{package}'",
            name=module,
        ) from error
