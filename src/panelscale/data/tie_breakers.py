"""Grades that were asked for only because other raters had disagreed.

They do a model no harm, as it conditions on the grades that chose the cases. But a third grade
must side with one of two, which would count as agreement on the very cases that had none.
"""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import bdtrc

from panelscale.data import Flags, Grades
from panelscale.data.readings import count_votes, is_first_reading

_BEYOND_CHANCE = 0.01
# A tie-breaker sees hardly anything but disagreements, or misses hardly any.
_NEARLY_ALL, _HARDLY_ANY = 0.9, 0.02

# Each analysis of a question asks.
_KNOWN: WeakKeyDictionary[Grades, Flags] = WeakKeyDictionary()


def is_tie_break(grades: Grades) -> Flags:
    """For each grade, whether it was."""
    if grades not in _KNOWN:
        _KNOWN[grades] = _find(grades)
    return _KNOWN[grades].copy()


def _find(grades: Grades) -> Flags:
    if grades.anonymous or not len(grades):
        return np.zeros(len(grades), bool)
    first = is_first_reading(grades)
    read = grades.select(first)
    marked = _by_set_raters(read)
    if not marked.any():
        marked = _by_any_rater(read)
    return marked[first.cumsum() - 1]


def _by_set_raters(grades: Grades) -> Flags:
    """Hold the other raters' disagreement on a rater's cases against that on the rest."""
    votes = count_votes(grades)
    given, agreeing = votes.sum(axis=1), (votes * (votes - 1)).sum(axis=1)
    shared = given > 1
    discord = np.where(shared, 1 - agreeing / np.maximum(given * (given - 1), 1), 0.0)
    others = given[grades.case] - 1
    agreeing_others = agreeing[grades.case] - 2 * (votes[grades.case, grades.grade] - 1)
    without = np.where(others > 1, 1 - agreeing_others / np.maximum(others * (others - 1), 1), 0.0)

    def by_rater(values: np.ndarray) -> np.ndarray:
        return np.bincount(grades.rater, values, len(grades.raters))

    def elsewhere(by_case: np.ndarray) -> np.ndarray:
        return by_case.sum() - by_rater(by_case[grades.case])

    own, own_split = by_rater(others > 1), by_rater(without > 0)
    rest, rest_split = elsewhere(shared), elsewhere(discord > 0)
    selective = (own > 0) & (rest > 0)
    share = (own_split + rest_split) / np.maximum(own + rest, 1)
    chance = bdtrc(own_split - 1, own.astype(int), share)
    sees_only = (own_split >= _NEARLY_ALL * own) & (rest_split <= _NEARLY_ALL * rest)
    more_discord = by_rater(without) * rest >= 1.5 * elsewhere(discord) * own
    found = selective & more_discord & (chance * selective.sum() < _BEYOND_CHANCE)
    found &= sees_only | (rest_split <= _HARDLY_ANY * rest)
    # A tie-breaker is mostly an extra, though they may also stand in for an absent rater.
    extra = np.bincount(grades.case, ~found[grades.rater])[grades.case] >= 2
    return found[grades.rater] & extra & (2 * by_rater(extra) > by_rater(others > 0))[grades.rater]


def _by_any_rater(grades: Grades) -> Flags:
    """Two raters of a pool read each case, and a third if they differ. Which was the third is not
    recorded, so it is taken to be one whose absence leaves a disagreement."""
    votes = count_votes(grades)
    given, split = votes.sum(axis=1), votes.max(axis=1) < votes.sum(axis=1)
    two, three = split[given == 2], split[given == 3]
    marked = np.zeros(len(grades), bool)
    if not (len(two) and len(three)):
        return marked
    chance = bdtrc(three.sum() - 1, len(three), np.r_[two, three].mean())
    if two.mean() <= _HARDLY_ANY and three.mean() >= _NEARLY_ALL and chance < _BEYOND_CHANCE:
        sides = votes[grades.case, grades.grade] == votes.max(axis=1)[grades.case]
        places = np.flatnonzero(sides & (given[grades.case] == 3))
        # Always to take the same one of two would make some pairs of raters look like copies.
        places = np.random.default_rng(0).permutation(places)
        places = places[grades.case[places].argsort(kind="stable")]
        marked[places[np.diff(grades.case[places], append=-1) != 0]] = True
    return marked
