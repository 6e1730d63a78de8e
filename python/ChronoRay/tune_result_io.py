"""A search's result as plain rows."""

from typing import Any

import chronofleet as cf


def trials_as_dicts(result_grid: cf.Result, metric_key: str = "objective") -> list[dict[str, Any]]:
    """A dict for each complete trial. "rmse" is the simulation's output of that name, if any."""
    return [
        {
            "trial_id": str(trial.number),
            "params": trial.params,
            "rmse": trial.outputs.get("rmse"),
            "objective": trial.outputs[metric_key],
            "duration_s": trial.seconds,
        }
        for trial in result_grid.trials
        if trial.status == "complete"
    ]
