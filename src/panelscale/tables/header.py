"""Which of the first rows of a file is the header, and what it says."""

from itertools import accumulate

from panelscale.data.spelling import fold
from panelscale.tables.headings import is_role, rank_as, split_reading

Row = list[str]


def read_header(rows: list[Row], named: set[str]) -> tuple[range, Row]:
    """The rows that the header takes up, and the headings. `named` are those the user gave."""
    place = _find_header(rows, named)
    for top in (place - 1, place):
        if 0 <= top < len(rows) - 2 and (headings := _join_rows(*rows[top : top + 2])):
            # pandas names the first column on a row of its own.
            corner, *others = rows[top + 2]
            if is_role(corner) and not any(others):
                return range(top, top + 3), [corner, *headings[1:]]
            return range(top, top + 2), headings
    corner, *headings = rows[place]
    if not corner and place and is_role(rows[place - 1][0]):  # merged down over two rows
        return range(place - 1, place + 1), [rows[place - 1][0], *headings]
    return range(place, place + 1), rows[place]


def _join_rows(upper: Row, lower: Row) -> Row | None:
    """Headings from two rows, if one names the raters and the other their readings or grades."""
    if upper[0] and lower[0] not in ("", upper[0]) and not is_role(lower[0]):
        return None  # the lower row is the first case
    if len(set(lower[1:])) == 1 < len(set(upper[1:]) - {""}) and rank_as("grade", lower[1]):
        return [upper[0] or lower[0], *upper[1:]]  # "Grade" under each name
    groups = list(accumulate(upper, _fill_in))
    for names, readings in ((groups, lower), (lower, groups)):
        read = [bool(name) and _is_reading(r) for name, r in zip(names, readings, strict=True)]
        cells = [(name, r) for name, r, both in zip(names, readings, read, strict=True) if both]
        if len(set(cells)) == len(cells) > len({name for name, _ in cells}) > 1:
            return [
                f"{name} {reading}" if both else below or above
                for name, reading, both, above, below in zip(
                    names, readings, read, upper, lower, strict=True
                )
            ]
    return None


def _fill_in(before: str, cell: str) -> str:
    return cell or before


def _is_reading(cell: str) -> bool:
    """As "1st" and "Round 2" are. "T2" may be a grade."""
    name, _ = split_reading(cell) or (cell, 0)
    return len(cell) > 2 and not name


def _find_header(rows: list[Row], named: set[str]) -> int:
    """The first row that is about as full as the fullest, unless it is a title of several cells."""
    filled = [0 if _is_caption(row) else sum(map(bool, row)) for row in rows]
    words = {cell for row in rows for cell in row[:50]}
    headings = {word for word in words if is_role(word) or fold(word) in named}
    known = [len(headings.intersection(row)) for row in rows]
    enough = min(max(2, 0.6 * max(filled)), max(filled))
    full = [place for place, count in enumerate(filled) if count >= enough]
    first, best = full[0], max(full, key=known.__getitem__)
    # A row of data may hold one such word, as "left", but not two, and not below a narrower row.
    legend = next(filter(None, rows[first]), "").endswith(":")  # as in "Scale:, 0, 1, 2, 3"
    if known[best] > known[first] and (filled[best] > filled[first] or known[best] > 1 or legend):
        return best
    wider = [place for place in full if filled[place] > filled[first] and known[place]]
    return wider[0] if wider and filled[first] == 2 else first


def _is_caption(row: Row) -> bool:
    """As "Study:, Hips, Date:, 3 May" is."""
    labels = [cell.endswith(":") for cell in row if cell]
    return labels == [True, False] * (len(labels) // 2)
