"""What an actor asks of Ray, and whether any node can give it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._native import InputError

_BOOKKEEPING = ("node:", "object_store_memory")


def _in_words(amounts: Mapping[str, float]) -> str:
    words = [
        f"{amount / 2**30:.3g} GiB of memory" if name == "memory" else f"{amount:g} {name}"
        for name, amount in sorted(amounts.items())
    ]
    return ", ".join(words) or "nothing"


@dataclass(frozen=True)
class Request:
    cpus: float = 1
    gpus: float = 0
    custom: Mapping[str, float] = field(default_factory=dict)

    def options(self, **variables: str) -> dict[str, Any]:
        """For Ray's `options`, with these environment variables."""
        custom = dict(self.custom)
        options: dict[str, Any] = {"num_cpus": self.cpus, "num_gpus": self.gpus}
        if "memory" in custom:
            options["memory"] = int(custom.pop("memory"))
        if 0 < self.gpus < 1:
            variables["CHRONOFLEET_GPU_SHARE"] = str(self.gpus)
        if variables:
            options["runtime_env"] = {"env_vars": variables}
        return options | {"resources": custom}

    def capacity(self) -> int:
        """How many fit on the cluster now. Raises InputError if none does, nor ever could."""
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        count = sum(map(self._fitting, nodes))
        if count == 0 and not any(map(self._fitting, _autoscalers_nodes())):
            kinds = Counter(_in_words(self._relevant(node)) for node in nodes)
            has = "; ".join(f"{n} node{'s' * (n > 1)} with {kind}" for kind, n in kinds.items())
            raise InputError(
                f"no node has {_in_words(self._amounts())}. The cluster has {has}. "
                "Ask for less in cpus, gpus or resources, or add a node that has it."
            )
        return count

    def check_room_for(self, count: int) -> None:
        """For actors that must all run at once. Raises InputError if they never could."""
        room = self.capacity()
        if self._amounts() and count > room and not any(map(self._fitting, _autoscalers_nodes())):
            raise InputError(
                f"workers: the cluster has room for {room} with {_in_words(self._amounts())} each, "
                f"and all {count} must run at once. Ask for fewer, or for less of each."
            )

    def _amounts(self) -> dict[str, float]:
        amounts = {"CPU": self.cpus, "GPU": self.gpus, **self.custom}
        return {name: amount for name, amount in amounts.items() if amount > 0}

    def _fitting(self, node: Mapping[str, float]) -> int:
        counts = {name: node.get(name, 0) / amount for name, amount in self._amounts().items()}
        if 0 < self.gpus < 1:  # A fraction cannot span two GPUs.
            counts["GPU"] = node.get("GPU", 0) * int(1 / self.gpus + 1e-9)
        return int(min(counts.values(), default=1) + 1e-9)

    def _relevant(self, node: Mapping[str, float]) -> dict[str, float]:
        return {
            name: amount
            for name, amount in node.items()
            if name in self.custom or not name.startswith((*_BOOKKEEPING, "memory"))
        }


def _autoscalers_nodes() -> list[dict[str, float]]:
    """The kinds that it may add, if there is one and it says."""
    from ray._private.state import state

    config = state.get_cluster_config()
    groups = config.node_group_configs if config else []
    return [dict(group.resources) for group in groups if group.max_count != 0]
