"""What a callable brings along when it is pickled: its code, and the variables that it uses."""

import dis
import functools
import hashlib
import pickle
import sys
from collections.abc import Iterator, Set
from contextlib import contextmanager
from importlib.machinery import PathFinder
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle


def _importable(name: str | None) -> bool:
    """False for a script, a notebook, a module loaded by hand, and one that is still running."""
    module = sys.modules.get(name or "")
    spec = getattr(module, "__spec__", None)
    if module is None or name == "__main__" or getattr(spec, "_initializing", False):
        return False
    top = module.__name__.partition(".")[0]
    finders: list[Any] = [PathFinder]
    finders += [
        finder
        for finder in sys.meta_path
        if finder is not PathFinder and "pytest" not in type(finder).__module__
    ]
    return any(finder.find_spec(top, None) for finder in finders)


def _by_value(item: Any) -> bool:
    if not isinstance(item, FunctionType | type):
        return False
    found: Any = sys.modules.get(item.__module__)
    for part in item.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is not item or not _importable(item.__module__)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _names(code: CodeType, *operations: str) -> list[str]:
    steps = (step for inner in _codes(code) for step in dis.get_instructions(inner))
    return list(dict.fromkeys(step.argval for step in steps if step.opname in operations))


def _variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name in _names(function.__code__, "LOAD_GLOBAL", "LOAD_NAME"):
        if name in function.__globals__:
            yield name, function.__globals__[name]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:  # Not assigned yet.
            continue
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    yield from zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()


def _parts(item: Any, path: str) -> list[tuple[str, Any]]:
    """What is pickled with the item, each named as the user would write it."""
    if isinstance(item, FunctionType):
        return list(_variables(item)) if _by_value(item) else []
    if isinstance(item, MethodType):
        return [("self", item.__self__), (path, item.__func__)]
    if isinstance(item, functools.partial):
        return [(path, item.func), (f"{path}.args", item.args), *item.keywords.items()]
    if isinstance(item, staticmethod | classmethod | property):
        return [(path, item.fget if isinstance(item, property) else item.__func__)]
    if isinstance(item, dict):
        return [(f"{path}[{key!r}]", value) for key, value in item.items()]
    if isinstance(item, list | tuple):
        return [(f"{path}[{index}]", value) for index, value in enumerate(item)]
    if isinstance(item, ModuleType) or (isinstance(item, type) and not _by_value(item)):
        return []
    own = {
        name: value
        for name, value in getattr(item, "__dict__", {}).items()
        if name not in _BOOKKEEPING
    }
    return [(f"{path}.{name}", value) for name, value in own.items()] + [
        (path, kind)
        for kind in (item.__bases__ if isinstance(item, type) else [type(item)])
        if _by_value(kind)
    ]


# SWIG's handle, and what Python itself keeps on a class.
_BOOKKEEPING = {
    "this",
    "_abc_impl",
    "__dict__",
    "__weakref__",
    "__doc__",
    "__firstlineno__",
    "__slotnames__",
}


def _essence(item: Any) -> bytes:
    """The item without its parts, free of line numbers, addresses and the order of sets."""
    if isinstance(item, CodeType):
        return repr(
            (item.co_code, item.co_names, [_essence(constant) for constant in item.co_consts])
        ).encode()
    if isinstance(item, FunctionType) and _by_value(item):
        return _essence(item.__code__)
    if isinstance(item, FunctionType | type | ModuleType):
        return item.__name__.encode()
    if isinstance(item, Set):
        return b",".join(sorted(map(_essence, item)))
    if isinstance(item, dict):
        return b",".join(map(_essence, item))
    if isinstance(item, list) or hasattr(item, "__dict__"):
        return type(item).__name__.encode()
    try:
        return pickle.dumps(item, protocol=4)
    except Exception:
        return type(item).__name__.encode()


class Capture:
    """A walk through everything that is pickled with `root`."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self.files: set[str] = set()
        """Where its code was written."""
        self.imports: set[str] = set()
        """Modules that it imports only when it is called."""
        self._modules: set[str] = set()
        self._hash = hashlib.blake2b(digest_size=8)
        seen: dict[int, Any] = {}
        waiting = [root]
        while waiting:
            item = waiting.pop()
            if isinstance(item, int | float | str | None):
                self._hash.update(repr(item).encode(errors="replace"))
            elif id(item) not in seen:
                seen[id(item)] = item
                self._visit(item)
                waiting += [part for _, part in _parts(item, "")]

    def _visit(self, item: Any) -> None:
        self._hash.update(b"()" if isinstance(item, tuple) else _essence(item))
        if _by_value(item):
            self._modules.add(item.__module__)
            if isinstance(item, FunctionType):
                self.files.add(item.__code__.co_filename)
                self.imports.update(_names(item.__code__, "IMPORT_NAME"))

    @property
    def fingerprint(self) -> str:
        return self._hash.hexdigest()

    @contextmanager
    def _sending_by_value(self) -> Iterator[None]:
        names = self._modules - {"__main__"} - cloudpickle.list_registry_pickle_by_value()
        modules = [
            sys.modules[name] for name in names if name in sys.modules and not _importable(name)
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    def dumps(self) -> bytes:
        with self._sending_by_value():
            return bytes(cloudpickle.dumps(self.root))

    def culprit(self, name: str) -> tuple[str, Any]:
        """The innermost variable that cannot be pickled, and its value."""

        def blocks(item: Any) -> bool:
            try:
                cloudpickle.dumps(item)
            except Exception:
                return True
            return False

        def search(path: str, item: Any, above: list[int]) -> tuple[str, Any] | None:
            if id(item) in above or not blocks(item):
                return None
            parts = _parts(item, path)
            for inner, part in parts:
                if found := search(inner, part, [*above, id(item)]):
                    return found
            return None if any(blocks(part) for _, part in parts) else (path, item)

        with self._sending_by_value():
            return search(name, self.root, []) or (name, self.root)
