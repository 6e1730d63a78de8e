"""The `ray` back end: an actor for each shard."""

import itertools
import math
import os
import secrets
import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import _native
from .._native import InputError
from .._ray import bundle, model_files
from .._ray.actor import Introduction, actor_class
from .._ray.node_files import NodeFolder, identity
from .._ray.resources import Request
from .._ray.start import prepare_for_models
from .native import own_file
from .server import Recipe, Server
from .sharded import LostError, OverdueError

_SECONDS_BEFORE_A_WARNING = 20
_SECONDS_TO_BE_PLACED = 600
_SECONDS_BETWEEN_FETCHES = 60
_SECONDS_TO_END_A_STEP = 5
# As in every worker of ours, so that a set has the same order in each.
_SAME_HASHES = {"PYTHONHASHSEED": "0"}


class ShardActor:
    """What each actor holds."""

    def sees(self, directory: Path, drivers: tuple[int, ...] | None) -> bool:
        return drivers is not None and identity(directory, directory) == drivers

    def enter(
        self, run: str, directory: str, python_path: list[str], threads: int, files: list[Any]
    ) -> None:
        """`files` has Ray's reference to the bundle, or is empty if the node sees the driver's."""
        import ray

        prepare_for_models()
        os.environ["OMP_NUM_THREADS"] = str(threads)
        mirror = ""
        if files:
            self._folder = NodeFolder(run, ray.get_runtime_context().get_node_id())
            mirror = str(self._folder.mirror(lambda: ray.get(files[0]), str(os.getpid())))
        os.chdir(mirror + directory)
        sys.path[:0] = [mirror + entry for entry in python_path]
        if mirror:
            self.strays = _native.StraySender(mirror, mirror + directory).next
        server = Server(share_memory=False)
        self.answer, self.close = server.answer, server.close


class Placer:
    """What all the links of one vector share."""

    def __init__(self, recipe: Recipe, request: Request, exclude: Sequence[str]) -> None:
        self.request = request
        self._recipe = recipe
        self._exclude = exclude
        self._directory = Path.cwd()
        self._run = secrets.token_hex(4)
        self._copies = itertools.count()
        self._strays: _native.StrayStore | None = None

    def settle(self, link: "RayLink") -> int | None:
        """Returns the number of its copy of our files, if it needs one."""
        sees = link.call("sees", self._directory, identity(self._directory, self._directory))
        arguments = self._run, str(self._directory), model_files.own_python_path()
        link.call("enter", *arguments, self._recipe.threads, [] if sees else [self._bundle])
        return None if sees else next(self._copies)

    def keep(self, copy: int, frames: bytes) -> None:
        """Stores files that a task wrote in that copy."""
        if self._strays is None:
            folder = (
                self._directory / "runs" / time.strftime(f"from-nodes-%Y%m%d-%H%M%S-{self._run}")
            )
            self._strays = _native.StrayStore(folder)
            print(f"What the tasks write on other nodes comes back into {folder}.", file=sys.stderr)
        self._strays.add(copy, frames)

    @cached_property
    def _bundle(self) -> Any:
        import ray

        task = self._recipe.task
        if isinstance(task, bytes):
            needed = model_files.python_files(self._directory, "", task)
        else:
            needed = model_files.named_files(self._directory, [own_file(task)])
        whole = isinstance(task, bytes) or bool(own_file(task))
        try:
            return ray.put(bundle.pack(self._directory, needed, self._exclude, whole))
        except InputError as error:
            raise InputError(f"ray: a node cannot be used, because {error}") from None


def with_relative_file(recipe: Recipe) -> Recipe:
    """So that the name is right in a node's copy of our files too."""
    if isinstance(recipe.task, bytes) or not (file := own_file(recipe.task)):
        return recipe
    sent = model_files.named_files(Path.cwd(), [file])
    name = recipe.task.replace(file, os.path.relpath(sent[0]), 1) if sent else recipe.task
    return recipe._replace(task=name)


def _ray() -> Any:
    """Ray, if we are still connected. Any call would otherwise start another."""
    import ray

    if not ray.is_initialized():
        raise RuntimeError("Ray was shut down while these environments were open.")
    return ray


class RayLink:
    def __init__(self, placer: Placer) -> None:
        _ray()
        self._placer = placer
        self._actor = actor_class().options(**placer.request.options(**_SAME_HASHES)).remote()
        self._awaited = self._actor.introduce.remote(_native.version, f"{__name__}:ShardActor")
        self._settled = False
        self._copy: int | None = None
        self._fetched_at = time.monotonic()

    def send(self, request: bytes) -> None:
        _ray()
        if not self._settled:
            self._settle()
        if time.monotonic() - self._fetched_at > _SECONDS_BETWEEN_FETCHES:
            self._fetch_strays()
        self._awaited = self._actor.call.remote("answer", request)

    def receive(self, deadline: float = math.inf) -> Any:
        ray = _ray()
        kinds = ray.exceptions
        try:
            left = max(deadline - time.monotonic(), 0.1) if deadline < math.inf else None
            return ray.get(self._awaited, timeout=left)
        except kinds.GetTimeoutError:
            raise OverdueError from None
        except (kinds.RayActorError, kinds.ObjectLostError, kinds.OutOfMemoryError) as error:
            raise LostError(f"was lost by Ray ({type(error).__name__})") from None

    def call(self, method: str, *arguments: Any) -> Any:
        self._awaited = self._actor.call.remote(method, *arguments)
        return self.receive()

    def dismiss(self) -> None:
        with suppress(RuntimeError):
            _ray()
            self._awaited = self._actor.call.remote("close")

    def end(self, seconds: float) -> None:
        with suppress(RuntimeError):
            try:
                if self._copy is not None:
                    seconds = max(seconds, _SECONDS_TO_END_A_STEP)
                if _ray().wait([self._awaited], timeout=seconds)[0]:
                    self._fetch_strays()
            finally:
                _ray().kill(self._actor)

    def _fetch_strays(self) -> None:
        """The copy goes when the actor does. If that has happened, the next reply says so."""
        with suppress(LostError):
            while self._copy is not None and (frames := self.call("strays")):
                self._placer.keep(self._copy, frames)
        self._fetched_at = time.monotonic()

    def _settle(self) -> None:
        started = time.monotonic()
        while not _ray().wait([self._awaited], timeout=_SECONDS_BEFORE_A_WARNING)[0]:
            advice = "Free some of the cluster, or ask for fewer workers, cpus or gpus."
            if time.monotonic() - started > _SECONDS_TO_BE_PLACED:
                raise InputError(f"ray: no node has had room for a shard. {advice}")
            warnings.warn(f"A shard is waiting for room on the cluster. {advice}", stacklevel=1)
        node = Introduction(*self.receive())
        if node.error:
            raise InputError(f"ray: the node {node.node_name} cannot be used: {node.error}")
        self._copy = self._placer.settle(self)
        self._settled = True
