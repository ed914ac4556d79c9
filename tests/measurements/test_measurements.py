import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import panelscale as ps
from panelscale.data.readings import is_first_reading
from tests.measured import covered, measure

VARIANCES = ["variance_case", "variance_rater", "variance_interaction", "variance_error"]
# From lme4 2.0.6, fitted to `measure(seed, **design)`.
LME4 = [
    (1, {"cases": 30, "readings": 3, "kept": 0.7}, [19.550531, 0.1982532, 1.726039, 2.0142525]),
    (
        2,
        {"cases": 25, "raters": 5, "readings": 1, "kept": 0.8},
        [18.228377, 2.028822, np.nan, 2.710269],
    ),
    (3, {"cases": 6, "raters": 14, "kept": 0.7}, [13.1663633, 0.8612612, 0.9243673, 1.8883883]),
    (
        4,
        {"cases": 20, "raters": 3, "kept": 0.9, "variances": [9, 0, 0, 1]},
        [7.4387216, 0.059393, 0, 0.9863057],
    ),
]


def fit_table(table, **changes):
    table = np.asarray(table, float)
    case, rater = np.nonzero(~np.isnan(table))
    record = ps.Measurements.build("angle", case, rater, table[case, rater])
    return ps.fit_measurements(replace(record, **changes))


def failed(fit):
    return [check.name for check in fit.verdict.failed]


@pytest.mark.parametrize("name", ["blood_pressure", "visceral_fat"])
def test_real_measurements_equal_psych_lme4_and_the_t_test(name, reference_data):
    path = reference_data / "data/measurements" / f"{name}.csv"
    expected = json.loads(path.with_suffix(".reference.json").read_text())
    fit = ps.fit_measurements(ps.read_measurements(path))
    variances = [
        *map(
            expected["reml_variances_all_readings"].get, ["case", "rater", "case:rater", "Residual"]
        )
    ]
    assert fit.measurement["value"][VARIANCES].tolist() == pytest.approx(variances, rel=1e-5)
    iccs = pd.DataFrame(expected["icc_first_readings"]).set_index("coefficient")
    assert fit.agreement.loc[iccs.index, iccs.columns].values == pytest.approx(
        iccs.values, abs=1e-7
    )
    once = expected["bland_altman_first_readings"]
    found = fit.pair(*once["raters"]).filter(like="first_reading").tolist()
    assert found == pytest.approx([once["bias"], *once["bias_interval"], once["sd"]], abs=1e-7)


def test_limits_with_repeats_are_those_that_bland_and_altman_published(reference_data):
    record = ps.read_measurements(reference_data / "data/measurements/blood_pressure.csv")
    fit = ps.fit_measurements(record)
    found = fit.pair("J", "S")[["bias", "sd", "lower", "upper"]].tolist()
    assert found == pytest.approx([-15.62, 20.95, -56.68, 25.44], abs=0.005)
    # The two observers listened to the same beats.
    assert fit.limits["linked"].tolist() == [True, False, False]


@pytest.mark.parametrize(("seed", "design", "expected"), LME4)
@pytest.mark.parametrize("unit", [1, 1e-7])
def test_unbalanced_tables_equal_lme4_in_any_unit(seed, design, expected, unit):
    record, _ = measure(seed, **design)
    fit = ps.fit_measurements(replace(record, value=(record.value + 1e4) * unit))
    found = fit.measurement["value"][VARIANCES] / unit**2
    assert found.tolist() == pytest.approx(expected, rel=1e-4, nan_ok=True)


def test_an_incomplete_table_has_the_correlations_of_psych_with_wider_intervals():
    table = ps.fit_measurements(measure(2, **LME4[1][1])[0]).agreement
    psych = [0.789950, 0.793661, 0.870561, 0.949505, 0.950573, 0.971122]
    assert table["value"].tolist() == pytest.approx(psych, abs=2e-6)
    # psych counts the empty cells as if they were filled.
    assert 0.7 < table.at["icc_3_1", "low"] < 0.78583


def test_errors_follow_from_the_variances():
    value = ps.fit_measurements(measure(0)[0]).measurement["value"]
    assert value["sem_within"] ** 2 == pytest.approx(value["variance_error"])
    assert value["sem_between"] ** 2 == pytest.approx(value[VARIANCES[1:]].sum())
    assert value["sdc_within"] / value["sem_within"] == pytest.approx(2.772, abs=1e-3)
    assert value["sdc_between"] / value["sem_between"] == pytest.approx(2.772, abs=1e-3)


def test_errors_without_long_tails_get_the_exact_interval():
    rng = np.random.default_rng(0)
    first = rng.normal(50, 10, 30)
    values = np.append(first, first + rng.choice([-2, 2], 30))
    record = ps.Measurements.build(
        "angle", [*range(30)] * 2, ["A"] * 60, values, np.repeat([1, 2], 30)
    )
    fit = ps.fit_measurements(record)
    exact = np.sqrt(60 / np.array([30, *stats.chi2.ppf([0.975, 0.025], 30)]))
    assert fit.measurement.loc["sem_within"].tolist() == pytest.approx(exact, rel=1e-3)
    # One rater: the readings are compared instead.
    assert fit.measurement.loc[["variance_rater", "sem_between"]].isna().all(axis=None)
    assert fit.limits[["first", "second"]].values.tolist() == [["reading 1", "reading 2"]]
    assert fit.raters.at["A", "icc_within"] == fit.agreement.at["icc_2_1", "value"]


def test_intervals_cover_the_truth_with_several_cases_of_a_patient():
    studies = pd.DataFrame(covered(seed, cases=80, raters=3, per_patient=4) for seed in range(20))
    # Taking the cases as independent covers 80%. The standard error of the mean is about 0.02.
    assert studies.drop(columns="trusted").mean(axis=None) > 0.9


def test_copies_of_a_patients_case_add_nothing():
    table = np.random.default_rng(1).normal(size=(30, 3)) + np.arange(30)[:, None] / 5
    once = fit_table(table)
    copied = fit_table(table.repeat(4, axis=0), patients={str(c): str(c // 4) for c in range(120)})
    bias = ["bias_low", "bias_high"]
    assert copied.limits[bias].values == pytest.approx(once.limits[bias].values)
    widths = [np.ptp(f.agreement.loc["icc_3_1", ["low", "high"]]) for f in (once, copied)]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


@pytest.fixture
def sound():
    rng = np.random.default_rng(2)
    return rng.uniform(10, 90, (80, 1)), rng.normal(size=(80, 3))


def test_each_check_fails_for_its_own_fault(sound):
    size, noise = sound
    assert failed(fit_table(size + noise)) == []
    assert failed(fit_table(size * [1, 1, 1.04] + noise)) == ["drift"]
    assert failed(fit_table((size + noise)[:, [0, 1, 1]])) == ["independent"]
    assert failed(fit_table((size + noise)[:6])) == ["cases"]
    assert failed(fit_table((size + noise) * [1, 1, 0]))[0] == "idle"
    growing = fit_table(size * np.exp(0.05 * noise))
    assert failed(growing) == ["spread"]
    assert growing.relative.at["sem_between", "value"] == pytest.approx(0.05, rel=0.15)
    noise[7, 2] = 40
    assert fit_table(size + noise).strays[["case", "rater"]].values.tolist() == [["7", "2"]]


def test_a_noisier_rater_is_no_growing_bias():
    rng = np.random.default_rng(3)
    fit = fit_table(rng.normal(size=(500, 1)) + rng.normal(size=(500, 2)) * [0.1, 1])
    assert fit.pair()["slope_p"] < 1e-6
    assert failed(fit) == []


def test_raters_who_each_saw_one_case_get_the_one_way_analysis(sound):
    values = sum(sound)
    case = np.arange(values.size) // 3
    fit = ps.fit_measurements(ps.Measurements.build("angle", case, range(240), values.ravel()))
    one_way = ["icc_1_1", "icc_1_k"], ["value", "low", "high"]
    assert fit.agreement.loc[one_way].values == pytest.approx(
        fit_table(values).agreement.loc[one_way].values
    )
    assert (fit.recommended, len(fit.limits)) == ("icc_1_1", 0)
    assert b"There are none" in ps.analyze(fit.record).files()["report.html"]


def test_exact_agreement_has_no_error(sound):
    fit = fit_table(sound[0].repeat(2, axis=1))
    assert fit.measurement.at["sem_between", "value"] == 0
    assert fit.measurement.at["variance_case", "value"] == pytest.approx(
        sound[0].var(ddof=1), rel=1e-3
    )
    assert "ICC(2,1) is 1.00" in repr(ps.analyze(fit.record))


@pytest.mark.parametrize(
    ("table", "reason"),
    [([[1.5], [2.5], [4]], "more than once"), ([[2, 2], [2, 2]], "Every value")],
)
def test_what_cannot_be_analysed_says_why(table, reason):
    with pytest.raises(ps.InputError, match=reason):
        fit_table(table)


def test_decimals_and_long_scores_are_analysed_from_a_file(tmp_path):
    record, _ = measure(0, cases=20, raters=3)
    table = record.to_frame().rename(columns={"value": "grade"})
    scores = table[is_first_reading(record)].assign(question="pain")
    scores["grade"] = (4 * scores["grade"] - 150).round()
    pd.concat([table.round(1).assign(question="Cobb"), scores]).to_csv(
        tmp_path / "a.csv", index=False
    )
    analysis = ps.analyze(tmp_path / "a.csv")
    assert [q["kind"] for q in analysis.summary["questions"].values()] == ["measurements"] * 2
    assert "severity" not in analysis.tables
    assert [*analysis.tables["measurement"]] == ["question", "measure", "value", "low", "high"]
    assert [*analysis.tables["limits"]][:7] == [
        "question",
        "first",
        "second",
        "bias",
        "sd",
        "lower",
        "upper",
    ]
    page = analysis.save(tmp_path / "out").read_text("utf-8")
    assert "Nobody measured a case twice" in page

    axes = Figure().subplots()
    assert analysis["Cobb", "measurements"].plot_limits("0", "2", ax=axes) is axes.figure
    assert len(axes.collections[0].get_offsets()) == 40


@pytest.mark.parametrize(
    ("typed", "shown"), [(" deg", "°"), ("mmhg", " mmHg"), (" cm2", " cm²"), ("", "")]
)
def test_the_unit_in_the_cells_is_given_with_the_errors(typed, shown):
    table = measure(0, cases=20, raters=3)[0].to_frame().round(1)
    analysis = ps.analyze(table.assign(value=table["value"].astype(str) + typed))
    (part,) = (part for part in analysis.parts if part.analysis == "measurements")
    sem = part.results.measurement.at["sem_between", "value"]
    assert f"between raters was {sem:.1f}{shown} (95% CI" in part.chapter().results
    across = part.results.plot_raters().axes[0].get_xlabel()
    assert across == "Mean of the case" + f" ({shown.strip()})" * bool(shown)
