"""Raters who are not independent: a copied column, or readers who conferred.

A fit of all the raters cannot find them, as it takes their agreement for skill. So raters who are
much closer to each other than to the rest are suspects, and the panel is fitted with only one of
them. They are not independent if they agree far more than that one would with an independent twin.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import bdtr

from panelscale.data import Floats, Grades, Indices
from panelscale.data.readings import first_readings
from panelscale.data.tie_breakers import is_tie_break
from panelscale.families import ordinal
from panelscale.fits.draws import pool_chains
from panelscale.grades.model.building import Form
from panelscale.grades.pairs import RaterPairs
from panelscale.grades.posterior import sample_grades

_MOST_RATERS, _LEAST_SHARED = 100, 10
# Distance is 1 − kappa. Suspects are this close, and a witness to judge them by is not that far.
_CLOSE, _UNRELATED = 0.4, 0.85
# Of the disagreement that is expected, the most that suspects show. With only one other rater to
# judge by, two good raters look the same, unless the suspects hardly ever differ.
_FAR_BELOW, _HARDLY_EVER = 0.75, 0.1
_SUSPECT, _BEYOND_CHANCE = 0.02, 0.002

# From a rater and some cases: by draw, how often an independent equal would differ on them.
Twins = Callable[[int, Indices], Floats]


def find_witnesses(grades: Grades, form: Form, seed: int) -> Indices:
    """For each rater, one of those with whom they count as one."""
    if form.prior == "paper":
        return np.arange(len(grades.raters))

    def fit_twins(others: Grades) -> Twins:
        draws, _ = sample_grades(others, form, 1, 150, 200, seed)
        pooled = {name: pool_chains(values) for name, values in draws.items()}
        return partial(_twin_disagreement, pooled)

    return judge_suspects(grades, fit_twins)


def judge_suspects(grades: Grades, fit_twins: Callable[[Grades], Twins]) -> Indices:
    """The witnesses, by whichever model `fit_twins` fits to the panel without the suspects."""
    witness = np.arange(len(grades.raters))
    read = first_readings(grades.select(~is_tie_break(grades)))
    pairs = RaterPairs(read, _MOST_RATERS)
    differing = pairs.shared - pairs.agreeing(read.grade)
    suspects = _suspects(pairs.shared, differing, pairs.by_chance(read.grade))
    if not suspects:
        return witness

    aside = pairs.raters[np.concatenate([group[1:] for group in suspects])]
    twins = fit_twins(read.select(~np.isin(read.rater, aside)))
    for group in suspects:
        kept = pairs.raters[group[0]]
        for other in group[1:]:
            cases = np.intersect1d(
                *(read.case[read.rater == j] for j in (kept, pairs.raters[other]))
            )
            if _too_alike(differing[group[0], other], len(cases), twins(kept, cases)):
                witness[pairs.raters[other]] = kept
    return witness


def _too_alike(differing: float, cases: int, twin: Floats) -> bool:
    share, chances = differing / (cases * twin.mean()), bdtr(differing, cases, twin)
    # Few grades cannot rule out a flawless rater. Those draws rightly save two good raters, but
    # would also hide an exact copy.
    chance = np.median(chances) if share <= _HARDLY_EVER else chances.mean()
    return bool(share <= _FAR_BELOW and chance < _BEYOND_CHANCE)


def name_copies(grades: Grades, witness: Indices) -> list[list[str]]:
    names, shared = np.array(grades.raters, object), np.bincount(witness) > 1
    return [list(names[witness == own]) for own in np.flatnonzero(shared)]


def _suspects(shared: Floats, differing: Floats, by_chance: Floats) -> list[Indices]:
    """Sets of raters, with none in two, each led by the one whose neighbours the others are."""
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = differing / shared / (1 - by_chance)
    distance[(shared < _LEAST_SHARED) | ~(distance < _UNRELATED)] = np.inf
    np.fill_diagonal(distance, np.inf)
    found: list[tuple[float, Indices, Indices]] = []
    for rater, own in enumerate(distance):
        order = own.argsort(kind="stable")[: np.isfinite(own).sum()]
        for size in range(1, min(len(order), (own < _CLOSE).sum() + 1)):
            last, ratio = order[size - 1], own[order[size - 1]] / (own[order[size]] + 1e-9)
            as_others = own[order[size:]].mean() * (1 - by_chance[rater, last])
            chance = bdtr(differing[rater, last], int(shared[rater, last]), min(as_others, 1.0))
            if ratio <= _FAR_BELOW and chance < _SUSPECT and own[order[size]] > 0:
                found.append((ratio, np.r_[rater, order[:size]], order[size:]))

    chosen, leader = [], np.arange(len(shared))
    taken = np.zeros(len(shared), bool)
    for ratio, group, rest in sorted(found, key=lambda suspect: suspect[0]):
        if not taken[group].any():
            taken[group], leader[group] = True, group[0]
            chosen.append((ratio, group, rest))
    return [
        group
        for ratio, group, rest in chosen
        if ratio <= _HARDLY_EVER or len(np.unique(leader[rest])) > 1
    ]


def _twin_disagreement(draws: dict[str, Floats], rater: int, cases: Indices) -> Floats:
    ambiguity = draws["ambiguity"][:, cases] if "ambiguity" in draws else 1.0
    own = draws["slope"][:, [rater]], draws["threshold"][:, [rater]]
    bounds = ordinal.bounds_of(*own, draws["severity"][:, cases], ambiguity)
    chances = ordinal.probabilities(bounds, np.reshape(draws.get("slip", 0.0), (-1, 1)))
    return 1 - (chances**2).sum(axis=2).mean(axis=1)
