"""Checks of numbers that users give as options."""

import math
import numbers
from typing import Any

from .._native import InputError


def whole(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name}: it is {value!r}, but must be a whole number, {least} or more.")
    return int(value)


def positive(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name}: it is {value!r}, but must be a number above 0.")
    return float(value)
