"""A study's records as tidy tables, with neutral codes and a status for every stored answer."""

from codecs import BOM_UTF8
from pathlib import Path

import numpy as np
import pandas as pd

from panelscale.data.names import natural_key
from panelscale.errors import InputError
from panelscale.store.files import write_private
from panelscale.store.models import Answer, AuditEntry, Case, Consensus
from panelscale.store.protocol import Protocol
from panelscale.store.study import Study
from panelscale.tables import format_csv

_ANSWER_FIELDS = {
    "question": "item__assignment__question",
    "rater": "item__rater__name",
    "left": "item__left__code",
    "right": "item__right__code",
    "value": "value",
    "role": "item__role",
    "position": "item__position",
    "pairing": "item__pairing",
    "seconds": "seconds",
    "answered_at": "at",
    "reason": "reason",
    "undone": "undone",
    "rater_excluded": "item__rater__excluded",
    "left_excluded": "item__left__excluded",
    "right_excluded": "item__right__excluded",
}
_ABOUT_AN_ANSWER = ["reading", "status", "position", "seconds", "answered_at", "reason"]


def answer_table(study: Study) -> pd.DataFrame:
    """Every stored answer, oldest first. A single case is in `left`, and `right` is missing."""
    with study.connected():
        rows = Answer.objects.order_by("pk").values_list(*_ANSWER_FIELDS.values())
        table = pd.DataFrame(rows, columns=list(_ANSWER_FIELDS), dtype=object)
    reasons_not_to_count = {
        "undone": table["undone"].astype(bool),
        "warm_up": table["role"] == "warm_up",
        "cannot_assess": table["value"] == "",
        "excluded": table.filter(like="_excluded").astype(bool).any(axis=1),
    }
    return table.assign(
        status=np.select([*reasons_not_to_count.values()], [*reasons_not_to_count], "counted"),
        reading=table["role"].map({"main": 1, "repeat": 2}).astype("Int64"),
        position=table["position"].astype(int) + 1,
        seconds=table["seconds"].astype(float).round(3),
        answered_at=table["answered_at"].map(_stamp),
    )


def _stamp(moment: pd.Timestamp) -> str:
    return moment.isoformat(timespec="milliseconds")


def consensus_table(study: Study, protocol: Protocol, answers: pd.DataFrame) -> pd.DataFrame:
    """By case, a column for each question resolved by consensus: the settled answer, or else the
    one that everyone gave. It is missing while a disagreement is unsettled."""
    first_readings = answers[answers["status"] == "counted"].sort_values("reading")
    first_readings = first_readings.drop_duplicates(["question", "rater", "left"])
    columns = {}
    for question in protocol.questions:
        if question.resolve == "consensus":
            given = first_readings[first_readings["question"] == question.name]
            by_case = given.groupby("left")["value"]
            unanimous = by_case.first()[by_case.nunique() == 1].to_dict()
            with study.connected():
                settled = Consensus.objects.filter(question=question.name)
                columns[question.name] = unanimous | dict(
                    settled.values_list("case__code", "value")
                )
    return pd.DataFrame(columns, dtype=object)


def case_table(study: Study, protocol: Protocol, consensus: pd.DataFrame) -> pd.DataFrame:
    """Every case, with the organiser's columns and the consensus, all as text."""
    with study.connected():
        cases = sorted(Case.objects.all(), key=lambda case: natural_key(case.code))
    codes = [case.code for case in cases]
    ours = pd.DataFrame(
        {
            "case": codes,
            "side": [case.side for case in cases],
            "status": ["excluded" if case.excluded else "counted" for case in cases],
        },
        index=codes,
    ).join(consensus)
    # A column named after a question would be read as its consensus.
    taken = {*ours.columns, *(question.name.casefold() for question in protocol.questions)}
    theirs = pd.DataFrame([case.details for case in cases], index=codes).rename(
        columns=lambda name: f"{name} (imported)" if name.casefold() in taken else name
    )
    return ours.join(theirs).fillna("").reset_index(drop=True)


def export_tables(study: Study) -> dict[str, pd.DataFrame]:
    """The exports, by file name."""
    protocol, answers = study.protocol(), answer_table(study)
    is_pair = answers["right"].notna()
    pairs = answers[is_pair].rename(columns={"value": "choice"})
    grades = answers[~is_pair].rename(columns={"left": "case", "value": "grade"})
    with study.connected():
        entries = AuditEntry.objects.order_by("pk").values_list("at", "actor", "action", "detail")
        audit = [(_stamp(at), *rest) for at, *rest in entries]
    tables = {
        "comparisons.csv": pairs[
            ["question", "rater", "left", "right", "choice", "pairing", *_ABOUT_AN_ANSWER]
        ],
        "grades.csv": grades[["question", "rater", "case", "grade", *_ABOUT_AN_ANSWER]],
        "cases.csv": case_table(study, protocol, consensus_table(study, protocol, answers)),
    }
    if study.state().simulated:
        tables = {name: table.assign(simulated="yes") for name, table in tables.items()}
    return tables | {"audit.csv": pd.DataFrame(audit, columns=["at", "actor", "action", "detail"])}


def _refuse_to_overwrite(path: Path) -> None:
    """The organiser's own table may well be called cases.csv."""
    ours = (b"case,side,status", b"question,rater,", b"at,actor,action")
    if path.exists() and not path.read_bytes().removeprefix(BOM_UTF8).startswith(ours):
        raise InputError(f"{path} is not an earlier export. Choose another folder for --out.")


def write_exports(study: Study, out: Path) -> dict[str, int]:
    """Write the exports to `out`, and return the number of rows in each."""
    tables = export_tables(study)
    for name in tables:
        _refuse_to_overwrite(out / name)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, table in tables.items():
        write_private(out / name, format_csv(table))
    return {name: len(table) for name, table in tables.items()}
