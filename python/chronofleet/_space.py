"""The values that a parameter may take. The engine checks them when a study starts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

Bounds = Sequence[float | None] | None
"""The least and the greatest value. Infinity or None leaves a side open."""


@dataclass(frozen=True)
class Distribution:
    """What `uniform`, `choice` and the others return."""

    kind: str
    arguments: tuple[Any, ...]
    step: float | None = None
    knots: int | None = None
    duration: float | None = None
    bounds: Bounds = None

    def __repr__(self) -> str:
        listed = self.kind in ("choice", "grid", "empirical")
        arguments = repr(list(self.arguments)) if listed else ", ".join(map(repr, self.arguments))
        options = {"knots": self.knots, "duration": self.duration, "step": self.step}
        options_and_bounds = options | {"bounds": self.bounds}
        named = "".join(
            f", {key}={value}" for key, value in options_and_bounds.items() if value is not None
        )
        return f"{self.kind}({arguments}{named})"


@dataclass(frozen=True)
class Derived:
    """For ChronoRay's `sample_from`: a value that the worker computes from the other parameters."""

    function: Callable[[dict[str, Any]], Any]


def uniform(
    low: float, high: float, step: float | None = None, *, bounds: Bounds = None
) -> Distribution:
    """Evenly between the bounds; with `step`, `low` plus multiples of it."""
    return Distribution("uniform", (low, high), step, bounds=bounds)


def loguniform(
    low: float, high: float, step: float | None = None, *, bounds: Bounds = None
) -> Distribution:
    """Evenly in the logarithm, between positive bounds. A whole `low` and `step` give integers."""
    return Distribution("loguniform", (low, high), step, bounds=bounds)


def normal(
    mean: float, sd: float, step: float | None = None, *, bounds: Bounds = None
) -> Distribution:
    """Gaussian and unbounded; with `step`, multiples of it."""
    return Distribution("normal", (mean, sd), step, bounds=bounds)


def lognormal(
    mean: float, sd: float, step: float | None = None, *, bounds: Bounds = None
) -> Distribution:
    """Positive, where `mean` and `sd` are those of the natural logarithm."""
    return Distribution("lognormal", (mean, sd), step, bounds=bounds)


def triangular(low: float, mode: float, high: float, *, bounds: Bounds = None) -> Distribution:
    """Most likely at `mode`, and falling off evenly to `low` and `high`."""
    return Distribution("triangular", (low, mode, high), bounds=bounds)


def weibull(shape: float, scale: float, *, bounds: Bounds = None) -> Distribution:
    """For strengths and lives: the chance of exceeding x is exp(-(x / scale)^shape)."""
    return Distribution("weibull", (shape, scale), bounds=bounds)


def gumbel(location: float, scale: float, *, bounds: Bounds = None) -> Distribution:
    """Of the largest of many values, such as a year's peak load. Its mode is `location`."""
    return Distribution("gumbel", (location, scale), bounds=bounds)


def gamma(shape: float, scale: float, *, bounds: Bounds = None) -> Distribution:
    """Positive, with the mean `shape * scale`."""
    return Distribution("gamma", (shape, scale), bounds=bounds)


def beta(
    a: float, b: float, low: float = 0.0, high: float = 1.0, *, bounds: Bounds = None
) -> Distribution:
    """The beta distribution, stretched from `low` to `high`."""
    return Distribution("beta", (a, b, low, high), bounds=bounds)


def empirical(values: Iterable[float], *, bounds: Bounds = None) -> Distribution:
    """Each of these measurements, equally often."""
    return Distribution("empirical", _listed(values), bounds=bounds)


def randint(low: int, high: int, step: int | None = None, *, bounds: Bounds = None) -> Distribution:
    """Whole numbers from `low`, up to but not including `high`."""
    return Distribution("randint", (low, high), step, bounds=bounds)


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
