from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import panelscale as ps
from benchmarks.calibration import grade_coverage, rank_for_grades, uniformity
from panelscale.grades import likelihood, posterior
from panelscale.grades.marginal_model import build_marginal_model, marginal_density
from panelscale.grades.model import build_model, graded_density
from panelscale.grades.posterior import sample_posterior
from tests.densities import assert_gradient_matches_differences, moments, quantities


@pytest.mark.parametrize("prior", ["pooled", "paper"])
@pytest.mark.parametrize("design", [{"grades": 2}, {"grades": 5, "repeats": 0.4, "per_case": 3}])
@pytest.mark.parametrize(
    ("build", "density"), [(build_model, graded_density), (build_marginal_model, marginal_density)]
)
def test_gradients(prior, design, build, density):
    grades, _ = ps.simulate_grades(12, 4, **design)
    assert_gradient_matches_differences(build(grades, prior), density)


def log_likelihood(grades, severity, slope, cuts):
    gradient, raters = np.zeros(len(severity)), np.vstack([slope, cuts.T]).copy()
    arrays = likelihood.arrange(grades)
    value, _ = likelihood.log_likelihood(
        arrays, severity, 0, 0.3, raters, gradient, 0 * raters, True
    )
    return value, gradient


def test_the_likelihood_equals_its_formula():
    grades, truth = ps.simulate_grades(30, 5, per_case=3)
    severity, slope = truth.severity.to_numpy().copy(), truth.raters["slope"].to_numpy()
    cuts = slope[:, None] * truth.threshold
    edges = np.pad(cuts, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))[grades.rater]
    chances = np.diff(ndtr(edges - (slope[grades.rater] * severity[grades.case])[:, None]))
    expected = np.log(chances[np.arange(len(grades)), grades.grade]).sum()
    assert log_likelihood(grades, severity, slope, cuts)[0] == pytest.approx(expected, rel=1e-7)


def test_a_wild_grade_has_a_finite_density_that_pulls_back():
    grades = ps.Grades.build("q", ps.Scale(("1", "2")), ["a"], ["A"], [0])
    value, gradient = log_likelihood(grades, np.array([50.0]), np.array([2.0]), np.zeros((1, 1)))
    assert value == pytest.approx(-5005.5, abs=0.1)
    assert gradient[0] == pytest.approx(-200, abs=0.1)


@pytest.mark.parametrize(
    ("name", "prior"),
    [(name, "pooled") for name in ("hip", "hip_as20", "carcinoma", "anaesthesia")]
    + [("hip_as20", "paper")],
)
def test_means_and_sds_agree_with_stan(reference_data, name, prior):
    folder = reference_data / "data/grades"
    grades = ps.read_grades(folder / f"{name}.csv")
    fit = ps.fit_grades(grades, prior, "separate" if name == "hip_as20" else "shared", draws=5000)
    cuts = range(1, len(grades.scale))
    names = [
        *(("severity", case) for case in fit.grades.cases),
        *(("log_slope", rater) for rater in grades.raters),
        *(("threshold", f"{rater}:{cut}") for rater in grades.raters for cut in cuts),
    ]
    draws = quantities(fit.draws)
    if "repeat_correlation" in fit.draws:
        names.append(("repeat_correlation", ""))
        draws = np.dstack([draws, fit.draws["repeat_correlation"]])
    file = folder / f"{name}{'.paper' * (prior == 'paper')}.stan.csv"
    stan = pd.read_csv(file, dtype={"name": str}, keep_default_na=False, index_col=[0, 1])
    assert len(stan) == len(names)
    stan = stan.loc[names]

    mean, sd, mean_error, sd_error = moments(draws)
    assert (abs(mean - stan["mean"]) < 4 * np.hypot(mean_error, stan["mcse"])).all()
    # The file has no error for an SD. It is that of a mean over √2, more with heavy tails.
    stans_error = stan["mcse"] * np.maximum(sd_error / mean_error, 0.5**0.5)
    assert (abs(sd - stan["sd"]) < 4 * np.hypot(sd_error, stans_error)).all()


def test_every_ordinal_reference_set_converges(reference_data):
    files = [
        file
        for file in (reference_data / "data/grades").glob("*.csv")
        if not file.name.endswith((".stan.csv", "_truth.csv", "fleiss.csv"))
    ] + [reference_data / "data/grades/shrout_fleiss.csv"]
    assert len(files) >= 10
    for file in files:
        assert sample_posterior(ps.read_grades(file)).diagnostics.converged, file.name


@pytest.mark.parametrize(
    ("cases", "raters", "design"),
    [
        (8, 2, {"grades": 2, "seed": 2}),
        (300, 2, {"grades": 5}),
        (30, 3, {"grades": 20}),
        (40, 6, {"slope": 12}),
        (30, 2, {"slope": 5000, "disparity": 0}),
        (60, 2, {"slope": 40, "disparity": 0}),
        (20, 3, {"repeats": 1, "repeat_correlation": 1}),
        (40, 6, {"lapses": 1.0}),
        (150, 60, {"per_case": 3}),
    ],
)
def test_awkward_designs_converge(cases, raters, design):
    assert sample_posterior(ps.simulate_grades(cases, raters, **design)[0]).diagnostics.converged


def test_the_papers_prior_says_when_the_data_cannot_hold_it():
    grades, _ = ps.simulate_grades(8, 2, 2, seed=2)
    with pytest.warns(ps.ConvergenceWarning):
        ps.fit_grades(grades, prior="paper", chains=2)


def test_integrating_severities_out_changes_no_result(monkeypatch):
    grades, _ = ps.simulate_grades(25, 4, repeats=0.3, slope=1.5)
    grades = replace(grades, cases=(*grades.cases, "unseen"))
    mean, sd, mean_error, sd_error = moments(quantities(sample_posterior(grades).draws))
    monkeypatch.setattr(posterior, "SMALL_PANEL", 0)
    full = moments(quantities(sample_posterior(grades).draws))
    assert (abs(mean - full[0]) < 4 * np.hypot(mean_error, full[2])).all()
    assert (abs(sd - full[1]) < 4 * np.hypot(sd_error, full[3])).all()


@pytest.mark.parametrize(("raters", "repeats"), [(5, 4), (2, 0)])
def test_truths_drawn_from_the_prior_rank_evenly(raters, repeats):
    ranks = [rank_for_grades(seed, raters, repeats) for seed in range(120)]
    assert min(uniformity(ranks).values()) > 0.001


def test_intervals_cover():
    assert 0.92 <= grade_coverage(40, 8, 60)["severity"] <= 0.98
