"""Fits whose valley is narrow, or far longer in some directions than in others."""

import numpy as np
import pytest

import chronofleet as cf

TIMES = np.arange(5, 30, 0.1)
DETUNING = np.linspace(-10, 10, 300)


def test_the_descent_begins_at_the_start():
    def model(c):
        return {"y": c["a"] * np.exp(-TIMES / c["tau"])}

    space = {"a": cf.uniform(0, 10), "tau": cf.uniform(1, 50)}
    options = {"targets": model({"a": 3, "tau": 9}), "start": [{"a": 2.5, "tau": 11}]}
    result = cf.estimate(model, space, trials=300, workers=1, **options)
    assert min(trial.objective for trial in result.trials[:10]) < 1e-6


def test_a_frequency_is_found():
    def wave(c):
        return {"y": c["size"] * np.cos(c["w"] * TIMES + c["phase"]) + c["zero"]}

    space = {
        "size": cf.uniform(0, 3),
        "w": cf.uniform(5, 7),
        "phase": cf.uniform(0, 2 * np.pi),
        "zero": cf.uniform(-1, 1),
    }
    found = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        truth = {"size": 1, "w": 5.7, "phase": random.uniform(0, 6), "zero": 0.3}
        y = wave(truth)["y"] + random.normal(0, 0.05, TIMES.size)
        found.append(cf.estimate(wave, space, targets={"y": y}, seed=seed, workers=1).best)
    assert sum(abs(best.params["w"] - 5.7) < 0.005 for best in found) >= 5


def faint_resonance(c):
    z = c["gain"] * np.exp(1j * c["phase"]) * (1 - 3e-4 / (1 + 1j * DETUNING / c["width"]))
    return {"y": np.r_[z.real, z.imag]}


@pytest.mark.parametrize("trials", [14, 18, 24, 30, 80])
def test_a_weak_parameter_is_never_called_dead(trials):
    space = {"gain": cf.uniform(0.4, 1.2), "phase": cf.uniform(-3, 3), "width": cf.uniform(0.3, 3)}
    y = faint_resonance({"gain": 0.8, "phase": 2.3, "width": 1})["y"]
    y += np.random.default_rng(0).normal(0, 1e-5, y.size)
    result = cf.estimate(
        faint_resonance, space, targets={"y": y}, sigma=1e-5, trials=trials, reproducible=True
    )
    assert not any("say nothing" in warning for warning in result.summary["warnings"])
    if trials == 80:
        assert result.summary["identifiable"]
        assert result.best.params["width"] == pytest.approx(1, abs=0.05)
