"""The Gaussian factors that stand in for the judgements and for the prior.

Each distinct judgement has a site in its pair's difference, shared by its copies, and each case has
one for the prior. A site is exp(pull·x − precision·x²/2). A *state* holds them all in one vector.
"""

from itertools import pairwise

import numpy as np

from panelscale.comparisons.graph import LOST, TIED, WON, Graph, Places
from panelscale.comparisons.likelihood import tilt_ties, tilt_wins
from panelscale.comparisons.matching import add_by_pair
from panelscale.data import Floats

BLOCK = 6000


class Sites:
    """The distinct judgements: wins of a pair's first case, then its losses, then ties.

    A site's variable is `sign` times its pair's difference, so that it is the winner's margin.
    """

    def __init__(self, graph: Graph) -> None:
        kinds = WON, LOST, TIED
        pairs = [np.flatnonzero(graph.outcomes[kind] > 0) for kind in kinds]
        self.graph = graph
        self.pair = np.concatenate(pairs).astype(np.uint32)
        self.sign = np.repeat(np.array([1, -1, 1], np.int8), [len(some) for some in pairs])
        self.count = np.concatenate(
            [graph.outcomes[k][p] for k, p in zip(kinds, pairs, strict=True)]
        )
        self.repeated_pairs = np.flatnonzero(graph.count > 4)
        self.decided = len(self.pair) - len(pairs[-1])
        # The precision with which the prior's skew is held at 0.
        self.skew_hold = graph.cases if _rests_on_few_anchors(graph) else 0

    def split(self, state: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Views: the judgements' precisions and pulls, the prior's, and the prior's coordinates."""
        n, cases = len(self.pair), self.graph.cases
        prior = state[2 * n : -3]
        return state[:n], state[n : 2 * n], prior[:cases], prior[cases:], state[-3:]

    def first_state(self) -> Floats:
        state = self.graph.arrays.empty(2 * len(self.pair) + 2 * self.graph.cases + 3)
        state[:] = 0.0
        precision, pull, prior_precision, _, coordinates = self.split(state)
        precision[:], pull[: self.decided] = 0.14, 0.42
        prior_precision[:], coordinates[:] = 0.25, (np.log(2.0), 0.0, 0.28)
        return state

    def sum_by_pair(self, state: Floats) -> tuple[Floats, Floats]:
        """Each pair's weight, and the pull on its difference."""
        weight, pair_pull = self.graph.by_pair(), self.graph.by_pair()
        weight[:] = pair_pull[:] = 0.0
        add_by_pair(self.pair, self.sign, self.count, *self.split(state)[:2], weight, pair_pull)
        return weight, pair_pull

    def blocks(self) -> list[slice]:
        """Runs of sites small enough for the cache, each all wins or all ties."""
        edges = {*range(0, len(self.pair), BLOCK), self.decided, len(self.pair)}
        return [slice(*ends) for ends in pairwise(sorted(edges))]

    def chance(self, block: slice, means: Floats, variance: Floats, lapse: float) -> Floats:
        """The likelihood of a block's judgements, averaged over normals at each row of `means`."""
        tilt = tilt_wins if block.start < self.decided else tilt_ties
        chance, derivatives = np.empty_like(means), tuple(np.empty((3, len(variance))))
        for mean, row in zip(means, chance, strict=True):
            tilt(mean, variance, lapse, row, *derivatives)
        return chance

    def row_sites(self) -> Places:
        """The site of each row of the comparisons."""
        site = np.empty(self.graph.outcomes.shape, np.uint32)
        kind = np.where(self.sign > 0, WON, LOST)
        kind[self.decided :] = TIED
        site[kind, self.pair] = np.arange(len(kind))
        return site[self.graph.row_outcome, self.graph.row_pair]


def _rests_on_few_anchors(graph: Graph) -> bool:
    """Whether most cases have only a few judgements, against a few much judged cases.

    Such data say nothing of the prior's shape, so the approximation's small error for each case
    would add up and settle it, and a wildly wide spread with it.
    """
    judgements = graph.judgements[graph.judgements > 0]
    typical = np.median(judgements)
    return bool(typical < 5 and np.average(judgements, weights=judgements) > 4 * typical)
