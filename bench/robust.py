"""The lander's robust design against its nominal optimum, on touchdowns that neither has seen."""

import tempfile
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

import chronofleet as cf
from tables import print_table

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/lander/robust.toml"
NOMINAL = {"speed": 2.5, "slope": 0.17, "friction": 0.6}
FRESH = 256


def laws(table: dict[str, Any]) -> dict[str, Any]:
    return {
        name: next(getattr(cf, kind)(*ends) for kind, ends in law.items())
        if isinstance(law, dict)
        else law
        for name, law in table.items()
    }


def main(arguments: list[str]) -> None:
    """The option is the number of seeds."""
    study = tomllib.loads(EXAMPLE.read_text())
    space = laws(study["parameters"])
    options = study["robust"] | {"uncertain": laws(study["robust"]["uncertain"])}
    rows = []
    for seed in range(1, 1 + int(arguments[0] if arguments else 3)):
        with tempfile.TemporaryDirectory() as folder:
            common: dict[str, Any] = {"seed": seed, "progress": False}
            results = {
                "nominal": cf.optimize(
                    "lander",
                    space | NOMINAL,
                    objective=options["objective"],
                    trials=100,
                    out=f"{folder}/a",
                    **common,
                ),
                "robust": cf.robust("lander", space, out=f"{folder}/b", **options, **common),
            }
            for name, result in results.items():
                assert result.best is not None
                runs = cf.doe(
                    "lander",
                    result.best.params | options["uncertain"],
                    design="sobol",
                    trials=FRESH,
                    seed=1000,
                    out=f"{folder}/{name}",
                    progress=False,
                ).to_pandas()
                costs = runs.eval(options["objective"]).fillna(np.inf)
                figures = (result.best.objective, costs.median(), costs.quantile(0.95))
                rows.append([seed, name, *(f"{figure:.2f}" for figure in figures)])
    print_table(
        ["seed", "design", "its own objective", "fresh median", "fresh 95th percentile"], rows
    )
