"""`reliability` against OpenTURNS, and `robust` with a chance. Options: chances, design."""

import math
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special

import chronofleet as cf
from problems import Vector
from reliability_problems import PROBLEMS, LimitState
from tables import print_table

SEEDS = range(20)


def ours(problem: LimitState, seed: int) -> dict[str, Any]:
    function = problem.function
    with tempfile.TemporaryDirectory() as out:
        return cf.reliability(
            lambda config: {"g": float(function(np.array(list(config.values()))))},
            {f"x{i}": law for i, law in enumerate(problem.inputs)},
            limits=["g > 0"],
            seed=seed,
            workers=1,
            out=out,
            progress=False,
        ).summary


class OpenTurns:
    """Each method gives its estimate for about so many runs, and the runs that it really took."""

    def __init__(self, problem: LimitState) -> None:
        import openturns as ot

        ot.Log.Show(ot.Log.NONE)
        self.ot, self.runs = ot, 0
        laws = {"normal": ot.Normal, "lognormal": ot.LogNormal, "uniform": ot.Uniform}
        laws |= {"gumbel": lambda mode, scale: ot.Gumbel(scale, mode), "gamma": ot.Gamma}
        self.law = ot.JointDistribution([laws[one.kind](*one.arguments) for one in problem.inputs])

        def counted(points: Any) -> Vector:
            self.runs += len(points)
            if self.runs > 100_000:  # Its cross-entropy method may never stop.
                raise RuntimeError("too many runs")
            return problem.function(np.array(points).T)[:, None]

        model = ot.PythonFunction(len(problem.inputs), 1, func_sample=counted)
        steps = 1e-3 * self.law.getStandardDeviation()
        model.setGradient(
            ot.NonCenteredFiniteDifferenceGradient(steps / 100, model.getEvaluation())
        )
        model.setHessian(ot.CenteredFiniteDifferenceHessian(10 * steps, model.getEvaluation()))
        self.event = ot.ThresholdEvent(
            ot.CompositeRandomVector(model, ot.RandomVector(self.law)), ot.Less(), 0
        )

    def _approximation(self, kind: Any) -> Any:
        for solver in (self.ot.AbdoRackwitz(), self.ot.Cobyla()):
            self.runs = 0
            solver.setStartingPoint(self.law.getMean())
            solver.setMaximumConstraintError(1e-3)
            algorithm = kind(solver, self.event)
            try:
                algorithm.run()
                return algorithm.getResult()
            except (RuntimeError, TypeError):
                continue
        raise RuntimeError("no design point")

    @staticmethod
    def _simulated(algorithm: Any, samples: int, block: int = 10) -> float:
        algorithm.setBlockSize(block)
        algorithm.setMaximumOuterSampling(max(samples // block, 2))
        algorithm.setMaximumCoefficientOfVariation(0)
        algorithm.run()
        return float(algorithm.getResult().getProbabilityEstimate())

    def form(self, _: int) -> float:
        return float(self._approximation(self.ot.FORM).getEventProbability())

    def sorm(self, _: int) -> float:
        return float(self._approximation(self.ot.SORM).getEventProbabilityHohenbichler())

    def form_and_sampling(self, runs: int) -> float:
        found = self._approximation(self.ot.FORM)
        return self._simulated(
            self.ot.PostAnalyticalImportanceSampling(found), max(runs - self.runs, 100)
        )

    def subset(self, runs: int) -> float:
        return self._simulated(self.ot.SubsetSampling(self.event), max(runs // 3, 200) // 10 * 10)

    def cross_entropy(self, runs: int) -> float:
        algorithm = self.ot.StandardSpaceCrossEntropyImportanceSampling(self.event, 0.25)
        return self._simulated(algorithm, max(runs // 3, 200))

    def directional(self, runs: int) -> float:
        algorithm = self.ot.DirectionalSampling(self.event)
        algorithm.setRootStrategy(self.ot.RiskyAndFast())
        return self._simulated(algorithm, runs // 6, 1)

    def monte_carlo(self, runs: int) -> float:
        return self._simulated(
            self.ot.ProbabilitySimulationAlgorithm(self.event, self.ot.MonteCarloExperiment()),
            20 * runs,
            500,
        )

    def runs_for(self, method: str, chance: float, runs: int, error: float) -> float:
        """The runs with which it would reach this root mean square error."""
        misses, spent = [], []
        for seed in SEEDS[: 1 if method in ("form", "sorm") else None]:
            self.ot.RandomGenerator.SetSeed(seed)
            self.runs = 0
            try:
                misses.append(getattr(self, method)(runs) / chance - 1)
            except (RuntimeError, TypeError, ValueError):
                return math.inf
            spent.append(self.runs)
        own = math.sqrt(np.mean(np.square(misses)))
        if method in ("form", "sorm"):
            return spent[0] if own <= error else math.inf
        # One that seldom sees a failure has an error of about 1, however far it is from the goal.
        return float(np.mean(spent)) * (own / error) ** 2 if own < 0.9 else math.inf


METHODS = (
    "form",
    "sorm",
    "form_and_sampling",
    "subset",
    "cross_entropy",
    "directional",
    "monte_carlo",
)


def chances() -> None:
    rows = []
    for problem in PROBLEMS:
        found = [ours(problem, seed) for seed in SEEDS]
        misses = np.array([one["failure_probability"] / problem.chance - 1 for one in found])
        held = sum(one["failure_ci"][0] <= problem.chance <= one["failure_ci"][1] for one in found)
        runs = round(np.mean([one["counts"]["complete"] for one in found]))
        error = math.sqrt(np.mean(misses**2))
        peer = OpenTurns(problem)
        needed = {method: peer.runs_for(method, problem.chance, runs, error) for method in METHODS}
        best = min(needed, key=needed.__getitem__)
        rows.append(
            [
                problem.name,
                len(problem.inputs),
                f"{problem.chance:.1e}",
                runs,
                f"{error:.1%}",
                f"{abs(misses).max():.0%}",
                held,
                best.replace("_", " "),
                f"{needed[best] / runs:.2g}",
            ]
        )
    header = ["problem", "inputs", "chance", "runs", "RMS error", "worst", f"held of {len(SEEDS)}"]
    print_table([*header, "OpenTURNS's best", "its runs over ours"], rows)


def youn_choi(x: Any, y: Any) -> dict[str, Any]:
    """The three limits of Youn and Choi (2004), each of which must be above 0."""
    return {
        "g1": x**2 * y / 20 - 1,
        "g2": (x + y - 5) ** 2 / 30 + (x - y - 12) ** 2 / 120 - 1,
        "g3": 80 / (x**2 + 8 * y + 5) - 1,
    }


def least_cost(chance: float) -> float:
    """By quadrature. Near the optimum, the first two limits are each a floor under y."""
    z = np.linspace(-8, 8, 3201)

    def failing(a: float, b: float) -> float:
        x = a + 0.3 * z
        # The greater root of the second.
        half = 4 * (x - 5) - (x - 12)
        room = half**2 - 5 * (4 * (x - 5) ** 2 + (x - 12) ** 2 - 120)
        floor = np.maximum(20 / x**2, np.where(room > 0, (np.sqrt(abs(room)) - half) / 5, 0))
        return float(np.average(special.ndtr((floor - b) / 0.3), weights=np.exp(-(z**2) / 2)))

    def cost(a: float) -> float:
        return a + float(optimize.brentq(lambda b: failing(a, b) - (1 - chance), 1, 9))

    return float(optimize.minimize_scalar(cost, bounds=(3, 4.2), method="bounded").fun)


def design() -> None:
    def model(c: dict[str, float]) -> dict[str, float]:
        return {"cost": c["a"] + c["b"]} | youn_choi(c["a"] + c["ea"], c["b"] + c["eb"])

    rows = []
    for chance in (0.99, 0.999, 0.9999):
        excess, failing, runs = [], [], []
        for seed in SEEDS[:10]:
            with tempfile.TemporaryDirectory() as out:
                result = cf.robust(
                    model,
                    {"a": cf.uniform(0, 10), "b": cf.uniform(0, 10)},
                    uncertain={"ea": cf.normal(0, 0.3), "eb": cf.normal(0, 0.3)},
                    objective="cost",
                    limits=["g1 > 0", "g2 > 0", "g3 > 0"],
                    chance=chance,
                    seed=seed,
                    out=out,
                    progress=False,
                )
            if result.best is None:
                continue
            fresh = np.random.default_rng(seed).normal(
                list(result.best.params.values()), 0.3, (10**6, 2)
            )
            failing.append(
                np.mean(np.min([*youn_choi(*fresh.T).values()], axis=0) <= 0) / (1 - chance)
            )
            excess.append(result.best.objective / least_cost(chance) - 1)
            runs.append(result.summary["counts"]["complete"])
        rows.append(
            [
                chance,
                f"{least_cost(chance):.3f}",
                len(runs),
                round(np.mean(runs)),
                f"{np.median(excess):.1%}",
                f"{max(excess):.1%}",
                f"{min(failing):.2f} to {max(failing):.2f}",
            ]
        )
    print_table(
        [
            "chance",
            "least cost",
            "found, of 10",
            "runs",
            "median excess",
            "worst",
            "failures over those allowed",
        ],
        rows,
    )


def main(arguments: list[str]) -> None:
    parts: tuple[Callable[[], None], ...] = (chances, design)
    for part in parts:
        if not arguments or part.__name__ in arguments:
            part()
