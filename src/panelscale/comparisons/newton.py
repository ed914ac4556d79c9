"""`map` and `mle`: the mode by Newton's method, and the curvature there."""

import math
from functools import partial

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from panelscale.comparisons.graph import Graph, Places
from panelscale.comparisons.posterior import HeldOut, Posterior
from panelscale.comparisons.solvers import IterativeSolver, Solver, choose_solver, finish_variances
from panelscale.data import Comparisons, Floats
from panelscale.errors import InputError, list_some
from panelscale.families.choice import Choice, logistic
from panelscale.numerics.jit import kernel

# The shape of the Gamma prior on e^θ in BradleyTerryScalable, whose rate only shifts θ.
SHAPE = 1.1
START_PASSES, MOST_STEPS = 5, 500
# The most by which a severity may miss the mode.
ERROR = 5e-8
# Conjugate gradients that need more steps than this have met a thin design.
PATIENCE = 60


class Mode:
    """The maximum of loglik + (a − 1) Σ(θ − e^θ); with no `prior`, of the likelihood alone."""

    def __init__(self, graph: Graph, prior: bool) -> None:
        self.graph, self.strength = graph, (SHAPE - 1) * prior
        # Without a prior, one case in each component is held still.
        self._held = np.zeros(graph.cases)
        if not prior:
            self._held[np.unique(graph.component, return_index=True)[1]] = 1.0
        self.severity, self.converged = self._climb()

    def _derivatives(self, severity: Floats) -> tuple[Floats, Floats, Floats]:
        """The gradient, and the curvature as the pairs' weights and the cases' own precisions."""
        graph = self.graph
        surprise, weight = graph.difference(severity), np.empty(len(graph.first))
        _logistic(surprise, graph.wins, graph.count, weight)
        own = self.strength * np.exp(severity.clip(-25.0, 50.0))
        return graph.net(surprise) + (self.strength - own), weight, own + self._held

    def _start(self) -> Floats:
        """From afar, a pass of Newman's (2023) iteration gains as much as a Newton step does."""
        graph, worth = self.graph, np.ones(self.graph.cases)
        for _ in range(START_PASSES):
            worth /= worth.mean()
            worth = _renew_worth(graph.first, graph.second, graph.wins, graph.count, worth)
        return np.log(worth / worth.mean())

    def _climb(self) -> tuple[Floats, bool]:
        solver: Solver = IterativeSolver(self.graph)
        thin_design_ruled_out = False
        severity = self._start()
        gradient, weight, diagonal = self._derivatives(severity)
        for _ in range(MOST_STEPS):
            solver.factor(weight, diagonal)
            # What a step leaves is its solver's error, and about its own square. So solve no more
            # finely than that square, nor than the end calls for.
            guess = max(np.abs(gradient / solver.precision).max(), ERROR)
            tolerance = min(0.1, max(guess, ERROR / (4 * guess)))
            step = solver.solve(gradient, tolerance=tolerance)
            if not thin_design_ruled_out and getattr(solver, "steps", 0) > PATIENCE:
                solver, thin_design_ruled_out = choose_solver(self.graph), True
                continue
            size = np.abs(step).max()
            if size * (size + tolerance) < ERROR:
                return severity + step, True
            gradient, weight, diagonal = self._derivatives(severity + step)
            # The objective is concave: it has risen if it still rises, or if the step was short.
            while size > 0.5 and gradient @ step < 0:
                step, size = step / 2, size / 2
                gradient, weight, diagonal = self._derivatives(severity + step)
            severity = severity + step
        return severity, False

    def laplace(self, pairs: Comparisons) -> Posterior:
        """The normal approximation at the mode. A judgement is held out by one Newton step."""
        graph, solver = self.graph, choose_solver(self.graph)
        solver.factor(*self._derivatives(self.severity)[1:])
        solver, variance, pair_variance = finish_variances(solver, exact=not self.strength)
        margin = self.severity[pairs.left] - self.severity[pairs.right]
        surprise, weight = margin.copy(), np.empty(len(pairs))
        _logistic(surprise, pairs.score, np.ones(len(pairs)), weight)
        with_row = pair_variance[graph.row_pair]
        without_row = with_row / np.maximum(1 - weight * with_row, 0.01)
        mean, margin = graph.centre(self.severity), margin - without_row * surprise
        held_out = margin, without_row
        return Posterior(
            mean,
            variance,
            np.zeros((graph.cases, 0)),
            np.zeros(graph.cases),
            solver,
            variance,
            pair_variance,
            partial(HeldOut, *held_out, Choice().left_if_decided(margin), *held_out),
            spread=float(mean[graph.group > 0].std()),
            converged=self.converged,
        )


def require_mle(pairs: Comparisons, graph: Graph) -> None:
    """The likelihood has a maximum only if a chain of wins leads from every case to every other."""
    names = np.array(pairs.cases, object)
    remedy = "Use the method 'bayes', which always gives an estimate."
    if graph.group.max() > 1:
        raise InputError(
            f"There is no maximum likelihood estimate for '{pairs.question}': its cases form "
            f"{graph.group.max():,} groups that were never compared with each other. Outside the "
            f"largest: {list_some(names[graph.group > 1])}. {remedy}"
        )
    won, lost = graph.wins > 0, graph.wins < graph.count
    winner = np.concatenate([graph.first[won], graph.second[lost]])
    loser = np.concatenate([graph.second[won], graph.first[lost]])
    beat = coo_array((np.ones(len(winner)), (winner, loser)), shape=(graph.cases, graph.cases))
    circle = connected_components(beat, connection="strong")[1]
    compared = graph.group > 0
    outside = compared & (circle != np.bincount(circle[compared]).argmax())
    if (circle[compared] == circle[compared][0]).all():
        return
    never_won = compared & (np.bincount(winner, minlength=graph.cases) == 0)
    never_lost = compared & (np.bincount(loser, minlength=graph.cases) == 0)
    causes = {
        "never won": never_won,
        "never lost": never_lost,
        "only ever won, or only ever lost, against the main body of cases": outside
        & ~(never_won | never_lost),
    }
    told = "; ".join(f"{list_some(names[at])} {cause}" for cause, at in causes.items() if at.any())
    raise InputError(
        f"There is no maximum likelihood estimate for '{pairs.question}', because some severities "
        f"would be infinite: {told}. {remedy}"
    )


@kernel
def _renew_worth(
    first: Places, second: Places, wins: Floats, count: Floats, worth: Floats
) -> Floats:
    """A worth is e^θ. Each case gets the one at which its gradient under the prior would be 0."""
    sums = np.full((len(worth), 2), SHAPE - 1)
    for pair in range(len(wins)):
        a, b = first[pair], second[pair]
        share = 1 / (worth[a] + worth[b])
        won, lost = wins[pair] * share, (count[pair] - wins[pair]) * share
        sums[a, 0], sums[a, 1] = sums[a, 0] + won * worth[b], sums[a, 1] + lost
        sums[b, 0], sums[b, 1] = sums[b, 0] + lost * worth[a], sums[b, 1] + won
    renewed = np.empty(len(worth))
    for case in range(len(worth)):
        renewed[case] = sums[case, 0] / sums[case, 1]
    return renewed


@kernel
def _logistic(values: Floats, wins: Floats, count: Floats, weight: Floats) -> None:
    """Turn each pair's difference into its wins beyond those expected; fill in its information."""
    for pair in range(len(wins)):
        difference = values[pair]
        upset, density, _ = logistic(-abs(difference))
        favoured = count[pair] if difference > 0 else 0.0
        values[pair] = wins[pair] - favoured + math.copysign(count[pair] * upset, difference)
        weight[pair] = count[pair] * max(density, 1e-10)
