"""The default fit: expectation propagation, averaged over the prior's unknown s, α and λ."""

import numpy as np

from panelscale.comparisons.graph import Graph
from panelscale.comparisons.hyperparameters import Average, find_peak, integrate, linearise
from panelscale.comparisons.marginals import correct_marginals
from panelscale.comparisons.posterior import Posterior
from panelscale.comparisons.propagation import Propagation
from panelscale.comparisons.sites import Sites
from panelscale.comparisons.solvers import IterativeSolver, choose_solver, finish_variances
from panelscale.comparisons.sweep import Sweep
from panelscale.data import Comparisons

# A lattice is worth its cost up to this many cases, if log s has at least this SD.
LATTICE_CASES, LATTICE_DOUBT = 500, 0.075


def fit_bayes(pairs: Comparisons, graph: Graph, lattice: bool) -> Posterior:
    sites, solver = Sites(graph), choose_solver(graph)
    centre, average = _average(pairs, Propagation(sites, solver), lattice)
    graph.arrays.release()
    solver, solver_variance, pair_variance = finish_variances(solver)
    shift, widening, third = correct_marginals(centre, solver_variance)
    own_variance = solver_variance * average.widening * widening
    variance = own_variance + np.square(average.drift).sum(axis=1)
    site, (cavity_mean, cavity_variance) = sites.row_sites(), centre.cavities()
    towards_left = np.where(pairs.left < pairs.right, 1.0, -1.0)
    spread, slant, lapse = average.hyperparameters.tolist()
    return Posterior(
        graph.centre(average.mean + shift),
        own_variance,
        average.drift,
        ((third + average.third) / np.maximum(variance, 1e-100) ** 1.5).clip(-1.5, 1.5),
        solver,
        solver_variance,
        pair_variance,
        (sites.sign * cavity_mean)[site] * towards_left,
        cavity_variance[site],
        spread,
        slant,
        lapse,
        converged=bool(average.settled),
    )


def _average(pairs: Comparisons, propagation: Propagation, lattice: bool) -> tuple[Sweep, Average]:
    """The sweep at the hyperparameters' mode, which the solver is left at, and the average."""
    sweep, settled = propagation.learn()
    if settled and _prior_is_pinned_down(pairs, sweep):
        return sweep, linearise(sweep, np.zeros((len(pairs.cases), 0)), settled)
    peak = find_peak(propagation, sweep)
    if lattice and len(pairs.cases) <= LATTICE_CASES and peak.root[0, 0] > LATTICE_DOUBT:
        average = integrate(propagation, peak)
    else:
        average = linearise(peak.sweep, peak.drift, peak.settled)
    return propagation.restore(peak.sweep), average


def _prior_is_pinned_down(pairs: Comparisons, sweep: Sweep) -> bool:
    """Whether so many cases are well measured that doubt about the prior hardly widens an SD."""
    graph = sweep.sites.graph
    well_measured = sweep.slope_and_curvature[1][0] / 2
    random_pairs = len(graph.first) * (1 - pairs.adaptive.mean())
    mixed = isinstance(sweep.solver, IterativeSolver) and random_pairs >= 8 * graph.cases
    return well_measured >= (500 if mixed else 10_000)
