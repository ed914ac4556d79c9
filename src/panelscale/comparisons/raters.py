"""Raters who are careless, reversed or favour a side, found from held-out predictions."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp, ndtri

from panelscale.comparisons.model import has_sides, lists_winners
from panelscale.comparisons.posterior import Posterior
from panelscale.comparisons.ranks import Z
from panelscale.comparisons.scores import log_loss
from panelscale.data import Comparisons, Flags, Floats
from panelscale.fits.flags import join_flags

if TYPE_CHECKING:
    from panelscale.comparisons.fit import ComparisonFit

# The worst rater who is still good enough.
TOLERATED_SLOPE, TOLERATED_LAPSE = 0.6, 0.03
# The chance that a study of good raters has any flag, for each of the two tests.
FALSE_ALARMS = 0.02
FEWEST_JUDGEMENTS, LEAST_AGREEMENT = 10, 0.6
CARELESS, REVERSED = "careless", "reversed"
FAVOURS_LEFT, FAVOURS_RIGHT = "favours the left", "favours the right"


def monitor_raters(fit: "ComparisonFit") -> pd.DataFrame:
    """`fit.rater_flags` for a running study: they allow for being looked at again and again."""
    return flag_raters(fit.comparisons, fit.bayes_posterior, running=True)


def flag_raters(pairs: Comparisons, posterior: Posterior, running: bool = False) -> pd.DataFrame:
    record = _Record(pairs, posterior)
    raters = max(int(np.count_nonzero(record.decided)), 1)
    side_z, habits = record.side_z(), record.habits
    if running:
        threshold = np.log(raters / FALSE_ALARMS)
        poor, sided = record.poor_evidence() > threshold, record.side_evidence() > threshold
    else:
        poor = record.loss_z() > -ndtri(FALSE_ALARMS / raters)
        sided = abs(side_z) > -ndtri(FALSE_ALARMS / raters / 2)
    enough, backwards = record.decided >= FEWEST_JUDGEMENTS, record.direction_z() < -2.5
    if lists_winners(pairs):
        # A list of winners follows the scale. Pressing one key does not.
        sided &= enough & pairs.sided & (record.agreement < LEAST_AGREEMENT)
    else:
        # Where sides were fixed, what looks like a habit may be the cases that stood there.
        sided &= enough & (abs(habits.side) > Z * habits.side_sd)
    flags = {
        CARELESS: poor & enough & ~backwards,
        REVERSED: poor & enough & backwards,
        FAVOURS_LEFT: sided & (side_z > 0),
        FAVOURS_RIGHT: sided & (side_z < 0),
    }
    return _by_rater(flags, pairs)


def rater_table(pairs: Comparisons, posterior: Posterior, flags: pd.DataFrame) -> pd.DataFrame:
    record = _Record(pairs, posterior)
    side, side_sd, lapse, lapse_sd, _ = record.habits
    ends = {"": 0.0, "_low": -Z, "_high": Z}
    if_sided = np.nan if lists_winners(pairs) else 1.0
    if_measured = 1.0 if has_sides(pairs) else np.nan
    table = {
        "n": np.bincount(pairs.rater, pairs.count, record.raters).round().astype(int),
        "agreement": record.agreement,
        "log_loss": record.average(log_loss(record.chance, pairs.score)),
        "z": record.loss_z(),
        "left_share": record.average(pairs.score) * if_sided,
        "side_z": record.side_z() * if_sided,
        **{f"side{end}": (side + z * side_sd) * if_measured for end, z in ends.items()},
        **{f"lapse{end}": expit(lapse + z * lapse_sd) for end, z in ends.items()},
        **_self_consistency(pairs, posterior, record.raters),
        "seconds": _median_seconds(pairs, record.raters),
    }
    return _by_rater(table, pairs).assign(flags=join_flags(flags))


def _by_rater(columns: dict[str, np.ndarray], pairs: Comparisons) -> pd.DataFrame:
    """A row for each rater; none if raters are not known."""
    known = pd.DataFrame(columns).iloc[: len(pairs.raters)]
    return known.set_axis(pd.Index(pairs.raters, name="rater"))


class _Record:
    """Each judgement beside what the others predict of it. Ties carry no weight."""

    def __init__(self, pairs: Comparisons, posterior: Posterior) -> None:
        assert posterior.habits
        self.pairs, self.raters, self.habits = pairs, max(len(pairs.raters), 1), posterior.habits
        self.weight, self.choice = pairs.count * (pairs.score != 0.5), 2 * pairs.score - 1
        self.decided = self.total(1.0)
        self.margin = posterior.held_out.margin
        variance = posterior.held_out.variance + posterior.quirk_sd**2
        choice = replace(posterior.choice, threshold=self.habits.threshold[pairs.rater])
        self.chance = choice.left_if_decided(self.margin, variance)
        self.residual = pairs.score - self.chance
        # The chance that the tolerated rater, with this one's side habit, would have chosen alike.
        lead = TOLERATED_SLOPE * self.margin + self.habits.side[pairs.rater]
        self.tolerated = replace(choice, lapse=TOLERATED_LAPSE).left_if_decided(
            self.choice * lead, TOLERATED_SLOPE**2 * variance
        )

    def total(self, values: Floats | Flags | float) -> Floats:
        return np.bincount(self.pairs.rater, self.weight * values, self.raters).astype(float)

    def average(self, values: Floats) -> Floats:
        return _ratio(self.total(values), self.decided)

    @property
    def agreement(self) -> Floats:
        return self.average(0.5 + np.sign(self.margin * self.choice) / 2)

    def loss_z(self) -> Floats:
        """How far the log loss exceeds the tolerated rater's, in SDs, with its skew taken out."""
        p = self.tolerated
        gap = np.log(p / (1 - p))
        variance = self.total(p * (1 - p) * gap**2)
        z = _ratio(self.total((p - 1) * gap), np.sqrt(variance))
        third = self.total(p * (1 - p) * (2 * p - 1) * gap * gap * gap)
        lean = np.maximum(_ratio(third, variance**1.5) / 6, 1e-6)
        # Wilson and Hilferty's cube root. Only the upper tail is tested, so only it is mended.
        return np.where(z > 0, (np.cbrt(1 + 3 * lean * z) - 1) / lean + np.minimum(lean, z), z)

    def direction_z(self) -> Floats:
        """How far choices follow the scale, beyond what the rater's share of lefts explains."""
        usual = np.nan_to_num(self.average(self.choice))[self.pairs.rater]
        followed = self.margin * (self.choice - usual * has_sides(self.pairs))
        return _ratio(self.total(followed), np.sqrt(self.total(followed**2)))

    def side_z(self) -> Floats:
        return _ratio(self.total(self.residual), np.sqrt(self.total(self.residual**2)))

    def poor_evidence(self) -> Floats:
        """The log e-value against the tolerated rater, of one who guesses or reverses."""
        p = self.tolerated
        rivals = [(1 - share) * p + share * (1 - p) for share in (0.15, 0.3, 0.5, 1.0)]
        return _mix([self.total(np.log(rival / p)) for rival in rivals])

    def side_evidence(self) -> Floats:
        """The log e-value from staking a share of one's wealth on each side residual."""
        stakes = (-0.9, -0.5, -0.2, 0.2, 0.5, 0.9)
        return _mix([self.total(np.log1p(stake * self.residual)) for stake in stakes])


def _mix(log_evidence: list[Floats]) -> Floats:
    return logsumexp(log_evidence, axis=0) - np.log(len(log_evidence))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


def _self_consistency(
    pairs: Comparisons, posterior: Posterior, raters: int
) -> dict[str, np.ndarray]:
    """How often two judgements of one pair by one rater are the same."""
    graph = posterior.solver.graph
    again = np.flatnonzero(graph.count[graph.row_pair] > 1)
    keys = graph.row_pair[again].astype(np.int64) * raters + pairs.rater[again]
    cells, cell = np.unique(keys, return_inverse=True)
    answers = np.bincount(3 * cell + graph.row_outcome[again], pairs.count[again], 3 * len(cells))
    answers = answers.reshape(-1, 3)
    shown = answers.sum(axis=1)
    # Each pair weighs as much as it has repeats.
    alike = (answers * (answers - 1)).sum(axis=1).clip(0) / shown
    repeats = np.bincount(cells % raters, (shown - 1).clip(0), raters)
    same = np.bincount(cells % raters, alike, raters)
    return {"repeats": repeats.round().astype(int), "self_consistency": _ratio(same, repeats)}


def _median_seconds(pairs: Comparisons, raters: int) -> Floats:
    if pairs.seconds is None:
        return np.full(raters, np.nan)
    return pd.Series(pairs.seconds).groupby(pairs.rater).median().reindex(range(raters)).to_numpy()
