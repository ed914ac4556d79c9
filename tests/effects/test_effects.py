"""Effects in simulated studies whose truth is known."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.effects.design import gather_design
from panelscale.effects.gain import split_gain
from panelscale.effects.model import build_model, first_guess
from panelscale.effects.prior import build_prior
from panelscale.grades.panel import Panel
from panelscale.report.effects import chapter
from tests.densities import assert_gradient_matches_differences
from tests.effect_studies import SCALE, covered, described_panel, two_conditions, two_visits

pytestmark = pytest.mark.filterwarnings("ignore::panelscale.errors.ConvergenceWarning")
fit = partial(ps.fit_effects, chains=1, warmup=150, draws=300)


def design_of(dataset, adjust=()):
    return gather_design(dataset, "q", dataset.asked["q"], adjust)


def said(fitted):
    return " ".join(finding.answer for finding in chapter(fitted).findings)


@pytest.mark.parametrize("robust", [True, False])
@pytest.mark.parametrize("study", [two_conditions(0, 10, 3), two_visits(0, 4, 3)])
def test_gradients(study, robust):
    prior = build_prior(design := design_of(study[0]))
    model, _ = build_model(design, prior, first_guess(design, prior), robust)
    assert_gradient_matches_differences(model, within=1e-3)


def test_intervals_hold_the_true_effects():
    studies = [two_conditions(seed, 50, 5) for seed in range(5)]
    results = [covered(fit(data), truth) for data, truth in studies]
    studies = [described_panel(seed, 25, 8) for seed in range(5)]
    results += [covered(fit(data, adjust="age"), truth) for data, truth in studies]
    # 35 intervals at 95% miss more than five times in under 1% of runs.
    assert sum(not held for result in results for held in result.values()) <= 5


def test_effects_have_the_right_size_and_direction():
    dataset, truth = two_conditions(0, 250, 8, varied=0.0)
    table = fit(dataset).effects.set_index(["term", "on"])
    for key, value in truth.items():
        assert table["clear"][key]
        assert table["estimate"][key] == pytest.approx(value, abs=0.12)


@pytest.mark.parametrize(
    ("cause", "words", "study"),
    [
        ("precision", "because of their precision:", {"precision": 2.0}),
        ("likeness", "because of how alike", {"precision": 1.0, "bias": 0.7, "trained": 0.0}),
    ],
)
def test_a_gain_is_put_down_to_its_cause(cause, words, study):
    dataset = two_conditions(1, 200, harshness=0.0, varied=0.0, **study)[0]
    before, after = (
        ps.measure_agreement(grades)["value"]["fleiss_kappa"] for grades in dataset.grades.values()
    )
    gains = (fitted := fit(dataset)).gains.set_index("cause")
    assert gains["low"][cause] > gains["estimate"].drop(cause).abs().max()
    assert gains["estimate"].sum() == pytest.approx(after - before, abs=0.03)
    assert words in said(fitted)


def test_each_knee_is_followed_from_visit_to_visit():
    dataset, truth, change = two_visits(0, 40, 8)
    fitted = fit(dataset)
    table = fitted.changes.set_index("site").loc[change.index]
    assert all(covered(fitted, truth).values())
    assert change.between(table["low"], table["high"]).mean() > 0.85
    assert table["change"].corr(change) > 0.5
    assert fitted.patient_share[1] < 0.5 < fitted.patient_share[2]
    assert fitted.plot_changes().axes[0].get_ylabel().startswith("Change")


def test_cases_that_cannot_be_matched_give_the_patients_mean_change():
    dataset = two_visits(0, 10)[0]
    names = {case: f"x{place}" for place, case in enumerate(dataset.grades["q"].cases)}
    dataset = replace(
        dataset,
        grades={"q": replace(dataset.grades["q"], cases=tuple(names.values()))},
        patients={names[case]: own for case, own in dataset.patients.items()},
        visits={names[case]: own for case, own in dataset.visits.items()},
    )
    fitted = fit(dataset)
    mean = fitted.severity["severity"].groupby([dataset.patients, dataset.visits]).mean().unstack()
    assert fitted.changes["change"].tolist() == pytest.approx((mean["2"] - mean["1"]).tolist())


def test_columns_that_cannot_be_estimated_give_their_reason():
    dataset = described_panel(0, 10, 6)[0]
    raters = dataset.raters.assign(
        site="Leeds",
        name=list("abcdef"),
        phone=np.arange(6.0),
        grade=dataset.raters["group"].str.upper(),
        hand=["left", "Right", "right", "right", None, "right"],
    )
    design = design_of(replace(dataset, raters=raters))
    assert [fact.name for fact in design.reader_facts] == ["group", "hand", "years"]
    for words in "same for every", "6 values", "already say", "missing for 1 rater", "Only one":
        assert sum(words in note for note in design.notes) == 1


def test_a_difference_between_groups_is_not_hidden_by_their_years():
    dataset = described_panel(0, 40, 16)[0]
    years = 12 * (dataset.raters["group"] == "senior") + np.arange(16) // 2 % 2
    fitted, alone = (
        fit(replace(dataset, raters=dataset.raters[["group"]].assign(**columns)), draws=2000)
        for columns in ({"years": years}, {})
    )
    figures = ["estimate", "low", "high"]
    assert not fitted.effects["clear"].any()
    assert fitted.unadjusted.query("fact == 'group'")[figures].to_numpy() == pytest.approx(
        alone.effects[figures].to_numpy(), abs=0.1
    )
    assert "without that allowance raters" in said(fitted)


def test_numbered_centres_are_groups_and_a_raters_age_is_not_a_cases():
    dataset = described_panel(0, 10, 9)[0]
    raters = pd.DataFrame({"centre": [1.0, 2, 3] * 3, "age": range(30, 39)}, dataset.raters.index)
    design = design_of(replace(dataset, raters=raters), ["age"])
    terms = {term for fact in (*design.case_facts, *design.reader_facts) for term in fact.terms}
    assert terms == {"age", "centre=2", "centre=3", "rater's age"}


def test_poor_raters_who_catch_up_gain_in_precision_alone():
    thresholds = np.broadcast_to([-0.9, 0.0, 0.9], (1, 4, 3))
    uneven, even = (
        Panel(SCALE, tuple("abcd"), np.array([slopes]), thresholds, thresholds[:, 0])
        for slopes in ([0.5, 0.7, 3.0, 3.0], [3.0] * 4)
    )
    gain = split_gain(uneven, even, np.random.default_rng(0).normal(size=(1, 200)))
    assert gain.precision > 0.2
    assert gain.likeness == pytest.approx(0, abs=1e-9)


def test_conditions_with_different_cases_give_precision_but_not_harshness():
    dataset = two_conditions(0, 120, 5)[0]
    halves = {
        name: grades.select(grades.case % 2 == half)
        for half, (name, grades) in enumerate(dataset.grades.items())
    }
    fitted = fit(replace(dataset, grades=halves))
    assert fitted.effects["on"].tolist() == ["log_slope"]
    assert fitted.effects["low"][0] < np.log(2) < fitted.effects["high"][0]
    assert "cannot be told from worse cases" in said(fitted)


def test_arviz_gets_each_effect_and_a_likelihood_that_beats_guessing():
    fitted = fit(two_conditions(0, 20, 4)[0])
    tree = fitted.to_arviz(draws=50)
    assert tree["posterior"]["log_slope[condition=after]"].mean() == pytest.approx(
        fitted.effects["estimate"].iloc[-1]
    )
    assert np.log(1 / 4) + 0.3 < tree["log_likelihood"]["grade"].mean() < 0


def test_analyze_gives_the_effects_and_refuses_a_column_that_it_lacks():
    dataset = described_panel(0, 15, 6)[0]
    analysis = ps.analyze(dataset, adjust="age")
    table = analysis.tables["effects"]
    assert list(table.columns[:6]) == ["question", "term", "on", "estimate", "low", "high"]
    assert table.query("on == 'severity'")["term"].tolist() == ["age"]
    assert len(analysis["q", "effects"].plot_effects().axes) == 3
    with pytest.raises(ps.InputError, match=r"--adjust names 'weight'.* age"):
        ps.analyze(dataset, adjust="weight")
    with pytest.raises(ps.InputError, match="no effects to estimate"):
        ps.fit_effects(ps.load_example("hip"))
