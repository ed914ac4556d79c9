"""Each sample of an awkward file, from the command to the files that it writes."""

import html
import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from types import SimpleNamespace

import pandas as pd
import pytest

from panelscale.cli.app import main

pytestmark = pytest.mark.usefixtures("blank_figures", "short_chains")


@pytest.fixture(scope="module")
def run(reference_data, tmp_path_factory):
    @cache
    def analyze(name, *options):
        out = tmp_path_factory.mktemp("run") / "results"
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as errors:
            status = main(
                ["analyze", str(reference_data / "inputs" / name), "--out", str(out), *options]
            )
        result = SimpleNamespace(
            status=status, out=out, printed=printed.getvalue(), errors=errors.getvalue()
        )
        if out.exists():
            result.report = html.unescape((out / "report.html").read_text(encoding="utf-8"))
            result.summary = json.loads((out / "summary.json").read_bytes())
            (result.question,) = result.summary["questions"].values()
        for path in out.glob("*.csv"):
            table = pd.read_csv(
                path, dtype={"case": str, "rater": str}, keep_default_na=False, na_values=[""]
            )
            setattr(result, path.stem, table.set_index(table.columns[1]))
        return result

    return analyze


def test_clean_grades(run):
    result = run("grades_clean.csv")
    assert result.status == 0
    assert list(result.severity.index) == [f"00{n}" for n in range(1, 9)]
    assert set(result.raters.index) == {"Møller", "Ahlbäck", "NA"}


@pytest.mark.parametrize(
    "name",
    [
        "grades_excel_danish.csv",
        "grades_raters_in_rows.txt",
        "grades_words.csv",
        "grades_with_mean_column.xlsx",
    ],
)
def test_other_forms_of_the_grades_give_the_same_severities(run, name):
    result = run(name)
    assert result.severity.severity.to_dict() == run("grades_clean.csv").severity.severity.to_dict()
    assert "3 raters" in result.printed
    assert all(note in result.report and note in result.printed for note in result.summary["notes"])


def test_ten_is_above_nine(run):
    result = run("grades_ten_points.csv")
    assert result.question["scale"][-2:] == ["9", "10"]
    assert result.severity["rank"].to_dict() == run("grades_clean.csv").severity["rank"].to_dict()


def test_an_unused_grade_stays_in_the_scale(run):
    result = run("grades_unused_grade.csv")
    assert "p_2" in result.severity
    agreed = result.agreement.value["percent"]
    assert result.agreement.value["brennan_prediger"] == pytest.approx((agreed - 1 / 5) / (4 / 5))


def test_missing_grades(run):
    result = run("grades_missing.csv")
    assert result.question["judgements"] == 14
    assert result.severity.loc["5", "flags"] == "not graded"
    assert pd.isna(result.severity.severity["5"])


def test_raters_who_all_give_one_grade(run):
    result = run("grades_all_agree.csv")
    assert result.status == 0
    assert result.agreement.value["percent"] == 1
    assert "only one grade" in result.agreement.note["cohen_kappa"]
    assert "Kappa is undefined" in result.report
    assert "cannot be ranked" in result.report
    assert not hasattr(result, "severity")


def test_one_dominant_grade(run):
    result = run("grades_one_dominant.csv")
    values = result.agreement.value[["percent", "cohen_kappa", "gwet_ac1"]]
    assert values.round(3).tolist() == [0.9, -0.053, 0.890]
    assert re.search("One grade dominates.*0.89 .*−0.053", result.report, re.DOTALL)


def test_words_of_unknown_order(run):
    result = run("grades_unknown_order.csv")
    assert result.status == 0
    assert "cohen_kappa" in result.agreement.index
    assert "alpha_ordinal" not in result.agreement.index
    assert not hasattr(result, "severity")
    assert "--scale" in result.report
    assert "--scale" in result.errors


@pytest.mark.parametrize(
    ("arguments", "patterns"),
    [
        (["grades_between.csv"], [r"row \d", "2-3", "--scale"]),
        (["grades_typo.csv"], [r"row \d", "33", "--scale"]),
        (["pairs_bad_row.csv"], ["row 4", "row 5"]),
        (["pairs_ambiguous_ids.csv"], ["--choice"]),
        (["pairs_chain.csv", "--method", "mle"], ["e never won", "a never lost"]),
    ],
)
def test_files_that_must_stop(run, arguments, patterns):
    result = run(*arguments)
    assert result.status == 2
    assert all(re.search(pattern, result.errors) for pattern in patterns), result.errors
    assert not result.out.exists()


@pytest.mark.parametrize(
    "name", ["pairs_winner_loser.csv", "pairs_chosen_id.csv", "pairs_matrix.csv"]
)
def test_other_forms_of_the_pairs_give_the_same_severities(run, name):
    result, clean = run(name), run("pairs_clean.csv")
    assert result.severity.severity.to_dict() == pytest.approx(
        clean.severity.severity.to_dict(), abs=1e-6
    )
    assert not hasattr(result, "raters") or result.raters["flags"].isna().all()


def test_a_chain_is_ranked_with_wide_intervals(run):
    table = run("pairs_chain.csv").severity
    assert table["rank"].to_dict() == {"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}
    assert (table.high - table.low).between(2, 50).all()


@pytest.mark.parametrize(
    ("name", "half"), [("pairs_two_cases.csv", 0.4236), ("pairs_ties.csv", 0.2027)]
)
def test_maximum_likelihood_for_two_cases(run, name, half):
    assert sorted(run(name, "--method", "mle").severity.severity.round(4)) == [-half, half]


def test_uneven_counts_converge(run):
    result = run("pairs_uneven_counts.csv")
    assert result.status == 0
    assert result.summary["converged"]


def test_unconnected_groups_are_ranked_apart(run):
    result = run("pairs_two_groups.csv")
    assert result.severity["rank"].to_dict() == {"a": 1, "b": 2, "x": 1, "y": 1, "z": 1}
    assert result.severity["group"].to_dict() == {"a": 2, "b": 2, "x": 1, "y": 1, "z": 1}
    assert "never compared with each other" in result.report


def test_the_saved_layout_reads_the_file_again(run):
    first = run("grades_unknown_order.csv")
    again = run("grades_unknown_order.csv", "--layout", str(first.out / "layout.toml"))
    assert again.agreement.equals(first.agreement)
    assert (again.out / "layout.toml").read_text() == (first.out / "layout.toml").read_text()


def test_measurements_get_the_correlations_of_an_outside_tool(run, reference_data):
    result = run("../data/measurements/blood_pressure.csv")
    assert (result.status, result.question["kind"]) == (0, "measurements")
    assert not hasattr(result, "severity")
    assert "How large must a change be to be real?" in result.report
    reference = reference_data / "data/measurements/blood_pressure.reference.json"
    expected = pd.DataFrame(json.loads(reference.read_text())["icc_first_readings"])
    found = result.agreement.loc[expected.pop("coefficient"), list(expected)]
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)
