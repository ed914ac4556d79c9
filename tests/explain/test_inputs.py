import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from panelscale import (
    Comparisons,
    Grades,
    InputError,
    Scale,
    explain_severity,
    fit_comparisons,
    fit_grades,
)
from panelscale.data import Dataset
from panelscale.explain.dataset import explain_dataset
from panelscale.explain.outcome import answered_by_rule, choose_outcome, why_unexplained
from panelscale.simulation import simulate_comparisons, simulate_grades
from tests.explain.studies import Design, simulate_study

both_methods = pytest.mark.parametrize("method", ["corrected", "paper"])


@pytest.fixture(scope="module")
def fit():
    return fit_comparisons(simulate_comparisons(40)[0])


@pytest.fixture
def table(fit):
    noise = np.random.default_rng(5).standard_normal((40, 3))
    return pd.DataFrame(noise, fit.estimate.index, ["a", "b", "c"]).assign(
        a=fit.estimate + noise[:, 0]
    )


@both_methods
def test_collinear_features_are_named(fit, table, method):
    table["sum"] = table["a"] + 2 * table["b"]
    table.loc["c1", "sum"] = np.nan
    with pytest.raises(InputError, match="'a', 'b' and 'sum' are collinear"):
        explain_severity(fit, table, method)


@both_methods
def test_more_features_than_cases(fit, method):
    wide = pd.DataFrame(np.random.default_rng(0).random((40, 45)), fit.estimate.index)
    with pytest.raises(
        InputError, match=r"more features .* need at least 48 cases, and there are 40"
    ):
        explain_severity(fit, wide, method)


@pytest.mark.parametrize(("method", "used"), [("corrected", 40), ("paper", 35)])
def test_gaps_are_counted(fit, table, method, used):
    why = explain_severity(fit, {"a": table["a"], "b": table["b"].iloc[5:]}, method)
    assert why.summary["missing"] == {"a": 0, "b": 5}
    assert f"missing for b (5). The model uses {used} of 40 cases" in repr(why)
    json.dumps(why.summary, allow_nan=False)


def test_useless_columns_keep_a_row_that_says_why(fit, table):
    coins = fit_comparisons(simulate_comparisons(3000, per_case=10, slope=0)[0])
    features = {"a": table["a"], "site": table["a"] * 0, "id": table["a"].map("x{}".format)}
    rows = explain_severity(fit, features | {"few": table["b"][:3], "coins": coins}).coefficients
    assert list(rows["selected"]) == [True, False, False, False, False]
    assert rows["estimate"].count() == 1
    for note, cause in zip(rows["note"][1:], ["same", "different", "only 3", "noise"], strict=True):
        assert cause in note


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"x": pd.Series([1.0, 2.0, 3.0])}, "not known for any of these cases.*such as c1 and c2"),
        ({"x": pd.Series([1, 2], ["c1", "c1"])}, "several values for case c1"),
        ({"x": {"c1": 1, "c2": 2, "c3": "3 mm"}}, "'3 mm' for case c3"),
        ({"x": {"c1": 1, "c2": np.inf}}, "'inf' for case c2"),
        ({"x": np.zeros(40)}, "a fit or a Series by case"),
        (["x"], "by name"),
        ({}, "no features were given"),
    ],
)
def test_bad_features_are_named(fit, features, message):
    with pytest.raises(InputError, match=message):
        explain_severity(fit, features)


def test_every_way_to_write_yes_and_no_gives_one_answer(fit, table):
    sign = table["a"] > 0
    words = sign.map({True: "Yes", False: "no "})
    forms = [sign, sign.astype(int), sign.astype("boolean"), words, sign[::-1], sign.to_dict()]
    tables = [explain_severity(fit, {"sign": form}).coefficients for form in forms]
    assert tables[0]["estimate"]["sign"] > 0
    assert all(table.equals(tables[0]) for table in tables)


def test_a_feature_that_is_the_outcome_explains_it_all(table):
    why = explain_severity(table["a"], table)
    assert why.coefficients["estimate"]["a"] == pytest.approx(1)
    assert why.summary["selected"] == ["a"]
    assert why.summary["true_r2"] == pytest.approx(1)


@both_methods
@pytest.mark.parametrize("seed", range(4))
def test_resamples_may_lack_a_rare_grade(method, seed):
    pairs, truth = simulate_comparisons(16, seed=seed)
    rank = truth.severity.rank()
    grade = pd.cut(rank, [0, 1, 3, 9, 15, 16], labels=list("01234"))
    why = explain_severity(fit_comparisons(pairs), {"grade": grade, "rare": rank == 7}, method)
    assert why.selection["stability"]["grade"] > 0.8
    assert why.models["held_out_r2"]["selected features"] < why.models["adjusted_r2"].min()


def test_unconnected_groups_are_not_put_on_one_scale(fit, table):
    rows = fit.comparisons.to_frame()
    left, right = [*rows["left"], "x1", "x2"], [*rows["right"], "x2", "x3"]
    split = fit_comparisons(Comparisons.build("q", left, right, [*fit.comparisons.score, 1, 1]))
    why = explain_severity(split, {"a": table["a"].reindex(split.estimate.index, fill_value=99)})
    assert why.summary["cases"] == 40
    assert "The 3 cases that no judgements link" in repr(why)


def test_an_outside_measure_is_correlated_and_enters_no_model(fit, table):
    why = explain_severity(fit, table[["b"]], outside={"score": table["a"]})
    row, pearson = why.variables.loc["score"], stats.pearsonr(table["a"], fit.estimate)
    assert list(why.coefficients.index) == ["b"]
    assert row["spearman"] == pytest.approx(stats.spearmanr(table["a"], fit.estimate).statistic)
    assert (row["pearson_low"], row["pearson_high"]) == pytest.approx(pearson.confidence_interval())


def answers(question, labels, by_rater):
    """Each rater's answers for cases c1, c2…, as places in the scale."""
    raters, cases = np.indices(np.shape(by_rater)).reshape(2, -1)
    names = [f"c{case + 1}" for case in cases]
    return Grades.build(question, Scale(labels), names, raters, np.ravel(by_rater))


def settled(fit, grades, cases=None, **options):
    dataset = Dataset("study", {grades.question: grades}, {"severity": fit.comparisons}, cases)
    why = explain_dataset(dataset, {"severity": fit}, "severity", **options)
    return why.features[0].values.dropna().tolist()


def test_two_raters_combine_by_any_and_more_by_majority(fit):
    votes = [[0, 0, 1, 1, 0], [0, 1, 0, 1, 0], [0, 0, 1, 1, 0]]
    two, three = (answers("sign", ("no", "yes"), votes[:count]) for count in [2, 3])
    assert settled(fit, two) == [0, 1, 1, 1, 0]
    assert settled(fit, three) == [0, 0, 1, 1, 0]
    assert settled(fit, three, resolve={"sign": "any"}) == [0, 1, 1, 1, 0]


def test_a_signs_error_is_allowed_for_unless_an_option_defines_the_sign():
    ranked, features, _ = simulate_study(Design(200, errors=(0.1, 0.1), compared=()), 0)
    dataset = Dataset("study", {"sign": features["sign"]}, {"severity": ranked.comparisons})
    for resolve, corrected in ({}, True), ({"sign": "any"}, False):
        why = explain_dataset(dataset, {"severity": ranked}, "severity", resolve=resolve)
        assert (why.variables["reliability"]["sign"] < 0.9) == corrected
        assert ("sometimes disagreed on sign" in repr(why)) == corrected


def test_a_consensus_settles_disagreements(fit):
    grades = answers("KL", ("0", "1", "2"), [[0, 0, 1, 2, 2, 1, 1], [0, 2, 2, 2, 2, 1, 0]])
    agreed = pd.Categorical(["1", "1"], grades.scale.labels, ordered=True)
    cases = pd.DataFrame({"KL": agreed}, ["c2", "c3"])
    assert settled(fit, grades, cases) == [0, 1, 1, 2, 2, 1]
    signs = answers("sign", ("no", "yes"), [[0, 0, 1, 1, 0], [0, 1, 0, 1, 0]])
    cases = pd.DataFrame({"sign": pd.array([False, True], "boolean")}, ["c2", "c3"])
    assert settled(fit, signs, cases) == [0, 0, 1, 1, 0]


def test_graded_questions_explain_a_graded_outcome_by_their_fits():
    overall, truth = simulate_grades(60, 3)
    part, _ = simulate_grades(truth.severity, 3, question="part", seed=1)
    dataset = Dataset("study", {"severity": overall, "part": part})
    fits = {name: fit_grades(grades) for name, grades in dataset.grades.items()}
    why = explain_dataset(dataset, fits, "severity")
    assert why.coefficients["low"]["part"] < 1 < why.coefficients["high"]["part"]
    assert list(why.models.index) == ["part"]
    assert why.roc is None


def test_the_outcome_is_chosen_only_where_it_is_plain(fit):
    pairs, sign = fit.comparisons, {"sign": simulate_grades(grades=2)[0]}
    assert choose_outcome(Dataset("study", sign, {"worse": pairs})) == "worse"
    assert choose_outcome(Dataset("study", {}, {"JSW": pairs, "Severity": pairs})) == "Severity"
    unclear = Dataset("study", sign, {"JSW": pairs, "ALG": pairs})
    assert choose_outcome(unclear) is None
    assert "--outcome" in why_unexplained(unclear)
    assert answered_by_rule(unclear, "JSW") == {"sign"}
    assert answered_by_rule(unclear, "sign") == answered_by_rule(unclear, None) == set()
    with pytest.raises(InputError, match="not one of JSW, ALG and sign"):
        choose_outcome(unclear, "pain")


def test_the_side_of_the_body_is_no_feature(fit):
    cases = pd.DataFrame({"Side": "left"}, fit.estimate.index)
    cases.iloc[::2] = "right"
    dataset = Dataset("knees", comparisons={"severity": fit.comparisons}, cases=cases)
    assert explain_dataset(dataset, {"severity": fit}, "severity") is None
    assert why_unexplained(dataset) == ""
