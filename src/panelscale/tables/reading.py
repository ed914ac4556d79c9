"""Reading tidy tables of grades and comparisons."""

from pathlib import Path
from typing import Any

import pandas as pd

from panelscale.data import Comparisons, Dataset, Grades, Scale
from panelscale.tables.writing import unguard


def read_cells(source: Any) -> pd.DataFrame:
    if not isinstance(source, pd.DataFrame):
        source = pd.read_csv(source, dtype=str, na_filter=False)
    return source.astype(str).map(unguard)


def read_tables(*sources: Any, scale: Any = None, **options: Any) -> Dataset:
    grades, comparisons, name = {}, {}, "table"
    for source in sources:
        name = "table" if isinstance(source, pd.DataFrame) else Path(source).stem
        cells = read_cells(source)
        for question, rows in cells.groupby(cells.get("question", lambda _, name=name: name)):
            if "grade" in rows:
                grades[question] = _grades(question, rows, scale)
            else:
                score = rows["choice"].map({"left": 1.0, "right": 0.0, "tie": 0.5})
                comparisons[question] = Comparisons.build(
                    question, rows["left"], rows["right"], score, rater=rows.get("rater")
                )
    return Dataset(name, grades, comparisons)


def _grades(question: str, rows: pd.DataFrame, labels: Any) -> Grades:
    seen, ordered = sorted(set(rows["grade"])), True
    if not labels and all(grade.isdigit() for grade in seen):
        labels = range(min(map(int, seen)), max(map(int, seen)) + 1)
    elif not labels:
        labels, ordered = seen, seen == ["no", "yes"]
    scale = Scale(tuple(map(str, labels)), ordered)
    reading = rows["reading"].astype(int) if "reading" in rows else 1
    places = rows["grade"].map(scale.index)
    return Grades.build(question, scale, rows["case"], rows["rater"], places, reading)


def read_grades(source: Any, scale: Any = None) -> Grades:
    (grades,) = read_tables(source, scale=scale).grades.values()
    return grades


def read_comparisons(source: Any) -> Comparisons:
    (comparisons,) = read_tables(source).comparisons.values()
    return comparisons
