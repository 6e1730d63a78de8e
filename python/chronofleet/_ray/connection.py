"""Joins Ray, or says within seconds why it cannot. Ray itself would retry for many minutes."""

import importlib.util
import math
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

from .. import _native
from .._native import InputError
from .start import private_ray, ray_node, stay_on_this_machine

_T = TypeVar("_T")
_SECONDS_A_CHECK = 5
_USUAL_PORT = 6379
_WHICH_ADDRESS = (
    f"Give the address that `ray start --head` printed (its port is usually {_USUAL_PORT}), "
    'or "local" for a private Ray.'
)

_users = 0
_ours = ExitStack()
_private = False


def joined_address() -> str | None:
    """The cluster that the user's own code has joined, if it has."""
    ray = sys.modules.get("ray")
    if ray is None or not ray.is_initialized():
        return None
    return str(ray.get_runtime_context().gcs_address)


@contextmanager
def connected(address: str, cpus: float = 0) -> Iterator[None]:
    """To "local", "auto" or HOST:PORT. A private Ray gets this machine's cores, or `cpus` if that
    is more. A process has one connection, which all share. Raises InputError."""
    global _users, _private
    if importlib.util.find_spec("ray") is None:
        raise InputError(
            f"Ray is not installed for {sys.executable}. "
            "Install it: conda install -c conda-forge ray-core, or pip install ray."
        )
    if joined_address() is None:
        address = address.strip()
        if address.lower() == "auto":
            address = os.environ.get("RAY_ADDRESS", "").strip() or address
        if address.lower() == "local":
            cores = math.ceil(max(cpus, _native.usable_cores()))
            _ours.enter_context(private_ray(cores, _native.usable_gpus()))
            _private = True
        else:
            _ours.enter_context(_joined(_running_here() if address.lower() == "auto" else address))
    _users += 1
    try:
        yield
    finally:
        _users -= 1
        if _users == 0:
            _private = False
            _ours.close()


def is_private() -> bool:
    """True while `connected` has a Ray of its own."""
    return _private


def _running_here() -> str:
    stay_on_this_machine()
    from ray._private.services import get_ray_address_from_environment

    try:
        return str(get_ray_address_from_environment("auto", None))
    except ConnectionError:
        raise InputError(f"no Ray is running on this machine. {_WHICH_ADDRESS}") from None


def _promptly(check: Callable[[], _T]) -> _T:
    """In a thread, since neither a name server nor Ray takes a time limit."""
    answer: Future[_T] = Future()

    def run() -> None:
        try:
            answer.set_result(check())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return answer.result(_SECONDS_A_CHECK)


def _reach(address: str) -> tuple[str, str]:
    """The address in full, and our own on the way to it."""
    if "://" in address:
        raise InputError(
            f"'{address}' is a URL, as for Ray's client or dashboard. {_WHICH_ADDRESS}"
        )
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname or "", parts.port or _USUAL_PORT
    except ValueError:
        raise InputError(f"'{address}' is not HOST:PORT. {_WHICH_ADDRESS}") from None
    try:
        with _promptly(lambda: socket.create_connection((host, port))) as link:
            theirs = link.getpeername()[0]
            in_full = f"[{theirs}]:{port}" if ":" in theirs else f"{theirs}:{port}"
            return in_full, link.getsockname()[0]
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "no answer"
        named = " (from RAY_ADDRESS)" if address == os.environ.get("RAY_ADDRESS") else ""
        raise InputError(
            f"cannot reach Ray at {address}{named}: {cause}. {_WHICH_ADDRESS}"
        ) from None


def _nodes_at(address: str) -> list[Any]:
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
    from ray._raylet import GcsClient

    try:
        ensure_token_if_auth_enabled(create_token_if_missing=False)  # Or the client aborts.
        nodes = _promptly(lambda: GcsClient(address=address).get_all_node_info(timeout=4))
    except Exception as error:
        if "auth" in f"{type(error).__name__} {error}".lower():
            raise InputError(
                f"Ray at {address} wants another token. Set RAY_AUTH_MODE=token, and put the "
                "cluster's token in RAY_AUTH_TOKEN or ~/.ray/auth_token."
            ) from None
        raise InputError(
            f"what listens at {address} does not answer as Ray. {_WHICH_ADDRESS}"
        ) from None
    return [node for node in nodes.values() if node.state == node.ALIVE]


def _is_here(node: Any) -> bool:
    ip = node.node_manager_address
    try:
        with socket.socket(socket.AF_INET6 if ":" in ip else socket.AF_INET) as probe:
            probe.bind((ip, 0))
    except OSError:
        return False
    return os.access(node.raylet_socket_name, os.W_OK)


@contextmanager
def _joined(wanted: str) -> Iterator[None]:
    address, own_ip = _reach(wanted)
    stay_on_this_machine()
    import ray

    here = sorted(filter(_is_here, _nodes_at(address)), key=lambda node: not node.is_head_node)
    with ExitStack() as stack:
        try:
            # A driver talks to Ray through a node on its own machine.
            if not here:
                stack.enter_context(ray_node(address, own_ip, cpus=0))
            stack.callback(ray.shutdown)
            ray.init(
                address=address,
                log_to_driver=False,
                logging_level="ERROR",
                _node_ip_address=here[0].node_manager_address if here else own_ip,
            )
        except Exception as error:
            raise InputError(f"cannot join Ray at {wanted}: {error or repr(error)}") from None
        yield
