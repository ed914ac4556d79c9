"""Grades that were settled by consensus, shown beside those that the model infers."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from panelscale.data import Dataset
from panelscale.data.wording import count_of, name_some
from panelscale.grades.result import GradeResults
from panelscale.report.blocks import Finding, Table

# By case.
Settled = Mapping[str, str]

WHICH_IS_WHICH = (
    "The settled grade is the one that a case's raters agreed on, or that was recorded as their "
    "consensus. The panel's grade is the model's estimate from their separate grades."
)


def settled_grades(dataset: Dataset, question: str) -> dict[str, str]:
    """From the column of the table of cases that is named after the question."""
    cases, grades = dataset.cases, dataset.grades[question]
    if cases is None or question not in cases or dataset.resolve.get(question) == "any":
        return {}
    given, labels = cases[question].dropna(), grades.scale.labels
    if pd.api.types.is_bool_dtype(given):
        given = given.map({False: labels[0], True: labels[-1]})
    return {case: grade for case, grade in given.items() if grade in labels}


def settled_finding(settled: Settled, results: GradeResults) -> Finding | None:
    inferred = results.severity["grade"].dropna()
    both = inferred[inferred.index.isin(list(settled))]
    if both.empty:
        return None
    differing = both.index[both != both.index.map(settled)]
    outcome = f"The two are the same for {count_of(len(both), 'case')}."
    if len(differing):
        each = [f"{case} (settled {settled[case]}, panel's {both[case]})" for case in differing]
        outcome = f"They differ for {len(each):,} of {len(both):,}: {name_some('case', each)}."
    return Finding("Which grade is which?", f"{WHICH_IS_WHICH} {outcome}")


def with_settled(table: Table, settled: Settled) -> Table:
    """The table of cases, with the settled grade before the panel's."""
    if not settled:
        return table
    frame = table.frame.copy()
    grades = frame["Case"].map(lambda case: settled.get(case, "–"))
    frame.insert(frame.columns.get_loc("Panel's grade"), "Settled grade", grades)
    return replace(table, frame=frame, caption=f"{table.caption} {WHICH_IS_WHICH}")


def asking_no_more(results: GradeResults, settled: Settled) -> GradeResults:
    """The same results, in which no settled case needs another opinion."""
    if results.decision is None:
        return results
    cases = results.decision.cases
    needed = cases["another_opinion"] & ~cases.index.isin(list(settled))
    decision = replace(results.decision, cases=cases.assign(another_opinion=needed))
    return replace(results, decision=decision)
