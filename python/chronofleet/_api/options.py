"""The keyword options of the workflows. Each is the study file's key of the same name."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from .._result import Result

Model = Callable[..., Any] | str | Mapping[str, Any] | Result
File = str | PathLike[str]


class RunOptions(TypedDict, total=False):
    workers: int | None
    """Trials at once. Default: as many as fit on this machine, or on the cluster."""
    cpus: float
    """Cores for each trial; OpenMP and BLAS threads are capped to it. Default: 1."""
    timeout: float | None
    """Seconds a trial."""
    retries: int
    """Further attempts at a trial that fails, crashes or times out."""
    recycle_after: int | None
    """Trials after which a worker is replaced."""
    reproducible: bool
    """A search gives the same trials for any number of workers."""
    max_time: float | None
    """Seconds after which no trial starts."""
    inputs: Sequence[File]
    """Files, folders or patterns that the model needs."""
    gpus: float
    """GPUs for each trial, or a fraction of one. They may be NVIDIA's or AMD's."""
    ray: str | None
    """Runs on Ray: "HOST:PORT", "auto" for this machine's cluster, or "local" for a private one."""
    resources: Mapping[str, float]
    """Ray's custom resources for each trial."""
    exclude: Sequence[File]
    """Patterns for what in the working directory is not to be sent to a cluster."""


class StudyOptions(RunOptions, total=False):
    trials: int | None
    """The budget of model runs."""
    seed: int
    constraints: Sequence[str]
    """Comparisons of parameters, such as "kappa < lambda"."""
    units: Mapping[str, str]
    """By name, the units of outputs and parameters for which the model declares none."""
    note: str
    """What the study is for. `chronofleet list`, `status` and the report show it."""
    out: File | None
    """The study's folder. Default: runs/<workflow>-<time>."""
    resume: bool
    """Continue if `out` holds this same study."""
    retry: str | Sequence[str]
    """With `resume`: statuses whose trials run again."""
    accept_model_change: bool
    """With `resume`: go on although the model has changed."""
    progress: bool
    """False prints nothing."""


class ReuseOptions(TypedDict, total=False):
    reuse: File | Result | Sequence[File | Result]
    """Earlier studies of this model, whose runs cost nothing. `trials` counts new runs only."""


class UncertainOptions(TypedDict, total=False):
    correlation: Sequence[Sequence[Any]]
    """Spearman's rank correlations, such as [["a", "b", 0.8]]."""
    draws: Any
    """A calibration's result or folder, a data file or a DataFrame. Each row is a joint value of
    the parameters that it names."""


class DoeOptions(StudyOptions, ReuseOptions, total=False):
    design: Literal["factorial", "lhs", "sobol"]
    levels: int | Mapping[str, int]
    """For factorial: a count for every range, or counts by parameter."""
    cases: Any
    """In place of a design: a file, a dict that says how to read one, a list of dicts or a
    DataFrame."""


class FitOptions(StudyOptions, total=False):
    targets: Any
    """A number or an array for each output, as a dict or a DataFrame; "time" gives their times."""
    data: Any
    """In place of `targets`: a CSV, xlsx or MAT file, or a DataFrame, with a column for each
    output; a dict with "file" and how to read it; or a list of those."""
    experiments: Sequence[Mapping[str, Any]]
    """In place of either: dicts, each with a name, conditions, and its own targets or data."""
    sigma: Any
    """The measurements' standard deviation: a number, or a dict by output."""
    along: str
    """The output on which histories are interpolated. Default: time, or else the monotonic array
    that no parameter changes."""
    window: Sequence[float]
    """The two ends of the part of that to fit."""
    time_shift: Sequence[float]
    """The bounds on an unknown s, where data(t) = model(t - s)."""
    offsets: Sequence[str]
    """Outputs whose sensors have an unknown zero."""
    loss: Literal["linear", "huber", "soft_l1", "cauchy"]
    noise_model: Literal["auto", "independent", "autoregressive"]
    keep_outliers: bool
    """Fits even the values that are plainly no measurements."""


class CalibrateOptions(FitOptions, total=False):
    misfit: str | Callable[[Any], float]
    """In place of targets: an output's name, a formula, or a function of what the model returns.
    The log-likelihood is -misfit / (2 sigma^2)."""


class EstimateOptions(FitOptions, ReuseOptions, total=False):
    rule: Literal["ls", "mle", "map"]
    search: Any
    """Either auto, which is gauss-newton, or any that `optimize` takes."""
    start: Any
    """Parameters to try first: a dict, a list of dicts or a DataFrame."""


class SearchOptions(StudyOptions, ReuseOptions, total=False):
    objective: str | Callable[[Any], float]
    """An output's name, a formula, or a function of what the model returns."""
    mode: Literal["min", "max"]
    objectives: Mapping[str, Literal["min", "max"]]
    """In place of `objective`: several outputs or formulas, for a Pareto front."""
    limits: Sequence[str]
    """Comparisons of outputs that the best trial must meet, such as "tilt < 0.26"."""
    search: Any
    """One of auto, random, grid, gp, tpe, cmaes and bohb; an Optuna sampler or study; or a Ray
    Tune searcher."""
    start: Any
    """Parameters to try first: a dict, a list of dicts or a DataFrame."""


class OptimizeOptions(SearchOptions, total=False):
    scheduler: Literal["asha", "hyperband"] | Mapping[str, Any]
    """Stops trials whose `trial.report`s lag. A dict has kind, min_step, max_step and factor."""
    fidelity: Mapping[str, Any]
    """A dict of a `parameter`, its `levels` from the cheapest up, and their `costs`."""


class RobustOptions(SearchOptions, UncertainOptions, total=False):
    uncertain: Mapping[str, Any]
    """A distribution for each parameter that the designer cannot choose."""
    samples: int
    """Runs for each design."""
    metric: str | Callable[[Any], float]
    """Such as "mean", "mean + 2 * std", "p95", "cvar90" or "worst"; or a function of the array of
    a design's objectives."""
    check: int
    """Runs of the winner on fresh samples; with `chance`, the most for each confirmation."""
    chance: float
    """The probability with which the limits must hold, such as 0.99."""


class ReliabilityOptions(StudyOptions, ReuseOptions, UncertainOptions, total=False):
    limits: Sequence[str]
    """Comparisons of outputs, such as "tilt < 0.26". A miss of any is a failure."""
    method: Literal["auto", "form", "monte_carlo"]
    precision: float
    """Stops the study early, once half of the 95% interval is this share of the chance."""


class UqOptions(StudyOptions, ReuseOptions, UncertainOptions, total=False):
    design: Literal["random", "lhs", "sobol"]
    limits: Sequence[str]
    """Comparisons of outputs, such as "tilt < 0.26", whose chance of being met is wanted."""
    quantiles: Sequence[float]
    """Probabilities between 0 and 1."""
    precision: float | Mapping[str, float]
    """Stops the study early, once the 95% intervals are this narrow."""
    fidelity: Mapping[str, Any]
    """As for `optimize`."""
    along: str
    """The ascending output on which the runs' histories are compared. Default: time."""


class SensitivityOptions(StudyOptions, ReuseOptions, UncertainOptions, total=False):
    surrogate: bool | Literal["gp", "pce", "nn"]
    """For a costly model: take the indices from a surrogate."""
    along: str
    """The ascending output on which the runs' histories are compared. Default: time."""


class SurrogateOptions(StudyOptions, ReuseOptions, total=False):
    kind: Literal["gp", "pce", "nn"]
    adaptive: bool
    """Samples where the surrogate is least sure."""
    outputs: Sequence[str]
    """The outputs to fit. Default: all."""
    data: Any
    """A stored study to train on: its folder, or its result."""
    along: str
    """The ascending output on which the runs' histories are compared. Default: time."""
