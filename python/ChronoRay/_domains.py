"""What ChR_Distr returns: each knows its chronofleet distribution and its quantiles."""

import inspect
import math
import random
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

import chronofleet as cf
from chronofleet import _space


class Domain:
    FLAG_is_chr_distr = True

    def __init__(self, kind: str, *arguments: Any) -> None:
        self.kind = kind
        self._arguments = arguments

    def __repr__(self) -> str:
        shown = (getattr(value, "__name__", repr(value)) for value in self._arguments)
        return f"{self.kind}({', '.join(shown)})"

    def translate(self) -> Any:
        """The value for chronofleet's `parameters`."""
        raise NotImplementedError

    def at(self, unit: float) -> Any:
        """The value at this place in [0, 1)."""
        raise NotImplementedError

    def sample(self, config: Mapping[str, Any] | None = None, size: int = 1) -> Any:
        """One random value, or a list of `size`."""
        values = [self._draw(config or {}) for _ in range(size)]
        return values[0] if size == 1 else values

    def _draw(self, config: Mapping[str, Any]) -> Any:
        return self.at(random.random())


def _multiple(count: int, q: float) -> float:
    # In decimal, so that 3 x 0.1 is 0.3.
    return float(count * Decimal(str(q)))


def _check_step(kind: str, q: float | None) -> None:
    if q is not None and not q > 0:
        raise ValueError(f"{kind}: q is {q}, but must be above 0.")


class Range(Domain):
    def __init__(self, kind: str, lower: float, upper: float, q: float | None = None) -> None:
        super().__init__(kind, lower, upper, *([] if q is None else [q]))
        self.lower, self.upper, self.q = lower, upper, q
        self._log = "log" in kind
        self._whole = kind.endswith("int")
        _check_step(kind, q)
        if not (math.isfinite(lower) and math.isfinite(upper)) or (self._log and lower <= 0):
            raise ValueError(f"{self}: bounds must be finite{' and above 0' if self._log else ''}.")
        self._step = 1 if self._whole and q is None else q
        self._first, self._last = self._ends()
        if self._first > self._last:
            raise ValueError(f"{self} holds no value. Widen the bounds, or put the lower first.")

    def _ends(self) -> tuple[float, float]:
        if self.q is None:
            return self.lower, self.upper - 1 if self._whole else self.upper
        first = math.ceil(round(self.lower / self.q, 9))
        last = math.floor(round(self.upper / self.q, 9))
        return _multiple(first, self.q), _multiple(last, self.q)

    def _typed(self, value: float) -> float:
        return int(value) if self._whole else float(value)

    def translate(self) -> Any:
        first, last = self._typed(self._first), self._typed(self._last)
        if first == last:
            return first
        if self._log:
            return cf.loguniform(first, last, self._step)
        if self._whole:
            return cf.randint(int(first), int(last) + 1, None if self.q is None else int(self.q))
        return cf.uniform(first, last, self._step)

    def at(self, unit: float) -> float:
        low = self._first
        high = self._last + (self._step or 0)
        value = low * (high / low) ** unit if self._log else low + unit * (high - low)
        if self._step is not None:
            value = min(_multiple(math.floor(value / self._step + 1e-9), self._step), self._last)
        return self._typed(value)


class Normal(Domain):
    lower, upper = -math.inf, math.inf

    def __init__(self, kind: str, mean: float, sd: float, q: float | None = None) -> None:
        super().__init__(kind, mean, sd, *([] if q is None else [q]))
        self.mean, self.sd, self.q = mean, sd, q
        _check_step(kind, q)
        if not sd > 0:
            raise ValueError(f"{self}: sd must be above 0.")

    def translate(self) -> Any:
        return cf.normal(self.mean, self.sd, self.q)

    def at(self, unit: float) -> float:
        from statistics import NormalDist  # Slow to import, and every trial imports this file.

        value = NormalDist(self.mean, self.sd).inv_cdf(max(unit, 2**-53))
        return value if self.q is None else _multiple(round(value / self.q), self.q)


class LogNormal(Normal):
    lower = 0

    def __init__(self, mean: float, sd: float) -> None:
        super().__init__("lognormal", mean, sd)

    def translate(self) -> Any:
        return cf.lognormal(self.mean, self.sd)

    def at(self, unit: float) -> float:
        return math.exp(super().at(unit))


class Choice(Domain):
    def __init__(self, kind: str, categories: Iterable[Any]) -> None:
        self.categories = list(categories)
        super().__init__(kind, self.categories)
        if not self.categories:
            raise ValueError(f"{kind} needs at least one value.")

    def distinct(self) -> list[Any]:
        """chronofleet refuses a value that is listed twice."""

        def key(value: Any) -> Any:
            if isinstance(value, int | float | str):
                return isinstance(value, bool), value
            return repr(value) if isinstance(value, list | dict) else id(value)

        return list({key(value): value for value in self.categories}.values())

    def translate(self) -> Any:
        return (cf.choice if self.kind == "choice" else cf.grid)(self.distinct())

    def at(self, unit: float) -> Any:
        return self.categories[int(unit * len(self.categories))]


class Grid(Choice, dict[str, list[Any]]):
    """Also a dict, since scripts read `["grid_search"]`."""

    def __init__(self, values: Iterable[Any]) -> None:
        super().__init__("grid_search", values)
        self["grid_search"] = self.categories


class _Spec(dict[str, Any]):
    """Serves each of Ray's spellings: `spec["a"]`, `spec.config.a` and `spec["config"]["a"]`."""

    def __missing__(self, name: str) -> Any:
        if name != "config":
            raise KeyError(name)
        return self

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Function(Domain):
    def __init__(self, func: Callable[..., Any]) -> None:
        if not callable(func):
            raise TypeError(f"sample_from needs a function, but got {func!r}.")
        super().__init__("sample_from", func)
        self.func = func

    def translate(self) -> Any:
        return _space.Derived(self.sample)

    def _draw(self, config: Mapping[str, Any]) -> Any:
        try:
            inspect.signature(self.func).bind(config)
        except TypeError:
            return self.func()
        return self.func(_Spec(config))


Space = dict[str, Domain]
