"""Tables of comparisons: which columns hold the two cases and the choice."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from panelscale.data.spelling import fold, parse_number
from panelscale.errors import InputError
from panelscale.tables.cells.texts import among, each
from panelscale.tables.doubts import Rival, offer
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.grades import describe
from panelscale.tables.layout.headings import ENDS, EXACT, SYNONYM, VAGUE, is_summary, mostly, words
from panelscale.tables.layout.record import SIDES

_CHOSEN = {"selected", "chosen", "chose", "preferred", "picked", "won", "win", "wins"}
_CHOSEN |= {"better", "worse"}
_LOST = re.compile(r"(.* )?(loser|lost|rejected|(not |un)(chosen|selected|preferred|picked))( .*)?")
_WHO = re.compile(r"(your |user ?)?name|e-?mail( address)?|subj(ect)?([ _]?(id|nr|no))?")
_TALLIES = {"left_wins": "left", "right_wins": "right", "ties": "tie"}
_SCORED = {
    "are scores, of which the higher wins": ("left_score", "right_score"),
    "count how often each side was chosen": ("left_wins", "right_wins"),
}
_TOTALS = ("n", "total", "trials", "out of")


def _has(draft: Draft, *roles: str, least: int = VAGUE) -> bool:
    return all(draft.candidates(role, least) for role in roles)


def _sides(draft: Draft) -> list[tuple[int, int]]:
    """Columns that come in twos, as method1 and method2 do, and hold the same things."""
    found: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for place in draft.free[:60]:
        own = words(draft.titles[place])
        for end in (-1, 0) if own and not (draft.looks("rater", place) or _CHOSEN & {*own}) else ():
            if side := ENDS.get(own[end]):
                found[(*own[:-1],) if end else (*own[1:],)].setdefault(side, place)
    twos = {stem: (own["left"], own["right"]) for stem, own in found.items() if len(own) == 2}
    many = [two for two in twos.values() if max(len(draft.texts(p)) for p in two) > 3]
    bare = twos.get(())
    if bare and many and (bare not in many or any(_repeats(draft, bare[0], *two) for two in many)):
        del twos[()]  # beside image1 and image2, A and B are raters
    pairs = list(twos.values())
    plain = [pair for pair in pairs if draft.rank("left", pair[0]) == EXACT]
    shared = [pair for pair in pairs if draft.count(pair[0], draft.names(pair[1]))]
    return plain or shared or [p for p in pairwise(draft.free[:8]) if _are_opponents(draft, *p)][:1]


def _are_opponents(draft: Draft, one: int, other: int) -> bool:
    """Whatever their headings: the same names in both, and never on one row."""
    if len(draft.rows) < 16 or draft.options.layout or draft.candidates("case", SYNONYM):
        return False
    left, right = draft.top(one), draft.top(other)
    shared = len({*left}) > 4 and 4 * np.isin(left, right).sum() > 3 * len(left)
    apart = shared and (left != right).all() and "" not in {*left, *right}
    return apart and not abs(draft.values([one, other]).correlation[0, 1]) > 0.6


def _repeats(draft: Draft, place: int, left: int, right: int) -> bool:
    """Whether a column names now one of the two cases, and now the other."""
    a, b, choice = map(draft.top, (left, right, place))
    shares = (choice == a).mean(), (choice == b).mean()
    return len(a) > 8 and (a != b).all() and sum(shares) > 0.8 and min(shares) > 0.15


def _choice_column(draft: Draft, left: int, right: int) -> list[int]:
    """By its heading, or as the one that says left or right, or always repeats one of the sides."""
    for place in [] if _has(draft, "choice") else sorted({*draft.free[:20]} - {left, right}):
        sided = {"left", "right"} <= {*map(fold, draft.names(place)[:9])}
        sided = sided and not draft.looks("fact", place)
        if sided or _CHOSEN & {*words(draft.titles[place])} or _repeats(draft, place, left, right):
            return [place]
    return draft.candidates("choice")


def has_pairs(draft: Draft) -> bool:
    """Whether the headings are those of comparisons. A and B alone are more likely raters."""
    if _has(draft, "winner", "loser") or draft.of("left", "choice"):
        return True
    graded = _has(draft, "case", "rater", "grade", least=SYNONYM)
    if graded and not _has(draft, "choice", least=EXACT):
        return False
    named = [*zip(draft.candidates("left"), draft.candidates("right"), strict=False)]
    if not (sides := named or _sides(draft)) or _has(draft, "left_wins", "right_wins"):
        return bool(sides)
    choice = _choice_column(draft, *sides[0])
    one_each = any(not draft.surplus(place) for place in draft.candidates("case", SYNONYM))
    for one, other in () if one_each else {sides[0], *_sides(draft)[:1]}:
        left, right = draft.top(one), draft.top(other)
        if len(left) > 8 and (left != right).all() and draft.count(one, right) > len(left) / 2:
            return True  # two raters would sometimes agree
    if _has(draft, "case", least=SYNONYM):
        sided = any({"left", "right"} & {*map(fold, draft.names(place))} for place in choice)
        return bool(named) and (sided or _has(draft, "choice", least=SYNONYM))
    return bool(choice) or (_has(draft, "left", least=EXACT) and not _has(draft, "case"))


def propose_pairs(draft: Draft, own_file: bool) -> None:
    """`own_file` says that the tables are named after raters."""
    draft.holds, tallied = "comparisons", _has(draft, "left_wins", "right_wins")
    by_winner = _has(draft, "winner", "loser") and not _has(draft, "left", "right")
    roles = ("winner", "loser") if by_winner else SIDES
    if halves := [] if by_winner or draft.of(*roles) else _sides(draft):
        # What follows from the case, as its age does, is no part of its name.
        main = min(halves, key=lambda pair: draft.surplus(pair[0]))
        own = [pair for pair in halves if pair == main or not draft.follows(pair[0], [main[0]])]
        draft.roles |= dict(zip(roles, map(list, zip(*own, strict=True)), strict=True))
    if not all(draft.claim(role) for role in roles):
        raise InputError(
            f"{draft.sheet.name}: which columns hold the two cases? The headings are "
            f"{draft.quote()}. Head them left, right, choice or winner, loser."
        )
    first, second = (draft.cells[draft.of(role)[0]] for role in roles)
    if (lone := among(second, [""])).any():
        draft.leave_out(lone & each(first, is_summary, np.bool_), "a summary")
    for role in ("rater", "question", "pairing", "seconds"):
        draft.claim(role, SYNONYM if role == "question" else VAGUE)
    people = [p for p in draft.free if _WHO.fullmatch(fold(draft.titles[p]))]
    draft.assign("rater", *[p for p in people if draft.surplus(p)][: not draft.of("rater")])
    if not draft.of("rater") and (draft.laid_out("file-per-rater") or own_file):
        draft.labels |= {"rater": draft.own_name or "rater", "question": "comparisons"}
    wins = draft.candidates("left_wins")[: not (by_winner or _has(draft, "choice"))]
    totals = draft.of("total") or [p for p in draft.free if fold(draft.titles[p]) in _TOTALS]
    if tallied and not draft.of("total"):
        draft.roles |= {"left": draft.roles.pop(roles[0]), "right": draft.roles.pop(roles[1])}
        for role, choice in _TALLIES.items():
            draft.assign("count", *draft.claim(role), choice=choice)
            draft.roles.pop(role, None)
    elif wins and totals:
        draft.roles["total"] = []
        draft.assign("count", *wins, choice="left")
        draft.assign("total", totals[0], choice="right")
    elif draft.of("total"):
        raise InputError(f"{draft.sheet.name}: a total goes with a column headed left_wins.")
    else:
        _take_outcome(draft, by_winner)
    draft.set_aside_unnamed()
    if halves and draft.of("left")[1:]:
        _ask_for_shared_part(draft)
    describe(draft)


def _take_outcome(draft: Draft, by_winner: bool) -> None:
    for place in [] if _has(draft, "count", least=EXACT) else draft.candidates("count"):
        numbers = each(draft.cells[place], parse_number, np.float64)
        # Numbers that run on, through the whole table or through each rater's rows, are no counts.
        shuffled = len(numbers) > 3 and (np.diff(np.sort(numbers)) == 1).all()
        if shuffled or (len(numbers) > 5 and np.mean(np.diff(numbers) == 1) > 2 / 3):
            draft.set_aside([place], "it numbers the rows")
    draft.claim("count")
    if by_winner:
        draft.assign("tie", *draft.claim("ties"))
        draft.roles.pop("ties", None)
        if any({"tie", "draw"} & {*map(fold, draft.names(p))} for p in draft.candidates("choice")):
            raise InputError(
                f"{draft.sheet.name} has a winner and a loser, but also ties. Head the columns "
                "left, right and choice, or mark the ties yes or no in a column 'tie'."
            )
    elif not (draft.of("left_score") or draft.claim("choice") or draft.of("loser")):
        _find_choices(draft)
    if draft.of("choice")[1:]:
        _label_choices(draft)


def _find_choices(draft: Draft) -> None:
    """Under headings that are not known. Digits there could stand for anything."""
    sides, free = [draft.of("left")[0], draft.of("right")[0]], draft.free[:200]
    lone = len(free) == 1 and not any(map(str.isdigit, draft.texts(free[0])))
    lone = lone and not draft.looks("clerical", free[0])
    found = free if lone else _choice_column(draft, *sides)
    few = [place for place in free if 1 < len(draft.texts(place)) <= 3]
    pool = {text for place in found or few[-1:] for text in draft.texts(place)}
    alike = [place for place in free if 5 * draft.count(place, pool) > 4 * draft.count(place)]
    if found and not alike[1:]:
        lost = _LOST.fullmatch(" ".join(words(draft.titles[found[0]])))
        return draft.assign("loser" if lost else "choice", *found)
    rivals = _ways_to_score(draft, alike)
    for place in alike[:2] if alike[1:] else free[:5]:
        others = sum(map(draft.count, alike)) - draft.count(place) if alike[1:] else 0
        rivals.append(draft.as_role("choice", place, others))
    if alike[1:]:
        rivals.insert(0, offer("they all do", column=[draft.option("choice", p) for p in alike]))
    if not rivals or ENDS.keys().isdisjoint(words(draft.titles[sides[0]])):
        for winner, loser in (sides, sides[::-1]):
            ends = [draft.option("winner", winner), draft.option("loser", loser)]
            rivals.append(offer(f"{draft.quote([winner])} is always the one chosen", column=ends))
    raise draft.doubt("which column holds the choice?", *rivals)


def _ways_to_score(draft: Draft, alike: list[int]) -> list[Rival]:
    """A number for each side, which may have been taken for a part of its name, or for a rater."""
    twos = [*zip(draft.of("left")[1:], draft.of("right")[1:], strict=False), alike]
    twos = [two for two in twos if len(two) == 2 and all(map(draft.is_graded, two))]
    return [
        offer(f"{draft.quote(two)} {meaning}", column=map(draft.option, roles, two))
        for two in twos[-1:]
        for meaning, roles in _SCORED.items()
    ]


def _label_choices(draft: Draft) -> None:
    """Several columns of choices are those of several raters, or answer several questions."""
    places = draft.of("choice")
    if draft.of("rater") or draft.laid_out("file-per-rater"):
        role = "question"
    elif draft.laid_out("cases-in-rows") or mostly("rater", [draft.titles[p] for p in places]):
        role = "rater"
    else:
        reason = f"{draft.quote(places)} all hold choices."
        raise draft.doubt(reason, "cases-in-rows", "file-per-rater")
    for place in places:
        draft.named[place][role] = draft.titles[place]


def _ask_for_shared_part(draft: Draft) -> None:
    """Where each case is made of settings, a scene that both sides show may be one more."""

    def joined(*more: int) -> list[str]:
        return [draft.option(side, *more, *draft.of(side)) for side in SIDES]

    for place in draft.free:
        by_rater = draft.of("rater") and draft.follows(place, draft.of("rater"))
        if 1 < len(draft.texts(place)) <= len(draft.rows) / 3 and not by_rater:
            raise draft.doubt(
                f"each case is named by several columns. Is {draft.quote([place])} one of them?",
                offer("it is a part of both cases", column=joined(place)),
                offer("it is no part of them", column=joined()),
            )
