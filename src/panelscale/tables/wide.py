"""Grades with the cases down the side and the raters along the top, or the other way round."""

import re

import numpy as np

from panelscale.data import Flags
from panelscale.data.column import Column
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.entries import Entries
from panelscale.tables.headings import describes_case, is_summary, rank_as, simplify
from panelscale.tables.lookalikes import refuse_long, refuse_lookalikes, refuse_twins
from panelscale.tables.options import Options, quote_option
from panelscale.tables.orientation import CASES_IN_ROWS, orient
from panelscale.tables.repeats import star_readings
from panelscale.tables.roles import Roles
from panelscale.tables.scales import find_missing
from panelscale.tables.summaries import Lines, drop_summary_rows, find_stranger, find_wordy

_IN_GRID = re.compile(r"([^[]+) \[([^]]+)\]")


def melt_wide(roles: Roles, options: Options) -> Entries:
    table = roles.table
    beside = {"question": roles.claim("question")}
    layout, side = orient(roles, options.layout)
    if side is None:
        if roles.has("count") and len(table.headings[roles.candidates("count")[0]]) > 1:
            raise InputError(
                f"{table.name} seems to count how often each set of grades was given. "
                "Give one row for each case."
            )
        table.note("no column names the rows, so they are numbered from 1.")
        side = len(table.columns)
        table.headings.append("")
        table.columns.append(Column.of(np.arange(1, len(table.rows) + 1)))
    drop_summary_rows(table, side)
    if not table.columns[side].distinct or any(simplify(h) == "reading" for h in table.headings):
        beside["reading"] = roles.claim("reading")
    down, across = ("case", "rater") if layout == CASES_IN_ROWS else ("rater", "case")
    if options.layout is None and all(place is None for place in beside.values()):
        refuse_long(roles, side, down, across)
    _keep_grades(roles, side, across, options)
    refuse_twins(roles, across)
    if options.layout is None:
        refuse_lookalikes(roles, side, across)
    headings = [table.headings[place] for place in roles.free]
    raters = headings if across == "rater" else table.columns[side].texts
    named = list_some(raters, 15)
    table.note(f"read with {down}s in rows and {across}s in columns; the raters are {named}.")

    line, row = np.divmod(np.arange(len(headings) * len(table.rows)), len(table.rows))
    labels = table.columns[side]
    columns = {role: table.columns[p].select(row) for role, p in beside.items() if p is not None}
    columns[down] = Column.merged(labels.codes[row], star_readings(labels.texts))
    questions, names = ([], headings) if "question" in columns else _split_grid(headings)
    if len(set(questions)) > 1:
        columns["question"] = Column.merged(line, questions)
    columns[across] = Column.merged(line, star_readings(names))
    columns["heading"] = Column.merged(line, headings)
    columns["grade"] = Column.stack([table.columns[place] for place in roles.free])
    return Entries.of(table, columns, table.rows[row], shared_levels(roles))


def _split_grid(headings: list[str]) -> tuple[list[str], list[str]]:
    """A form heads each column of a grid with the question and then the name: "KL [Image 1]"."""
    parts = [part for heading in headings if (part := _IN_GRID.fullmatch(heading))]
    if len(parts) < len(headings):
        return [], headings
    return [part[1] for part in parts], [part[2] for part in parts]


def shared_levels(roles: Roles) -> tuple[str, ...]:
    """The longest order that came with the free columns, if it holds the others."""
    orders = [roles.table.levels.get(roles.table.headings[place], ()) for place in roles.free]
    longest = max(orders, key=len)
    fits = all(order == tuple(level for level in longest if level in order) for order in orders)
    return longest if fits and all(orders) else ()


def set_aside_facts(roles: Roles) -> None:
    """Leave out the columns whose names show that they are about the cases."""
    table = roles.table
    facts = [
        place
        for place in roles.free
        if describes_case(heading := table.headings[place])
        or ((rank_as("case", heading) or rank_as("picture", heading)) and _are_names(roles, place))
    ]
    roles.set_aside(
        facts, "not grades, by its name" if len(facts) == 1 else "not grades, by their names"
    )


def _are_names(roles: Roles, place: int) -> bool:
    """A column headed Patient may hold the patient's own grades, or the patient's number."""
    columns = roles.table.columns
    most = max((len(columns[other].texts) for other in roles.free if other != place), default=0)
    return columns[place].distinct or len(columns[place].texts) > 2 * most


def _keep_grades(roles: Roles, side: int, across: str, options: Options) -> None:
    table = roles.table

    def set_aside(found: Flags, role: str, reason: str) -> None:
        if role == across:
            roles.set_aside(np.array(roles.free)[found].tolist(), reason)
        else:
            table.drop_rows(found, reason)

    def lines(role: str) -> Lines:
        if not (roles.free and len(table.rows)):
            raise InputError(f"{table.name} holds no grades.")
        columns = Lines.of(table, roles.free)
        return columns if role == across else columns.across(table.columns[side].map(str).tolist())

    roles.set_aside(
        [place for place in roles.free if is_summary(table.headings[place])], "a summary"
    )
    set_aside_facts(roles)
    if across == "rater" and len(roles.free) > 2:
        overall = [p for p in roles.free if (rank_as("grade", table.headings[p]) or (2,))[0] < 2]
        roles.set_aside(overall if len(overall) == 1 else [], "not the name of a rater")
    elif across == "case":
        set_aside(table.columns[side].map(describes_case, np.bool_), "rater", "not grades")
    for role in ("rater", "case"):
        set_aside(lines(role).statistics(), role, "a summary")
    roles.refuse_unnamed_numbers()
    raters = lines("rater")
    missing = find_missing(raters.texts, options.missing, None)
    given = {fold(label) for scale in options.scales.values() for label in scale.labels}
    if given.isdisjoint(fold(text) for text in raters.texts if not text.isdigit()):
        set_aside(find_wordy(raters.tallies(missing)), "rater", "text, not grades")
        raters = lines("rater")
    stranger = None if options.scales else find_stranger(raters.names, raters.tallies(missing))
    if stranger is not None:
        name = raters.names[stranger]
        remedy = (
            f"leave it out with --column {quote_option(f'ignore={name}')}"
            if across == "rater"
            else "delete it"
        )
        values = [raters.texts[code] for code in dict.fromkeys(raters.codes[stranger].tolist())]
        raise InputError(
            f"{table.name}: '{name}' holds values that no other rater gives "
            f"({list_some(filter(None, values), 4)}). If it is no rater, {remedy}; if it is one, "
            "give the grades in order with --scale."
        )
