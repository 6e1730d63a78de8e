"""The values that a parameter may take. The engine checks them when a study starts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Distribution:
    """What `uniform`, `choice` and the others return."""

    kind: str
    arguments: tuple[Any, ...]
    step: float | None = None
    knots: int | None = None
    duration: float | None = None

    def __repr__(self) -> str:
        listed = self.kind in ("choice", "grid")
        arguments = repr(list(self.arguments)) if listed else ", ".join(map(repr, self.arguments))
        options = {"knots": self.knots, "duration": self.duration, "step": self.step}
        named = "".join(f", {key}={value}" for key, value in options.items() if value is not None)
        return f"{self.kind}({arguments}{named})"


@dataclass(frozen=True)
class Derived:
    """For ChronoRay's `sample_from`: a value that the worker computes from the other parameters."""

    function: Callable[[dict[str, Any]], Any]


def uniform(low: float, high: float, step: float | None = None) -> Distribution:
    """Evenly between the bounds; with `step`, `low` plus multiples of it."""
    return Distribution("uniform", (low, high), step)


def loguniform(low: float, high: float, step: float | None = None) -> Distribution:
    """Evenly in the logarithm, between positive bounds. A whole `low` and `step` give integers."""
    return Distribution("loguniform", (low, high), step)


def normal(mean: float, sd: float, step: float | None = None) -> Distribution:
    """Gaussian and unbounded; with `step`, multiples of it."""
    return Distribution("normal", (mean, sd), step)


def lognormal(mean: float, sd: float, step: float | None = None) -> Distribution:
    """Positive, where `mean` and `sd` are those of the natural logarithm."""
    return Distribution("lognormal", (mean, sd), step)


def randint(low: int, high: int, step: int | None = None) -> Distribution:
    """Whole numbers from `low`, up to but not including `high`."""
    return Distribution("randint", (low, high), step)


def choice(values: Iterable[Any]) -> Distribution:
    """One of these, in no order. For a Python model they may be any objects that can be pickled."""
    return Distribution("choice", _listed(values))


def grid(values: Iterable[Any]) -> Distribution:
    """One of these levels. If they are all numbers, a search uses their order."""
    return Distribution("grid", _listed(values))


def spline(
    low: float, high: float, knots: int, duration: float, step: float | None = None
) -> Distribution:
    """A smooth `Profile` through `knots` values within the bounds, from time 0 to `duration`."""
    return Distribution("spline", (low, high), step, knots, duration)


def piecewise(
    low: float, high: float, knots: int, duration: float, step: float | None = None
) -> Distribution:
    """A `Profile` that holds each of `knots` values for an equal share of `duration`."""
    return Distribution("piecewise", (low, high), step, knots, duration)


def _listed(values: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(values, str):
        raise TypeError(f"expected a list of values, such as [{values!r}], but got a string")
    # A set's order changes from run to run, and the study would with it.
    return tuple(sorted(values, key=repr) if isinstance(values, set | frozenset) else values)
