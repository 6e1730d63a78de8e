"""The `chronofleet` command: the C++ program, told which Python its models run in."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    package = Path(__file__).parent
    root = package if (package / "bin").exists() else package.parents[1]
    os.environ.setdefault("CHRONOFLEET_PYTHON", sys.executable)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited.
    os.execv(root / "bin/chronofleet", ["chronofleet", *sys.argv[1:]])


if __name__ == "__main__":
    main()
