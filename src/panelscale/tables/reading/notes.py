"""A layout in sentences."""

from collections.abc import Iterator

from panelscale.data.spelling import fold
from panelscale.data.wording import count_of, name_rows
from panelscale.errors import list_some
from panelscale.tables.cells.texts import distinct, join
from panelscale.tables.layout.record import Column
from panelscale.tables.reading.melting import Body

_ALWAYS_NAMED = {
    "condition": "the condition, so that each condition is a question of its own",
    "patient": "the patient",
    "visit": "the visit",
    "truth": "the reference standard",
    "total": "the number of answers in all",
    "left_score": "the left case's score",
    "right_score": "the right case's score, so that the case with the higher score is chosen",
}
_NAMED = ("case", "rater", "question", "reading", "left", "right", "choice", "winner", "loser")
_MOST_RATERS_NAMED = 40


def tell(body: Body) -> Iterator[str]:
    table = body.table
    yield from (*body.sheet.notes, *body.notes, *filter(None, [table.why]))
    if table.header != (1,) and body.sheet.headings is None:
        yield f"the header is {name_rows(table.header)}." if table.header else "there is no header."
    taken = []
    for role in (*_NAMED, *_ALWAYS_NAMED):
        columns = table.holding(role)
        if columns and (role in _ALWAYS_NAMED or [fold(c.heading) for c in columns] != [role]):
            taken.append(f"{_quote(columns, ' + ')} as {_ALWAYS_NAMED.get(role, f'the {role}')}")
    taken += [f"the rater '{table.truth}' as the reference standard"] * bool(table.truth)
    if taken:
        yield f"took {'; '.join(taken)}."
    if table.holds == "grades":
        yield from _tell_grades(body)
    elif table.holds in ("cases", "raters"):
        yield f"a table of {count_of(len(body.rows), table.holds[:-1])}."
    for role in ("case", "rater"):
        if columns := table.holding(f"about {role}"):
            yield f"kept {_quote(columns)} to describe the {role}s."
    unread = table.holding("nothing")
    for why in dict.fromkeys(column.why for column in unread):
        columns = [column for column in unread if column.why == why]
        yield f"left out {_quote(columns)}: {why or 'as the layout says'}."
    for why in dict.fromkeys(row.why for row in table.left_out):
        yield f"left out {name_rows([row.row for row in table.left_out if row.why == why])}: {why}."


def _tell_grades(body: Body) -> Iterator[str]:
    table, answers = body.table, body.table.holding("grade")
    named = {
        role: [*dict.fromkeys(column.labels[role] for column in answers if role in column.labels)]
        for role in ("case", "rater", "reading", "condition")
    }
    if named["rater"] and not table.holding("count"):
        raters = list_some(named["rater"], _MOST_RATERS_NAMED)
        yield f"read with cases in rows and raters in columns; the raters are {raters}."
    elif named["case"] and not table.holding("case"):
        columns = [body[column] for column in table.holding("rater")]
        raters = list_some(distinct(join(columns)), _MOST_RATERS_NAMED) if columns else "unnamed"
        yield f"read with raters in rows and cases in columns; the raters are {raters}."
    if named["condition"]:
        yield f"took {list_some(named['condition'])} as conditions, each a question of its own."
    if named["reading"] or any(fold(c.heading) != "reading" for c in table.holding("reading")):
        yield "the sessions are taken as repeated readings of the same cases, not as conditions."
    for role, name in table.labels.items():
        if role in ("rater", "condition", "reading") and name != "rows":
            yield f"took all its grades as those of {role} '{name}'."


def _quote(columns: list[Column], between: str = "") -> str:
    names = [f"'{c.heading}'" if c.heading else f"column {c.column}" for c in columns]
    return between.join(names) if between else list_some(names, 20)


def tell_of(source: str, questions: list[str], note: str) -> str:
    """One sentence for all the questions of a file that were read in the same way."""
    if questions in ([source.rpartition(".")[0]], ["grades"], ["comparisons"]):
        return f"{source}: {note}"
    names, several = list_some((f"'{q}'" for q in questions), len(questions)), len(questions) > 1
    each = "each has " * (several and note[0].isdigit())
    return f"{source}, question{'s' * several} {names}: {each}{note}"
