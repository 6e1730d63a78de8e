"""What runs in the workers, around the script's own functions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import chronofleet as cf


@dataclass
class Simulation:
    """Gives `func` exactly the space's keys, in order, and never chronofleet's second argument."""

    func: Callable[..., Any]
    names: list[str]

    def __call__(self, config: dict[str, Any]) -> Any:
        return self.func({name: config[name] for name in self.names})


@dataclass
class DesignPoint:
    """Runs one case of a design, and drops what it returns."""

    func: Callable[..., Any]
    objects: dict[int, dict[str, Any]]
    """By trial: the values of which its case holds only a label."""

    def __call__(self, config: dict[str, Any], trial: cf.Trial) -> None:
        self.func(config | self.objects.get(trial.number, {}))


@dataclass
class SumOfSquares:
    targets: dict[str, float]

    def __call__(self, output: Mapping[str, Any]) -> Any:
        if not hasattr(output, "__getitem__"):
            raise TypeError(
                f"simulate_fn returned {output!r:.80}, but must return a dict "
                f"with {', '.join(self.targets)}."
            )
        return sum((output[name] - target) ** 2 for name, target in self.targets.items())
