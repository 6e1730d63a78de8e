"""Brings whatever a script's function returns back from its worker, as an array output."""

import pickle
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import chronofleet as cf


@dataclass
class Returning:
    """Calls `func` with the config of the trial's number, which may hold any objects."""

    func: Callable[..., Any]
    configs: list[Any]

    def __call__(self, config: dict[str, Any], trial: cf.Trial) -> dict[str, Any]:
        import cloudpickle

        data = cloudpickle.dumps(self.func(self.configs[trial.number]))
        # Four bytes to a number, as eight might spell NaN. Pickle ignores the padding.
        return {"pickle": array("I", data + bytes(-len(data) % 4))}


def returned(trial: cf.TrialRecord) -> Any:
    """Of a complete trial that this process has just run."""
    return pickle.loads(trial.outputs["pickle"].astype("uint32").tobytes())
