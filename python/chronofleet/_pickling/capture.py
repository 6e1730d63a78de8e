"""Pickles a callable with what it uses, and fingerprints each part of that."""

import functools
import hashlib
import io
import operator
import pickle
import sys
from collections.abc import Iterator, Set
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import cloudpickle

from .._shared import chrono_support
from .._shared.environment import References
from .anatomy import (
    CACHED,
    by_value,
    cached_objects,
    digest_of,
    essence_of,
    global_generator,
    importable,
    lazy_imports,
    literals_of,
    parts_of,
    steps_of,
)
from .learners import without_its_environments
from .places import Place
from .sources import module_of


class Context(NamedTuple):
    """What a worker has of the user's modules by the time that it loads a pickle."""

    namespaces: dict[int, str]
    """The modules, by the id of their globals."""
    homes: dict[int, Place]
    """By id, the objects that it can find there. A copy would not be the one that they use."""
    replaced: Set[int]
    """Functions and classes whose names lead to something else there."""
    generation: int
    """Counts the times that pieces were packed into this parcel."""


def _imported_for(item: Any) -> str:
    """The module that a worker imports for it. Empty if its code travels with it."""
    code = item if isinstance(item, FunctionType | type | CACHED) else type(item)
    if by_value(code):
        return ""
    return code.__module__ if isinstance(code, CACHED) else module_of(item)


class _Reference(tuple[Any, ...]):
    pass


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, modules: set[str], context: Context | None) -> None:
        self._from_environment = References()
        self._literals: set[int] = set()
        self._modules = modules
        self._context = context
        super().__init__(file, pickle.HIGHEST_PROTOCOL)

    def persistent_id(self, item: Any) -> Any:
        if type(item) is _Reference:
            return tuple(item)
        if id(item) in self._literals:
            return None
        if type(item) is str and (file := chrono_support.unfound_data_file(item)):
            return "chrono's data", file
        home = self._context.homes.get(id(item)) if self._context else None
        reference = ("place", home) if home else self._from_environment(item)
        if reference is None and isinstance(item, dict):
            self._from_environment.refuse_secrets(dict.items(item))
        elif reference is None and type(item) is str and "@" in item:
            self._from_environment.refuse_secrets([("", item)])
        return reference

    def reducer_override(self, item: Any) -> Any:
        self._modules.add(_imported_for(item))
        if isinstance(item, CodeType):  # They are the user's words, even if a secret is the same.
            self._literals |= {*map(id, (*item.co_consts, *item.co_names, *item.co_varnames))}
            self._from_environment.refuse_secrets(literals_of(item), in_code=True)
        elif isinstance(item, FunctionType):  # A closure's variables are pickled without names.
            self._from_environment.refuse_secrets(parts_of(item, ""))
        replaced = self._context is not None and id(item) in self._context.replaced
        if isinstance(item, CACHED) and (replaced or by_value(item)):
            kept = cached_objects(item)
            function = functools.partial(operator.getitem, kept, 0) if kept else item.__wrapped__
            options = item.cache_parameters()
            # The cache's own decorator, so that a stored study names nothing private of ours.
            return functools.lru_cache(**options), (function,)
        if module := global_generator(item):
            # The worker's own, which each trial seeds, and not a copy.
            return operator.attrgetter("uniform.__self__"), (module,)
        if coordinates := chrono_support.coordinates(item):
            return type(item), coordinates
        if learner := without_its_environments(item):
            return learner
        if not isinstance(item, FunctionType) or self._context is None:
            return super().reducer_override(item)
        reduced = (self._dynamic_function_reduce if replaced else super().reducer_override)(item)
        return reduced if reduced is NotImplemented else self._in_its_home(item, *reduced)

    def _in_its_home(self, function: FunctionType, make: Any, parts: Any, *rest: Any) -> Any:
        """cloudpickle would give it globals that no function outside this pickle shares."""
        assert self._context
        code, first_globals, *others = parts
        if module := self._context.namespaces.get(id(function.__globals__)):
            home = _Reference(("globals", module))
            rest[0][1]["__globals__"] = {}
        elif first_globals.get("__name__") == "__main__":
            home = _Reference(("script", self._context.generation, first_globals))
        else:
            home = first_globals
        return make, (code, home, *others), *rest


class Capture:
    """A walk through everything that is pickled with `root`."""

    def __init__(self, root: Any, name: str, context: Context | None = None) -> None:
        self._context = context
        self._root = root
        self._name = name
        self._modules: set[str] = set()
        self._references = References()
        self.named_modules: set[str] = set()
        """Those that a worker may import to read it. Pickling it completes them."""
        self.lines: dict[str, set[int]] = {}
        """Where its code was written."""
        self.imports: set[str] = set()
        """Modules that it imports only when it is called."""
        self.refers_to_environment = False
        self._note(root)
        self.fingerprints: dict[str, str] = {}
        """A hash for each variable, so that a change can be named."""
        if isinstance(root, FunctionType):
            code = hashlib.blake2b(essence_of(root), digest_size=8)
            self.fingerprints[f"the {name}'s code"] = code.hexdigest()
            for key, part in parts_of(root, name):
                self.fingerprints[f"the {name}'s variable '{key}'"] = self._walk(part)
        else:
            self.fingerprints[f"the {name}"] = self._walk(root)

    def _walk(self, top: Any) -> str:
        def stand_in(item: Any) -> Any:
            if reference := self._references(item):
                self.refers_to_environment = True
                return reference
            self._note(item)
            self.named_modules.add(_imported_for(item))
            return chrono_support.coordinates(item) or item

        left_out = {} if top is self._root else {id(self._root): self._root}
        return digest_of(top, stand_in, left_out)

    def _note(self, item: Any) -> None:
        if by_value(item):
            self._modules.add(item.__module__)
            if isinstance(item, FunctionType):
                used = {step.positions.lineno for step in steps_of(item.__code__) if step.positions}
                self.lines.setdefault(item.__code__.co_filename, set()).update(filter(None, used))
                self.imports.update(lazy_imports(item))

    @contextmanager
    def _sending_by_value(self) -> Iterator[None]:
        names = self._modules - {"__main__"} - cloudpickle.list_registry_pickle_by_value()
        modules = [
            sys.modules[name] for name in names if name in sys.modules and not importable(name)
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
            return self._dumps(self._root, self.named_modules)

    def _dumps(self, item: Any, modules: set[str]) -> bytes:
        """Adds to `modules` those that the pickle names."""
        _Pickler(file := io.BytesIO(), modules, self._context).dump(item)
        return file.getvalue()

    def culprit(self) -> tuple[str, Any]:
        """The innermost variable that cannot be pickled, and its value."""

        def blocks(item: Any) -> bool:
            try:
                self._dumps(item, set())
            except Exception:
                return True
            return False

        def search(path: str, item: Any, above: list[int]) -> tuple[str, Any] | None:
            if id(item) in above or not blocks(item):
                return None
            parts = parts_of(item, path)
            for inner, part in parts:
                if found := search(inner, part, [*above, id(item)]):
                    return found
            return None if any(blocks(part) for _, part in parts) else (path, item)

        with self._sending_by_value():
            return search(self._name, self._root, []) or (self._name, self._root)
