"""Tables of comparisons: which columns hold the two cases and the choice."""

from collections import defaultdict

import numpy as np

from panelscale.data.spelling import fold, parse_number
from panelscale.errors import InputError
from panelscale.tables.cells.texts import among, each
from panelscale.tables.doubts import offer
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.grades import describe
from panelscale.tables.layout.headings import ENDS, EXACT, SYNONYM, VAGUE, is_summary, words

_CHOSEN = {
    "selected",
    "chosen",
    "chose",
    "won",
    "win",
    "wins",
    "preferred",
    "picked",
    "better",
    "worse",
}
_TALLIES = {"left_wins": "left", "right_wins": "right", "ties": "tie"}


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
    pairs = [(own["left"], own["right"]) for own in found.values() if len(own) == 2]
    plain = [pair for pair in pairs if draft.rank("left", pair[0]) == EXACT]
    return plain or [pair for pair in pairs if draft.count(pair[0], draft.names(pair[1]))]


def _choice_column(draft: Draft, left: int, right: int) -> list[int]:
    """By its heading, or as the one that says left or right, or always repeats one of the sides."""
    for place in [] if _has(draft, "choice") else sorted({*draft.free[:20]} - {left, right}):
        a, b, choice = (np.asarray(draft.cells[p][:500], object) for p in (left, right, place))
        repeats = (
            len(a) > 8 and (a != b).all() and min((choice == a).mean(), (choice == b).mean()) > 0.15
        )
        sided = {"left", "right"} <= {*map(fold, draft.names(place)[:9])} and not draft.looks(
            "fact", place
        )
        if (
            sided
            or _CHOSEN & {*words(draft.titles[place])}
            or (repeats and ((choice == a) | (choice == b)).mean() > 0.8)
        ):
            return [place]
    return draft.candidates("choice")


def has_pairs(draft: Draft) -> bool:
    """Whether the headings are those of comparisons. A and B alone are more likely raters."""
    if _has(draft, "winner", "loser") or draft.of("left", "choice"):
        return True
    if _has(draft, "case", "rater", "grade", least=SYNONYM) and not _has(
        draft, "choice", least=EXACT
    ):
        return False
    named = [*zip(draft.candidates("left"), draft.candidates("right"), strict=False)]
    if not (sides := named or _sides(draft)) or _has(draft, "left_wins", "right_wins"):
        return bool(sides)
    choice = _choice_column(draft, *sides[0])
    if _has(draft, "case", least=SYNONYM):
        sided = any({"left", "right"} & {*map(fold, draft.names(place))} for place in choice)
        return bool(named) and (sided or _has(draft, "choice", least=SYNONYM))
    left, right = (np.asarray(draft.cells[place][:500], object) for place in sides[0])
    if len(left) > 8 and (left != right).all() and draft.count(sides[0][0], right) > len(left) / 2:
        return True  # two raters would sometimes agree
    return bool(choice) or (_has(draft, "left", least=EXACT) and not _has(draft, "case"))


def propose_pairs(draft: Draft) -> None:
    draft.holds, tallied = "comparisons", _has(draft, "left_wins", "right_wins")
    by_winner = _has(draft, "winner", "loser") and not _has(draft, "left", "right")
    roles = ("winner", "loser") if by_winner else ("left", "right")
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
    if tallied:
        draft.roles |= {"left": draft.roles.pop(roles[0]), "right": draft.roles.pop(roles[1])}
        for role, choice in _TALLIES.items():
            draft.assign("count", *draft.claim(role), choice=choice)
            draft.roles.pop(role, None)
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
    elif not draft.claim("choice"):
        # Digits under an unknown heading could stand for anything.
        lone = len(draft.free) == 1 and not any(map(str.isdigit, draft.texts(draft.free[0])))
        sides = draft.of("left")[0], draft.of("right")[0]
        if not (places := draft.free if lone else _choice_column(draft, *sides)):
            raise draft.which("choice", draft.free, "which column holds the choice?")
        draft.assign("choice", *places)


def _ask_for_shared_part(draft: Draft) -> None:
    """Where each case is made of settings, a scene that both sides show may be one more."""

    def joined(*more: int) -> list[str]:
        return [draft.option(side, *more, *draft.of(side)) for side in ("left", "right")]

    for place in draft.free:
        by_rater = draft.of("rater") and draft.follows(place, draft.of("rater"))
        if 1 < len(draft.texts(place)) <= len(draft.rows) / 3 and not by_rater:
            raise draft.doubt(
                f"each case is named by several columns. Is {draft.quote([place])} one of them?",
                offer("it is a part of both cases", column=joined(place)),
                offer("it is no part of them", column=joined()),
            )
