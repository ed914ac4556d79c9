"""Rows and columns that were computed from the others. Their numbers tell, in any language."""

import re
from string import ascii_lowercase

import numpy as np
import pandas as pd

from panelscale.data import Flags, Floats
from panelscale.data.spelling import fold
from panelscale.tables.cells.texts import each
from panelscale.tables.layout.crossing import find_factors
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.evidence import MOST_GRADES, ROWS
from panelscale.tables.layout.headings import SUMMARY_WORDS, is_summary, looks

# These are also people's names and initials, so the numbers must bear them out.
_STATISTICS = {"max": "max", "min": "min", "n": "count", "sd": "std", "var": "var"}
_AVERAGES = ("median", "mean", "max", "min")
_MOST_COLUMNS, _MOST_SUMMARIES, _FEWEST_SIGNS = 300, 12, 5


def leave_out_summaries(draft: Draft, side: int) -> None:
    """The rows that sum up the others. `side` is the column that names the rows."""
    leave_out_computed(draft, side)
    lower = "\0".join(draft.names(side)).lower()
    letters = {sign for sign in ascii_lowercase if sign in lower}  # codes use few
    if any(word in lower for word in SUMMARY_WORDS if letters.issuperset(word)):
        draft.leave_out(each(draft.cells[side], is_summary, np.bool_), "a summary")


def leave_out_computed(draft: Draft, side: int | None = None) -> None:
    """Among the last rows, which are not named like the first, all from the first summary down."""
    places = [place for place in draft.free if place != side][:_MOST_COLUMNS]
    if not (places and 2 < len(draft.rows) <= ROWS):
        return
    names = ["0"] * (len(draft.rows) - 1) + [""] if side is None else draft.cells[side].tolist()
    sizes, forms = draft.values(places).sizes, [re.sub(r"[0-9]+", "0", name) for name in names]
    found, start = _named_statistics(names, sizes), len(forms) - forms[::-1].index(forms[0])
    for row in range(max(start, len(names) - _MOST_SUMMARIES, 2), len(names)):
        above, apart = sizes[:row], draft.rows[row] > draft.rows[row - 1] + 1
        numbered = all("0" in form for form in forms[:row])
        computed = _is_computed(sizes[row], above, ("sum", "mean"), 1, 2 - numbered)
        tallied = (np.nansum(sizes[row:], 0) == np.isfinite(above).sum(0)).all() and places[1:]
        # In a small table, one row may be the sum of the others by chance.
        shown = row >= _FEWEST_SIGNS and computed and (apart or "0" not in forms[row])
        if shown or (apart and numbered and (tallied or is_summary(names[row]))):
            found |= ~np.isin(forms, forms[:row])
    draft.leave_out(found, "a summary")


def _named_statistics(names: list[str], lines: Floats) -> Flags:
    ways = [_STATISTICS.get(re.sub(r"[.:]", "", fold(name)), "") for name in names]
    others = lines[[not way for way in ways]]
    return np.array([bool(w) and _is_computed(lines[n], others, (w,)) for n, w in enumerate(ways)])


def _rounding(numbers: Floats, least: int = 0) -> float:
    """How far these may have been moved to show no more decimals than they do."""
    shown = (n for n in range(least, 9) if np.allclose(np.round(numbers, n), numbers, 0, 1e-9))
    return 0.51 / 10 ** next(shown, 6)


def _is_computed(
    own: Floats, lines: Floats, ways: tuple[str, ...], signs: int = 0, least: int = 1
) -> bool:
    """Whether `least` numbers or more follow from the `lines`, and `signs` of them are in none."""
    known = np.isfinite(own) & np.isfinite(lines).any(0)
    if len(lines) < 2 or known.sum() < least:
        return False
    own, lines = own[known], np.ma.masked_invalid(lines[:, known])
    slack, found = _rounding(own, least=1), [getattr(lines, way)(0) for way in ways]
    found += [getattr(lines, way)(0, ddof=1) for way in ways if way in ("std", "var")]
    if "sum" in ways and len(lines) == 2 and (gap := lines[0] - lines[1]).min() < 0 < gap.max():
        found += [gap, -gap, abs(gap)]
    # Among many lines, some lie near their mean.
    fresh = (abs(lines - own) > 3 * slack * (len(lines) < 5)).all(0)
    return bool(fresh.sum() >= signs and any(abs(line - own).max() <= slack for line in found))


def without_computed(draft: Draft, places: list[int]) -> list[int]:
    """Without the sums, means and differences of the columns before them, or a mean before all."""
    if not 2 < len(places) <= _MOST_COLUMNS:
        return places
    lines, titles = draft.values(places, 200).sizes.T, [draft.titles[place] for place in places]
    kept, factors = ~_named_statistics(titles, lines), find_factors(titles)
    asked = draft.siblings or draft.options.layout == "file-per-rater"
    for n in [n for n, title in enumerate(titles) if not (asked or looks("case", title))][::-1]:
        others = [m for m in range(n or len(places)) if kept[m] and m != n]
        # A rater's own sum, as R1_sum beside R2_sum, is a question. Their own mean is not.
        crossed = all(factor.count(factor[n]) > 1 for factor in factors)
        kin = [[m for m in others if factor[m] == factor[n]] for factor in factors]
        bases = kin if crossed else [others, others[:-1], others[:2]]
        ways = ("mean",) if crossed or not n else ("sum", "mean")
        outer = not 0 < n < len(places) - _MOST_SUMMARIES
        if crossed or (outer and not looks("rater", titles[n])):
            kept[n] &= not any(_is_computed(lines[n], lines[b], ways, _FEWEST_SIGNS) for b in bases)
    draft.set_aside(np.array(places)[~kept].tolist(), "a summary")
    return np.array(places)[kept].tolist()


def summarises(draft: Draft, places: list[int]) -> str:
    """What the last column is of the others, on more split cases than a rater would match."""
    sizes = pd.DataFrame(draft.values(places).sizes).dropna()
    others, last = sizes.iloc[:, :-1], sizes.iloc[:, -1]
    # It may have been rounded. Between two raters' grades, a third rater's often lies as near.
    rounding = _rounding(last.to_numpy())
    measured = last.nunique() > MOST_GRADES
    split = others.max(axis="columns") - others.min(axis="columns") > 2 * rounding * measured
    if len(places) < 4 - measured or split.sum() < 14:
        return ""
    gaps = {way: (others.agg(way, axis="columns") - last).abs().max() for way in _AVERAGES}
    return next((way for way, gap in gaps.items() if gap <= rounding), "")
