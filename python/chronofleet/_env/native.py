"""What Python keeps track of about C++ tasks, which it knows only by name."""

import os
from contextlib import suppress
from typing import Any

from .. import _native
from .._native import InputError

# Both are of the process, as loaded libraries are.
_loaded: dict[str, tuple[int, int]] = {}
_in_models: set[str] = set()


def plugin_file(task: str) -> str:
    """Empty for a built-in task or a robot."""
    return task.removeprefix("plugin:").rpartition(":")[0] if task.startswith("plugin:") else ""


def own_file(task: str) -> str:
    """A plugin's or a robot's."""
    return task.removeprefix("robot:") if task.startswith("robot:") else plugin_file(task)


def _build_of(file: str) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_ino, status.st_mtime_ns


def is_stale(task: str) -> bool:
    """True if this process has loaded an earlier build of the plugin, which it cannot unload."""
    file = os.path.abspath(plugin_file(task))
    return file in _loaded and os.path.exists(file) and _loaded[file] != _build_of(file)


def describe(task: str) -> dict[str, Any]:
    if is_stale(task):
        raise InputError(
            f"task: {plugin_file(task)} has changed since this process loaded it. Restart Python, "
            'or use make_vec with backend="processes".'
        )
    told = _native.describe_task(task)
    if file := plugin_file(task):
        _loaded[os.path.abspath(file)] = _build_of(file)
    return told


def note_in_model(task: str) -> None:
    _in_models.add(task)


def fingerprint() -> tuple[list[str], dict[str, str]]:
    """The files and the built-in versions of the tasks that have been made into models."""
    files, versions = [], {}
    # One that cannot be found is left to its trials to report, since the study may not use it.
    for task in sorted(_in_models):
        if file := plugin_file(task):
            files += [os.path.abspath(file)] if os.path.isfile(file) else []
        else:
            with suppress(InputError):
                told = _native.describe_task(task)
                versions[f"the version of {task}"] = told["version"]
                files += told["files"] if task.startswith("robot:") else []
    return files, versions
