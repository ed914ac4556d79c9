"""Does the model reproduce what a reader cares about? The grades against their replicates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.data.readings import repeat_pairs, tally
from panelscale.data.wording import name_some
from panelscale.fits.verdict import Check, compare
from panelscale.grades.pairs import RaterPairs

_MOST_RATERS, _LEAST_SHARED = 30, 10
# A fit absorbs much of any camp into the severities, so this check's p errs far on the high side.
_CAMPS_BEYOND_CHANCE = 0.05
_CERTAINTY = "how certain each case's grade is"


def check_replicates(
    grades: Grades, copies: Indices, independent: Flags, copied: Flags
) -> Iterator[Check]:
    """`independent` marks the grades that count between raters, and `copied` the raters whose
    own repeats are not modelled."""
    # Row 0 is the data, here and in every statistic.
    tables = np.vstack([grades.grade.astype(copies.dtype), copies])
    modelled = ~copied[grades.rater]
    yield from _within_raters(grades.select(modelled), tables[:, modelled])
    design, tables = grades.select(independent), tables[:, independent]
    if np.bincount(design.case).max() > 1:
        yield from _within_cases(design, tables)
        yield from check_pairs(design, tables)


def _check(name: str, title: str, values: Floats, *rest: Any, **options: Any) -> Check:
    return compare(name, title, values[0], values[1:], *rest, **options)


def _within_raters(grades: Grades, tables: Indices) -> Iterator[Check]:
    earlier, later = repeat_pairs(grades)
    if len(earlier):
        yield _check(
            "repeats",
            "A rater gives the same grade twice",
            (tables[:, earlier] == tables[:, later]).mean(axis=1),
            0.05,
            "Raters kept their grade in {observed:.0%} of repeats, where the model expects "
            "{expected:.0%}.",
            "the modelled consistency of the raters",
        )


def _within_cases(design: Grades, tables: Indices) -> Iterator[Check]:
    levels, given = len(design.scale), np.bincount(design.case, minlength=len(design.cases))
    pairs, far = (given * (given - 1.0))[given > 1], max(2, round(levels / 3))
    apart = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels)))
    rows = []
    for table in tables:
        votes = tally(design.case, table, (len(given), levels))[given > 1]
        agreeing, distance, far_apart = (
            np.einsum("ik,ik->i", votes @ weights, votes)
            for weights in (apart == 0, apart, apart >= far)
        )
        agreeing, distance = (agreeing - given[given > 1]) / pairs, distance / pairs
        misses = max((1 - agreeing).sum(), 1e-9)
        unevenness = distance.std() / max(distance.mean(), 1e-9)
        rows.append(
            [
                agreeing.mean(),
                (agreeing == 1).mean(),
                (far_apart / pairs).sum() / misses,
                unevenness,
            ]
        )
    agreement, unanimous, far_misses, unevenness = np.transpose(rows)

    yield _check(
        "agreement",
        "Two raters give the same grade",
        agreement,
        0.03,
        "Two raters agree {observed:.0%} of the time, where the model expects {expected:.0%}.",
        f"the raters' consistency, and {_CERTAINTY}",
    )
    if given.max() > 2:
        yield _check(
            "unanimous",
            "All raters of a case agree",
            unanimous,
            0.05,
            "{observed:.0%} of cases are unanimous, where the model expects {expected:.0%}.",
            _CERTAINTY,
        )
        yield _check(
            "uneven",
            "Unevenness of disagreement between cases",
            unevenness,
            0.15,
            "Cases differ in how hard they are to read in a way that the model does not "
            "reproduce (unevenness {observed:.2f}, against {expected:.2f}).",
            f"the intervals of the severities, and {_CERTAINTY}",
        )
    if levels > 2:
        yield _check(
            "far_misses",
            f"A disagreement is by {far} grades or more",
            far_misses,
            0.05,
            f"{{observed:.0%}} of disagreements are by {far} grades or more, where the model "
            "expects {expected:.0%}. Check that the grades are in order, and have one.",
            "the severities of the cases on which raters differ",
        )


def check_pairs(design: Grades, tables: Indices) -> Iterator[Check]:
    """`tables` are the data and then their replicates. Only ordered grades can show camps."""
    pairs = RaterPairs(design, _MOST_RATERS)
    enough = (pairs.shared >= _LEAST_SHARED) & ~np.eye(len(pairs.raters), dtype=bool)
    first, second = np.nonzero(np.triu(enough))
    names = np.array(design.raters, object)[pairs.raters]
    if len(first) < 2:
        return
    agreement = np.array([pairs.agreeing(table)[first, second] for table in tables])
    agreement /= pairs.shared[first, second]
    gap, spread = np.abs(agreement[0] - agreement[1:].mean(axis=0)), agreement[1:].std(axis=0)
    worst = (gap / spread.clip(0.01)).argmax()
    yield _check(
        "pairs",
        "Agreement of the pair that fits worst",
        agreement[:, worst],
        0.1,
        "The "
        + _as_text(name_some("rater", names[[first[worst], second[worst]]]))
        + " agree {observed:.0%} of the time, where the model expects {expected:.0%}.",
        "the figures for these two raters",
        len(first),
    )

    if design.scale.ordered and enough.any(axis=0).sum() > 3:
        correlations = np.array([pairs.correlation(table) for table in tables])
        residuals = correlations - correlations[1:].mean(axis=0)
        contrast, camp = _camps(residuals, pairs.shared * enough)
        sides = (names[side & enough.any(axis=0)] for side in (camp, ~camp))
        one, other = (_as_text(name_some("rater", side)) for side in sides)
        yield _check(
            "camps",
            "Extra correlation within camps of raters",
            contrast,
            0.05,
            f"The raters fall into camps that see the cases differently: {one}, against {other}.",
            "the severities, which assume that all raters judge one quality",
            beyond_chance=_CAMPS_BEYOND_CHANCE * (contrast[0] > contrast[1:].mean()),
        )


def _camps(residuals: Floats, weights: Floats) -> tuple[Floats, Flags]:
    """For each table, split the raters by the leading eigenvector of the residual correlations.

    Returns how much higher those are within a camp than between the two, and the data's first
    camp. Each camp counts alike, so that a small one is not lost among the large one's pairs.
    """
    leading = np.linalg.eigh(residuals * weights**0.5)[1][:, :, -1]
    side = 2 * leading > leading.max(axis=1, keepdims=True) + leading.min(axis=1, keepdims=True)
    first, second, between = (
        np.einsum("tj,tjk,tk->t", one, residuals * weights, other)
        / np.einsum("tj,jk,tk->t", one, weights, other).clip(1)
        for one, other in ((side, side), (~side, ~side), (side, ~side))
    )
    return (first + second) / 2 - between, side[0] == side[0, 0]


def _as_text(names: str) -> str:
    """Braces in a user's names are not fields to fill."""
    return names.replace("{", "{{").replace("}", "}}")
