"""The coefficients of one set of answers, between and within raters."""

from functools import partial

import numpy as np

from panelscale.agreement import intraclass
from panelscale.agreement.coefficients import BY_RATER, NOMINAL, with_error
from panelscale.agreement.estimate import Estimate
from panelscale.agreement.jackknife import INTRACLASS, KAPPAS, leave_out
from panelscale.agreement.ratings import Ratings
from panelscale.data import Indices
from panelscale.data.readings import repeat_pairs
from panelscale.differences.answers import Answers
from panelscale.differences.sampling import Figure, Spread, jackknife

WITHIN = "within_"

Measured = dict[str, tuple[Figure, Estimate]]


def between_raters(answers: Answers) -> Measured:
    """Nothing, unless two raters answered for two cases."""
    record, own, scale = answers.record, answers.first, answers.scale
    if not len(own):
        return {}
    patient = answers.patient[own]
    ratings = Ratings.build(
        record.case[own], record.rater[own], answers.values[own], len(scale or ()), patient
    )
    paired = ratings.graded_by(2)
    if paired.cases < 2:
        return {}
    names = [*INTRACLASS] if scale is None else [*KAPPAS, *INTRACLASS] if scale.ordered else NOMINAL
    complete = len(paired.grade) == paired.cases * paired.raters
    undefined = {"cohen_kappa": ratings.raters > 2, "icc_3_1": not complete}
    names = [name for name in names if not undefined.get(name)]
    rater = answers.rater[own]
    if answers.anonymous:
        names, rater = [name for name in names if name not in BY_RATER], 0 * rater
    measured = _measure(ratings, {name: name for name in names}, patient, rater)
    # An intraclass correlation is meant for any such raters, and so is its interval.
    if "icc_1_1" in names:
        estimates = {"icc_1_1": intraclass.one_way(paired)[0]}
        if complete:
            estimates["icc_2_1"], _, estimates["icc_3_1"], _ = intraclass.two_way(paired)
        for name in measured.keys() & INTRACLASS:
            figure, jackknifed = measured[name]
            both = Spread.of(figure).for_agreement()
            wider = with_error(name, figure.value, both.se, both.freedom + 1)
            _, _, low, high, _ = estimates.get(name, wider)
            measured[name] = figure, jackknifed._replace(low=low, high=high)
    return measured


def within_raters(answers: Answers) -> Measured:
    """Over every two readings of a case by one rater, as though two raters had given them."""
    pairs = np.column_stack(repeat_pairs(answers.record))
    own, scale = pairs[answers.keep[pairs].all(axis=1)].ravel(), answers.scale
    if len(np.unique(answers.record.case[own])) < 2:
        return {}
    names = ["percent", "cohen_kappa"] if scale else []
    if scale is None or scale.ordered:
        names += ["kappa_quadratic", "icc_2_1"] if scale else ["icc_2_1"]
    pair, turn = np.divmod(np.arange(len(own)), 2)
    ratings = Ratings(pair, turn, answers.values[own], len(scale or ()))
    titles = {name: WITHIN + name for name in names}
    return _measure(ratings, titles, answers.patient[own], answers.rater[own])


def _measure(
    ratings: Ratings, titles: dict[str, str], patient: Indices, rater: Indices
) -> Measured:
    measured = {}
    for name, figure in jackknife(partial(leave_out, ratings, titles), patient, rater).items():
        se, sample = float(np.linalg.norm(figure.patients.values)), len(figure.patients.keys)
        if np.isfinite(figure.value):
            measured[titles[name]] = figure, with_error(name, figure.value, se, sample)
    return measured
