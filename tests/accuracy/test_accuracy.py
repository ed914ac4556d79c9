import json

import numpy as np
import pytest
from scipy.stats import binomtest, mannwhitneyu, t

import panelscale as ps
from panelscale.report.accuracy import chapter
from tests.readers import CUTS, graded, look, record, study

RNG = np.random.default_rng(0)
SICK = np.arange(36) % 5 < 2
LOOKS = [look(1.4 * SICK - 0.6 + RNG.normal(0, 0.5, 36), np.full(4, s), RNG) for s in (1, 2, 3)]
GRADES = np.digitize(LOOKS, CUTS)
YES_NO = np.where(SICK, "yes", "no")


def means(data, **options):
    table = ps.measure_accuracy(data, **options).accuracy
    return table[table["rater"] == ""].set_index("measure")["value"]


def answer(data, **options):
    return " ".join(f.answer for f in chapter(ps.measure_accuracy(data, **options)).findings)


def auc(scores, sick):
    return mannwhitneyu(scores[sick], scores[~sick], axis=0).statistic / sick.sum() / (~sick).sum()


def test_aorta_equals_mrmcaov(reference_data):
    folder = reference_data / "data" / "designs"
    results = ps.measure_accuracy(ps.read_tables(folder / "aorta.csv"), decision_at=3)
    for name, theirs in json.loads((folder / "aorta.reference.json").read_text("utf-8")).items():
        of = f"measure == '{name.partition('_')[0]}'"
        ours = [
            *results.accuracy.query(f"{of} and rater == ''").to_dict("records"),
            *results.differences.query(of).to_dict("records"),
        ]
        for row, expected in zip(ours, theirs["conditions"] + theirs["differences"], strict=True):
            for key in expected.keys() - {"df", "between"}:
                assert row[key] == pytest.approx(expected[key], abs=5e-9)


def test_three_conditions_follow_the_analysis_of_variance():
    def aucs(keep):
        return np.array([auc(own[keep], SICK[keep]) for own in GRADES])

    whole = aucs(slice(None))
    left = np.array([aucs(np.arange(36) != case).ravel() for case in range(36)])
    covariance = 35 * np.cov(left.T, bias=True)
    condition, rater = np.divmod(np.arange(12), 4)
    other, same = rater[:, None] != rater, condition[:, None] == condition
    mixed = whole - whole.mean(axis=0) - whole.mean(axis=1, keepdims=True) + whole.mean()
    square = np.sum(mixed**2) / 6
    error = square + 4 * max(covariance[other & same].mean() - covariance[other & ~same].mean(), 0)
    data = study(*map(record, GRADES, ["q (a)", "q (b)", "q (c)"]), truth=YES_NO)
    ours = ps.measure_accuracy(data).differences.query("measure == 'auc'")
    assert ours["se"].tolist() == pytest.approx([np.sqrt(error / 2)] * 3)
    freedom = 6 * (error / square) ** 2
    assert ours["p"].to_numpy() == pytest.approx(2 * t.sf(abs(ours["value"] / ours["se"]), freedom))


def test_groups_have_the_covariances_of_their_own_raters():
    scores = np.hstack(GRADES[:2])
    whole = auc(scores, SICK)
    left = [auc(np.delete(scores, case, 0), np.delete(SICK, case)) for case in range(36)]
    covariance, own = 35 * np.cov(np.transpose(left), bias=True), np.arange(8) < 3
    np.fill_diagonal(covariance, np.nan)
    a, b, across = (
        np.nanmean(covariance[np.ix_(*s)]) for s in ((own, own), (~own, ~own), (own, ~own))
    )
    variance = whole[own].var(ddof=1) / 3 + whole[~own].var(ddof=1) / 5 + max(a + b - 2 * across, 0)
    results = ps.measure_accuracy(study(record(scores), groups="aaabbbbb", truth=YES_NO))
    assert results.differences.query("measure == 'auc'")["se"].item() == pytest.approx(
        variance**0.5
    )


def test_a_raters_error_leaves_out_whole_patients():
    patient = np.arange(36) // 3
    table = ps.measure_accuracy(study(record(GRADES[0]), truth=YES_NO, patients=patient)).accuracy
    left = [auc(GRADES[0][patient != p], SICK[patient != p]) for p in range(12)]
    ours = table.query("measure == 'auc' and rater != ''")
    assert ours["se"].to_numpy() == pytest.approx(np.sqrt(11 * np.var(left, axis=0)))


def test_a_raters_share_has_the_exact_interval():
    table = ps.measure_accuracy(study(record(GRADES[0]), truth=YES_NO), decision_at=3).accuracy
    ours = table.query("measure == 'sensitivity' and rater == '1'").iloc[0]
    exact = binomtest(np.sum(GRADES[0][SICK, 1] == 3), SICK.sum()).proportion_ci()
    assert [ours["low"], ours["high"]] == pytest.approx([*exact])


@pytest.mark.parametrize(
    "words",
    [
        ("0", "1"), ("No", "Y"), ("benign", "malignant"), ("no tear", "tear"), ("1", "2"),
        ("2", "1"), ("zoster", "abscess"), ("negative", "positive"), ("FALSE", "TRUE"),
        ("union", "non-union"), ("no surgery", "surgery"), ("not operated", "operated"),
    ],
)  # fmt: skip
def test_a_diagnosis_is_read_however_it_is_written(words):
    ours = means(study(record(GRADES[1]), truth=np.array(words)[1 * SICK]))
    assert ours["auc"] == pytest.approx(auc(GRADES[1], SICK).mean())
    assert ours["sensitivity"] == pytest.approx(np.mean(GRADES[1][SICK] >= 2))


@pytest.mark.parametrize(
    "labels",
    [("no", "yes"), ("0", "1"), ("normal", "abnormal"), ("intact", "torn"), ("united", "loose")],
)
@pytest.mark.parametrize("own_words", [True, False])
def test_two_answers_are_called_the_right_way_round(labels, own_words):
    called = LOOKS[1] > 0
    table = record(called, levels=2).to_frame().assign(grade=np.array(labels)[1 * called.ravel()])
    table["truth"] = (np.array(labels)[1 * SICK] if own_words else YES_NO).repeat(4)
    ours = means(ps.read_tables(table))
    assert ours["sensitivity"] == pytest.approx(called[SICK].mean())
    assert ours["specificity"] == pytest.approx(1 - called[~SICK].mean())


def test_several_words_may_affirm_or_deny():
    words = np.array([["normal", "malignant"], ["benign", "Positive"]])[np.arange(36) % 2, 1 * SICK]
    data = study(record(GRADES[1]), truth=words)
    assert means(data)["auc"] == pytest.approx(auc(GRADES[1], SICK).mean())
    assert "'benign' and 'normal' as negative" in answer(data)


def test_a_margin_in_degrees_is_not_held_against_a_correlation():
    sides = [record(LOOKS[n], f"q ({n})", levels=0) for n in (0, 1)]
    data = study(*sides, truth=LOOKS[2][:, 0].round(3))
    table = ps.measure_accuracy(data, margin=0.5).differences
    assert table.dropna(subset="first_non_inferior")["measure"].tolist() == ["absolute_error"]
    assert "first_non_inferior" not in ps.compare_agreement(data, margin=0.5).differences


def test_true_grades_and_categories():
    truth = np.minimum(GRADES[2][:, 0] + (np.arange(36) < 9), 4)
    assert truth.max() == 4  # which no rater gave
    ours = means(study(record(GRADES[1]), truth=truth), decision_at=2)
    assert ours["exact"] == pytest.approx(np.mean(GRADES[1] == truth[:, None]))
    assert ours["within_one"] == pytest.approx(np.mean(abs(GRADES[1] - truth[:, None]) <= 1))
    assert ours["auc"] == pytest.approx(auc(GRADES[1], truth >= 2).mean())
    assert "accuracy within one grade is" in answer(study(record(GRADES[1]), truth=truth))
    results = ps.measure_accuracy(study(record(GRADES[1], ordered=False), truth=truth))
    assert results.main == ("exact",)
    counts = results.tables["accuracy_confusion"]
    assert counts.query("truth == grade")["n"].sum() / counts["n"].sum() == pytest.approx(
        ours["exact"]
    )


def test_true_numbers():
    truth = LOOKS[2][:, 0].round(3)
    ours = means(study(record(LOOKS[0] + 1, levels=0), truth=truth))
    assert ours["bias"] == pytest.approx(np.mean(LOOKS[0] + 1 - truth[:, None]))
    assert ours["absolute_error"] == pytest.approx(np.mean(abs(LOOKS[0] + 1 - truth[:, None])))
    correlation = np.corrcoef(truth, GRADES[0].T)[0, 1:].mean()
    assert means(study(record(GRADES[0]), truth=truth)).to_dict() == pytest.approx(
        {"correlation": correlation}
    )


def test_measurements_may_fall_with_the_diagnosis_but_grades_may_not():
    data = study(record(-LOOKS[1], levels=0), truth=YES_NO)
    assert means(data)["auc"] == pytest.approx(auc(LOOKS[1], SICK).mean())
    assert means(data, decision_at=-0.2)["sensitivity"] == pytest.approx(
        np.mean(LOOKS[1][SICK] >= 0.2)
    )
    assert "worse than chance" in answer(study(graded(-LOOKS[1]), truth=YES_NO))


def test_the_truth_may_be_known_for_some_cases_only():
    known = np.arange(36) % 4 > 0
    data = study(
        record(GRADES[1]), truth=np.where(known, YES_NO, ["", "", "", "", "unknown", ""] * 6)
    )
    assert means(data)["auc"] == pytest.approx(auc(GRADES[1][known], SICK[known]).mean())
    assert "27 of 36 cases." in answer(data)
    assert "verified" not in answer(data)
    operated = np.where(GRADES[1].mean(axis=1) > 1, YES_NO, "")
    assert "verified" in answer(study(record(GRADES[1]), truth=operated))


@pytest.mark.parametrize(
    ("truth", "kept", "lost"),
    [("no", "specificity", "sensitivity"), ("1", "sensitivity", "specificity")],
)
def test_one_kind_of_case_gets_what_can_be_computed(truth, kept, lost):
    data = study(record(GRADES[0], "q (a)"), record(GRADES[1], "q (b)"), truth=[truth] * 36)
    assert kept in means(data)
    assert not {"auc", lost} & {*means(data).index}
    assert f"no {lost} and no AUC" in answer(data)


def test_one_positive_case_still_allows_a_test_of_specificity():
    data = study(record(GRADES[0], "q (a)"), record(GRADES[1], "q (b)"), truth=[1] + [0] * 35)
    said = chapter(ps.measure_accuracy(data)).findings[0].answer
    assert "Too few cases" in said
    assert "Specificity is" in said


def test_raters_who_gain_alike_by_chance_show_no_difference():
    def compared(seed):
        seen = SICK[:, None] + np.random.default_rng(seed).normal(size=(2, 36, 2))
        return ps.measure_accuracy(study(*map(graded, seen, ["q (a)", "q (b)"]), truth=YES_NO))

    results = next(
        own
        for own in map(compared, range(100))
        if own.contrasts[0].primary.eval("p < 0.05 < p_cases_only").item()
    )
    said = chapter(results).findings[0].answer
    assert said.startswith("No difference is shown.")
    assert "for these raters alone" in said


def test_a_truth_that_cannot_be_read_says_why():
    with pytest.raises(ps.InputError, match="Write it as the raters' own answers"):
        ps.measure_accuracy(study(record(GRADES[0]), truth=["ant", "bee", "cat"] * 12))
    with pytest.raises(ps.InputError, match="no reference standard"):
        ps.measure_accuracy(study(record(GRADES[0])))


def test_the_curves_enclose_the_auc():
    results = ps.measure_accuracy(study(record(GRADES[0]), truth=YES_NO))
    curves = results.tables["roc"].groupby("rater")
    areas = [np.trapezoid(own["sensitivity"], 1 - own["specificity"]) for _, own in curves]
    assert areas == pytest.approx(auc(GRADES[0], SICK))
