"""Cores and GPUs on one machine. CUDA_VISIBLE_DEVICES stands in for the GPUs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import cli, trials, write_study

REPORT = 'sleep 0.2; echo "{\\"gpus\\": [$CUDA_VISIBLE_DEVICES]}" > "$0"'


def run_with(devices, *flags, expect=0, **environment):
    study = write_study(
        {"command": ["sh", "-c", REPORT, "{output}"]}, {"x": {"uniform": [0, 1]}}, doe={"trials": 8}
    )
    variables = {key: value for key, value in os.environ.items() if key != "CUDA_VISIBLE_DEVICES"}
    variables |= environment | ({} if devices is None else {"CUDA_VISIBLE_DEVICES": devices})
    return cli("run", study, "--out", "out", *flags, expect=expect, env=variables).stderr


def gpus_by_worker():
    return sorted({(trial["worker"], *trial["outputs"]["gpus"]) for trial in trials()})


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [(0.5, [(0, 4), (1, 6), (2, 4), (3, 6)]), (1, [(0, 4), (1, 6)]), (2, [(0, 4, 6)])],
)
def test_each_worker_keeps_its_share_of_the_gpus(gpus, expected):
    said = run_with("4, 6", "--gpus", gpus, "--workers", 6, "--recycle-after", 1)
    assert gpus_by_worker() == expected
    assert "Not 6 workers" in said


@pytest.mark.parametrize("on_ray", [(), ("--ray", "local")])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"HIP_VISIBLE_DEVICES": "2,3"}, {2, 3}),
        ({"ROCR_VISIBLE_DEVICES": "4,6"}, {0, 1}),
        ({"ROCR_VISIBLE_DEVICES": "4,6", "CUDA_VISIBLE_DEVICES": "4,6"}, {0, 1}),
    ],
)
def test_amd_gpus_are_shared_out_as_hip_numbers_them(given, expected, on_ray):
    report = REPORT.replace("$CUDA_VISIBLE_DEVICES", "$CUDA_VISIBLE_DEVICES, $HIP_VISIBLE_DEVICES")
    model = {"command": ["sh", "-c", report.replace("0.2", "1"), "{output}"]}
    study = write_study(model, {"x": {"uniform": [0, 1]}}, doe={"trials": 6})
    variables = {key: value for key, value in os.environ.items() if "_VISIBLE_DEV" not in key}
    cli("run", study, "--out", "out", "--gpus", 1, *on_ray, env=variables | given)
    assert {row[1:] for row in gpus_by_worker()} == {(gpu, gpu) for gpu in expected}


def test_more_cores_than_there_are_is_one_worker_and_a_warning():
    assert "4000 cores" in run_with("", "--cpus", 4000)
    assert gpus_by_worker() == [(0,)]


def test_without_gpus_the_variable_is_left_alone():
    run_with("4,6", "--workers", 1)
    assert gpus_by_worker() == [(0, 4, 6)]


def test_the_driver_library_counts_the_gpus_when_none_are_listed():
    library = 'extern "C" { int nvmlInit_v2() { return 0; } int nvmlShutdown() { return 0; } int nvmlDeviceGetCount_v2(unsigned* n) { *n = 3; return 0; } }'
    subprocess.run(
        ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", "libnvidia-ml.so.1"],
        input=library,
        text=True,
        check=True,
    )
    run_with(None, "--gpus", 3, LD_LIBRARY_PATH=str(Path.cwd()))
    assert gpus_by_worker() == [(0, 0, 1, 2)]


@pytest.mark.parametrize(
    ("devices", "flags", "words"),
    [
        ("0", ["--gpus", 2], " 2, .* 1 GPU"),
        ("-1", ["--gpus", 0.1], " 0 GPUs"),
        ("0,1", ["--gpus", 1.5], "one GPU"),
        ("", ["--resources", "GPU=1"], "Use 'gpus'"),
        ("", ["--resources", "licence=none"], "run.resources.licence: it is"),
    ],
)
def test_what_this_machine_cannot_give_is_refused(devices, flags, words):
    assert re.search(words, run_with(devices, *flags, expect=2))
    assert not Path("out").exists()
