"""One sweep of expectation propagation (Minka, 2001) for the `bayes` model."""

from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from panelscale.comparisons import matching
from panelscale.comparisons.directions import Blocks
from panelscale.comparisons.matching import DAMPING, Leads
from panelscale.comparisons.model import USUAL_LAPSE_SD, USUAL_SIDE_SD, USUAL_THRESHOLD_SD, Model
from panelscale.comparisons.prior import Prior
from panelscale.comparisons.sites import State
from panelscale.comparisons.solvers import Solver
from panelscale.data import Floats


class Sweep:
    """The Gaussian that a state stands for, and what each site would rather be.

    `mean` and `variance` are those of θ, and `own_mean` and `own_variance` those of the part of it
    that has the prior. If the state is not `proper`, there is no such Gaussian.
    """

    def __init__(self, model: Model, solver: Solver, state: State, last: "Sweep | None") -> None:
        self.model, self.solver, self.state = model, solver, state
        graph, hyper = model.graph, state.hyper
        self.prior, self.side = Prior.at(hyper), hyper["side"] + state.sides.mean
        self.lapse = expit(logit(hyper["lapse"]) + state.lapses.mean)
        self.threshold = hyper["threshold"] * np.exp(state.thresholds.mean)

        self.weight, self.pair_shift = weight, pair_shift = self._by_pair(state)
        # Integrating out a pair's quirk leaves this share of what its judgements say.
        quirk_variance = hyper["quirk_sd"] ** 2
        self.heeded: Floats | float = 1.0
        if quirk_variance:
            self.heeded = 1 / (1 + quirk_variance * weight).clip(0.3)
            weight, pair_shift = self.heeded * weight, self.heeded * pair_shift
        solver.factor(weight, state.prior_precision)
        self.variance, self.difference_variance = solver.variances()
        self.proper = self.variance.min() > 0
        if not self.proper:
            return
        shift = graph.net(pair_shift)
        guess = last._alone if last else None
        self._alone: Floats = solver.solve(shift + state.prior_shift, guess, 0.05)
        self.mean = self.own_mean = self._alone
        self.own_variance = self.variance_alone = self.variance
        self.blocks: Blocks | None = None
        if len(model.directions):
            self._add_blocks(shift, last)

        mean, variance = graph.difference(self.mean), self.difference_variance
        if quirk_variance:
            mean = self.heeded * (mean + quirk_variance * self.pair_shift)
            variance = self.heeded * (self.heeded * variance + quirk_variance)
        widest = 2.5 * (self.prior.variance + hyper["direction_sd"] ** 2) + quirk_variance
        self.leads = Leads(mean, variance, self.side, state.sides.variance, widest)

        # What the judgements say of a case may be less than flat, but may not undo the prior.
        least = state.prior_precision - 0.15 / self.prior.variance
        precision = np.maximum(1 / self.own_variance, least)
        self.cavities = (
            precision - state.prior_precision,
            self.own_mean * precision - state.prior_shift,
        )
        self._tilted = self.prior.tilt(*self.cavities)

    @property
    def summary(self) -> Floats:
        """The SD of severities, α, the panel's lapse rate, the threshold and the quirks' SD."""
        hyper, lapse = self.state.hyper, self.model.rater_share @ self.lapse
        threshold = self.model.rater_share @ self.threshold
        spread = np.sqrt(self.prior.variance + (self.blocks.variance if self.blocks else 0.0))
        return np.array([spread, self.prior.alpha, lapse, threshold, hyper["quirk_sd"]])

    def _by_pair(self, state: State) -> tuple[Floats, Floats]:
        judgements, pairs = self.model.judgements, len(self.model.graph.first)
        return matching.sum_by_pair(judgements, state.precision, state.shift, self.side, pairs)

    def _add_blocks(self, shift: Floats, last: "Sweep | None") -> None:
        directions, sd = self.model.directions, self.state.hyper["direction_sd"]
        guess = last.blocks.giving_way if last and last.blocks else np.zeros_like(directions)
        self.blocks = blocks = Blocks.fit(directions, sd, self.solver, shift, self._alone, guess)
        self.own_mean = self._alone - blocks.mean @ blocks.giving_way
        self.mean = self.own_mean + blocks.mean @ directions
        self.own_variance = self.variance + np.square(blocks.root @ blocks.giving_way).sum(axis=0)
        for loading in blocks.loadings:
            self.variance = self.variance + loading**2
            self.difference_variance += self.model.graph.difference(loading) ** 2

    @cached_property
    def _matched(self) -> tuple[Floats, Floats, Floats]:
        """The judgements' next sites, and by rater the derivatives that `match_sites` sums."""
        sites = self.state.precision, self.state.shift
        precision, shift, sums = matching.match_sites(
            self.model.judgements,
            self.leads,
            self.lapse,
            self.threshold,
            self.model.tie_share,
            *sites,
        )
        sums[:, 0, 1] = sums[:, 0, 1].clip(0)
        # From λ to its logit.
        stretch = self.lapse * (1 - self.lapse)
        sums[:, 1, 0] *= stretch
        sums[:, 1, 1] *= stretch**2
        sums[:, 1, 1] += (sums[:, 1, 0] * (2 * self.lapse - 1)).clip(0)
        # From t to its log. Where nearly all are ties, log P is about −exp(−t).
        sums[:, 2, 0] *= self.threshold
        sums[:, 2, 1] *= self.threshold**2
        sums[:, 2, 1] += np.maximum(-sums[:, 2, 0], sums[:, 2, 0] * (self.threshold - 1).clip(0))
        return precision, shift, sums

    def quirk_derivatives(self) -> tuple[Floats, Floats]:
        """By pair: twice the log evidence's gradient and curvature in the quirks' variance."""
        mean, variance = self.leads[:2]
        information = self.weight * (1 - self.weight * variance)
        return (self.pair_shift - self.weight * mean) ** 2 - information, information**2

    @cached_property
    def derivatives(self) -> tuple[Floats, Floats]:
        """The log posterior's gradient in the hyperparameters, and curvature at fixed cavities."""
        hyper, rows = self.state.hyper, self._tilted.gradient
        side, lapse, threshold = self._matched[2].sum(axis=0)
        # Each term's derivatives, and the derivative of their variable in its coordinate.
        terms = {
            "side": (side, 1.0),
            "lapse": (lapse, 3 / (np.cbrt(hyper["lapse"]) * (1 - hyper["lapse"]))),
            "threshold": (threshold, 1.0),
        }
        if self.blocks:
            terms["direction_sd"] = self.blocks.derivatives(hyper["direction_sd"]), 1.0
        if hyper["quirk_sd"]:
            halved = [values.sum() / 2 for values in self.quirk_derivatives()]
            terms["quirk_sd"] = halved, 2 * hyper["quirk_sd"] ** 2
        gradient, diagonal = hyper.derivatives
        gradient[: len(rows)] += rows.sum(axis=1)
        for place, name in enumerate(hyper.names[len(rows) :], len(rows)):
            (first, second), chain = terms[name]
            gradient[place] += chain * first
            diagonal[place] += chain**2 * second
        curvature = np.diag(diagonal)
        curvature[: len(rows), : len(rows)] += rows @ rows.T
        return gradient, curvature

    def propose(self, learn: bool) -> State:
        """The next state, once only; with `learn`, at better hyperparameters."""
        state, hyper, tilted = self.state, self.state.hyper, self._tilted
        precision, shift, sums = self._matched
        if learn:
            hyper = hyper.at(hyper.coordinates + DAMPING * hyper.newton_step(*self.derivatives))
            tilted = Prior.at(hyper).tilt(*self.cavities)
        # Between two clusters a case is wider than its cavity, which no proper site can make it.
        prior_precision = (1 / tilted.variance - self.cavities[0]).clip(0.02 / self.prior.variance)
        prior_shift = tilted.mean * (prior_precision + self.cavities[0]) - self.cavities[1]
        sides, thresholds = state.sides, state.thresholds
        if self.model.tie_share:
            thresholds = thresholds.updated(sums[:, 2], USUAL_THRESHOLD_SD, DAMPING / 2)
        if self.model.sided:
            sides = sides.updated(sums[:, 0], USUAL_SIDE_SD, DAMPING)
        proposal = State(
            precision,
            shift,
            state.prior_precision + DAMPING * (prior_precision - state.prior_precision),
            state.prior_shift + DAMPING * (prior_shift - state.prior_shift),
            sides,
            state.lapses.updated(sums[:, 1], USUAL_LAPSE_SD, DAMPING),
            thresholds,
            hyper,
        )
        self._keep_weights_up(proposal)
        return proposal

    def _keep_weights_up(self, proposal: State) -> None:
        graph, much_judged = self.model.graph, self.model.much_judged_pairs
        wanted, pair_shift = self._by_pair(proposal)
        # Many judgements that tug one way must not throw their pair more than a few logits.
        tug = pair_shift[much_judged] - wanted[much_judged] * self.leads.pair_mean[much_judged]
        lacking = np.abs(tug) / 2 - 1 - wanted[much_judged]
        extra = matching.limit_widening(
            graph.first, graph.second, graph.cases, self.weight, self.leads.pair_variance, wanted
        )
        extra[much_judged] = np.maximum(extra[much_judged], lacking)
        matching.add_weight(
            self.model.judgements,
            self.leads,
            extra,
            graph.count,
            proposal.precision,
            proposal.shift,
        )
