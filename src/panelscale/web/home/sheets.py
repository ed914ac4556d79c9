"""The first cells of a sheet, with what its layout says of each row and column."""

from collections import Counter
from typing import Any

from panelscale.data.spelling import fold
from panelscale.data.wording import count_of
from panelscale.tables.cells.sheet import Sheet, letter
from panelscale.tables.layout.record import Column, Table
from panelscale.tables.wording import holds_wording

ROWS_SHOWN, COLUMNS_SHOWN, _LONGEST_CELL = 8, 200, 80
# For each role of --column: its words, and its colour.
ROLES = {
    "case": ("Case", "case"),
    "rater": ("Rater's name", "rater"),
    "grade": ("Grades", "answer"),
    "truth": ("Reference standard", "truth"),
    "question": ("Question", "design"),
    "condition": ("Condition", "design"),
    "reading": ("Repeated reading", "design"),
    "patient": ("Patient", "design"),
    "visit": ("Visit", "design"),
    "count": ("Count", "answer"),
    "total": ("Counted out of", "answer"),
    "about": ("Description", "about"),
    "ignore": ("Left out", "nothing"),
    "left": ("Left case", "case"),
    "right": ("Right case", "case"),
    "choice": ("Choice", "answer"),
    "winner": ("Chosen case", "case"),
    "loser": ("Case not chosen", "case"),
    "left_score": ("Left score", "answer"),
    "right_score": ("Right score", "answer"),
}
_HELD = ROLES | {
    "nothing": ROLES["ignore"],
    "about case": ("About the case", "about"),
    "about rater": ("About the rater", "about"),
}


def show_sheet(sheet: Sheet, table: Table | None, settled: bool) -> dict[str, Any]:
    """Unless it is `settled`, the table only says where the headings are."""
    why = "it spells out the questions' names." * holds_wording(sheet)
    table = table or Table(sheet.file, sheet.title, why=why)
    read = settled and table.holds != "nothing"
    height = len(sheet.columns[0]) if sheet.columns else 0
    columns = {column.column: column for column in table.columns}
    places = [
        place
        for place, cells in enumerate(sheet.columns)
        if any(cells.categories) or letter(place) in columns
    ]
    shown, top = places[:COLUMNS_SHOWN], max(table.header, default=0) + ROWS_SHOWN
    numbers = {*range(1, min(top, height) + 1), *(row.row for row in table.left_out[:ROWS_SHOWN])}
    headings = Counter(fold(column.heading) for column in table.columns)

    def show_column(place: int) -> dict[str, Any]:
        column = columns.get(letter(place), Column(letter(place), "", ()))
        unique = column.heading and headings[fold(column.heading)] == 1 and len(table.header) < 2
        name = column.heading if unique else f"column {column.column}"
        return {"letter": column.column, "name": name} | (_column_role(column) if read else {})

    def show_row(number: int) -> dict[str, Any]:
        cells = [sheet.columns[place][number - 1][:_LONGEST_CELL] for place in shown]
        role = _row_role(table, number, any(cells)) if read else ("", "")
        return {"number": number, "words": role[0], "colour": role[1], "cells": cells}

    rows = [show_row(number) for number in sorted(numbers)]
    if sheet.headings is not None:
        names = [sheet.headings[place] for place in shown]
        rows.insert(0, {"number": 0, "words": "Variables", "colour": "header", "cells": names})
    return {
        "name": sheet.name,
        "title": sheet.title if sheet.name != sheet.file else "",
        "read": read,
        "notes": [*sheet.notes, *filter(None, [table.why * settled])],
        "labels": _labels(table.labels) if read else "",
        "columns": [show_column(place) for place in shown],
        "rows": rows,
        "size": f"{count_of(height, 'row')} and {count_of(len(places), 'column')} in all",
        # Naming one column of grades rules out the rest, so the page must name these as well.
        "graded": [show_column(p)["name"] for p in places if read and _is_graded(columns, p)],
    }


def _is_graded(columns: dict[str, Column], place: int) -> bool:
    return letter(place) in columns and "grade" in columns[letter(place)].holds


def _labels(labels: Any) -> str:
    return "\n".join(f"{role}: {name}" for role, name in labels.items())


def _column_role(column: Column) -> dict[str, str]:
    holds = [role for role in column.holds if role != "about case"] or column.holds
    roles = [_HELD.get(role, (role.capitalize(), "about")) for role in holds or ["nothing"]]
    return {
        "words": ", ".join(words for words, _ in roles),
        "colour": roles[0][1],
        "detail": _labels(column.labels) or column.why,
    }


def _row_role(table: Table, number: int, filled: bool) -> tuple[str, str]:
    if number in table.header:
        return "Headings", "header"
    if why := next((row.why for row in table.left_out if row.row == number), ""):
        return f"Left out: {why}", "nothing"
    if not filled or number < max(table.header, default=0):
        return "Left out: above the headings" if filled else "Empty", "nothing"
    if table.holds == "comparisons":
        return "Comparisons" if table.holding("count") else "A comparison", "answer"
    case, rater = table.holding("case"), table.holding("rater")
    if case and rater:
        return "A rater on a case", "answer"
    if rater or any("case" in column.labels for column in table.columns):
        return "A rater", "rater"
    return ("Several cases" if table.holding("count") and not case else "A case"), "case"
