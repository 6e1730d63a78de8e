"""The folder that a run has on a node goes with its last actor, whenever Ray kills that."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from chronofleet._ray.node_files import NodeFolder
from harness import wait_until

ACTOR = """
import sys
from chronofleet._ray.node_files import NodeFolder
print(flush=True)
folder = NodeFolder(sys.argv[1], "node")
print(flush=True)
input()
"""


@pytest.fixture
def scratch(monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setenv("CHRONOFLEET_SCRATCH", os.path.abspath("scratch"))
    return Path("scratch")


def start_actor(run):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    actor = subprocess.Popen([sys.executable, "-c", ACTOR, run], **pipes)
    actor.stdout.readline()
    return actor


def kill_as_ray_does(actor):
    for process in [*psutil.Process(actor.pid).children(), actor]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    actor.communicate()


def test_an_actor_that_is_killed_as_it_starts_leaves_nothing(scratch):
    for milliseconds in (0, 1, 2, 4, 8, 16, 32, 64):
        actor = start_actor(str(milliseconds))
        time.sleep(milliseconds / 1000)
        kill_as_ray_does(actor)
    wait_until(lambda: not list(scratch.iterdir()))


def test_the_folder_stays_for_the_last_actor(scratch):
    first, second = start_actor("run"), start_actor("run")
    for actor in (first, second):
        actor.stdout.readline()
    kill_as_ray_does(first)
    time.sleep(0.3)
    assert list(scratch.iterdir()) == [scratch / "chronofleet-run-node"]
    kill_as_ray_does(second)
    wait_until(lambda: not list(scratch.iterdir()))


def test_a_node_without_its_scratch_folder_says_so(scratch):
    scratch.rmdir()
    with pytest.raises(OSError, match="No such file"):
        NodeFolder("run", "node")
