import math
import random
import re
import tomllib
from pathlib import Path

import pytest

from harness import (
    ROOT,
    cli,
    evaluate,
    run,
    summary,
    trials,
)

EXAMPLE = ROOT / "examples/lander/recover.toml"
FITTED = ("peak_accel", "energy_absorbed", "stroke", "pad_slide")
LOSSES = ("energy_absorbed", "energy_friction", "energy_impact", "energy_damping")


@pytest.mark.quick
@pytest.mark.parametrize("speed", [1, 2, 3])
def test_a_straight_crush_matches_the_closed_form(speed):
    mass, force, gravity = 825, 4 * 6000, 1.62
    rigid = {"beta": 0, "alpha2": 0, "friction": 0, "stiffness": 1e8, "damping": 0, "step": 1e-4}
    outputs = evaluate("lander", fy=6000, speed=speed, duration=0.15, **rigid)
    # The struts' 0.06 mm of spring and one step's travel are each under 0.5% of the stroke.
    assert outputs["stroke"] == pytest.approx(
        mass * speed**2 / 2 / (force - mass * gravity), rel=0.005
    )
    assert outputs["energy_impact"] == pytest.approx(4 * 5 * speed**2 / 2, rel=0.05)


@pytest.mark.parametrize(
    "conditions", [{}, {"side_speed": 1, "slope": 0.15, "heading": 0.3, "duration": 1.5}]
)
def test_the_energy_adds_up(conditions):
    outputs = evaluate("lander", **conditions)
    assert sum(outputs[name] for name in LOSSES) == pytest.approx(outputs["energy_lost"], rel=0.02)


def test_it_converges_as_the_step_halves():
    runs = [evaluate("lander", step=step) for step in (1e-3, 5e-4, 2.5e-4, 1e-4 / 2)]
    for name in FITTED:
        errors = [abs(outputs[name] / runs[-1][name] - 1) for outputs in runs[:-1]]
        assert errors[0] < 0.005
        # First order: two halvings leave a quarter, and we allow half.
        assert errors[2] < max(errors[0] / 2, 1e-4)


def test_it_comes_to_rest_on_a_gentle_slope_and_slides_down_a_steep_one():
    gentle = evaluate("lander", slope=0.1, friction=0.6, speed=0.3, fy=15000, duration=8)
    assert gentle["tilt_history"][-1] == pytest.approx(0.1, abs=0.005)
    steep = evaluate("lander", slope=0.2, friction=0, speed=0, duration=8)
    # The closed form is for the centre of mass, which leans 0.24 m past the pads as it settles.
    assert steep["pad_slide"] == pytest.approx(1.62 * math.sin(0.2) * 8**2 / 2, abs=0.3)


def test_runs_are_identical_in_one_worker():
    run("lander", {"side_speed": 1, "slope": 0.1}, "--workers", 1, doe={"cases": [{}] * 10})
    assert all(trial["outputs"] == trials()[0]["outputs"] for trial in trials())


def test_degrees_and_an_unstable_step_are_caught():
    assert "radians" in cli("eval", "lander", "beta=25", expect=1).stderr
    assert "unstable" in cli("eval", "lander", "stiffness=1e8", expect=1).stderr


def example_truth():
    (assignments,) = re.findall(r"chronofleet eval lander (.*)", EXAMPLE.read_text())
    return {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", assignments)}


def test_the_example_targets_come_from_its_documented_command():
    outputs = evaluate("lander", **example_truth())
    assert tomllib.loads(EXAMPLE.read_text())["estimate"]["targets"] == pytest.approx(
        {name: outputs[name] for name in FITTED}, rel=1e-4
    )


@pytest.mark.parametrize("workers", [1, 2, 64])
def test_the_example_recovers_all_three(workers):
    cli("run", EXAMPLE, "--out", "out", "--workers", workers)
    assert summary()["best"]["params"] == pytest.approx(example_truth(), rel=0.01)
    assert summary()["identifiable"] is True
    assert len(trials()) <= 50


def test_random_truths_are_recovered():
    study = tomllib.loads(EXAMPLE.read_text())
    chance = random.Random(0)
    recovered = 0
    for number in range(20):
        truth = {name: chance.uniform(*law["uniform"]) for name, law in study["parameters"].items()}
        outputs = evaluate("lander", **truth)
        options = study["estimate"] | {"targets": {name: outputs[name] for name in FITTED}}
        result = run("lander", study["parameters"], "--reproducible", out=number, estimate=options)
        recovered += result["best"]["params"] == pytest.approx(truth, rel=0.01)
    assert recovered >= 19


def test_two_outputs_match_but_do_not_identify():
    file = EXAMPLE.with_name("two-outputs.toml")
    text = cli("run", file, "--out", "out").stdout
    targets = tomllib.loads(file.read_text())["estimate"]["targets"]
    assert {name: summary()["best"]["outputs"][name] for name in targets} == pytest.approx(
        targets, rel=1e-3
    )
    assert summary()["identifiable"] is False
    assert re.search("2 target.* 3 unknowns", text)
    assert re.search("beta.* alpha2.* fy apart", text)


def test_the_design_example_ends_inside_its_ranges():
    file = EXAMPLE.with_name("design.toml")
    bests = []
    for seed in range(1, 5):  # One search may settle in a pocket on a bound.
        Path("design.toml").write_text(file.read_text().replace("seed = 1", f"seed = {seed}"))
        cli("run", "design.toml", "--out", f"out{seed}", "--reproducible")
        bests.append(summary(f"out{seed}")["best"])
    best = min(bests, key=lambda each: each["objective"])
    for name, law in tomllib.loads(file.read_text())["parameters"].items():
        if isinstance(law, dict):
            low, high = law["uniform"]
            assert 0.02 < (best["params"][name] - low) / (high - low) < 0.98
