"""The workflows. Each takes the options of its table in a study file, and those of [run]."""

from collections.abc import Mapping
from typing import Any, Unpack

from ._api.arguments import folder_of
from ._api.frames import as_cases, with_tables_as_targets
from ._api.options import (
    CalibrateOptions,
    DoeOptions,
    EstimateOptions,
    Model,
    OptimizeOptions,
    ReliabilityOptions,
    RobustOptions,
    SensitivityOptions,
    SurrogateOptions,
    UqOptions,
)
from ._result import Result
from ._starting import start


def doe(
    model: Model, parameters: Mapping[str, Any] | None = None, **options: Unpack[DoeOptions]
) -> Result:
    """Runs a design of experiments: `design="factorial"`, "lhs" or "sobol", or a list of `cases`.

    `model` is `simulate(config)`, `simulate(config, trial)`, or any `model` of a study
    file. `parameters` maps each name to a distribution or a fixed value.

        cf.doe(simulate, {"speed": cf.uniform(1, 3)}, design="lhs", trials=20).to_pandas()
    """
    given: dict[str, Any] = dict(options)
    if hasattr(given.get("cases"), "columns"):
        given["cases"] = as_cases(given["cases"])
    return start("doe", model, {} if parameters is None else parameters, given)


def estimate(
    model: Model, parameters: Mapping[str, Any], **options: Unpack[EstimateOptions]
) -> Result:
    """Finds the parameters with which the outputs match `targets`, or the columns of `data`.

    `model` and `parameters` are as for `doe`. The result has `best.params`, and its summary has
    "stderr" and "identifiable".

        cf.estimate(simulate, {"k": cf.uniform(1, 9)}, data="test.csv", sigma=0.01, trials=50)
    """
    return start("estimate", model, parameters, with_tables_as_targets(options))


def optimize(
    model: Model, parameters: Mapping[str, Any], **options: Unpack[OptimizeOptions]
) -> Result:
    """Finds the parameters with the least `objective`, or with `mode="max"` the greatest.

    `model` and `parameters` are as for `doe`. The answer is the result's `best`.

        cf.optimize(simulate, {"a": cf.uniform(-1, 1)}, objective="y", limits=["z < 1"], trials=30)
    """
    return start("optimize", model, parameters, dict(options))


def uq(
    model: Model, parameters: Mapping[str, Any] | None = None, **options: Unpack[UqOptions]
) -> Result:
    """Finds how the outputs scatter when the parameters follow their distributions.

    `model` and `parameters` are as for `doe`. The answer is the summary's "stats".

        cf.uq(simulate, {"speed": cf.normal(2, 0.3)}, limits=["tilt < 0.26"], trials=256)
    """
    return start("uq", model, {} if parameters is None else parameters, dict(options))


def reliability(
    model: Model, parameters: Mapping[str, Any] | None = None, **options: Unpack[ReliabilityOptions]
) -> Result:
    """Finds the chance, however small, that a limit is missed.

    `model` and `parameters` are as for `doe`. The answer is the summary's "failure_probability",
    with "failure_ci", "design_points" and "importance".

        cf.reliability(simulate, {"load": cf.gumbel(900, 80)}, limits=["stress < 3e8"])
    """
    return start("reliability", model, {} if parameters is None else parameters, dict(options))


def sensitivity(
    model: Model, parameters: Mapping[str, Any] | None = None, **options: Unpack[SensitivityOptions]
) -> Result:
    """Finds each parameter's share in the variance of each output.

    `model` and `parameters` are as for `doe`. The answer is the summary's "first" and "total".

        cf.sensitivity(simulate, {"a": cf.uniform(0, 1), "b": cf.uniform(0, 1)}, trials=2048)
    """
    return start("sensitivity", model, {} if parameters is None else parameters, dict(options))


def surrogate(
    model: Model | None = None,
    parameters: Mapping[str, Any] | None = None,
    **options: Unpack[SurrogateOptions],
) -> Result:
    """Fits a fast stand-in for the model.

    `model` and `parameters` are as for `doe`; with a stored study as `data`, both may be left out.
    The result has `predict`, is a `model` for any workflow, and its summary has "validation".

        cf.surrogate(simulate, {"a": cf.uniform(0, 1)}, kind="gp", trials=40).predict({"a": 0.3})
    """
    given: dict[str, Any] = dict(options)
    if isinstance(given.get("data"), Result):
        given["data"] = folder_of(given["data"])
    return start("surrogate", model, {} if parameters is None else parameters, given)


def calibrate(
    model: Model, parameters: Mapping[str, Any], **options: Unpack[CalibrateOptions]
) -> Result:
    """Finds the posterior of the parameters, whose distributions are the priors.

    `model` and `parameters` are as for `doe`. The result has `draws` and `to_arviz()`, and its
    summary has "posterior" and "converged".

        cf.calibrate(simulate, {"k": cf.uniform(1, 9)}, data="test.csv", sigma=0.01, trials=1000)
    """
    return start("calibrate", model, parameters, with_tables_as_targets(options))


def robust(model: Model, parameters: Mapping[str, Any], **options: Unpack[RobustOptions]) -> Result:
    """Finds the design that does best over an ensemble of `uncertain` conditions.

    `model` and `parameters` are as for `doe`. The answer is the result's `best`, and the summary's
    "check" says how it did on fresh samples.

        cf.robust(simulate, {"a": cf.uniform(0, 1)}, uncertain={"wind": cf.normal(0, 2)},
                  objective="y", metric="p95", trials=1000)
    """
    return start("robust", model, parameters, dict(options))
