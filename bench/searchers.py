"""Our searchers against Optuna's samplers: what they find, and how long a suggestion takes.

Arguments choose parts: names of problems, "targets" or "times". With none, all run. Names of
searchers leave the others out of the problems' table.
"""

import functools
import json
import math
import subprocess
import tempfile
import time
import tomllib
import warnings
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

import optuna
import torch

import chronofleet as cf
from problems import BRANIN, HARTMANN6, PROBLEMS, Params, Problem
from tables import print_table, spread

SEEDS = range(7)
# For each of our searchers: its counterpart, and its budget as a multiple of the problem's.
RIVALS: dict[str, tuple[Callable[..., optuna.samplers.BaseSampler], int]] = {
    "gp": (optuna.samplers.GPSampler, 1),
    "tpe": (optuna.samplers.TPESampler, 3),
    "cmaes": (optuna.samplers.CmaEsSampler, 3),
    "auto": (optuna.samplers.TPESampler, 1),
}


def lander() -> Problem:
    """Its optimum is not known, so its regret is the cost itself."""
    study = tomllib.loads((Path(__file__).parents[1] / "examples/lander/design.toml").read_text())
    given = study["parameters"]
    space = {name: next(iter(v.items())) for name, v in given.items() if isinstance(v, dict)}

    def cost(params: Params) -> float:
        settings = [f"{name}={value}" for name, value in (given | params).items()]
        command = ["chronofleet", "eval", "lander", *settings, "--json"]
        run = subprocess.run(command, capture_output=True, check=False)
        if run.returncode == 1:
            return math.nan
        run.check_returncode()
        return float(eval(study["optimize"]["objective"], json.loads(run.stdout)))

    return Problem("Lander", space, cost, trials=25)


def run_ours(problem: Problem, search: str, trials: int, seed: int) -> cf.Result:
    space = {
        name: cf.choice(arguments) if kind == "choice" else getattr(cf, kind)(*arguments)
        for name, (kind, arguments) in problem.space.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        result = cf.optimize(
            lambda params: {"y": problem.observe(dict(params))},
            space,
            objective="y",
            search=search,
            trials=trials,
            workers=1,
            seed=seed,
            out=Path(folder) / "study",
            progress=False,
        )
        assert len(result.trials) == trials
        return result


def suggest(problem: Problem, trial: optuna.Trial) -> Params:
    for name, (kind, arguments) in problem.space.items():
        if kind == "choice":
            trial.suggest_categorical(name, arguments)
        elif kind == "randint":
            trial.suggest_int(name, arguments[0], arguments[1] - 1)
        else:
            trial.suggest_float(name, *arguments, log=kind == "loguniform")
    return trial.params


def our_regret(problem: Problem, search: str, trials: int, seed: int) -> float:
    best = run_ours(problem, search, trials, seed).best
    return problem.regret(best.params) if best else math.inf


def their_regret(problem: Problem, search: str, trials: int, seed: int) -> float:
    study = optuna.create_study(sampler=RIVALS[search][0](seed=seed))
    study.optimize(lambda trial: problem.observe(suggest(problem, trial)), n_trials=trials)
    return problem.regret(study.best_params)


def compare(problems: list[Problem], searches: list[str]) -> None:
    rivals = {name: RIVALS[name] for name in searches}
    wins = dict.fromkeys(rivals, 0)
    rows = []
    for problem in problems:
        row: list[object] = [problem.name, len(problem.space), problem.trials]
        for search, (_, multiple) in rivals.items():
            ours, theirs = (
                median(regret(problem, search, multiple * problem.trials, seed) for seed in SEEDS)
                for regret in (our_regret, their_regret)
            )
            wins[search] += ours <= theirs
            row.append(f"{ours:.3g} / {theirs:.3g}" + ("" if ours <= theirs else " **lost**"))
        rows.append(row)
    rows.append(["No worse on", "", "", *(f"{won} of {len(problems)}" for won in wins.values())])
    print(f"Median regret over {len(SEEDS)} seeds, ours / Optuna {optuna.__version__}\n")
    names = [name + (f", {n} x trials" if n > 1 else "") for name, (_, n) in rivals.items()]
    print_table(["problem", "parameters", "trials", *names], rows)


def print_targets() -> None:
    rows = [
        [problem.name, trials, spread([our_regret(problem, "gp", trials, s) for s in range(10)])]
        for problem, trials in ((BRANIN, 40), (HARTMANN6, 100))
    ]
    print_table(["problem", "trials", "regret of gp, 10 seeds"], rows)


def gaps(result: cf.Result) -> list[float]:
    """Milliseconds from each trial's end to the next one's start: a suggestion, and the engine."""
    return [1e3 * (b.started - a.started - a.seconds) for a, b in pairwise(result.trials)]


def their_times(problem: Problem, search: str, past: list[cf.TrialRecord], count: int) -> float:
    """Mean milliseconds for `count` suggestions that follow the same trials as ours did."""
    blank = optuna.create_study().ask()
    suggest(problem, blank)
    study = optuna.create_study(sampler=RIVALS[search][0](seed=0))
    record = functools.partial(optuna.trial.create_trial, distributions=blank.distributions)
    study.add_trials(record(params=trial.params, value=trial.objective) for trial in past)
    times = []
    for _ in range(count + 1):
        start = time.perf_counter()
        trial = study.ask()
        params = suggest(problem, trial)
        times.append(1e3 * (time.perf_counter() - start))
        study.tell(trial, problem.observe(params))
    return mean(times[1:])  # The first has nothing cached.


def print_times() -> None:
    rows = []
    for problem in (HARTMANN6, max(PROBLEMS, key=lambda problem: len(problem.space))):
        for search, trials in (("gp", 200), ("tpe", 1000)):
            # A longer budget, so that these are not the cheaper steps with which a study closes.
            result = run_ours(problem, search, trials * 3 // 2, 0)
            ours = mean(gaps(result)[trials : trials + 30])
            theirs = their_times(problem, search, list(result.trials[:trials]), 30)
            figures = (f"{figure:.3g}" for figure in (ours, theirs, theirs / ours))
            rows.append([search, len(problem.space), trials, *figures])
    print_table(["searcher", "parameters", "after trials", "ours, ms", "Optuna, ms", "ratio"], rows)
    times = gaps(run_ours(HARTMANN6, "gp", 5000, 0))
    print(f"A suggestion in a gp study of 5000 trials: {spread(times)} ms\n")


def main(arguments: list[str]) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    torch.set_num_threads(1)
    problems = {problem.name: problem for problem in [*PROBLEMS, lander()]}
    parts = [*problems, "targets", "times"]
    if unknown := set(arguments) - {*parts, *RIVALS}:
        raise SystemExit(
            f"There is no part {min(unknown)!r}. Valid names: {', '.join([*parts, *RIVALS])}."
        )
    searches = [name for name in RIVALS if name in arguments]
    chosen = [name for name in arguments if name in parts] or list(problems if searches else parts)
    if names := [name for name in chosen if name in problems]:
        compare([problems[name] for name in names], searches or list(RIVALS))
    if "targets" in chosen:
        print_targets()
    if "times" in chosen:
        print_times()
