"""How much error there is in raters' answers to a yes/no question.

A rater says yes with chance a + bX, where X is 1 if the sign is present, and raters err
independently. Two raters' covariance is then c = b²π(1 − π), for a prevalence π. That fixes the
share of error, and so the standardised effect. Only the unit needs b itself.
"""

import numpy as np
import pandas as pd

from panelscale.data import Floats, Grades
from panelscale.data.readings import first_readings
from panelscale.explain.noise import Noise

# With fewer cases that two raters saw, the answers are taken as exact.
FEWEST_SHARED = 10


def sign_noise(grades: Grades, outcome: pd.Series) -> Noise | None:
    """Each case's share of yes answers, in units of the sign's being present."""
    first = first_readings(grades)
    case, answer = pd.Index(first.cases)[first.case], pd.Series(first.grade, dtype=float)
    # One rater may say yes more readily than another, which is no error in any one case.
    leaning = (answer - answer.groupby(case).transform("mean")).groupby(first.rater)
    by_case = (answer - leaning.transform("mean")).groupby(case)
    share, raters, scatter = by_case.mean(), by_case.size(), by_case.var()
    if scatter.count() < FEWEST_SHARED or not 0 < answer.mean() < 1:
        return None
    error = scatter.fillna(scatter.mean()) / raters
    covariance = max(share.var() - error.mean(), 1e-9)
    shared = (share - share.mean())[raters > 1]
    low, middle, high = _youden_index(
        share.mean(), covariance, shared, error[shared.index], outcome.reindex(shared.index)
    )
    return Noise(
        share / middle,
        error.mean() / middle**2,
        covariance / max(share.var(), 1e-9),
        unit_doubt=(np.log(high / middle), np.log(middle / low)),
        variance_error=error.mean() * scatter.sem() / max(scatter.mean(), 1e-9) / middle**2,
    )


def _youden_index(
    mean: float, covariance: float, share: pd.Series, error: pd.Series, outcome: pd.Series
) -> Floats:
    """b = sensitivity + specificity − 1: its 2.5%, 50% and 97.5% points.

    The prevalence is uniform between its values for no false yes and for no missed sign. The
    outcome y narrows it, as two raters' centred answers have E[w w' y] = b(1 − 2π) E[w y].
    """
    covariance = min(covariance, mean * (1 - mean))
    ends = mean**2 / (mean**2 + covariance), covariance / ((1 - mean) ** 2 + covariance)
    prevalence = np.linspace(*ends, 101)
    index = np.sqrt(covariance / (prevalence * (1 - prevalence)))
    product = (share**2 - error).to_numpy()
    moments = product[:, None] - np.outer(share, index * (1 - 2 * prevalence))
    moments = (moments - moments.mean(axis=0)) * (outcome - outcome.mean()).fillna(0).to_numpy()[
        :, None
    ]
    misfit = moments.sum(axis=0) ** 2 / (len(share) * moments.var(axis=0) + 1e-12)
    weight = np.exp((misfit.min() - misfit) / 2)
    return np.quantile(index, [0.025, 0.5, 0.975], weights=weight, method="inverted_cdf")
