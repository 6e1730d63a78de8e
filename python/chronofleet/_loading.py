"""In a worker: finds the user's callable, and the source files that make it what it is."""

import ast
import importlib
import linecache
import os
import pickle
import sys
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native
from ._native import InputError

if TYPE_CHECKING:
    from ._parcel import Parcel


class StudyWhileLoading(BaseException):
    """The model's file starts a study of its own. All that a worker needs is above that line."""


class Loaded(NamedTuple):
    pieces: dict[str, Any]
    files: list[str]
    fingerprints: dict[str, str]


in_progress = False


def load(file: str, name: str, parcel: bytes) -> Loaded:
    global in_progress
    in_progress = True
    try:
        named = _from_file(file, name) if file else Loaded({}, [], {})
        packed = _unpack(pickle.loads(parcel)) if parcel else Loaded({}, [], {})
        return Loaded(packed.pieces | named.pieces, named.files + packed.files, packed.fingerprints)
    finally:
        in_progress = False


def _run_file(path: Path) -> ModuleType:
    sys.path.insert(0, str(path.parent))
    sys.argv = [str(path)]
    module = ModuleType(path.stem if path.stem not in sys.modules else f"_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        # Not imported, since cached bytecode can miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except StudyWhileLoading:
        return module
    return module


def _from_file(file: str, name: str) -> Loaded:
    path = Path(file).absolute()
    if path.is_file():
        module = _run_file(path)
    elif all(part.isidentifier() for part in file.split(".")) and path.suffix != ".py":
        sys.path.insert(0, os.getcwd())
        module = importlib.import_module(file)
    else:
        nearby = [str(Path(file).with_name(other.name)) for other in path.parent.glob("*.py")]
        raise InputError(f"there is no file {path}. {_native.suggest(file, nearby)}")
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(f"{file} has no function '{name}'. {_native.suggest(name, own)}") from None
    source = Path(module.__file__ or path)
    return Loaded({"model": function}, _own_sources([source.parent, Path.cwd()], [source]), {})


def _unpack(parcel: "Parcel") -> Loaded:
    if tuple(parcel["python"]) != sys.version_info[:2]:
        raise InputError(
            "the function was stored by Python {}.{}, and only that can run it. Use that Python, or "
            "give it again: cf.resume(dir, model=..., accept_model_change=True).".format(
                *parcel["python"]
            )
        )
    # The directory too, in case the project has moved.
    sys.path[:] = dict.fromkeys([*parcel["path"], *sys.path, os.getcwd()])
    for file, lines in parcel["sources"].items():
        if lines:
            linecache.cache[file] = (0, None, lines, file)
    pieces = {key: pickle.loads(data) for key, data in parcel["pickles"].items()}
    # multiprocessing looks a script's functions up by name, in __main__.
    for key, value in getattr(pieces.get("model"), "__globals__", {}).items():
        if getattr(value, "__module__", None) == "__main__":
            setattr(sys.modules["__main__"], key, value)
    homes = [Path(parcel["home"]), Path.cwd()]
    defining = getattr(
        sys.modules.get(getattr(pieces.get("model"), "__module__", "")), "__file__", None
    )
    first = [Path(defining)] if defining and defining != sys.modules["__main__"].__file__ else []
    fingerprints = {
        f"the {key.replace('_', '-')} in the script": value
        for key, value in parcel["fingerprints"].items()
    }
    return Loaded(
        pieces, _own_sources(homes, first + _files_of(parcel["imports"], homes)), fingerprints
    )


def _files_of(modules: Iterable[str], homes: list[Path]) -> list[Path]:
    stems = [home.joinpath(*module.split(".")) for home in homes for module in modules if module]
    return [
        file
        for stem in stems
        for file in (stem.with_suffix(".py"), stem / "__init__.py")
        if file.is_file()
    ]


def _imports_in(file: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return names + [
        node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module
    ]


def _own_sources(homes: list[Path], first: list[Path]) -> list[str]:
    """`first`, and the modules in `homes` that are imported by now or would be by a call."""
    ours = Path(__file__).parents[1]
    libraries = tuple(
        f"{folder}/"
        for folder in (
            f"{sys.prefix}/lib",
            f"{sys.base_prefix}/lib",
            f"{ours}/chronofleet",
            f"{ours}/ChronoRay",
        )
    )
    inside = tuple(f"{home}/" for home in homes)
    loaded = [
        vars(module).get("__file__")
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and name != "__main__"
    ]
    waiting = first + [
        Path(file)
        for file in loaded
        if file
        and file.startswith(inside)
        and not file.startswith(libraries)
        and "-packages/" not in file
    ]
    found: set[Path] = set()
    while waiting:
        file = waiting.pop()
        if file not in found and file.is_file():
            found.add(file)
            waiting += _files_of(_imports_in(file), homes) if file.suffix == ".py" else []
    return sorted(map(str, found))
