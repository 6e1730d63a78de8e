"""Every kind of model and workflow gives on Ray what it gives here."""

import os
import re
import shutil
from pathlib import Path

import pytest

import chronofleet as cf
from harness import (
    CURVE,
    PLUGIN,
    PROBE,
    ROOT,
    cli,
    run,
    script,
    summary,
    table,
    trials,
    wait_until,
    write_study,
)

FAR = ("--resources", "far=1")
X = {"x": {"uniform": [0, 1]}}


def files(out):
    top = Path(out, "trials")
    return {path.relative_to(top): path.is_file() and path.read_bytes() for path in top.rglob("*")}


def both_ways(study, ray, *flags, on_ray=()):
    cli("run", study, "--out", "here", *flags)
    done = cli("run", study, "--out", "there", "--ray", ray, *flags, *on_ray)
    assert "of Ray" in done.stderr
    assert table("there") == table("here")
    assert files("there") == files("here")
    assert {trial["fingerprint"] for trial in trials("there")} == {trials("here")[0]["fingerprint"]}


def test_the_lander_is_recovered_by_the_same_trials(ray):
    both_ways(ROOT / "examples/lander/recover.toml", ray, "--reproducible")
    assert summary("there")["best"] == summary("here")["best"]


@pytest.mark.parametrize(
    "workflow",
    [
        {"uq": {"trials": 32}},
        {"sensitivity": {"trials": 65}},
        {"calibrate": {"targets": {"first": 0.5, "last": 2.0}, "sigma": 0.2, "trials": 150}},
        {"robust": {"objective": "last", "uncertain": {"c": {"normal": [0, 1]}}, "trials": 48}},
    ],
    ids=lambda table: next(iter(table)),
)
def test_an_analysis_runs_the_same_trials(ray, workflow):
    space = {"shape": "decay", "a": {"uniform": [0, 1]}, "b": {"uniform": [0, 1]}}
    both_ways(write_study(CURVE, space, **workflow), ray, "--reproducible")


def test_a_pychrono_design_sends_its_code_out_and_its_files_back(ray):
    shutil.copytree(ROOT / "examples/pychrono", "project")
    both_ways("project/sliding_box.toml", ray, "--trials", 6, on_ray=FAR)
    assert len(files("there")) == 12
    wait_until(lambda: not list(Path("/tmp").glob("node*/chronofleet-*-*")))


def test_a_command_its_inputs_and_awkward_files(ray):
    Path("project").mkdir()
    Path("meshes").mkdir()
    Path("meshes/pad one.obj").write_text("7")
    Path("project/video.mp4").write_text("large")
    Path("project/sim").write_text(
        """#!/bin/sh -e
        echo "{\\"mesh\\": $(cat '../meshes/pad one.obj'), \\"video\\": $(ls | grep -c mp4)}" > "$1"
        cd "$2"; mkdir -p 'a b/empty'; : > 'a b/$(nothing)'; ln -s "$2/big" link
        seq 1500000 > big; chmod +x big"""
    )
    Path("project/sim").chmod(0o755)
    model = {"command": [str(Path("project/sim").absolute()), "{output}", "{dir}"]}
    Path(write_study(model, X, doe={"trials": 2}, run={"inputs": ["../meshes"]})).rename(
        "project/s.toml"
    )
    cli("run", "project/s.toml", "--out", "here")
    cli("run", "project/s.toml", "--out", "there", "--ray", ray, *FAR, "--exclude", "*.mp4")
    assert [trial["outputs"] for trial in trials("there")] == [{"mesh": 7, "video": 0}] * 2
    assert files("there") == files("here")
    assert Path("there/trials/1/link").readlink() == Path("big")
    assert os.access("there/trials/1/big", os.X_OK)


def test_each_way_to_fail_is_recorded_as_it_is_here(ray):
    shutil.copy(PLUGIN, "probe.so")
    faults = [
        "none",
        "hang",
        "segfault",
        "run out of memory",
        "throw",
        "reject",
        "diverge",
        "report",
        "write",
    ]
    cases = [{"x": 1, "fault": fault} for fault in faults]
    study = write_study(f"plugin:{Path('probe.so').absolute()}:probe", {}, doe={"cases": cases})
    both_ways(study, ray, "--timeout", 3, on_ray=FAR)
    for here, there in zip(trials("here"), trials("there"), strict=True):
        assert [there.get(key) for key in ("error", "log", "reports")] == [
            here.get(key) for key in ("error", "log", "reports")
        ]
    assert summary("there")["counts"]["crashed"] == 2


def test_quick_trials_that_travel_together_and_slow_ones_among_them(ray):
    cases = [{"x": n, "sleep": 0.1 * (n % 500 == 499)} for n in range(3000)]
    both_ways(write_study(PROBE, {}, doe={"cases": cases}), ray)


def test_a_script_with_its_own_modules_and_a_scheduler(ray):
    Path("code/rig").mkdir(parents=True)
    Path("code/rig/__init__.py").write_text("")
    Path("code/rig/spring.py").write_text(
        "def cost(x):\n    from .late import BEST\n    return (x - BEST) ** 2"
    )
    Path("code/rig/late.py").write_text("BEST = 0.3")
    Path("work").mkdir()
    Path("work/scale.txt").write_text("2")
    script(
        f"""
        import os
        import chronofleet as cf
        from rig.spring import cost

        def simulate(config, trial):
            y = float(open("scale.txt").read()) * cost(config["x"])
            for step in range(1, 10):
                trial.report(step, y=y)
            return {{"y": y}}

        os.chdir("work")
        for out, options in {{"here": {{}}, "there": dict(ray="{ray}", resources={{"far": 1}})}}.items():
            cf.optimize(simulate, {{"x": cf.uniform(0, 1)}}, objective="y", search="tpe", trials=30,
                        scheduler="asha", reproducible=True, out="../" + out, **options)
        """,
        name="code/study.py",
    )
    assert table("there") == table("here")
    assert summary("there")["counts"]["pruned"] > 5


def test_a_node_that_sees_the_folder_runs_in_it_and_the_limit_spares_it(ray):
    Path("frames").mkdir()
    with open("frames/huge.bin", "wb") as huge:
        huge.truncate(600 * 10**6)
    parameters = X | {"log": "ran.txt"}
    run(PROBE, parameters, "--ray", ray, "--resources", "near=1", doe={"trials": 3})
    assert Path("ran.txt").read_text().split() == ["0", "1", "2"]

    refused = cli("run", "study.toml", "--ray", ray, *FAR, expect=2).stderr
    assert "500 MB" in refused and "'frames' (600 MB)" in refused and "exclude" in refused
    cli("run", "study.toml", "--ray", ray, *FAR, "--exclude", "frames/")


def where(config):
    import time

    time.sleep(0.3)
    gpus = [int(gpu) for gpu in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if gpu]
    real_home = os.environ["HOME"] == config["home"]
    share = float(os.environ.get("CHRONOFLEET_GPU_SHARE", 1))
    return {
        "gpus": gpus,
        "share": share,
        "threads": int(os.environ["OMP_NUM_THREADS"]),
        "real_home": real_home,
    }


@pytest.mark.parametrize(
    ("asked", "workers", "gpus"),
    [
        ({"gpus": 0.5}, 4, {(0,), (1,)}),
        ({"gpus": 2, "cpus": 3}, 1, {(0, 1)}),
        ({"resources": {"licence": 2}, "cpus": 1.5}, 2, {()}),
    ],
)
def test_resources_decide_the_workers_and_their_gpus(ray, asked, workers, gpus, capsys):
    parameters = {"x": cf.uniform(0, 1), "home": os.environ["HOME"]}
    result = cf.doe(
        lambda config: where(config), parameters, trials=12 * workers // 2, ray=ray, **asked
    )
    assert f"on {workers} worker" in capsys.readouterr().err
    outputs = [trial.outputs for trial in result.trials]
    assert {tuple(sorted(output["gpus"])) for output in outputs} == gpus
    assert {output["share"] for output in outputs} == {min(asked.get("gpus", 1), 1)}
    assert {(output["threads"], output["real_home"]) for output in outputs} == {
        (int(asked.get("cpus", 1)), 1)
    }


def test_a_request_that_no_node_meets_is_refused_with_what_there_is(ray):
    study = write_study(PROBE, X, doe={"trials": 2}, run={"gpus": 1, "resources": {"near": 1}})
    refused = cli("run", study, "--ray", ray, "--out", "out", expect=2).stderr
    assert "1 CPU, 1 GPU, 1 near" in refused
    assert re.search("1 node .*4 CPU, 2 GPU, 2 far, 4 licence", refused)
    assert not Path("out").exists()


def test_a_study_moves_to_ray_and_back(ray):
    run(PROBE, X, out="whole", doe={"design": "sobol", "trials": 12})
    cli("run", "study.toml", "--out", "out", "--trials", 4)
    assert "of Ray" in cli("resume", "out", "--trials", 8, "--ray", ray, "--workers", 500).stderr
    back = cli("resume", "out", "--trials", 12).stderr
    assert "of Ray" not in back and f"add --ray {ray}" in back
    assert table() == table("whole")


def test_a_chronoray_script_uses_the_cluster_that_is_named_or_joined(ray):
    text = """
        import os, sys
        from ChronoRay import ChRDoE, ChR_Distr
        if "RAY_ADDRESS" not in os.environ:
            from chronofleet._ray.connection import connected
            joined = connected(sys.stdin.read())
            joined.__enter__()

        def simulate(config):
            assert "NODE_IP" in os.environ and os.environ["CUDA_VISIBLE_DEVICES"] in ("0", "1")

        study = ChRDoE(simulate, {"n": ChR_Distr.choice([os.getpid()])}, ChRDoE.SamplingDesign.FULL_FACTORIAL,
                       resources_per_trial={"cpu": 1, "gpu": 1})
        assert [trial.status for trial in study.result.trials] == ["complete"]
        """
    script(text, env=os.environ | {"RAY_ADDRESS": ray})
    script(text, input=ray)


def test_a_script_finds_its_data_from_its_own_file(ray):
    Path("k.txt").write_text("3")
    script(
        f"""
        import os
        from pathlib import Path
        import chronofleet as cf

        HERE = Path(__file__).parent
        FILE = os.path.abspath("k.txt")

        def simulate(config):
            names = [HERE / "k.txt", FILE, Path(__file__).with_name("k.txt")]
            assert config["other"] == OTHER and type(HERE) is type(Path())
            return sum(int(open(name).read()) for name in names)

        OTHER = "/tmp"
        result = cf.doe(simulate, {{"other": OTHER}}, ray="{ray}", resources={{"far": 1}})
        assert list(result.trials[0].outputs.values()) == [9], result.trials[0].error
        """
    )


def test_modules_outside_the_directory_go_too_and_what_does_not_is_explained(ray):
    for folder in ("lib", "study"):
        Path(folder).mkdir()
    Path("lib/physics.py").write_text("G = 9.81")
    Path("lib/tool.py").write_text(
        "import sys, physics; open(sys.argv[1], 'w').write('{\"g\": %s}' % physics.G)"
    )
    Path("lib/table.txt").write_text("1")
    Path("study/sim.py").write_text(
        f"import sys; sys.path.insert(0, {os.path.abspath('lib')!r}); import physics\n"
        "def simulate(config):\n"
        "    open('log.csv', 'w').close()\n"
        "    return {'g': physics.G * (config['x'] or len(open('../lib/table.txt').read()))}"
    )
    os.chdir("study")
    study = write_study("python:sim.py:simulate", {}, doe={"cases": [{"x": 1}, {"x": 0}]})
    said = cli("run", study, "--out", "file", "--ray", ray, *FAR).stderr
    assert [trial["status"] for trial in trials("file")] == ["complete", "failed"]
    assert "in 'inputs'" in said
    assert "from-nodes" in said and Path("file/from-nodes/log.csv").exists()

    model = {"command": ["python", "../lib/tool.py", "{output}"]}
    done = cli("run", write_study(model, {"x": 1}, doe={}), "--out", "out", "--ray", ray, *FAR)
    assert trials()[0]["outputs"] == {"g": 9.81} and "from-nodes" not in done.stderr


def test_a_module_that_only_a_setting_names_goes_too(ray):
    for folder in ("lib", "study"):
        Path(folder).mkdir()
    Path("lib/moon.py").write_text("def gravity(): return 1.62")
    Path("study/rig.py").write_text("LAW = None\ndef simulate(config): return {'g': LAW()}")
    os.chdir("study")
    script(
        f"""
        import os, sys
        sys.path.append(os.path.abspath("../lib"))
        import chronofleet as cf, moon, rig

        rig.LAW = moon.gravity
        result = cf.doe(rig.simulate, ray="{ray}", resources={{"far": 1}})
        assert result.trials[0].outputs == {{"g": 1.62}}, result.trials[0].error
        """
    )


def test_files_beside_the_code_come_back_and_replace_none_of_the_users(ray):
    Path("log.csv").write_text("mine\n")
    Path("sim.py").write_text(
        "import atexit, os, time\n"
        "def f(config, trial):\n"
        "    atexit.register(lambda: open('last.txt', 'w').write('bye'))\n"
        "    os.makedirs('frames', exist_ok=True)\n"
        "    open(f'frames/{trial.number}.vtk', 'w').write('work')\n"
        "    print(trial.number, file=open('log.csv', 'a'))\n"
        "    time.sleep(0.2)\n"
        "    return 1"
    )
    run("python:sim.py:f", X, "--ray", ray, *FAR, doe={"trials": 12})
    back = Path("out/from-nodes")
    assert Path("log.csv").read_text() == "mine\n" and not Path("frames").exists()
    assert sorted(int(file.stem) for file in back.glob("frames/*")) == list(range(12))
    logged = {line for file in back.glob("log*.csv") for line in file.read_text().split()}
    assert logged == {"mine", *map(str, range(12))} and (back / "last.txt").read_text() == "bye"


def test_a_node_that_lacks_the_licence_costs_no_trial(ray, tmp_path_factory):
    licence = tmp_path_factory.mktemp("licence")
    Path("sim.py").write_text(
        "import os, time\n"
        "def f(config):\n"
        f"    assert os.path.isdir('{licence.parent}' + '/{licence.name}'), 'no licence'\n"
        "    time.sleep(0.1)\n"
        "    return 1"
    )
    run("python:sim.py:f", X, doe={"trials": 1})
    cli("resume", "out", "--ray", ray, "--trials", 80)
    assert summary()["counts"]["complete"] == 80
