"""The column, and the lander and the quadruped on soil. Coarse, so that they are quick."""

import json
import math
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

import chronofleet as cf
from harness import evaluate

COARSE = {"spacing": 0.005, "frame_rate": 0}


def test_the_pile_holds_the_columns_soil_and_its_files_show_it():
    result = cf.doe("column", {"spacing": 0.004, "frame_rate": 20}, out="out", progress=False)
    pile = result.trials[0].outputs
    volume = np.trapezoid(2 * np.pi * pile["radius"] * pile["profile"], pile["radius"])
    assert volume / (0.04 * 0.04 * 0.08) == pytest.approx(1, abs=0.08)
    # The laboratory law for a round column of the same section, which coarse soil falls short of.
    radius = 0.04 / math.sqrt(math.pi)
    assert pile["runout"] == pytest.approx(radius * (1 + 1.6 * math.sqrt(0.08 / radius)), rel=0.15)
    assert 0 < math.tan(pile["repose_angle"]) < 0.58 and pile["rest_time"] < 0.6

    frames = sorted(Path("out/trials/0").glob("soil_*.ply"))
    assert len(frames) == math.floor(20 * pile["rest_time"] + 0.03) + 1
    header, body = frames[0].read_bytes().split(b"end_header\n")
    points = np.frombuffer(body, "<f4").reshape(-1, header.count(b"property float"))
    assert b"element vertex 2000\n" in header and len(points) == 2000
    assert points[:, 7] == pytest.approx(1650 * 9.81 * (0.08 - points[:, 2]), rel=1e-3)
    listed = json.loads(Path("out/trials/0/soil.vtk.series").read_text())["files"]
    assert [each["time"] for each in listed] == [i / 20 for i in range(len(frames))]
    vtk = Path("out/trials/0", listed[2]["name"]).read_bytes()
    points = np.frombuffer(frames[2].read_bytes()[-32 * 2000 :], "<f4").reshape(-1, 8)
    for title, values in {
        b"POINTS 2000 float": points[:, :3].astype(">f4"),
        b"VERTICES 1 2001": np.array([2000, *range(2000)], ">i4"),
        b"VECTORS velocity float": points[:, 3:6].astype(">f4"),
        b"SCALARS pressure float\nLOOKUP_TABLE default": points[:, 7].astype(">f4"),
    }.items():
        assert title + b"\n" + values.tobytes() + b"\n" in vtk
    picture = np.asarray(Image.open("out/trials/0/collapse.png").convert("L"))
    tops = [np.flatnonzero((panel < 240).any(axis=1))[0] for panel in np.hsplit(picture, 3)]
    assert tops[0] < tops[1] <= tops[2] + 2


def test_friction_shortens_the_runout_and_density_alone_hardly_matters():
    base, rough, heavy = (
        evaluate("column", **COARSE, **change) for change in ({}, {"mu_s": 1.1}, {"rho": 1780})
    )
    assert rough["runout"] < 0.85 * base["runout"] and rough["height"] > base["height"]
    assert heavy["runout"] == pytest.approx(base["runout"], rel=0.03)


@pytest.mark.parametrize("rheology", ["mcc", "mu_i"])
def test_poissons_ratio_does_not_change_the_runout(rheology):
    low, high = (evaluate("column", **COARSE, rheology=rheology, nu=nu) for nu in (0.2, 0.45))
    assert high["runout"] == pytest.approx(low["runout"], rel=0.06)  # Runs scatter by 3%.


@pytest.mark.parametrize(
    "corner",
    [
        {"mu_s": 1.2, "lambda": 0.0201, "kappa": 0.02, "E": 5e5, "nu": 0.45},
        {"mu_s": 0.4, "lambda": 0.1, "kappa": 0.005, "E": 5e5, "nu": 0.2},
        {"mu_s": 1.2, "lambda": 0.02, "kappa": 0.005, "E": 5e6, "nu": 0.2},
    ],
)
def test_the_corners_of_the_study_come_to_rest(corner):
    pile = evaluate("column", **COARSE, **corner)
    assert 0.035 < pile["runout"] < 0.15 and pile["rest_time"] < 1


def test_the_model_itself_rejects_what_is_not_soil_or_does_not_fit():
    cases = [{"kappa": 0.03, "lambda": 0.03}, {"spacing": 1e-5}]
    inadmissible, huge = cf.doe("column", cases=cases, progress=False).trials
    assert inadmissible.status == huge.status == "rejected"
    assert "must be below lambda" in inadmissible.error and "1.28e+11 particles" in huge.error


def test_a_column_whose_result_would_mean_nothing_is_rejected():
    cases = [{"spacing": 0.011}, {"column_height": 0.005}, {"E": 3000}, {"mu_2": 2}]
    words = ["0.01 or less", "4 particles", "too soft", "mu_2: "]
    for trial, cause in zip(
        cf.doe("column", cases=cases, progress=False).trials, words, strict=True
    ):
        assert trial.status == "rejected" and cause in trial.error


def test_softer_soil_takes_more_of_the_landers_energy_and_lowers_its_peak():
    common = {"terrain": "soil", "fy": 15000, "pad_diameter": 0.5, "duration": 0.4}
    firm, soft = (evaluate("lander", **common, soil_ocr=ocr) for ocr in (100, 1))
    assert soft["sinkage"] > 2 * firm["sinkage"] > 0
    assert soft["peak_accel"] < 0.9 * firm["peak_accel"]
    for run in (firm, soft):
        parts = run["energy_soil"] + run["energy_absorbed"] + run["energy_damping"]
        assert parts == pytest.approx(run["energy_lost"], rel=0.05)


def test_the_lander_sinks_into_a_height_field_by_the_work_that_it_does():
    run = evaluate(
        "lander", terrain="scm", soil_k_c=0, soil_mu_s=0.1, soil_cohesion=0, duration=0.1
    )
    pressing = 4 * 8.2e5 * math.pi * 0.3**2 * run["sinkage"] ** 2 / 2
    sliding = 0.1 * 4 * 8.2e5 * math.pi * 0.3**2 * run["sinkage"] * run["pad_slide"]  # At most.
    assert 0.97 * pressing < run["energy_soil"] < 1.03 * pressing + sliding


def test_a_quadruped_that_flails_on_the_height_field_raises_no_error():
    actions = np.random.default_rng(0).uniform(-3, 3, (600, 8, 12)).astype(np.float32)
    with cf.make_vec("chronofleet/Quadruped-v0", 8, parameters={"terrain": "scm"}) as envs:
        envs.reset(seed=0)
        assert all(np.isfinite(envs.step(action)[0]).all() for action in actions)


def test_the_floor_stops_the_quadrupeds_feet():
    parameters = {"terrain": "soil", "soil_cohesion": 0, "max_tilt": 1}
    with gymnasium.make("chronofleet/Quadruped-v0", parameters=parameters) as env:
        env.reset(seed=0)
        depths = [env.step(np.zeros(12, np.float32))[-1]["sinkage"] for _ in range(15)]
    assert 0.09 < max(depths) < 0.102


@pytest.mark.parametrize("terrain", ["soil", "scm"])
def test_the_quadruped_stands_in_soil_that_it_dents_and_a_reset_smooths(terrain):
    with gymnasium.make("chronofleet/Quadruped-v0", parameters={"terrain": terrain}) as env:
        episodes = []
        for _ in range(2):
            env.reset(seed=1)
            episodes.append([env.step(np.zeros(12, np.float32)) for _ in range(40)])
    assert all(np.array_equal(a[0], b[0]) for a, b in zip(*episodes, strict=True))
    infos = [step[-1] for step in episodes[0][20:]]
    assert np.mean([info["foot_force"] for info in infos]) == pytest.approx(15.02 * 9.81, rel=0.1)
    assert 0.002 < infos[-1]["sinkage"] < 0.05
