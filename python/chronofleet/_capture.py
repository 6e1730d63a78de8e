"""What a callable brings along when it is pickled: its code, and the variables that it uses."""

import dis
import functools
import hashlib
import io
import pickle
import sys
from collections.abc import Iterator, Set
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle

_CACHED = type(functools.cache(len))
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


def _importable(name: str | None) -> bool:
    """False for a script, a notebook, a module loaded by hand, and one that is still running."""
    module = sys.modules.get(name or "")
    spec = getattr(module, "__spec__", None)
    if module is None or name == "__main__" or getattr(spec, "_initializing", False):
        return False
    return _on_path(module.__name__.partition(".")[0], tuple(sys.path))


@functools.cache
def _on_path(package: str, path: tuple[str, ...]) -> bool:
    # pytest's own finder is not there in a worker.
    others: list[Any] = [
        finder for finder in sys.meta_path if "pytest" not in type(finder).__module__
    ]
    return any(finder.find_spec(package, None) for finder in [PathFinder, *others])


def _by_value(item: Any) -> bool:
    if not isinstance(item, FunctionType | type | _CACHED):
        return False
    named: Any = item
    found: Any = sys.modules.get(named.__module__)
    for part in named.__qualname__.split("."):
        found = getattr(found, part, None)
    return named.__module__ != "builtins" and (
        found is not item or not _importable(named.__module__)
    )


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _steps(step.argval)
        elif step.opname not in ("NOP", "EXTENDED_ARG"):
            yield step


def _lazy_imports(function: FunctionType) -> Iterator[str]:
    steps = list(_steps(function.__code__))
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            package = function.__globals__.get("__package__")
            module = (
                resolve_name("." * level.argval + step.argval, package) if package else step.argval
            )
            yield from (module, *(f"{module}.{name}" for name in names.argval or ()))


def _variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code = function.__code__
    for name in dict.fromkeys(
        step.argval for step in _steps(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    ):
        if name in function.__globals__:
            yield name, function.__globals__[name]
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:  # Not assigned yet.
            continue
    yield from zip(
        reversed(code.co_varnames[: code.co_argcount]),
        reversed(function.__defaults__ or ()),
        strict=False,
    )
    yield from (function.__kwdefaults__ or {}).items()


def _parts(item: Any, path: str) -> list[tuple[str, Any]]:
    """What is pickled with the item, each named as the user would write it."""
    if isinstance(item, FunctionType | _CACHED | type) and not _by_value(item):
        return []
    if isinstance(item, FunctionType):
        return list(_variables(item))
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
    if isinstance(item, ModuleType):
        return []
    own = getattr(item, "__dict__", {}).items()
    kinds = item.__bases__ if isinstance(item, type) else [type(item)]
    return [(f"{path}.{name}", value) for name, value in own if name not in _BOOKKEEPING] + [
        (path, kind) for kind in kinds if _by_value(kind)
    ]


def _contents(item: Any) -> list[Any]:
    """As `_parts`, but of an instance whatever pickle takes, which may lie outside its `__dict__`."""
    if type(item).__module__ != "builtins" and not isinstance(
        item, type | _CACHED | ModuleType | Set
    ):
        try:
            reduced = item.__reduce_ex__(4)
            return (
                [reduced]
                if isinstance(reduced, str)
                else [*reduced[1:3], *(list(rest or ()) for rest in reduced[3:5])]
            )
        except Exception:  # Pickling it will say so, if it matters.
            return [part for _, part in _parts(item, "")]
    return [part for _, part in _parts(item, "")]


def _essence(item: Any) -> bytes:
    """The item without its contents, free of line numbers, addresses and the order of sets."""
    if isinstance(item, bytes | bytearray):
        return bytes(item)
    if isinstance(item, int | float | complex | str | range | slice | None):
        return repr(item).encode(errors="replace")
    if isinstance(item, FunctionType) and _by_value(item):
        return b";".join(
            step.opname.encode() + _essence(step.argval) for step in _steps(item.__code__)
        )
    if isinstance(item, FunctionType | type | ModuleType) or type(item) is type(len):
        return str(item.__name__).encode()
    if isinstance(item, Set):
        return b",".join(sorted(map(_essence, item)))
    return (
        b",".join(map(_essence, item))
        if isinstance(item, dict | tuple)
        else type(item).__name__.encode()
    )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, _CACHED) and _by_value(item):
            options = item.cache_parameters()
            # The cache's own decorator, so that a stored study names nothing private of ours.
            return functools.lru_cache(**options), (item.__wrapped__,)
        return super().reducer_override(item)


def _dumps(item: Any) -> bytes:
    _Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(item)
    return file.getvalue()


class Capture:
    """A walk through everything that is pickled with `root`."""

    def __init__(self, root: Any, name: str) -> None:
        self._root = root
        self._name = name
        self._modules: set[str] = set()
        self.lines: dict[str, set[int]] = {}
        """Where its code was written."""
        self.imports: set[str] = set()
        """Modules that it imports only when it is called."""
        self.generators: list[str] = []
        """Variables that hold a random number generator."""
        self._note(root)
        self.fingerprints = {
            f"the {name}'s code": hashlib.blake2b(_essence(root), digest_size=8).hexdigest()
        }
        """A hash for each variable, so that a change can be named."""
        if isinstance(root, FunctionType):
            self.fingerprints |= {
                f"the {name}'s variable '{key}'": self._walk(key, part)
                for key, part in _parts(root, name)
            }
        else:
            self.fingerprints = {f"the {name}": self._walk(name, root)}

    def _walk(self, name: str, top: Any) -> str:
        digest = hashlib.blake2b(digest_size=8)
        seen: dict[int, Any] = {id(self._root): self._root} if top is not self._root else {}
        waiting = [(top, 0)]
        while waiting:
            item, depth = waiting.pop()
            if isinstance(item, int | float | str | bytes | None):
                digest.update(_essence(item))
            elif id(item) not in seen and depth < 200:
                seen[id(item)] = item
                digest.update(_essence(item))
                self._note(item)
                if type(item).__name__ in ("Generator", "RandomState", "Random") and item is top:
                    self.generators.append(name)
                waiting += [(part, depth + 1) for part in _contents(item)]
        return digest.hexdigest()

    def _note(self, item: Any) -> None:
        if _by_value(item):
            self._modules.add(item.__module__)
            if isinstance(item, FunctionType):
                used = {step.positions.lineno for step in _steps(item.__code__) if step.positions}
                self.lines.setdefault(item.__code__.co_filename, set()).update(
                    line for line in used if line
                )
                self.imports.update(_lazy_imports(item))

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
            return _dumps(self._root)

    def culprit(self) -> tuple[str, Any]:
        """The innermost variable that cannot be pickled, and its value."""

        def blocks(item: Any) -> bool:
            try:
                _dumps(item)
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
            return search(self._name, self._root, []) or (self._name, self._root)
