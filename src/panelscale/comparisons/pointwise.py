"""What one draw says of each choice, and the draws of a fit to comparisons for ArviZ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit

from panelscale.comparisons.model import lists_winners
from panelscale.comparisons.posterior import Posterior
from panelscale.data import Comparisons, Floats, Indices
from panelscale.families.choice import Choice
from panelscale.fits.arviz import Draw, draws_to_keep, to_datatree

if TYPE_CHECKING:
    from xarray import DataTree

_MOST_UNFOLDED = 1_000_000
# From twice a score to a place in `levels`, so that choices without ties are 0 and 1.
_CODES = np.array([0, 2, 1])
# The edges of the bins of a lead's distribution, in held-out SDs.
_EDGES = np.linspace(-7, 7, 57)


@dataclass(frozen=True, eq=False)
class Choosings:
    """A draw has the left case's `_lead` in each comparison."""

    pairs: Comparisons
    choice: Choice

    names = "choice", "comparison"
    levels = "right", "left", "tie"

    @property
    def axes(self) -> Mapping[str, Sequence[str]]:
        return {"severity": ["case"]}

    @property
    def labels(self) -> Mapping[str, Sequence[str]]:
        return {"case": self.pairs.cases}

    @property
    def observed(self) -> Indices:
        return _CODES[(2 * self.pairs.score).astype(int)]

    @property
    def about(self) -> pd.DataFrame:
        return self.pairs.to_frame().drop(columns="choice")

    @property
    def cost(self) -> int:
        return len(self.pairs)

    def log_likelihood(self, draw: Draw) -> Floats:
        choice, lead = self._given(draw)
        return self.pairs.count * choice.log_prob(self.pairs.score, lead)

    def simulate(self, draw: Draw, random: np.random.Generator) -> Indices:
        choice, lead = self._given(draw)
        return _CODES[(2 * choice.simulate(lead, random)).astype(int)]

    def _given(self, draw: Draw) -> tuple[Choice, Floats]:
        return self.choice, draw["_lead"]


def single_choices(pairs: Comparisons) -> tuple[Comparisons, Indices]:
    """A row for each choice, unless the counts are vast or not whole; and the row it came from."""
    rows = np.arange(len(pairs))
    if (pairs.count % 1 == 0).all() and pairs.count.sum() <= _MOST_UNFOLDED:
        rows = rows.repeat(pairs.count.astype(int))
        pairs = replace(pairs.select(rows), count=np.ones(len(rows)))
    if lists_winners(pairs):
        # Winners were listed on one side, which would tell the answer before it is predicted.
        left, right = np.sort([pairs.left, pairs.right], axis=0)
        score = np.where(left == pairs.left, pairs.score, 1 - pairs.score)
        pairs = replace(pairs, left=left, right=right, score=score)
    return pairs, rows


def export(
    given: Comparisons, posterior: Posterior, estimate: Floats, draws: int | None, seed: int
) -> "DataTree":
    (pairs, rows), random = single_choices(given), np.random.default_rng(seed)
    choice, held_out = posterior.choice, posterior.held_out
    if habits := posterior.habits:
        lapse, threshold = expit(habits.lapse_logit[pairs.rater]), habits.threshold[pairs.rater]
        choice = Choice(lapse, threshold, choice.tie_share)
    choices = Choosings(pairs, choice)
    count = min(draws_to_keep(draws, [choices]), draws or 1000)
    severity = estimate + posterior.draw_deviations(count, random, posterior.drift)
    mean = np.where(pairs.left == given.left[rows], 1, -1) * held_out.lead[rows]
    lead = _draw_leads(choices, severity, mean, np.sqrt(held_out.lead_variance[rows]))
    drawn = {"severity": severity[None], "_lead": lead[None]}
    return to_datatree(drawn, [choices], count, random)


def _draw_leads(choices: Choosings, severity: Floats, mean: Floats, sd: Floats) -> Floats:
    """Each lead from its held-out normal times its own likelihood, in the order of the severities.

    Differences of normal draws would too often contradict a choice, and `loo` weights those draws
    most: with six comparisons a case, it would rate a sound fit below a coin.
    """
    pairs, count = choices.pairs, len(severity)
    below = np.zeros((len(_EDGES), len(pairs)))
    for place, z in enumerate((_EDGES[1:] + _EDGES[:-1]) / 2):
        log_p = choices.choice.log_prob(pairs.score, mean + z * sd)
        below[place + 1] = below[place] + np.exp(log_p - z**2 / 2)
    shares, lead = (np.arange(count) + 0.5) / count, np.empty((count, len(pairs)))
    for n, (left, right) in enumerate(zip(pairs.left, pairs.right, strict=True)):
        order = np.argsort(severity[:, left] - severity[:, right])
        lead[order, n] = mean[n] + sd[n] * np.interp(shares * below[-1, n], below[:, n], _EDGES)
    return lead
