"""The soil's `device`: with no GPU, and with the GPU's kernels built for the host."""

import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

import chronofleet as cf
from chronofleet.soil import Soil
from harness import BUILD, ROOT, cli, evaluate, script

CUDA_LIBRARY = BUILD / "lib/chronofleet/soil_cuda.so"
BED = """
import os
import chronofleet as cf
from chronofleet.soil import Soil, box, plane

def bed(device, side=0.06, **options):
    soil = Soil(spacing=0.01, device=device, **options)
    soil.add_wall(plane())
    soil.fill(box((side, side, 0.04), (0, 0, 0.02)))
    return soil
"""


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def host_gpu(monkeypatch):
    monkeypatch.setenv("CHRONOFLEET_CUDA_LIBRARY", str(BUILD / "tests/libsoil_host_gpu.so"))


@pytest.fixture
def faulty_gpu(monkeypatch):
    monkeypatch.setenv("CHRONOFLEET_CUDA_LIBRARY", str(BUILD / "tests/libsoil_faulty_gpu.so"))


def test_nvcc_builds_it_for_each_card_with_no_spills_in_the_pair_kernels():
    def listed(option):
        return subprocess.check_output(["cuobjdump", option, CUDA_LIBRARY], text=True)

    assert set(re.findall(r"sm_\d+", listed("--list-elf"))) == {"sm_80", "sm_90"}
    assert "sm_90" in listed("--list-ptx")
    # A register is spilt to the stack.
    stacks = re.findall(r"Pair(?:Gradient|Momentum).*\n.*STACK:(\d+)", listed("-res-usage"))
    assert stacks == ["0"] * 4


@pytest.mark.quick
def test_with_no_gpu_auto_is_the_cpu_and_cuda_says_what_is_missing(no_gpu):
    code = """
cpu = bed("cpu")
assert "soil_cuda" not in open("/proc/self/maps").read()
auto = bed("auto")
assert "soil_cuda" in open("/proc/self/maps").read()
cpu.advance(0.01), auto.advance(0.01)
assert auto.device == "cpu" and (auto.particles().stress == cpu.particles().stress).all()
bed("cuda")
"""
    assert re.search(r'InputError: device: CUDA .*GPU.*"auto"', script(BED + code, expect=1).stderr)


def test_a_missing_gpu_is_no_fault_of_the_point(no_gpu):
    refusal = cli("eval", "column", "device=cuda", expect=1)
    assert re.search("failed.*device: CUDA", refusal.stdout + refusal.stderr)
    assert evaluate("lander", device="cuda") == evaluate("lander")


def test_a_misspelt_device_is_refused():
    with pytest.raises(cf.InputError, match=r'device: give "cpu", "cuda" or "auto"'):
        Soil(spacing=0.01, device="gpu")


@pytest.mark.parametrize(
    ("model", "output", "parameters"),
    [
        ("column", "height", {"spacing": 0.01, "duration": 0.1}),
        ("lander", "sinkage", {"terrain": "soil", "duration": 0.02, "soil_spacing": 0.15}),
        ("plate", "sinkage", {"terrain": "soil", "spacing": 0.025, "speed": 1}),
        ("wheel", "sinkage", {"terrain": "soil", "spacing": 0.04, "speed": 3}),
    ],
)
def test_each_model_runs_on_the_device(host_gpu, model, output, parameters):
    cpu, gpu = (evaluate(model, device=device, **parameters) for device in ("cpu", "cuda"))
    # The rounding differs, and a flow makes that grow.
    assert gpu != cpu
    assert gpu[output] == pytest.approx(cpu[output], rel=0.02)


def test_environments_share_the_device(host_gpu):
    code = """
import numpy as np
import chronofleet as cf

def heights(device):
    parameters = {"terrain": "soil", "device": device}
    envs = cf.make_vec("chronofleet/Quadruped-v0", 2, workers=2, parameters=parameters)
    envs.reset(seed=0)
    seen = [envs.step(np.zeros((2, 12), np.float32))[0] for _ in range(8)][-1]
    envs.close()
    return seen

cpu, gpu = heights("cpu"), heights("auto")
assert 0 < abs(cpu - gpu).max() < 0.01, abs(cpu - gpu).max()
"""
    script(code)


@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_a_device_that_differs_from_the_cpu_is_refused(faulty_gpu, monkeypatch, device):
    monkeypatch.setenv("PLANTED_FAULT", "gradient")
    assert "differs from the CPU" in script(f"{BED}\nbed({device!r})", expect=1).stderr


@pytest.mark.parametrize("caught", [False, True])
def test_a_fault_of_the_device_costs_one_trial_and_its_worker(faulty_gpu, caught):
    code = f"""
def simulate(config):
    soil = bed("cuda")
    if config["x"] == 2:
        os.environ["PLANTED_FAULT"] = "crash"
    try:
        soil.advance(1e-3)
    except {"RuntimeError" if caught else "()"}:
        pass
    return {{"pid": os.getpid()}}

if __name__ == "__main__":
    cf.doe(simulate, cases=[{{"x": x}} for x in range(5)], workers=1, out="out")
"""
    script(BED + code)
    trials = cf.load("out").trials
    assert [trial.status for trial in trials].count("complete") == (5 if caught else 4)
    assert caught or "the GPU failed" in trials[2].error
    assert trials[0].outputs == trials[1].outputs != trials[3].outputs


def test_a_trial_keeps_to_its_share_of_the_card(host_gpu, monkeypatch):
    """The host's memory stands for the card's. Each trial has 30 MB of it, beyond CUDA's own."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    share = 5.3e8 / (os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"))
    code = f"""
import pychrono as chrono

def simulate(config):
    soil = bed("cuda", config["side"], reach=config["reach"] or None)
    system, lid = chrono.ChSystemNSC(), chrono.ChBody()
    lid.SetFixed(True)
    system.Add(lid)
    soil.add_body(lid, box((2, 2, 0.1), (0, 0, 0.1)))
    soil.advance(1e-4, system)
    return {{"y": 1}}

if __name__ == "__main__":
    cases = [{{"side": side, "reach": reach}} for side, reach in [(0.5, 0), (1.5, 0), (1.5, 0.1)]]
    cf.doe(simulate, cases=cases, workers=1, gpus={share}, out="out")
"""
    script(BED + code)
    fits, too_many, too_many_moving = cf.load("out").trials
    assert fits.status == "complete", fits.error
    assert re.search("spacing: it gives 9e.04 particles.* on the GPU", too_many.error)
    assert "there is no room on the GPU" in too_many_moving.error


def test_the_check_builds_and_runs_from_its_bundle_alone():
    subprocess.run([ROOT / "tools/gpu-check/pack", "bundle.tar.gz"], check=True)
    with tarfile.open("bundle.tar.gz") as bundle:
        assert sum(member.size for member in bundle) < 40e6
        bundle.extractall(filter="data")
    told = subprocess.check_output(
        ["chronofleet-gpu-check/check", "--host", "--quick"],
        env=os.environ | {"CMAKE_GENERATOR": "Ninja"},
        text=True,
    )
    assert "It agrees" in told
    assert re.search(r"\| 10000 \| [\d.]+ \| [\d.]+ \| \d+ \|", told)
    assert re.search(r"pairs: gradient \| [\d.]+%", told)
    # The environment's compiler would also find the environment's headers.
    read = subprocess.check_output(
        ["ninja", "-C", "chronofleet-gpu-check/build-host", "-t", "deps"], text=True
    )
    headers = {Path(name).resolve() for name in re.findall(r"^ +(/.+)", read, re.MULTILINE)}
    assert any("third-party" in header.parts for header in headers)
    for folder in (Path(os.environ["CONDA_PREFIX"], "include"), ROOT / "src"):
        assert {header.name for header in headers if header.is_relative_to(folder)} <= {"omp.h"}
