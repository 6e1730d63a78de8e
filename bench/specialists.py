"""`optimize` and `estimate` against the strongest peer at each job.

Arguments choose parts: "short", "long", "valleys" or "fits". With none, all run.
"""

import contextlib
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy.optimize import minimize

import chronofleet as cf
from fit_problems import Fit, more_wild, nist
from problems import Vector
from tables import print_table

# The defaults were chosen on instances 1 to 4, and for the valleys on 1 to 10.
INSTANCES = (11, 12, 13)
GROUPS = {
    "separable": range(1, 6),
    "moderate": range(6, 10),
    "ill-conditioned": range(10, 15),
    "many valleys, with a trend": range(15, 20),
    "many valleys, without": range(20, 25),
}
PRECISION = 1e-8

Function = Callable[[Vector], float]


def regret_of(function: int, instance: int, size: int) -> Function:
    import ioh

    problem = ioh.get_problem(function, instance, size)
    return lambda x: float(problem(np.clip(x, -5, 5)) - problem.optimum.y)


def ours(function: int, instance: int, size: int, runs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        result = cf.optimize(
            lambda config: regret_of(function, instance, size)(np.array(list(config.values()))),
            {f"x{i}": cf.uniform(-5, 5) for i in range(size)},
            trials=runs,
            workers=1,
            seed=instance,
            out=folder,
            progress=False,
        )
        assert result.best
        return max(result.best.objective, PRECISION)


def lq_cma(regret: Function, size: int, runs: int, seed: int) -> None:
    import cma

    options = {"verbose": -9, "seed": seed, "bounds": [-5, 5], "maxfevals": runs}
    cma.fmin_lq_surr2(regret, np.zeros(size), 2, options, restarts=9)


def cobyqa(regret: Function, size: int, runs: int, seed: int) -> None:
    options = {"maxfev": runs, "initial_tr_radius": 2, "final_tr_radius": 1e-9}
    minimize(regret, np.zeros(size), method="COBYQA", bounds=[(-5, 5)] * size, options=options)


def tpe(regret: Function, size: int, runs: int, seed: int) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(
        lambda trial: regret(np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(size)])),
        n_trials=runs,
    )


PEERS = {"lq-CMA-ES": lq_cma, "COBYQA": cobyqa, "Optuna's TPE": tpe}


class SpentError(Exception):
    pass


def theirs(peer: str, function: int, instance: int, size: int, runs: int) -> float:
    regret, seen = regret_of(function, instance, size), [np.inf]

    def counted(x: Vector) -> float:
        if len(seen) > runs or min(seen) < PRECISION:
            raise SpentError
        seen.append(regret(x))
        return seen[-1]

    with contextlib.suppress(SpentError):
        PEERS[peer](counted, size, runs, instance)
    return max(min(seen), PRECISION)


def score(ratios: Iterable[float]) -> str:
    """Wins, ties and losses. A tie is a regret within a factor of 1.5."""
    counts = Counter(0 if ratio < 1 / 1.5 else 2 if ratio > 1.5 else 1 for ratio in ratios)
    return "-".join(str(counts[kind]) for kind in range(3))


def bbob(size: int, runs: int, instances: tuple[int, ...]) -> None:
    peers = ["lq-CMA-ES", "COBYQA"]
    own = {(f, i): ours(f, i, size, runs) for f in range(1, 25) for i in instances}
    ratios = [{key: own[key] / theirs(peer, *key, size, runs) for key in own} for peer in peers]
    rows = [
        [name, *(score(each[f, i] for f in group for i in instances) for each in ratios)]
        for name, group in (GROUPS | {"all": range(1, 25)}).items()
    ]
    print_table([f"{size} parameters, {runs} runs", *peers], rows)
    plain, turned = (np.median([own[f, i] for i in instances]) for f in (2, 10))
    print(f"Median regret on the ellipsoid: {plain:.2g}, and {turned:.2g} once it is rotated.\n")


def valleys() -> None:
    rows = []
    for function, name in {
        16: "Weierstrass",
        20: "Schwefel",
        21: "101 peaks",
        22: "21 peaks",
    }.items():
        cases = [(function, i, size, 60) for size in (2, 3, 5) for i in range(11, 16)]
        rows.append([name, score(ours(*case) / theirs("Optuna's TPE", *case) for case in cases)])
    print_table(["2, 3 and 5 parameters, 60 runs", "Optuna's TPE"], rows)


def our_runs(fit: Fit, budget: int, workers: int = 1) -> float:
    names, residuals = [f"x{i}" for i in range(fit.start.size)], fit.residuals

    def model(config: dict[str, float]) -> dict[str, Any]:
        time.sleep(0.02 * (workers - 1))  # Or each would end before the next was chosen.
        return {"r": residuals(np.array([config[name] for name in names]))}

    with tempfile.TemporaryDirectory() as folder:
        result = cf.estimate(
            model,
            dict(zip(names, map(cf.uniform, fit.low.tolist(), fit.high.tolist()), strict=True)),
            targets={"r": np.zeros_like(residuals(fit.start))},
            start=[dict(zip(names, fit.start.tolist(), strict=True))],
            sigma=1,
            keep_outliers=True,
            noise_model="independent",
            trials=budget,
            workers=workers,
            out=folder,
            progress=False,
        )
        points = [np.array(list(trial.params.values())) for trial in result.trials]
    return fit.runs_to_solve(np.array([np.sum(residuals(x) ** 2) for x in points]))


def their_runs(fit: Fit, budget: int) -> float:
    import dfols

    squares = []

    def counted(x: Vector) -> Vector:
        squares.append(np.sum(fit.residuals(x) ** 2))
        return fit.residuals(x)

    options = {"scaling_within_bounds": True, "rhoend": 1e-10, "do_logging": False}
    dfols.solve(counted, fit.start, bounds=(fit.low, fit.high), maxfun=budget, **options)
    return fit.runs_to_solve(np.array(squares))


def median_ratio(above: Vector, below: Vector) -> str:
    both = np.isfinite(above + below)
    return f"{np.median(above[both] / below[both]):.2f}"


def fits() -> None:
    rows, missed = [], []
    for name, suite in (("Moré-Wild", more_wild()), ("NIST", nist())):
        for multiple in (10, 50):
            budgets = [multiple * (fit.start.size + 1) for fit in suite]
            own, peer = (np.array(list(map(f, suite, budgets))) for f in (our_runs, their_runs))
            solved = " / ".join(str(np.isfinite(runs).sum()) for runs in (own, peer))
            rows.append(
                [f"{name} ({len(suite)})", f"{multiple}(n+1)", solved, median_ratio(own, peer)]
            )
            if multiple == 10:
                paired = np.array(
                    [our_runs(fit, 2 * b, 2) for fit, b in zip(suite, budgets, strict=True)]
                )
                rows[-1].append(median_ratio(np.ceil(paired / 2), own))
            else:
                rows[-1].append("")
                missed += [fit.name for fit, n in zip(suite, own, strict=True) if n == np.inf]
    names = ["solved, ours / DFO-LS", "our runs over theirs", "rounds of 2 workers over 1"]
    print_table(["suite", "budget", *names], rows)
    print(f"We missed, with the larger budget: {'; '.join(missed)}.\n")


def main(arguments: list[str]) -> None:
    parts: dict[str, Callable[[], None]] = {
        "short": lambda: bbob(5, 100, INSTANCES),
        "long": lambda: bbob(10, 1000, INSTANCES[:1]),
        "valleys": valleys,
        "fits": fits,
    }
    if unknown := set(arguments) - set(parts):
        raise SystemExit(f"There is no part {min(unknown)!r}. Valid names: {', '.join(parts)}.")
    warnings.simplefilter("ignore")
    for name in arguments or parts:
        parts[name]()
