"""./dev exec python tools/check_slurm.py: the example job under real Slurm, across a requeue.

It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. Two nodes of
unequal size each get a network namespace, with a bridge between them and no way out.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from namespaces import inside, make_network

ROOT = Path(__file__).resolve().parents[1]
ADDRESSES = {"first": "10.214.0.1", "second": "10.214.0.2"}
TRIALS = 24

CONFIGURATION = """
ClusterName=check
SlurmctldHost=first
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=first CPUs=2 RealMemory=4000
NodeName=second CPUs=1 RealMemory=3000
PartitionName=all Nodes=ALL Default=YES
"""

MODEL = """
import os, socket, time

def simulate(config, trial):
    state = trial.checkpoint_dir / "steps"
    first = int(state.read_text()) if state.exists() else 0
    for step in range(first, 8):
        time.sleep(0.5)
        state.with_name("next").write_text(str(step + 1))
        state.with_name("next").replace(state)
    print(trial.number, file=open("ended", "a"), flush=True)
    return {"first": first, "on_second": socket.gethostname() == "second",
            "restarts": int(os.environ.get("SLURM_RESTART_COUNT", 0))}
"""

STUDY = f"""
model = "python:model.py:simulate"
[parameters]
x = {{ uniform = [0, 1] }}
[doe]
trials = {TRIALS}
"""


def on(node: str, command: str) -> list[str]:
    """With the node's network, name and list of hosts."""
    setup = f"hostname {node} && mount --bind hosts /etc/hosts && exec {command}"
    return [*inside(node), "unshare", "--uts", "--mount", "sh", "-c", setup]


def slurm(command: str) -> str:
    return subprocess.check_output(on("first", command), text=True).strip()


def wait_until(holds: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            logs = [*Path().glob("*.log"), *Path().glob("*.out")]
            raise SystemExit("\n".join(f"{log}:\n{log.read_text()[-3000:]}" for log in logs))
        time.sleep(1)


def start_slurm(stack: ExitStack) -> None:
    def start(command: list[str]) -> None:
        daemon = subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        stack.callback(daemon.wait)
        stack.callback(daemon.terminate)

    make_network(stack, ADDRESSES)
    hosts = {"localhost": "127.0.0.1"} | ADDRESSES
    Path("hosts").write_text("".join(f"{address} {name}\n" for name, address in hosts.items()))
    Path("slurm.conf").write_text(CONFIGURATION.format(folder=Path.cwd()))
    Path("cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # It needs no mount while unused.
    os.environ["SLURM_CONF"] = str(Path("slurm.conf").absolute())
    Path("munge.key").write_bytes(os.urandom(128))
    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    options = [f"--{option}={Path.cwd()}/munge.{name}" for option, name in files.items()]
    start(["munged", "--foreground", "--force", *options])
    wait_until(Path("munge.socket").exists, 10)
    start(on("first", "slurmctld -D"))
    for node in ADDRESSES:
        start(on(node, f"slurmd -D -N {node}"))
    wait_until(lambda: slurm("sinfo --noheader --format=%t,%D") == "idle,2", 60)


def ended() -> list[str]:
    return Path("ended").read_text().split() if Path("ended").exists() else []


def main() -> None:
    with ExitStack() as stack:
        os.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
        start_slurm(stack)
        Path("model.py").write_text(MODEL)
        Path("study.toml").write_text(STUDY)
        shutil.copy(ROOT / "examples/cluster/study.sbatch", ".")
        job = slurm("sbatch --parsable --nodes=2 study.sbatch study.toml")
        stack.callback(wait_until, lambda: not slurm("squeue --noheader"), 90)
        stack.callback(slurm, f"scancel --quiet {job}")
        wait_until(lambda: len(ended()) >= 5, 180)
        time.sleep(2)
        slurm(f"scontrol requeue {job}")
        wait_until(lambda: slurm("squeue --noheader --format=%t") == "PD", 90)
        before = len(ended())
        slurm(f"scontrol update JobId={job} StartTime=now")  # Or it waits for two minutes.
        wait_until(lambda: not slurm("squeue --noheader"), 400)
        print(Path(f"slurm-{job}.out").read_text())

        export = ["chronofleet", "export", f"runs/job-{job}", "--format=json"]
        trials = json.loads(subprocess.check_output(export))
        outputs = [trial["outputs"] for trial in trials if trial["status"] == "complete"]
        checks = {
            "the job ended well": "JobState=COMPLETED" in slurm(f"scontrol show job {job}"),
            "it was requeued in mid-study": before < TRIALS,
            "each trial is recorded once": [t["trial"] for t in trials] == list(range(TRIALS)),
            "each is complete": len(outputs) == TRIALS,
            "both nodes ran trials in both starts": len(
                {(output["on_second"], output["restarts"]) for output in outputs}
            )
            == 4,
            "some went on from a checkpoint": any(output["first"] > 0 for output in outputs),
        }
        for claim, holds in checks.items():
            print("yes" if holds else "NO ", claim)
        raise SystemExit(not all(checks.values()))


if __name__ == "__main__":
    main()
