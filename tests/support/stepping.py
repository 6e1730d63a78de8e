"""A model that takes its steps slowly, and saves each in its checkpoint."""

import os
import time
from pathlib import Path


def simulate(config, trial):
    gain = float(Path("gain.txt").read_text()) if Path("gain.txt").exists() else 1
    state = trial.checkpoint_dir / "state"
    first, total, _ = state.read_text().split() if state.exists() else (0, 0, "")
    total = float(total)
    for step in range(int(first), config["steps"]):
        time.sleep(config["pause"])
        if step == config["stall_at"] and first == 0:
            with open(state, "w") as half:
                print("half", file=half, flush=True)
                os.close(os.open(config["stalled"], os.O_CREAT))
                time.sleep(600)
        total += gain * config["x"]
        (trial.dir / f"frame-{step}").touch()
        state.with_name("next").write_text(f"{step + 1} {total!r} {'.' * config['ballast']}")
        state.with_name("next").replace(state)
        if step + 1 == config["crash_at"]:
            os._exit(1)
    return {"total": total, "first": int(first)}


DEFAULTS = {"x": 2, "steps": 4, "pause": 0, "crash_at": 0, "stall_at": -1, "ballast": 1}
