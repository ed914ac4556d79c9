"""Simulated panels that sort cases into categories, or grade them on a sound scale."""

import numpy as np
from scipy.special import expit, logit

import panelscale as ps
from panelscale.tables.layout.order import contradicts_order

CODES = [f"3{bone}{kind}{group}" for bone in "123" for kind in "ABC" for group in "123"]
KINDS = ("independent", "confusable", "uneven", "misleading", "neighbours")


def classify(seed, cases=100, raters=5, labels="ABCDEF", kind="independent", right=0.72):
    """The answers, and each case's true category. Raters differ in how often they are `right`.

    Errors go anywhere; or mostly to the other two of a category's three ("confusable"); or are
    commoner on some cases ("uneven"); or mostly go to one look-alike of the case ("misleading");
    or nearly all go to the next category or the one before ("neighbours").
    """
    rng, size = np.random.default_rng(seed), len(labels)
    case, rater = np.indices((cases, raters)).reshape(2, -1)
    truth = rng.choice(size, cases, p=rng.dirichlet(np.full(size, 3 if size < 10 else 0.7)))
    skill = logit(right) + 0.5 * rng.normal(size=raters)[rater]
    skill += 1.2 * rng.normal(size=cases)[case] * (kind == "uneven")
    own, drawn = truth[case], rng.random(len(case)) < 0.7
    wrong = (own + rng.integers(1, size, len(case))) % size
    if kind == "confusable":
        wrong = np.where(drawn, own // 3 * 3 + (own + rng.integers(1, 3, len(case))) % 3, wrong)
    if kind == "misleading":
        wrong = np.where(drawn, ((truth + rng.integers(1, size, cases)) % size)[case], wrong)
    if kind == "neighbours":
        beside = np.where(rng.random(len(case)) < 0.5, own + 1, own - 1)
        beside = np.where(beside // 3 == own // 3, beside, 2 * own - beside)
        wrong = np.where(rng.random(len(case)) < 0.95, beside, wrong)
    answer = np.where(rng.random(len(case)) < expit(skill), own, wrong)
    grades = ps.Grades.build("type", ps.Scale(tuple(labels), False), case, rater, answer)
    return grades, np.array([*labels])[truth]


def score(fit, truth):
    """The shares that the vote and the model get right, and that the model claims."""
    most = fit.votes.eq(fit.votes.max(axis=1), axis=0).reindex(columns=fit.chances.columns) == 1
    voted = most.to_numpy()[np.arange(len(truth)), fit.chances.columns.get_indexer(truth)]
    right = fit.categories["category"] == truth
    return np.array([(voted / most.sum(axis=1)).mean(), right.mean(), fit.certainty.mean()])


def keeps_its_order(seed):
    """Of an ordinal panel of any size, skill and shape, with hard cases and a few slips."""
    rng = np.random.default_rng(seed)
    cases, raters = rng.choice([15, 30, 60, 120, 400]), rng.choice([2, 3, 5, 8, 12])
    levels, (case, rater) = rng.choice([3, 4, 5, 7, 10]), np.indices((cases, raters)).reshape(2, -1)
    noise = rng.choice([0.15, 0.3, 0.6, 1, 2]) * np.exp(0.3 * rng.normal(size=raters))[rater]
    noise *= np.exp(rng.choice([0, 0.5]) * rng.normal(size=cases))[case]
    seen = rng.normal(size=cases)[case] + 0.3 * rng.normal(size=raters)[rater]
    cuts = (
        np.linspace(-1.3, 1.3, levels - 1)
        + rng.choice([0, 0.8])
        + 0.1 * rng.normal(size=levels - 1)
    )
    grade = np.sort(cuts).searchsorted(seen + noise * rng.normal(size=len(case)))
    slips = rng.random(len(case)) < rng.choice([0, 0.01, 0.03])
    return not contradicts_order(
        case, rater, np.where(slips, rng.integers(levels, size=len(case)), grade)
    )


def loses_its_order(seed, cases, raters, size):
    grades, _ = classify(seed, cases, raters, [*map(str, range(size))])
    return contradicts_order(grades.case, grades.rater, grades.grade)
