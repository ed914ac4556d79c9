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
from panelscale.tables.cases import read_cases
from panelscale.tables.options import Options
from panelscale.tables.roles import Roles
from panelscale.tables.sources import open_frame


def read_study(folder: Path) -> Dataset:
    """The counted answers of the study in `folder`, under the codes that its exports use."""
    with open_study(Path(folder)) as study:
        protocol, simulated = study.protocol(), study.state().simulated
        answers = answer_table(study)
        consensus = consensus_table(study, protocol, answers)
        known = case_table(study, protocol, consensus)
        cases = list(Case.objects.filter(excluded=False))
    used = answers[answers["status"] == "counted"]
    if used.empty:
        raise InputError(f"{folder} has no counted answers yet, so there is nothing to analyse.")
    given = dict(iter(used.groupby("question")))
    answered = [question for question in protocol.questions if question.name in given]
    codes = [case.code for case in cases]
    details = known.set_index("case").query("status == 'counted'")
    typed, unread = _type_details(details.drop(columns=["status", *consensus]))
    for question in answered:
        if question.name in consensus:
            values = consensus[question.name].reindex(typed.index)
            typed[question.name] = _type_consensus(question, values)
    return Dataset(
        name=protocol.title,
        grades={q.name: _grades(q, given[q.name], codes) for q in answered if q.kind != "pair"},
        comparisons={q.name: _pairs(q, given[q.name], codes) for q in answered if q.kind == "pair"},
        cases=typed if len(typed.columns) else None,
        pictures={c.code: picture_path(study, c.picture, "screen") for c in cases if c.picture},
        notes=(describe_counting(answers), *_gaps(protocol, given, consensus), *unread),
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


def _type_details(details: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The organiser's columns as numbers, yes/no or text. They were frozen with the study, so one
    that cannot be read is left out with a note, and does not stop the analysis."""
    typed, notes, options = pd.DataFrame(index=details.index), [], Options.parse()
    # The codes need no reading, and the reader could take one for a slip or a row of totals.
    places = [f"c{place}" for place in range(len(details))]
    for heading, column in details.loc[:, (details != "").any()].items():
        frame = pd.DataFrame({"case": places, heading: column.to_numpy()})
        try:
            table = open_frame(frame, "the table of cases", "")
            read, _ = read_cases(Roles(table, options), set(), {}, options)
        except InputError as error:
            notes.append(f"The column {heading} is left out; export the study to mend it. {error}")
        else:
            typed = typed.join(read.set_axis(details.index))
    return typed, notes


def _type_consensus(question: Question, values: pd.Series) -> object:
    if question.kind == "yesno":
        return values.map({"no": False, "yes": True}).astype("boolean")
    return pd.Categorical(values, question.answers, ordered=True)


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
