"""The same names down and across: one rater's grades against another's, or a matrix of wins."""

import re

import numpy as np

from panelscale.data.spelling import fold, grade_key, is_blank, parse_number
from panelscale.errors import InputError
from panelscale.tables.cells.sheet import OVER
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.headings import UNKNOWN, is_summary, looks, mostly, rank_as
from panelscale.tables.layout.summaries import leave_out_summaries
from panelscale.tables.layout.words import looks_like_grade, order_words, plain_word

_WAYS = ("cross-table", "matrix")
_TOP_GRADE = 10  # larger numbers may be counts


def propose_square(draft: Draft) -> bool:
    if len(draft.rows) > 2 * len(draft.places) or draft.options.layout.endswith("rows"):
        return False
    if not draft.header and draft.sheet.headings is None:
        return _propose_nameless(draft)
    titles = {place: draft.titles[place].rpartition(OVER)[2] for place in draft.free}
    titles = {p: title for p, title in titles.items() if title and not looks("clerical", title)}
    # The names stand first, or after a label for them all, or last under no heading.
    first = [name for p in draft.free[:1] for name in draft.texts(p) if not is_summary(name)]
    sides = draft.free[: 1 + (len(first) == 1)]
    for side in sides + [place for place in draft.free[-1:] if not draft.titles[place]]:
        down = [name for name in draft.names(side) if name and not is_summary(name)]
        own = [p for p, t in titles.items() if p > side and not (is_summary(t) or looks("fact", t))]
        listed = {*map(fold, down)}
        own += [p for p, t in titles.items() if p != side and fold(t) in listed]
        across = {place: titles[place] for place in own}
        renamed: dict[str, str] = {}
        if not _match(draft, down, [*across.values()]):
            renamed, theirs = _bare(down), _bare([*across.values()])
            cases = mostly("case", down) or mostly("case", [*theirs])
            if cases or not (same := _pair([*theirs.values()], [*renamed.values()])):
                continue
            across = {place: same[theirs[title]] for place, title in across.items()}
        if _match(draft, [renamed.get(name, name) for name in down], [*across.values()]):
            if (crossed := _is_cross_table(draft, side, across, renamed)) is not None:
                _assign_square(draft, side, across, renamed, crossed)
            return crossed is not None
    return False


def _match(draft: Draft, down: list[str], across: list[str]) -> bool:
    """Whether the names are the same, though one of two raters may never have used a grade."""
    ours, theirs = {*map(fold, down)}, {*map(fold, across)}
    both = ours & theirs
    whole = len(both) > 1 and len(both) + 4 >= len(draft.free)
    return whole and len(ours ^ theirs) <= (len(both) > 2 or all(map(looks_like_grade, both)))


def _bare(names: list[str]) -> dict[str, str]:
    """Each name without the words that all share: "yes" for "Lund: yes"."""
    words = {name: re.findall(r"[^\s:=_()]+", name) for name in names}
    shared = set.intersection(*map(set, words.values())) if names else set()
    return {name: " ".join(w for w in own if w not in shared) for name, own in words.items()}


def _pair(theirs: list[str], ours: list[str]) -> dict[str, str]:
    """Our name for each of theirs: the same grade, or "positive" for "present"."""
    spelled = {grade_key(name): name for name in ours}
    if {*map(grade_key, theirs)} == {*spelled}:
        return {name: spelled[grade_key(name)] for name in theirs}
    words = [{plain_word(name): name for name in own} for own in (theirs, ours)]
    one, other = (
        [own[word] for word in order_words(own) or ()] if len(own) == 2 else [] for own in words
    )
    return dict(zip(one, other, strict=True)) if len(one) == len(other) == len(theirs) else {}


def _propose_nameless(draft: Draft) -> bool:
    """Nothing but counts. The rows are then numbered as the columns are."""
    places = draft.free
    if not (1 < len(places) == len(draft.rows) <= 200 and draft.are_counts(*places)):
        return False
    counts = draft.counts(*places)
    if not draft.laid_out(*_WAYS):
        peaked = ((counts >= np.diag(counts)).sum(0) == 1).all()
        if peaked or counts.max() > _TOP_GRADE or not np.trace(counts):
            raise draft.doubt("it is a square of numbers with no names.", *_WAYS, "cases-in-rows")
        return False
    places = _without_margins(draft, places)
    names, side = {place: str(n) for n, place in enumerate(places, 1)}, draft.add_column()
    draft.written[side] = tuple(names.values())
    _assign_names(draft, side, names, draft.options.layout == "cross-table")
    return True


def _without_margins(draft: Draft, places: list[int], nameless: bool = False) -> list[int]:
    """A last row and a last column of sums, whatever they are called; or just a `nameless` row."""
    counts = draft.counts(*places)
    down, across = (len(c) > 2 and (c[:-1].sum(0) == c[-1]).all() for c in (counts, counts.T))
    if down and (across or nameless):
        draft.leave_out(np.arange(len(counts)) == len(counts) - 1, "a summary")
    return places[:-1] if down and across else places


def _is_cross_table(
    draft: Draft, side: int, across: dict[int, str], renamed: dict[str, str]
) -> bool | None:
    """Or else a matrix of wins; or None if it is just a small table of grades."""
    if draft.laid_out(*_WAYS):
        return draft.options.layout == "cross-table"
    rows = {fold(renamed.get(name, name)): row for row, name in enumerate(draft.cells[side])}
    diagonal = [
        draft.cells[p][rows[fold(name)]] for p, name in across.items() if fold(name) in rows
    ]
    void = all(is_blank(t) or fold(t) == "x" or parse_number(t) == 0 for t in diagonal)
    corner, names = draft.titles[side], [name for name in rows if name and not is_summary(name)]
    won = fold(corner).startswith(("winner", "loser"))
    if (void or won or draft.options.only == "comparisons") and not renamed:
        return False
    small = all({*map(fold, draft.texts(place))} <= set(names) for place in across)
    graded = all(map(looks_like_grade, names)) and not small
    worded = graded and not any(name[:1].isdigit() or name in "ivx" for name in names)
    headed = min(draft.rank("case", side), draft.rank("rater", side)) < UNKNOWN
    low = renamed and draft.counts(*across).max() <= _TOP_GRADE
    if not worded and (headed or low or not draft.are_counts(*across)):
        return None
    if worded or (not renamed and (graded or looks("rater", corner))):
        return True
    reason = "the rows and the columns have the same names, and the diagonal is filled."
    raise draft.doubt(reason, *_WAYS, *["cases-in-rows"] * bool(small or renamed))


def _assign_square(
    draft: Draft, side: int, names: dict[int, str], renamed: dict[str, str], crossed: bool
) -> None:
    names = {p: names[p] for p in _without_margins(draft, [*names], not draft.cells[side][-1])}
    for place in {draft.free[0], side}:
        leave_out_summaries(draft, place)
    if draft.surplus(side) or len({*map(fold, names.values())}) < len(names):
        raise InputError(
            f"{draft.sheet.name}: a name heads two rows or two columns. Give each one."
        )
    if renamed:
        draft.written[side] = tuple(renamed.get(name, name) for name in draft.cells[side])
    _assign_names(draft, side, names, crossed)


def _assign_names(draft: Draft, side: int, names: dict[int, str], crossed: bool) -> None:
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
        labels = {"rater": across, "grade": name} if crossed else {across: name}
        draft.assign("count", place, **labels)
    draft.set_aside(draft.free, "not one of the counts")
