"""A saved surrogate's predictions, for NumPy."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._plain import StandIns, as_stored, plain


def read(dir: Path) -> _native.Surrogate:
    text = _native.answer(dir) if "surrogate" in _native.stored_study(dir) else ""
    if not text:
        raise _native.InputError(
            f"{dir} has no surrogate. One comes from `surrogate`, once some trials are complete. "
            "To fit one to another study's trials, call cf.surrogate(data=result)."
        )
    return _native.Surrogate.parse(text, str(dir / "surrogate.json"))


def predict(
    surrogate: _native.Surrogate, params: Any, stand_ins: StandIns, deviations: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    if hasattr(params, "to_dict") and not hasattr(params, "columns"):
        params = params.to_dict()  # A DataFrame's row.
    given = plain(as_stored(params, stand_ins) if isinstance(params, Mapping) else params, "params")
    if not isinstance(given, dict):
        raise _native.InputError('params: expected a dict by name, such as {"k": 2.5}.')
    values, spreads, notes = surrogate.predict(given, deviations)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return _as_numbers(values), _as_numbers(spreads)


def _as_numbers(outputs: dict[str, tuple[list[int], bytearray]]) -> dict[str, Any]:
    import numpy

    return {
        name: numpy.frombuffer(data).reshape(shape) if shape else numpy.frombuffer(data).item()
        for name, (shape, data) in outputs.items()
    }
