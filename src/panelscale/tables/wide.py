"""Grades with the cases down the side and the raters along the top, or the other way round."""

import re
from collections import Counter

import numpy as np

from panelscale.data import Flags
from panelscale.data.column import Column
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.entries import Entries
from panelscale.tables.headings import describes_case, is_summary, names_a_rater, rank_as, simplify
from panelscale.tables.options import Options, quote_option
from panelscale.tables.orientation import CASES_IN_ROWS, orient
from panelscale.tables.repeats import star_readings
from panelscale.tables.roles import Roles
from panelscale.tables.scales import find_missing
from panelscale.tables.summaries import Lines, drop_summary_rows, find_stranger, find_wordy

_RENAMED_TWIN = re.compile(r"(.*\D)(\.[0-9]|\.\.\.[0-9]+)")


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
        _refuse_long(roles, side, down, across)
    _keep_grades(roles, side, across, options)
    _refuse_twins(roles, across)
    if options.layout is None:
        _refuse_counts(roles, side)
        if across == "rater":
            _refuse_crossed_names(roles)
    headings = [table.headings[place] for place in roles.free]
    raters = headings if across == "rater" else table.columns[side].texts
    named = list_some(raters, 15)
    table.note(f"read with {down}s in rows and {across}s in columns; the raters are {named}.")

    line, row = np.divmod(np.arange(len(headings) * len(table.rows)), len(table.rows))
    labels = table.columns[side]
    columns = {role: table.columns[p].select(row) for role, p in beside.items() if p is not None}
    columns[down] = Column.merged(labels.codes[row], star_readings(labels.texts))
    columns[across] = Column.merged(line, star_readings(headings))
    columns["heading"] = Column.merged(line, headings)
    columns["grade"] = Column.stack([table.columns[place] for place in roles.free])
    return Entries.of(table, columns, table.rows[row], shared_levels(roles))


def shared_levels(roles: Roles) -> tuple[str, ...]:
    """The longest order that came with the free columns, if it holds the others."""
    orders = [roles.table.levels.get(roles.table.headings[place], ()) for place in roles.free]
    longest = max(orders, key=len)
    fits = all(order == tuple(level for level in longest if level in order) for order in orders)
    return longest if fits and all(orders) else ()


def grade_lines(roles: Roles) -> Lines:
    table = roles.table
    if not (roles.free and len(table.rows)):
        raise InputError(f"{table.name} holds no grades.")
    return Lines.of([table.headings[p] for p in roles.free], [table.columns[p] for p in roles.free])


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
        columns = grade_lines(roles)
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


def _refuse_long(roles: Roles, side: int, down: str, across: str) -> None:
    """A long table whose other headings are unknown, if another column says why names recur."""
    table, names = roles.table, roles.table.columns[side]
    if 2 * len(names.texts) > len(names) or len(names.texts) < 2:
        return
    for place in roles.free:
        other = table.columns[place]
        cells = np.unique(names.codes * len(other.texts) + other.codes)
        if len(cells) == len(names) and not other.distinct:
            raise InputError(
                f"{table.name} has several rows for each {down}. If '{table.headings[place]}' "
                f"names the {across}, give "
                f"--column {quote_option(f'{across}={table.headings[place]}')}."
            )


def _refuse_twins(roles: Roles, across: str) -> None:
    headings = [roles.table.headings[place] for place in roles.free]
    twins = [heading for heading, count in Counter(headings).items() if count > 1]
    if across == "rater":  # pandas and R rename a second A to A.1
        renamed = filter(None, map(_RENAMED_TWIN.fullmatch, headings))
        twins += [twin[1] for twin in renamed if twin[1] in headings]
    if twins:
        raise InputError(
            f"{roles.table.name}: more than one column is headed '{twins[0]}'. Head a second "
            f"reading '{twins[0]}*', give each {across} a name of their own, or give each "
            "question a file or sheet of its own."
        )


def _refuse_crossed_names(roles: Roles) -> None:
    """KL_A, KL_B, JSN_A, JSN_B are not four raters, but which part names the rater?"""
    headings = star_readings([roles.table.headings[place] for place in roles.free])
    parts = [re.split(r"[ _.-]+(?=[^ _.-]*$)", heading, maxsplit=1) for heading in headings]
    starts, ends = {part[0] for part in parts}, {part[-1] for part in parts}
    crossed = min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(headings)
    groups = all(names_a_rater(f"{start} 1") and start.isalpha() for start in starts)
    if crossed and not groups and not any("*" in heading for heading in headings):
        raise InputError(
            f"{roles.table.name}: {roles.table.quote_headings(roles.free)} seem to cross raters "
            "with questions or readings. Give each question a file of its own, and head a second "
            "reading as in 'A*'; or, if each column is one rater, give --layout cases-in-rows."
        )


def _refuse_counts(roles: Roles, side: int) -> None:
    """Tables of counts look like grades, but no longer say who gave which."""
    lines = grade_lines(roles)
    numbers = lines.numbers()
    totals = np.nansum(numbers, axis=0)
    varied = len(totals) >= 5 and len(np.unique(numbers[0])) > 1 and (numbers == 0).any()
    crossed = set(lines.names) == set(roles.table.columns[side].texts) and len(lines.names) > 1
    if varied and totals.min() == totals.max() > 1:
        cause = (
            f"every row adds up to {totals[0]:g}, as if it counted the raters who gave each grade"
        )
    elif crossed and not rank_as("case", roles.table.headings[side]):
        cause = "the rows and columns have the same names, as in a table of counts"
    else:
        return
    raise InputError(
        f"{roles.table.name}: {cause}. Each rater's own grades are needed. If that is what these "
        "are, give --layout cases-in-rows or --layout raters-in-rows."
    )
