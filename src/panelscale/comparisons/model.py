"""Which terms the `bayes` model has for some comparisons, and their priors.

    lead = θ_left − θ_right + the rater's side habit + the pair's quirk

The answer follows from the lead by `families.choice`, with the rater's own lapse rate and
threshold for ties.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from panelscale.comparisons.directions import DIRECTION_SD, weak_directions
from panelscale.comparisons.graph import Graph, Places
from panelscale.comparisons.hyperparameters import Beta, Chi, Hyperparameters, Normal
from panelscale.comparisons.prior import SKEW, SPREAD
from panelscale.comparisons.sites import Judgements, State
from panelscale.data import Comparisons, Floats, Indices

LAPSE, SIDE, THRESHOLD, QUIRK_SD = Beta(1.5, 20.0), Normal(0.5), Chi(3.0), Chi(1.5)
# The prior means of the SDs between raters: in side habit, in logit λ and in log t.
USUAL_SIDE_SD, USUAL_LAPSE_SD, USUAL_THRESHOLD_SD = 0.3, 0.2, 0.3
# Fewer judgements cannot show a side habit, so they give the same result with or without sides.
FEWEST_FOR_SIDES = 30
# No panel that looks at the cases has a habit that leaves one side so small a share of the wins.
RAREST_SIDE = 0.1


@dataclass(frozen=True, eq=False)
class Model:
    graph: Graph
    judgements: Judgements
    row_site: Places
    raters: int
    sided: bool
    tie_share: float
    directions: Floats
    lapse_prior: Beta

    @classmethod
    def of(cls, pairs: Comparisons, graph: Graph, lapse_prior: Beta) -> Self:
        sided = has_sides(pairs)
        judgements, row_site = Judgements.of(pairs, graph, sided)
        raters, directions = max(len(pairs.raters), 1), weak_directions(pairs, graph, sided)
        return cls(
            graph, judgements, row_site, raters, sided, tie_share(pairs), directions, lapse_prior
        )

    @cached_property
    def much_judged_pairs(self) -> Indices:
        return np.flatnonzero(self.graph.count > 4)

    @cached_property
    def rater_share(self) -> Floats:
        count = np.bincount(self.judgements.rater, self.judgements.copies, self.raters)
        return count / count.sum()

    @cached_property
    def shapeless(self) -> bool:
        """Whether most cases have only a few judgements, against a few much judged cases.

        Such data say nothing of the prior's shape, so the approximation's small error for each
        case would add up and settle it, and a wildly wide spread with it.
        """
        judgements = self.graph.judgements[self.graph.judgements > 0]
        typical = np.median(judgements)
        return bool(typical < 5 and np.average(judgements, weights=judgements) > 4 * typical)

    def first_state(self) -> State:
        """Clusters and quirks are added later, and only if the answers call for them."""
        held = Normal(self.graph.cases**-0.5) if self.shapeless else SKEW
        hyper = Hyperparameters.of(
            spread=(SPREAD, 2.0),
            skew=(held, 0.0),
            lapse=(self.lapse_prior, 0.022),
            side=(SIDE, [0.0] * self.sided),
            threshold=(THRESHOLD, [3 * math.atanh(self.tie_share)] if self.tie_share else []),
            direction_sd=(DIRECTION_SD, [2.0] if len(self.directions) else []),
        )
        return State.first(self.judgements, self.graph.cases, self.raters, hyper)


def has_sides(pairs: Comparisons) -> bool:
    return bool(pairs.count.sum() >= FEWEST_FOR_SIDES) and not lists_winners(pairs)


def lists_winners(pairs: Comparisons) -> bool:
    """Whether sides are unknown, or one won so often that the answers must have decided them."""
    left, right = (pairs.count @ (pairs.score == score) for score in (1, 0))
    return not pairs.sided or bool(min(left, right) <= RAREST_SIDE * (left + right))


def tie_share(pairs: Comparisons) -> float:
    """A rater who lapses calls a tie as often as raters do in general."""
    return min(float(pairs.count[pairs.score == 0.5].sum() / pairs.count.sum()), 0.99)
