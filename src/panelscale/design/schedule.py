"""What each rater is shown, and in what order. See docs/protocol.md.

A rater's pairs are the neighbours on rings through all the cases. One ring makes two rounds:
it shows every case once on the left and once on the right, and connects them all.
"""

import zlib
from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from panelscale.errors import InputError

WASH_OUT = 50  # items between a showing and its hidden repeat, in a study long enough for that
REST = 10  # items before a case returns, likewise

Pair = tuple[int, int]
Shown = tuple[int, ...]


class Item(NamedTuple):
    """One screen: the (left, right) cases of a pair, or the one case to grade."""

    cases: Shown
    role: Literal["warm_up", "main", "repeat"]


def grade_schedule(
    cases: int, *, rater: int, question: str, seed: int, warm_up: int = 0, repeats: int = 0
) -> list[Item]:
    """Every case once, in this rater's own order, for a grade or yes/no question."""
    rng = _stream(seed, question, rater)
    main: list[Shown] = [(case,) for case in rng.permutation(cases).tolist()]
    # The cases that come last are the longest forgotten by then.
    practice = main[cases - min(warm_up, cases) :]
    return [Item(shown, "warm_up") for shown in practice] + _with_repeats(main, repeats, rng)


def pair_schedule(
    cases: int,
    per_case: int,
    *,
    rater: int,
    question: str,
    seed: int,
    warm_up: int = 0,
    repeats: int = 0,
) -> list[Item]:
    """Rounds that show every case `per_case` times, or every pair once if that is fewer.

    Raters are numbered from 0. With an odd `per_case`, raters 0 and 1 (2 and 3, and so on)
    take alternate pairs of one ring as their last round, which evens out the sides.
    """
    if cases < 2:
        raise InputError(f"A pair question needs at least 2 cases, and there are {cases}.")
    rounds = min(per_case, cases - 1)
    rng = _stream(seed, question, rater)
    shared = _stream(seed, question, rater // 2).spawn(1)[0].permutation(cases)
    make_rings = _random_rings if rounds <= cases // 8 else _zigzag_rings
    rings = make_rings(shared, rounds // 2, rng)
    plan = [half for ring in rings for half in _two_rounds(ring)]
    if rounds % 2:
        complete = rounds == cases - 1
        plan.append(_left_over(shared, rater) if complete else _half_ring(shared, rater))
    main = _space_out(plan, cases, rng)
    practice = _practice_pairs(main, cases, warm_up, rng)
    return [Item(shown, "warm_up") for shown in practice] + _with_repeats(main, repeats, rng)


def second_round(first: list[Item], *, rater: int, question: str, seed: int) -> list[Item]:
    """Every item again: single cases in a new order, and pairs with their sides swapped."""
    main = [item.cases[::-1] for item in first if item.role == "main"]
    practice = [item for item in first if item.role == "warm_up"]
    if main and len(main[0]) == 1:
        main = [
            main[place]
            for place in _stream(seed, f"{question} again", rater).permutation(len(main))
        ]
        practice = [Item(shown, "warm_up") for shown in main[len(main) - len(practice) :]]
    return practice + [Item(shown, "repeat") for shown in main]


def balanced_orders(count: int) -> list[list[int]]:
    """Williams's (1949) square: each condition is in each place, and after each other, as often."""
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(count)]
    orders = [[(each + shift) % count for each in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders] * (count % 2)


def late_pairs(
    late: list[int], cases: list[int], per_case: int, rng: np.random.Generator
) -> list[Pair]:
    """Rounds that show each of the `late` cases, on alternate sides, beside one of the others."""
    partners = deque(rng.permutation(np.setdiff1d(cases, late)).tolist() or late)
    met = {case: {case} for case in cases}
    pairs, first_side = [], rng.integers(2)
    for turn in range(per_case):
        for place, case in enumerate(late):
            if (other := next((each for each in partners if each not in met[case]), None)) is None:
                continue
            partners.remove(other)
            partners.append(other)
            met[case].add(other)
            met[other].add(case)
            pairs.append((case, other) if (first_side + turn + place) % 2 else (other, case))
    return pairs


def rest_between(cases: int) -> int:
    """How many items should pass before a case returns."""
    return min(REST, max(cases // 8, 1))


def _stream(seed: int, question: str, number: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(f"{seed} {question}".encode()), number])


def _links(ring: np.ndarray) -> list[Pair]:
    return list(zip(ring.tolist(), np.roll(ring, -1).tolist(), strict=True))


def _random_rings(shared: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Rings with no pair in common with each other or `shared`, when most pairs stay unused."""

    def keys(ring: np.ndarray) -> list[int]:
        following = np.roll(ring, -1)
        return (np.minimum(ring, following) * len(ring) + np.maximum(ring, following)).tolist()

    used = set(keys(shared))
    rings = [rng.permutation(len(shared)) for _ in range(count)]
    for ring in rings:
        while clashes := [place for place, key in enumerate(keys(ring)) if key in used]:
            for place in clashes:
                other = rng.integers(len(ring))
                ring[place], ring[other] = ring[other], ring[place]
        used.update(keys(ring))
    return rings


def _zigzag(cases: int, turn: int) -> np.ndarray:
    """Walecki's rings. Turns 0 to (cases - 1) // 2 - 1 have no pair in common."""
    half = (cases - 1) // 2
    step = np.arange(2 * half)
    path = (turn + np.where(step % 2, (step + 1) // 2, -(step // 2))) % (2 * half)
    middle = np.arange(2 * half + 1, cases)  # one more case when their number is even
    return np.concatenate([[2 * half], path[:half], middle, path[half:]])


def _zigzag_labels(shared: np.ndarray) -> np.ndarray:
    """Names for the zigzags' places that make turn 0 the ring `shared`."""
    return shared[np.argsort(_zigzag(len(shared), 0))]


def _zigzag_rings(shared: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Like `_random_rings`, for when pairs are scarce. `shared` is among them only if all are."""
    labels = _zigzag_labels(shared)
    turns = [*(1 + rng.permutation(max((len(shared) - 1) // 2 - 1, 0))), 0]
    return [labels[_zigzag(len(shared), turn)] for turn in rng.permutation(turns[:count])]


def _left_over(shared: np.ndarray, rater: int) -> list[Pair]:
    """The one round that all the zigzags leave unused when the number of cases is even."""
    labels, half = _zigzag_labels(shared).tolist(), len(shared) // 2 - 1
    pairs = [(labels[place], labels[place + half]) for place in range(half)]
    pairs.append((labels[-2], labels[-1]))
    return [(right, left) for left, right in pairs] if rater % 2 else pairs


def _two_rounds(ring: np.ndarray) -> tuple[list[Pair], list[Pair]]:
    """With an odd count, the first round ends on the case left out and one from the second."""
    links = _links(ring)
    return links[::2], links[1::2]


def _half_ring(shared: np.ndarray, rater: int) -> list[Pair]:
    return _two_rounds(np.roll(shared, -(rater % 2)))[0]


def _space_out(plan: list[list[Pair]], cases: int, rng: np.random.Generator) -> list[Shown]:
    """Shuffle within each round, holding back any pair with a case that was just seen."""
    rest = rest_between(cases)
    order: list[Shown] = []
    last_seen = [-rest - 1] * cases

    def wait(pair: Pair) -> int:
        return max(last_seen[pair[0]], last_seen[pair[1]]) + rest + 1 - len(order)

    for pairs in plan:
        queue = deque(pairs[place] for place in rng.permutation(len(pairs)))
        closing = [pairs[-1]] if 2 * len(pairs) > cases else []
        if closing:  # an odd count: the first and last pairs share a case, so keep them apart
            queue.remove(pairs[-1])
            queue.remove(pairs[0])
            queue.appendleft(pairs[0])
        while queue or closing:
            pool = queue or closing
            pair = next((pair for pair in pool if wait(pair) <= 0), None) or min(pool, key=wait)
            pool.remove(pair)
            last_seen[pair[0]] = last_seen[pair[1]] = len(order)
            order.append(pair)
    return order


def _practice_pairs(
    main: list[Shown], cases: int, count: int, rng: np.random.Generator
) -> list[Shown]:
    """Pairs that the rater will not meet again; failing those, the ones that come last."""
    if not count:
        return []
    used = {frozenset(pair) for pair in main}
    links = [pair for half in _two_rounds(rng.permutation(cases)) for pair in half]
    fresh = [pair for pair in links if frozenset(pair) not in used and not {*pair} & {*main[0]}]
    practice: list[Shown] = list(fresh[:count])
    return practice + main[len(main) - min(count - len(practice), len(main)) :]


def _with_repeats(main: list[Shown], count: int, rng: np.random.Generator) -> list[Item]:
    """Show `count` items again after the wash-out, with the sides of a pair swapped."""
    wash_out = min(WASH_OUT, len(main) // 2)
    count = min(count, len(main) - wash_out)
    after: dict[int, list[Shown]] = {}
    for first in np.sort(rng.choice(len(main) - wash_out, count, replace=False)).tolist():
        shown = main[first]
        places = first + wash_out + rng.permutation(len(main) - first - wash_out)
        quiet = (
            place
            for place in places
            if set(shown).isdisjoint(sum([*main[place : place + 2], *after.get(place, [])], ()))
        )
        after.setdefault(next(quiet, len(main) - 1), []).append(shown[::-1])
    items = []
    for place, shown in enumerate(main):
        items.append(Item(shown, "main"))
        items.extend(Item(again, "repeat") for again in after.get(place, []))
    return items
