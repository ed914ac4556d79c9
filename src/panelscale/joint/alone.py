"""What grades and comparisons each say on their own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data import Comparisons, Floats, Grades, Indices
from panelscale.data.names import encode
from panelscale.data.timing import SECONDS_A_COMPARISON, SECONDS_A_GRADE, typical_seconds
from panelscale.fits.draws import thin
from panelscale.fits.reliability import reliability
from panelscale.grades.fit import GradesFit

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
class Alone:
    """Severities in SDs, by case; NaN for a case that this kind of judgement left out."""

    mean: Floats
    sd: Floats
    draws: Floats
    # How often each case was judged, and how many judgements that took.
    count: Indices
    judgements: int
    seconds: float
    timed: bool
    reliability: float

    @classmethod
    def of_grades(cls, grades: Grades, fit: GradesFit) -> Self:
        """The fit may list fewer cases than `grades`."""
        draws = fit.pooled("severity")[:, fit.groups.index.get_indexer(grades.cases)]
        count = np.bincount(grades.case, minlength=len(grades.cases))
        draws = np.where(count > 0, draws - draws[:, count > 0].mean(axis=1, keepdims=True), np.nan)
        seconds = typical_seconds(grades.seconds)
        summaries = draws.mean(axis=0), draws.std(axis=0), thin(draws, DRAWS)
        return cls(
            *summaries,
            count,
            len(grades),
            seconds or SECONDS_A_GRADE,
            bool(seconds),
            fit.reliability,
        )

    @classmethod
    def of_comparisons(cls, pairs: Comparisons, fit: ComparisonFit, seed: int) -> Self:
        """The fit may list fewer cases than `pairs`."""
        posterior, place = (
            fit.bayes_posterior,
            pd.Index(fit.comparisons.cases).get_indexer(pairs.cases),
        )
        count = np.where(place >= 0, fit.graph.judgements[place], 0)
        mean, sd = (
            np.where(count > 0, values[place] / posterior.spread, np.nan)
            for values in (posterior.mean, np.sqrt(posterior.variance))
        )
        random, drift = np.random.default_rng(seed), posterior.drift[place]
        errors = random.normal(0, np.sqrt(posterior.own_variance[place]), (DRAWS, len(mean)))
        errors += random.standard_normal((DRAWS, drift.shape[1])) @ drift.T
        draws = mean + errors / posterior.spread
        seconds = typical_seconds(pairs.seconds)
        counts = np.ceil(count).astype(np.int64), round(pairs.count.sum())
        compared = fit.graph.group > 0
        share = reliability(posterior.mean[compared], posterior.reordering_variance[compared])
        return cls(mean, sd, draws, *counts, seconds or SECONDS_A_COMPARISON, bool(seconds), share)


def contribution_table(
    graded: Alone, compared: Alone, severity: Floats, together: float
) -> pd.DataFrame:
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
    table["reliability"] = graded.reliability, compared.reliability, together
    table["per_minute"] = (table["error"] ** -2 - 1) * table["cases"] / table["minutes"]
    return table
