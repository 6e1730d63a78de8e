"""Parameter studies on simulations, on many workers, without losing a run.

Wrap a simulation as `simulate(config)`, returning a dict of numbers or 1-D arrays, and hand it to a
workflow:

    result = cf.estimate(simulate, {"k": cf.uniform(1, 9)}, targets={"period": 2.0})
    result.best.params
"""

from . import _native
from ._native import InputError, StoreError
from ._result import Best, Result, TrialRecord, load
from ._space import Distribution, choice, grid, lognormal, loguniform, normal, randint, uniform
from ._trial import Reject, Trial
from ._workflows import doe, estimate, optimize, resume

__version__ = _native.version

__all__ = [
    "Best",
    "Distribution",
    "InputError",
    "Reject",
    "Result",
    "StoreError",
    "Trial",
    "TrialRecord",
    "choice",
    "doe",
    "estimate",
    "grid",
    "load",
    "lognormal",
    "loguniform",
    "normal",
    "optimize",
    "randint",
    "resume",
    "uniform",
]
