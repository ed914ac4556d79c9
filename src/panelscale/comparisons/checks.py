"""Can a fit to comparisons be trusted? Checks on what each judgement's held-out chance missed.

Replicates come from flipping the residuals' signs at random, which keeps the design as it is.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from panelscale.comparisons.bayes import fit_bayes
from panelscale.comparisons.graph import Graph, Places
from panelscale.comparisons.posterior import Posterior
from panelscale.data import Comparisons, Flags, Floats, Indices
from panelscale.errors import list_some
from panelscale.fits.reliability import reliability
from panelscale.fits.verdict import Check, Trust, Verdict, compare, require

REPLICATES, POWER_STEPS = 30, 25
# Larger studies are checked on this many judgements, those of as many cases as that allows.
MOST_JUDGEMENTS = 60_000
# What matters: a gap in the share of upsets; circles of this size in logits, or that stand to the
# differences in severity in this ratio; camps whose scales correlate this much less than fully.
UPSETS, CIRCLES, QUIRKS, CAMPS = 0.05, 0.6, 0.8, 0.3
LEAST_RELIABILITY, SMALLEST_CAMP = 0.3, 0.15
FEW_DECIDED = 10
NOT_CONVERGED = "The fit did not settle, so its severities and intervals may be wrong."
_EVERYTHING = "the severities, the ranks and the reliability"


def judge(pairs: Comparisons, posterior: Posterior, converged: bool) -> Verdict:
    """`posterior` is that of `bayes`, whatever the method."""
    graph, random = posterior.solver.graph, np.random.default_rng(0)
    checks = [
        require("converged", "The fit settled", converged and posterior.converged, NOT_CONVERGED),
        require(
            "linked",
            "All compared cases are on one scale",
            graph.group.max() <= 1,
            f"The cases form {graph.group.max():,} groups that were never compared.",
            "any difference between cases of different groups",
            "with care",
        ),
        require(
            "decided",
            f"At least {FEW_DECIDED} judgements chose a case",
            (decided := pairs.count[pairs.score != 0.5].sum()) >= FEW_DECIDED,
            f"Only {decided:,.0f} of the judgements chose a case, so little can be checked.",
            _EVERYTHING,
            "with care",
        ),
        *_upsets(pairs, posterior, random),
        _circles(pairs, posterior, random),
    ]
    if len(pairs.raters) > 1:
        checks.append(_camps(pairs, posterior, random))
    return Verdict(tuple(checks))


def _upsets(pairs: Comparisons, posterior: Posterior, random: np.random.Generator) -> list[Check]:
    """How often the favourite lost, among the closer and the more distant pairs."""
    chance, checks = posterior.held_out.chance, []
    risk, upset = np.minimum(chance, 1 - chance), (chance > 0.5) != (pairs.score == 1)
    # Leaving a judgement out tips an even pair against it, so such pairs have no favourite.
    usable = (pairs.score != 0.5) & ~pairs.adaptive & (risk < 0.45)
    for name, band in {"close": risk > 0.2, "distant": risk <= 0.2}.items():
        count, chances = pairs.count[usable & band], risk[usable & band]
        if (total := count.sum()) < 20:
            continue
        sd = np.sqrt(count @ (chances * (1 - chances))) / total
        checks.append(
            compare(
                f"upsets_{name}",
                f"Upsets between {name} cases",
                count @ upset[usable & band] / total,
                random.normal(count @ chances / total, sd, 1000),
                UPSETS,
                f"Between {name} cases the favourite lost {{observed:.0%}} of the time, where the "
                "model expects {expected:.0%}.",
                "the distances between cases, and the intervals",
            )
        )
    return checks


def _circles(pairs: Comparisons, posterior: Posterior, random: np.random.Generator) -> Check:
    """Circles leave a pattern of low rank in the residuals of case against case.

    Among a few cases, there are too few pairs for a pattern, and circles show as large quirks.
    """
    name, title = "circles", "Choices follow one order, and do not run in circles"
    fault = (
        "Choices run in circles, as when A beats B, B beats C and C beats A. The raters seem to "
        "weigh several things that no single scale can hold."
    )
    graph, mean = posterior.solver.graph, posterior.mean
    differences = np.sqrt(2 * np.mean(mean[graph.group > 0] ** 2 + posterior.own_variance.mean()))
    if posterior.quirk_sd > max(QUIRKS * differences, 1.0):
        return require(name, title, False, fault, _EVERYTHING)
    residual, information = _residuals(pairs, posterior)
    residual *= np.where(pairs.left < pairs.right, 1, -1)
    residual, information = (
        np.bincount(graph.row_pair, x).astype(float) for x in (residual, information)
    )
    # No one pair may count for more than its quirk allows.
    heeded = 1 / (1 + information * max(posterior.quirk_sd, 0.5) ** 2)
    kept = _first_cases(graph.second, graph.count.clip(max=1))
    first, second = graph.first[kept].astype(int), graph.second[kept].astype(int)
    rows, columns = np.r_[first, second], np.r_[second, first]
    residual, information = (residual * heeded)[kept], (information * heeded)[kept]
    # Scaled by its own noise, no case with a few upsets can make a pattern by itself.
    noise = np.bincount(rows, np.tile(residual**2 + information / 4, 2)) + 1e-9
    entries = residual / (noise[first] * noise[second]) ** 0.25
    entries *= np.sqrt(2 * noise.sum() * len(noise)) / max(2 * information.sum(), 1e-9)

    def leading(values: Floats) -> float:
        return _leading(csr_array((np.r_[values, -values], (rows, columns))), random)[0]

    replicates = [
        leading(entries * random.choice([-1, 1], len(entries))) for _ in range(REPLICATES)
    ]
    # A pattern of size c in noise of size e has the singular value c + e²/4c (Baik and others).
    edge = np.mean(replicates)
    matters = (CIRCLES - edge / 2) ** 2 / CIRCLES if edge < 2 * CIRCLES else 0.0
    return _in_excess(
        name, title, leading(entries), np.array(replicates), max(matters, 0.04 * edge), fault
    )


def _camps(pairs: Comparisons, posterior: Posterior, random: np.random.Generator) -> Check:
    """Camps leave a pattern of low rank in the residuals of rater by case.

    If it is beyond chance, the two camps that it points to are fitted apart.
    """
    name, title = "camps", "Raters share one scale, and do not fall into camps"
    kept = _first_cases(np.minimum(pairs.left, pairs.right), np.ones(len(pairs)))
    residual, information = (x[kept] for x in _residuals(pairs, posterior))
    places = np.tile(pairs.rater[kept], 2), np.r_[pairs.left[kept], pairs.right[kept]]
    by_rater = np.bincount(places[0], np.tile(information, 2), len(pairs.raters)).astype(float) + 1
    by_case = np.bincount(places[1], np.tile(information, 2)) + 1e-9

    def leading(values: Floats) -> tuple[float, Floats]:
        matrix = csr_array((np.r_[values, -values], places), (len(by_rater), len(by_case)))
        return _leading(diags_array(by_rater**-0.5) @ matrix @ diags_array(by_case**-0.5), random)

    observed, loading = leading(residual)
    flips = (random.choice([-1, 1], len(residual)) for _ in range(REPLICATES))
    replicates = np.array([leading(residual * flip)[0] for flip in flips])
    check = _in_excess(name, title, observed, replicates, 1e-9, "")
    passed = replace(check, trusted="yes", fault="", distrust="")
    if check.passed:
        return passed
    camp = _split(loading / np.sqrt(by_rater), by_rater)
    share = np.average(camp[pairs.rater], weights=pairs.count)
    correlation = _correlation(pairs, camp) if min(share, 1 - share) >= SMALLEST_CAMP else 1.0
    if correlation > 1 - CAMPS:
        return passed
    names, shown = np.array(pairs.raters, object), f"{correlation:z.2f}".replace("-", "−")
    fault = (
        f"The raters fall into camps: {list_some(names[camp])} order the cases differently from "
        f"{list_some(names[~camp])} (their scales correlate at {shown}). "
        "Analyse each camp by itself."
    )
    trusted: Trust = "no" if correlation < 1 - 2 * CAMPS else "with care"
    return Check(
        name,
        title,
        trusted,
        fault,
        _EVERYTHING,
        observed,
        check.expected,
        check.low,
        check.high,
        check.p,
    )


def _residuals(pairs: Comparisons, posterior: Posterior) -> tuple[Floats, Floats]:
    """By row, choices of left beyond those expected of a typical rater, and their variance."""
    margin, variance, *_ = posterior.held_out
    assert posterior.habits
    lead = margin + posterior.habits.side[pairs.rater]
    choice = replace(posterior.choice, threshold=posterior.habits.threshold[pairs.rater])
    chance = choice.left_if_decided(lead, variance + posterior.quirk_sd**2)
    count = pairs.count * (pairs.score != 0.5)
    return count * (pairs.score - chance), count * chance * (1 - chance)


def _first_cases(case: Indices | Places, count: Floats) -> Flags:
    return case <= np.bincount(case, count).cumsum().searchsorted(MOST_JUDGEMENTS)


def _leading(matrix: csr_array, random: np.random.Generator) -> tuple[float, Floats]:
    """The largest singular value and its left vector, by the power method."""
    vector, transposed, size = random.standard_normal(matrix.shape[0]), matrix.T, 0.0
    for _ in range(POWER_STEPS):
        vector = matrix @ (transposed @ vector)
        size = float(np.linalg.norm(vector))
        vector /= max(size, 1e-300)
    return size**0.5, vector


def _in_excess(
    name: str, title: str, observed: float, replicates: Floats, matters: float, fault: str
) -> Check:
    """Less of a pattern than chance makes is no fault."""
    matters = matters if observed > replicates.mean() else np.inf
    return compare(name, title, observed, replicates, matters, fault, _EVERYTHING)


def _split(values: Floats, weight: Floats) -> Flags:
    """The cut into two that leaves the least variance within."""
    order = np.argsort(values)
    below = weight[order].cumsum()[:-1]
    sums = (weight * (values - np.average(values, weights=weight)))[order].cumsum()[:-1]
    return values > values[order[np.argmax(sums**2 / (below * (weight.sum() - below)))]]


def _correlation(pairs: Comparisons, camp: Flags) -> float:
    """Of the camps' true scales, by Spearman's correction; 1 if a camp has hardly a scale."""
    parts = [pairs.select(camp[pairs.rater] == side) for side in (True, False)]
    fits = [fit_bayes(part, Graph.of(part)) for part in parts]
    both = (fits[0].solver.graph.group == 1) & (fits[1].solver.graph.group == 1)
    if both.sum() < 3:
        return 1.0
    one, other = (reliability(fit.mean[both], fit.reordering_variance[both]) for fit in fits)
    if not min(one, other) >= LEAST_RELIABILITY:
        return 1.0
    observed = np.corrcoef(fits[0].mean[both], fits[1].mean[both])[0, 1]
    return float(np.clip(observed / np.sqrt(one * other), -1, 1))
