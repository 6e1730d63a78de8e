"""Further questions to a study that has run."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from . import _native
from ._api.engine import refuse_while_loading
from ._result import Result, folder_named
from ._shared.plain import plain


def analyze(
    dir: str | PathLike[str] | Result,
    *,
    limits: Sequence[str] | None = None,
    quantiles: Sequence[float] | None = None,
    along: str | None = None,
) -> Result:
    """Puts another question to a study's runs. It runs nothing, and leaves the study as it is.

    cf.analyze(result, limits=["stroke < 0.12"], quantiles=[0.99]).summary["limits"]
    """
    asked = {"limits": limits, "quantiles": quantiles, "along": along}
    question = {key: plain(value, key) for key, value in asked.items() if value is not None}
    return Result(_native.analyze(folder_named(dir), question))


@dataclass(frozen=True, repr=False)
class StepCheck:
    """What `check` returns. Printing it gives the findings in plain words."""

    survives: bool
    """True if no effect is beyond its error bar or its limit's margin."""
    step: str
    values: list[float]
    """Of the step, from the study's own to the finest."""
    trials: list[int]
    effects: list[dict[str, Any]]
    """Each has a `subject`, its `change` and `allowance`, whether it `survives`, and `words`."""
    text: str

    def __repr__(self) -> str:
        return self.text


def check(result: str | PathLike[str] | Result, step: str | None = None) -> StepCheck:
    """Runs a study's winner, or a few telling trials, again at finer steps.

    `step` names the parameter, unless it has a usual name, such as "step" or "dt".
    """
    refuse_while_loading()
    return StepCheck(**_native.check_steps(folder_named(result), step or ""))
