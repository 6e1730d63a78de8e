"""Runs each page's examples in order, in a folder that looks like a checkout.

A block whose first line is a comment with a file's name is saved as that file. Other `sh` and
`python` blocks are run.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT, summary

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

# We are inside ./dev already, and `./dev test` is what runs us.
DEV = """#!/bin/sh
job=$1; shift
case $job in run) exec chronofleet run "$@";; exec) exec "$@";; test) ;; *) exit 2;; esac
"""


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(kind in ("sh", "python") for kind, _ in blocks(page))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_the_examples_run(page):
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("build", "runs"))
    Path(".dev").symlink_to(ROOT / ".dev")
    Path("dev").write_text(DEV)
    Path("dev").chmod(0o755)
    for kind, text in blocks(page):
        if named := re.match(r"# (\S+\.\w+)\n", text):
            Path(named[1]).write_text(text[named.end() :])
        elif kind in ("sh", "python"):
            command = ["bash", "-euc", text] if kind == "sh" else [sys.executable, "-c", text]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == 0, text + done.stdout + done.stderr
    if page.name == "programs.md":
        posterior = summary("runs/corner")["posterior"]
        for name, truth in {"stiffness": 25000, "damping": 1200}.items():
            assert abs(posterior[name]["mean"] - truth) < 3 * posterior[name]["std"] < 0.05 * truth
    if page.name == "models.md":
        # A seconds pendulum is g / pi^2 long, from the plugin and from the program alike.
        lengths = [float(length) for length in re.findall(r"length +(\S+)", done.stdout)]
        assert lengths == pytest.approx([0.9940] * 2, rel=2e-3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
@pytest.mark.quick
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
