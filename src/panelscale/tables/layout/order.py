"""Whether numbered grades have the order that their numbers suggest.

On a scale, raters who differ give neighbouring grades. Among categories that merely bear numbers,
they give any other. The order goes only on positive evidence: misses must be far less near than a
scale with the same agreement would make them, and about as near as chance would.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from panelscale.data import Flags, Floats, Indices
from panelscale.data.readings import tally

_LEAST_KAPPA, _FEWEST_MISSED = 0.1, 10
# Nearness is 0 for chance and 1 for a scale. It must be under this, and this many SEs under 1.
_NEAR, _SURE = 0.35, 3.0
# The share of a scale's misses that is allowed to be slips, when a miss is scored.
_SLIPS = 0.1


def contradicts_order(case: Indices, rater: Indices, place: Indices) -> bool:
    """`place` is each grade's on the scale."""
    place = np.unique(place, return_inverse=True)[1]
    shape = case.max() + 1, place.max() + 1
    if shape[1] < 3:
        return False
    keep = _follows_the_others(tally(case, place, shape), case, rater, place)
    votes = tally(case[keep], place[keep], shape)
    votes = votes[votes.sum(axis=1) > 1]
    given = votes.sum(axis=1)
    # Each grade counts alike, however many others its case has.
    missed = (given**2 - (votes**2).sum(axis=1)) / (given - 1)
    if np.count_nonzero(missed) < _FEWEST_MISSED or np.count_nonzero(votes.any(axis=0)) < 3:
        return False
    share = (votes.sum(axis=0) + 0.5) / (given.sum() + 0.5 * shape[1])
    differing = missed.sum() / given.sum()
    if differing > (1 - _LEAST_KAPPA) * (1 - share @ share):
        return False

    # Errors favour the common categories somewhat.
    by_chance = _misses(np.outer(share, share**0.5) + np.outer(share**0.5, share))
    on_scale = _misses(_on_a_scale(share, differing))
    score = np.log((1 - _SLIPS) * on_scale / (by_chance + np.eye(len(share))) + _SLIPS)
    np.fill_diagonal(score, 0)
    none, full = (by_chance * score).sum(), (on_scale * score).sum()
    scored = np.einsum("ik,ik->i", votes @ score, votes) / (given - 1)
    mean = scored.sum() / missed.sum()
    # The misses of a case count as one; a few that happen to be alike do not make for certainty.
    spread = np.sqrt((by_chance * (score - none) ** 2).sum()) * np.linalg.norm(missed)
    error = max(np.linalg.norm(scored - mean * missed), 0.6 * spread) / missed.sum()
    return bool(mean - none < _NEAR * (full - none) and mean + _SURE * error < full)


def _follows_the_others(votes: Floats, case: Indices, rater: Indices, place: Indices) -> Flags:
    """Marks the grades of all but the raters who guess, or use the scale the wrong way up."""
    others = votes.sum(axis=1)[case] - 1
    share = votes.sum(axis=0) / votes.sum()
    beyond_chance = np.bincount(rater, votes[case, place] - 1 - others * share[place])
    skill = beyond_chance / np.bincount(rater, others).clip(1)
    return (skill >= 0.4 * np.median(skill[rater]))[rater]


def _misses(pairs: Floats) -> Floats:
    apart = pairs * (1 - np.eye(len(pairs)))
    return apart / apart.sum()


def _on_a_scale(share: Floats, differing: float) -> Floats:
    """The chance of each two grades, if raters see one normal severity with normal noise."""
    cuts, severity = ndtri(share.cumsum()[:-1]), ndtri((np.arange(1000) + 0.5) / 1000)[:, None]
    low, high = 0.0, 1.0
    for _ in range(14):
        noise = (low + high) / 2
        chances = np.diff(
            ndtr((cuts - (1 - noise**2) ** 0.5 * severity) / noise), prepend=0, append=1
        )
        pairs = chances.T @ chances / len(severity)
        low, high = (noise, high) if 1 - pairs.trace() < differing else (low, noise)
    return pairs
