"""Simulation-based calibration, and the coverage of 95% intervals, for the sampled models."""

import warnings

import numpy as np
from scipy.special import expit, logit
from scipy.stats import chisquare

import panelscale as ps
from panelscale.fits.draws import pool_chains
from panelscale.grades.model.building import Form
from panelscale.grades.posterior import sample_grades
from panelscale.simulation.truth import draw_severity

RANKED_DRAWS = 99


def draw_from_prior(cases, raters, levels, repeats, random, model="robust"):
    """A truth from the pooled prior, written straight from its definition, and grades from it."""

    def effects(mean, sd, *shape):
        spread = abs(random.normal(0, 0.5))
        return random.normal(mean, sd, shape) + spread * random.normal(size=(raters, *shape))

    slope = np.exp(effects(0.5, 1))
    gaps = np.exp(effects(np.log(3 / (levels - 1)), 1, levels - 2))
    steps = np.column_stack([np.zeros(raters), gaps.cumsum(axis=1)])
    threshold = steps - steps.mean(axis=1, keepdims=True) + effects(0, 1.5)[:, None]
    severity, correlation, robust = random.normal(size=cases), random.beta(1, 2), model == "robust"
    ambiguity_sd, slip = robust * abs(random.normal(0, 0.5)), robust * random.beta(1, 99)
    ambiguity = random.lognormal(0, ambiguity_sd, cases)
    own = expit(logit(correlation) + robust * random.normal(0, abs(random.normal(0, 1.5)), raters))

    case, rater, reading = np.indices((cases, raters, 2)).reshape(3, -1)
    shared = random.normal(size=(cases, raters))[case, rater]
    noise = own[rater] ** 0.5 * shared + (1 - own[rater]) ** 0.5 * random.normal(size=len(case))
    seen = severity[case] + noise * ambiguity[case] / slope[rater]
    grade = (seen[:, None] > threshold[rater]).sum(axis=1)
    grade = np.where(
        random.random(len(case)) < slip, random.integers(levels, size=len(case)), grade
    )
    scale = ps.Scale(tuple(map(str, range(levels))))
    grades = ps.Grades.build("q", scale, case.astype(str), rater.astype(str), grade, reading + 1)
    truth = {"severity": severity, "slope": slope, "threshold": threshold}
    if robust:
        truth |= {"ambiguity": ambiguity, "ambiguity_sd": ambiguity_sd, "slip": slip}
    if repeats:
        truth |= {"repeat_correlation": correlation, "rater_correlation": own}
    return grades.select((grades.reading == 1) | (grades.case < repeats)), truth


def rank_truth(draws, truth):
    """Where the first of each kind of quantity falls among nearly independent draws."""
    ranks = {}
    for name, value in truth.items():
        pooled = pool_chains(draws[name])
        spaced = pooled[np.linspace(0, len(pooled) - 1, RANKED_DRAWS).astype(int)]
        ranks[name] = (spaced.reshape(RANKED_DRAWS, -1)[:, 0] < np.ravel(value)[0]).sum()
    return ranks


def rank_for_grades(seed, raters, repeats, model="robust"):
    grades, truth = draw_from_prior(14, raters, 3, repeats, np.random.default_rng(seed), model)
    return rank_truth(sample_grades(grades, Form(model), 1, 150, 400, seed)[0], truth)


def rank_for_joint(seed):
    random = np.random.default_rng(seed)
    grades, truth = draw_from_prior(12, 3, 3, 0, random)
    spread, lapse = random.rayleigh(3), random.beta(1.5, 20)
    left, right = random.permuted(np.tile(np.arange(12), (40, 1)), axis=1)[:, :2].T
    lead = spread * (truth["severity"][left] - truth["severity"][right])
    won = random.random(40) < lapse / 2 + (1 - lapse) * expit(lead)
    if np.ptp(grades.grade) == 0:
        # Leaving a study out for what its data are does not disturb the ranks.
        return rank_for_joint(seed + 10**6)
    pairs = ps.Comparisons.build("q", left.astype(str), right.astype(str), won, sided=False)
    with warnings.catch_warnings(action="ignore"):
        fit = ps.fit_joint(grades, pairs, chains=1, warmup=150, draws=400, seed=seed)
    return rank_truth(fit.draws, truth | {"spread": np.array(spread), "lapse": np.array(lapse)})


def uniformity(ranks):
    """For each quantity, the p value of a test that its ranks fill ten bins evenly."""
    return {
        name: chisquare(np.bincount([each[name] // 10 for each in ranks], minlength=10)).pvalue
        for name in ranks[0]
    }


def covered(table, truth):
    return ((table["low"] <= truth) & (truth <= table["high"])).mean()


def grade_coverage(cases, raters, studies, **design):
    """The share of true severities, slopes and thresholds within their 95% intervals."""
    shares = []
    for seed in range(studies):
        grades, truth = ps.simulate_grades(cases, raters, seed=seed, **design)
        draws = sample_grades(grades, Form(), 2, 200, 500, seed)[0]
        known = {"severity": truth.severity, "slope": truth.raters["slope"]}
        row = []
        for name, values in (known | {"threshold": truth.threshold}).items():
            low, high = np.quantile(pool_chains(draws[name]), [0.025, 0.975], axis=0)
            row.append(covered({"low": low, "high": high}, np.asarray(values)))
        shares.append(row)
    return dict(zip(["severity", "slope", "threshold"], np.mean(shares, axis=0), strict=True))


def joint_study(seed, cases=120, shape="normal", correlation=1.0, graders=3, per_case=12):
    """Grades of one trait, comparisons of another with that correlation, and the first trait."""
    random = np.random.default_rng(seed)
    graded, other = (draw_severity(cases, shape, random) for _ in range(2))
    compared = correlation * graded + np.sqrt(1 - correlation**2) * other
    grades, truth = ps.simulate_grades(graded, graders, 5, seed=random)
    pairs, _ = ps.simulate_comparisons(2 * compared, 4, per_case, lapses=0.03, seed=random)
    return grades, pairs, truth.severity


def joint_accuracy(studies, **design):
    """Coverage, each fit's RMS error of centred severities, and how often a mismatch is claimed."""
    rows = []
    for seed in range(studies):
        grades, pairs, truth = joint_study(seed, **design)
        with warnings.catch_warnings(action="ignore"):
            fit = ps.fit_joint(grades, pairs, chains=2, warmup=200, draws=500, seed=seed)
        estimates = fit.severity["severity"], fit.graded.mean, fit.compared.mean
        errors = [np.std(estimate - truth) for estimate in estimates]
        rows.append([covered(fit.severity, truth), *errors, fit.sameness.different])
    names = "coverage", "joint", "grades", "comparisons", "warned"
    return dict(zip(names, np.mean(rows, axis=0), strict=True))
