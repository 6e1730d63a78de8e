"""`robust` with a chance, and with several objectives."""

import math

import pytest
from scipy import special

import chronofleet as cf


def bar(c):
    return {"mass": c["area"], "stress": c["load"] / c["area"], "sag": 1 / c["area"]}


def design(area=(0.5, 8), **options):
    usual = {
        "uncertain": {"load": cf.lognormal(0, 0.3)},
        "limits": ["stress < 1"],
        "progress": False,
    }
    return cf.robust(bar, {"area": cf.uniform(*area)}, **usual | options)


def failing(params):
    return special.ndtr(-math.log(params["area"]) / 0.3)


@pytest.mark.parametrize("chance", [0.9, 0.9999])
def test_the_lightest_design_meets_its_chance_despite_a_long_tail(chance):
    result = design(objective="mass", chance=chance)
    assert failing(result.best.params) <= 1 - chance
    assert result.best.objective < 1.06 * math.exp(0.3 * special.ndtri(chance))
    check = result.summary["check"]
    assert (
        chance <= check["chance_ci"][0] <= 1 - failing(result.best.params) <= check["chance_ci"][1]
    )
    assert result.summary["warnings"] == []
    table = result.to_pandas()
    assert table.stage[check["trials"][0]] == "check"
    assert table.area[check["trials"][0]] == result.best.params["area"]
    assert cf.load(result.dir).summary == result.summary


def test_a_design_that_fails_its_check_is_no_winner():
    result = design(area=(0.5, 2.3), objective="mass", chance=0.9995, trials=3000)
    assert result.best is None
    assert "No design was confirmed" in result.summary["warnings"][0]


def test_the_search_goes_on_after_a_leader_has_failed_in_a_tail_that_no_ensemble_saw():
    def buckling(c):
        return {"mass": c["area"], "stress": (c["load"] + 4 * max(c["load"] - 2.5, 0)) / c["area"]}

    options = {"objective": "mass", "limits": ["stress < 1"], "chance": 0.999, "progress": False}
    laws = {"load": cf.normal(0, 1)}
    result = cf.robust(buckling, {"area": cf.uniform(1, 9)}, uncertain=laws, trials=8000, **options)
    assert 0 <= result.best.objective - (5 * special.ndtri(0.999) - 10) < 1
    table = result.to_pandas()
    assert table.area[table.stage == "check"].iloc[0] < 4


def test_each_member_of_a_front_is_confirmed():
    result = design(objectives={"mass": "min", "sag": "min"}, chance=0.99, trials=6000)
    areas = [member.params["area"] for member in result.pareto]
    assert len(areas) >= 6
    assert all(failing(member.params) <= 0.01 for member in result.pareto)
    assert all(member.check["chance_ci"][0] >= 0.99 for member in result.pareto)
    assert min(areas) < 2.6
    assert max(areas) > 7
    assert "Pareto front" in str(result)


def test_a_front_takes_the_metric_of_each_objective():
    result = design(
        objectives={"mass": "min", "stress": "min"}, limits=[], metric="p90", trials=1000
    )
    assert len(result.pareto) > 10
    for member in result.pareto:
        exact = math.exp(0.3 * special.ndtri(0.9)) / member.params["area"]
        assert member.objectives["stress"] == pytest.approx(exact, rel=0.08)


def test_an_objective_that_no_condition_changes_is_not_said_to_do_worse():
    for seed in range(3):
        warnings = design(objective="mass", trials=120, seed=seed, reproducible=True).summary[
            "warnings"
        ]
        assert not any("does worse" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chance": 99}, "robust.chance"),
        ({"chance": 0.9, "limits": []}, "no 'limits'"),
        ({"chance": 0.9, "trials": 300}, "robust.trials"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(cf.InputError, match=message):
        design(objective="mass", **options)
