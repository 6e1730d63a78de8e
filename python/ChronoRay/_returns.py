"""Brings whatever a script's function returns back from its worker, in the trial's folder."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chronofleet as cf

_FILE = "output.pkl"


def send(output: Any, trial: cf.Trial) -> None:
    import cloudpickle

    (trial.dir / _FILE).write_bytes(cloudpickle.dumps(output))


def returned(trial_folder: Path) -> Any:
    return pickle.loads((trial_folder / _FILE).read_bytes())


@dataclass
class Returning:
    """Calls `func` with the config of the trial's number, which may hold any objects."""

    func: Callable[..., Any]
    configs: list[Any]

    def __call__(self, config: dict[str, Any], trial: cf.Trial) -> None:
        send(self.func(self.configs[trial.number]), trial)
