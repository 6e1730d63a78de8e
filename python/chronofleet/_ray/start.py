"""The one way in which anything of ours starts Ray."""

import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_LONGEST_FOLDER = 22  # Ray puts sockets deep in it, and their paths may have 107 bytes.
# One for the process, because Ray's clients may outlive a connection.
_TOKEN = secrets.token_hex(32)


def stay_on_this_machine() -> None:
    """Or Ray finds this machine's address by connecting a socket to a public DNS server."""
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    from ray._private import ray_constants

    ray_constants.ENABLE_RAY_CLUSTER = False  # Ray may have been imported, and have read it.


def prepare_for_models() -> None:
    """In a process of Ray's that is to run the user's code."""
    import ray

    if "CHRONOFLEET_HOME" in os.environ:
        os.environ["HOME"] = os.environ["CHRONOFLEET_HOME"]
    # Ray sets one of the two, and not every version hides the GPUs from an actor that has none.
    os.environ.update(_seeing([str(gpu) for gpu in ray.get_gpu_ids()]))


def _seeing(gpus: Sequence[str]) -> dict[str, str]:
    return dict.fromkeys(("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"), ",".join(gpus))


@contextmanager
def _scratch() -> Iterator[Path]:
    # The keeper removes its folder even after kill -9.
    kept = os.environ.get("CHRONOFLEET_SCRATCH", "")
    if kept and len(kept) <= _LONGEST_FOLDER + len("/ray12345678"):
        yield Path(kept)
        return
    parent = tempfile.gettempdir() if len(tempfile.gettempdir()) <= _LONGEST_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory(prefix="ray", dir=parent, ignore_cleanup_errors=True) as made:
        yield Path(made)


@contextmanager
def _daemons_environment(scratch: Path) -> Iterator[None]:
    """A head node asks cloud metadata addresses who it is, even with usage statistics off, unless
    its home folder has a bootstrap file. So Ray's daemons get a home of their own."""
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])]
    changes = {
        "HOME": str(scratch),
        "CHRONOFLEET_HOME": str(Path.home()),
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }
    token = Path.home() / ".ray/auth_token"
    if token.exists() and "RAY_AUTH_TOKEN_PATH" not in os.environ:
        changes["RAY_AUTH_TOKEN_PATH"] = str(token)
    with changed_environment(changes):
        stay_on_this_machine()
        yield


@contextmanager
def changed_environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _reread_authentication() -> None:
    """Ray reads its mode as it is imported, and keeps the first token that it finds."""
    from ray._raylet import AuthenticationTokenLoader, Config

    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _own_token() -> Iterator[None]:
    stay_on_this_machine()
    try:
        with changed_environment({"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": _TOKEN}):
            _reread_authentication()
            yield
    finally:
        _reread_authentication()


@contextmanager
def private_ray(cpus: int, gpus: Sequence[str] = ()) -> Iterator[None]:
    """A Ray of our own on loopback, joined, and stopped afterwards. It asks for a token, since
    other users of this machine can reach loopback too."""
    with _own_token(), _scratch() as scratch:
        # Ray refuses ROCR_VISIBLE_DEVICES alone, and two lists that differ.
        with _daemons_environment(scratch), changed_environment(_seeing(gpus)):
            import ray

            ray.init(
                address="local",
                num_cpus=cpus,
                num_gpus=len(gpus),
                include_dashboard=False,
                log_to_driver=False,
                logging_level="ERROR",
                _node_ip_address="127.0.0.1",
                _temp_dir=str(scratch),
            )
        try:
            yield
        finally:
            ray.shutdown()


@contextmanager
def ray_node(
    cluster: str | None,
    ip: str,
    *,
    cpus: int,
    gpus: int = 0,
    resources: Mapping[str, float] | None = None,
    **options: Any,
) -> Iterator[str]:
    """A node at `ip` that joins `cluster`, or heads a new one. Gives the cluster's address.

    `options` are Ray's own for a node. It is stopped afterwards, or when this process dies.
    """
    with _scratch() as scratch:
        with _daemons_environment(scratch):
            from ray._private.node import Node
            from ray._private.parameter import RayParams

            settings = RayParams(
                gcs_address=cluster,
                node_ip_address=ip,
                num_cpus=cpus,
                num_gpus=gpus,
                resources=dict(resources or {}),
                include_dashboard=False,
                include_log_monitor=False,
                temp_dir=str(scratch),
                **options,
            )
            node = Node(settings, head=cluster is None, shutdown_at_exit=False)
        try:
            yield node.gcs_address
        finally:
            node.kill_all_processes(check_alive=False, allow_graceful=True)
