"""Gymnasium's vector infos: an array for each key, and a mask under the key with `_` before it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native import InputError

# Marks a column, so that `split` gives back the type that went in.
_OF_NUMPY_SCALARS = {"scalars": "numpy"}


class MeasureInfos:
    """Makes infos of a table of measures. It runs at every step, so it does little."""

    def __init__(self, names: Sequence[str], count: int) -> None:
        self._names = names
        self._mask_names = [f"_{name}" for name in names]
        self._everywhere = np.ones((len(names), count), bool)

    def __call__(self, table: NDArray[Any], mask: NDArray[Any] | None = None) -> dict[str, Any]:
        if not self._names:
            return {}
        if mask is None:
            columns, masks = table.T.copy(), self._everywhere.copy()
        else:
            columns, masks = np.where(mask, table.T, 0), self._everywhere & mask
        infos = dict(zip(self._names, columns, strict=False))
        infos.update(zip(self._mask_names, masks, strict=False))
        return infos


def put(infos: dict[Any, Any], key: Any, values: dict[int, Any], count: int) -> None:
    """Adds a key that only these environments have. Mixed types or shapes stay objects."""
    first = next(iter(values.values()))
    forms = {(type(value), *_layout(value)) for value in values.values()}
    column: Any
    if len(forms) > 1:
        column = np.full(count, None)
    elif type(first) is dict:
        column = join(values, count)
    elif type(first) is np.ndarray and first.ndim > 0:
        column = np.zeros((count, *first.shape), first.dtype)
    elif isinstance(first, np.number | np.bool_):
        column = np.zeros(count, np.dtype(first.dtype, metadata=_OF_NUMPY_SCALARS))
    elif type(first) in (float, bool) or (
        type(first) is int and max(map(abs, values.values())) < 2**63
    ):
        column = np.zeros(count, type(first))
    else:
        column = np.full(count, None)
    for index, value in values.items() if type(column) is not dict else ():
        column[index] = value
    infos[key], infos[f"_{key}"] = column, mask_of(values, count)


def _layout(value: Any) -> tuple[Any, ...]:
    return (value.shape, value.dtype) if isinstance(value, np.ndarray) else ()


def join(each: dict[int, Any], count: int) -> dict[Any, Any]:
    """One info of those of these environments."""
    by_key: dict[Any, dict[int, Any]] = {}
    for index, info in each.items():
        for key, value in (info or {}).items():
            by_key.setdefault(key, {})[index] = value
    infos: dict[Any, Any] = {}
    for key, values in by_key.items():
        if f"_{key}" in by_key:
            raise InputError(
                f"task: its info has both {key!r} and '_{key}', which a vector needs for the "
                "first one's mask. Rename one of them."
            )
        put(infos, key, values, count)
    return infos


def our_key(infos: dict[Any, Any], key: str) -> str:
    """For one of our entries, which never takes the place of the user's."""
    return f"chronofleet.{key}" if key in infos else key


def mask_of(indices: Any, count: int) -> NDArray[np.bool_]:
    mask = np.zeros(count, bool)
    mask[list(indices)] = True
    return mask


def split(infos: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """Each environment's own info."""
    each: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, column in infos.items():
        if f"_{key}" not in infos and str(key).startswith("_"):
            continue
        # Gymnasium's wrappers give no masks to the keys within a key of theirs.
        mask = infos[f"_{key}"].tolist() if f"_{key}" in infos else [True] * count
        if isinstance(column, dict):
            column = split(column, count)
        elif column.ndim == 1 and column.dtype.metadata != _OF_NUMPY_SCALARS:
            column = column.tolist()
        for info, value, present in zip(each, column, mask, strict=True):
            if present:
                info[key] = value
    return each
