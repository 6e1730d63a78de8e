"""The example job for KubeRay, as far as it can be run without Kubernetes."""

import os
import shlex

import yaml

from cluster import Cluster
from harness import PROBE, ROOT, cli, summary, write_study


def test_the_kuberay_jobs_entrypoint_starts_or_continues():
    _, job = yaml.safe_load_all((ROOT / "examples/cluster/rayjob.yaml").read_text())
    _, *arguments = shlex.split(job["spec"]["entrypoint"].replace(" /study/", " "))
    write_study(PROBE, {"x": {"uniform": [0, 1]}}, doe={"trials": 3})
    with Cluster() as cluster:
        for _ in range(2):
            cli(*arguments, env=os.environ | {"RAY_ADDRESS": cluster.address})
    assert summary("runs/study")["counts"]["complete"] == 3
