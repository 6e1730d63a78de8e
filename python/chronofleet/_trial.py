"""What a model sees of the trial that it runs in."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _native


class Reject(Exception):  # noqa: N818
    """Raise this in a model for parameters that make no sense. The trial is `rejected`."""


class Pruned(BaseException):
    """Unwinds a model that the scheduler has stopped. `except Exception` lets it pass."""


class Trial:
    """The second argument of `simulate(config, trial)`."""

    def __init__(
        self, native: _native.Trial, objective: Callable[[Any], Any] | None = None
    ) -> None:
        self._native = native
        self._objective = objective

    @property
    def number(self) -> int:
        """Counts from 0."""
        return self._native.number()

    @property
    def seed(self) -> int:
        """For the model's own random numbers. The same on a retry, and below 2**31."""
        return self._native.seed()

    @property
    def dir(self) -> Path:
        """An absolute path for this trial's files. Reading it creates the folder."""
        return self._native.dir()

    @property
    def checkpoint_dir(self) -> Path:
        """A folder that outlives this attempt: empty at first, and then as it was left."""
        return self._native.checkpoint_dir()

    def report(self, step: float, **metrics: float) -> None:
        """Records progress, such as the simulated time so far and the metrics at that time.

        If a scheduler stops the trial, this does not return.
        """
        values = {name: float(value) for name, value in metrics.items()}
        if self._objective and "objective" not in values:
            with contextlib.suppress(Exception):  # It may need more than was reported.
                values["objective"] = float(self._objective(dict(values)))
        if not self._native.report(float(step), values):
            raise Pruned
