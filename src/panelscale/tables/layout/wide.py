"""Wide tables: whether the rows are cases or raters, and which columns are raters at all."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from panelscale.data.spelling import fold, grade_key
from panelscale.tables.cells.texts import each
from panelscale.tables.doubts import Doubt, Rival, offer
from panelscale.tables.layout.crossing import find_factors, role_by_words
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.evidence import MOST_GRADES, ROWS
from panelscale.tables.layout.headings import (
    SUMMARY_WORDS,
    SYNONYM,
    UNKNOWN,
    looks,
    mostly,
    name_raters,
    rank_as,
    split_reading,
)
from panelscale.tables.layout.summaries import summarises

MOST_COMPARED = 300
_POOLED = {*SUMMARY_WORDS, "final"}


def choose_wide(draft: Draft, places: list[int]) -> None:
    """Which of these columns hold grades, and what they stand for."""
    chosen = bool(draft.of("grade")) or len(places) > MOST_COMPARED
    places = places if chosen else _without_text(draft, places)
    draft.across = "case" if _raters_are_rows(draft, places) else "rater"
    side = draft.roles.pop("case", None) or draft.roles.pop("rater", [])
    draft.assign("rater" if draft.across == "case" else "case", *side)
    for place in side[: len(draft.rows) <= ROWS]:
        # Among cases that are named in words, "Age" may be one.
        facts = each(draft.cells[place], lambda name: looks("fact", name), bool)
        if draft.across == "case" or all(re.search(r"\d", n) for n in draft.cells[place][~facts]):
            draft.leave_out(facts, "no grades")
    if draft.across == "case":
        # Beside numbered cases, "PGY" is about the raters.
        forms = [re.sub(r"[0-9]+.*", "0", draft.titles[place]) for place in places]
        usual, count = Counter(forms).most_common(1)[0]
        odd = {f for f in forms if re.fullmatch(r"\D{3,}", f) and not usual.startswith(f)}
        places = [p for p in places if draft.titles[p] not in odd or 3 * count <= 2 * len(forms)]
    elif not (chosen or draft.siblings):
        places = _choose_raters(draft, places)
    draft.roles.setdefault("grade", places)


def _without_text(draft: Draft, places: list[int]) -> list[int]:
    """Without the columns of words, where those are the few, or share no word with another."""
    wordy = {p: {*map(fold, draft.texts(p))} for p in places if not draft.is_graded(p)}
    wordy = {place: own for place, own in wordy.items() if own and not draft.looks("rater", place)}
    alone = [p for p in wordy if not any(wordy[p] & wordy[other] for other in wordy if other != p)]
    if draft.siblings:  # where each rater's categories stand alone
        remarks = [place for place in alone if 2 * len(wordy[place]) > draft.count(place)]
        return [place for place in places if place not in remarks] or places
    if 2 * len(wordy) <= len(places) and not find_factors([draft.titles[p] for p in places])[1:]:
        alone = list(wordy)
    return [p for p in places if p not in alone] if len(places) - len(alone) > 1 else places


def _raters_are_rows(draft: Draft, places: list[int]) -> bool:
    """Weigh the corner, the names down and across, and the values. Each gives a set of answers."""
    side, options = draft.of("case", "rater"), draft.options
    if options.layout not in ("", "cases", "raters") or draft.of("count") or len(side) > 1:
        return options.layout == "raters-in-rows" or "case" in options.parts
    named = {role for role, name in options.columns if (role, name) in draft.heeded}
    if named & {"case", "rater"}:
        return "rater" in named
    title = draft.titles[side[0]] if side else ""
    first, _, second = title.replace("/", "\\").partition("\\")
    corner = {False} if min(rank_as("case", first), rank_as("rater", second)) <= SYNONYM else set()
    corner |= {True} if draft.of("rater") or rank_as("rater", first) <= SYNONYM else set()
    corner |= {True} if rank_as("case", second) <= SYNONYM else set()
    down, titles = draft.names(side[0])[:200] if side else [], [draft.titles[p] for p in places]
    crossed = {role_by_words(factor) for factor in find_factors(titles[:MOST_COMPARED])}
    starred = [any(re.fullmatch(r"[0-9]+\*+", name) for name in own) for own in (down, titles)]
    names = {False} if starred[0] or mostly("case", down) or "rater" in crossed else set()
    # Down the side, R1 and R2 are as likely radiographs as raters.
    people = mostly("rater", down) and not down[0][1:].isdigit()
    names |= {True} if starred[1] or people or mostly("case", titles) else set()
    if len(corner & names) == 1 or (names == {False} and not corner):
        return (corner & names or names).pop()
    for rows, cases, raters in ((False, down, titles), (True, titles, down)) if corner else ():
        numbered = all(map(str.isdigit, cases)) and not re.search(r"\d", "".join(raters))
        names |= {rows} if numbered and len(cases) > len(raters) else set()
    shown = corner | names | _lie_by_values(draft, places[:MOST_COMPARED], len(crossed) > 1)
    if len(shown) == 1 or (not shown and (rank_as("case", title) < UNKNOWN or draft.siblings)):
        return shown == {True}
    reason = f"are the rows cases or raters? The headings are {draft.quote()}."
    raise draft.doubt(reason, "cases-in-rows", "raters-in-rows")


def _lie_by_values(draft: Draft, places: list[int], crossed: bool) -> set[bool]:
    """Whether the raters are rows, if the values show it: the grades of one case agree."""
    few = [place for place in places if len(draft.texts(place)) <= MOST_GRADES]
    values = draft.values(few if few[1:] and len(draft.rows) > 2 * MOST_GRADES else places)
    (height, width), (rows, columns) = values.codes.shape, np.indices(values.codes.shape)
    down, across = values.agreement(rows.ravel()), values.agreement(columns.ravel())
    partnered = crossed and (values.kinship > 0.5).any(0).mean() > 0.7
    if height >= max(5, width) and (partnered or down > max(0.25, 2.5 * across)):
        return {False}
    # Columns may also differ because they are different questions.
    shared = all(np.nanmax(own, initial=0) < MOST_GRADES for own in values.codes.T)
    clear = across > max(0.25, 2.5 * down) and width >= 5 and not draft.siblings
    return {True} if clear and (width > height or (shared and across > 0.5)) else set()


def _choose_raters(draft: Draft, places: list[int]) -> list[int]:
    """Of the columns that may be raters, those whose values are of one kind."""
    titles = [draft.titles[place] for place in places]
    if len(factors := find_factors(titles)) > 1:  # a heading that crosses none is about the cases
        shared = np.any([[bool(part) and f.count(part) > 1 for part in f] for f in factors], 0)
        bare = 2 * factors[-1].count("") >= len(set(factors[0]))
        for factor in (factor for factor in factors if mostly("rater", factor)):
            pooled = [p for p, n in zip(places, factor, strict=True) if fold(n) in _POOLED]
            draft.set_aside(pooled, "a summary")
        return [p for p in np.array(places)[shared | bare].tolist() if p not in draft.reasons]
    overall = [place for place in places if draft.rank("grade", place) <= SYNONYM]
    if len(overall) == 1 and len(places) > 2:
        draft.set_aside(overall, "not the name of a rater")
        return _choose_raters(draft, [place for place in places if place not in overall])
    named = np.array(places)[name_raters(titles)].tolist()
    kinship = pd.DataFrame(draft.values(places).kinship, places, places)
    keys = {place: {*map(grade_key, draft.texts(place))} for place in places}
    core = named if named[1:] else [place for place in places if (kinship[place] > 0.3).any()]
    core = [place for place in core if len(keys[place]) <= MOST_GRADES] or core

    def is_foreign(place: int) -> bool:
        others = [other for other in core or places if other != place]
        own = keys[place] - (pool := set().union(*(keys[other] for other in others)))
        if len(pool) > MOST_GRADES:  # measurements
            return bool(core) and not (kinship[place][others] > 0.1).any()
        odd = draft.count(place, (text for text in draft.texts(place) if grade_key(text) in own))
        flag = keys[place] == {"0", "1"} and "0" in own and len(pool) > 2  # beside grades from 1
        return len(others) > 1 and (flag or (len(own) > 2 and 2 * odd > draft.count(place)))

    foreign = [p for p in places if keys[p] and p not in named and is_foreign(p)]
    scaled = all(len(keys[place]) <= MOST_GRADES for place in core) and bool(core)
    titled = mostly("rater", [draft.titles[place] for place in named])
    sure = [place for place in foreign if titled or (scaled and len(keys[place]) > MOST_GRADES)]
    places = [place for place in places if place not in sure]
    if draft.options.layout or draft.options.scales:
        return places
    if doubtful := [place for place in foreign if place not in sure]:
        raise doubt_raters(draft, doubtful, "the values are unlike those of the others")
    stems = {p: re.sub(r"[ _-]+[^\W\d]+$", "", draft.titles[p]) for p in places}
    longer = [p for p in places if stems[p] in titles and stems[p] != draft.titles[p]]
    if longer := [place for place in longer if not split_reading(draft.titles[place])]:
        raise doubt_raters(draft, longer, "it adds a word to another column's heading")
    if places[-1] not in named and (way := summarises(draft, places)):
        raise doubt_raters(draft, places[-1:], f"on every row it is the {way} of the others")
    if len(standard := [place for place in places if draft.looks("standard", place)]) == 1:
        truth = offer("it is the reference standard", column=draft.option("truth", *standard))
        raise doubt_raters(draft, standard, "that is often a reference standard", truth)
    return places


def doubt_raters(draft: Draft, places: list[int], cause: str, *rivals: Rival) -> Doubt:
    about, cells = [draft.option("about", p) for p in places], sum(map(draft.count, places))
    facts = offer("that only describes the cases", cells, column=about)
    reason = f"{draft.quote(places)} may be no rater: {cause}."
    return draft.doubt(reason, *rivals, facts, "cases-in-rows")
