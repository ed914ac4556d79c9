"""The default fit: expectation propagation, averaged over the prior's unknown s, α and λ."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from panelscale.comparisons.graph import Graph
from panelscale.comparisons.posterior import Posterior
from panelscale.comparisons.prior import HIGHEST, LONGEST_STEP, LOWEST, Hyperparameters
from panelscale.comparisons.propagation import Propagation, Sites, Sweep
from panelscale.comparisons.solvers import IterativeSolver, choose_solver, finish_variances
from panelscale.data import Comparisons, Floats

# Up to this many cases and sites, the hyperparameters are integrated out on a grid.
GRID_CASES, GRID_SITES = 200, 6000
GRID_POINTS = (5, 3, 3)
MOST_NEWTON_STEPS = 12
NUDGE = 1e-3


@dataclass(frozen=True, eq=False)
class _Average:
    """Sweeps at several values of the hyperparameters, merged. Cumulants are by case."""

    hyperparameters: Floats  # s, α and λ
    mean: Floats
    variance: Floats
    drift: Floats
    third: Floats
    converged: bool = True


def fit_bayes(pairs: Comparisons, graph: Graph) -> Posterior:
    sites, solver = Sites(graph), choose_solver(graph)
    small = graph.cases <= GRID_CASES and len(sites.pair) <= GRID_SITES
    propagation = Propagation(sites, solver, tolerance=2e-3 if small else 5e-3)
    centre, converged = propagation.run(
        sites.first_state(), None, learn=True, sweeps=30 if small else 60
    )
    if converged and _prior_is_pinned_down(pairs, propagation, centre):
        average = _linearise(centre, np.zeros((graph.cases, 0)))
    else:
        centre, covariance, response, converged = _find_mode(propagation, centre)
        root = np.linalg.cholesky(covariance)
        if small:
            average = _integrate(propagation, centre, root, response)
        else:
            average = _linearise(centre, response.mean @ root)
        centre = Sweep(sites, solver, centre.state, centre.mean)

    solver, solver_variance, pair_variance = finish_variances(solver)
    widening, third = _beyond_gaussian(centre, solver_variance)
    own_variance = solver_variance * average.variance * widening
    variance = own_variance + np.square(average.drift).sum(axis=1)
    site = sites.row_sites()
    towards_left = np.where(pairs.left < pairs.right, 1.0, -1.0)
    return Posterior(
        average.mean,
        own_variance,
        average.drift,
        ((third + average.third) / np.maximum(variance, 1e-100) ** 1.5).clip(-1.5, 1.5),
        solver,
        solver_variance,
        pair_variance,
        (sites.sign * centre.cavity_mean)[site] * towards_left,
        centre.cavity_variance[site],
        *average.hyperparameters.tolist(),
        converged=converged and average.converged,
    )


def _prior_is_pinned_down(pairs: Comparisons, propagation: Propagation, centre: Sweep) -> bool:
    """Whether so many cases are well measured that doubt about the prior adds under 1% to an SD."""
    graph = propagation.sites.graph
    well_measured = centre.slope_and_curvature[1][0] / 2
    random_pairs = len(graph.first) * (1 - pairs.adaptive.mean())
    mixed = isinstance(propagation.solver, IterativeSolver) and random_pairs >= 8 * graph.cases
    return well_measured >= (500 if mixed else 10_000)


@dataclass(frozen=True, eq=False)
class _Response:
    """Derivatives in the three coordinates, one column each."""

    state: Floats
    mean: Floats


def _find_mode(propagation: Propagation, centre: Sweep) -> tuple[Sweep, Floats, _Response, bool]:
    """Newton's method on the hyperparameters, with the sites settled anew at every point.

    The sites follow the prior, so the posterior is flatter than it looks from fixed cavities:
    far flatter with adaptive pairs, or with few cases judged many times.
    """
    graph = propagation.sites.graph
    centre, settled = propagation.run(centre.state, centre.mean, learn=False)
    covariance = np.diag(4 / centre.slope_and_curvature[1])
    for _ in range(MOST_NEWTON_STEPS):
        here, slope = centre.hyperparameters.coordinates, centre.slope_and_curvature[0]
        sd = np.sqrt(covariance.diagonal())
        steps = np.minimum(sd / 2, LONGEST_STEP) * np.where(here > (LOWEST + HIGHEST) / 2, -1, 1)
        nearby = [_move(propagation, centre, offset)[0] for offset in np.diag(steps)]
        response = _Response(
            np.column_stack([sweep.state - centre.state for sweep in nearby]) / steps,
            np.column_stack([graph.centre(sweep.mean - centre.mean) for sweep in nearby]) / steps,
        )
        curvature = np.column_stack([slope - s.slope_and_curvature[0] for s in nearby]) / steps
        covariance = _invert_curvature(curvature, centre.hyperparameters)
        step = covariance @ slope
        steps_were_apt = (covariance.diagonal() < (6 * sd) ** 2).all()
        if step @ slope < 0.1 and steps_were_apt:
            return centre, covariance, response, settled
        step /= max(1.0, *np.abs(step) / LONGEST_STEP)
        centre, settled = _move(propagation, centre, step, response)
    return centre, covariance, response, settled and step @ slope < 1


def _invert_curvature(curvature: Floats, hyper: Hyperparameters) -> Floats:
    """The covariance, held to little more than the prior's in any direction."""
    prior_sd = (hyper.slope_and_curvature()[1] + [1.0, 0.0, 0.0]) ** -0.5
    scale = np.outer(prior_sd, prior_sd)
    values, vectors = np.linalg.eigh((curvature + curvature.T) / 2 * scale)
    return (vectors / np.maximum(values, 0.7)) @ vectors.T * scale


def _move(
    propagation: Propagation, centre: Sweep, offset: Floats, response: _Response | None = None
) -> tuple[Sweep, bool]:
    """Settle the sites at other hyperparameters, from a linear forecast if there is one."""
    state = centre.state.copy() if response is None else centre.state + response.state @ offset
    state[-3:] = Hyperparameters.at(centre.hyperparameters.coordinates + offset).coordinates
    return propagation.run(state, centre.mean, learn=False)


def _linearise(centre: Sweep, drift: Floats) -> _Average:
    hyper, graph = centre.hyperparameters, centre.sites.graph
    values = np.array([hyper.spread, hyper.slant, hyper.lapse])
    mean = graph.centre(centre.mean)
    return _Average(values, mean, np.ones_like(mean), drift, np.zeros_like(mean))


def _integrate(
    propagation: Propagation, centre: Sweep, root: Floats, response: _Response
) -> _Average:
    """Gauss–Hermite quadrature about the mode, each point weighted by its evidence."""
    graph, solver = propagation.sites.graph, propagation.solver
    points, converged = [], True
    for nodes in product(*(zip(*hermegauss(n), strict=True) for n in GRID_POINTS)):
        z, weights = np.array(nodes).T
        offset = root @ z
        coordinates = centre.hyperparameters.coordinates + offset
        if (coordinates < LOWEST).any() or (coordinates > HIGHEST).any():
            continue
        sweep, settled = _move(propagation, centre, offset, response if z.any() else None)
        hyper = sweep.hyperparameters
        log_weight = sweep.log_evidence(solver) + hyper.log_density()
        log_weight += np.log(weights).sum() + z @ z / 2
        variance = solver.centred(sweep.variance)
        if not z.any():
            central_variance = variance
        values = hyper.spread, hyper.slant, hyper.lapse
        points.append((log_weight, settled, values, graph.centre(sweep.mean), variance))

    log_weight, settled, values, means, variances = map(np.array, zip(*points, strict=True))
    weight = np.exp(log_weight - log_weight.max())
    weight /= weight.sum()
    mean, variance = weight @ means, weight @ variances
    apart = means - mean
    third = weight @ (apart**3 + 3 * apart * (variances - variance))
    ratio = variance / np.maximum(central_variance, 1e-300)
    return _Average(
        weight @ values,
        mean,
        ratio,
        apart.T * np.sqrt(weight),
        third,
        bool(weight @ settled > 0.95),
    )


def _beyond_gaussian(centre: Sweep, variance: Floats) -> tuple[Floats, Floats]:
    """By case, a factor for the variance and a third cumulant, which the Gaussian sites miss.

    Each site's tilted distribution differs from the Gaussian in its third cumulant, and in its
    variance if its precision was floored. Its two cases inherit the difference in proportion to
    their regression on the pair (Opper, Paquet and Winther, 2013).
    """
    sites, hyper, graph = centre.sites, centre.hyperparameters, centre.sites.graph
    cavity, bend = centre.cavity_variance, centre.tilted[2]
    twist = (sites.tilt(centre.cavity_mean + NUDGE, cavity, hyper.lapse)[2] - bend) / NUDGE
    excess = cavity * (1 + cavity * bend) - centre.pair_variance[sites.pair]
    second = np.bincount(sites.pair, sites.count * excess)
    third = np.bincount(sites.pair, sites.count * sites.sign * cavity * cavity * cavity * twist)
    on_first = (0.5 + graph.difference(variance) / (2 * centre.pair_variance)).clip(0, 1)
    on_second = on_first - 1
    first_squared, second_squared = on_first * on_first, on_second * on_second
    second = graph.total(second * first_squared, second * second_squared)
    third = graph.total(third * first_squared * on_first, third * second_squared * on_second)

    nudged = hyper.tilt(centre.evidence_precision, centre.evidence_pull + NUDGE)
    third += (
        (nudged[1] - centre.tilted_prior[1])
        / NUDGE
        * np.minimum(variance / centre.variance, 1) ** 3
    )
    return (1 + second / np.maximum(variance, 1e-300)).clip(1, 3), third
