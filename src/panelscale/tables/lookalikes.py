"""Tables that look like wide tables of grades, but would be misread as such."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from panelscale.errors import InputError
from panelscale.tables.headings import names_a_case, names_a_rater, rank_as
from panelscale.tables.options import quote_option
from panelscale.tables.orientation import CASES_IN_ROWS, RATERS_IN_ROWS
from panelscale.tables.repeats import star_readings
from panelscale.tables.roles import Roles
from panelscale.tables.summaries import Lines
from panelscale.tables.table import Table

_RENAMED_TWIN = re.compile(r"(.*\D)(\.[0-9]|\.\.\.[0-9]+)")
_SERIAL = re.compile(r"[0-9]|[ _][A-Za-z]$")
_LAST_PART = re.compile(r"[ _.-]+(?=[^ _.-]*$)|(?<=[^\W\d])(?=[12]$)|(?<=[0-9])(?=[abAB]$)")
_RATERS_COMPARED = 20


def refuse_long(roles: Roles, side: int, down: str, across: str) -> None:
    """A long table whose other headings are unknown, if another column says why names recur."""
    table, names = roles.table, roles.table.columns[side]
    if 2 * len(names.texts) > len(names) or len(names.texts) < 2:
        return
    for place in roles.free:
        other = table.columns[place]
        cells = np.unique(names.codes * len(other.texts) + other.codes)
        if len(cells) == len(names) and not other.distinct:
            heading = table.headings[place]
            both = quote_option(f"{down}={table.headings[side]}+{heading}")
            raise InputError(
                f"{table.name} has several rows for each {down}. If '{heading}' names the "
                f"{across}, give --column {quote_option(f'{across}={heading}')}; if it is part of "
                f"the {down}'s name, give --column {both}."
            )


def refuse_twins(roles: Roles, across: str) -> None:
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


def refuse_lookalikes(roles: Roles, side: int, across: str) -> None:
    """What --layout overrules."""
    _refuse_counts(roles, side)
    if across == "rater":
        _refuse_crossed_names(roles)
    _refuse_odd_ones_out(roles, across)


def _refuse_odd_ones_out(roles: Roles, across: str) -> None:
    """Beside "Rater 1" to "Rater 3", "ASA" may be a fact whose values look like grades."""
    table = roles.table
    in_series = names_a_case if across == "case" else _SERIAL.search
    series = [place for place in roles.free if in_series(table.headings[place])]
    odd = sorted(set(roles.free).difference(series))
    if not 0 < len(odd) < len(series):
        return
    if across == "rater":
        odd = _unrelated(table, odd, series)
    else:
        odd = [place for place in odd if re.fullmatch(r"\D{3,}", table.headings[place])]
    if odd:
        layout = CASES_IN_ROWS if across == "rater" else RATERS_IN_ROWS
        ignore = " ".join(f"--column {quote_option(f'ignore={table.headings[p]}')}" for p in odd)
        raise InputError(
            f"{table.name}: the {across}s are numbered, all but {table.quote_headings(odd)}. Leave "
            f"out what is no {across} with {ignore}; or, if every column is one, give "
            f"--layout {layout}."
        )


def _unrelated(table: Table, doubtful: list[int], raters: list[int]) -> list[int]:
    """Those that do not rise and fall with the raters, where the raters do with each other."""
    numbers = pd.DataFrame(Lines.of(table, [*doubtful, *raters[:_RATERS_COMPARED]]).numbers().T)
    related = numbers.corr(min_periods=8).iloc[:, len(doubtful) :]
    itself = np.equal.outer(related.index.to_numpy(), related.columns.to_numpy())
    with_raters = related.mask(itself).mean(axis="columns")
    usual = with_raters[len(doubtful) :].mean()
    apart = (usual > 0.5) & (with_raters < usual / 2)
    return [place for place, unrelated in zip(doubtful, apart, strict=False) if unrelated]


def _refuse_crossed_names(roles: Roles) -> None:
    """KL_A, KL_B, JSN_A, JSN_B or A, A 2 are fewer raters than columns, but who is who?"""
    headings = star_readings([roles.table.headings[place] for place in roles.free])
    parts = [_LAST_PART.split(heading, maxsplit=1) for heading in headings]
    starts, ends = {part[0] for part in parts}, {part[-1] for part in parts}
    crossed = min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(headings)
    groups = all(names_a_rater(f"{start} 1") and start.isalpha() for start in starts)
    starred = any("*" in heading for heading in headings)
    extended = any(part[0] in headings for part in parts if len(part) > 1 and "*" not in part[1])
    if extended or (crossed and not groups and not starred):
        raise InputError(
            f"{roles.table.name}: {roles.table.quote_headings(roles.free)} seem to cross raters "
            "with questions or readings. Give each question a file of its own, and head a second "
            "reading as in 'A*'; or, if each column is one rater, give --layout cases-in-rows."
        )


def _refuse_counts(roles: Roles, side: int) -> None:
    """Tables of counts look like grades, but no longer say who gave which."""
    lines = Lines.of(roles.table, roles.free)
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
