import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import binomtest

from panelscale import InputError, measure_agreement, read_grades
from panelscale.agreement import assess_agreement
from panelscale.data import Grades, Scale

REFERENCES = [
    *("breast_symmetry", "carcinoma", "essays", "fleiss", "gwet"),
    *("hip_as20", "krippendorff", "shrout_fleiss", "web"),
]
OUR_NAMES = {
    "pairwise_agreement": "percent",
    "gwet_ac2_quadratic": "gwet_ac2",
    "krippendorff_alpha_nominal": "alpha_nominal",
}


def grades_of(wide, levels=None, ordered=True, reading=1):
    """From cases by raters, with -1 for a missing grade."""
    wide = np.asarray(wide)
    case, rater = np.nonzero(wide >= 0)
    scale = Scale(tuple(map(str, range(levels or wide.max() + 1))), ordered)
    return Grades.build("q", scale, case, rater, wide[case, rater], reading)


def from_table(table):
    """Two raters' grades from their confusion table."""
    table = np.asarray(table)
    return grades_of(np.repeat(np.argwhere(table >= 0), table.ravel(), axis=0), len(table))


tables = arrays(
    np.int64, st.tuples(st.integers(1, 8), st.integers(1, 4)), elements=st.integers(-1, 3)
)


@pytest.mark.parametrize("name", REFERENCES)
def test_matches_the_r_packages_to_their_digits(reference_data, name):
    folder = reference_data / "data" / "grades"
    reference = json.loads((folder / f"{name}.reference.json").read_text(encoding="utf-8"))
    ours = measure_agreement(read_grades(folder / f"{name}.csv"), repeats="separate")
    for theirs, expected in reference["irrCAC"].items():
        row = ours.loc[OUR_NAMES.get(theirs, theirs)]
        assert [row.value, row.se] == pytest.approx([expected["value"], expected["se"]], abs=5.1e-6)
        assert [row.low, row.high] == pytest.approx(expected["ci95"], abs=5.1e-4)
    for coefficient, expected in (reference.get("psych", {}) | reference.get("irr", {})).items():
        row = ours.loc[coefficient]
        assert row.value == pytest.approx(expected["value"], abs=1e-12)
        if "ci95" in expected:
            assert [row.low, row.high] == pytest.approx(expected["ci95"], abs=1e-9)
    for coefficient, expected in reference["krippendorff"].items():
        assert ours.value[coefficient] == pytest.approx(expected, abs=1e-12)


def test_cohen_kappas_follow_their_textbook_definition():
    table = np.array([[20, 5, 1], [3, 14, 6], [0, 2, 9]])
    chance = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    apart = abs(np.subtract.outer(range(3), range(3)))
    ours = measure_agreement(from_table(table)).value
    for name, cost in {
        "cohen_kappa": apart > 0,
        "kappa_linear": apart,
        "kappa_quadratic": apart**2,
    }.items():
        assert ours[name] == pytest.approx(1 - (cost * table).sum() / (cost * chance).sum())


def test_a_dominant_grade_lowers_kappa_but_not_ac1():
    agreement = assess_agreement(from_table([[18, 1], [1, 0]]))
    values = agreement.coefficients.value[["percent", "cohen_kappa", "gwet_ac1"]]
    assert values.round(3).tolist() == [0.9, -0.053, 0.890]
    assert agreement.dominant == ("0", 0.95)
    for table in ([[9, 1], [1, 9]], [[0, 5], [0, 5]]):
        assert assess_agreement(from_table(table)).dominant is None


def test_weights_come_from_the_scale_and_not_from_the_grades_seen():
    wide = np.array([[0, 1], [1, 3], [3, 3], [0, 0]])
    credit = 1 - np.array([1, 2, 0, 0]) ** 2 / 9
    shares = np.array([3, 2, 0, 3]) / 8
    weights = 1 - np.subtract.outer(range(4), range(4)) ** 2 / 9
    chance = weights.sum() / 12 * shares @ (1 - shares)
    expected = (credit.mean() - chance) / (1 - chance)
    assert measure_agreement(grades_of(wide)).value["gwet_ac2"] == pytest.approx(expected)


def test_one_grade_for_everything_leaves_kappa_undefined_with_a_reason():
    ours = measure_agreement(grades_of(np.zeros((8, 2), int)))
    assert ours.value["percent"] == 1
    assert ours.low["percent"] == pytest.approx(0.631, abs=1e-3)  # Clopper–Pearson for 8 of 8
    assert ours.value.drop("percent").isna().all()
    assert "only one grade" in ours.note["cohen_kappa"]


def test_perfect_agreement_on_few_cases_is_not_certain():
    row = measure_agreement(grades_of([[0, 0], [1, 1], [0, 0], [1, 1]])).loc["cohen_kappa"]
    assert row.value == 1
    assert row.low < 0


def test_categories_get_no_coefficient_that_needs_an_order():
    names = measure_agreement(grades_of([[0, 1], [2, 2], [1, 1]], ordered=False)).index
    assert "fleiss_kappa" in names
    assert not names.str.contains("icc|ac2|ordinal|interval|kendall|linear|quadratic").any()


def test_between_raters_uses_each_raters_earliest_reading():
    rows = [
        ("1", "A", 0, 1),
        ("1", "A", 1, 2),
        ("1", "B", 0, 2),
        ("2", "A", 1, 1),
        ("2", "B", 1, 1),
    ]
    grades = Grades.build("q", Scale(("a", "b")), *map(list, zip(*rows, strict=True)))
    assert measure_agreement(grades).value["percent"] == 1
    assert measure_agreement(grades, "separate").value["percent"] == 0.5
    with pytest.raises(InputError, match="shared"):
        measure_agreement(grades, "mean")


def test_two_way_coefficients_say_which_cases_they_use():
    wide = np.array([[0, 1, 0], [2, 2, 1], [3, 3, 3], [1, 0, 1], [2, -1, 3]])
    ours, complete = measure_agreement(grades_of(wide)), measure_agreement(grades_of(wide[:4]))
    assert ours.value["icc_2_1"] == complete.value["icc_2_1"]
    assert "4 of 5 cases" in ours.note["icc_2_1"]
    wide[:3, 0] = -1
    assert np.isnan(measure_agreement(grades_of(wide)).value["icc_2_1"])


@pytest.mark.filterwarnings("error")
@given(tables)
def test_any_table_gives_a_value_within_its_interval_or_a_reason(wide):
    agreement = assess_agreement(grades_of(wide, 4), decision_at="2")
    for row in agreement.coefficients.itertuples():
        assert row.note or row.low - 1e-9 <= row.value <= row.high + 1e-9 <= 1 + 2e-9
        assert not np.isinf([row.value, row.se, row.low, row.high]).any()


@given(tables, st.randoms(use_true_random=False))
def test_renaming_cases_and_raters_changes_no_coefficient(wide, random):
    cases, raters = (random.sample(range(size), size) for size in wide.shape)
    renamed = measure_agreement(grades_of(wide[cases][:, raters], 4))
    pd.testing.assert_frame_equal(renamed, measure_agreement(grades_of(wide, 4)), atol=1e-7)


@given(arrays(np.int64, (6, 3), elements=st.integers(0, 2)), st.integers(0, 100))
def test_long_shuffled_and_wide_tables_agree(wide, seed):
    frame = pd.DataFrame(wide, columns=list("ABC")).assign(case=list("uvwxyz"))
    long = frame.melt("case", var_name="rater", value_name="grade").sample(
        frac=1, random_state=seed
    )
    results = [measure_agreement(read_grades(table, scale="0,1,2")) for table in (frame, long)]
    pd.testing.assert_frame_equal(*results, check_exact=True)


@pytest.mark.parametrize(("cases", "raters", "missing"), [(60, 2, 0.0), (60, 5, 0.05)])
def test_intervals_without_an_oracle_cover_the_truth(cases, raters, missing):
    rng = np.random.default_rng(raters)

    def study(size):
        seen = rng.normal(size=(size, 1)) + rng.normal(
            np.linspace(-0.2, 0.2, raters), 0.7, (size, raters)
        )
        wide = np.searchsorted([-1, 0, 0.8], seen)
        return measure_agreement(grades_of(np.where(rng.random(wide.shape) < missing, -1, wide), 4))

    names = [
        "kappa_linear",
        "kappa_quadratic",
        "alpha_ordinal",
        "alpha_interval",
        "icc_1_1",
        "kendall_w",
    ]
    truth, runs = study(50_000).value, 400
    covered = sum((s.low <= truth) & (truth <= s.high) for s in map(study, [cases] * runs)) / runs
    assert covered[names].to_numpy() == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / runs))


@pytest.mark.parametrize("name", ["alpha_ordinal", "kendall_w", "kappa_quadratic"])
def test_standard_errors_match_the_jackknife(name):
    rng = np.random.default_rng(1)
    wide = np.searchsorted([-1, 0.3, 1], rng.normal(size=(200, 1)) + rng.normal(0, 0.7, (200, 3)))
    left_out = [measure_agreement(grades_of(np.delete(wide, i, 0))).value[name] for i in range(200)]
    jackknife = np.sqrt(199 * np.var(left_out))
    assert measure_agreement(grades_of(wide)).se[name] == pytest.approx(jackknife, rel=0.05)


def test_each_pair_gets_what_it_would_get_alone():
    rng = np.random.default_rng(0)
    wide = np.clip(rng.integers(0, 4, (30, 1)) + rng.integers(-1, 2, (30, 4)), -1, 3)
    wide[:, 3] = wide[:, 2]
    pairs = assess_agreement(grades_of(wide)).pairs
    assert len(pairs) == 6
    for _, pair in pairs.iterrows():
        both = wide[:, [int(pair.rater), int(pair.other)]]
        both = both[(both >= 0).all(axis=1)]
        alone = measure_agreement(grades_of(both, 4))
        assert pair.n == len(both)
        exact = binomtest(int((both[:, 0] == both[:, 1]).sum()), len(both))
        assert pair[["percent", "percent_low", "percent_high"]].tolist() == pytest.approx(
            [exact.statistic, *exact.proportion_ci()]
        )
        for name in ("cohen_kappa", "kappa_quadratic"):
            expected = alone.loc[name, ["value", "low", "high"]].tolist()
            assert pair[[name, f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(expected)


def test_confusion_grades_and_the_treatment_line_for_two_raters():
    table = [[20, 5, 1], [3, 14, 6], [0, 2, 9]]
    agreement = assess_agreement(from_table(table), decision_at="2")
    assert agreement.confusion.to_numpy().tolist() == table
    assert agreement.by_grade.specific.tolist() == pytest.approx([40 / 49, 28 / 44, 18 / 27])
    merged = measure_agreement(from_table([[42, 7], [2, 9]]))
    assert agreement.decision.value["cohen_kappa"] == pytest.approx(merged.value["cohen_kappa"])
    assert agreement.decision.value["specific_over"] == pytest.approx(18 / 27)


def test_kappa_for_each_diagnosis_is_that_of_fleiss_1971(reference_data):
    by_grade = assess_agreement(read_grades(reference_data / "data/grades/fleiss.csv")).by_grade
    expected = {"Depression": 0.245, "Schizophrenia": 0.520, "Neurosis": 0.471, "Other": 0.566}
    assert by_grade.fleiss_kappa[list(expected)].round(3).to_dict() == expected


def test_hip_surgeons_repeat_35_of_60_grades(reference_data):
    agreement = assess_agreement(read_grades(reference_data / "data/grades/hip.csv"))
    assert agreement.within.n.tolist() == [5] * 12
    assert agreement.unchanged == pytest.approx(35 / 60)
    assert agreement.confusion.to_numpy().sum() == 15 * 12 * 11


@pytest.mark.parametrize(
    ("wide", "ordered", "expected"),
    [
        ([[0, 1], [2, 2]], True, "kappa_quadratic"),
        ([[0, 1], [1, 1]], True, "cohen_kappa"),
        ([[0, 1, 1], [2, 2, 1]], True, "alpha_ordinal"),
        ([[0, 1, 1], [2, 2, 1]], False, "fleiss_kappa"),
        ([[0, 1, 1], [2, 2, -1]], False, "alpha_nominal"),
    ],
)
def test_the_coefficient_to_quote_suits_the_design(wide, ordered, expected):
    assert assess_agreement(grades_of(wide, ordered=ordered)).recommended == expected


def test_a_table_must_be_read_first():
    with pytest.raises(InputError, match="read_grades"):
        measure_agreement("hip.csv")
