"""The sampler's density against the formulas, written out plainly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

import panelscale as ps
from panelscale.grades.model.building import Form, build_model
from panelscale.inference.sampler import sample
from tests.densities import (
    assert_gradient_matches_differences,
    exact_density,
    log_density,
    moments,
    somewhere,
)

FORMS = [Form(), Form("plain"), Form("plain", "paper")]


def in_teams(grades, teams):
    return grades.select((grades.case % teams == grades.rater % teams) | (grades.case == 0))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("design", [{"grades": 2}, {"grades": 5, "repeats": 0.4, "per_case": 3}])
def test_gradients(form, design):
    grades, _ = ps.simulate_grades(12, 5, **design)
    assert_gradient_matches_differences(build_model(grades, form).for_sampler())


def test_gradients_with_caseloads_and_copies():
    grades = in_teams(ps.simulate_grades(24, 6)[0], 3)
    model = build_model(grades, Form(), np.array([0, 1, 2, 0, 4, 5]))
    assert model.terms.caseloads.effects.active
    assert_gradient_matches_differences(model.for_sampler())


@pytest.mark.parametrize("form", FORMS[:2])
def test_gradients_with_cases_integrated_out(form):
    model = build_model(ps.simulate_grades(30, 2, repeats=0.2)[0], form)
    assert model.terms.patterns is not None
    # The nodes move with the slopes, which the gradient leaves out: it is the exact integral's.
    assert_gradient_matches_differences(model.for_sampler(), within=5e-3)


def without_grades(model):
    """The same priors and transforms."""
    terms = model.terms
    none = terms.predictor._replace(case=terms.predictor.case[:0], runs=terms.predictor.runs[:0])
    terms = terms._replace(
        predictor=none, impressions=terms.impressions._replace(impression=none.case)
    )
    if terms.patterns is not None:
        terms = terms._replace(patterns=terms.patterns._replace(counts=np.zeros(0)))
    return replace(model, terms=terms)


def likelihood_and_values(built):
    model = built.for_sampler()
    position = somewhere(model)
    likelihood = exact_density(model, position) - exact_density(without_grades(model), position)
    store = built.terms.store
    values = built.name(store.values[store.kept][None, None])
    return likelihood, {name: x[0, 0] for name, x in values.items()}, position


def chance(grade, threshold, slope, severity, ambiguity=1.0, slip=0.0, rho=0.0, impression=0.0):
    """P(Y ≤ r) = (1 − λ) Φ((a (τ_r − θ) / s − √ρ u) / √(1 − ρ)) + λ r / R: Baldwin and others
    (2009), equation 1, with an ambiguity s, slips λ and a testlet effect u."""
    edges = np.r_[-np.inf, threshold, np.inf]
    low, high = (
        ndtr((slope * (edge - severity) / ambiguity - rho**0.5 * impression) / (1 - rho) ** 0.5)
        for edge in edges[grade : grade + 2]
    )
    return (1 - slip) * (high - low) + slip / (len(edges) - 1)


@pytest.mark.parametrize("form", FORMS)
def test_the_likelihood_equals_its_formula(form):
    grades, _ = ps.simulate_grades(30, 5, per_case=3, repeats=0.3)
    built = build_model(grades, form)
    likelihood, values, position = likelihood_and_values(built)
    repeated = sorted(
        {*zip(grades.case[grades.reading > 1], grades.rater[grades.reading > 1], strict=True)}
    )
    impressions = dict(zip(repeated, position[built.terms.impressions.u], strict=True))
    chances = [
        chance(
            grade,
            values["threshold"][j],
            values["slope"][j],
            values["severity"][i],
            values["ambiguity"][i] if form.robust else 1.0,
            values.get("slip", 0.0),
            values["rater_correlation"][j] * ((i, j) in impressions),
            impressions.get((i, j), 0.0),
        )
        for i, j, grade in zip(grades.case, grades.rater, grades.grade, strict=True)
    ]
    assert likelihood == pytest.approx(np.log(chances).sum(), rel=1e-7)


def test_the_integrated_likelihood_equals_a_fine_sum():
    grades, _ = ps.simulate_grades(40, 2)
    likelihood, values, _ = likelihood_and_values(build_model(grades, Form()))
    severity, z = np.meshgrid(np.linspace(-7, 7, 701), np.linspace(-6, 6, 61))
    weights = np.exp(-(severity**2 + z**2) / 2)
    of_case = severity, np.exp(values["ambiguity_sd"] * z), values["slip"]
    expected = 0.0
    for given in grades.grade.reshape(-1, 2):
        each = zip(given, values["threshold"], values["slope"], strict=True)
        both = np.prod([chance(*rater, *of_case) for rater in each], axis=0)
        expected += np.log(np.average(both, weights=weights))
    assert likelihood == pytest.approx(expected, abs=2e-3)


def test_without_grades_the_draws_follow_the_prior():
    grades = in_teams(ps.simulate_grades(12, 4, repeats=0.5)[0], 2)
    built = build_model(grades, Form())
    assert built.terms.caseloads.effects.active
    draws = built.name(sample(without_grades(built.for_sampler()), draws=4000)[0])
    half_normal = stats.halfnorm(scale=0.5)
    expected = {
        "slip": stats.beta(1, 99),
        "repeat_correlation": stats.beta(1, 2),
        "caseload_sd": stats.halfnorm(scale=1.5),
        **dict.fromkeys(["ambiguity_sd", "log_slope_sd", "middle_sd", "log_gap_sd"], half_normal),
    }
    # Each of these is uniform, or has the mean square given.
    uniforms = np.dstack([prior.cdf(draws[name]) for name, prior in expected.items()])
    mean, sd, mean_error, sd_error = moments(uniforms)
    assert (abs(mean - 0.5) < 4 * mean_error).all()
    assert (abs(sd - 12**-0.5) < 4 * sd_error).all()
    squares = [
        (draws["severity"] ** 2).mean(axis=2),
        np.log(draws["ambiguity"][..., 0]) ** 2,
        (np.log(draws["slope"][..., 0]) - 0.5) ** 2,
        draws["threshold"][..., 0, :].mean(axis=2) ** 2,
        np.log(np.diff(draws["threshold"][..., 0, :2]))[..., 0] ** 2,
    ]
    mean, _, error, _ = moments(np.dstack(squares))
    assert (abs(mean - [1, 0.25, 1.25, 2.5, 1.25]) < 4 * error).all()


def test_a_wild_grade_has_a_finite_density_that_pulls_back():
    grades, _ = ps.simulate_grades(5, 5, 2)
    model = build_model(replace(grades, grade=0 * grades.grade), Form("plain")).for_sampler()
    position, gradient = model.start.copy(), np.zeros(len(model.start))
    position[0] = 50.0
    assert np.isfinite(log_density(model, position, gradient))
    slope = np.exp(model.terms.store.values[model.terms.inputs.log_slope])
    assert gradient[0] < -45 * (slope**2).sum()
