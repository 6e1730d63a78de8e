"""./dev exec python tools/check_cluster.py: studies across real network namespaces. It needs root.

Two nodes and a driver that is on neither each get a namespace, with a bridge between them and no
way out. Neither node can see the driver's folder. Each table must equal a local run's.
"""

import runpy
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from namespaces import inside, make_network

ROOT = Path(__file__).resolve().parents[1]
SUPPORT = runpy.run_path(str(ROOT / "tests/support/cluster.py"))
ADDRESSES = {"head": "10.213.0.1", "worker": "10.213.0.2", "laptop": "10.213.0.3"}
STUDIES = {"lander/recover.toml": ["--reproducible"], "pychrono/sliding_box.toml": ["--trials=60"]}


def results(folder: Path) -> tuple[bytes, dict[Path, bytes]]:
    files = folder.glob("trials/*/*")
    table = subprocess.check_output(["chronofleet", "export", folder])
    return table, {file.relative_to(folder): file.read_bytes() for file in files}


def main() -> None:
    with ExitStack() as stack:
        make_network(stack, ADDRESSES)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "examples", folder / "examples")
        head, worker = (
            {"ip": ADDRESSES[name], "before": inside(name) + SUPPORT["hiding"](folder)}
            for name in ("head", "worker")
        )
        cluster = stack.enter_context(SUPPORT["Cluster"](**head))
        cluster.add(**worker)
        for number, (study, flags) in enumerate(STUDIES.items()):
            command = ["chronofleet", "run", f"{folder}/examples/{study}", *flags, "--out"]
            subprocess.run([*command, folder / f"{number}"], check=True, capture_output=True)
            for driver in ("head", "laptop"):
                out = folder / f"{number}-{driver}"
                subprocess.run(
                    [*inside(driver), *command, out, "--ray", cluster.address], check=True
                )
                table, files = results(out)
                if (table, files) != results(folder / f"{number}"):
                    raise SystemExit(
                        f"{study}, driven from the {driver}, differs from a local run."
                    )
                count = len(table.splitlines()) - 1
                print(f"SAME: {study} from the {driver}: {count} trials, {len(files)} files")


if __name__ == "__main__":
    main()
