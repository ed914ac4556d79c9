"""From comparisons to a severity for each case: `fit_comparisons` and its result."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from panelscale.comparisons import describe
from panelscale.comparisons.bayes import fit_bayes
from panelscale.comparisons.checks import NOT_CONVERGED, judge
from panelscale.comparisons.graph import Graph
from panelscale.comparisons.network import Network, network_around, typical_pair
from panelscale.comparisons.newton import Mode, require_mle
from panelscale.comparisons.pointwise import export
from panelscale.comparisons.posterior import Posterior
from panelscale.comparisons.raters import flag_raters, rater_table
from panelscale.comparisons.scores import calibrate
from panelscale.data import Comparisons, Floats, Indices
from panelscale.errors import ConvergenceWarning, InputError, list_some
from panelscale.fits.interface import Discernment
from panelscale.fits.plotting import draw
from panelscale.fits.reliability import reliability
from panelscale.fits.verdict import Verdict
from panelscale.numerics.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from xarray import DataTree

METHODS = ("bayes", "map", "mle")
Pictures = Mapping[str, Path] | None


def fit_comparisons(pairs: Comparisons, method: str = "bayes") -> "ComparisonFit":
    """Fit the Bradley–Terry model.

    `bayes` learns the severities' distribution and each rater's habits from the data. `map` has
    the fixed Gamma prior of BradleyTerryScalable. `mle` has none, and does not always exist.
    """
    if method not in METHODS:
        raise InputError(f"'{method}' is not a method. The methods are {list_some(METHODS)}.")
    _check(pairs)
    fit = ComparisonFit(pairs if pairs.count.all() else pairs.select(pairs.count > 0), method)
    if not fit.converged:
        warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=2)
    if method != "bayes" and pairs.adaptive.any():
        warnings.warn(describe.inflation_note(method), stacklevel=2)
    return fit


def _check(pairs: Comparisons) -> None:
    if not isinstance(pairs, Comparisons):
        raise InputError(
            "fit_comparisons takes what read_comparisons returns: read the table first."
        )
    if not pairs.count.any():
        raise InputError(f"'{pairs.question}' has no comparisons to fit.")
    if (same := pairs.left == pairs.right).any():
        names = list_some(pairs.cases[case] for case in np.unique(pairs.left[same]))
        raise InputError(f"A case is compared with itself: {names}. Remove those comparisons.")
    if not (pairs.count.min() >= 0 and pairs.count.max() < np.inf):
        raise InputError("Each count of comparisons must be a number, 0 or more.")
    if not ((pairs.score == 0) | (pairs.score == 0.5) | (pairs.score == 1)).all():
        raise InputError("Each score must be 1 (left), 0 (right) or 0.5 (a tie).")


class ComparisonFit:
    """Severities in logits. They average 0, and can be compared only within a group.

    Everything but the estimate is worked out when first asked for.
    """

    unit = "logits"

    def __init__(self, comparisons: Comparisons, method: str) -> None:
        self.comparisons, self.question, self.method = comparisons, comparisons.question, method
        self.graph = Graph.of(comparisons)
        if method == "mle":
            require_mle(comparisons, self.graph)
        self._mode = None if method == "bayes" else Mode(self.graph, prior=method == "map")
        self.converged = (self._mode or self.posterior).converged

    @cached_property
    def bayes_posterior(self) -> Posterior:
        """Raters are always checked against this, so that no flag depends on the method."""
        with one_thread():
            return fit_bayes(self.comparisons, self.graph)

    @cached_property
    def posterior(self) -> Posterior:
        return self._mode.laplace(self.comparisons) if self._mode else self.bayes_posterior

    @cached_property
    def _cases(self) -> pd.Index:
        return pd.Index(self.comparisons.cases, name="case")

    @cached_property
    def estimate(self) -> pd.Series:
        """Severity by case; missing for a case that was never compared."""
        compared = self.graph.judgements > 0
        values = self._mode.severity if self._mode else self.posterior.mean
        centred = np.where(compared, values - values[compared].mean(), np.nan)
        return pd.Series(centred, self._cases, name="severity")

    @cached_property
    def severity(self) -> pd.DataFrame:
        """By case: the estimate and the rank, each with a 95% interval, and any flags."""
        return describe.severity_table(self.estimate, self.posterior, self.flags)

    @cached_property
    def flags(self) -> pd.DataFrame:
        """By case, a column of booleans for each flag."""
        return describe.flag_cases(self.graph).set_axis(self._cases)

    @property
    def ranking(self) -> pd.DataFrame:
        """`severity` with the most severe first, one group after another."""
        table = self.severity
        return table.iloc[np.lexsort((table["rank"], table["group"], table["group"] == 0))]

    @property
    def groups(self) -> pd.Series:
        """By case: 1 for the largest connected group, 2 for the next, 0 if never compared."""
        return pd.Series(self.graph.group, self._cases, name="group")

    @property
    def spread(self) -> float:
        """The SD of severities: the prior's under `bayes`, else that of the estimates."""
        return self.posterior.spread

    @property
    def slant(self) -> float:
        """The skew normal's α, negative where the longer tail is the mild one."""
        return self.posterior.alpha

    @property
    def lapse(self) -> float:
        """The share of judgements made at random."""
        return float(self.posterior.choice.lapse)

    @property
    def side(self) -> float:
        """The middle rater's habit of choosing the left, in logits."""
        return self.posterior.side

    @property
    def discernment(self) -> Discernment:
        return Discernment(1.0, self.lapse)

    @cached_property
    def reliability(self) -> float:
        """The share of the variation in severity, within groups, that the estimates capture."""
        compared = self.graph.group > 0
        mean, variance = self.posterior.mean[compared], self.posterior.reordering_variance[compared]
        if self._mode:
            # Scale separation: unlike a posterior mean's, a mode's variance includes its error.
            return float(1 - variance.mean() / max(mean.var(), variance.mean()))
        return reliability(mean, variance)

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the model fits these comparisons."""
        with one_thread():
            return judge(self.comparisons, self.bayes_posterior, self.converged)

    @property
    def held_out(self) -> Floats:
        """For each row of `comparisons`, the chance of `left` by all the other judgements."""
        return self.posterior.held_out.chance

    @cached_property
    def raters(self) -> pd.DataFrame:
        """By rater: fit to the others, side habit, lapse rate, self-consistency, pace and flags."""
        return rater_table(self.comparisons, self.bayes_posterior, self.rater_flags)

    @cached_property
    def rater_flags(self) -> pd.DataFrame:
        """By rater, a column of booleans for each flag."""
        return flag_raters(self.comparisons, self.bayes_posterior)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Held-out chances against what happened, in bands."""
        pairs, scored = self.comparisons, describe.scored_rows(self.comparisons)
        return calibrate(self.held_out[scored], pairs.score[scored], pairs.count[scored])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, reliability, AUC and log loss. A figure that is not defined is None."""
        return describe.summarise(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know before using the severities."""
        return describe.notes(self)

    def probability(self, first: Iterable[str], second: Iterable[str]) -> Floats:
        """The chance that a rater picks `first`, a tie counting half; 0.5 between groups."""
        a, b = self._places(first, second)
        if self._mode:
            chance = expit(self._mode.severity[a] - self._mode.severity[b])
        else:
            chance = self.posterior.choice.expected_score(*self.posterior.lead(a, b))
        return np.where(self.graph.component[a] == self.graph.component[b], chance, 0.5)

    def probability_worse(self, first: Iterable[str], second: Iterable[str]) -> Floats:
        """The chance that `first` is truly more severe than `second`; NaN between groups."""
        a, b = self._places(first, second)
        mean, variance = self.posterior.difference(a, b, self.posterior.reordering_drift)
        chance = ndtr(mean / np.sqrt(variance).clip(1e-12))
        return np.where(self.graph.component[a] == self.graph.component[b], chance, np.nan)

    def _places(self, first: Iterable[str], second: Iterable[str]) -> tuple[Indices, Indices]:
        a, b = self.locate(first), self.locate(second)
        if len(a) != len(b) and 1 not in (len(a), len(b)):
            raise InputError(f"Give as many first cases as second ones, not {len(a)} and {len(b)}.")
        a, b = np.broadcast_arrays(a, b)
        return a, b

    def locate(self, cases: Iterable[str]) -> Indices:
        """The places of one or more cases in `comparisons.cases`."""
        names = pd.Index([cases] if np.isscalar(cases) else list(cases)).astype(str)
        places = self._cases.get_indexer(names)
        if (places < 0).any():
            unknown = list_some(f"'{name}'" for name in names[places < 0].unique())
            raise InputError(f"Not among the cases of '{self.comparisons.question}': {unknown}.")
        return places

    def example_cases(self, among: Collection[str] = ()) -> pd.Series:
        """Up to five severities that span the largest group; of the cases `among`, if any are."""
        return describe.span(self.estimate[self.graph.group == 1], among)

    def network(self, first: str | None = None, second: str | None = None) -> Network:
        """The comparisons that link two cases in up to three steps; by default a typical pair."""
        severity = self.estimate.to_numpy()
        if first is None and second is None:
            return network_around(self.graph, severity, typical_pair(self.graph, severity))
        if first is None or second is None or first == second:
            raise InputError("Name two different cases, or none for a typical pair.")
        a, b = self.locate([first, second]).tolist()
        return network_around(self.graph, severity, (a, b))

    def plot_network(
        self,
        first: str | None = None,
        second: str | None = None,
        pictures: Pictures = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        network, cases = self.network(first, second), self.comparisons.cases
        return draw("comparison_network.plot_network", network, cases, pictures or {}, ax)

    def plot_histogram(self, pictures: Pictures = None, ax: "Axes | None" = None) -> "Figure":
        """`pictures` gives the paths of cases' pictures, to show beneath the examples."""
        return draw("comparisons.plot_histogram", self, pictures or {}, ax)

    def plot_ranking(self, ax: "Axes | None" = None) -> "Figure":
        return draw("comparisons.plot_ranking", self, ax)

    def plot_calibration(self, ax: "Axes | None" = None) -> "Figure":
        return draw("comparisons.plot_calibration", self, ax)

    def plot_raters(self, ax: "Axes | None" = None) -> "Figure":
        return draw("comparisons.plot_raters", self, ax)

    def to_arviz(self, draws: int | None = None, seed: int = 0) -> "DataTree":
        """One chain from the posterior's normal approximation, with each choice's log-likelihood
        and predictions. By default 1,000 `draws`, or fewer for a large study."""
        return export(self.comparisons, self.posterior, self.estimate.to_numpy(), draws, seed)

    def __repr__(self) -> str:
        table = self.ranking.to_string(max_rows=12, float_format="{:.2f}".format)
        return "\n".join([*describe.headline(self), "", table])

    def _repr_html_(self) -> str:
        table = self.ranking.to_html(max_rows=12, float_format="{:.2f}".format)
        return "".join(f"<p>{escape(line)}</p>" for line in describe.headline(self)) + table
