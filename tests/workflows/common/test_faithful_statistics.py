"""Neither a solver's steps, nor thinning, nor rounding changes what a study says."""

import re

import numpy as np
import pytest

import chronofleet as cf

QUIET = {"progress": False, "workers": 1}
UNITS = {"a": cf.uniform(0, 1), "b": cf.uniform(0, 1)}


def test_a_band_keeps_an_impact_and_the_envelope_of_a_vibration():
    t = np.arange(20_000) * 1e-4

    def model(c):
        pulse = np.exp(-(((t - 0.5) / 2e-4) ** 2))
        late = np.exp(-(((t - 1 - c["b"] / 2) / 2e-4) ** 2))
        return {
            "time": t,
            "hit": -c["a"] * pulse,
            "hum": c["a"] * np.sin(2e3 * np.pi * t),
            "late": late,
        }

    found = cf.uq(model, UNITS, trials=64, **QUIET).summary
    assert min(found["bands"]["hit"]["quantiles"]["0.05"]) == pytest.approx(-0.95, abs=0.03)
    hum = found["bands"]["hum"]
    for stretch in np.array_split(np.array(hum["mean"]), 40):
        assert (stretch.min(), stretch.max()) == pytest.approx((-0.476, 0.476), abs=0.01)
    assert found["bands"]["late"]["highest"]["0.5"] > 0.9
    assert [warning[:17] for warning in found["warnings"]] == ["The peaks of late"]


@pytest.mark.parametrize("abscissa", ["t", "strain"])
@pytest.mark.parametrize("steps", ["even", "crowded", "own"])
def test_a_solvers_steps_change_no_band_or_index(abscissa, steps):
    def model(c):
        count = 60 + (int(40 * c["a"]) if steps == "own" else 0)
        x = np.linspace(0, 1, count) ** {"even": 1, "crowded": 3, "own": 1 + 2 * c["b"]}[steps]
        return {abscissa: x, "y": c["a"] * x + c["b"] * (1 - x) ** 2}

    first = cf.sensitivity(model, UNITS, trials=256, **QUIET).summary["first"]
    # The integrals of x^2 and (1 - x)^4.
    assert first == {"y": pytest.approx({"a": 5 / 8, "b": 3 / 8}, abs=0.01)}
    band = cf.uq(model, UNITS, trials=128, **QUIET).summary["bands"]["y"]
    assert np.interp(0.5, band["time"], band["mean"]) == pytest.approx(0.375, abs=0.005)


def test_an_output_that_varies_only_by_rounding_is_constant():
    def model(c):
        height = start = 5 + 45 * c["a"]
        for _ in range(200):
            height -= 1e-3
        return {
            "drop": start - height,
            "drift": start - height - 0.2,
            "tiny": 1e-15 * c["b"],
            "offset": 1e9 + c["b"],
        }

    found = cf.sensitivity(model, UNITS, trials=128, **QUIET).summary
    assert (found["constant"], list(found["first"])) == (["drop", "drift"], ["tiny", "offset"])
    assert cf.uq(model, UNITS, trials=64, **QUIET).summary["stats"]["drift"]["std"] == 0
    assert cf.surrogate(model, UNITS, trials=20, **QUIET).summary["validation"]["drop"]["r2"] == 1


def test_a_chance_is_never_rounded_to_certainty():
    limits = ["y < 2", "y > 2"]
    text = str(cf.uq(lambda c: {"y": c["a"] * c["b"]}, UNITS, limits=limits, trials=64, **QUIET))
    assert re.search(r"y < 2 +over 9\d\.\d+%", text)
    assert re.search(r"y > 2 +under \d\.\d+%", text)


def test_a_surrogate_takes_the_scale_that_validates_best():
    def model(c):
        return {"life": np.exp(10 * c["a"] - c["b"] ** 2), "line": 0.01 + c["a"] + c["b"]}

    fit = cf.surrogate(model, UNITS, trials=40, **QUIET)
    assert [figures.get("scale") for figures in fit.summary["validation"].values()] == ["log", None]
    points = dict(zip("ab", np.random.default_rng(0).uniform(0.05, 0.95, (2, 200)), strict=True))
    assert fit.predict(points)["life"] == pytest.approx(model(points)["life"], rel=0.01)


def test_a_surrogate_knows_a_query_that_is_far_from_its_data_inside_the_ranges():
    laws = UNITS | dict.fromkeys("cdef", cf.uniform(0, 1))
    tied = cf.uq(
        lambda c: sum(c.values()), laws, correlation=[["a", "b", 0.995]], trials=128, **QUIET
    )
    fit = cf.surrogate(data=tied, **QUIET)
    middle = dict.fromkeys(laws, 0.5)
    fit.predict(middle | {"a": 0.2, "b": 0.2, "c": 0.95})
    with pytest.warns(UserWarning, match="far from all"):
        fit.predict(middle | {"a": 0.1, "b": 0.9})
