"""A calibration's draws, for NumPy and ArviZ."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray


def read(dir: Path) -> "dict[str, dict[str, NDArray[Any]]]":
    """By ArviZ's name for the group, and then by variable."""
    import numpy

    text = _native.answer(dir) if "calibrate" in _native.stored_study(dir) else ""
    if not text:
        raise _native.InputError(
            f"{dir} has no draws. They come from `calibrate`, once some trials are complete."
        )
    return {
        group: {name: numpy.array(chains) for name, chains in variables.items()}
        for group, variables in json.loads(text).items()
    }


def to_arviz(dir: Path) -> Any:
    try:
        import arviz
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ. Install it, or use result.draws.") from error
    groups = read(dir)
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups)
    return arviz.from_dict(groups)
