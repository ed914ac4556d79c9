"""What the organiser knows and raters never see: patients, truths, groups and experience."""

from collections.abc import Iterator

import pandas as pd

from panelscale.data import Scale
from panelscale.data.spelling import are_yes_no, find_missing, parse_measure
from panelscale.errors import list_some
from panelscale.store.cases.table import ROLES, plain_heading
from panelscale.store.models import Case, Rater
from panelscale.store.protocol.schema import Protocol, Question

# A column's filled cells, by case.
Cells = dict[str, str]


def take_roles(
    details: pd.DataFrame, protocol: Protocol
) -> tuple[pd.DataFrame, dict[str, Cells], dict[str, Cells]]:
    """The other columns; the patients and the visits; and the truth for each question asked."""
    headings = _headings(details, protocol)
    roles = {f"{r}s": _filled(details, headings.get((r, ""))) for r in ("patient", "visit")}
    columns = _truth_columns(details, protocol)
    truths = {q.name: _filled(details, columns.get(q.plain_name), q) for q in protocol.asked}
    others = details.drop(columns=[*headings.values()])
    return others, roles, {name: cells for name, cells in truths.items() if cells}


def _headings(details: pd.DataFrame, protocol: Protocol) -> dict[tuple[str, str], str]:
    """By their role and the question that they name, if any."""
    names = {"", *(plain_heading(each.name) for each in protocol.questions)}
    return {
        (role, question): heading
        for heading in details.columns
        for role, pattern in ROLES.items()
        if (match := pattern.fullmatch(plain_heading(heading)))
        and (question := match[1] if match.lastindex else "") in names
    }


def _filled(details: pd.DataFrame, heading: str | None, question: Question | None = None) -> Cells:
    cells = {} if heading is None else details[heading].to_dict()
    blank = find_missing(cells.values(), (), question.answers if question else ())
    return {case: cell for case, cell in cells.items() if cell not in blank}


def _truth_columns(details: pd.DataFrame, protocol: Protocol) -> dict[str, str]:
    """The heading of each question's truth: "truth NAME", or else "truth" if that suits it."""
    headings = _headings(details, protocol)
    own = {q.name: headings.get(("truth", plain_heading(q.name))) for q in protocol.questions}
    columns = {name: heading for name, heading in own.items() if heading}
    if plain := headings.get(("truth", "")):
        rest = [each for each in protocol.questions if each.name not in columns]
        columns |= {each.name: plain for each in _suited(rest, _filled(details, plain))}
    return columns


def _suited(questions: list[Question], truth: Cells) -> list[Question]:
    """A type of fracture is no truth for "Would you operate?". A diagnosis is one for any score."""
    fitting = [each for each in questions if _is_written_as(each, truth)]
    if are_yes_no(cells := set(truth.values())) or cells == {"0", "1"}:
        return [q for q in questions if q.kind != "category" or q in fitting] or questions
    return [each for each in fitting if each.kind != "number"] or fitting or questions


def _strangers(question: Question, truth: Cells) -> list[str]:
    """The cases whose truth is not an answer that the question could get."""
    read = parse_measure if question.kind == "number" else Scale(question.answers).find
    strange = {cell for cell in set(truth.values()) if read(cell) is None}
    return [case for case, cell in truth.items() if cell in strange]


def _is_written_as(question: Question, truth: Cells) -> bool:
    return question.kind != "pair" and len(_strangers(question, truth)) < len(truth) / 2


def warnings_about_truth(protocol: Protocol) -> Iterator[str]:
    cases = dict(Case.objects.filter(excluded=False).order_by("pk").values_list("code", "details"))
    details = pd.DataFrame([*cases.values()], index=[*cases]).fillna("")
    known, columns = _headings(details, protocol), _truth_columns(details, protocol)
    for heading in details.columns.difference([*known.values()]):
        if ROLES["truth"].fullmatch(plain_heading(heading)) and _filled(details, heading):
            yield f"The column {heading} names no question, so it is not used as a truth."
    plain = known.get(("truth", ""))
    sharing = [q.name for q in protocol.questions if q.kind != "pair" and q.name in columns]
    if _filled(details, plain) and len(names := [n for n in sharing if columns[n] == plain]) > 1:
        yield (
            f"The column {plain} is taken as the truth for {list_some(names)}. If it is for one of "
            f"them, empty it and add a column headed as in “truth {names[0]}”."
        )
    for question in protocol.questions:
        truth = _filled(details, columns.get(question.name), question)
        if _is_written_as(question, truth) and (odd := _strangers(question, truth)):
            named = list_some((f"{case} ('{truth[case]}')" for case in odd), 20)
            yield f"The truth of {named} is not an answer that raters can give to {question.name}."


def list_raters() -> pd.DataFrame:
    """By rater, the columns that are filled for any of them."""
    rows = Rater.objects.order_by("pk").values_list("name", "group", "experience")
    raters = pd.DataFrame(rows, columns=["rater", "group", "experience"]).set_index("rater")
    return raters.mask(raters == "").astype({"experience": float}).dropna(axis=1, how="all")
