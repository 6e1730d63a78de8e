"""A worker's life. The loop is the engine's; this calls the user's function."""

import contextlib
import copy
import faulthandler
import os
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import _native
from .._env import native
from .._native import InputError
from .._pickling import loading
from .._profile import with_profiles
from .._result import Result
from .._shared import chrono_support, signature
from .._shared.origin import origin_of
from .._shared.outputs import OutputError, convert, scored, with_arrays
from .._shared.plain import label_of, restore
from .._trial import Pruned, Reject, Trial
from . import files
from .seeding import Seeding
from .unread import Reads


def _explain(error: BaseException) -> str:
    """The traceback of the user's own code."""
    report = traceback.TracebackException.from_exception(error)
    ours = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<frozen importlib")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    text = "".join(report.format()).rstrip()
    if isinstance(error, SystemExit):
        text += f"\nThe model called sys.exit({error.code!r}) instead of returning."
    return text.encode(errors="replace").decode()


class _Model:
    def __init__(self, pieces: dict[str, Any], seeding: Seeding) -> None:
        self._function = signature.takes_trial(pieces["model"])
        self._seeding = seeding
        self._pieces = pieces
        self._reads = Reads(pieces["model"])

    def __call__(self, config: dict[str, Any], trial: _native.Trial) -> tuple[str, Any]:
        return _guarded(lambda: self._run(config, trial))

    def _run(self, config: dict[str, Any], trial: _native.Trial) -> dict[str, float | bytes]:
        self._seeding.begin_trial(trial.seed())
        chrono_support.defaults.restore()
        if stand_ins := self._pieces.get("stand_ins"):
            # Copies, or what one trial does to an array would reach the next.
            config = {
                name: value if value is config[name] else copy.deepcopy(value)
                for name, value in restore(config, stand_ins).items()
            }
        else:
            config = with_profiles(config)
        if derived := self._pieces.get("derived"):
            for name, function in derived.items():
                config[name] = function(self._reads.watched(config))
            trial.derive({name: label_of(config[name]) for name in derived})
        objective = self._pieces.get("objective")
        watching = not self._reads.has_seen_all(config)
        predictions = Result._predictions
        try:
            given = self._reads.watched(config) if watching else config
            returned = self._function(given, Trial(trial, objective))
        except TypeError as error:
            if hint := signature.hint_for(error, self._pieces["model"], config):
                error.add_note(hint)
            raise
        if Result._predictions > predictions:
            trial.note_surrogate()
        if watching and (unread := self._reads.unread(config)):
            trial.note_unread(unread)
        if objective:
            return scored(returned, objective(returned))
        return convert(returned)


def _scorer(objective: Callable[[Any], Any], seeding: Seeding) -> Callable[..., tuple[str, Any]]:
    """For a model that the engine runs itself."""

    def score(outputs: dict[str, Any], seed: int) -> dict[str, float | bytes]:
        seeding.begin_trial(seed)
        return scored(outputs, objective(outputs))

    return lambda outputs, seed: _guarded(lambda: score(with_arrays(outputs), seed))


def _measurer(metric: Callable[[Any], Any]) -> Callable[[dict[str, Any]], dict[str, float]]:
    """A robust study's metric, as a model. A value that is not finite is no output."""
    import numpy

    def measure(config: dict[str, Any]) -> dict[str, float]:
        value = float(metric(numpy.array(config["values"])))
        return {"metric": value} if numpy.isfinite(value) else {}

    return measure


def _guarded(run: Callable[[], dict[str, float | bytes]]) -> tuple[str, Any]:
    try:
        return "complete", run()
    except Reject as reject:
        return "rejected", str(reject) or "the model rejected these parameters"
    except (OutputError, Pruned) as error:  # The engine knows which trials are pruned.
        return "failed", str(error)
    except BaseException as error:
        return "failed", _explain(error)
    finally:
        _flush()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):  # The model may have closed or replaced it.
            stream.flush()


def _uses_sph_soil(parcel: bytes, sources: list[str], on_tasks: bool) -> bool:
    """By the code's text, since it may import the soil only once a trial runs."""
    names = rb"\bsoil\b" if on_tasks else rb"(?s)\bchronofleet\b.*\bsoil\b.*\bSoil\b|\bsoil\.Soil\b"
    texts = [parcel, *(Path(file).read_bytes() for file in sources if file.endswith(".py"))]
    return any(re.search(names, text) for text in texts)


def _load(
    file: str, name: str, parcel: bytes, use: _native.FileUse
) -> tuple[Any, list[str], dict[str, str], dict[str, str]]:
    try:
        seeding = Seeding()
        chrono_support.mend()
        files.watch(use)
        loaded = loading.load(file, name, parcel)
        if loaded.module:
            seeding.take_up(loaded.module)
        pieces = loaded.pieces
        chrono_support.defaults.remember()
        seeding.take_up_held(pieces | loaded.settings)
        if not file and name == "<metric>":
            pieces = {"model": _measurer(pieces["metric"])}
        call = (
            _Model(pieces, seeding) if "model" in pieces else _scorer(pieces["objective"], seeding)
        )
        plugins, versions = native.fingerprint()
        if _uses_sph_soil(parcel, loaded.files, on_tasks=bool(versions)):
            versions["the version of the soil"] = "2"
        origin = origin_of(pieces["model"]) if file else {}
        return call, loaded.files + plugins, loaded.fingerprints | versions, origin
    except InputError:
        raise
    except loading.StudyWhileLoading:
        raise InputError(loading.STARTS_A_STUDY) from None
    except BaseException as error:
        raise InputError(
            f"it could not be loaded by {sys.executable}:\n{_explain(error)}"
        ) from None
    finally:
        _flush()


def main() -> int:
    # So that a crash leaves the last lines printed, and the place in the user's code.
    sys.stdout.reconfigure(line_buffering=True, errors="replace")  # type: ignore[union-attr]
    faulthandler.enable(all_threads=False)
    return _native.serve(_load)
