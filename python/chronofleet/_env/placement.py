"""Chooses a back end and its workers, and starts them."""

import functools
import math
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from .. import _native
from .._native import InputError
from .._pickling import loading, parcel
from .._shared.checks import positive, whole
from . import native, users_specs
from .backends import Backend, InProcess
from .options import Stepping
from .process_link import ProcessLink
from .server import Recipe
from .sharded import Sharded

_BACKENDS = ("threads", "processes", "ray")


@dataclass(frozen=True)
class Placement:
    backend: str | None
    workers: int | None
    cpus: float
    ray: str | None
    gpus: float
    resources: Mapping[str, float] | None
    exclude: Sequence[str]

    def start(self, task: Any, stepping: Stepping, parameters: list[dict[str, Any]]) -> Backend:
        backend = self._backend(task, timed=stepping.step_timeout is not None)
        threads = max(1, math.floor(positive("cpus", self.cpus)))
        if backend == "threads":
            workers = self._workers(_native.usable_cores(), len(parameters))
            return InProcess(task, stepping, parameters, workers)
        if loading.in_progress:
            raise loading.StudyWhileLoading
        if isinstance(task, str):
            recipe = Recipe(task, stepping, threads, [])
        else:
            packed = parcel.pack({"task": task}, also_run=users_specs.creators())
            recipe = Recipe(packed, stepping, threads, users_specs.pack())
        if backend == "ray":
            return self._start_on_ray(recipe, parameters)
        workers = self._workers(_native.usable_cores() / self.cpus, len(parameters))
        connect = functools.partial(ProcessLink, os.getcwd(), threads)
        return Sharded(recipe, parameters, workers, connect, ExitStack())

    def _backend(self, task: Any, *, timed: bool) -> str:
        usual = "ray" if self.ray else "threads" if isinstance(task, str) else "processes"
        if isinstance(task, str) and usual == "threads" and (timed or native.is_stale(task)):
            usual = "processes"
        backend = usual if self.backend is None else self.backend
        if backend not in _BACKENDS:
            hint = _native.suggest(str(backend), _BACKENDS)
            raise InputError(f"backend: there is no back end {backend!r}. {hint}")
        if timed and backend == "threads":
            raise InputError('step_timeout: a thread cannot be stopped. Use backend="processes".')
        for name in ("ray", "gpus", "resources", "exclude"):
            if backend != "ray" and getattr(self, name):
                raise InputError(f'{name}: it is for backend="ray", and this is "{backend}".')
        return backend

    def _workers(self, room: float, environments: int) -> int:
        usual = max(1, math.floor(room + 1e-9))
        return min(usual if self.workers is None else whole("workers", self.workers), environments)

    def _start_on_ray(self, recipe: Recipe, parameters: list[dict[str, Any]]) -> Backend:
        from .._ray.connection import connected, is_private
        from .._ray.resources import Request
        from .ray_link import Placer, RayLink, with_relative_file

        request = Request(
            self.cpus, self.gpus and positive("gpus", self.gpus), self.resources or {}
        )
        with ExitStack() as stack:
            with warnings.catch_warnings():
                # Ray's tips are for users of Ray itself.
                warnings.filterwarnings("ignore", "Tip: ", FutureWarning)
                stack.enter_context(connected(self.ray or "local", self.cpus))
            if not (room := request.capacity()):
                print(request.waiting_notice(), file=sys.stderr)
            workers = self._workers(room, len(parameters))
            if is_private():
                # As with `processes`: a second vector, for evaluation, shares the cores.
                request = replace(request, cpus=0)
            request.check_room_for(workers)
            connect = functools.partial(RayLink, Placer(recipe, request, self.exclude))
            recipe = with_relative_file(recipe)
            return Sharded(recipe, parameters, workers, connect, stack.pop_all())
