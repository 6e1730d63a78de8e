"""What pickle takes along with an object: its code, its variables and its contents."""

import ast
import contextlib
import dis
import functools
import hashlib
import inspect
import linecache
import pickle
import sys
from collections.abc import Callable, Iterator, Set
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

ATOMS = (int, float, complex, str, bytes, type(None))
CACHED = type(functools.cache(len))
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


def importable(name: str | None) -> bool:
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


def by_value(item: Any) -> bool:
    if not isinstance(item, FunctionType | type | CACHED):
        return False
    named: Any = item
    found: Any = sys.modules.get(named.__module__)
    for part in named.__qualname__.split("."):
        found = getattr(found, part, None)
    return named.__module__ != "builtins" and (
        found is not item or not importable(named.__module__)
    )


def steps_of(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from steps_of(step.argval)
        elif step.opname not in ("NOP", "EXTENDED_ARG"):
            yield step


def lazy_imports(function: FunctionType) -> Iterator[str]:
    steps = list(steps_of(function.__code__))
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            package = function.__globals__.get("__package__")
            module = (
                resolve_name("." * level.argval + step.argval, package) if package else step.argval
            )
            yield from (module, *(f"{module}.{name}" for name in names.argval or ()))


@functools.lru_cache(32)
def _named_constants(source: str) -> list[tuple[str, Any]]:
    try:
        syntax = ast.parse(source)
    except SyntaxError:  # It was edited after it was loaded.
        return []
    named: list[tuple[str, ast.AST | None]] = []
    for node in ast.walk(syntax):
        match node:
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
                named.append((ast.unparse(target), node.value))
            case ast.keyword(arg=str(name)):
                named.append((name, node.value))
            case ast.Dict(keys=keys, values=values):
                named += [(ast.unparse(k), v) for k, v in zip(keys, values, strict=True) if k]
    return [(name, own.value) for name, own in named if isinstance(own, ast.Constant)]


def literals_of(code: CodeType) -> Iterator[tuple[str, Any]]:
    """Its texts, each with no name, and with each name that its source file gives it."""
    texts = [own for own in code.co_consts if isinstance(own, str | bytes)]
    yield from (("", text) for text in texts)
    source = "".join(linecache.getlines(code.co_filename)) if texts else ""
    yield from ((name, own) for name, own in _named_constants(source) if own in texts)


def variables_of(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code = function.__code__
    for name in dict.fromkeys(
        step.argval for step in steps_of(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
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


def parts_of(item: Any, path: str) -> list[tuple[str, Any]]:
    """What is pickled with the item, each named as the user would write it."""
    if isinstance(item, FunctionType | CACHED | type) and not by_value(item):
        return []
    if isinstance(item, FunctionType):
        return list(variables_of(item))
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
        (path, kind) for kind in kinds if by_value(kind)
    ]


def cached_objects(function: Any) -> list[Any]:
    """What a cached function of no arguments has returned, if a script could have changed it."""
    if function.cache_info().currsize != 1 or inspect.signature(function).parameters:
        return []
    value = function()
    with contextlib.suppress(Exception):  # What cannot be sent, a worker makes for itself.
        return [value] if not isinstance(value, ATOMS) and pickle.dumps(value) else []
    return []


def members_of(item: Any) -> dict[Any, Any]:
    """What can be assigned in a module, class, function or instance. Cells go by number."""
    found: dict[Any, Any] = {}
    if isinstance(item, FunctionType):
        found = {"__defaults__": item.__defaults__, "__kwdefaults__": item.__kwdefaults__}
        for number, cell in enumerate(item.__closure__ or ()):
            with contextlib.suppress(ValueError):  # Not assigned yet.
                found[number] = cell.cell_contents
    for kind in type(item).__mro__:
        for name, slot in vars(kind).items() if "__slots__" in vars(kind) else ():
            if isinstance(slot, MemberDescriptorType):
                with contextlib.suppress(AttributeError):
                    found[name] = slot.__get__(item)
    with contextlib.suppress(AttributeError):  # Past any __getattr__, which might do anything.
        found |= object.__getattribute__(item, "__dict__")
    if isinstance(item, ModuleType):
        return {name: value for name, value in found.items() if not name.startswith("__")}
    left_out = _BOOKKEEPING | {"__annotations__", "__module__"}
    return {name: value for name, value in found.items() if name not in left_out}


def global_generator(item: Any) -> ModuleType | None:
    """The module whose global generator it is. `from random import gauss` brings one along, and so
    does a SciPy distribution."""
    if type(item).__name__ not in ("Random", "RandomState"):
        return None
    modules = (sys.modules[name] for name in ("random", "numpy.random") if name in sys.modules)
    return next((module for module in modules if module.uniform.__self__ is item), None)


def contents_of(item: Any) -> list[Any]:
    """As `parts_of`, but of an instance what pickle takes, which may not be in its `__dict__`."""
    if global_generator(item):
        return []
    is_builtin = type(item).__module__ == "builtins"
    if not is_builtin and not issubclass(type(item), type | CACHED | ModuleType | Set):
        with contextlib.suppress(Exception):  # Pickling it will say so, if it matters.
            reduced = item.__reduce_ex__(4)
            if isinstance(reduced, str):
                return [reduced]
            return [*reduced[1:3], *(list(rest or ()) for rest in reduced[3:5])]
    return [part for _, part in parts_of(item, "")]


def code_of(function: FunctionType) -> bytes:
    steps = steps_of(function.__code__)
    return b";".join(step.opname.encode() + essence_of(step.argval) for step in steps)


def essence_of(item: Any) -> bytes:
    """The item without its contents, free of line numbers, addresses and the order of sets."""
    if isinstance(item, bytes | bytearray):
        return bytes(item)
    if isinstance(item, int | float | complex | str | range | slice | None):
        return repr(item).encode(errors="replace")
    if isinstance(item, FunctionType) and by_value(item):
        return code_of(item)
    if isinstance(item, FunctionType | type | ModuleType) or type(item) is type(len):
        return str(item.__name__).encode()
    if issubclass(type(item), Set):
        return b",".join(sorted(map(essence_of, item)))
    if isinstance(item, dict | tuple):
        return b",".join(map(essence_of, item))
    return type(item).__name__.encode()


def digest_of(top: Any, stand_in: Callable[[Any], Any], seen: dict[int, Any]) -> str:
    """Of all that is pickled with it. `stand_in` is called with each part, and returns what counts
    in its place. `seen` has the parts to leave out, and gets the others."""
    digest = hashlib.blake2b(digest_size=8)
    waiting = [(top, 0)]
    while waiting:
        original, depth = waiting.pop()
        if id(original) in seen:
            continue
        item = stand_in(original)
        if isinstance(item, int | float | str | bytes | None):
            digest.update(essence_of(item))
        elif depth < 200:
            seen[id(original)] = original
            digest.update(essence_of(item))
            waiting += [(part, depth + 1) for part in contents_of(item)]
    return digest.hexdigest()
