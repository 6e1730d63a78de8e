"""Starts and resumes studies: Python's arguments as a study file's table, for the engine."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

from . import _native
from ._api.arguments import (
    as_folders,
    measuring,
    model_name,
    on_joined_ray,
    pack,
    points_of,
    statuses,
)
from ._api.engine import hooks, refuse_while_loading, run_engine
from ._api.frames import as_draws
from ._api.options import File, Model, RunOptions
from ._result import Result, folder_named
from ._searchers.outside import adapt
from ._shared import paths
from ._shared.origin import origin_of
from ._shared.plain import as_stored, plain, plain_cases, plain_parameters
from ._shared.signature import refuse_parameters_as_arguments
from ._space import Derived


def resume(
    dir: File | Result,
    *,
    trials: int | None = None,
    retry: str | Sequence[str] = (),
    accept_model_change: bool = False,
    model: Model | None = None,
    objective: Callable[[Any], float] | None = None,
    metric: Callable[[Any], float] | None = None,
    search: Any = None,
    progress: bool = True,
    **options: Unpack[RunOptions],
) -> Result:
    """Continues a study, however it was begun, or extends it to `trials` in all.

    Trials with a status in `retry`, such as "failed", run again with their seeds. A function from a
    script or notebook runs as it was stored, so after mending one, give it as `model`,
    `objective` (also for a `misfit`) or `metric`, with `accept_model_change=True`. A study that
    used an Optuna or Ray Tune searcher needs one again, as `search`.
    """
    refuse_while_loading()
    dir = folder_named(dir)
    run: dict[str, Any] = dict(options) | ({} if trials is None else {"trials": trials})
    request = hooks(progress, run.pop("_ended", None), dir)
    stored = _native.stored_study(dir)
    pieces = {
        key: piece
        for key, piece in {"model": model, "objective": objective, "metric": metric}.items()
        if callable(piece)
    }
    pickle = _native.stored_pickle(dir)
    from ._pickling.parcel import has_piece, own_stand_ins

    for key, given in {"objective": objective, "metric": metric}.items():
        if given is not None and not (callable(given) and has_piece(pickle, key)):
            raise _native.InputError(
                f"{key}: only a function can replace a function. "
                f"For another {key}, start a new study."
            )
    request |= {
        "dir": dir,
        "model": model_name(stored["model"] if model is None and pieces else model),
        "pickle": pack(pieces, pickle) if pieces else pickle,
        "origin": origin_of(model),
        "searcher": None if search is None else adapt(search, stored),
        "metric": measuring(metric),
        "stored_metric": metric is None and has_piece(pickle, "metric"),
        "retry": statuses(retry),
        "accept_model_change": bool(accept_model_change),
        "run": paths.in_options(plain(on_joined_ray(run), "run")),
    }
    if accept_model_change and pickle and not pieces:
        warnings.warn(
            "Code from a script or notebook runs as it was stored. "
            "To use an edited function, give it as `model`.",
            stacklevel=2,
        )
    return run_engine(_native.resume, request, own_stand_ins(pickle))


def start(
    workflow: str, model: Model | None, parameters: Mapping[str, Any], options: dict[str, Any]
) -> Result:
    refuse_while_loading()
    out = options.pop("out", None)
    out = "" if out is None else paths.expanded(out, "out")
    request = hooks(options.pop("progress", True), options.pop("_ended", None), out)
    request |= {"out": out, "retry": statuses(options.pop("retry", ()))}
    request["frames"] = options.pop("_frames", {})
    request |= {key: bool(options.pop(key, False)) for key in ("resume", "accept_model_change")}

    options |= {key: as_folders(options[key]) for key in ("draws", "reuse") if key in options}
    if "draws" in options:
        options["draws"] = as_draws(options["draws"], request["frames"])
    table, stand_ins = plain_parameters(parameters, objects=callable(model))
    if options.get("uncertain") is not None:
        options["uncertain"], more = plain_parameters(
            options["uncertain"], objects=callable(model), key="uncertain"
        )
        stand_ins |= more
    if callable(model):
        refuse_parameters_as_arguments(model, [*table, *(options.get("uncertain") or ())])
    cases = options.get("cases")
    if (
        callable(model)
        and isinstance(cases, list | tuple)
        and all(isinstance(case, Mapping) for case in cases)
    ):
        options["cases"] = plain_cases(cases, stand_ins)
    derived = {name: law.function for name, law in parameters.items() if isinstance(law, Derived)}
    pieces = {
        "model": model if callable(model) else None,
        "stand_ins": stand_ins,
        "derived": derived,
    }
    for key in ("objective", "misfit"):
        if callable(options.get(key)):
            pieces["objective"], options[key] = options[key], "objective"
    if callable(options.get("metric")):
        pieces["metric"], options["metric"] = options["metric"], "function"
    request["metric"] = options.pop("_measure", None) or measuring(pieces.get("metric"))
    if options.get("start") is not None:
        options["start"] = [as_stored(point, stand_ins) for point in points_of(options["start"])]
    pieces = {key: piece for key, piece in pieces.items() if callable(piece) or piece}
    request["pickle"] = pack(pieces) if pieces else b""

    outside = None if isinstance(options.get("search"), str | None) else options.pop("search")
    study = {"model": model_name(model), "parameters": table}
    if model is None and options.get("data") is None:
        del study["model"]
    top = ("seed", "constraints", "units", "note")
    study |= {key: options.pop(key) for key in top if key in options}
    study["run"] = {key: options.pop(key) for key in RunOptions.__annotations__ if key in options}
    study["run"] = on_joined_ray(study["run"])
    study[workflow] = options
    study = {key: plain(value, key) for key, value in study.items()}
    study |= {key: paths.in_options(study[key]) for key in ("run", workflow)}
    request |= {
        "study": study,
        "origin": origin_of(model),
        "searcher": None if outside is None else adapt(outside, study),
    }
    return run_engine(_native.run, request, stand_ins)
