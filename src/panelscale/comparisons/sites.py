"""The Gaussian factors that stand in for the judgements and for the prior.

Each distinct judgement has a site, shared by its copies, and each case has one for the prior.
A site is exp(shift·x − precision·x²/2).
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from panelscale.comparisons.graph import LOST, TIED, Graph, Places
from panelscale.comparisons.hyperparameters import Hyperparameters
from panelscale.comparisons.pooling import Departures
from panelscale.data import Comparisons, Floats

Signs = NDArray[np.int8]


class Judgements(NamedTuple):
    """The distinct judgements in the order of their pairs, those `decided` first and then ties.

    A site's variable is the winner's lead: `sign` times its pair's difference, plus `side` times
    its rater's habit of choosing the left. `side` is 0 where sides are not known.
    """

    pair: Places
    sign: Signs
    rater: Places
    side: Signs
    copies: Floats
    decided: int

    @classmethod
    def of(cls, pairs: Comparisons, graph: Graph, sided: bool) -> tuple[Self, Places]:
        """With the site of each row of the comparisons."""
        lost, tied = graph.row_outcome == LOST, graph.row_outcome == TIED
        on_left = ((pairs.left < pairs.right) != lost) & sided
        keys = (tied * len(graph.first) + graph.row_pair) * max(len(pairs.raters), 1) + pairs.rater
        keys = 4 * keys + 2 * lost + on_left
        order = np.argsort(keys)
        keys = keys[order]
        fresh = np.concatenate([[True], keys[1:] != keys[:-1]])
        row, site = order[fresh], np.empty(len(pairs), np.uint32)
        site[order] = fresh.cumsum() - 1
        return cls(
            graph.row_pair[row],
            1 - 2 * lost[row].astype(np.int8),
            pairs.rater[row].astype(np.uint32),
            2 * on_left[row].astype(np.int8) - np.int8(sided),
            np.bincount(site, pairs.count).astype(float, copy=False),
            len(row) - int(tied[row].sum()),
        ), site

    def part(self, sites: slice) -> Self:
        decided = int(np.clip(self.decided, sites.start, sites.stop)) - sites.start
        pair, sign, rater, side, copies, _ = self
        return type(self)(
            pair[sites], sign[sites], rater[sites], side[sites], copies[sites], decided
        )


class State(NamedTuple):
    """Everything that a sweep starts from. Raters depart in logit λ and in log t."""

    precision: Floats
    shift: Floats
    prior_precision: Floats
    prior_shift: Floats
    sides: Departures
    lapses: Departures
    thresholds: Departures
    hyper: Hyperparameters

    @classmethod
    def first(cls, judgements: Judgements, cases: int, raters: int, hyper: Hyperparameters) -> Self:
        precision, shift = np.full(len(judgements.pair), 0.14), np.full(len(judgements.pair), 0.42)
        shift[judgements.decided :] = 0.0
        alike = Departures.none(raters)
        return cls(
            precision, shift, np.full(cases, 0.25), np.zeros(cases), alike, alike, alike, hyper
        )

    def halfway_to(self, other: Self) -> Self:
        """The sites alone are moved."""
        sites = ((mine + theirs) / 2 for mine, theirs in zip(self[:4], other[:4], strict=True))
        return self._replace(**dict(zip(self._fields, sites, strict=False)))  # type: ignore[arg-type]
