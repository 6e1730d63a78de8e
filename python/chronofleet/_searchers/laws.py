"""A study's parameters, as another library sees them."""

from typing import Any

from .._native import InputError

_KNOWN = ("uniform", "loguniform", "normal", "lognormal", "randint", "choice", "grid")

# A parameter that varies: its kind, its arguments and its step.
Law = tuple[str, list[Any], float | None]
Suggestion = tuple[dict[str, Any], dict[str, Any]]
"""A value for each parameter that varies, and a state that is stored and comes back in `tell`."""


def laws_of(parameters: dict[str, Any]) -> dict[str, Law]:
    laws: dict[str, Law] = {}
    for name, entry in parameters.items():
        for kind, arguments in entry.items() if isinstance(entry, dict) else ():
            if kind in ("spline", "piecewise"):
                knots = entry.get("knots")  # The engine refuses a bad count.
                for knot in range(int(knots) if knots in range(1001) else 0):
                    laws[f"{name}[{knot}]"] = "uniform", arguments, entry.get("step")
            elif kind not in ("fixed", "step", "knots", "duration", "bounds"):
                if kind not in _KNOWN or entry.get("bounds") is not None:
                    raise InputError(
                        f"parameters.{name}: an outside searcher takes no `bounds`, and none of "
                        f"the distributions but {', '.join(_KNOWN)}. Give a plain range."
                    )
                laws[name] = kind, arguments, entry.get("step")
    return laws
