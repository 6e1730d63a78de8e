"""What an actor asks of Ray, and whether any node can give it."""

import json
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
        """How many fit on the cluster now. Raises InputError if none does, and it cannot grow."""
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        count = sum(map(self._fitting, nodes))
        if count == 0 and not _has_autoscaler():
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
        if self._amounts() and count > room and not _has_autoscaler():
            raise InputError(
                f"workers: the cluster has room for {room} with {_in_words(self._amounts())} each, "
                f"and all {count} must run at once. Ask for fewer, or for less of each."
            )

    def waiting_notice(self) -> str:
        """For when none fits yet."""
        return (
            f"Waiting for Ray's autoscaler to add a node with {_in_words(self._amounts())}. It "
            "does not say what it can add, so if none comes, stop this and ask for less."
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


def _has_autoscaler() -> bool:
    """Every head runs a monitor, but most of them only report on the nodes that are there."""
    import ray
    from ray._raylet import GcsClient

    gcs = GcsClient(address=ray.get_runtime_context().gcs_address)
    # The second autoscaler, and KubeRay, know each node by its instance.
    if any(node.instance_id for node in gcs.get_all_node_info().values()):
        return True
    # The first reports each node's kind. With no configuration, that is made from the node's id.
    status = json.loads(gcs.internal_kv_get(b"__autoscaling_status") or "{}")
    kinds = status.get("autoscaler_report", {}).get("active_nodes", {})
    made_up = {f"node_{node['NodeID']}" for node in ray.nodes()}
    return bool(kinds.keys() - made_up)
