"""tidy.py BUILD FILE...: clang-tidy on the sources, except those that it has passed as they are.

A pass is remembered in the user's cache folder, under a hash of the source, the project's headers
that it includes, the checks and the packages.
"""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SETTINGS = [".clang-tidy", "environment.yml", "environment-dev.yml", "tools/tidy.py"]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chronofleet-tidy"


def with_includes(file: Path, found: set[Path]) -> set[Path]:
    found.add(file)
    for name in re.findall(r'#include ["<](.+)[">]', file.read_text()):
        for header in (Path("src", name), Path("include", name), file.parent / name):
            if header.is_file() and header not in found:
                with_includes(header, found)
    return found


def passes(source: Path, build: str) -> bool:
    inputs = [*map(Path, SETTINGS), *sorted(with_includes(source, set()))]
    receipt = PASSED / hashlib.sha256(b"\0".join(file.read_bytes() for file in inputs)).hexdigest()
    if receipt.exists():
        return True
    # The environment's compiler knows this folder without being told, so the build never names it.
    libraries = f"--extra-arg=-isystem{sys.prefix}/include"
    command = ["clang-tidy", "--quiet", libraries, "-p", build]
    done = subprocess.run([*command, source], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    receipt.touch()
    return True


def main(build: str, files: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    sources = [Path(file) for file in files if file.endswith(".cpp")]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, build), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
