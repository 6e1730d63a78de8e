"""Keeps the environment's variables out of pickles: a worker uses its own, and a store has none."""

import os
import re
import zlib
from collections.abc import Iterable, Set
from pathlib import Path
from typing import Any

from .. import _native
from .._native import InputError

Reference = tuple[Any, ...]
"""Stored studies hold these: ("environ",), ("environb",), ("copy", the entries that differ, the
names that it lacks), or ("secrets", text and names of variables in turn, whether it is bytes)."""

# A script may go on to remove variables, or to add more than there were.
_AT_IMPORT = dict(os.environ)
# The secrets that this process has filled in.
_used: set[str] = set()


def is_secret_name(name: Any) -> bool:
    return isinstance(name, str) and name.isprintable() and _native.is_secret_name(name)


def is_environment(item: object) -> bool:
    """True for the environment itself, and for a dict that has most of it."""
    if item is os.environ or item is os.environb:
        return True
    return isinstance(item, dict) and any(
        2 * len(item) > len(whole)
        and 2 * sum(type(item.get(n)) is str and item[n] == v for n, v in whole.items())
        > max(len(whole), 2)
        for whole in (os.environ, _AT_IMPORT)
    )


def is_spelt_out_in(data: bytes) -> bool:
    """True if a pickle has the environment in some form other than a dict of its text."""
    telling = {name: value for name, value in _AT_IMPORT.items() if len(value) > 3}
    lower = data.lower()
    named = [name for name in telling if os.fsencode(name).lower() in lower]
    most = max(len(telling), 6)
    return 2 * len(named) > most and 2 * sum(os.fsencode(telling[n]) in data for n in named) > most


class References:
    """Make one for each pickle, since it reads the environment once."""

    def __init__(self) -> None:
        found = [(os.fsdecode(n), os.fsdecode(v), within) for n, v, within in _native.secrets()]
        self._names = {value: name for name, value, _ in found}
        patterns = [re.escape(v) if within else rf"\A{re.escape(v)}\Z" for _, v, within in found]
        self._secret = re.compile(f"({'|'.join(patterns)})") if found else None
        self._copies: dict[int, tuple[Any, Reference]] = {}

    def __call__(self, item: Any) -> Reference | None:
        """What travels in the item's place, if it is from the environment."""
        if type(item) is str or (type(item) is bytes and len(item) < 1 << 16):
            parts = self._secret.split(os.fsdecode(item)) if self._secret else []
            parts[1::2] = [self._names[value] for value in parts[1::2]]
            return ("secrets", parts, type(item) is bytes) if len(parts) > 1 else None
        if not is_environment(item):
            return None
        if not isinstance(item, dict):
            return ("environ" if item is os.environ else "environb",)
        differing = {
            name: value
            for name, value in item.items()
            if not (type(name) is type(value) is str and os.environ.get(name) == value)
        }
        lacking = sorted(os.environ.keys() - item.keys())
        # The same tuple each time, so that one dict stays one.
        return self._copies.setdefault(id(item), (item, ("copy", differing, lacking)))[1]

    def refuse_secrets(self, variables: Iterable[tuple[Any, Any]], in_code: bool = False) -> None:
        """Those that could not travel by name: in code, or not from the environment."""
        for key, value in variables:
            if type(value) not in (str, bytes) or len(value) > 1 << 12:
                continue
            name = str(key[-1] if type(key) is tuple and key else key)
            text = value.encode(errors="replace") if type(value) is str else value
            is_secret = _native.is_typed_secret(name.encode(errors="replace"), text)
            if is_secret and (in_code or not self(value)):
                raise InputError(
                    f"model: it uses {repr(name) if name else 'an address'}, which looks like a "
                    "secret, and would be stored with the study. Have the function read it from a "
                    "file, or from a variable of the environment."
                )


def secret_in(text: str) -> str | None:
    """The name of a variable whose value is in it, and cannot be there by chance."""
    data = os.fsencode(text)
    found = (name for name, value, within in _native.secrets() if within and value in data)
    return next(map(os.fsdecode, found), None)


def _value_of(name: str) -> str:
    if name not in os.environ:
        raise InputError(
            f"it uses the value of {name}, which looks like a secret and so is never "
            "stored or sent. Set that variable here too: on a cluster, on every node."
        )
    _used.add(name)
    return os.environ[name]


def resolve(reference: Reference) -> Any:
    """From this process's environment."""
    match reference:
        case ("copy", differing, lacking):
            kept = {name: value for name, value in os.environ.items() if name not in lacking}
            return kept | differing
        case ("secrets", parts, is_bytes):
            text = "".join(_value_of(part) if at % 2 else part for at, part in enumerate(parts))
            return os.fsencode(text) if is_bytes else text
    return os.environ if reference == ("environ",) else os.environb


def set_by_the_script(names: Set[str]) -> list[str]:
    """Those of them that are variables which this process did not start with."""
    first = Path("/proc/self/environ").read_bytes().split(b"\0")
    return sorted(
        name
        for name in names & os.environ.keys()
        if os.fsencode(f"{name}={os.environ[name]}") not in first
    )


def fingerprints(variables: list[str], *, on_a_node: bool) -> dict[str, str]:
    """Of these, and of the secrets that were filled in. Each has too few bits to give its value
    away."""
    if on_a_node and (lacking := [name for name in variables if name not in os.environ]):
        raise InputError(
            f"the script set the variable {lacking[0]}, and the environment is never sent. Set it "
            "on every node, or inside the function."
        )
    return {
        f"today's {name}": f"{zlib.crc32(os.fsencode(os.environ[name])) % 4096}"
        for name in (*_used, *variables)
        if name in os.environ
    }
