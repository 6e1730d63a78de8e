"""Parameter studies on simulations, on many workers, without losing a run.

Wrap a simulation as `simulate(config)`, returning a dict of numbers or 1-D arrays, and hand it to a
workflow:

    result = cf.estimate(simulate, {"k": cf.uniform(1, 9)}, targets={"period": 2.0})
    result.best.params
"""

from importlib import import_module as _import_module

from . import _native, render, rl, robot, soil
from ._env.make import make_env, make_vec
from ._env.mpc import MPC
from ._env.task import Task
from ._native import InputError, ModelChangedError, StoreError
from ._profile import Profile
from ._questions import StepCheck, analyze, check
from ._result import Best, ParetoTrial, Result, TrialRecord, load
from ._shared.imports import once_imported as _once_imported
from ._space import (
    Distribution,
    beta,
    choice,
    empirical,
    gamma,
    grid,
    gumbel,
    lognormal,
    loguniform,
    normal,
    piecewise,
    randint,
    spline,
    triangular,
    uniform,
    weibull,
)
from ._starting import resume
from ._trial import Reject, Trial
from ._workflows import (
    calibrate,
    doe,
    estimate,
    optimize,
    reliability,
    robust,
    sensitivity,
    surrogate,
    uq,
)

__version__ = _native.version
# This registers the built-in tasks with Gymnasium, without being the one to import it.
_once_imported("gymnasium", lambda _: _import_module("._env.specs", __name__))

__all__ = [
    "MPC",
    "Best",
    "Distribution",
    "InputError",
    "ModelChangedError",
    "ParetoTrial",
    "Profile",
    "Reject",
    "Result",
    "StepCheck",
    "StoreError",
    "Task",
    "Trial",
    "TrialRecord",
    "analyze",
    "beta",
    "calibrate",
    "check",
    "choice",
    "doe",
    "empirical",
    "estimate",
    "gamma",
    "grid",
    "gumbel",
    "load",
    "lognormal",
    "loguniform",
    "make_env",
    "make_vec",
    "normal",
    "optimize",
    "piecewise",
    "randint",
    "reliability",
    "render",
    "resume",
    "rl",
    "robot",
    "robust",
    "sensitivity",
    "soil",
    "spline",
    "surrogate",
    "triangular",
    "uniform",
    "uq",
    "weibull",
]
