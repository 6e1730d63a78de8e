"""What the engine costs. Times are of the whole command: start-up, storing and shutting down."""

import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from tables import print_table, spread

BUILD = Path(__file__).resolve().parents[1] / ".dev/build/bench"
REPEATS = 5


def bare_loop(trials: int, rounds: int) -> float:
    return float(subprocess.check_output([BUILD / "serial_loop", str(trials), str(rounds)]))


def study(trials: int, rounds: int, workers: int) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the driver, its keepers and its workers together."""
    # On the checkout's disk, since the temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        Path(folder, "study.toml").write_text(
            f'model = "plugin:{BUILD}/libbench_models.so:work"\n'
            f"parameters = {{ x = {{ uniform = [0, 1] }}, rounds = {rounds} }}\n"
            f'doe = {{ design = "lhs", trials = {trials} }}\n'
        )
        command = ["chronofleet", "run", "study.toml", "--out", "out", "--workers", str(workers)]
        start = time.perf_counter()
        driver = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        with ThreadPoolExecutor(1) as waiter:
            end = waiter.submit(lambda: (driver.wait(), time.perf_counter())[1])
            megabytes = 0.0
            while wait([end], 0.1).not_done:
                megabytes = max(megabytes, peak_megabytes(driver.pid))
        seconds = end.result() - start
        assert (
            json.loads(Path(folder, "out/summary.json").read_text())["counts"]["complete"] == trials
        )
    return seconds, megabytes


def peak_megabytes(pid: int) -> float:
    try:
        own = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return sum(map(int, own)) / 1024 + sum(peak_megabytes(int(child)) for child in children)


def main(arguments: list[str]) -> None:
    rounds = round(1e6 * 0.010 / (bare_loop(20, 10**6) / 20))
    alone, paired, speed_up, growth, memory = [], [], [], [], []
    for _ in range(REPEATS):
        bare = bare_loop(10_000, 0)
        alone.append((study(10_000, 0, 1)[0] - bare) / 10)
        small, (large, megabytes) = study(10_000, 0, 2)[0], study(100_000, 0, 2)
        paired.append((small - bare) / 10)
        growth.append(large / small)
        memory.append(megabytes)
        speed_up.append(bare_loop(600, rounds) / study(600, rounds, 2)[0])
    print_table(
        ["measure", f"median (range) of {REPEATS}"],
        [
            ["ms a stored trial over a bare loop, empty model, 1 worker", spread(alone)],
            ["the same, 2 workers", spread(paired)],
            ["speed of 2 workers over a bare loop, 600 trials of 10 ms", spread(speed_up)],
            ["time of 100,000 trials over that of 10,000", spread(growth)],
            ["MB for 100,000 trials, all processes", spread(memory)],
        ],
    )
