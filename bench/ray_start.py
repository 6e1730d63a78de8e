"""The one way in which anything of ours starts Ray."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def private_ray(cpus: int) -> Iterator[None]:
    """A Ray of our own on loopback, stopped afterwards. Use it before anything imports Ray.

    A head node asks cloud metadata addresses who it is, even with usage statistics off, unless its
    home folder has a bootstrap file. So its daemons get their own home, and tasks the real one.
    """
    home = str(Path.home())
    with tempfile.TemporaryDirectory(prefix="ray") as scratch:
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(
            RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", HOME=scratch
        )
        try:
            import ray

            ray.init(
                address="local",
                num_cpus=cpus,
                include_dashboard=False,
                log_to_driver=False,
                runtime_env={"env_vars": {"HOME": home}},
                _node_ip_address="127.0.0.1",
                _temp_dir=scratch,
            )
        finally:
            os.environ["HOME"] = home
        try:
            yield
        finally:
            ray.shutdown()
