"""What the joint model takes over from the design of the comparisons."""

from dataclasses import replace

import numpy as np

from panelscale.comparisons import directions
from panelscale.comparisons.fit import ComparisonFit
from panelscale.comparisons.graph import Graph
from panelscale.comparisons.model import has_sides
from panelscale.data import Comparisons, Grades
from panelscale.grades import caseloads
from panelscale.grades.caseloads import Directions


def weak_directions(grades: Grades, pairs: Comparisons, ranked: ComparisonFit) -> Directions:
    """Those of the caseloads and those that the pairs' own fit kept, with equal variance."""
    graded = caseloads.weak_directions(grades)
    if not ranked.bayes_posterior.directions:
        return graded
    compared = directions.weak_directions(pairs, Graph.of(pairs), has_sides(pairs))
    rows = np.vstack([graded.weights[:, None] * graded.vectors, compared])
    _, sizes, vectors = np.linalg.svd(rows - rows.mean(axis=1, keepdims=True), full_matrices=False)
    kept = sizes > 1e-6 * sizes[0]
    return Directions(vectors[kept] * len(grades.cases) ** 0.5, sizes[kept] / np.linalg.norm(sizes))


def discount_repeats(pairs: Comparisons, ranked: ComparisonFit) -> Comparisons:
    """Judgements that share their pair's quirk count for less, by Kish's design effect."""
    posterior = ranked.bayes_posterior
    if posterior.quirks is None:
        return pairs
    variance, graph = posterior.quirk_sd**2, Graph.of(pairs)
    # The correlation of two judgements of a close pair, which is where the information lies.
    correlation = variance * posterior.choice.information(np.zeros(1), np.full(1, variance))
    effect = 1 + (graph.count.clip(1) - 1) * correlation
    return replace(pairs, count=pairs.count / effect[graph.row_pair])
