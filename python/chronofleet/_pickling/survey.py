"""What is in the user's modules, place by place, in a form that two processes can compare."""

import re
import sys
from collections import deque
from collections.abc import Callable, Set
from contextlib import suppress
from enum import Enum, EnumType
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

from .._shared import chrono_support, generators
from .._shared.environment import References
from .anatomy import (
    ATOMS,
    CACHED,
    by_value,
    cached_objects,
    code_of,
    digest_of,
    members_of,
    variables_of,
)
from .places import Place
from .sources import is_users

# A larger list or dict is compared, and sent, whole.
_MOST_MEMBERS = 1000
# Pickle cannot look into what these modules define, so such an object goes by its repr.
_OPAQUE = ("builtins", "_io", "_thread", "itertools")
# But these can be asked what they hold.
_CONTENTS: dict[str, Callable[[Any], Any]] = {
    "_io.StringIO": lambda text: text.getvalue(),
    "_io.BytesIO": lambda data: data.getvalue(),
    "_contextvars.ContextVar": lambda variable: variable.get(None),
    "re.Pattern": lambda pattern: [pattern.pattern, pattern.flags],
    "sqlite3.Connection": lambda database: database.total_changes,
}
_TRANSPARENT = (*ATOMS, list, tuple, bytearray, MethodType, property, staticmethod, classmethod)
# Classes that add no state to that of the attributes.
_BARE = ("object", "ABC", "Generic", "SimpleNamespace", "Namespace", "_AttributeHolder")


class Mark(NamedTuple):
    digest: str
    """Of the object without the members that have places of their own."""
    steps: list[Any]
    """To those members."""
    mentions: set[Place]
    """Of the objects that it is or holds, and whose home is elsewhere."""


Outline = dict[Place, Mark]


class Survey:
    def __init__(self, modules: list[str]) -> None:
        self.namespaces = {id(vars(sys.modules[name])): name for name in modules}
        """The modules, by the id of their globals."""
        self.items: dict[Place, Any] = {}
        """Each holder comes before its members."""
        self.homes: dict[int, Place] = {}
        """By id, the first place of each object that can be changed."""
        self._steps: dict[Place, list[Any]] = {}
        self._references = References()
        waiting: deque[tuple[Place, Any]] = deque(((name,), sys.modules[name]) for name in modules)
        for (name,), module in waiting:
            for key, value in vars(module).items():
                if self._is_own_code(value) and (value.__module__, value.__name__) == (name, key):
                    self.homes[id(value)] = (name, key)
                    members: Any = value if isinstance(value, EnumType) else ()
                    for member in members:
                        self.homes[id(member)] = (name, key, member.name)
        while waiting:
            place, item = waiting.popleft()
            self.items[place] = item
            if len(place) == 1 or (
                self._has_identity(item) and self.homes.setdefault(id(item), place) == place
            ):
                members = self._members(item)
                if members is not None:
                    self._steps[place] = list(members)
                    waiting += (((*place, step), member) for step, member in members.items())

    def outline(self) -> Outline:
        return {place: self.mark(place) for place in self.items}

    def mark(self, place: Place, *, whole: bool = False) -> Mark:
        """If `whole`, the digest takes in its members too."""
        item, mentions = self.items[place], set()

        def stand_in(part: Any) -> Any:
            home = self.homes.get(id(part))
            if home is None or (home[: len(place)] == place and (whole or part is item)):
                return self._comparable(part)
            mentions.add(home)
            return repr(home)

        if place in self._steps and not whole:
            return Mark(digest_of(self._shape(item), stand_in, {}), self._steps[place], mentions)
        return Mark(digest_of(item, stand_in, {}), [], mentions)

    def _is_own_code(self, item: Any) -> bool:
        if isinstance(item, FunctionType):
            return id(item.__globals__) in self.namespaces
        return isinstance(item, type) and item.__module__ in self.namespaces.values()

    def _is_wrapper(self, item: Any) -> bool:
        """True for a function from elsewhere that has taken the name of one of these modules'."""
        return isinstance(item, FunctionType) and item.__module__ in self.namespaces.values()

    def _has_identity(self, item: Any) -> bool:
        if isinstance(item, FunctionType | type):
            return self._is_own_code(item) or self._is_wrapper(item) or by_value(item)
        if isinstance(item, Enum):
            return id(item) in self.homes
        return not isinstance(item, (*ATOMS, tuple, frozenset, ModuleType))

    def _members(self, item: Any) -> dict[Any, Any] | None:
        """None for an object that is compared whole."""
        if isinstance(item, ModuleType):
            # A package holds every module of its own that anyone has imported.
            return {
                key: value
                for key, value in members_of(item).items()
                if value is not sys.modules.get(f"{item.__name__}.{key}", item)
            }
        if type(item) in (dict, list) and len(item) <= _MOST_MEMBERS and not self._references(item):
            entries = dict(item if type(item) is dict else enumerate(item))
            plain_keys = all(type(key) in (str, int) for key in entries)
            if plain_keys:
                return {(key,): value for key, value in entries.items()}
        if isinstance(item, Enum):
            return {key: value for key, value in vars(item).items() if not key.startswith("__")}
        kinds = type(item).__mro__
        is_bare = len(kinds) > 1 and all(is_users(k) or k.__name__ in _BARE for k in kinds)
        return members_of(item) if self._is_own_code(item) or is_bare else None

    def _shape(self, item: Any) -> list[Any]:
        if isinstance(item, FunctionType):
            return [item.__code__.co_qualname, code_of(item)]
        if isinstance(item, type):
            return [item.__qualname__, *item.__bases__]
        return [type(item), len(item) if isinstance(item, list) else None]

    def _comparable(self, item: Any) -> Any:
        kind = type(item)
        if reference := self._references(item):
            return reference
        if isinstance(item, Enum):
            return [kind, repr(item)]
        if contents := _CONTENTS.get(f"{kind.__module__}.{kind.__name__}"):
            with suppress(Exception):  # It is closed.
                return [kind.__name__, contents(item)]
            return kind.__name__
        if isinstance(item, _TRANSPARENT):
            return item
        if self._is_own_code(item):
            return [self._shape(item), members_of(item)]
        if isinstance(item, CACHED):
            return ["cached", item.__wrapped__, cached_objects(item)]
        if self._is_wrapper(item):
            scripts = item.__globals__.get("__name__") == "__main__"
            return [
                self._shape(item),
                *(variables_of(item) if scripts else ()),
                vars(item).get("__wrapped__"),
                vars(item).get("registry"),  # Of functools.singledispatch.
            ]
        if isinstance(item, FunctionType | type):
            return item if by_value(item) else f"{item.__module__}.{item.__qualname__}"
        if isinstance(item, ModuleType):
            return f"the module {item.__name__}"
        if generators.of_object(item, ""):  # Each trial seeds it.
            return kind.__name__
        if chrono_support.is_chronos(item):
            return [kind.__name__, chrono_support.properties(item), members_of(item)]
        if kind in (dict, MappingProxyType):
            return ["dict", *item.items()]
        if issubclass(kind, Set):  # The `__class__` of SWIG's `cvar` raises.
            return ["set", *sorted(digest_of(member, self._comparable, {}) for member in item)]
        if kind.__module__.startswith("torch") and hasattr(item, "detach"):
            return [kind.__name__, item.detach().cpu().tolist()]
        if kind is type(len):
            return [item.__name__, item.__self__]
        return re.sub("0x[0-9a-f]+", "", repr(item)) if kind.__module__ in _OPAQUE else item
