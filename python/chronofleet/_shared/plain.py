"""Python objects as the plain values that a study stores: those of JSON."""

import numbers
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from .._native import InputError
from .._profile import Profile, with_profiles
from .._space import Derived, Distribution
from .environment import is_environment, secret_in
from .remedies import refuse_as_fixed
from .scipy_laws import from_scipy, is_scipy_law

# By parameter: each stored value that stands for an object, with that object.
StandIns = dict[str, list[tuple[Any, Any]]]


def plain(value: Any, key: str) -> Any:
    """Converts NumPy and pandas values, tuples and paths. `key` names the option in an error."""
    if value is None or type(value) in (bool, float, str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**63 else float(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return plain(value.to_dict("list"), key)
    if is_environment(value):
        refuse_as_fixed(value, key)
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return {str(name): plain(item, f"{key}.{name}") for name, item in value.items()}
    if hasattr(value, "tolist") and not isinstance(value, type):
        return plain(value.tolist(), key)
    if isinstance(value, list | tuple | range):
        return [plain(item, key) for item in value]
    raise InputError(f"{key}: {value!r:.80} cannot be stored. Use numbers, text, lists and dicts.")


def survives(value: Any) -> bool:
    """True if the model gets an equal value of much the same type back from the store."""
    if type(value) is list:
        return all(map(survives, value))
    if type(value) in (dict, Profile):
        return all(type(name) is str and survives(item) for name, item in value.items())
    if isinstance(value, numbers.Real) and type(value).__module__ in ("builtins", "numpy"):
        return abs(float(value)) < (2**63 if isinstance(value, int) else float("inf"))
    return value is None or type(value).__name__ in ("str", "str_", "bool", "bool_")


def label_of(value: Any) -> Any:
    if is_environment(value):
        return "the environment"
    try:
        stored = plain(value, "")
        if survives(stored) and len(repr(stored)) < 1000:
            return stored
    except InputError:
        pass
    return getattr(value, "__name__", None) or _steady_repr(value)[:100]


def _steady_repr(value: Any) -> str:
    """Addresses and the order of sets would make the same study look like another on each run."""
    text = re.sub(r" at 0x[0-9a-f]+", "", repr(value))
    return re.sub(r"(?<=\{)[^{}]*(?=\})", lambda items: _sorted_set(items[0]), text)


def _sorted_set(items: str) -> str:
    return items if ": " in items else ", ".join(sorted(items.split(", ")))


def _stand_ins(values: tuple[Any, ...]) -> list[tuple[Any, Any]]:
    pairs: list[tuple[Any, Any]] = []
    taken = [plain(value, "") for value in values if survives(value)]
    for value in values:
        if not survives(value):
            label = label_of(value)
            # Equal tuples or arrays may share a label; different objects that look alike may not.
            clashes = isinstance(label, str) and label in taken
            taken.append(f"{label} #{len(taken) + 1}" if clashes else label)
            pairs.append((taken[-1], value))
    return pairs


def plain_parameters(
    parameters: Mapping[str, Any], *, objects: bool, key: str = "parameters"
) -> tuple[dict[str, Any], StandIns]:
    """The `[parameters]` table. With `objects`, a value that JSON would change gets a stand-in."""
    if not isinstance(parameters, Mapping) or not all(isinstance(name, str) for name in parameters):
        raise InputError(f'{key}: expected a dict by name, such as {{"k": cf.uniform(1, 9)}}.')
    table: dict[str, Any] = {}
    stand_ins: StandIns = {}
    for name, given in parameters.items():
        if isinstance(given, Derived):
            given = None  # Until the worker has computed it.
        elif is_scipy_law(given):
            given = from_scipy(given, f"{key}.{name}")
        elif not isinstance(given, Distribution):
            refuse_as_fixed(given, f"{key}.{name}")
        law = given if isinstance(given, Distribution) else Distribution("fixed", (given,))
        values = list(law.arguments)
        if (
            objects
            and law.kind in ("fixed", "choice", "grid")
            and (pairs := _stand_ins(law.arguments))
        ):
            stand_ins[name] = pairs
            labels = iter(pairs)
            values = [value if survives(value) else next(labels)[0] for value in values]
        entry = {law.kind: values[0] if law.kind == "fixed" else values, "step": law.step}
        if law.knots is not None or law.duration is not None:
            entry |= {"knots": law.knots, "duration": law.duration}
        if law.bounds is not None:
            entry["bounds"] = law.bounds
        table[name] = plain(entry, f"{key}.{name}")
        if objects and (variable := secret_in(repr(table[name]))):
            raise InputError(
                f"{key}.{name}: it has the value of {variable}, which looks like a secret, and "
                "parameters are stored. Read that variable in the model."
            )
    return table, stand_ins


def plain_cases(cases: Sequence[Mapping[str, Any]], stand_ins: StandIns) -> list[dict[str, Any]]:
    """As `plain_parameters`, adding to `stand_ins`."""
    for name in {name for case in cases for name in case}:
        earlier = [value for _, value in stand_ins.get(name, ())]
        distinct = {
            id(value): value
            for value in (*earlier, *(case[name] for case in cases if name in case))
        }
        if pairs := _stand_ins(tuple(distinct.values())):
            stand_ins[name] = pairs
    return [as_stored(case, stand_ins) for case in cases]


def as_stored(params: Mapping[str, Any], stand_ins: StandIns) -> dict[str, Any]:
    """The inverse of `restore`."""
    return {
        name: next((label for label, item in stand_ins.get(name, ()) if item is value), value)
        for name, value in params.items()
    }


def restore(params: dict[str, Any], stand_ins: StandIns) -> dict[str, Any]:
    """The parameters with the objects themselves in place of stand-ins and stored profiles."""
    restored = with_profiles(params)
    for name, pairs in stand_ins.items():
        for label, value in pairs:
            if name in params and params[name] == label:
                restored[name] = value
    return restored
