"""The process between the engine's ClusterPool and Ray. It decides nothing about trials: it opens
and closes an actor for each host, and carries requests and replies."""

import json
import os
import queue
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, TypedDict

from .. import _native
from .._native import InputError
from . import bundle, envelopes, model_files
from .actor import Introduction, actor_class
from .connection import connected
from .envelopes import Envelope, Kind
from .node_files import identity
from .resources import Request

_CHANNEL = 3
_SECONDS_TO_LEAVE = 2


class Settings(TypedDict):
    address: str
    workers: int
    """0 if the user named no number."""
    cpus: float
    gpus: float
    resources: dict[str, float]
    directory: str
    landmark: str
    """A file that stays as it is while the study runs."""
    model_file: str
    is_python: bool
    command: list[str]
    templates: list[str]
    inputs: list[str]
    exclude: list[str]


@dataclass
class _Host:
    number: int
    actor: Any
    node: Introduction | None = None
    busy: bool = False
    has_copy: bool = False


class _Relay:
    def __init__(self, driver: socket.socket, settings: Settings, parcel: bytes) -> None:
        import ray

        self._driver = driver
        self._settings = settings
        self._parcel = parcel
        self._request = Request(settings["cpus"], settings["gpus"], settings["resources"])
        self._directory = Path(settings["directory"])
        self._run = secrets.token_hex(4)
        self._first_nodes = {node["NodeID"] for node in ray.nodes()}
        self._shunned: set[str] = set()
        self._hosts: dict[int, _Host] = {}
        self._leaving: set[int] = set()
        # Ray's threads and the reader only queue what is to be done. None: the driver has gone.
        self._events: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

    def serve(self, requests: BinaryIO) -> None:
        can_grow = self._settings["address"].strip().lower() != "local"
        capacity = self._request.capacity()
        notice = "" if capacity else self._request.waiting_notice()
        _tell(self._driver, Kind.CONNECTED, capacity=capacity, can_grow=can_grow, notice=notice)
        threading.Thread(target=self._read, args=(requests,), daemon=True).start()
        while event := self._events.get():
            event()
        for host in list(self._hosts.values()):
            self._close(host)
        deadline = time.monotonic() + _SECONDS_TO_LEAVE
        with suppress(queue.Empty):
            while self._leaving and (
                event := self._events.get(timeout=max(0, deadline - time.monotonic()))
            ):
                event()

    def _read(self, requests: BinaryIO) -> None:
        while envelope := envelopes.read(requests):
            self._events.put(partial(self._handle, envelope))
        self._events.put(None)

    def _handle(self, envelope: Envelope) -> None:
        if envelope.kind is Kind.OPEN:
            return self._open(envelope.host)
        host = self._hosts[envelope.host]
        if envelope.kind is Kind.DATA:
            self._call(host, partial(self._send, Kind.DATA, host), "exchange", envelope.body)
            return None
        if envelope.kind is Kind.SHUN and host.node:
            self._shunned.add(host.node.node_id)
        return self._close(host)

    def _open(self, number: int) -> None:
        options = self._request.options()
        if self._shunned:
            options["label_selector"] = {"ray.io/node-id": f"!in({','.join(self._shunned)})"}
        host = self._hosts[number] = _Host(number, actor_class().options(**options).remote())
        kind = f"{__package__}.hosting:Hosting"
        self._await(
            host, host.actor.introduce.remote(_native.version, kind), partial(self._look, host)
        )

    def _look(self, host: _Host, fields: tuple[str, str, str]) -> None:
        host.node = Introduction(*fields)
        if host.node.error:
            return self._placed(host, host.node.error)
        places = self._directory, Path(self._settings["landmark"])
        return self._call(host, partial(self._start, host), "sees", *places, identity(*places))

    def _start(self, host: _Host, sees_files: bool) -> None:
        host.has_copy = not sees_files
        files = [] if sees_files else [self._bundle]
        if files and isinstance(files[0], InputError):
            return self._placed(host, str(files[0]))
        path = model_files.own_python_path() + ([] if sees_files else self._added_to_path)
        placed = partial(self._placed, host)
        return self._call(host, placed, "start", self._run, host.number, path, files)

    def _placed(self, host: _Host, error: str) -> None:
        assert host.node
        late = host.node.node_id not in self._first_nodes
        news = {"node": host.node.node_name, "joined_late": late, "has_copy": host.has_copy}
        _tell(self._driver, Kind.PLACED, host.number, **news, error=error)

    @property
    def _python_file(self) -> str:
        return self._settings["model_file"] if self._settings["is_python"] else ""

    @cached_property
    def _added_to_path(self) -> list[str]:
        return model_files.added_to_path(self._directory, self._python_file)

    @cached_property
    def _bundle(self) -> Any:
        """Ray's reference to it, or the InputError that says why there is none."""
        import ray

        settings, directory = self._settings, self._directory
        file, command = settings["model_file"], settings["command"]
        needed = model_files.named_files(directory, [file, *command, *settings["templates"]])
        for script in [path for path in needed if command and path.suffix == ".py"]:
            needed += model_files.python_files(directory, str(script), b"")
        needed += model_files.python_files(
            directory, self._python_file, self._parcel, self._added_to_path
        )
        needed += [Path(os.path.normpath(directory / name)) for name in settings["inputs"]]
        built_in = not (file or command or self._parcel)
        try:
            return ray.put(bundle.pack(directory, needed, settings["exclude"], whole=not built_in))
        except InputError as error:
            return error

    def _close(self, host: _Host) -> None:
        import ray

        def kill(_: object = None) -> None:
            self._leaving.discard(host.number)
            ray.kill(host.actor)

        del self._hosts[host.number]
        if host.busy:
            return kill()
        self._leaving.add(host.number)
        left = host.actor.call.remote("leave").future()
        left.add_done_callback(lambda _: self._events.put(kill))
        return None

    def _call(self, host: _Host, then: Callable[[Any], None], method: str, *arguments: Any) -> None:
        self._await(host, host.actor.call.remote(method, *arguments), then)

    def _await(self, host: _Host, reference: Any, then: Callable[[Any], None]) -> None:
        def finish() -> None:
            if host.number not in self._hosts:
                return
            error = future.exception()
            host.busy = error is not None
            if error is None:
                then(future.result())
            else:
                self._send(Kind.LOST, host, str(error).strip().encode(errors="replace"))

        host.busy = True
        future = reference.future()
        future.add_done_callback(lambda _: self._events.put(finish))

    def _send(self, kind: Kind, host: _Host, body: bytes) -> None:
        self._driver.sendall(Envelope(kind, host.number, body).frame())


def _tell(driver: socket.socket, kind: Kind, host: int = 0, **news: Any) -> None:
    driver.sendall(Envelope(kind, host, json.dumps(news).encode()).frame())


def main() -> int:
    del os.environ["CHRONOFLEET_WORKER"]
    driver = socket.socket(fileno=_CHANNEL)
    driver.set_inheritable(False)
    requests = driver.makefile("rb")
    first = envelopes.read(requests)
    if first is None:
        return 0
    text, _, parcel = first.body.partition(b"\n")
    settings: Settings = json.loads(text)
    with ExitStack() as stack:
        try:
            stack.enter_context(
                connected(settings["address"], settings["workers"] * settings["cpus"])
            )
            _Relay(driver, settings, parcel).serve(requests)
        except InputError as error:
            _tell(driver, Kind.FAILED, error=str(error))
    return 0
