"""Measurements and cases that come as pandas objects, with what their index says."""

import numbers
import os
from collections.abc import Mapping
from typing import Any

from .._native import InputError, is_time_heading


def as_cases(frame: Any) -> list[dict[str, Any]]:
    """An index with a name is a column like any other."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return [row.dropna().to_dict() for _, row in frame.astype(object).iterrows()]


def as_draws(draws: Any, frames: dict[str, Any]) -> Any:
    """A DataFrame or a dict of arrays goes into `frames`, and a name stands for it."""
    if isinstance(draws, Mapping) and "file" in draws:
        return {**draws, "file": as_draws(draws["file"], frames)}
    if not hasattr(draws, "items"):
        return draws
    import numpy

    columns = {str(name): numpy.ravel(values).tolist() for name, values in draws.items()}
    if len({len(cells) for cells in columns.values()}) != 1:
        raise InputError(
            "draws: each row is one draw, so give every parameter equally many values."
        )
    frames["<draws>"] = {
        name: ["NaN" if cell is None or cell != cell else _as_cell(cell) for cell in cells]
        for name, cells in columns.items()
    }
    return "<draws>"


def with_tables_as_targets(options: Mapping[str, Any], place: str = "") -> dict[str, Any]:
    """`data` may be a DataFrame, a Series or a dict. "_frames" has the cells of each by name."""
    given = dict(options)
    frames: dict[str, Any] = {}
    data = given.get("data")
    if isinstance(data, list | tuple):
        given["data"] = [_as_file(one, f"<{place}data.{i}>", frames) for i, one in enumerate(data)]
    elif data is not None:
        given["data"] = _as_file(data, f"<{place}data>", frames)
        if not _names_a_file(given["data"]) and "targets" not in given:
            given["targets"] = given.pop("data")
    if "targets" in given:
        given["targets"] = _as_targets(given["targets"])
    if _is_by_name(given.get("sigma")):
        given["sigma"] = given["sigma"].to_dict()
    if isinstance(given.get("experiments"), list | tuple):
        given["experiments"] = experiments = list(given["experiments"])
        for index, one in enumerate(experiments):
            if isinstance(one, Mapping):
                experiments[index] = with_tables_as_targets(one, f"experiments.{index}.")
                frames |= experiments[index].pop("_frames")
    return given | {"_frames": frames}


def _names_a_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or (isinstance(data, Mapping) and "file" in data)


def _as_file(data: Any, name: str, frames: dict[str, Any]) -> Any:
    """A DataFrame goes into `frames`, and `name` stands for it."""
    if isinstance(data, Mapping) and "file" in data:
        return {**data, "file": _as_file(data["file"], name, frames)}
    if not (cells := _as_cells(data)):
        return data
    frames[name] = cells
    return name


def _is_series(value: Any) -> bool:
    return hasattr(value, "to_frame") and hasattr(value, "index")


def _is_by_name(value: Any) -> bool:
    return _is_series(value) and all(isinstance(name, str) for name in value.index)


def _as_cells(table: Any) -> dict[str, list[float | str]]:
    """So that the engine matches its columns as it does a file's. Empty unless they are named."""
    if _is_series(table) and not _is_by_name(table):
        table = table.to_frame()
    if not (hasattr(table, "columns") and hasattr(table, "index")):
        return {}
    if not all(isinstance(name, str) for name in table.columns) or not table.columns.is_unique:
        return {}
    return {
        name: list(map(_as_cell, column.astype(object).where(column.notna(), "NaN")))
        for name, column in _columns(table).items()
    }


def _as_cell(value: Any) -> float | str:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return float(value) if is_number else str(value)


def _as_targets(table: Any) -> Any:
    if _is_by_name(table):
        return table.to_dict()
    if _is_series(table):
        if not isinstance(table.name, str):
            raise InputError(
                "data: the Series has no name. Name it as the output that it measures."
            )
        table = table.to_frame()
    if hasattr(table, "columns") and hasattr(table, "index"):
        return _columns(table)
    if not isinstance(table, Mapping) or "time" in table:
        return table
    timed = {name: one for name, one in table.items() if _is_series(one) and _times(one.index)}
    if not timed:
        return table
    import pandas

    # Where the indexes differ, each series has gaps at the others' times.
    return {**table, **_columns(pandas.concat(timed, axis=1, sort=False))}


def _columns(frame: Any) -> dict[Any, Any]:
    columns = {name: _in_seconds(frame[name]) for name in frame.columns}
    headings = {str(name).lower() for name in columns}
    # The engine prefers "time" to every other name for it. "T" is mostly a temperature.
    outranks = "time" not in headings and "time" in {str(n).lower() for n in frame.index.names}
    if not outranks and any(name != "T" and is_time_heading(str(name)) for name in columns):
        return columns
    return _times(frame.index) | columns


def _times(index: Any) -> dict[str, Any]:
    """The index's levels as columns, but for those that only count or label the rows."""
    columns = {}
    for position in range(index.nlevels):
        level = index.get_level_values(position).infer_objects()
        kind = level.dtype.kind
        name = level.name if isinstance(level.name, str) and kind not in "mM" else ""
        counts = kind in "iu" and "time" not in name.lower() and all(level[1:] - level[:-1] == 1)
        if kind in "mMf" or (kind in "iu" and name and not counts) or is_time_heading(name):
            columns[name or "time"] = _in_seconds(level)
    return columns


def _in_seconds(values: Any) -> Any:
    """Dates count from the earliest."""
    kind = getattr(getattr(values, "dtype", None), "kind", "")
    if kind not in ("m", "M"):
        return values
    import pandas

    return (values - values.min() if kind == "M" else values) / pandas.Timedelta(seconds=1)
