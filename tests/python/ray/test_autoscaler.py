"""Ray's own autoscaler, with its provider of nodes on one machine, in a network of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cluster import OWN_NETWORK
from harness import PROBE, ROOT, summary, write_study

HEAD = "f" * 51 + "00000"
CONFIGURATION = {
    "cluster_name": "growing",
    "max_workers": 2,
    "provider": {
        # By its class, since conda's package lacks the defaults that go with its name.
        "type": "external",
        "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    },
    "head_node_type": "ray.head.default",
    "available_node_types": {
        name: {"resources": resources, "node_config": {}, "max_workers": most}
        for name, resources, most in [
            ("ray.head.default", {"CPU": 0}, 0),
            ("for_studies", {"CPU": 2, "study": 2, "object_store_memory": 2 * 10**8}, 1),
            ("for_tasks", {"CPU": 2, "task": 2, "object_store_memory": 2 * 10**8}, 1),
        ]
    },
    "upscaling_speed": 1,
    "idle_timeout_minutes": 5,
    "auth": {},
    "docker": {},
    "file_mounts": {},
    "cluster_synced_files": [],
    "initialization_commands": [],
    "setup_commands": [],
    "head_setup_commands": [],
    "worker_setup_commands": [],
    "head_start_ray_commands": [],
    "worker_start_ray_commands": [],
}

USER = """
import json, os, sys, time
sys.path.append(sys.argv[1])
import chronofleet as cf
from cluster import Cluster
from harness import cli

with Cluster(**json.loads(sys.argv[2])) as cluster:
    time.sleep(float(sys.argv[3]))
    flags = "--ray", cluster.address, "--resources", "study=1", "--max-time", 90
    done = cli("run", "study.toml", "--out", "out", *flags)
    assert "Waiting for Ray's autoscaler" in done.stderr
    place = {"backend": "ray", "ray": cluster.address, "resources": {"task": 1}, "workers": 2}
    with cf.make_vec("chronofleet/CartPole-v0", 2, **place) as envs:
        envs.reset(seed=0)
        print(len(envs.step(envs.action_space.sample())[1]))
"""


@pytest.mark.parametrize("version", [1, 2])
def test_a_study_and_a_vector_grow_a_cluster_from_nothing(version):
    write_study(PROBE, {"x": {"uniform": [0, 1]}}, doe={"trials": 6})
    Path("cluster.yaml").write_text(json.dumps(CONFIGURATION))
    variables = {
        "RAY_enable_autoscaler_v2": str(version - 1),
        "RAY_FAKE_CLUSTER": "1",
        "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD,
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
    }
    head = {
        "ip": "127.0.0.1",
        "cpus": 0,
        "gcs_server_port": 6379,
        "autoscaling_config": str(Path("cluster.yaml").absolute()),
        "env": variables | ({"RAY_CLOUD_INSTANCE_ID": HEAD} if version == 2 else {}),
    }
    until_its_first_report = 10 if version == 1 else 0
    arguments = [ROOT / "tests/support", json.dumps(head), str(until_its_first_report)]
    own_processes = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*OWN_NETWORK, *own_processes, sys.executable, "-c", USER, *arguments],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stdout) == (0, "2\n"), done.stderr
    assert summary()["counts"]["complete"] == 6
