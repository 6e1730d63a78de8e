"""Constraints that chance would seldom meet."""

import math
from itertools import pairwise

import numpy as np
import pytest

import chronofleet as cf

SHARES = {name: cf.uniform(0, 1) for name in "abc"}


def test_every_point_of_a_mixture_lattice_runs():
    tenths = dict.fromkeys("abc", cf.uniform(0, 1, step=0.1))
    result = cf.doe(lambda c: c["a"], tenths, constraints=["a + b + c == 1"], design="factorial")
    assert result.summary["counts"]["complete"] == math.comb(12, 2)


def test_ten_ordered_whole_numbers_are_optimised():
    goal = {f"x{i}": 900 + 700 * i for i in range(10)}
    result = cf.optimize(
        lambda c: sum(((c[name] - value) / 1e3) ** 2 for name, value in goal.items()),
        dict.fromkeys(goal, cf.randint(200, 8001)),
        constraints=[f"{a} <= {b}" for a, b in pairwise(goal)],
        trials=50,
        workers=1,
    )
    assert result.summary["counts"]["complete"] == 50 and result.best.objective < 0.1


@pytest.mark.parametrize(("count", "reason"), [(3, "exhausted"), (8, "none_found")])
def test_exhausted_is_said_only_when_it_is_proved(count, reason):
    space = {f"x{i}": cf.randint(0, 11) for i in range(count)}
    result = cf.optimize(lambda c: c["x0"], space, constraints=[" + ".join(space) + " == 1"])
    assert (len(result.trials), result.summary["stop_reason"]) == (count, reason)


def test_every_solution_of_an_equality_with_unlike_factors_is_found():
    space = dict.fromkeys("abc", cf.randint(0, 1000))
    result = cf.optimize(lambda c: c["a"], space, constraints=["37*a + 53*b + 101*c == 2000"])
    rests = [2000 - 53 * b - 101 * c for b in range(40) for c in range(20)]
    assert len(result.trials) == sum(rest >= 0 and rest % 37 == 0 for rest in rests)


def test_shares_of_a_whole_are_fitted():
    t = np.linspace(0, 1, 30)

    def model(c):
        return {"y": c["a"] * np.exp(-t) + c["b"] * np.sin(5 * t) + c["c"] ** 2 * t}

    targets = model({"a": 0.2, "b": 0.3, "c": 0.5})
    options = {"targets": targets, "sigma": 0.01, "constraints": ["a + b + c == 1"]}
    result = cf.estimate(model, SHARES, **options)
    assert list(result.best.params.values()) == pytest.approx([0.2, 0.3, 0.5], abs=1e-6)
    jacobian = np.column_stack([np.exp(-t) - t, np.sin(5 * t) - t])  # With c = 1 - a - b.
    covariance = 0.01**2 * np.linalg.inv(jacobian.T @ jacobian)
    errors = np.sqrt([*np.diag(covariance), covariance.sum()])
    assert list(result.summary["stderr"].values()) == pytest.approx(errors, rel=0.01)
    assert result.summary["identifiable"] and not result.summary["warnings"]
    with pytest.raises(cf.InputError, match="an equality leaves no room"):
        cf.calibrate(model, SHARES, **options)
