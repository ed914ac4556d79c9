"""The layouts of a table of comparisons, each turned into entries."""

import numpy as np

from panelscale.data.column import Column
from panelscale.data.spelling import fold, grade_key, parse_number
from panelscale.errors import InputError
from panelscale.tables.entries import Entries
from panelscale.tables.headings import describes_case, is_summary, role_in_corner
from panelscale.tables.roles import EXACT, Roles
from panelscale.tables.scales import find_missing
from panelscale.tables.summaries import drop_summary_rows
from panelscale.tables.table import Table

_BESIDE = ("rater", "question", "pairing", "seconds")
_TALLIES = {"left_wins": "left", "right_wins": "right", "ties": "tie"}


def has_pairs(roles: Roles) -> bool:
    """Whether the headings are those of comparisons. A and B alone are more likely raters."""
    if roles.has("winner", "loser"):
        return True
    if not roles.has("left", "right"):
        return False
    if roles.has("left_wins", "right_wins"):
        return True
    if roles.surely_has("case"):
        sided = roles.has("choice") and {"left", "right"} & {*map(fold, roles.peek("choice").texts)}
        return roles.surely_has("choice") or bool(sided)
    return roles.has("choice") or (roles.rank("left") == EXACT and not roles.has("case"))


def matrix_side(table: Table) -> int | None:
    """The column of names, if the same cases head rows and columns and none meets itself."""
    if len(table.rows) > 2 * len(table.headings):
        return None
    for side in (0, len(table.headings) - 1):
        names = [fold(name) for name in table.columns[side].map(str)]
        across = {fold(table.headings[place]): place for place in _opponents(table, side)}
        if len(across) > 1 and set(across) == {
            name for name in names if name in across or not is_summary(name)
        }:
            diagonal = (
                table.columns[across[name]][row] for row, name in enumerate(names) if name in across
            )
            return side if all(map(_is_void, diagonal)) else None
    return None


def _opponents(table: Table, side: int) -> list[int]:
    names = set(table.columns[side].texts)
    return [
        place
        for place, heading in enumerate(table.headings)
        if place != side
        and not is_summary(heading)
        and (heading in names or not describes_case(heading))
    ]


def _is_void(text: str) -> bool:
    return parse_number(text) == 0 or fold(text) == "x" or bool(find_missing([text], (), None))


def read_matrix(roles: Roles) -> list[Entries]:
    table = roles.table
    side = matrix_side(table) or 0
    drop_summary_rows(table, side)
    roles.free.remove(side)
    roles.set_aside(sorted(set(roles.free).difference(_opponents(table, side))), "not a case")
    headings = [table.headings[place] for place in roles.free]
    if len(set(headings)) < len(headings) or not table.columns[side].distinct:
        raise InputError(f"{table.name}: a case heads two rows or two columns. Give each case one.")
    line, row = np.divmod(np.arange(len(headings) * len(table.rows)), len(table.rows))
    counts = Column.stack([table.columns[place] for place in roles.free])
    columns = {
        "left": table.columns[side].select(row),
        "right": Column(line, headings),
        "heading": Column(line, headings),
        "outcome": Column.repeat("left", len(row)),
        "count": counts.respell(lambda text: "0" if _is_void(text) else text),
    }
    winner, loser = "row", "column"
    if role_in_corner(table.headings[side], ["loser"]):
        columns["outcome"], winner, loser = Column.repeat("right", len(row)), loser, winner
    table.note(f"read as a matrix of how often the {winner}'s case was chosen over the {loser}'s.")
    return [Entries.of(table, columns, table.rows[row])]


def read_pairs(roles: Roles) -> list[Entries]:
    """Entries with `left`, `right`, and either a `choice` to interpret or a plain `outcome`."""
    table = roles.table
    by_winner = roles.has("winner", "loser") and not roles.has("left", "right")
    sides = ("winner", "loser") if by_winner else ("left", "right")
    if not roles.has(*sides):
        raise InputError(
            f"{table.name}: which columns hold the two cases? The headings are "
            f"{table.quote_headings()}. Head them left, right, choice or winner, loser, or give "
            "--column left=NAME --column right=NAME. A matrix of wins needs the same cases in its "
            "rows and columns, and an empty diagonal."
        )
    _drop_totals(roles, *sides)
    columns = dict(zip(("left", "right"), roles.take(*sides).values(), strict=True))
    columns |= roles.take(*_BESIDE)
    if roles.has("count") and roles.rank("count") != EXACT and _counts_rows(roles.peek("count")):
        roles.set_aside(roles.candidates("count"), "it numbers the rows")
    if roles.has("left_wins", "right_wins"):
        outcomes = [
            {
                "outcome": Column.repeat(_TALLIES[role], len(counts)),
                "count": counts.respell(lambda text: text or "0"),
            }
            for role, counts in roles.take(*_TALLIES).items()
        ]
    else:
        outcomes = [_winners(roles) if by_winner else _choices(roles)]
    roles.refuse_unnamed_numbers()
    roles.set_aside(roles.free, "not needed")
    return [Entries.of(table, columns | outcome) for outcome in outcomes]


def _counts_rows(column: Column) -> bool:
    """Whether the numbers run on, through the whole table or through each rater's rows."""
    numbers = column.map(parse_number, np.float64)
    shuffled = len(column) > 3 and (np.diff(np.sort(numbers)) == 1).all()
    return bool(shuffled or (len(column) > 5 and np.mean(np.diff(numbers) == 1) > 2 / 3))


def _drop_totals(roles: Roles, left: str, right: str) -> None:
    table, lone = roles.table, roles.peek(right).among([""])
    if lone.any():
        table.drop_rows(lone & roles.peek(left).map(is_summary, np.bool_), "a summary")


def _winners(roles: Roles) -> dict[str, Column]:
    table = roles.table
    tied = roles.take("ties").get("ties", Column.repeat("", len(table.rows)))
    outcomes = {"": "left", "0": "left", "no": "left", "1": "tie", "yes": "tie", "tie": "tie"}
    if unknown := [text for text in tied.texts if grade_key(text) not in outcomes]:
        row = table.rows[tied.among(unknown)][0]
        raise InputError(f"{table.name}, row {row}: mark a tie with yes or no, not '{unknown[0]}'.")
    if roles.has("choice"):  # a result beside the winner may say that it was a tie
        results = roles.peek("choice").texts
        if {"tie", "draw"} & set(map(fold, results)):
            raise InputError(
                f"{table.name} has a winner and a loser, but also ties. Head the columns left, "
                "right and choice, or mark the ties yes or no in a column 'tie'."
            )
    return {"outcome": tied.respell(lambda text: outcomes[grade_key(text)]), **roles.take("count")}


def _choices(roles: Roles) -> dict[str, Column]:
    table = roles.table
    columns = roles.take("choice", "count")
    # Digits under an unknown heading could stand for anything.
    words = [p for p in roles.free if not any(map(str.isdigit, table.columns[p].texts))]
    if "choice" not in columns and len(words) == len(roles.free) == 1:
        columns["choice"] = table.columns[roles.free.pop()]
        table.note(f"took {table.quote_headings(words)}, the only column left, as the choice.")
    if "choice" not in columns:
        raise InputError(
            f"{table.name}: which column holds the choice? The headings are "
            f"{table.quote_headings()}. Head it 'choice', or give --column choice=NAME."
        )
    return columns
