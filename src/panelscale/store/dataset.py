"""A study as the records that every analysis starts from."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from panelscale.data import Comparisons, Dataset, Grades, Scale
from panelscale.errors import InputError
from panelscale.store.export import answer_table, case_table, consensus_table
from panelscale.store.methods import counted, describe_collection, describe_counting
from panelscale.store.models import Case
from panelscale.store.pictures import picture_path
from panelscale.store.protocol import Protocol, Question
from panelscale.store.study import open_study
from panelscale.tables import read_cases


def read_study(folder: Path) -> Dataset:
    """The counted answers of the study in `folder`, under the codes that its exports use."""
    with open_study(Path(folder)) as study:
        protocol, simulated = study.protocol(), study.state().simulated
        answers = answer_table(study)
        consensus = consensus_table(study, protocol, answers)
        known = case_table(study, consensus)
        cases = list(Case.objects.filter(excluded=False))
    used = answers[answers["status"] == "counted"]
    if used.empty:
        raise InputError(f"{folder} has no counted answers yet, so there is nothing to analyse.")
    given = dict(iter(used.groupby("question")))
    answered = [question for question in protocol.questions if question.name in given]
    codes = [case.code for case in cases]
    return Dataset(
        name=protocol.title,
        grades={q.name: _grades(q, given[q.name], codes) for q in answered if q.kind != "pair"},
        comparisons={q.name: _pairs(q, given[q.name], codes) for q in answered if q.kind == "pair"},
        cases=_typed(known, [q for q in answered if q.resolve == "consensus"], consensus),
        pictures={c.code: picture_path(study, c.picture, "screen") for c in cases if c.picture},
        notes=(describe_counting(answers), *_gaps(protocol, given, consensus)),
        hashes={"counted answers": hashlib.sha256(used.to_csv().encode()).hexdigest()},
        protocol=describe_collection(protocol, cases, answers),
        resolve={q.name: q.resolve for q in answered if q.resolve},
        simulated=simulated,
    )


def _grades(question: Question, rows: pd.DataFrame, cases: Sequence[str]) -> Grades:
    return Grades.build(
        question.name,
        Scale(question.answers),
        rows["left"],
        rows["rater"],
        rows["value"].map(question.answers.index),
        rows["reading"],
        rows["seconds"],
        ungraded=cases,
    )


def _pairs(question: Question, rows: pd.DataFrame, cases: Sequence[str]) -> Comparisons:
    return Comparisons.build(
        question.name,
        rows["left"],
        rows["right"],
        score=rows["value"] == "left",
        rater=rows["rater"],
        adaptive=rows["pairing"] == "adaptive",
        seconds=rows["seconds"],
        uncompared=cases,
    )


def _typed(
    known: pd.DataFrame, resolved: Sequence[Question], consensus: pd.DataFrame
) -> pd.DataFrame | None:
    known = known[known["status"] == "counted"].drop(columns=["status", *consensus.columns])
    typed = read_cases(known.loc[:, (known != "").any()])
    for question in resolved:
        values = consensus[question.name].reindex(typed.index)
        typed[question.name] = (
            values.map({"no": False, "yes": True}).astype("boolean")
            if question.kind == "yesno"
            else pd.Categorical(values, question.answers, ordered=True)
        )
    return typed if len(typed.columns) else None


def _gaps(protocol: Protocol, given: dict[str, pd.DataFrame], consensus: pd.DataFrame) -> list[str]:
    notes = []
    for name in (question.name for question in protocol.questions):
        if name not in given:
            notes.append(f"{name} has no counted answers yet.")
        elif name in consensus:
            unsettled = consensus[name].reindex(given[name]["left"].unique()).isna().sum()
            if unsettled:
                notes.append(
                    f"{name}: no consensus yet for {counted(unsettled, 'case')} on which the "
                    "raters disagree."
                )
    return notes
