"""Coverage, reliability and warnings so far. This fits models, so keep it out of the server."""

from collections.abc import Collection, Mapping

import pandas as pd

from panelscale.agreement import assess_agreement
from panelscale.comparisons.fit import ComparisonFit, fit_comparisons
from panelscale.data import Grades
from panelscale.design.conduct import Alarm, check_grades, check_pairs, find_haste, find_sameness
from panelscale.store.protocol.schema import Question
from panelscale.store.rating.adaptive import stop_of
from panelscale.store.rating.answer_table import (
    answer_table,
    counted_only,
    to_comparisons,
    to_grades,
)
from panelscale.store.rating.answers import PACE_SAMPLE
from panelscale.store.rating.items import included_cases
from panelscale.store.results.progress import Coverage, Figures, QuestionFigures, Reliability
from panelscale.store.study import Study


def monitor(study: Study, titles: Mapping[str, str]) -> Figures:
    """`titles` names the coefficients of agreement."""
    answers = answer_table(study)
    with study.connected():
        cases = list(included_cases())
        stopped = {each.name for each in study.protocol().asked if stop_of(each)}
    questions = {}
    for question in study.protocol().asked:
        given = answers[answers["question"] == question.name]
        used = counted_only(given)
        reliability, alarms = _assess(question, used, cases, titles)
        paces = given.groupby("rater").tail(PACE_SAMPLE).groupby("rater")["seconds"].median()
        questions[question.name] = QuestionFigures(
            answers=len(used),
            coverage=_coverage(used, cases),
            reliability=reliability,
            target=question.stop_at_reliability,
            stopped=question.name in stopped,
            adaptive=(used["pairing"] == "adaptive").sum(),
            usual_pace=paces.median() if len(paces) else None,
            paces=paces.to_dict(),
            warnings=[*alarms],
        )
    return Figures(questions=questions)


def _coverage(used: pd.DataFrame, cases: Collection[str]) -> Coverage:
    """A hidden repeat tells no more of a case than its first showing did."""
    first = used[used["reading"] == 1]
    counts = pd.concat([first["left"], first["right"]]).value_counts().reindex(cases, fill_value=0)
    least, median, most = counts.quantile([0, 0.5, 1]).fillna(0)
    return Coverage(
        cases=len(cases), seen=(counts > 0).sum(), least=least, median=median, most=most
    )


def _assess(
    question: Question, used: pd.DataFrame, cases: Collection[str], titles: Mapping[str, str]
) -> tuple[Reliability, list[Alarm]]:
    if used.empty:
        return Reliability(note="No answers yet."), []
    if question.kind == "pair":
        fit = fit_comparisons(to_comparisons(question, used, cases))
        return pair_reliability(fit), find_haste(used) + check_pairs(used, fit)
    if question.kind == "number":
        return Reliability(note="The report gives the agreement of measurements."), find_haste(used)
    graded = used.assign(case=used["left"], grade=used["value"].map(question.answers.index))
    levels = len(question.answers)
    alarms = (
        find_haste(used)
        + check_grades(graded, levels, question.kind != "category")
        + find_sameness(graded, levels)
    )
    return _agreement(to_grades(question, used, cases), titles), alarms


def pair_reliability(fit: ComparisonFit) -> Reliability:
    """No figure until all cases are on one scale: it would speak only for some of them."""
    if not (fit.groups == 1).all():
        return Reliability(note="Not until comparisons link all the cases.")
    if not fit.converged:
        return Reliability(note="The fit did not settle.")
    return Reliability(value=fit.reliability)


def _agreement(grades: Grades, titles: Mapping[str, str]) -> Reliability:
    # Finding copies may take a fit, for which a page cannot wait.
    agreement = assess_agreement(grades, copies=())
    row = agreement.coefficients.loc[agreement.recommended]
    if pd.isna(row["value"]):
        return Reliability(note=row["note"])
    return Reliability(
        measure=titles[agreement.recommended],
        value=row["value"],
        interval=None if pd.isna(row["low"]) else (row["low"], row["high"]),
    )
