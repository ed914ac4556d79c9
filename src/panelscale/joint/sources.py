"""What grades and comparisons each say on their own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data import Comparisons, Floats, Grades, Indices
from panelscale.data.names import encode
from panelscale.data.timing import SECONDS_A_COMPARISON, SECONDS_A_GRADE, typical_seconds
from panelscale.fits.draws import pool_chains, thin
from panelscale.grades.model.building import Form
from panelscale.grades.posterior import sample_grades

DRAWS = 400


def share_cases(grades: Grades, pairs: Comparisons) -> tuple[Grades, Comparisons]:
    """The same judgements, with both records listing every case."""
    cases, place = encode([*grades.cases, *pairs.cases])
    graded, compared = np.split(place, [len(grades.cases)])
    return (
        replace(grades, cases=cases, case=graded[grades.case]),
        replace(pairs, cases=cases, left=compared[pairs.left], right=compared[pairs.right]),
    )


@dataclass(frozen=True, eq=False)
class Source:
    """Severities in SDs, by case; NaN for a case that this kind of judgement left out."""

    mean: Floats
    sd: Floats
    draws: Floats
    # How often each case was judged, and how many judgements that took.
    count: Indices
    judgements: int
    seconds: float
    timed: bool

    @classmethod
    def of_grades(cls, grades: Grades, form: Form, witness: Indices, seed: int) -> Self:
        # A short run: these draws serve only averages over all the cases.
        named, _ = sample_grades(grades, Form(form.model), 2, 300, 500, seed, witness)
        draws = pool_chains(named["severity"])
        count = np.bincount(grades.case, minlength=len(grades.cases))
        draws = np.where(count > 0, draws - draws[:, count > 0].mean(axis=1, keepdims=True), np.nan)
        seconds = typical_seconds(grades.seconds)
        summaries = draws.mean(axis=0), draws.std(axis=0), thin(draws, DRAWS)
        return cls(*summaries, count, len(grades), seconds or SECONDS_A_GRADE, bool(seconds))

    @classmethod
    def of_comparisons(cls, fit: ComparisonFit, seed: int) -> Self:
        table, pairs = fit.severity, fit.comparisons
        mean, sd = (table[column].to_numpy(float) / fit.spread for column in ("severity", "sd"))
        draws = np.random.default_rng(seed).normal(mean, sd, (DRAWS, len(mean)))
        seconds = typical_seconds(pairs.seconds)
        counts = table["n"].to_numpy(np.int64), round(pairs.count.sum())
        return cls(mean, sd, draws, *counts, seconds or SECONDS_A_COMPARISON, bool(seconds))


def contribution_table(graded: Source, compared: Source, severity: Floats) -> pd.DataFrame:
    """What each kind of judgement achieved alone, and both together, and at what cost.

    Precision is 1 / error², where the error is the root mean posterior variance of the cases
    judged. It is 1 before any judgement; `per_minute` is the gain for a minute spent on each case.
    """
    judged = severity[:, graded.count + compared.count > 0]
    rows = {
        "grades": (graded.sd[graded.count > 0], [graded]),
        "comparisons": (compared.sd[compared.count > 0], [compared]),
        "both": ((judged - judged.mean(axis=1, keepdims=True)).std(axis=0), [graded, compared]),
    }
    table = pd.DataFrame.from_dict(
        {
            name: {
                "cases": len(sd),
                "judgements": sum(source.judgements for source in sources),
                "minutes": sum(source.judgements * source.seconds for source in sources) / 60,
                "timed": all(source.timed for source in sources),
                "error": min(np.sqrt(np.mean(sd**2)), 1.0),
            }
            for name, (sd, sources) in rows.items()
        },
        orient="index",
    ).rename_axis("source")
    table["reliability"] = 1 - table["error"] ** 2
    table["per_minute"] = (table["error"] ** -2 - 1) * table["cases"] / table["minutes"]
    return table
