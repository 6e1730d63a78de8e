"""A study's results, read from its folder."""

import html
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, overload

from . import _native
from ._shared import paths
from ._shared.outputs import with_arrays
from ._shared.plain import StandIns, as_stored, plain, restore

if TYPE_CHECKING:
    import pandas
    from numpy.typing import NDArray


class Place(NamedTuple):
    """Where a study was, and what tells it from any other that may be there now."""

    folder: Path
    begun: float | None = None

    def checked(self) -> Path:
        """Raises InputError unless the folder still holds the study."""
        if self.begun is not None:
            _native.check_study(self.folder, self.begun)
        return self.folder


@dataclass(frozen=True)
class Best:
    """The best trial: its number, parameters, outputs and objective."""

    trial: int
    params: dict[str, Any]
    outputs: dict[str, Any] = field(repr=False)
    """With `experiments`, by experiment."""
    objective: float


@dataclass(frozen=True)
class ParetoTrial:
    """A member of the front: its number, parameters, outputs (numbers only) and objectives."""

    trial: int
    params: dict[str, Any]
    outputs: dict[str, float] = field(repr=False)
    objectives: dict[str, float]
    check: dict[str, Any] | None = field(default=None, repr=False)
    """From `robust`: how the design did on fresh samples."""


@dataclass(frozen=True)
class TrialRecord:
    """One model run and how it ended."""

    number: int
    status: str
    """complete, failed, timeout, crashed, pruned, rejected or outdated."""
    params: dict[str, Any]
    objective: float | None
    error: str | None = field(repr=False)
    """Why it is not complete; for an exception, the model's traceback."""
    log: str = field(repr=False)
    """The last 4 KB of what the model printed."""
    reports: list[tuple[float, dict[str, float]]] = field(repr=False)
    """The step and metrics of each `trial.report`."""
    point: int = field(repr=False)
    """Shared by the trials that evaluate one candidate together."""
    seed: int = field(repr=False)
    attempt: int = field(repr=False)
    started: float = field(repr=False)
    """Seconds since 1970."""
    seconds: float = field(repr=False)
    _outputs: dict[str, Any] = field(repr=False)
    _study: Place = field(repr=False, compare=False)

    @cached_property
    def outputs(self) -> dict[str, Any]:
        """Floats, and 1-D float64 arrays, which are read from the study's folder on first use."""
        if any(isinstance(value, bytearray) for value in self._outputs.values()):
            return with_arrays(_native.outputs(self._study.checked(), self.number))
        return self._outputs

    @property
    def dir(self) -> Path:
        """The trial's folder, which exists only if it wrote files."""
        return self._study.checked() / "trials" / str(self.number)


class Result:
    """What a workflow returns. Printing it gives the answer and any warnings in plain words."""

    summary: dict[str, Any]
    """The same as summary.json."""
    dir: Path
    """The study's folder."""
    _predictions: ClassVar[int] = 0
    """In this process, so that a worker can tell a model that calls a surrogate."""

    def __init__(self, native: _native.Result, stand_ins: StandIns | None = None) -> None:
        self._native = native
        self._stand_ins = stand_ins or {}
        self.summary = native.summary()
        self.dir = native.dir
        self._place = Place(native.dir, native.begun)

    @cached_property
    def best(self) -> Best | None:
        """None if the workflow has no objective, or no trial is complete."""
        if (best := self.summary.get("best")) is None:
            return None
        params = restore(best["params"], self._stand_ins)
        outputs = {
            name: with_arrays(output) if isinstance(output, dict) else output
            for name, output in with_arrays(best["outputs"]).items()
        }
        return Best(best["trial"], params, outputs, best["objective"])

    @cached_property
    def pareto(self) -> list[ParetoTrial]:
        """With `objectives`: the front, in the order of the first. Otherwise empty."""
        return [
            ParetoTrial(**member | {"params": restore(member["params"], self._stand_ins)})
            for member in self.summary.get("pareto", ())
        ]

    @cached_property
    def trials(self) -> list[TrialRecord]:
        """Those that have ended, in order. They are read from the study's folder on first use."""
        records = self._all(self._native.trials())
        for fields in records:
            fields["params"] = restore(fields["params"], self._stand_ins)
        return [TrialRecord(**fields, _study=self._place) for fields in records]

    def to_pandas(self) -> "pandas.DataFrame":
        """The table that `chronofleet export` prints: a row for each trial, without arrays."""
        try:
            import pandas
        except ImportError as error:
            raise ImportError(
                "to_pandas needs pandas. Install it, or use result.trials."
            ) from error
        columns, *rows = self._native.table()
        return pandas.DataFrame(self._all(rows), columns=columns)

    def _all(self, rows: list[Any]) -> list[Any]:
        if len(rows) < self.summary["counts"]["complete"]:
            raise _native.InputError(
                f"{self.dir} now has fewer trials than this result, so it holds another copy of "
                "the study. To see that one, use cf.load."
            )
        return rows

    @cached_property
    def draws(self) -> "dict[str, NDArray[Any]]":
        """From `calibrate`: draws from the posterior by parameter, of shape (chains, draws)."""
        return self._posterior()["posterior"]

    def to_arviz(self) -> Any:
        """From `calibrate`: the draws, as ArviZ takes them.

        ArviZ keeps the names `chain` and `draw` for itself, so such a parameter gains a `_`.
        """
        try:
            import arviz
        except ImportError as error:
            raise ImportError("to_arviz needs ArviZ. Install it, or use result.draws.") from error
        groups = self._posterior()
        for name in ("chain", "draw"):
            variables, free = groups["posterior"], name
            while free in variables:
                free += "_"
            groups["posterior"] = {free if key == name else key: v for key, v in variables.items()}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups)
        return arviz.from_dict(groups)

    def _posterior(self) -> "dict[str, dict[str, NDArray[Any]]]":
        """By ArviZ's name for the group, and then by variable."""
        import numpy

        if not (text := self._answer_of("calibrate")):
            raise _native.InputError(
                f"{self.dir} has no draws. They come from `calibrate`, once some trials are "
                "complete."
            )
        return {
            group: {name: numpy.array(chains) for name, chains in variables.items()}
            for group, variables in json.loads(text).items()
        }

    def _answer_of(self, workflow: str) -> str:
        """Empty if the study is of another, or has no answer yet."""
        folder = self._place.checked()
        return _native.answer(folder) if workflow in _native.stored_study(folder) else ""

    @overload
    def predict(self, params: Any, *, deviations: Literal[False] = False) -> dict[str, Any]: ...
    @overload
    def predict(
        self, params: Any, *, deviations: Literal[True]
    ) -> tuple[dict[str, Any], dict[str, Any]]: ...
    def predict(self, params: Any, *, deviations: bool = False) -> Any:
        """From `surrogate`: the outputs for a dict of parameters. Warns outside the training range.

        With n values for some parameters, or a DataFrame of n rows, a number has shape (n,) and an
        array (n, length). With `deviations`, kind "gp" also returns a dict of standard deviations.
        """
        surrogate = self._surrogate
        Result._predictions += 1
        if hasattr(params, "to_dict") and not hasattr(params, "columns"):
            params = params.to_dict()  # A DataFrame's row.
        if isinstance(params, Mapping):
            params = as_stored(params, self._stand_ins)
        if not isinstance(given := plain(params, "params"), dict):
            raise _native.InputError('params: expected a dict by name, such as {"k": 2.5}.')
        values, spreads, notes = surrogate.predict(given, deviations)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return (_as_numbers(values), _as_numbers(spreads)) if deviations else _as_numbers(values)

    @cached_property
    def _surrogate(self) -> _native.Surrogate:
        if not (text := self._answer_of("surrogate")):
            raise _native.InputError(
                f"{self.dir} has no surrogate. One comes from `surrogate`, once some trials are "
                "complete. To fit one to another study's trials, call cf.surrogate(data=result)."
            )
        return _native.Surrogate.parse(text, str(self.dir / "surrogate.json"))

    def __repr__(self) -> str:
        return self._native.describe()

    def _repr_html_(self) -> str | None:
        """The report, for a notebook. The sandbox keeps its scripts and styles to itself."""
        if self._native.question():
            return None  # The report is of the study's own question.
        page = html.escape(_native.report_html(self._place.checked()).decode(errors="replace"))
        return (
            '<iframe title="chronofleet report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 720px; border: 1px solid #ccc" srcdoc="{page}"></iframe>'
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_again, (self._place, self._native.question())


def _as_numbers(outputs: dict[str, tuple[list[int], bytearray]]) -> dict[str, Any]:
    import numpy

    return {
        name: numpy.frombuffer(data).reshape(shape) if shape else numpy.frombuffer(data).item()
        for name, (shape, data) in outputs.items()
    }


def _load_again(place: Place, question: dict[str, Any] | None = None) -> Result:
    return Result(_native.analyze(place.checked(), question or {}))


def folder_named(study: str | PathLike[str] | Result) -> str:
    return paths.expanded(study._place.checked() if isinstance(study, Result) else study, "dir")


def load(dir: str | PathLike[str] | Result) -> Result:
    """Reads a study, finished or still running, and runs none of its code."""
    return Result(_native.load(folder_named(dir)))
