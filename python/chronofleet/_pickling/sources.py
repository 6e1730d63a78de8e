"""Which source files are the user's own, as opposed to Python's and installed packages'."""

import ast
import os
import sys
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from types import FunctionType, ModuleType

_OURS = str(Path(__file__).parents[2])
LIBRARIES = (
    f"{sys.prefix}/lib/",
    f"{sys.base_prefix}/lib/",
    f"{_OURS}/chronofleet/",
    f"{_OURS}/ChronoRay/",
)


def is_own(path: str) -> bool:
    closed = f"{path}/"
    installed = "/site-packages/" in closed or "/dist-packages/" in closed
    return not (installed or closed.startswith(("<frozen", *LIBRARIES)) or path == _OURS)


def is_users(item: type | ModuleType) -> bool:
    """True for a module of the user's own, and for a class from one or from a script."""
    module = item if isinstance(item, ModuleType) else sys.modules.get(item.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    file = vars(module).get("__file__")
    return is_own(file) if file else any(map(is_own, vars(module).get("__path__", ())))


def own_modules() -> dict[str, str]:
    """The files of those that are imported, by name."""
    files = {}
    for name, module in list(sys.modules.items()):
        if isinstance(module, ModuleType) and name not in ("__main__", "__mp_main__"):
            file = vars(module).get("__file__")
            if isinstance(file, str) and os.path.isabs(file) and is_own(file):
                files[name] = file
    return files


def packages_of(file: Path) -> list[Path]:
    """The folders of the packages that it is in, from the innermost out."""
    return list(takewhile(lambda folder: (folder / "__init__.py").exists(), file.parents))


def files_of(modules: Iterable[str], folders: Iterable[Path] | None = None) -> list[Path]:
    """Found without importing anything."""
    folders = [Path(entry) for entry in sys.path if is_own(entry)] if folders is None else folders
    stems = [folder.joinpath(*name.split(".")) for folder in folders for name in modules if name]
    files = (file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py"))
    return list(filter(Path.is_file, files))


def _imported_by(file: Path) -> list[Path]:
    try:
        syntax = ast.parse(file.read_bytes() if file.suffix == ".py" else "")
    except (OSError, SyntaxError, ValueError):  # It is no readable Python.
        return []
    found = []
    for node in ast.walk(syntax):
        if isinstance(node, ast.Import):
            found += files_of([alias.name for alias in node.names])
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            folders = file.parents[node.level - 1 : node.level] if node.level else None
            found += files_of([module, *(f"{module}.{one.name}" for one in node.names)], folders)
    return found


def reached_from(names: Iterable[str]) -> set[str]:
    """These modules, and those of the user's that they import or hold something from."""
    own = own_modules()
    by_file = {Path(file): name for name, file in own.items()}
    waiting, found = list(names), set()
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        found.add(name)
        waiting.append(name.rpartition(".")[0])
        files = [Path(own[name])] if name in own else files_of([name])
        waiting += [by_file[file] for file in with_imports(files) if file in by_file]
        for key, value in vars(sys.modules[name]).items() if name in own else ():
            # A package holds every module of its own that anyone has imported.
            if (home := module_of(value)) != f"{name}.{key}":
                waiting.append(home)
    return found


def module_of(item: object) -> str:
    """The one that it is, or that defines it or its class."""
    if isinstance(item, ModuleType):
        return item.__name__
    return str((item if isinstance(item, type | FunctionType) else type(item)).__module__)


def own_sources(first: list[Path]) -> list[str]:
    """`first`, the user's modules that are imported by now, and any that those may import."""
    return sorted(map(str, with_imports([*first, *map(Path, own_modules().values())])))


def with_imports(files: list[Path]) -> list[Path]:
    waiting = list(files)
    found: set[Path] = set()
    while waiting:
        file = waiting.pop()
        if file not in found and file.is_file():
            found.add(file)
            waiting += _imported_by(file)
    return sorted(found)
