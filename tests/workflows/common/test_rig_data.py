"""Fits to data as a rig gives them: correlated noise, outliers, a late clock, any abscissa."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import chronofleet as cf

T = np.linspace(0, 3, 400)
SPACE = {"a": cf.uniform(0.2, 3), "c": cf.uniform(0.1, 2)}
WORKFLOWS = pytest.mark.parametrize("workflow", ["estimate", "calibrate"])


def ring(t, a=1.0, c=0.5):
    return a * np.exp(-c * t) * np.sin(8 * t)


def model(config):
    return {"time": T, "y": ring(T, **config)}


def white(sigma, size=T.size, seed=0):
    return np.random.default_rng(seed).normal(0, sigma, size)


def first_order(sigma, rho, size=T.size, seed=0):
    response = np.sqrt(1 - rho**2) * rho ** np.arange(300)
    return np.convolve(white(sigma, size + 299, seed), response, "valid")


def least_squares(*arguments, **options):
    # Not at the top, where every worker would wait for it.
    import scipy.optimize

    return scipy.optimize.least_squares(*arguments, **options)


def fit(workflow, simulate=model, space=SPACE, **options):
    """The summary, with each parameter's estimate and error under "found"."""
    if workflow == "calibrate":
        options.setdefault("trials", 700)
    summary = getattr(cf, workflow)(simulate, space, workers=1, progress=False, **options).summary
    if workflow == "estimate":
        found = {k: (summary["best"]["params"][k], e) for k, e in summary["stderr"].items()}
    else:
        found = {k: (own["mean"], own["std"]) for k, own in summary["posterior"].items()}
    return summary | {"found": found}


def holds(summary, **truth):
    return all(
        abs(summary["found"][k][0] - x) < 3.5 * summary["found"][k][1] for k, x in truth.items()
    )


def save(name, header, *columns):
    np.savetxt(name, np.column_stack(columns), delimiter=",", header=header, comments="")
    return name


@WORKFLOWS
@pytest.mark.parametrize("sigma", [0.02, None])
def test_errors_allow_for_correlated_noise(workflow, sigma):
    targets = {"time": T, "y": ring(T) + first_order(0.02, 0.85)}
    summary = fit(workflow, targets=targets, sigma=sigma)
    jacobian = np.c_[ring(T), -T * ring(T)]
    covariance = 0.02**2 * 0.85 ** abs(np.subtract.outer(range(T.size), range(T.size)))
    exact = np.sqrt(np.linalg.inv(jacobian.T @ np.linalg.solve(covariance, jacobian))[0, 0])
    # Independent noise would give 0.3 of it.
    assert 0.65 < summary["found"]["a"][1] / exact < 1.6
    assert summary["noise_model"]["y"]["autocorrelation"] == pytest.approx(0.85, abs=0.07)
    assert summary["warnings"] == []


@WORKFLOWS
def test_errors_allow_for_a_drift_that_does_not_show_from_row_to_row(workflow):
    def settling(config):
        return {"time": T, "y": config["a"] + np.exp(-8 * config["c"] * T)}

    # A fifth of the noise, in the two slowest waves that the model cannot follow.
    drift = 0.004 * (np.cos(2 * np.pi * T / 3) - np.cos(np.pi * T))
    clean = settling({"a": 1, "c": 0.5})["y"] + white(0.02)
    steady, drifting = (
        fit(workflow, settling, targets={"time": T, "y": y}) for y in (clean, clean + drift)
    )
    assert drifting["noise_model"]["y"]["order"] == 0
    assert drifting["found"]["a"][1] > 2 * steady["found"]["a"][1]
    assert steady["found"]["a"][1] == pytest.approx(0.02 / np.sqrt(T.size), rel=0.25)
    assert [len(summary["warnings"]) for summary in (steady, drifting)] == [0, 1]


def test_independent_noise_can_be_insisted_on():
    targets = {"time": T, "y": ring(T) + first_order(0.02, 0.9)}
    summary = fit("estimate", targets=targets, sigma=0.02, noise_model="independent")
    jacobian = np.c_[ring(T), -T * ring(T)] / 0.02
    assert summary["stderr"]["a"] == pytest.approx(
        np.sqrt(np.linalg.inv(jacobian.T @ jacobian)[0, 0]), rel=0.05
    )
    assert "taken to be independent" in summary["warnings"][0]


def test_whitening_gains_where_the_signal_has_an_edge():
    edge = (T > 1.5) * 1.0
    y = 0.7 * edge + 0.2 + first_order(0.05, 0.95)
    summary = fit(
        "estimate",
        lambda c: {"time": T, "y": c["a"] * edge + c["c"]},
        targets={"time": T, "y": y},
    )
    design = np.c_[edge, np.ones(T.size)]
    weighted = np.linalg.solve(0.95 ** abs(np.subtract.outer(range(400), range(400))), design)
    best = np.linalg.solve(weighted.T @ design, weighted.T @ y)
    value, error = summary["found"]["a"]
    assert abs(value - best[0]) < 0.3 * error
    assert error < 0.022  # The plain fit has 0.03, and the whitened one 0.014.


@WORKFLOWS
def test_a_term_that_the_model_lacks_is_not_called_noise(workflow):
    summary = fit(workflow, targets={"time": T, "y": ring(T) + 0.05 * np.sin(20 * T) + white(0.01)})
    assert any("fault of the model" in warning for warning in summary["warnings"])
    assert summary.get("identifiable") is None


@pytest.mark.parametrize("single", [False, True])
def test_an_outputs_unit_does_not_change_the_fit(single):
    def answer(scale):
        def both(c):
            z = scale * c["a"] * np.exp(-c["c"] * T)
            return {"time": T, "y": ring(T, **c), "z": z[100] if single else z}

        z = scale * (np.exp(-0.5 * T) + white(0.1, seed=1))
        targets = {"time": T, "y": ring(T) + white(0.01), "z": z[100] if single else z}
        return fit("estimate", both, targets=targets)["found"]["a"]

    assert answer(1e6) == pytest.approx(answer(1e-3), rel=1e-3)


@WORKFLOWS
def test_what_is_no_measurement_is_set_aside_and_named(workflow):
    y = ring(T) + white(0.01)
    y[[0, 50, 51, 200]] = [9.9e37, 0.9, -0.8, y[200] + 0.15]
    y[300:312] = -999
    summary = fit(workflow, data=save("rig.csv", "time,y", T, y))
    rows = [0, 50, 51, 200, *range(300, 312)]
    assert [(one["file"], one["line"]) for one in summary["outliers"]] == [
        ("rig.csv", row + 2) for row in rows
    ]
    assert "rig.csv:2 (y = 9.9e+37)" in summary["warnings"][0]
    assert holds(summary, a=1, c=0.5)
    assert summary["found"]["a"][1] < 0.003


def test_outliers_can_be_kept():
    y = 2 * T + white(0.01)
    y[100] = 50
    summary = fit(
        "estimate",
        lambda c: {"time": T, "y": c["a"] * T},
        {"a": cf.uniform(0, 5)},
        targets={"time": T, "y": y},
        keep_outliers=True,
    )
    assert summary["found"]["a"][0] == pytest.approx(T @ y / (T @ T), rel=1e-6)
    assert [(one["index"], one["set_aside"]) for one in summary["outliers"]] == [(100, False)]


@pytest.mark.parametrize("height", [cf.uniform(0, 300), cf.loguniform(1e-2, 1e3)])
def test_a_real_impact_is_fitted_beside_a_false_one(height):
    impact = np.arange(T.size) == 120
    y = ring(T) + 80 * impact + white(0.01)
    y[300] = 90
    summary = fit(
        "estimate",
        lambda c: {"time": T, "y": ring(T, c["a"]) + c["height"] * impact},
        {"a": SPACE["a"], "height": height},
        targets={"time": T, "y": y},
    )
    assert [one["index"] for one in summary["outliers"]] == [300]
    assert summary["found"]["height"][0] == pytest.approx(80, abs=0.05)


@pytest.mark.parametrize("loss", ["linear", "huber", "soft_l1", "cauchy"])
def test_a_spike_beside_an_impact_is_not_part_of_it(loss):
    pulse = 500 * np.maximum(1 - ((np.arange(T.size) - 200) / 4) ** 2, 0)
    y = ring(T) + pulse + white(0.05)
    y[[199, 205]] += [280, -999]
    summary = fit(
        "estimate",
        lambda c: {"time": T, "y": ring(T, c=c["c"]) + c["a"] * pulse},
        targets={"time": T, "y": y},
        loss=loss,
    )
    assert [one["index"] for one in summary["outliers"]] == [199, 205]
    assert summary["identifiable"] and holds(summary, a=1, c=0.5)


@WORKFLOWS
def test_the_rows_of_a_saturated_sensor_are_set_aside(workflow):
    y = np.clip(ring(T, 2, 1) + white(0.01), -1, 1)
    summary = fit(workflow, targets={"time": T, "y": y})
    assert [one["index"] for one in summary["outliers"]] == list(np.flatnonzero(abs(y) == 1))
    assert holds(summary, a=2, c=1) and summary["found"]["a"][1] < 0.01


def test_a_true_plateau_in_exact_data_is_fitted():
    summary = fit(
        "estimate",
        lambda c: {"time": T, "y": np.minimum(c["a"] * np.sin(T), c["c"])},
        targets={"time": T, "y": np.minimum(np.sin(T), 0.5)},
    )
    assert summary["outliers"] == []
    assert [summary["found"][k][0] for k in "ac"] == pytest.approx([1, 0.5], abs=1e-5)


@WORKFLOWS
def test_a_sigma_that_the_residuals_refute_gives_way(workflow):
    targets = {"time": T, "y": ring(T) + white(0.05)}
    refuted, right = (fit(workflow, targets=targets, sigma=s) for s in (0.01, 0.05))
    assert refuted["found"]["a"][1] == pytest.approx(right["found"]["a"][1], rel=0.2)
    assert any("sigma on average" in warning for warning in refuted["warnings"])


def test_rows_that_are_there_twice_count_once():
    y = ring(T) + white(0.02)
    once = fit("estimate", data=save("once.csv", "time,y", T, y))
    twice = fit("estimate", data=save("twice.csv", "time,y", np.tile(T, 2), np.tile(y, 2)))
    assert twice["found"]["a"] == pytest.approx(once["found"]["a"], rel=1e-3)
    assert "400 rows of 'y' are copies" in twice["warnings"][0]


@pytest.mark.parametrize("loss", ["huber", "soft_l1", "cauchy"])
def test_a_robust_loss_is_scipys(loss):
    y = ring(T) + 0.02 * np.random.default_rng(0).standard_t(3, T.size)
    summary = fit(
        "estimate", targets={"time": T, "y": y}, sigma=0.02, loss=loss, keep_outliers=True
    )
    peer = least_squares(lambda x: (ring(T, *x) - y) / 0.02, [1, 0.5], loss=loss, ftol=1e-12)
    assert [summary["found"][k][0] for k in "ac"] == pytest.approx(peer.x, abs=1e-4)
    assert summary["best"]["objective"] == pytest.approx(2 * peer.cost, rel=1e-5)


@WORKFLOWS
def test_a_shift_and_an_offset_come_with_their_errors(workflow):
    y = ring(T - 0.013) + 0.05 + white(0.01)
    summary = fit(
        workflow, targets={"time": T, "y": y}, sigma=0.01, time_shift=[-0.05, 0.05], offsets=["y"]
    )
    used = T > 0.016
    peer = least_squares(
        lambda x: (ring(T - x[2], *x[:2]) + x[3] - y)[used] / 0.01, [1, 0.5, 0.01, 0]
    )
    errors = np.sqrt(np.diag(np.linalg.inv(peer.jac.T @ peer.jac)))
    fitted = [summary["time_shift"], summary["offsets"]["y"]]
    found = [*summary["found"].values(), *((one["value"], one["stderr"]) for one in fitted)]
    for (value, error), right, right_error in zip(found, peer.x, errors, strict=True):
        assert abs(value - right) < 0.35 * right_error
        assert error == pytest.approx(right_error, rel=0.15)


@pytest.mark.parametrize("seed", range(20))
def test_a_shift_that_a_parameter_mimics_is_not_identifiable(seed):
    summary = fit(
        "estimate",
        lambda c: {"time": T, "y": c["a"] * np.exp(-c["c"] * T)},
        targets={"time": T, "y": np.exp(-0.5 * T) + white(0.01, seed=seed)},
        time_shift=[-0.2, 0.2],
    )
    assert summary["identifiable"] is not True


def test_a_shift_that_fits_a_period_later_too_is_not_identifiable():
    summary = fit(
        "estimate",
        targets={"time": T, "y": ring(T - 0.9) + white(0.01)},
        time_shift=[0, 1],
        window=[1, 3],
    )
    assert summary["identifiable"] is False


def test_a_shift_on_its_bound_is_said():
    y = ring(T - 0.03) + white(0.01)
    summary = fit("estimate", targets={"time": T, "y": y}, time_shift=[-0.01, 0.01])
    assert any("Widen 'time_shift'" in warning for warning in summary["warnings"])
    assert summary["identifiable"] is None


def test_each_experiment_has_its_own_shift_and_window():
    spoilt = np.where(T > 2, 0, ring(T + 0.02)) + white(0.01, seed=1)
    experiments = [
        {"name": "late", "targets": {"time": T, "y": ring(T - 0.01) + white(0.01)}, "window": []},
        {"name": "early", "targets": {"time": T, "y": spoilt}},
    ]
    summary = fit("estimate", experiments=experiments, time_shift=[-0.05, 0.05], window=[0, 2])
    assert summary["noise_model"]["late.y"]["values"] > 390
    shifts = {name: own["value"] for name, own in summary["time_shift"].items()}
    assert shifts == pytest.approx({"late": 0.01, "early": -0.02}, abs=1e-3)
    assert holds(summary, a=1, c=0.5)


def test_a_first_row_at_time_0_is_ordinary():
    summary = fit(
        "estimate",
        lambda c: {"time": T[1:], "y": ring(T[1:], **c)},
        targets={"time": T, "y": ring(T)},
    )
    assert summary["found"]["a"][0] == pytest.approx(1, abs=1e-6)
    assert summary["warnings"] == []


def stress(strain, a, c):
    return strain / (0.01 / a + strain / (10 * c))


@WORKFLOWS
@pytest.mark.parametrize("grid", [np.linspace(0, 0.2, 60), 0.2 * np.linspace(0, 1, 60) ** 2])
def test_the_array_that_no_parameter_changes_is_the_abscissa(workflow, grid):
    lab = 0.2 * np.linspace(0, 1, 60) ** 1.5
    data = save("test.csv", "stress,strain (%)", stress(lab, 1, 0.5) + white(0.01, 60), 100 * lab)
    summary = fit(
        workflow,
        lambda c: {"stress": stress(grid, **c), "strain": grid},
        data=data,
        sigma={"stress": 0.01},
        units={"strain": "1"},
    )
    assert holds(summary, a=1, c=0.5)
    assert list(summary["noise_model"]) == ["stress"]
    assert summary["counts"]["failed"] == 0


def test_along_names_an_abscissa_that_the_parameters_change():
    def pulled(c):
        strain = 0.1 * T * (1 + c["a"])
        return {"time": T, "strain": strain, "stress": stress(strain, **c)}

    lab = np.linspace(0, 0.2, 50)
    targets = {"strain": lab, "stress": stress(lab, 1, 0.5)}
    found = fit("estimate", pulled, targets=targets, along="strain")["found"]
    assert [found["a"][0], found["c"][0]] == pytest.approx([1, 0.5], rel=1e-4)
    with pytest.raises(cf.InputError, match="Did you mean 'strain'"):
        fit("estimate", pulled, targets={"strian": lab, "stress": lab}, along="strian")


def test_bands_and_surrogates_lie_along_it_too():
    def pulled(c):
        strain = np.linspace(0, 1 + c["k"], 30)
        return {"strain": strain, "stress": 3 * strain}

    options = {"along": "strain", "trials": 16, "progress": False}
    band = cf.uq(pulled, {"k": cf.uniform(0, 1)}, **options).summary["bands"]["stress"]
    assert band["along"] == "strain"
    assert band["mean"] == pytest.approx(3 * np.array(band["time"]))
    stand_in = cf.surrogate(pulled, {"k": cf.uniform(0, 1)}, **options)
    assert stand_in.predict({"k": 0.1})["stress"] == pytest.approx(
        stand_in.predict({"k": 0.9})["stress"]
    )


@WORKFLOWS
def test_a_surrogates_error_enters_the_error_bars(workflow):
    space = {"a": cf.uniform(0.2, 3), "c": cf.uniform(0.1, 6)}
    stand_in = cf.surrogate(model, space, trials=8, progress=False)
    targets = {"time": T, "y": ring(T) + white(1e-4)}
    summary = fit(workflow, stand_in, space, targets=targets, sigma=1e-4)
    assert holds(summary, a=1, c=0.5)
    assert any("surrogate's own error" in warning for warning in summary["warnings"])


@WORKFLOWS
def test_a_surrogate_whose_error_cannot_be_followed_is_refused(workflow):
    stand_in = cf.surrogate(lambda c: {"y": c["a"] + c["c"]}, SPACE, trials=8, progress=False)
    with pytest.raises(cf.InputError, match="it calls a surrogate"):
        fit(workflow, lambda c: stand_in.predict(c), targets={"y": 2}, sigma=0.1)
    with pytest.raises(cf.InputError, match=r"misfit.*surrogate's error"):
        fit("calibrate", stand_in, misfit="(y - 2)^2")


def test_a_surrogate_is_refused_whichever_trial_first_calls_it():
    stand_in = cf.surrogate(lambda c: {"y": c["a"] + c["c"]}, SPACE, trials=8, progress=False)

    def late(c, trial):
        return {"y": 2.0} if trial.number == 0 else stand_in.predict(c)

    with pytest.raises(cf.InputError, match="it calls a surrogate"):
        fit("calibrate", late, misfit="(y - 2)^2")


def test_a_surrogate_that_is_replaced_brings_its_own_error():
    def trained(trials):
        cf.surrogate(model, SPACE, trials=trials, out=str(trials), progress=False)
        shutil.copy(f"{trials}/surrogate.json", "stand-in.json")

    trained(60)
    options = {"targets": {"time": T, "y": ring(T) + white(1e-3)}, "sigma": 1e-3}
    before = fit("estimate", "surrogate:stand-in.json", out="fit", trials=30, **options)
    trained(6)
    after = cf.resume("fit", trials=60, accept_model_change=True, progress=False).summary
    assert after["stderr"]["a"] > 3 * before["stderr"]["a"]


def test_a_long_record_is_fitted_as_exactly_as_a_short_one():
    t = np.linspace(0, 3, 50_000)
    design = np.c_[np.sin(9000 * t), t]
    y = design @ [1, 0.5] + white(0.5, t.size)
    summary = fit(
        "estimate",
        lambda c: {"time": t, "y": design @ [c["a"], c["c"]]},
        targets={"time": t, "y": y},
        sigma=0.5,
    )
    errors = 0.5 * np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    for k, name in enumerate("ac"):
        assert abs(summary["found"][name][0] - np.linalg.lstsq(design, y)[0][k]) < 0.05 * errors[k]
        assert summary["found"][name][1] == pytest.approx(errors[k], rel=1e-3)
    assert summary["identifiable"]


@WORKFLOWS
def test_a_fit_that_is_resumed_or_loaded_comes_out_the_same(workflow):
    y = ring(T - 0.01) + first_order(0.02, 0.8)
    y[[30, 200]] = [-999, 1.5]
    options = {"targets": {"time": T, "y": y}, "time_shift": [-0.03, 0.03], "reproducible": True}
    whole = fit(workflow, out="whole", **options)
    Path("whole/summary.json").unlink()
    again = cf.resume("whole", progress=False).summary
    assert all(
        again[key] == whole[key] for key in ("best", "outliers", "time_shift", "noise_model")
    )

    def interrupt(trial):
        if trial.number == whole["trials"] // 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(workflow, out="broken", _ended=interrupt, **options)
    resumed = cf.resume("broken", progress=False).summary
    assert (resumed["best"], resumed["time_shift"]) == (whole["best"], whole["time_shift"])
