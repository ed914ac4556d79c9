"""The columns that say whose grade of what a row holds: case, rater, reading and the like."""

from itertools import combinations

import numpy as np

from panelscale.tables.doubts import Rival, offer
from panelscale.tables.layout.crossing import role_by_words
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.evidence import MOST_GRADES, average
from panelscale.tables.layout.headings import EXACT, SYNONYM, UNKNOWN, VAGUE, is_unnamed, mostly
from panelscale.tables.layout.record import BY_ROW
from panelscale.tables.layout.summaries import leave_out_computed, leave_out_summaries
from panelscale.tables.reading.grades import reading_number

KEYS = ("case", "rater", "question", "reading", "condition")

_TELLING = ("condition", "reading", "question", "visit", "case")
_MOST_SEARCHED, _ROWS_COMPARED = 12, 20_000


def find_keys(draft: Draft) -> None:
    """Give the rows a case and a rater, in a long table; in a wide one, at most one of these."""
    case, rater = _key_column(draft, "case"), _key_column(draft, "rater")
    if case and rater and case != rater and _is_long(draft, case, rater):
        draft.claim("rater")
        draft.roles["case"] = case
    elif not draft.of("case", "rater") and draft.free:
        draft.roles |= _side(draft, {"case": case, "rater": rater})
    for place in draft.of("case", "rater"):
        leave_out_summaries(draft, place)
    if not draft.of("case", "rater"):
        leave_out_computed(draft)
    _take_worded_keys(draft)
    if not (draft.of("case") and draft.of("rater")) and draft.options.layout in ("", "long"):
        _find_keys_by_values(draft)
        _take_worded_keys(draft)


def _holds_grades(draft: Draft, place: int) -> bool:
    """Whether other columns hold the same. In a wide table, "Surgeon" heads one rater's grades."""
    others = [p for p in draft.free[:20] if p != place and draft.surplus(p)]
    pool = {text for other in others for text in draft.names(other)[:500]}
    if min(len(pool), len(draft.names(place))) > MOST_GRADES:  # measurements seldom recur
        return bool((draft.values([place, *others]).kinship[0] > 0.6).any())
    return 5 * draft.count(place, pool) > 4 * len(draft.rows)


def _key_column(draft: Draft, role: str) -> list[int]:
    """Of patients and their images, the images; but not an ID that only numbers the rows."""
    places = sorted(draft.free, key=lambda place: draft.rank(role, place))
    places = [place for place in places if draft.rank(role, place) < UNKNOWN]
    if draft.of(role) or not places:
        return draft.of(role)
    named = {own: bool(draft.candidates(own, SYNONYM)) for own in ("case", "rater", "grade")}
    if not named["grade"] and not draft.surplus(draft.free[0]):  # as in "ID, CT, X-ray"
        places = [p for p in places if not (draft.rank(role, p) and _is_rater(draft, p))]
    if role == "case" and (raters := _key_column(draft, "rater")) and draft.surplus(*raters):
        places = [place for place in places if draft.surplus(place)] or places
    surest = [place for place in places if draft.rank(role, place) == draft.rank(role, places[0])]
    return [min(surest, key=draft.surplus)] if surest else []


def _is_rater(draft: Draft, place: int) -> bool:
    few = len(draft.names(place)) <= MOST_GRADES and draft.surplus(place)
    alike = place != draft.free[0] and bool(few) and _holds_grades(draft, place)
    return alike and not _paired(draft, place)


def _paired(draft: Draft, place: int) -> bool:
    """Whether some other column repeats too, and every combination of the two has one row."""
    sizes = {p: len(draft.names(p)) for p in draft.free[:_MOST_SEARCHED] if p != place}
    full = (p for p, size in sizes.items() if size * len(draft.names(place)) == len(draft.rows))
    return len(draft.rows) > 8 and any(not draft.surplus(place, other) for other in full)


def _is_long(draft: Draft, case: list[int], rater: list[int]) -> bool:
    sure, graded = (bool(draft.candidates(role, SYNONYM)) for role in ("case", "grade"))
    if draft.options.layout == "long" or (draft.of("case") and draft.of("rater")):
        return True
    own_file = len(draft.names(rater[0])) == 1 and not draft.names(rater[0])[0].isdigit()
    own_file &= not _holds_grades(draft, rater[0])
    if own_file or (draft.candidates("rater", EXACT) and sure):
        return True
    if not draft.surplus(*case):
        return graded and (sure or len(draft.places) == 3) and not _holds_grades(draft, rater[0])
    return graded or not _holds_grades(draft, rater[0]) or not draft.surplus(*case, *rater)


def _side(draft: Draft, keys: dict[str, list[int]]) -> dict[str, list[int]]:
    """The column that names the rows of a wide table, with its role for now."""
    found = [(role, own[0]) for role, own in keys.items() if own]
    if (rater := keys["rater"]) and draft.surplus(rater[0]) and _holds_grades(draft, rater[0]):
        found.pop()
    people = [p for p in draft.free if draft.looks("respondent", p) and "" not in draft.cells[p]]
    form = any(draft.looks("clerical", place) and place not in people for place in draft.free[:2])
    found += [("rater", place) for place in people[::-1] if form and not draft.surplus(place)][:1]
    found = [side for side in found if draft.options.layout.startswith(side[0])] or found
    if found:
        role, place = min(found, key=lambda s: (draft.rank(*s) == VAGUE, draft.surplus(s[1]) > 0))
        return {role: [place]}
    free = [p for p in draft.free if not draft.looks("clerical", p) or p in people] or draft.free
    first, second = free[0], free[len(free) > 2]
    if is_unnamed(draft.titles[first]):  # R and pandas number the rows, beside their names
        named = draft.is_graded(first) and not (draft.surplus(second) or draft.is_graded(second))
        return {"case": [second if named and len(draft.rows) > 2 else first]}
    serial = not draft.surplus(first) and len(draft.rows) <= MOST_GRADES
    serial &= len(draft.rows) > 3 or len(draft.titles[first]) > 1
    graded = draft.looks("rater", first) or draft.looks("case", first)
    graded |= bool(draft.surplus(first)) and draft.looks("clerical", draft.free[0])
    values = draft.values([first, *(place for place in free[1:20] if place != first)])
    # Names that are numbers run in order, and the measurements of a first rater do not.
    graded |= bool((values.kinship[0] > 0.6).any() and (np.diff(values.sizes[:, 0]) < 0).any())
    return {} if graded or (not serial and _holds_grades(draft, first)) else {"case": [first]}


def _role_of(draft: Draft, place: int) -> str:
    """The role that a column has if it tells rows apart, by its heading or its values."""
    texts, counts = draft.names(place)[:21], np.bincount(draft.cells[place].codes)
    # The parts of a design are balanced, as answers seldom are.
    designed = 1 < len(texts) <= 20 and "" not in texts and counts.max() <= 1.2 * counts.min()
    said = role_by_words(texts) if designed else ""
    if said in ("reading", "question") and (keys := draft.of(*KEYS)):  # and each case has each
        cells, cases = (len(draft.rows) - draft.surplus(*own) for own in ([*keys, place], keys))
        said *= cells > 0.9 * len(texts) * cases
    headed = [role for role in _TELLING if draft.rank(role, place) < UNKNOWN]
    worded = all(reading_number(t) is None and not t[:1].isdigit() and t[1:] for t in texts)
    if said == "rater" or (draft.rank("grade", place) <= SYNONYM and not draft.of("case")):
        return ""
    if said == "condition" or (headed[:1] == ["reading"] and worded):
        return "condition"
    if headed or said == "side" or draft.looks("part of a case", place):
        return next(iter(headed), "case")
    return said if said in ("reading", "question") else ""


def _take_worded_keys(draft: Draft) -> None:
    def spare() -> bool:  # a column must be left for the grades
        return len(draft.free + draft.of("grade")) > 1

    for role, least in (("question", SYNONYM), ("reading", EXACT)):
        places = draft.candidates(role, least)[:1]
        if spare() and role not in draft.labels and all(_role_of(draft, p) == role for p in places):
            draft.claim(role, least)
    for place in draft.of("visit"):
        _join_to_case(draft, place)
    for place in draft.free[:40]:
        keys, case, role = draft.of(*KEYS), draft.of("case"), _role_of(draft, place)
        if not (role and keys and spare()) or (not draft.surplus(place) and len(draft.rows) > 4):
            continue
        told, graded = draft.surplus(*keys) - draft.surplus(*keys, place), draft.is_graded(place)
        # One row typed twice, with another grade, does not make "Level" a part of the case.
        told = told if 10 * told >= len(draft.rows) or not (graded and role == "case") else 0
        varies = case and not graded and role == "condition" and not draft.follows(place, case)
        vacant = role in ("question", "reading") and not (draft.of(role) or role in draft.labels)
        if told and draft.looks("method", place) and not _has_raters(draft):
            draft.assign("rater", place)
        elif varies or (told and (vacant or role == "condition")) or _shares_out(draft, place):
            draft.assign(role, place)
        elif role in ("case", "visit") and told and case and not _may_rate(draft, place):
            draft.assign("visit", *[place] * (role == "visit"))
            _join_to_case(draft, place)


def _has_raters(draft: Draft) -> bool:
    """In a column, in several or in several files. Without any, the methods are compared."""
    answers = [place for place in draft.free if not _role_of(draft, place)] + draft.of("grade")
    return bool(draft.of("rater") or draft.siblings or draft.options.layout or answers[1:])


def _may_rate(draft: Draft, place: int) -> bool:
    """Beside items and their ratings, with nobody else to give them, the subjects are raters."""
    return draft.rank("patient", place) == SYNONYM and not _has_raters(draft)


def _shares_out(draft: Draft, place: int) -> bool:
    """Whether a column `condition` gives each condition cases of its own. Under another heading,
    that is as likely to be a fact about the cases."""
    case, names = draft.of("case"), draft.names(place)
    if not case or draft.of("condition") or draft.rank("condition", place) > EXACT:
        return False
    cases = len(draft.rows) - draft.surplus(*case)
    return 1 < len(names) <= cases / 5 and "" not in names and draft.follows(place, case)


def _join_to_case(draft: Draft, place: int) -> None:
    if (case := draft.of("case")) and place not in case and not draft.follows(place, case):
        several = draft.surplus(*case) < len(draft.rows) - 1
        alone = several and all(draft.follows(other, [place]) for other in case)
        draft.roles["case"] = [place] if alone else sorted([*case, place])
        if place in draft.of("visit") and not draft.of("patient"):
            draft.roles["patient"] = [p for p in case if draft.rank("patient", p) < UNKNOWN] or case


def _find_keys_by_values(draft: Draft) -> None:
    """In a long table, two columns that both repeat are together different on every row."""
    size, side, known = len(draft.rows), draft.of("case", "rater"), draft.of(*KEYS[2:])
    levels = {place: len(draft.names(place)) for place in draft.free[:_MOST_SEARCHED]}
    free = [p for p in levels if 1 < levels[p] <= 0.7 * size and draft.rank("grade", p) == UNKNOWN]
    free = [p for p in free if np.mean(np.bincount(draft.cells[p].codes) > 1) > 0.7]
    span = size - draft.surplus(*side, *known) if side else size
    named = side and (draft.options.columns or draft.rank("case", side[0]) < VAGUE)
    # By chance, so many rows in so few combinations would not all differ.
    pairs = [([a], b, levels[a] * levels[b]) for a, b in combinations(free, 2) if not named]
    pairs = [pair for pair in pairs if size**2 > pair[2] * (8 if pair[2] < 4 * size else 30)]
    pairs.sort(key=lambda pair: pair[2])
    spare = draft.free
    if 4 * span <= 3 * size:
        beside = [(side, p, span * levels[p]) for p in sorted(free, key=levels.__getitem__)]
        # A first column that was only taken for the case by its place may hold the grades.
        guessed = not draft.of("rater") and draft.rank("case", side[0]) == UNKNOWN
        pairs, spare = beside + pairs * guessed, spare + side
    for one, other, room in pairs:
        rest = [p for p in spare if p not in (*one, other) and not draft.looks("clerical", p)]
        answers = draft.candidates("grade") or [p for p in rest if not draft.follows(p, one)]
        answers = answers or rest  # the raters may agree on every case
        told = 20 * draft.surplus(*one, other, *known) < size and "reading" not in draft.labels
        if answers and told and (room < 1.2 * size or not _holds_grades(draft, other)):
            _name_keys(draft, one, other, answers[:_MOST_SEARCHED])
            break


def _name_keys(draft: Draft, one: list[int], other: int, answers: list[int]) -> None:
    """Which of two keys is the case. Grades of one case agree, and those of one rater much less."""
    values = draft.values(answers, _ROWS_COMPARED)

    def within(*key: int) -> float:
        group = draft.groups(*key, *draft.of("question"))[:_ROWS_COMPARED]
        return average(np.array([values.only([n]).agreement(group) for n in range(len(answers))]))

    first, second = within(*one), within(other)
    named = draft.options.columns or draft.rank("case", one[0]) < UNKNOWN
    headed = one == draft.of("case") and named
    lone = len(answers) == 1 and not draft.siblings and not (first < 0.15 and len(draft.rows) > 40)
    agreed = first > max(2 * second, 0.3) and not average(values.kinship) > 0.6 * first
    people = mostly("rater", draft.names(other)) or draft.looks("respondent", other)
    if draft.of("rater") == one or (not headed and not people and second > max(2 * first, 0.3)):
        draft.roles |= {"case": [other], "rater": one}
    elif people or (headed and lone) or (agreed and not draft.siblings):
        draft.roles |= {"case": one, "rater": [other]}
    else:
        name = draft.quote([other])
        as_rater = [draft.option("case", *one), draft.option("rater", other)]
        as_case = [draft.option("case", other), draft.option("rater", *one)]
        reverse = offer("it is the case", column=as_case)
        raise draft.doubt(
            f"there is a row for each {draft.quote([*one, other])}. What is {name}?",
            offer(f"{name} names the rater", column=as_rater),
            *(_ways_to_differ(draft, other) if headed else [reverse]),
        )


def _ways_to_differ(draft: Draft, place: int) -> list[Rival]:
    joined = draft.option("case", *draft.of("case"), place)
    rivals = [draft.as_role(role, place) for role in KEYS[2:] if not draft.of(role)]
    return [offer(f"{draft.quote([place])} is a part of the case", column=joined), *rivals]


def refuse_untold_rows(draft: Draft) -> None:
    """Stop if rows are alike but for a column whose role is not known."""
    few = [place for place in draft.free[:40] if 2 * draft.surplus(place) >= len(draft.rows)]
    keys = draft.of(*KEYS)
    if few and draft.of("case") and BY_ROW not in draft.labels.values() and draft.surplus(*keys):
        for place in (place for place in few if not draft.surplus(*keys, place)):
            raise draft.doubt(
                f"a rater has several rows for one case. They differ in {draft.quote([place])}.",
                *_ways_to_differ(draft, place),
                offer("they are repeats, in the order of the rows", column=f"reading={BY_ROW}"),
            )
