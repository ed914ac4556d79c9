"""Which of the first rows of a sheet are its header, and what each column is called."""

from collections import Counter
from itertools import accumulate

from panelscale.data.spelling import fold, grade_key, is_blank, parse_number
from panelscale.errors import InputError
from panelscale.tables.cells.sheet import OVER, Sheet
from panelscale.tables.doubts import Doubt, offer
from panelscale.tables.layout.headings import UNKNOWN, is_reading, is_role, looks, rank_as
from panelscale.tables.layout.words import looks_like_grade
from panelscale.tables.options import Options

Row = list[str]

_ROWS_SEARCHED = 60


def find_header(
    sheet: Sheet, options: Options, headed: bool = False
) -> tuple[tuple[int, ...], Row]:
    """The numbers of the header's rows, and a title for each column. `headed` rules out none."""
    if sheet.headings is not None:
        return (), list(sheet.headings)
    rows = sheet.top(max([_ROWS_SEARCHED, *(options.header or ())]))
    header = options.header
    if header and header[-1] > len(rows):
        raise InputError(f"--header: {sheet.name} has no row {header[-1]}.")
    if header is None:
        header = _find_rows(sheet, rows, {fold(name) for _, name in options.columns}, headed)
    if not header:
        filled = [any(column.categories) for column in sheet.columns]
        return (), [str(place) if full else "" for place, full in enumerate(filled, 1)]
    return header, _titles([rows[row - 1] for row in header])


def _find_rows(sheet: Sheet, rows: list[Row], named: set[str], headed: bool) -> tuple[int, ...]:
    if not any(map(any, rows)):
        return ()
    for place, row in enumerate(rows[:3]):
        if row[0].startswith('{"ImportId"'):  # Qualtrics: codes, questions, and then this
            return tuple(range(1, place + 2))
    for place, row in enumerate(rows[:6]):  # SPSS sets a cross table's names two columns in
        names = [*filter(None, row)]
        down = [other[1] for other in rows[place + 1 :][: len(names)] if names[1:]]
        if down == names == row[2 : len(names) + 2] != [] and len(set(names)) == len(names):
            return (place + 1,)
    top = _fullest(rows, named)
    if not headed and _is_data(sheet, rows, top):
        return ()
    bottom = top
    while top and _spans(rows[top - 1], rows[top]):
        top -= 1
    while bottom + 2 < len(rows) and bottom - top < 2 and _continues(rows[bottom:]):
        bottom += 1
    return tuple(range(top + 1, bottom + 2))


def _fullest(rows: list[Row], named: set[str]) -> int:
    """The first row that is about as full as the fullest, unless it is a title of several cells."""
    filled = [0 if _is_caption(row) else sum(map(bool, row)) for row in rows]
    uses = Counter(cell for row in rows for cell in set(row[:50]))
    rare = (cell for cell, count in uses.items() if count <= max(2, len(rows) / 4))  # unlike "left"
    headings = {cell for cell in rare if is_role(cell) or fold(cell) in named}
    known = [len(headings.intersection(row)) for row in rows]
    enough = min(max(2, 0.6 * max(filled)), max(filled))
    full = [place for place, count in enumerate(filled) if count >= enough]
    first, best = full[0], max(full, key=known.__getitem__)
    # A row of data may hold one such word, as "left", but not two, and not below a narrower row.
    legend = next(filter(None, rows[first]), "").endswith(":")  # as in "Scale:, 0, 1, 2, 3"
    if known[best] > known[first] and (filled[best] > filled[first] or known[best] > 1 or legend):
        return best
    wider = [place for place in full if filled[place] > filled[first] and known[place]]
    if known[0] > 1 and rows[first][0] and first and _is_like(rows[first], rows[first + 1 :]):
        return 0  # a header with few headings
    return wider[0] if wider and filled[first] == 2 else first


def _is_caption(row: Row) -> bool:
    """As "Study:, Hips, Date:, 3 May" is."""
    labels = [cell.endswith(":") for cell in row if cell]
    return labels == [True, False] * (len(labels) // 2)


def _is_like(row: Row, below: list[Row]) -> bool:
    """Whether the cells after the first are values like those below them."""
    cells = [(place, cell) for place, cell in enumerate(row) if place and not is_blank(cell)]
    pool = {grade_key(other[place]) for other in below for place, _ in cells[:50]}
    varied = len(pool) > 15 and not all(cell.isdigit() and len(cell) < 2 for _, cell in cells)

    def like(cell: str) -> bool:
        return grade_key(cell) in pool or (varied and parse_number(cell) is not None)

    return bool(cells) and all(like(cell) for _, cell in cells)


def _is_data(sheet: Sheet, rows: list[Row], top: int) -> bool:
    row, below = rows[top], rows[top + 1 :]
    corner, *others = cells = [cell for cell in row if cell] or [""]
    down = {other[row.index(corner)] for other in below}
    shape = "".join(filter(str.isalpha, corner))
    named_alike = all("".join(filter(str.isalpha, name)) == shape for name in down - {""})
    square = all(map(str.isdecimal, cells)) and len(cells) == sum(map(any, rows[top:]))
    like = square or _is_like(row, below)
    if not (row[0] and (corner in down or named_alike) and like) or is_role(corner):
        return False
    if len(set(others)) < len(others) or not all(map(str.isdecimal, cells)):
        return True
    # Numbered raters or cases would be in order.
    if cells != sorted(set(cells), key=int):
        return True
    raise Doubt(
        f"{sheet.name}: row {top + 1} ({', '.join(cells[:8])}) may be the header, or the table may "
        "have no header and start with these grades.",
        offer("there is no header", header="none"),
        offer("that row names the columns", len(cells), header=str(top + 1)),
    )


def _spans(upper: Row, lower: Row) -> bool:
    """Whether a row of merged cells stands over headings that repeat, or holds their corner."""
    names = [cell for cell in lower[1:] if cell]
    over = [cell for cell, below in zip(upper[1:], lower[1:], strict=True) if cell and below]
    repeated = len(over) > 1 and len(set(names)) < len(names) and not _is_caption(upper)
    return repeated or (not lower[0] and is_role(upper[0]))


def _continues(rows: list[Row]) -> bool:
    """Whether the second of these rows holds more headings, and is not the first case."""
    upper, lower, *below = rows
    names = [cell for cell in lower[1:] if cell]
    if not names:  # pandas names the first column on a row of its own
        return not upper[0] and is_role(lower[0])
    if (lower[0] not in ("", upper[0]) and not is_role(lower[0])) or lower == upper:
        return False
    pool = {cell for row in below for cell in row[1:]}
    fresh = [n for n in names if n not in pool and (is_reading(n) or not looks_like_grade(n))]
    return 2 * len(fresh) > len(names) or (len(set(upper[1:])) < len(names) and not lower[0])


def _fill_in(before: str, cell: str) -> str:
    return cell or before


def _titles(rows: list[Row]) -> Row:
    if len(rows) > 1 and rows[-1][0].startswith('{"ImportId"'):
        codes, texts = rows[0], rows[-2]
        # The questions' words are the better names, where they differ.
        return texts if len(set(texts)) == len(texts) else codes
    *uppers, last = rows
    # A merged cell's text stands in its first column only.
    spread = [[row[0], *accumulate(row[1:], _fill_in)] for row in uppers]
    if len(last) > 2 and all(len(set(row[1:])) == 1 for row in spread):  # one word over all
        spread = [[row[0], *[""] * len(row[1:])] for row in spread]
    titles = []
    for place, parts in enumerate(zip(*spread, last, strict=True)):
        if not any(row[place] for row in rows[len(rows) > 2 :]):
            parts = ("",)
        elif not last[place] and len(rows) == 2:
            parts = (rows[0][place],)
        own = [part for part in dict.fromkeys(parts) if part]
        telling = [p for p in own if not (looks("profession", p) or rank_as("grade", p) < UNKNOWN)]
        roles = [part for part in own if is_role(part)]
        titles.append(OVER.join(roles[-1:] if roles and not place else telling or own))
    return titles
