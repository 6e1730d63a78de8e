"""Joining Ray, failing to, and what a private Ray touches."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from cluster import OWN_NETWORK, Cluster, hiding
from harness import PROBE, cli, lines_of, script, start, summary, wait_until, write_study


@pytest.fixture
def study():
    return write_study(PROBE, {"x": {"uniform": [0, 1]}}, doe={"trials": 3})


def refusal(study, address, **environment):
    done = cli(
        "run", study, "--out", "out", "--ray", address, expect=2, env=os.environ | environment
    )
    assert not Path("out").exists()
    return done.stderr


def test_a_wrong_address(study):
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{other.getsockname()[1]}"
        assert f"{address}: Connection refused" in refusal(study, address)
        other.listen()
        assert "answer as Ray" in refusal(study, address)
        assert "is a URL" in refusal(study, f"http://{address}")
        assert "cannot reach" in refusal(study, "auto", RAY_ADDRESS="127.0.0.1:1")
    assert "the address is empty" in refusal(study, "")
    assert "is not HOST:PORT" in refusal(study, "127.0.0.1:port")


def test_ray_is_not_installed(study):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    said = refusal(study, "local", CHRONOFLEET_PYTHON=os.path.abspath("bare/bin/python"))
    assert "Ray is not installed" in said and "pip install ray" in said


def test_tokens_and_a_driver_that_is_on_no_node(study):
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "right"}
    with Cluster(env=token) as cluster:
        assert "wants another token" in refusal(study, cluster.address)
        assert "wants another token" in refusal(
            study, cluster.address, **token | {"RAY_AUTH_TOKEN": "wrong"}
        )
        assert "token" in refusal(
            study, cluster.address, RAY_AUTH_MODE="token", HOME=str(Path.cwd())
        )

        Path(".ray").mkdir()
        Path(".ray/auth_token").write_text("right\n")
        from_file = os.environ | {"RAY_AUTH_MODE": "token", "HOME": str(Path.cwd())}
        elsewhere = hiding(cluster.nodes[0].scratch.name)
        cli("run", study, "--out", "out", "--ray", cluster.address, env=from_file, before=elsewhere)
    assert summary()["counts"]["complete"] == 3


def connections(*arguments):
    """The network addresses that the command and all that it starts connect to."""
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect", "-o", "trace"]
    # In a network of its own, so that a fault here sends nothing anywhere.
    cli(*arguments, before=OWN_NETWORK + trace)
    return set(re.findall(r'AF_INET6?,.*?"([^"]+)"', Path("trace").read_text()))


def test_a_private_ray_connects_to_loopback_alone_and_no_ray_to_nothing(study):
    addresses = connections("run", study, "--out", "out", "--ray", "local")
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert summary()["counts"]["complete"] == 3
    assert connections("run", study) == set()


def test_a_private_ray_dies_with_its_driver():
    study = write_study(
        PROBE,
        {"x": {"uniform": [0, 1]}, "log": "began", "fault": "hang"},
        doe={"trials": 3},
        run={"ray": "local", "workers": 3},
    )
    driver = start("run", study)
    wait_until(lambda: len(lines_of("began")) == 3)
    processes = psutil.Process(driver.pid).children(recursive=True)
    raylet = next(process for process in processes if process.name() == "raylet")
    folder = Path(raylet.environ()["HOME"])
    assert folder.exists() and folder != Path.home()
    driver.kill()
    driver.communicate()
    wait_until(lambda: not folder.exists())
    assert [process for process in processes[1:] if process.is_running()] == []


def test_a_cluster_that_cannot_grow_refuses_at_once(study):
    with Cluster(cpus=0) as cluster:
        assert re.search("no node.* 1 CPU", refusal(study, cluster.address))


def test_a_private_ray_asks_for_a_token_though_ray_was_imported_first(study):
    done = script("""
        import os, subprocess, sys
        from chronofleet._ray.start import stay_on_this_machine
        stay_on_this_machine()
        import gymnasium, ray, chronofleet as cf

        shell = dict(os.environ)
        with cf.make_vec(lambda: gymnasium.make("CartPole-v1"), backend="ray") as envs:
            envs.reset()
            address = ray.get_runtime_context().gcs_address
            subprocess.run(["chronofleet", "run", "study.toml", "--ray", address], env=shell)
    """)
    assert "wants another token" in done.stderr
