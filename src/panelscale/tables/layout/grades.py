"""Tables of grades: which columns hold the grades, and what the others are."""

from panelscale.data.spelling import fold
from panelscale.errors import InputError
from panelscale.tables.layout.counts import propose_counts, propose_frequencies, propose_out_of
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.evidence import MOST_GRADES
from panelscale.tables.layout.headings import SYNONYM, UNKNOWN, VAGUE, is_summary, rank_as
from panelscale.tables.layout.keys import find_keys, refuse_untold_rows
from panelscale.tables.layout.summaries import without_computed
from panelscale.tables.layout.wide import choose_wide
from panelscale.tables.reading.melting import refuse_uncalculated


def propose_grades(draft: Draft) -> None:
    draft.holds = "grades"
    if len(draft.places) < 2:
        raise InputError(
            f"{draft.sheet.name} has only one column, {draft.quote()}. It needs the cases and "
            "their grades, separated by commas, semicolons or tabs."
        )
    propose_out_of(draft)
    if not propose_frequencies(draft):
        find_keys(draft)
    long = bool(draft.of("case") and draft.of("rater"))
    draft.claim("truth", SYNONYM)
    draft.claim("seconds")
    _drop_key(draft)
    asked = long or draft.siblings  # whether columns are questions
    repeated = not long and draft.of("case") and draft.surplus(*draft.of("case"))
    for place in draft.free:
        if repeated and fold(draft.titles[place]) == "count":
            continue
        if draft.looks("clerical", place) and len(draft.free + draft.of("grade")) > 1:
            draft.set_aside([place], "not grades, by its name")
        elif is_summary(title := draft.titles[place]) and not (asked and "overall" in fold(title)):
            draft.set_aside([place], "a summary")
    draft.set_aside_unnamed()
    places = draft.of("grade") or [place for place in draft.free if not _is_fact(draft, place)]
    for place in places:
        refuse_uncalculated(draft.sheet.name, draft.titles[place], draft.cells[place])
    places = places if long or draft.of("grade") else without_computed(draft, places)
    if long:
        draft.laid_out("long")
        _choose_long(draft, places)
    elif not propose_counts(draft, places) and places:
        choose_wide(draft, places)
    if not draft.of("grade", "count"):
        raise InputError(f"{draft.sheet.name} holds no grades. Its headings are {draft.quote()}.")
    refuse_untold_rows(draft)
    if long and not draft.options.layout:
        _refuse_trials(draft)
    describe(draft)


def _refuse_trials(draft: Draft) -> None:
    """Comparisons with a row for each of the two cases look like grades of 0 and 1."""
    grade, *others = draft.of("grade") or draft.of("count")
    if others or len(draft.rows) < 24 or len(draft.names(grade)) != 2:
        return
    for place in (*draft.of("reading"), *draft.free[:20]):
        trial = [place, *draft.of("rater")]
        if 2 * draft.surplus(*trial) == len(draft.rows) and not draft.surplus(*trial, grade):
            raise draft.doubt(
                f"each {draft.quote([place])} has two rows, of which just one is marked. If these "
                "are comparisons, give each one row, with the columns left, right and choice.",
                "long",
            )


def _drop_key(draft: Draft) -> None:
    """Leave out a key to the grades that stands past an empty column, beside the first rows."""
    *others, grade, meaning = draft.places
    if others[1:] and grade - others[-1] > 1 and {grade, meaning} <= set(draft.free):
        meanings, pool = draft.texts(meaning), {t for place in others for t in draft.texts(place)}
        if len(meanings) == draft.count(meaning) < len(draft.rows) and pool.isdisjoint(meanings):
            draft.set_aside([grade, meaning], "a key beside the table")


def _is_fact(draft: Draft, place: int) -> bool:
    """A column headed Patient may hold the patient's own grades, or the patient's number."""
    if min(draft.rank("case", place), draft.rank("picture", place)) == UNKNOWN:
        return draft.looks("fact", place) or draft.rank("visit", place) < UNKNOWN
    most = max((len(draft.names(other)) for other in draft.free if other != place), default=0)
    return not draft.surplus(place) or len(draft.names(place)) > 1.5 * most


def _choose_long(draft: Draft, places: list[int]) -> None:
    """The column that is named for the grades; or else one column for each question."""
    if draft.claim("grade", VAGUE if draft.of("question") else SYNONYM):
        return
    keys, answers = (draft.of("case"), draft.of("rater")), []
    for place in filter(draft.texts, places):
        graded = draft.is_graded(place)
        # Many raters would not all agree on every case, nor each give one answer throughout.
        fixed = any(draft.follows(place, k) for k in keys if draft.surplus(*k) >= 20 or not graded)
        agreed = draft.values([place], 20_000).agreement(draft.groups(*keys[0])[:20_000]) > 0.15
        if not fixed and (agreed or (graded and len(draft.texts(place)) <= MOST_GRADES)):
            answers.append(place)
    lone = draft.free if len(draft.free) == 1 else []
    if not (answers := sorted({*answers, *draft.candidates("grade")}) or lone):
        raise draft.which("grade", draft.free, "which column holds the grades?")
    draft.assign("grade", *answers)


def describe(draft: Draft) -> None:
    """Keep every other column that has one value for each case, or for each rater."""
    keys = {role: draft.of(role) for role in ("rater", "case") if draft.of(role)}
    for role in ("patient", "visit") if "case" in keys else ():
        own = [p for p in (*draft.free, *keys["case"]) if draft.rank(role, p) <= SYNONYM]
        own = [p for p in own if [p] != keys["case"] and draft.follows(p, keys["case"])]
        own = [place for place in own if draft.surplus(place) > draft.surplus(*keys["case"])]
        draft.assign(role, *([] if draft.of(role) else own[:1]))
    # Whatever its heading, the name to which a side or a level is added is a patient's.
    whole = [place for place in draft.of("case") if not draft.looks("part of a case", place)]
    if whole and whole != draft.of("case") and not draft.of("patient"):
        draft.assign("patient", *whole)
    for role in ("about", "group"):
        draft.roles.pop(role, None)
    for place in draft.free:
        fitting = [role for role, key in keys.items() if draft.follows(place, key)]
        role = "about " + min(fitting, key=lambda r: not draft.surplus(*keys[r]), default="")
        if len(draft.texts(place)) < min(2, len(draft.rows)):
            draft.set_aside([place], "it is the same throughout")
        elif fitting and draft.titles[place] not in (draft.titles[p] for p in draft.of(role)):
            draft.assign(role, place)
        else:
            draft.set_aside([place], "no judgement, and no fact about a case or rater")
    # The reference standard may stand among the raters' names.
    raters = {fold(name): name for p in draft.of("rater")[:1] for name in draft.names(p)[:500]}
    draft.truth = next((name for name in raters.values() if rank_as("truth", name) < UNKNOWN), "")
    for role, name in draft.options.columns:
        if role == "truth" and fold(name) in raters and draft.holds == "grades":
            draft.truth = raters[fold(name)]
            draft.heeded.add((role, name))
