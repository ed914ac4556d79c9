"""A study as the records that every analysis starts from."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from panelscale.data import Dataset
from panelscale.data.spelling import are_yes_no, fold, grade_key, parse_number
from panelscale.data.wording import count_of
from panelscale.errors import InputError
from panelscale.store.cases.grouping import all_views, by_case
from panelscale.store.cases.pictures import picture_path
from panelscale.store.models import Phase
from panelscale.store.protocol.schema import Asked, Protocol, Question
from panelscale.store.rating.answer_table import (
    answer_table,
    counted_only,
    to_comparisons,
    to_grades,
    to_measurements,
)
from panelscale.store.rating.consensus import Verdict, consensus_table, read_verdicts
from panelscale.store.results.export import list_cases
from panelscale.store.results.methods import describe_collection, describe_counting
from panelscale.store.results.roles import list_raters, take_roles
from panelscale.store.study import Study, open_study

_NO_VALUE = {"", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "#null!", ".", "-", "–", "—"}
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")


def read_study(folder: Path) -> Dataset:
    """The counted answers of the study in `folder`, under the codes that its exports use."""
    with open_study(Path(folder)) as study:
        return _gather(study)


def _gather(study: Study) -> Dataset:
    protocol, answers = study.protocol(), answer_table(study)
    used = counted_only(answers)
    if used.empty:
        raise InputError("The study has no counted answers yet, so there is nothing to analyse.")
    consensus = consensus_table(study, protocol, answers)
    known = list_cases(study, protocol, consensus)
    cases = by_case(view for view in all_views() if not view.case.excluded)
    given = dict(iter(used.groupby("question")))
    answered = [question for question in protocol.asked if question.name in given]
    details = known.set_index("case").query("status == 'counted'")
    details, roles, truths = take_roles(details.drop(columns=["status", *consensus]), protocol)
    typed, unread = _type_details(details)
    for question in answered:
        if question.name in consensus:
            values = consensus[question.name].reindex(typed.index)
            typed[question.name] = _type_consensus(question, values)

    def of_kind(*kinds: str) -> list[tuple[Asked, pd.DataFrame]]:
        return [(each, given[each.name]) for each in answered if each.kind in kinds]

    graded, raters = of_kind("grade", "yesno", "category"), list_raters()
    pictures = {c: v.picture for c, views in cases.items() for v in views[::-1] if v.picture}
    return Dataset(
        name=protocol.title,
        grades={q.name: to_grades(q, rows, cases) for q, rows in graded},
        comparisons={q.name: to_comparisons(q, rows, cases) for q, rows in of_kind("pair")},
        measurements={q.name: to_measurements(q, rows) for q, rows in of_kind("number")},
        cases=typed if len(typed.columns) else None,
        pictures={code: picture_path(study, stem, "screen") for code, stem in pictures.items()},
        notes=(describe_counting(answers), *_gaps(study, protocol, answers), *unread),
        hashes={"counted answers": hashlib.sha256(used.to_csv().encode()).hexdigest()},
        protocol=describe_collection(study, protocol, answers),
        resolve={q.name: q.resolve for q in answered if q.resolve},
        simulated=study.state().simulated,
        wording={q.plain_name: f"“{q.prompt}”" for q in answered},
        conditions={q.name: (q.plain_name, q.condition) for q in answered if q.condition},
        patients=roles["patients"],
        visits=roles["visits"],
        truth={q.name: truths[q.name] for q in answered if q.name in truths},
        raters=raters[raters.index.isin(used["rater"])] if len(raters.columns) else None,
    )


def _type_details(details: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The organiser's columns as numbers, yes/no or text. They were frozen with the study, so one
    that cannot be read is left out with a note, and does not stop the analysis."""
    typed, notes = pd.DataFrame(index=details.index), []
    for heading, cells in details.items():
        filled = cells[~cells.map(fold).isin(_NO_VALUE)]
        if filled.empty:
            continue
        try:
            typed[heading] = _type_column(filled).reindex(details.index)
        except InputError as error:
            notes.append(f"The column {heading} is left out; export the study to mend it. {error}")
    return typed, notes


def _type_column(cells: pd.Series) -> pd.Series:
    if are_yes_no(set(cells)):
        return cells.map(grade_key).isin(["yes", "1"]).astype("boolean")
    numbers = cells.map(lambda text: parse_number(text.removesuffix("%").rstrip())).astype(float)
    odd = numbers.isna()
    if odd.mean() > 0.25:
        return cells
    # 1,234 beside 987 could be a thousand, or one and a bit.
    commas = cells.str.contains(",")
    if not commas.all() and all(map(_THOUSANDS.fullmatch, cells[commas])):
        odd |= commas
    if odd.any():
        case = odd.idxmax()
        raise InputError(f"For {case}, '{cells[case]}' is not a plain number, as the others are.")
    return numbers


def _type_consensus(question: Question, values: pd.Series) -> object:
    if question.kind == "yesno":
        return values.map({"no": False, "yes": True}).astype("boolean")
    return pd.Categorical(values, question.answers, ordered=question.kind == "grade")


def _gaps(study: Study, protocol: Protocol, answers: pd.DataFrame) -> Iterator[str]:
    used = counted_only(answers)
    if study.state().phase == Phase.OPEN:
        moment = used["answered_at"].max()[:16].replace("T", " ")
        yield f"The study was still open: these are the answers up to {moment} UTC."
    for question in protocol.asked:
        if not (used["question"] == question.name).any():
            yield f"{question.name} has no counted answers yet."
        elif question.resolve:
            for gap in _gaps_in_consensus(question, read_verdicts(study, question, answers)):
                yield f"{question.name}: {gap}"


def _gaps_in_consensus(question: Question, verdicts: list[Verdict]) -> Iterator[str]:
    waiting = [each for each in verdicts if each.is_open and question.resolve == "consensus"]
    unsettled = [each for each in waiting if each.settled is None]
    if disputed := sum(each.disputed for each in unsettled):
        yield f"no consensus yet for {count_of(disputed, 'case')} on which the raters disagree."
    if lone := len(unsettled) - disputed:
        yield f"no consensus yet for {count_of(lone, 'case')} that only one rater could assess."
    if changed := len(waiting) - len(unsettled):
        yield (
            f"the raters' answers have changed for {count_of(changed, 'settled case')}. The "
            "consensus was used as it stood."
        )
    by_rule = [each for each in verdicts if each.settled is None and each.result(question.resolve)]
    if short := sum(bool(each.unable) for each in by_rule):
        yield f"{count_of(short, 'case')} that a rater could not assess took the others' answer."
    if any(len(each.given) > 1 for each in verdicts) and (
        single := sum(len(each.given) == 1 and not each.unable for each in by_rule)
    ):
        yield f"only one rater has answered {count_of(single, 'case')}, and that answer was used."
