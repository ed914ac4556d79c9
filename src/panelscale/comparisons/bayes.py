"""The default fit: expectation propagation, averaged over the hyperparameters."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from panelscale.comparisons import matching
from panelscale.comparisons.averaging import Peak, find_peak, integrate, linearise
from panelscale.comparisons.graph import Graph
from panelscale.comparisons.hyperparameters import Beta, Hyperparameters
from panelscale.comparisons.marginals import correct_marginals
from panelscale.comparisons.model import LAPSE, QUIRK_SD, Model
from panelscale.comparisons.posterior import Habits, HeldOut, Posterior
from panelscale.comparisons.prior import find_clusters
from panelscale.comparisons.propagation import ROUGH, restart, settle
from panelscale.comparisons.solvers import IterativeSolver, choose_solver, finish_variances
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Comparisons, Floats
from panelscale.families.choice import Choice

# With fewer judgements a case, its few possible scores would pass for clusters.
FEWEST_FOR_CLUSTERS = 6
# Quirks are modelled if this share and this number of the judgements are of repeated pairs, and
# their score test has this z.
REPEATED_SHARE, FEWEST_REPEATED, QUIRK_Z = 0.5, 50, 2.0


def fit_bayes(pairs: Comparisons, graph: Graph, lapse_prior: Beta = LAPSE) -> Posterior:
    peak = _find_mode(pairs, Model.of(pairs, graph, lapse_prior))
    sweep, average = peak.sweep, linearise(peak)
    if peak.drift.size:
        average = integrate(peak)
        sweep = restart(sweep, sweep.state)
    solver, solver_variance, pair_variance = finish_variances(sweep.solver)
    shift, widening, third = correct_marginals(sweep, solver_variance)
    own_variance, drift = solver_variance * average.widening * widening, average.drift
    if sweep.blocks:
        drift = np.hstack([drift, graph.centre(sweep.blocks.loadings).T])
    variance = own_variance + np.square(drift).sum(axis=1)
    spread, alpha, lapse, threshold, quirk_sd = average.summary.tolist()
    return Posterior(
        graph.centre(average.mean + shift),
        own_variance,
        drift,
        ((third + average.third) / np.maximum(variance, 1e-100) ** 1.5).clip(-1.5, 1.5),
        solver,
        solver_variance,
        pair_variance,
        partial(_hold_out, pairs, sweep),
        spread,
        bool(peak.settled),
        alpha,
        Choice(lapse, threshold, sweep.model.tie_share),
        _habits(sweep, np.linalg.norm(peak.root, axis=1)),
        quirk_sd,
        (sweep.leads.pair_mean, sweep.leads.pair_variance) if quirk_sd else None,
        len(sweep.prior.sd),
        len(sweep.model.directions),
    )


def fit_roughly(pairs: Comparisons, graph: Graph) -> Sweep:
    """A few sweeps without clusters, quirks or averaging: enough to choose further pairs by."""
    return settle([_first_sweep(Model.of(pairs, graph, LAPSE))], learn=True, tolerance=ROUGH)[0]


def _first_sweep(model: Model) -> Sweep:
    return Sweep(model, choose_solver(model.graph), model.first_state(), None)


def _find_mode(pairs: Comparisons, model: Model) -> Peak:
    sweep, settled = settle([_first_sweep(model)], learn=True)
    if sweep.blocks and sweep.blocks.ruled_out:
        return _find_mode(pairs, replace(model, directions=model.directions[:0]))
    for extend in _with_quirks, _with_clusters:
        if hyper := extend(sweep):
            sweep, settled = settle([restart(sweep, sweep.state._replace(hyper=hyper))], learn=True)
    if settled and _is_pinned_down(pairs, sweep):
        root = np.linalg.cholesky(np.linalg.inv(sweep.derivatives[1])).astype(float)
        return Peak(sweep, root, np.zeros((len(pairs.cases), 0)), settled)
    return find_peak(sweep)


def _with_quirks(sweep: Sweep) -> Hyperparameters | None:
    """Without many repeated pairs, quirks cannot be told from the raters' own noise."""
    count = sweep.model.graph.count
    if count[count > 1].sum() < max(REPEATED_SHARE * count.sum(), FEWEST_REPEATED):
        return None
    excess, information = (values[count > 1].sum() for values in sweep.quirk_derivatives())
    if excess <= QUIRK_Z * np.sqrt(2 * information):
        return None
    sd = min(np.sqrt(excess / information), 1.0)
    return sweep.state.hyper + Hyperparameters.of(quirk_sd=(QUIRK_SD, sd))


def _with_clusters(sweep: Sweep) -> Hyperparameters | None:
    if np.median(sweep.model.graph.judgements) < FEWEST_FOR_CLUSTERS:
        return None
    clusters = find_clusters(sweep.prior, *sweep.cavities)
    return clusters and clusters + sweep.state.hyper.part(slice(sweep.prior.size, None))


def _is_pinned_down(pairs: Comparisons, sweep: Sweep) -> bool:
    """Whether so many cases are well measured that the hyperparameters hardly widen an SD."""
    model, measured = sweep.model, 1 - 1 / (1 + sweep.cavities[0] * sweep.prior.variance)
    random_pairs = len(model.graph.first) * (1 - pairs.adaptive.mean())
    mixed = isinstance(sweep.solver, IterativeSolver) and random_pairs >= 8 * model.graph.cases
    plain = mixed and not (
        sweep.blocks or sweep.state.hyper["gap"] or sweep.state.hyper["quirk_sd"]
    )
    return float(measured @ measured) >= (500 if plain else 10_000)


def _hold_out(pairs: Comparisons, sweep: Sweep) -> HeldOut:
    """A site's cavity is its lead by all other judgements, and the difference follows it."""
    model, state = sweep.model, sweep.state
    pair, sign, rater, _, _, decided = model.judgements
    fitted, fitted_variance = matching.marginals(model.judgements, sweep.leads, 0, len(pair))
    lead, variance = fitted.copy(), fitted_variance.copy()
    matching.remove_sites(state.precision, state.shift, sweep.leads.widest, lead, variance)
    follows = (sweep.heeded * sweep.difference_variance)[pair] / fitted_variance
    difference = model.graph.difference(sweep.mean)[pair] + sign * follows * (lead - fitted)
    difference_variance = sweep.difference_variance[pair] + follows**2 * (
        variance - fitted_variance
    )
    # The rater's lapse rate must forget the judgement too, by one Newton step.
    lapse, ties = sweep.lapse[rater], (sweep.threshold[rater], model.tie_share)
    gradient = matching.tilt(lead, variance, decided, lapse, *ties)[4] * lapse * (1 - lapse)
    lapse = expit(logit(sweep.lapse)[rater] - state.lapses.variance[rater] * gradient)
    chance = Choice(lapse, *ties).left_if_decided(sign * lead, variance)
    site, in_order = model.row_site, pairs.left < pairs.right
    return HeldOut(
        np.where(in_order, 1, -1) * difference[site],
        difference_variance[site],
        np.where(in_order, chance[site], 1 - chance[site]),
        np.where(in_order, 1, -1) * (sign * lead)[site],
        variance[site],
    )


def _habits(sweep: Sweep, sd: Floats) -> Habits:
    """`sd` is that of the hyperparameters' coordinates, which all raters share."""
    state, lapse = sweep.state, sweep.state.hyper["lapse"]
    shared = dict(zip(state.hyper.names, sd, strict=True))
    of_logit = shared["lapse"] * 3 / (np.cbrt(lapse) * (1 - lapse))
    return Habits(
        sweep.side,
        np.sqrt(state.sides.variance + shared.get("side", 0.0) ** 2),
        logit(sweep.lapse),
        np.sqrt(state.lapses.variance + of_logit**2),
        sweep.threshold,
    )
