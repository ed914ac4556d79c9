"""Tables of counts: of patterns of grades, of raters in each category, of cases, or of wins."""

import re

import numpy as np

from panelscale.data.spelling import fold, is_blank, parse_number
from panelscale.errors import InputError
from panelscale.tables.cells.sheet import OVER
from panelscale.tables.doubts import offer
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.evidence import average
from panelscale.tables.layout.headings import SYNONYM, UNKNOWN, is_summary, looks, mostly, rank_as
from panelscale.tables.layout.wide import EACH_A_RATER
from panelscale.tables.layout.words import looks_like_grade

_OF_CASES = re.compile(r"(n\w*\W+(of )?)?(cases|patients|subjects)|n\w*\W+of .*")


def _are_counts(draft: Draft, *places: int) -> bool:
    numbers = (parse_number(t) for place in places for t in draft.texts(place) if fold(t) != "x")
    return all(number is not None and number >= 0 and number.is_integer() for number in numbers)


def propose_frequencies(draft: Draft) -> bool:
    """A row for each pattern of grades, with the number of cases that got it."""
    if draft.of("count") or draft.options.layout or not 2 < len(draft.free) < 12:
        return bool(draft.of("count")) and not draft.candidates("case", SYNONYM)
    place = (draft.candidates("count") or draft.free)[-1]
    others = [other for other in draft.free if other != place and draft.titles[other]]
    others = [other for other in others if not draft.looks("clerical", other)]
    if len(others) < 2 or any(draft.rank("case", other) < UNKNOWN for other in others):
        return False
    grades = [{t for t in draft.texts(other) if not is_summary(t)} for other in others]
    shared = all(2 * len(own & grades[n - 1]) >= len(own) for n, own in enumerate(grades))
    if not (shared and _are_counts(draft, place)) or draft.surplus(*others):
        return False
    serial = draft.names(place) == [str(n + 1) for n in range(len(draft.rows))]
    if _OF_CASES.fullmatch(fold(draft.titles[place])) or (
        draft.rank("count", place) < UNKNOWN and not serial
    ):
        draft.leave_out_summaries(others[0])
        draft.assign("count", place)
        draft.why = f"each row counts the cases that got its grades, in {draft.quote([place])}."
        return True
    named = min(draft.rank("case", place), draft.rank("grade", place)) < UNKNOWN
    crowded = len(draft.rows) >= max(4, 0.35 * np.prod([len(own) for own in grades], dtype=float))
    alike = {*map(len, grades)} != {len(draft.rows)} and draft.surplus(others[0])
    if (
        crowded
        and alike
        and len(others) + 1 == len(draft.free)
        and not (named or serial or draft.looks("rater", place))
    ):
        raise draft.doubt(
            f"no two rows have the same grades, so {draft.quote([place])} may count the cases.",
            offer("it counts the cases", column=draft.option("count", place)),
            EACH_A_RATER,
        )
    return False


def propose_counts(draft: Draft, places: list[int]) -> bool:
    """How many raters put each case in each category, in a column or in a row for each."""
    case, left = draft.of("case"), draft.free + draft.of("count", "grade")
    if case and draft.surplus(*case) and draft.candidates("count") and len(left) == 2:
        draft.claim("count")
        draft.assign("grade", *draft.free)
    elif not draft.of("count", "grade", "rater") and _count_raters(draft, places):
        for place in places:
            draft.assign("count", place, grade=draft.titles[place].rpartition(OVER)[2])
    else:
        return False
    draft.why = "read as counts of the raters who gave each grade; who gave which is not known."
    return True


def _count_raters(draft: Draft, places: list[int]) -> bool:
    titles = [draft.titles[place] for place in places]
    if draft.options.layout or not 1 < len(places) <= 200 or len(draft.rows) < 5:
        return draft.laid_out("counts")
    if mostly("rater", titles) or mostly("case", titles) or not _are_counts(draft, *places):
        return False
    values = draft.values(places)
    counts = np.nan_to_num(values.sizes)
    totals, zeros = counts.sum(1), (counts == 0).mean() * counts.std(0).any()
    # Raters rise and fall together; what one category gains, the others lose.
    opposed = (len(places) - 1) * average(values.correlation) < -0.6 and zeros > 0.15
    opposed &= not draft.siblings
    worded = all(map(looks_like_grade, titles)) and not titles[0].isdigit()
    if zeros and (totals.min() == totals.max() > 1 or (opposed and worded)):
        return True
    if opposed:
        raise draft.doubt(
            f"where one of {draft.quote(places)} is high the others are low, as if they counted "
            "the raters who chose each.",
            offer("they are such counts", layout="counts"),
            EACH_A_RATER,
        )
    return False


def propose_square(draft: Draft) -> bool:
    """The same names down and across: one rater's grades against another's, or a matrix of wins."""
    if len(draft.rows) > 2 * len(draft.places) or draft.options.layout.endswith("rows"):
        return False
    titles = {place: draft.titles[place].rpartition(OVER)[2] for place in draft.free}
    titles = {place: title for place, title in titles.items() if not looks("clerical", title)}
    # The names stand first, or after a label for them all, or last under no heading.
    first = [name for p in draft.free[:1] for name in draft.texts(p) if not is_summary(name)]
    sides = draft.free[: 1 + (len(first) == 1)]
    for side in sides + [place for place in draft.free[-1:] if not draft.titles[place]]:
        rows = {fold(name): row for row, name in enumerate(draft.cells[side])}
        down = {name for name in rows if name and not is_summary(name)}
        own = [p for p, t in titles.items() if p > side and not (is_summary(t) or looks("fact", t))]
        own += [p for p, t in titles.items() if p != side and fold(t) in down]
        across = {fold(titles[place]): place for place in own}
        both = down & set(across)
        # One of two raters may never have used a grade.
        whole = len(both) > 1 and len(both) + 4 >= len(draft.free)
        if whole and len(down ^ set(across)) <= (len(both) > 2 or all(map(looks_like_grade, both))):
            diagonal = (draft.cells[across[name]][rows[name]] for name in both)
            void = all(is_blank(t) or fold(t) == "x" or parse_number(t) == 0 for t in diagonal)
            if (crossed := _is_cross_table(draft, side, [*across.values()], void)) is not None:
                _assign_square(draft, side, {p: titles[p] for p in across.values()}, crossed)
            return crossed is not None
    return False


def _is_cross_table(draft: Draft, side: int, places: list[int], void: bool) -> bool | None:
    """Or else a matrix of wins; or None if it is just a small table of grades."""
    if draft.laid_out("cross-table", "matrix"):
        return draft.options.layout == "cross-table"
    corner, names = draft.titles[side], [name for name in draft.texts(side) if not is_summary(name)]
    if void or draft.options.only == "comparisons" or fold(corner).startswith(("winner", "loser")):
        return False
    if min(draft.rank("case", side), draft.rank("rater", side)) < UNKNOWN or not _are_counts(
        draft, *places
    ):
        return None
    small = all(set(draft.texts(place)) <= set(names) for place in places)
    if (all(map(looks_like_grade, names)) and not small) or looks("rater", corner):
        return True
    raise draft.doubt(
        "the rows and the columns have the same names, and the diagonal is filled.",
        offer("it counts cases by the grades of two raters", layout="cross-table"),
        offer("it counts how often the row's case was chosen over the column's", layout="matrix"),
        *[EACH_A_RATER] * small,
    )


def _assign_square(draft: Draft, side: int, names: dict[int, str], crossed: bool) -> None:
    for place in {draft.free[0], side}:
        draft.leave_out_summaries(place)
    named = [fold(title) for title in draft.titles if fold(title) in map(fold, names.values())]
    if draft.surplus(side) or len(set(named)) < len(named):
        raise InputError(
            f"{draft.sheet.name}: a name heads two rows or two columns. Give each one."
        )
    down, _, across = map(str.strip, draft.titles[side].replace("/", "\\").partition("\\"))
    if crossed:
        down, across = (down, across) if down and across not in ("", down) else ("rows", "columns")
        draft.holds, draft.why = "grades", "read as a cross table of two raters' grades."
        draft.assign("grade", side, rater=down)
    else:
        down, across = ("winner", "loser")[:: -1 if rank_as("loser", down) < UNKNOWN else 1]
        draft.holds, draft.why = "comparisons", f"read as a matrix with the {down}s in its rows."
        draft.assign(down, side)
    for place, name in names.items():
        draft.assign(
            "count", place, **({"rater": across, "grade": name} if crossed else {across: name})
        )
    draft.set_aside(draft.free, "not one of the counts")
