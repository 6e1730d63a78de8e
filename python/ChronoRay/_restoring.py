"""Runs a search that may be saved and restored."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import chronofleet as cf
from chronofleet import _native

from . import _saved
from ._messages import notice


def run(search: Callable[..., cf.Result], flags: Any) -> cf.Result:
    """`flags` has the four attributes for saving and restoring. `search` takes chronofleet's `out`,
    `resume` and `accept_model_change`."""
    folder = Path(flags.restore_experiment_storage_path, flags.restore_experiment_name).absolute()
    restoring = flags.FLAG_restore_from_previous_session and not flags.FLAG_start_restore_session
    if flags.FLAG_start_restore_session:
        _saved.set_aside(folder)
    elif restoring:
        _saved.require(folder)
    out = folder if restoring or flags.FLAG_start_restore_session else None
    try:
        result = search(out=out, resume=restoring)
    except _native.ModelChangedError:
        # Even an unedited script looks changed if it uses, say, a folder named after the time.
        notice("the functions or their variables have changed. Earlier trials are kept.")
        result = search(out=out, resume=True, accept_model_change=True)
    # chronofleet stops once if its first trials all fail alike, but this search goes on.
    if result.summary["stop_reason"] == "failures":
        result = search(out=result.dir, resume=True)
    return result
