from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp, softmax

import panelscale as ps
from panelscale.categories.building import build_model
from panelscale.categories.shared_errors import discount
from panelscale.inference.transforms import positive
from tests.classified import classify, score
from tests.densities import assert_gradient_matches_differences, exact_density

pytestmark = pytest.mark.usefixtures("short_chains")
CODES = [f"31{group}{number}" for group in "AB" for number in (1, 2, 3)]
QUICK = {"chains": 1, "warmup": 150, "draws": 200}


def quickly(grades):
    with pytest.warns(ps.ConvergenceWarning):
        return ps.fit_categories(grades, **QUICK)


def failed(fit):
    return {check.name for check in fit.verdict.failed} - {"converged"}


def plain_density(grades, model, position):
    """The formulas of `families/categorical.py` and `categories/density.py`, and the Jacobian."""
    terms, size, raters = model.terms, len(grades.scale), len(grades.raters)
    values, tree, normal = terms.store.values, terms.tree, stats.norm.logpdf
    ends = np.cumsum([1, size, raters, size * raters, size * raters, 1, 1, 1])
    top, ease, precision, x, bias, pull, of_kin, hard, confusion = np.split(values[tree.x], ends)
    x, bias, sds = x.reshape(size, raters).T, bias.reshape(size, raters).T, values[tree.sd]
    first, second = np.triu_indices(size, 1)
    kin = first // 3 == second // 3
    prior = [
        normal(np.r_[top, pull, of_kin, hard], [2.5, 0.5, 0.5, -2.5], [1.5, 0.5, 1, 1.25]),
        stats.halfnorm.logpdf(sds, scale=[1, 0.7, 0.5, 1, 0.3]),
        normal(precision, top, sds[0]),
        normal(x, precision[:, None] + ease, sds[1]),
        normal(bias, 0, sds[2]),
        normal(confusion, of_kin * kin, sds[3]),
        normal(ease, 0, sds[4]),
    ]
    mass = np.exp(position[terms.log_mass])
    prior += [stats.dirichlet.logpdf(mass / mass.sum(), [1.5] * size)]
    prior += [stats.gamma.logpdf(mass.sum(), len(grades.cases) + 1.5 * size)]
    jacobian = np.log(mass).sum() - (size - 1) * np.log(mass.sum()) + np.log(tree.by_node[4]).sum()
    jacobian += sum(np.log(positive(z).jacobian) for z in position[tree.z_sd])

    scores = np.full((size, size), -np.inf)
    scores[first, second] = scores[second, first] = confusion
    lures = softmax(scores + pull * np.log(np.bincount(grades.grade) + 0.5), axis=1)
    prior += [-2 * np.log1p(((size - 1) * lures / (1 + np.exp(top + ease))[:, None]) ** 4)]
    by_case = np.tile(
        np.log(np.outer(expit([-hard, hard]), mass / mass.sum())), (len(grades.cases), 1, 1)
    )
    for i, j, k in zip(grades.case, grades.rater, grades.grade, strict=True):
        for state, power in enumerate([1, 0.25]):
            odds = np.exp(bias[j]) * (np.diag(1 + np.exp(x[j])) + (size - 1) * lures) ** power
            by_case[i, state] += np.log(odds[:, k] / odds.sum(axis=1))
    return logsumexp(by_case, axis=(1, 2)).sum() + sum(map(np.sum, prior)) + jacobian


def test_the_density_is_that_of_the_formulas():
    grades, _ = classify(0, 25, 11, CODES, right=0.85)
    grades = grades.select((grades.case + grades.rater) % 7 > 0)
    model, gaps = build_model(grades).sampled, []
    for noise in np.random.default_rng(0).normal(size=(3, len(model.start))):
        position = model.start + model.spread * noise
        gaps.append(exact_density(model, position) - plain_density(grades, model, position))
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize("labels", ["AB", CODES])
def test_gradients(labels):
    assert_gradient_matches_differences(build_model(classify(0, 15, 9, labels)[0]).sampled)


@pytest.mark.parametrize("kind", ["independent", "confusable", "misleading"])
def test_it_is_as_right_as_the_vote_and_claims_what_it_gets(kind):
    studies = (classify(seed, 100, 5, kind=kind) for seed in range(5))
    vote, right, claimed = np.mean([score(quickly(g), truth) for g, truth in studies], axis=0)
    # 500 cases give a standard error of 0.013.
    assert right > vote - 0.01
    assert claimed == pytest.approx(right, abs=0.04)


def test_look_alikes_do_not_swap_their_names():
    # Where nearly all errors go to one neighbour, "mostly wrong" fits as well as "mostly right".
    grades, truth = classify(1, 50, 4, CODES, "neighbours", right=0.68)
    fit = ps.fit_categories(grades)
    assert np.quantile(fit.posterior.summaries.accuracy.mean(axis=1), 0.025) > 0.5
    unanimous = fit.votes.max(axis=1) == 4
    assert (fit.categories["category"] == truth)[unanimous].all()
    assert fit.certainty[unanimous].mean() > 0.9


def test_a_rare_category_is_no_bin_for_the_hard_cases():
    grades, truth = classify(0, 200, 12, "ABCDEFGHI", "uneven")
    fit = quickly(grades)
    vote, right, _ = score(fit, truth)
    assert right > vote - 0.02
    assert (fit.prevalence["cases"] - pd.Series(truth).value_counts()).abs().max() <= 5


def test_arviz_gets_the_chance_of_each_answer_given_the_others_of_its_case():
    grades, _ = classify(0, 30, 4, "ABC")
    tree = quickly(grades).to_arviz()
    draw, given = tree["posterior"].to_dataset().sel(chain=0, draw=7), grades.grade.reshape(30, 4)
    scores = np.full((3, 3), -np.inf)
    scores[np.triu_indices(3, 1)] = scores.T[np.triu_indices(3, 1)] = draw["confusion"]
    lures = softmax(scores + float(draw["pull"]) * np.log(np.bincount(grades.grade) + 0.5), axis=1)
    odds = np.eye(3) * np.exp(draw["strength"].values)[..., None] + 2 * lures
    odds = np.hstack([odds, odds**0.25]) * np.exp(draw["bias"].values)[:, None]
    states = np.kron([1 - draw["hard"], draw["hard"]], draw["prevalence"].values)
    each = (odds / odds.sum(axis=2, keepdims=True))[np.arange(4), :, given]
    whole = each.prod(axis=1, keepdims=True) * states
    expected = np.log(whole.sum(axis=2) / (whole / each).sum(axis=2)).ravel()
    assert tree["log_likelihood"]["answer"].sel(chain=0, draw=7).values == pytest.approx(expected)
    # Two readings that are right 72% of the time, and else err at random, agree 56% of the time.
    again = tree["posterior_predictive"]["answer"] == tree["observed_data"]["answer"]
    assert float(again.mean()) == pytest.approx(0.56, abs=0.12)


def test_real_labels_beat_the_vote_and_need_the_allowance_for_shared_errors(reference_data):
    folder = reference_data / "data/categories"
    fit = quickly(ps.read_grades(folder / "birds.csv"))
    truth = pd.read_csv(folder / "birds_truth.csv", index_col="case")["truth"]
    vote, right, claimed = score(fit, truth[fit.chances.index].to_numpy())
    assert vote < 0.77 < 0.87 < right
    # 108 cases give a standard error of 0.03.
    assert claimed == pytest.approx(right, abs=0.09)
    assert fit.posterior.summaries.membership.max(axis=1).mean() > right + 0.07 > claimed


def test_a_discount_leaves_one_answer_alone_and_has_a_limit():
    lowered = discount(np.tile([0.9, 0.1], (3, 1)), np.array([1, 3, 30]), 0.5)
    assert lowered == pytest.approx(np.array([[0.9, 0.1], [0.75, 0.25], [0.72, 0.28]]))


def test_habits_confusions_and_a_hard_category_are_found():
    grades, truth = classify(1, 200, 6, "ABCD", right=0.88)
    luck, answer = np.random.default_rng(0).random((2, len(grades))), grades.grade.copy()
    answer[(truth[grades.case] == "C") & (luck[0] < 0.35)] = 3
    answer[(grades.rater == 0) & (luck[1] < 0.3)] = 0
    fit = ps.fit_categories(replace(grades, grade=answer))
    assert fit.converged
    assert fit.raters["favours"].tolist() == ["A", "", "", "", "", ""]
    assert fit.confused.index[0] == ("C", "D")
    right = pd.Series(np.array([*"ABCD"])[answer] == truth[grades.case])
    found = fit.confusion["chance"].unstack().to_numpy().diagonal()
    assert found == pytest.approx(right.groupby(truth[grades.case]).mean(), abs=0.06)
    assert fit.raters["accuracy"].values == pytest.approx(
        right.groupby(grades.rater).mean(), abs=0.04
    )


def test_each_check_fails_for_its_own_fault():
    grades, _ = classify(1, 100, 6, "ABCD", right=0.8)
    table, rng = grades.grade.reshape(100, 6), np.random.default_rng(0)

    def with_last(*columns):
        changed = np.column_stack([table[:, : 6 - len(columns)], *columns])
        return quickly(replace(grades, grade=changed.ravel()))

    assert failed(quickly(grades)) == set()
    assert failed(with_last(rng.integers(4, size=100))) == {"idle"}
    constant = with_last(np.zeros(100, int)).raters
    assert constant.at["5", "flags"] == "one grade only"
    assert constant["favours"].tolist() == ["", "", "", "", "", "A"]
    copied, without = with_last(table[:, 0]), quickly(grades.select(grades.rater < 5))
    assert (failed(copied), copied.copies) == ({"independent"}, [["0", "5"]])
    assert copied.certainty.mean() == pytest.approx(without.certainty.mean(), abs=0.01)
    assert "signal" in failed(with_last(*rng.integers(4, size=(6, 100))))
    # Two raters read every case in a way of their own.
    camp = np.where(rng.random((2, 100)) < 0.7, rng.integers(4, size=100), table[:, 4:].T)
    assert "pairs" in failed(with_last(*camp))
    misled, _ = classify(0, 100, 16, kind="misleading", right=0.6)
    assert "shared_errors" in failed(quickly(misled))


def test_raters_who_never_err_share_no_errors():
    assert "shared_errors" not in failed(quickly(classify(0, 40, 2, "ABC", right=0.9999)[0]))


def test_copies_of_a_patients_case_do_not_narrow_the_intervals():
    grades, _ = classify(2, 50, 5, "ABC")
    names = np.arange(200).repeat(5)
    four = ps.Grades.build(
        "type", grades.scale, names, np.tile(grades.rater, 4), np.tile(grades.grade, 4)
    )
    fits = quickly(four), quickly(replace(four, patients={str(c): str(c % 50) for c in range(200)}))
    narrow, wide = (
        (fit.raters["accuracy_high"] - fit.raters["accuracy_low"]).mean() for fit in fits
    )
    assert wide / narrow == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize(
    ("keep", "reason"),
    [(lambda g: g.rater == 0, "more than one rater"), (lambda g: g.grade == 0, "all the same")],
)
def test_what_cannot_be_fitted_says_why(keep, reason):
    grades, _ = classify(0)
    with pytest.raises(ps.InputError, match=reason):
        ps.fit_categories(grades.select(keep(grades)))


@pytest.mark.usefixtures("blank_figures")
def test_codes_are_reported_in_full_and_at_each_coarser_level(tmp_path):
    grades, _ = classify(4, 60, 4, CODES, "confusable")
    table = grades.to_frame()
    table.loc[table["case"] == "7", "grade"] = ""
    analysis = ps.analyze(table)
    (entry,), found = analysis.summary["questions"].values(), analysis.tables["categories"]
    assert (entry["kind"], entry["trusted"]) == ("categories", "yes")
    assert [*found] == ["question", "case", "category", *(f"p_{c}" for c in CODES), "n", "flags"]
    assert found.filter(like="p_").sum(axis=1).tolist() == pytest.approx([1] * 60)
    assert found.set_index("case").loc["7", ["n", "flags"]].tolist() == [0, "not graded"]

    coarse = ps.measure_agreement(
        ps.read_grades(table.assign(grade=table["grade"].str[:3]), "nominal")
    )
    levels = analysis.tables["agreement_levels"].set_index(["level", "coefficient"])["value"]
    assert levels["31A, 31B", "fleiss_kappa"] == pytest.approx(coarse.at["fleiss_kappa", "value"])
    first = analysis.tables["category_levels"].iloc[0]
    assert first["chance"] == pytest.approx(
        found.iloc[0].filter(like=f"p_{first['category']}").sum()
    )
    assert "Which categories are confused?" in analysis.save(tmp_path).read_text("utf-8")
