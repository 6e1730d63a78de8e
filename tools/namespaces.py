"""Hosts on one machine: a network namespace each, with a bridge between them and no way out."""

import os
import subprocess
from contextlib import ExitStack


def _space(name: str) -> str:
    return f"chronofleet-{os.getpid()}-{name}"


def _ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


def make_network(stack: ExitStack, addresses: dict[str, str]) -> None:
    for name in ("bridge", *addresses):
        _ip(f"netns add {_space(name)}")
        stack.callback(_ip, f"netns delete {_space(name)}")
    _ip(f"-n {_space('bridge')} link add hub up type bridge")
    for name, address in addresses.items():
        _ip(f"-n {_space(name)} link add wire type veth peer name {name} netns {_space('bridge')}")
        _ip(f"-n {_space('bridge')} link set {name} master hub up")
        _ip(f"-n {_space(name)} address add {address}/24 dev wire")
        _ip(f"-n {_space(name)} link set wire up")
        _ip(f"-n {_space(name)} link set lo up")


def inside(name: str) -> list[str]:
    """Goes before a command."""
    return ["ip", "netns", "exec", _space(name)]
