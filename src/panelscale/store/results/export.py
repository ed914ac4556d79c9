"""A study's records as tidy tables, with neutral codes and a status for every stored answer."""

from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

import pandas as pd

from panelscale.data.names import natural_key
from panelscale.errors import InputError
from panelscale.store.cases.grouping import all_views, by_case
from panelscale.store.cases.table import ROLES, plain_heading
from panelscale.store.files import remove_drafts, write_private
from panelscale.store.models import AuditEntry
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.rating.answer_table import answer_table, counted_only, format_moment
from panelscale.store.rating.consensus import consensus_table
from panelscale.store.results.roles import list_raters, take_roles
from panelscale.store.study import Study
from panelscale.tables import format_csv

_ABOUT_AN_ANSWER = ["reading", "status", "position", "seconds", "answered_at", "reason"]


def list_cases(study: Study, protocol: Protocol, consensus: pd.DataFrame) -> pd.DataFrame:
    """Every case, with the organiser's columns and the consensus, all as text."""
    with study.connected():
        views = by_case(all_views())
    codes = sorted(views, key=natural_key)
    cases = [views[code][0].case for code in codes]
    if not protocol.conditions and all(len(own) == 1 for own in views.values()):
        # Then these say something of the case, as any other column does.
        for (view,) in views.values():
            labels = {"view": view.name, "condition": "; ".join(view.conditions)}
            view.case.details |= {heading: label for heading, label in labels.items() if label}
    ours = pd.DataFrame(
        {
            "case": codes,
            "side": [case.side for case in cases],
            "status": ["excluded" if case.excluded else "counted" for case in cases],
        },
        index=codes,
    ).join(consensus)
    # A column named after a question would be read as its consensus.
    taken = {*ours.columns, *(question.name.casefold() for question in protocol.asked)}
    theirs = pd.DataFrame([case.details for case in cases], index=codes).rename(
        columns=lambda name: f"{name} (imported)" if name.casefold() in taken else name
    )
    if not any(case.side for case in cases):
        ours = ours.drop(columns="side")
    # Sorted, as PostgreSQL does not keep the order of a JSON object's keys.
    return ours.join(theirs.sort_index(axis="columns")).fillna("").reset_index(drop=True)


def export_tables(study: Study) -> dict[str, pd.DataFrame]:
    """The exports, by file name."""
    protocol, answers = study.protocol(), answer_table(study)
    cases = list_cases(study, protocol, consensus_table(study, protocol, answers))
    others, _, truths = take_roles(cases.set_index("case"), protocol)
    # The truth of one question goes beside its answers. Here it would be read as a feature.
    own_truths = (name for name in cases.columns[1:] if name not in others)
    cases = cases.drop(columns=[name for name in own_truths if plain_heading(name) not in ROLES])
    asked = answers["question"].map({each.name: each for each in protocol.asked}.get).tolist()
    answers = answers.assign(
        truth=[
            truths.get(q.name, {}).get(c, "") for q, c in zip(asked, answers["left"], strict=True)
        ],
        **{role: [getattr(each, role) for each in asked] for role in ("kind", "condition")},
        question=[each.plain_name for each in asked],
    )
    with study.connected():
        entries = AuditEntry.objects.order_by("pk").values_list("at", "actor", "action", "detail")
        audit = [(format_moment(at), *rest) for at, *rest in entries]
        raters = list_raters()

    def tidy(kinds: list[str], columns: dict[str, str]) -> pd.DataFrame:
        rows = answers[answers["kind"].isin(kinds)]
        roles = ["condition"] * bool(protocol.conditions)
        roles += ["truth"] * (kinds != ["pair"] and bool((rows["truth"] != "").any()))
        return rows[["question", "rater", *columns, *roles, *_ABOUT_AN_ANSWER]].rename(
            columns=columns
        )

    pair = {"left": "left", "right": "right", "value": "choice", "pairing": "pairing"}
    tables = {
        "comparisons.csv": tidy(["pair"], pair),
        "grades.csv": tidy(["grade", "yesno", "category"], {"left": "case", "value": "grade"}),
        "cases.csv": cases,
    }
    if any(question.kind == "number" for question in protocol.questions):
        tables["measurements.csv"] = tidy(["number"], {"left": "case", "value": "value"})
    # From the answers alone, numbered categories and whole degrees would be taken for grades.
    if any(question.kind in ("category", "number") for question in protocol.questions):
        tables["questions.csv"] = _list_questions(protocol, set(counted_only(answers)["question"]))
    if len(raters.columns):
        tables["raters.csv"] = raters.reset_index()
    if study.state().simulated:
        tables = {name: table.assign(simulated="yes") for name, table in tables.items()}
    return tables | {"audit.csv": pd.DataFrame(audit, columns=["at", "actor", "action", "detail"])}


def _list_questions(protocol: Protocol, answered: set[str]) -> pd.DataFrame:
    def scale(question: Question) -> str:
        if question.kind == "grade" and " < " not in "".join(question.answers):
            return " < ".join(question.answers)
        return {"category": "nominal", "number": "measured"}.get(question.kind, "")

    questions = [question for question in protocol.questions if question.name in answered]
    rows = [(q.name, f"“{q.prompt}”", scale(q), q.symbol) for q in questions]
    return pd.DataFrame(rows, columns=["question", "wording", "scale", "unit"])


def _refuse_to_overwrite(path: Path) -> None:
    """The organiser's own table may well be called cases.csv."""
    ours = (b"case,side,status", b"case,status", b"question,", b"rater,", b"at,actor,action")
    if path.exists() and not (
        path.with_name("audit.csv").exists()
        and path.read_bytes().removeprefix(BOM_UTF8).startswith(ours)
    ):
        raise InputError(f"{path} is not an earlier export. Choose another folder for --out.")
    try:
        with suppress(FileNotFoundError):
            path.open("r+b").close()
    except PermissionError:
        raise InputError(f"{path} is open in another program, such as Excel. Close it.") from None


def write_exports(study: Study, out: Path) -> dict[str, int]:
    """Write the exports to `out`, and return the number of rows in each."""
    tables = export_tables(study)
    for name in tables:
        _refuse_to_overwrite(out / name)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The audit log first: it marks the others as an export, even if this one is cut short.
    for name, table in sorted(tables.items()):
        remove_drafts(out / name)
        write_private(out / name, format_csv(table))
    return {name: len(table) for name, table in tables.items()}
