"""Every stored answer, with the status that says whether it counts."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from panelscale.data import Comparisons, Grades, Measurements, Scale
from panelscale.store.models import Answer
from panelscale.store.protocol.schema import Question
from panelscale.store.study import Study

_FIELDS = {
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


def answer_table(study: Study, questions: Collection[str] | None = None) -> pd.DataFrame:
    """Oldest first. A single case is in `left`, and `right` is missing."""
    with study.connected():
        answers = Answer.objects.order_by("pk")
        if questions is not None:
            answers = answers.filter(item__assignment__question__in=questions)
        rows = answers.values_list(*_FIELDS.values())
        table = pd.DataFrame(rows, columns=list(_FIELDS), dtype=object)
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
        answered_at=table["answered_at"].map(format_moment),
    )


def counted_only(answers: pd.DataFrame) -> pd.DataFrame:
    return answers[answers["status"] == "counted"]


def format_moment(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def to_grades(question: Question, rows: pd.DataFrame, cases: Collection[str]) -> Grades:
    return Grades.build(
        question.name,
        Scale(question.answers, ordered=question.kind != "category"),
        rows["left"],
        rows["rater"],
        rows["value"].map(question.answers.index),
        rows["reading"],
        rows["seconds"],
        ungraded=cases,
    )


def to_measurements(question: Question, rows: pd.DataFrame) -> Measurements:
    values = rows["value"].astype(float)
    record = Measurements.build(question.name, rows["left"], rows["rater"], values, rows["reading"])
    return replace(record, unit=question.symbol)


def to_comparisons(question: Question, rows: pd.DataFrame, cases: Collection[str]) -> Comparisons:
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
