"""The arguments that a study file cannot hold, in the forms that the engine takes."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import _native
from .._result import Result, folder_named
from .._shared import paths
from .._shared.plain import plain
from .options import Model


def points_of(given: Any) -> list[Mapping[str, Any]]:
    """From a dict or a Series, several of those, or the rows of a DataFrame."""
    if hasattr(given, "columns") and hasattr(given, "to_dict"):
        given = given.to_dict("records")
    several = isinstance(given, list | tuple) or (hasattr(given, "flat") and given.ndim == 1)
    points = list(given) if several else [given]
    if not all(hasattr(point, "items") for point in points):
        raise _native.InputError(
            f"start: {given!r:.80} does not name its parameters. "
            'Give a list of dicts, such as [{"k": 4.0}], or a DataFrame.'
        )
    return [dict(point.items()) for point in points]


def measuring(metric: Any) -> Callable[[list[float], list[int]], float] | None:
    if metric is None:
        return None
    import numpy

    return lambda values, _: float(metric(numpy.array(values)))


def on_joined_ray(run: dict[str, Any]) -> dict[str, Any]:
    """After the script's own `ray.init()`, "auto" means that Ray."""
    if not isinstance(run.get("ray"), str) or run["ray"].strip().lower() != "auto":
        return run
    from .._ray.connection import joined_address

    return run | {"ray": joined_address() or "auto"}


def statuses(retry: Any) -> list[str]:
    names = retry.split(",") if isinstance(retry, str) else () if retry is None else retry
    if not isinstance(names, Iterable):
        raise _native.InputError(f'retry: expected statuses, such as "failed", not {retry!r:.80}.')
    return [str(name).strip() for name in names]


def folder_of(result: Result) -> str:
    """From the working directory if it is inside that, so that a project can move."""
    here = Path.cwd()
    folder = Path(folder_named(result))
    return str(folder.relative_to(here) if folder.is_relative_to(here) else folder)


def as_folders(studies: Any) -> Any:
    """With its folder in place of each result."""
    if isinstance(studies, list | tuple):
        return [as_folders(study) for study in studies]
    return folder_of(studies) if isinstance(studies, Result) else studies


def model_name(model: Model | None) -> Any:
    if isinstance(model, Result):
        return f"surrogate:{folder_of(model)}"
    if not callable(model):
        return paths.in_model(plain(model, "model"))
    inner = getattr(model, "func", model)
    return f"callable:{getattr(inner, '__qualname__', type(inner).__qualname__)}"


def pack(pieces: dict[str, Any], earlier: bytes = b"") -> bytes:
    # cloudpickle takes a while to import, and a file's workers never need it.
    from .._pickling import parcel

    return parcel.pack(pieces, earlier)
