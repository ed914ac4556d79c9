import html
import json
import os
import re
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import panelscale as ps
from panelscale.analysis.options import Options
from panelscale.cli.app import main
from panelscale.data import Dataset
from panelscale.grades.result import GradeResults
from panelscale.simulation import simulate_comparisons, simulate_grades

SIGNS = ("cyst", "spur", "loose body", "effusion")


def report_text(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    return html.unescape(re.sub("<[^>]*>", "", page))


def figure_texts(folder):
    paths = sorted((folder / "figures").glob("*.svg"))
    assert paths
    return ["".join(ElementTree.parse(path).getroot().itertext()) for path in paths]


def graded(question="severity", grades=4, seed=0, **design):
    return simulate_grades(12, 3, grades, question=question, seed=seed, **design)[0]


@pytest.fixture(scope="module")
def mixed():
    """An outcome by pairs, a feature by pairs, four yes/no features and a grading system."""
    pairs, truth = simulate_comparisons(40, 3, 20)
    feature = simulate_comparisons(truth.severity, 2, 8, question="gap", seed=1)[0]
    spread = truth.severity / 2
    grades = [
        simulate_grades(spread, 2, 2 if name in SIGNS else 4, slope=1, question=name, seed=seed)[0]
        for seed, name in enumerate([*SIGNS, "K/L"])
    ]
    dataset = Dataset(
        "study",
        {g.question: g for g in grades},
        {"severity": pairs, "gap": feature},
        simulated=True,
    )
    return ps.analyze(dataset)


@pytest.fixture(scope="module")
def mixed_folder(mixed, tmp_path_factory):
    return mixed.save(tmp_path_factory.mktemp("mixed")).parent


def test_the_files_have_the_columns_that_scripts_rely_on(mixed_folder):
    def columns(name):
        return ",".join(pd.read_csv(mixed_folder / f"{name}.csv").columns)

    assert columns("severity").startswith("question,case,severity,sd,low,high,rank,n,flags,")
    assert ",grade,p_1,p_2,p_3,p_4" in columns("severity")
    assert re.fullmatch("question,rater,n,.*,flags,simulated", columns("raters"))
    assert columns("agreement").startswith("question,coefficient,value,se,low,high,note")
    assert columns("explanation").startswith("feature,estimate,low,high,standardised,selected")
    names = {path.name for path in (mixed_folder / "figures").iterdir()}
    assert {name[:-4] + ".svg" for name in names} | {name[:-4] + ".png" for name in names} == names


def test_figure_files_bear_the_numbers_of_the_report(mixed_folder):
    page = (mixed_folder / "report.html").read_text(encoding="utf-8")
    shown = [(int(n), name) for n, name in re.findall(r'alt="Figure (\d+): ([^"]*)', page)]
    assert [number for number, _ in shown] == list(range(1, len(shown) + 1))
    saved = sorted(path.stem for path in mixed_folder.glob("figures/*.png"))
    assert saved == [f"figure-{number:02}-{name.replace(' ', '-')}" for number, name in shown]


def test_the_findings_name_what_needs_attention_in_the_appendix(mixed):
    answer = " ".join(repr(mixed).split("need attention?")[1].split())
    assert re.search("Some cases are in doubt: K/L", answer)


def test_the_summary_is_strict_json_with_every_question(mixed_folder):
    summary = json.loads((mixed_folder / "summary.json").read_bytes(), parse_constant=pytest.fail)
    counts = {
        name: [entry[key] for key in ("kind", "cases", "raters")]
        for name, entry in summary["questions"].items()
    }
    assert counts == {
        "severity": ["comparisons", 40, 3],
        "gap": ["comparisons", 40, 2],
        **{name: ["grades", 40, 2] for name in (*SIGNS, "K/L")},
    }
    assert summary["questions"]["cyst"]["judgements"] == 80
    assert summary["options"]["seed"] == 0


def test_a_yes_no_predictor_gets_agreement_but_no_sampler(mixed):
    assert set(mixed.tables["severity"].question) == {"severity", "gap", "K/L"}
    assert set(mixed.tables["agreement"].question) == {*SIGNS, "K/L"}
    assert set(mixed["severity", "explanation"].coefficients.index) == {*SIGNS, "gap"}


def test_the_workbook_holds_the_tables(mixed, mixed_folder):
    sheets = pd.read_excel(mixed_folder / "results.xlsx", None, engine="openpyxl")
    assert list(sheets) == [*mixed.tables, "notes"]
    assert sheets["severity"].severity.tolist() == pytest.approx(
        mixed.tables["severity"].severity.tolist()
    )


def test_simulated_data_are_called_so_everywhere(mixed, mixed_folder):
    assert "data are simulated" in report_text(mixed_folder)
    assert "data are simulated" in repr(mixed)
    assert all("Simulated data" in text for text in figure_texts(mixed_folder))
    assert all((pd.read_csv(path).simulated == "yes").all() for path in mixed_folder.glob("*.csv"))
    assert mixed.summary["simulated"]


@pytest.mark.usefixtures("short_chains")
def test_a_fit_that_did_not_converge_says_so_everywhere(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(GradeResults, "converged", False)
    graded().to_frame().to_csv(tmp_path / "x.csv", index=False)
    out = tmp_path / "out"
    assert main(["analyze", str(tmp_path / "x.csv"), "--out", str(out)]) == 3
    assert "did not converge" in capsys.readouterr().err
    assert "did not converge" in report_text(out).split("Contents")[0]
    for name in ("severity", "raters", "cutpoints"):
        assert pd.read_csv(out / f"{name}.csv")["flags"].str.startswith("not converged").all()
    stamped = ["Not converged" in p.read_text("utf-8") for p in out.glob("figures/*-grades-*.svg")]
    assert set(stamped) == {True}
    assert (
        "did not converge"
        in pd.read_excel(out / "results.xlsx", "notes", engine="openpyxl").note[0]
    )
    assert json.loads((out / "summary.json").read_bytes())["questions"]["x"]["converged"] is False
    with pytest.warns(ps.ConvergenceWarning):
        ps.analyze(tmp_path / "x.csv")


@pytest.mark.usefixtures("short_chains")
def test_names_stay_text(tmp_path):
    cases = ["=1+1", "<b>x</b>", "$a_1$", "../up", "{=A1}", "<r>y</r>", r"$\frac$", "http://x.org"]
    raters, scale = ["<i>R</i>", "@home", "{{ 7*7 }}"], ["<u>", "$x$", "=2"]
    rows = [
        (question, case, rater, scale[min(2, (i + j) // 3)])
        for question in ("../../q", "<script>$q$")
        for i, case in enumerate(cases)
        for j, rater in enumerate(raters)
    ]
    frame = pd.DataFrame(rows, columns=["question", "case", "rater", "grade"])
    out = ps.analyze(frame, scale=scale, decision_at="=2").save(tmp_path / "a" / "b" / "out").parent

    assert all(out in path.parents for path in tmp_path.rglob("*.*"))
    assert all(re.fullmatch(r"[a-z0-9_-]+\.[a-z]+", path.name) for path in out.rglob("*.*"))
    report, figures = report_text(out), "".join(figure_texts(out))
    assert [
        name for name in [*cases, *raters, *scale] if name not in report or name not in figures
    ] == []
    assert not re.search("<(script|i|u|r)>", (out / "report.html").read_text(encoding="utf-8"))
    cells = [
        c for sheet in openpyxl.load_workbook(out / "results.xlsx") for row in sheet for c in row
    ]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert {*cases, *raters} <= {cell.value for cell in cells}
    for path in out.glob("*.csv"):
        assert not re.search('(^|,)"?[=@]', path.read_text(encoding="utf-8-sig"), re.MULTILINE)


def test_a_question_that_cannot_be_fitted_does_not_stop_the_others():
    alone = graded("alone")
    analysis = ps.analyze(graded("fine"), alone.select(alone.rater == 0))
    assert set(analysis.tables["severity"].question) == {"fine"}
    assert "one rater" in analysis.summary["questions"]["alone"]["no_grades"]
    assert "--outcome" in analysis.summary["no_explanation"]
    assert "What drives the judgement?" not in repr(analysis)


def test_one_rater_gets_their_own_agreement_or_one_message():
    repeated, once = graded(repeats=1.0), graded()
    analysis = ps.analyze(repeated.select(repeated.rater == 0))
    assert analysis.tables["agreement_within"].n.tolist() == [12]
    with pytest.raises(ps.InputError, match="one rater"):
        ps.analyze(once.select(once.rater == 0))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"decision_at": "7"}, "not a grade"),
        ({"decision_at": 1}, "lowest grade"),
        ({"decision_at": "other=3"}, "'other'"),
        ({"resolve": "severity=most"}, "QUESTION=any"),
        ({"outcome": "pain"}, "pain"),
        ({"outside": "pain"}, "pain"),
        ({"method": "best"}, "bayes"),
        ({"scale": "1,2,3,4"}, "--scale"),
    ],
)
def test_a_wrong_option_is_refused(options, words):
    with pytest.raises(ps.InputError, match=words):
        ps.analyze(graded(), **options)


def test_a_treatment_line_is_for_the_question_named_or_each_that_has_the_grade():
    dataset = Dataset("x", {"long": graded("long", 5), "short": graded("short", 3)})

    def lines(given):
        return Options(decision_at=given).decision_lines(dataset)

    assert lines("IV") == {"long": "4"}
    assert lines(["short=2", "3"]) == {"long": "3", "short": "2"}
    assert lines({"short": 3}) == {"short": "3"}


def test_two_sources_for_one_question_are_refused():
    with pytest.raises(ps.InputError, match="Two sources answer severity"):
        ps.analyze(graded(), graded(seed=1))


def test_a_folder_that_cannot_be_used_is_found_before_the_work(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("panelscale.analysis.running.run", pytest.fail)
    (tmp_path / "raters.csv").write_text("name,hospital\n")
    assert main(["analyze", "--example", "hip", "--out", str(tmp_path)]) == 2
    assert "raters.csv" in capsys.readouterr().err


def test_the_files_in_memory_are_those_saved_and_the_page_gives_the_size(tmp_path):
    answers = pd.DataFrame({"case": list("abc"), "A": list("xyz"), "B": list("yzx")})
    analysis = ps.analyze(answers)
    analysis.save(tmp_path)
    saved = {p.relative_to(tmp_path).as_posix(): p.read_bytes() for p in tmp_path.rglob("*.*")}
    assert analysis.files() == saved
    assert "2 raters · 3 cases · 6 grades" in report_text(tmp_path)
    assert b"kappa is -0.50" in " ".join(str(analysis).split()).encode("cp1252")


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_the_results_of_a_study_are_for_its_owner_only(tmp_path):
    table = pd.DataFrame(
        {"case": [1, 2, 3], "A": ["oak", "elm", "ash"], "B": ["oak", "ash", "ash"]}
    )
    study = Dataset("study", {"tree": ps.read_grades(table)}, protocol=("Raters were blinded.",))
    assert ps.analyze(study).save(tmp_path / "results").parent.stat().st_mode & 0o777 == 0o700
