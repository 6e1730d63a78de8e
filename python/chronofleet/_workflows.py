"""The workflows. Each turns its arguments into a study file's table, and hands that to the engine."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from . import _loading, _native
from ._options import DoeOptions, EstimateOptions, File, Model, RunOptions
from ._plain import plain, plain_parameters
from ._result import Result


def doe(
    model: Model, parameters: Mapping[str, Any] | None = None, **options: Unpack[DoeOptions]
) -> Result:
    """Runs a design of experiments: `design="factorial"`, "lhs" or "sobol", or a list of `cases`.

    `model` is `simulate(config)`, `simulate(config, trial)`, or anything that a study file's `model`
    may be. `parameters` maps each name to a distribution or a fixed value.

        cf.doe(simulate, {"speed": cf.uniform(1, 3)}, design="lhs", trials=20).to_pandas()
    """
    given: dict[str, Any] = dict(options)
    cases: Any = given.get("cases")
    if hasattr(cases, "columns"):
        given["cases"] = [row.dropna().to_dict() for _, row in cases.astype(object).iterrows()]
    return start("doe", model, {} if parameters is None else parameters, given)


def estimate(
    model: Model, parameters: Mapping[str, Any], **options: Unpack[EstimateOptions]
) -> Result:
    """Finds the parameters with which the outputs match `targets`, or the columns of `data`.

    `model` and `parameters` are as for `doe`. The result has `best.params`, and its summary has
    "stderr" and "identifiable".

        cf.estimate(simulate, {"k": cf.uniform(1, 9)}, data="test.csv", sigma=0.01, trials=50)
    """
    given: dict[str, Any] = dict(options)
    if not isinstance(given.get("data"), str | os.PathLike | None) and "targets" not in given:
        given["targets"] = given.pop("data")
    return start("estimate", model, parameters, given)


def resume(
    dir: File,
    *,
    trials: int | None = None,
    retry: str | Sequence[str] = (),
    accept_model_change: bool = False,
    model: Model | None = None,
    progress: bool = True,
    **options: Unpack[RunOptions],
) -> Result:
    """Continues a study, however it was begun, or extends it to `trials` in all.

    Trials with a status in `retry`, such as "failed", run again with their seeds. A function from a
    script or notebook runs as it was stored, so after mending one, give it as `model`, with
    `accept_model_change=True`.
    """
    _refuse_while_loading()
    pickle = b""
    if callable(model):
        from . import _parcel

        pickle = _parcel.pack({"model": model}, _native.stored_pickle(dir))
        model = _parcel.name_of(model)
    request = {
        "dir": dir,
        "model": plain(model, "model"),
        "pickle": pickle,
        "retry": [name.strip() for name in (retry.split(",") if isinstance(retry, str) else retry)],
        "accept_model_change": bool(accept_model_change),
        "run": plain(dict(options) | ({} if trials is None else {"trials": trials}), "run"),
    }
    return Result(_native.resume(request | _display(progress)))


def start(
    workflow: str, model: Model, parameters: Mapping[str, Any], options: dict[str, Any]
) -> Result:
    _refuse_while_loading()
    request = {
        "out": os.fspath(options.pop("out", None) or ""),
        "resume": bool(options.pop("resume", False)),
        "pickle": b"",
    } | _display(options.pop("progress", True))
    table, stand_ins = plain_parameters(parameters, objects=callable(model))
    if callable(model):
        from . import _parcel  # cloudpickle takes a while to import, and workers seldom need this.

        request["pickle"] = _parcel.pack({"model": model} | _parcel.pack_stand_ins(stand_ins))
        model = _parcel.name_of(model)
    study = {"model": model, "parameters": table}
    study |= {key: options.pop(key) for key in ("seed", "constraints") if key in options}
    study["run"] = {key: options.pop(key) for key in RunOptions.__annotations__ if key in options}
    study[workflow] = options
    request["study"] = {key: plain(value, key) for key, value in study.items()}
    return Result(_native.run(request), stand_ins)


def _refuse_while_loading() -> None:
    if _loading.in_progress:
        raise _loading.StudyWhileLoading


def _display(progress: bool) -> dict[str, Any]:
    def write(text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)

    redraws = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return {
        "write": write if progress else None,
        "columns": shutil.get_terminal_size().columns if redraws else 0,
    }
