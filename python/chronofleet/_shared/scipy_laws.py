"""SciPy's frozen continuous distributions, as chronofleet's own."""

from typing import Any

from .._native import InputError
from .._space import Distribution


def is_scipy_law(value: Any) -> bool:
    return type(value).__module__.startswith("scipy.stats") and (
        type(value).__name__ == "rv_continuous_frozen"
        or (hasattr(value, "icdf") and hasattr(value, "iccdf"))
    )


def from_scipy(law: Any, key: str) -> Distribution:
    """Any but a normal or uniform one is stored as its quantiles, so that no reader needs SciPy."""
    import numpy
    from scipy import special, stats

    name = getattr(getattr(law, "dist", None), "name", "")
    lower, upper = (law.ppf, law.isf) if hasattr(law, "ppf") else (law.icdf, law.iccdf)
    if numpy.ndim(lower(0.5)) > 0 or not numpy.isfinite(lower(0.5)):
        raise InputError(
            f"{key}: SciPy gives this distribution no one median. Check its arguments."
        )
    if name == "norm" and type(law.dist) is type(stats.norm):
        return Distribution("normal", (float(law.mean()), float(law.std())))
    if name in ("uniform", "loguniform"):
        return Distribution(name, tuple(map(float, law.support())))
    # At even normal scores from -8 to 8, as the engine takes them.
    tails = special.ndtr(numpy.linspace(-8, 0, 513))
    with numpy.errstate(all="ignore"):
        below, above = lower(tails)[::-1], upper(tails)[::-1]
    # Far out, some lose their digits or overflow. The last sound value then stands.
    below = numpy.fmin.accumulate(numpy.where(numpy.isfinite(below), below, numpy.nan))
    above = numpy.fmax.accumulate(numpy.where(numpy.isfinite(above), above, numpy.nan))
    return Distribution("tabulated", tuple(numpy.sort([*below, *above[1:]]).tolist()))
