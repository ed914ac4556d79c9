"""Leaving only the rows and columns of a table that count."""

import numpy as np

from panelscale.data.column import Column
from panelscale.data.spelling import fold, grade_key
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.tables.headings import heads_row_numbers
from panelscale.tables.options import Options
from panelscale.tables.roles import Roles, places_named
from panelscale.tables.table import Table, drop_footnotes

_COUNTED = {"counted", "included"}
_NOT_COUNTED = {"warm_up", "undone", "cannot_assess", "excluded"}


def prepare(table: Table, options: Options) -> bool:
    """Returns whether the table is simulated."""
    if not len(table.rows):
        return False
    drop_footnotes(table)
    _join_columns(table, options)
    if ignored := [place for name in options.ignored for place in places_named(table, name)]:
        table.note(f"left out {table.quote_headings(ignored)}, as asked.")
        table.drop_columns(set(ignored))
    _drop_row_numbers(table, options)
    simulated = _take_simulated(table, options)
    _keep_counted(table, options)
    return simulated


def _join_columns(table: Table, options: Options) -> None:
    """--column case=patient+side makes one name of two columns."""
    for name in options.columns.values():
        places = [place for part in name.split("+") for place in places_named(table, part)[:1]]
        if len(places) == name.count("+") + 1 > 1 and not places_named(table, name):
            parts = zip(*(table.columns[place].map(str) for place in places), strict=True)
            table.drop_columns(set(places))
            table.headings.insert(0, name)
            table.columns.insert(0, Column.of([" ".join(part).strip() for part in parts]))


def _drop_row_numbers(table: Table, options: Options) -> None:
    """An unnamed first column is dropped where other columns name what is judged."""
    while len(table.headings) > 2 and heads_row_numbers(table.headings[0]):
        roles, (first, second, *others) = Roles(table, options), table.columns
        named = any(map(roles.has, ("case", "winner", "choice", "left_wins")))
        if not (all(map(str.isdigit, first.texts)) and (named or _names_rows(second, others))):
            return
        table.drop_columns([0])
        table.note("left out the first column, which only numbers the rows.")


def _names_rows(column: Column, others: list[Column]) -> bool:
    """Whether every cell is different, and most are found in no other column."""
    elsewhere = {text for other in others for text in other.texts}
    shared = len(elsewhere.intersection(column.texts))
    return column.distinct and len(column) > 2 and 2 * shared <= len(column)


def _take_simulated(table: Table, options: Options) -> bool:
    for place in Roles(table, options).candidates("simulated"):
        answers = {grade_key(text) for text in table.columns[place].texts}
        if answers <= {"yes", "no", "1", "0", ""}:
            table.drop_columns([place])
            return bool(answers & {"yes", "1"})
    return False


def _keep_counted(table: Table, options: Options) -> None:
    for place in Roles(table, options).candidates("status")[:1]:
        status = table.columns[place].respell(lambda t: fold(t).replace("-", "_").replace(" ", "_"))
        known = _COUNTED | _NOT_COUNTED
        if known.isdisjoint(status.texts):
            return
        if (unknown := np.flatnonzero(~status.among(known))).size:
            raise InputError(
                f"{table.name}, row {table.rows[unknown[0]]}: the status "
                f"'{table.columns[place][unknown[0]]}' is none of {list_some(sorted(known))}. "
                "Mend it, or use every row with --column ignore=status."
            )
        counted = status.among(_COUNTED)
        others = [f"{n:,} {s}" for s, n in sorted(status.counts().items()) if s not in _COUNTED]
        left_out = f"; left out {list_some(others)}" if others else ""
        table.note(f"used the {count_of(counted.sum(), 'row')} with status counted{left_out}.")
        table.drop_columns([place])
        table.keep_rows(counted)
