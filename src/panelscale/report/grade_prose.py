"""The Methods and Results on a table of grades, as a journal would print them."""

from collections.abc import Iterator

from panelscale.data.wording import count_of
from panelscale.fits.flags import SURE
from panelscale.grades.flags import ANOMALOUS, IN_DOUBT, ONE_GRADE, RANDOM, REVERSED
from panelscale.grades.result import GradeResults
from panelscale.report.cells import percent, show_estimate

PRIMARY = "the reliability of the cases' severities"
CITATIONS = (
    "Baldwin P, Bernstein J, Wainer H. Hip psychometrics. Statistics in Medicine "
    "2009;28:2277–2292.",
    "Samejima F. Estimation of latent ability using a response pattern of graded scores. "
    "Psychometrika Monograph Supplement 17, 1969.",
    "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C. Rank-normalization, folding, and "
    "localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis "
    "2021;16:667–718.",
)
_PRIORS = {
    "pooled": "Raters' slopes and thresholds were partly pooled by a hierarchical prior, and the "
    "panel's cut-points between grades were the medians of their thresholds, weighted by cases "
    "times squared slope.",
    "paper": "The prior was that of Baldwin et al. (2009), with cutoffs bounded at 10 to make the "
    "posterior proper. Cut-points were the crossings of the mean tracelines, or the weighted "
    "median thresholds where those did not cross in order.",
}
_REPEATS = {
    "shared": "Repeated showings of a case shared one severity, with correlated errors within a "
    "rater.",
    "separate": "Each showing of a repeated case was treated as a case of its own.",
}


def methods(results: GradeResults) -> str:
    fit = results.fit
    sentences = {
        "Grades were analysed with a Bayesian graded response model with a probit link (Samejima "
        "1969; Baldwin et al. 2009), in which each case has a standard normal severity and each "
        "rater a slope and ordered thresholds.": True,
        "Each case also had its own ambiguity, a log-normal factor on the raters' errors, and a "
        "small share of grades could be slips, given at random.": fit.form.robust,
        _PRIORS[fit.prior]: True,
        _REPEATS[fit.repeats]: results.raters["repeats"].any(),
        "Reliability is the share of the variance of the severities that is not error.": True,
        f"The treatment line was grade {results.line} or higher.": results.line,
        "The effect of merging grades was found by scoring simulated cases, graded by raters drawn "
        "from the fitted panel.": len(fit.grades.scale) > 2,
        "The posterior was sampled by Hamiltonian Monte Carlo and checked by rank-normalised R-hat "
        "and effective sample sizes (Vehtari et al. 2021).": True,
        "Fit was checked by comparing agreement, unanimity, near and far misses and the agreement "
        "of pairs of raters with posterior predictive replicates.": True,
        "Estimates from this model have central 95% credible intervals (CrI).": True,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def results_text(results: GradeResults) -> str:
    checks = results.fit.diagnostics
    sampler = (
        f"In {checks.chains} chains of {checks.draws:,} draws, the largest R-hat was "
        f"{checks.max_rhat:.3f}."
    )
    return " ".join(
        [*_cases(results), *_raters(results), *_line(results), *results.fit.notes, sampler]
    )


def _cases(results: GradeResults) -> Iterator[str]:
    flags, graded = results.case_flags, len(results.certainty)
    what = "side of the treatment line" if results.line else "panel's grade"
    yield (
        "In the graded response model, the severities from the whole panel had a reliability of "
        f"{results.fit.reliability:.2f}, and the {what} was at least {SURE:.0%} certain for "
        f"{graded - flags[IN_DOUBT].sum():,} of {count_of(graded, 'case')}."
    )
    if anomalous := flags[ANOMALOUS].sum():
        yield f"The grades of {count_of(anomalous, 'case')} were unusually scattered."


def _raters(results: GradeResults) -> Iterator[str]:
    raters, flags = results.raters, results.fit.rater_flags
    if flags[REVERSED].mean() >= 0.5:
        return
    odd = flags[[REVERSED, RANDOM, ONE_GRADE]].any(axis=1)
    usual = raters if odd.all() else raters[~odd]
    bounded = usual["consistency_is_lower_bound"]
    some = usual if bounded.all() else usual[~bounded]
    ranked = some.sort_values("consistency").filter(regex="^consistency(_low|_high)?$")
    least, most = (
        f"{percent(row['consistency'])} (95% CrI {row['consistency_low']:.0%} to "
        f"{row['consistency_high']:.0%})"
        for _, row in ranked.iloc[[0, -1]].iterrows()
    )
    chance = "chance of giving a case the same grade twice"
    subject = f"Without repeats, only a lower bound is known for a rater's {chance}; it"
    subject = subject if bounded.all() else f"A rater's {chance}"
    among = f"{count_of(len(some), 'rater')} of {len(raters):,}"
    whom = f", in {among}" * (len(some) < len(raters))
    if len(some) > 2:
        typical = percent(some["consistency"].median())
        yield f"{subject} had a median of {typical}{whom}, and ranged from {least} to {most}."
    else:
        yield f"{subject} was {' and '.join(dict.fromkeys([least, most]))}{whom}."
    columns = ["harshness", "harshness_low", "harshness_high"]
    most, least = (show_estimate(raters.loc[n, columns], "CrI") for n in results.furthest_apart)
    yield f"Harshness, in grades above the average rater, ranged from {least} to {most}."


def _line(results: GradeResults) -> Iterator[str]:
    if results.decision:
        share, low, high = results.decision.changed[["expected", "low", "high"]]
        yield (
            f"Of single grades, {share:.0%} (95% CrI {low:.0%} to {high:.0%}) fell on the other "
            "side of the line from the panel's view of the case."
        )
    if results.merging:
        at, table = results.merging
        size = min(3, len(table))
        panel = table.loc[size]
        yield (
            f"Merging the grades into two, below {at} and from {at} up, would change the error of "
            f"a severity from {count_of(size, 'rater')} from {panel['error']:.2f} to "
            f"{panel['error_merged']:.2f} standard deviations, and the share of cases put on the "
            f"wrong side of that division from {panel['wrong_side']:.1%} to "
            f"{panel['wrong_side_merged']:.1%}."
        )
