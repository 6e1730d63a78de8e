"""The paths that a Python user gives, with `~` expanded, as no shell has done it."""

import os
import re
from typing import Any

from .._native import InputError


def expanded(path: Any, key: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{key}: expected a path, but got {path!r:.80}.")
    return os.path.expanduser(os.fsdecode(path))


def in_model(model: Any) -> Any:
    """For a plain model or task: the FILE of "KIND:FILE:NAME", or a command's own files."""
    if isinstance(model, str):
        return re.sub(r"^(\w+:)(~[^/:]*)", lambda m: m[1] + os.path.expanduser(m[2]), model)
    if isinstance(model, dict) and isinstance(command := model.get("command"), list):
        templates = {key: _in_files(model[key]) for key in ("templates",) if key in model}
        return model | {"command": _in_files(command[:1]) + command[1:]} | templates
    return model


def in_options(options: dict[str, Any]) -> dict[str, Any]:
    """For a plain table of a workflow, or of [run]."""
    changed = {
        key: _in_files(options[key])
        for key in ("data", "inputs", "draws", "reuse")
        if key in options
    }
    if not isinstance(options.get("cases"), list | None):
        changed["cases"] = _in_files(options["cases"])
    if isinstance(experiments := options.get("experiments"), list):
        changed["experiments"] = [in_options(e) if isinstance(e, dict) else e for e in experiments]
    return options | changed


def _in_files(files: Any) -> Any:
    """A path, a table with one as its "file", or a list of either."""
    if isinstance(files, list):
        return [_in_files(file) for file in files]
    if isinstance(files, dict) and "file" in files:
        return files | {"file": _in_files(files["file"])}
    return os.path.expanduser(files) if isinstance(files, str) else files
