"""Tables of counts: of patterns of grades, or of the raters in each category."""

import re

import numpy as np

from panelscale.data.spelling import fold, parse_number
from panelscale.tables.cells.sheet import OVER
from panelscale.tables.doubts import offer
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.evidence import average
from panelscale.tables.layout.headings import SYNONYM, UNKNOWN, is_summary, mostly, name_raters
from panelscale.tables.layout.summaries import leave_out_summaries
from panelscale.tables.layout.words import looks_like_grade

_DENIED = re.compile(r"((?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:no|neg|negative|absent)[\W_]*$")
_SHARE = re.compile(r"%|per ?cent|proportion|prozent|pourcent", re.IGNORECASE)
_OF_CASES = re.compile(r"(n\w*\W+(of )?)?(cases|patients|subjects)|n\w*\W+of .*")


def propose_frequencies(draft: Draft) -> bool:
    """A row for each pattern of grades, with the number of cases that got it."""
    if draft.of("count") or draft.options.layout or not 2 < len(draft.free) < 12:
        patterns = any(not draft.named[place] for place in draft.of("count"))
        return patterns and not draft.candidates("case", SYNONYM)
    place = (draft.candidates("count") or draft.free)[-1]
    others = [other for other in draft.free if other != place and draft.titles[other]]
    others = [other for other in others if not draft.looks("clerical", other)]
    others = [other for other in others if not _SHARE.search(draft.titles[other])]
    if len(others) < 2 or any(draft.rank("case", other) < UNKNOWN for other in others):
        return False
    grades = [{t for t in draft.texts(other) if not is_summary(t)} for other in others]
    shared = all(2 * len(own & grades[n - 1]) >= len(own) for n, own in enumerate(grades))
    if not (shared and draft.are_counts(place)) or draft.surplus(*others):
        return False
    serial = draft.names(place) == [str(n + 1) for n in range(len(draft.rows))]
    counted = draft.rank("count", place) < UNKNOWN and not serial
    if counted or _OF_CASES.fullmatch(fold(draft.titles[place])):
        leave_out_summaries(draft, others[0])
        draft.assign("count", place)
        draft.set_aside([p for p in draft.free if _SHARE.search(draft.titles[p])], "a summary")
        draft.why = f"each row counts the cases that got its grades, in {draft.quote([place])}."
        return True
    named = min(draft.rank("case", place), draft.rank("grade", place)) < UNKNOWN
    crowded = len(draft.rows) >= max(4, 0.35 * np.prod([len(own) for own in grades], dtype=float))
    alike = {*map(len, grades)} != {len(draft.rows)} and draft.surplus(others[0])
    unknown = not (named or serial or draft.looks("rater", place))
    # Too few rows show no pattern, but numbers far above every grade are no rater's.
    most = max([parse_number(text) or 0 for own in grades for text in own], default=0)
    few = len(draft.rows) < 4 and draft.counts(place).max() > most + 2
    listed = (crowded and alike) or (few and not draft.looks("fact", place))
    if listed and unknown and len(others) + 1 == len(draft.free):
        reason = f"no two rows have the same grades, so {draft.quote([place])} may count the cases."
        raise draft.doubt(reason, draft.as_role("count", place), "cases-in-rows")
    return False


def propose_counts(draft: Draft, places: list[int]) -> bool:
    """How many raters put each case in each category, in a column or in a row for each."""
    case, left = draft.of("case"), draft.free + draft.of("count", "grade")
    if case and draft.surplus(*case) and draft.candidates("count") and len(left) == 2:
        draft.claim("count")
        draft.assign("grade", *draft.free)
    elif not draft.of("count", "grade", "rater") and _count_raters(draft, places):
        _assign_counts(draft, places)
    elif not any("grade" in labels for labels in draft.named.values()):
        return False
    draft.laid_out("counts")
    draft.why = "read as counts of the raters who gave each grade; who gave which is not known."
    return True


def _assign_counts(draft: Draft, places: list[int]) -> None:
    for place in places:
        draft.assign("count", place, grade=draft.titles[place].rpartition(OVER)[2])


def _count_raters(draft: Draft, places: list[int]) -> bool:
    titles = [draft.titles[place] for place in places]
    if draft.options.layout or not 1 < len(places) <= 200 or len(draft.rows) < 5:
        return draft.laid_out("counts")
    if mostly("rater", titles) or mostly("case", titles) or not draft.are_counts(*places):
        return False
    values = draft.values(places)
    counts = np.nan_to_num(values.sizes)
    totals, zeros = counts.sum(1), (counts == 0).mean() * counts.std(0).any()
    # Raters rise and fall together; what one category gains, the others lose.
    opposed = (len(places) - 1) * average(values.correlation) < -0.6 and zeros > 0.15
    opposed &= not draft.siblings
    worded = all(map(looks_like_grade, titles)) and not titles[0].isdigit()
    shares = _SHARE.search(titles[0]) or np.gcd.reduce(counts.astype(int), None) > 1
    if zeros and shares and np.abs(totals - 100).max() <= 2:
        reason = "each row adds up to 100. If these are per cent, give the numbers of raters."
        raise draft.doubt(reason, "counts")
    if zeros and (totals.min() == totals.max() > 1 or (opposed and worded)):
        return True
    if opposed:
        reason = f"where one of {draft.quote(places)} is high the others are low, as counts are."
        raise draft.doubt(reason, "counts", "cases-in-rows")
    return False


def propose_out_of(draft: Draft) -> None:
    """A column with the number of raters of each case, beside how many of them gave each grade."""
    side = (draft.candidates("case") or [p for p in draft.free[:1] if not draft.surplus(p)])[:1]
    asked, single = draft.roles.pop("total", []), not (side and draft.surplus(*side))
    if not (
        asked or (single and len(draft.places) < 20 and draft.options.layout in ("", "counts"))
    ):
        return
    places = [p for p in draft.free if p not in (*side, *asked) and not draft.looks("fact", p)]
    places = [p for p in places if draft.texts(p) and draft.are_counts(p)]
    if asked:
        places = draft.roles.pop("count", places)
    elif len(places) < 2:
        return
    total = asked[0] if asked else max(places, key=lambda place: draft.counts(place).sum())
    places = [place for place in places if place != total]
    rest = draft.counts(total)[:, 0] - sum(draft.counts(place)[:, 0] for place in places)
    headed = asked or draft.looks("number of raters", total)
    if headed and places[1:] and not rest.any():
        draft.set_aside([total], "the sum of the counts")
        _assign_counts(draft, places)
    elif len(places) == 1 and (asked or (headed and rest.min() >= 0)):
        denied = _DENIED.search(draft.titles[places[0]])
        draft.assign("count", *places, grade="no" if denied else "yes")
        draft.assign("total", total, grade="yes" if denied else "no")
    elif asked:
        raise draft.which("count", places, f"what is counted out of {draft.quote(asked)}?")
    elif len(places) == 1 and (side or len(draft.free) == 2) and rest.min() >= 0:
        _doubt_out_of(draft, total, places[0])


def _doubt_out_of(draft: Draft, total: int, part: int) -> None:
    """One of two raters may be the harsher on every case, but then they still agree."""
    titles = [draft.titles[total], draft.titles[part]]
    raters = name_raters(titles).all() and fold(titles[0]) not in ("m", "n")
    graded = raters or draft.siblings or draft.options.layout or draft.candidates("grade", SYNONYM)
    whole, some = draft.counts(total, part).T
    apart = len(whole) > 9 and (whole > some).mean() > 0.4 and not some.all()
    if apart and not (graded or draft.values([total, part]).kinship[0, 1] > 0.5):
        out_of = offer("it counts raters out of so many", column=draft.option("total", total))
        reason = f"{draft.quote([part])} is never more than {draft.quote([total])}."
        raise draft.doubt(reason, out_of, "cases-in-rows")
