"""./dev bench [NAME [OPTION...]]: runs one benchmark, or all of them, and prints Markdown."""

import importlib
import os
import platform
import re
import sys
from pathlib import Path

NAMES = (
    "engine",
    "peers",
    "cluster",
    "recovery",
    "searchers",
    "specialists",
    "posteriors",
    "pruning",
    "design",
    "uq",
    "reliability",
    "sensitivity",
    "surrogates",
    "calibration",
    "noise",
    "rows",
    "robust",
    "pareto",
    "fidelity",
    "control",
    "vector",
    "quadruped",
    "learning",
    "soil",
    "soil_checks",
    "terramechanics",
    "report",
)


def main(arguments: list[str]) -> None:
    if arguments and arguments[0] not in NAMES:
        sys.exit(f"There is no benchmark {arguments[0]!r}. Valid names: {', '.join(NAMES)}.")
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores")
    for name in arguments[:1] or NAMES:
        print(f"\n## {name}\n", flush=True)
        importlib.import_module(name).main(arguments[1:])


if __name__ == "__main__":
    main(sys.argv[1:])
