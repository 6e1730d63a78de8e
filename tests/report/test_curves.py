"""Long histories keep their peaks and their envelope, and all are drawn in order of time."""

import numpy as np
import pytest
from embedded import data

import chronofleet as cf

TIME = np.arange(20_000) / 1e4
SPACE = {"a": cf.uniform(0.9, 1.1)}


def impact(config):
    """A peak that lasts one sample, over a vibration at which every tenth sample would drift."""
    acceleration = config["a"] * np.sin(2 * np.pi * 1001 * TIME)
    acceleration[10_013] = 200 * config["a"]
    return {"time": TIME, "acceleration": acceleration}


def assert_true_to(series, key, a):
    along, values = np.array(series["along"]), np.array(series[key])
    assert len(along) <= 2000 and series["length"] == len(TIME) and (np.diff(along) > 0).all()
    assert (along[values.argmax()], values.max()) == pytest.approx((1.0013, 200 * a), rel=1e-2)
    # Ten samples a cycle come within 5% of the amplitude.
    for stretch in range(40):
        own = values[(along * 20).astype(int) == stretch]
        assert own.min() < -0.94 * a and own.max() > 0.94 * a


def measurements():
    """In no order, with one wild value where the model has none."""
    order = np.random.default_rng(0).permutation(len(TIME))
    measured = impact({"a": 1})["acceleration"]
    measured[333] += 0.5
    rows = np.column_stack([TIME, measured])[order]
    np.savetxt("data.csv", rows, delimiter=",", header="time,acceleration", comments="")
    return {"data": "data.csv", "sigma": 0.1, "out": "out", "workers": 1}


def test_a_fit():
    cf.estimate(impact, SPACE, trials=6, **measurements())
    (fit,), (model,) = (data()["figures"][name] for name in ("fits", "models"))
    assert_true_to(fit, "measured", 1)
    assert_true_to(model, "values", 1)
    assert min(fit["residual"]) == pytest.approx(-0.5, abs=1e-3)


def test_a_calibrations_bands():
    cf.calibrate(impact, SPACE, trials=60, **measurements())
    (band,) = data()["figures"]["predictive"]
    assert_true_to(band, "measured", 1)
    assert_true_to(band, "median", 1)


@pytest.mark.parametrize("workflow", [cf.doe, cf.uq])
def test_the_histories_of_trials(workflow):
    result = workflow(impact, SPACE, trials=16, out="out", workers=1)
    runs = data()["figures"]["histories"]
    assert len(runs) == 12
    for run in runs:
        assert_true_to(run, "values", result.trials[run["trial"]].params["a"])
