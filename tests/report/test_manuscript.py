import io
import re
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.analysis.result import Analysis
from panelscale.cli.app import main
from panelscale.data import Dataset, Grades, Scale
from panelscale.report.manuscript import write_manuscript
from panelscale.simulation import simulate_comparisons, simulate_grades
from tests.browsers import launch_chromium
from tests.printing import all_pages, main_pages

pytestmark = pytest.mark.usefixtures("blank_figures")

DESIGNS = ["hip", "explained", "readers", "measured", "classified"]
NUMBER = r"(−?\d+(?:\.\d+)?%?)"
ESTIMATE = re.compile(rf"{NUMBER}(?: points)? \((?:95% Cr?I )?{NUMBER} to {NUMBER}[);]")


class Manuscript:
    def __init__(self, analysis: Analysis):
        self.content = write_manuscript(analysis.dataset, analysis._chapters, analysis.notices)
        self.document = docx.Document(io.BytesIO(self.content))
        self.text = "".join(f"{paragraph.text}\n" for paragraph in self.document.paragraphs)
        self.tables = [
            [[cell.text for cell in row.cells] for row in table.rows]
            for table in self.document.tables
        ]
        self.header = self.document.sections[0].header.paragraphs[0].text

    def between(self, start, end):
        return self.text.split(f"\n{start}\n")[1].split(f"\n{end}\n")[0]

    @property
    def estimates(self):
        """Each value with its interval, in the text or in a table's one or two cells."""
        cells = [
            f"{value} ({limits})" if re.fullmatch(f"{NUMBER} to {NUMBER}", limits) else limits
            for table in self.tables
            for row in table
            for value, limits in zip(["", *row], row, strict=False)
        ]
        return ESTIMATE.findall("\n".join([self.text, *cells]))


def rows_of(analysis):
    """The numbers of each row of each table, and of each record in the summary."""

    def records(entry):
        values = list(entry.values()) if isinstance(entry, dict) else entry
        yield [value for value in values if isinstance(value, float)]
        for value in values:
            yield from records(value) if isinstance(value, dict | list) else ()

    for table in analysis.tables.values():
        yield from table.select_dtypes("float").to_numpy(float)
    yield from map(np.array, records(analysis.summary))


def is_in(rows, estimate):
    def shows(text, row, scale):
        digits = len(text.strip("%").partition(".")[2])
        number = float(text.strip("%").replace("−", "-"))
        return (abs(scale * row - number) <= 0.5001 * 10.0**-digits).any()

    # A difference of two percentages is shown in points, without the sign.
    scales = [100] if "%" in estimate[0] else [1, 100]
    return any(all(shows(text, row, s) for text in estimate) for row in rows for s in scales)


@pytest.fixture(scope="module")
def hip():
    return ps.analyze(example="hip", decision_at=3)


@pytest.fixture(scope="module")
def explained():
    pairs, truth = simulate_comparisons(60, 3, 20)
    feature = simulate_comparisons(truth.severity, 2, 10, question="JSW", seed=1)[0]
    system = simulate_grades(truth.severity / 2, 2, 3, question="KL", seed=2)[0]
    wording = {"JSW": "joint space narrowing", "KL": "Which grade is it?"}
    useless = simulate_comparisons(60, 2, 10, question="cysts", seed=3)[0]
    comparisons = {"severity": pairs, "JSW": feature, "cysts": useless}
    return ps.analyze(Dataset("s", {"KL": system}, comparisons, wording=wording, simulated=True))


@pytest.fixture(scope="module")
def readers():
    """Two conditions and a reference standard."""
    truth = pd.Series(np.linspace(-2, 2, 30), [f"c{n}" for n in range(30)])
    tables = [
        simulate_grades(truth, 3, 3, slope=slope, seed=slope)[0].to_frame().assign(condition=name)
        for name, slope in (("plain", 1), ("CT", 2))
    ]
    table = pd.concat(tables).assign(
        truth=lambda t: np.where(t["case"].map(truth) > 0, "yes", "no")
    )
    return ps.analyze(table)


@pytest.fixture(scope="module")
def measured():
    rng = np.random.default_rng(0)
    values = rng.normal(50, 10, (20, 1)) + rng.normal([0, 1, 3], 2, (20, 3))
    return ps.analyze(pd.DataFrame(values.round(1), columns=[*"ABC"]).reset_index(names="case"))


@pytest.fixture(scope="module")
def classified():
    """Categories, and a candidate."""
    table = simulate_grades(30, 5, 3)[0].to_frame()
    return ps.analyze(table, scale="nominal", candidate="A")


def test_conditions_are_compared_first_and_each_alone_is_a_detail(readers):
    written = Manuscript(readers)
    assert "primary measure was the difference in the raters' mean AUC" in written.text
    assert "graded response model, the severities" not in written.between("Results", "Discussion")
    assert written.between("Supplement", "GRRAS checklist").count("Exact agreement between") == 2
    assert re.findall(r"(.*)\n---", repr(readers))[0] == "Accuracy"
    assert "How consistent is each rater?" not in repr(readers)


@pytest.mark.parametrize(
    ("design", "least"),
    [("hip", 45), ("explained", 12), ("readers", 25), ("measured", 8), ("classified", 9)],
)
def test_every_estimate_and_its_interval_are_a_row_of_the_results(design, least, request):
    analysis = request.getfixturevalue(design)
    estimates, rows = Manuscript(analysis).estimates, list(rows_of(analysis))
    assert len(estimates) >= least
    assert [estimate for estimate in estimates if not is_in(rows, estimate)] == []


def test_a_wrong_number_would_be_found(hip):
    rows = list(rows_of(hip))
    assert is_in(rows, ("0.35", "0.23", "0.47"))
    assert not is_in(rows, ("0.35", "0.23", "0.41"))


def test_the_hip_manuscript_says_what_a_journal_asks(hip):
    written = Manuscript(hip)
    assert "The primary measure was Fleiss' kappa" in written.between("Methods", "Results")
    results, fit = written.between("Results", "Discussion"), hip.summary["questions"]["hip"]["fit"]
    assert "The data were 240 grades of 15 cases by 12 raters." in results
    assert "Fleiss' kappa was 0.35 (95% CI 0.23 to 0.47)" in results
    assert f"a reliability of {fit['reliability']:.2f}" in results
    assert f"certain for {15 - fit['cases_in_doubt']} of 15 cases" in results
    assert "passed every check" in results
    assert "Of the cases, 5 were read more than once" in written.between("Methods", "Results")
    assert written.tables[0][2] == ["", "Fleiss' kappa", "0.35", "0.23 to 0.47"]
    assert [row[0] for row in written.tables[-1][1:]] == [str(n) for n in range(1, 16)]
    assert "simulated" not in written.header.lower()
    assert written.content == Manuscript(hip).content


def test_the_hip_report_is_short_and_its_appendix_folded_only_on_screen(hip, tmp_path):
    with launch_chromium() as browser:
        page = browser.new_page()
        page.goto(hip.save(tmp_path).as_uri())
        assert 2 <= main_pages(page) <= 5 < all_pages(page)
        assert page.locator("figure:visible").count() == 4
        votes = page.get_by_role("columnheader", name="Votes", include_hidden=True)
        assert not votes.is_visible()
        page.locator("summary", has_text="Grades").click()
        assert votes.is_visible()


@pytest.mark.parametrize("design", DESIGNS)
def test_exhibits_are_few_cited_and_numbered_as_in_the_report(design, request):
    analysis = request.getfixturevalue(design)
    written = Manuscript(analysis)
    captions = [p.text for p in written.document.paragraphs if p.style.name == "Caption"]
    assert 2 <= len(captions) <= 4
    assert len(written.tables) - 1 + len(written.document.inline_shapes) == len(captions)
    shown = {e.label: e.caption for chapter in analysis._chapters for e in chapter.exhibits}
    assert captions == [f"{label}. {caption}" for label, caption in shown.items()]
    cited = " ".join(re.findall(r"((?:Table|Figure)[^.]*) gives? the details", written.text))
    assert all(re.search(rf"{label[:5]}[^TF]*\b{label[-1]}\b", cited) for label in shown)


@pytest.mark.parametrize("design", DESIGNS)
def test_each_reference_is_cited_and_each_citation_listed(design, request):
    written = Manuscript(request.getfixturevalue(design))
    body, rest = written.between("Methods", "GRRAS checklist").split("\nReferences\n")
    references, _, supplement = rest.partition("\nSupplement\n")
    body, listed = body + supplement, references.splitlines()
    cited = set(re.findall(r"([A-Z]\w+)(?: et al\.| and \w+)? \(?((?:19|20)\d\d)\b", body))
    assert cited == {
        (re.search(r"[A-Z]\w+", r)[0], re.search(r"\b(19|20)\d\d\b", r)[0]) for r in listed
    }


def test_only_what_the_authors_must_write_is_highlighted(hip):
    runs = [run for paragraph in Manuscript(hip).document.paragraphs for run in paragraph.runs]
    assert sum(run.text.startswith("[") for run in runs) >= 6
    assert all(bool(run.font.highlight_color) == run.text.startswith("[") for run in runs)


def test_simulated_data_and_wording_travel_with_it(explained):
    written = Manuscript(explained)
    assert "Simulated data" in written.header
    assert "The data were simulated" in written.between("Methods", "Results")
    assert "for joint space narrowing (JSW)" in written.between("Results", "Discussion")
    assert "“Which grade is it?” (KL)" in written.text
    assert written.text.count("Paired comparisons were turned into severities") == 1


@pytest.mark.parametrize("brief", [False, True])
def test_a_verdict_other_than_yes_travels_with_it(brief):
    analysis = ps.analyze(simulate_grades(30, 5, slope=0)[0])
    parts = [replace(p, brief=brief and p.analysis == "grades") for p in analysis.parts]
    written = Manuscript(replace(analysis, parts=tuple(parts)))
    assert "failed its checks" in written.header
    assert "Can the fit be trusted? No" in written.text.split("Introduction")[0]
    assert re.search(
        "failed (a|\\d) check|Not every check", written.between("Results", "Discussion")
    )
    assert "mostly noise" in written.text
    assert "passed every check" not in written.text


def test_only_raters_and_cases_with_a_judgement_are_counted():
    grades = simulate_grades(12, 3, repeats=1.0)[0]
    written = Manuscript(ps.analyze(grades.select((grades.rater == 0) & (grades.case < 10))))
    assert "The data were 20 grades of 10 cases by 1 rater." in written.text


@pytest.mark.usefixtures("short_chains")
def test_the_methods_say_what_the_raters_did_and_not_what_was_made_of_it():
    tables = [
        simulate_grades(12, 3, 3, seed=seed)[0].to_frame().assign(question=name)
        for seed, name in enumerate(["pain", "gait"])
    ]
    options = {"total": "score=pain+gait", "merge": "pain=high=2+3", "candidate": "C"}
    written = Manuscript(ps.analyze(pd.concat(tables), **options))
    rating = written.between("Rating", "Statistical analysis")
    assert rating.startswith(
        "Raters gave each case one of the ordered grades 1, 2 and 3, for gait and pain. A rater's "
        "scores for pain and gait were added up to give “score”. The answers “2” and “3” were "
        "analysed as one, “high”, for pain. ["
    )
    assert "by 2 raters for 3 questions, and 36 more by C, outside the panel." in written.text


def test_repeated_rounds_are_no_primary_measure():
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([range(15), [*"ABC"], (1, 2)]).to_frame(index=False)
    table.columns = ["case", "rater", "reading"]
    values = 3.0 * table["case"] + rng.normal(0, 2, len(table))
    written = Manuscript(ps.analyze(table.assign(value=values)))
    assert re.search(r"The primary measure was (?!the difference).*ICC", written.text)
    assert "Every case was read more than once by the same rater." in written.text
    assert "for round 2" in written.between("Differences in agreement", "Discussion")


def test_a_model_that_was_refused_is_not_just_absent(monkeypatch, tmp_path):
    monkeypatch.setattr("panelscale.inference.sampler.MOST_VALUES", 50_000)
    assert main(["analyze", "--example", "hip", "--out", str(tmp_path / "hip")]) == 3
    text = "".join(p.text for p in docx.Document(tmp_path / "hip/manuscript.docx").paragraphs)
    assert re.search(r"\[How severe is each case\? .* Analyse a random \d\d% of the cases", text)


def test_users_text_stays_text():
    names = ["<w:t>&amp;", "[Title]", "=1+1", "{ PAGE }", "王 $x$"]
    raters, given = ["a\x07b"] * 10 + ["</w:p>"] * 10, [*range(5)] * 4
    grades = Grades.build("kind", Scale(tuple(names), False), [*range(10)] * 2, raters, given)
    dataset = Dataset("x\x00\ud800" * 200, {"kind": grades})
    written = Manuscript(ps.analyze(replace(dataset, notes=("one\x0btwo\uffff",))))
    cells = {cell for table in written.tables for row in table for cell in row}
    assert set(names) <= cells
    assert all(text in written.text for text in ("a b", "</w:p>", "one two"))


@pytest.mark.parametrize("rater", ["rater{}", "Rater {}", "{}"])
def test_a_name_that_says_its_kind_is_not_told_it_again(rater):
    table = simulate_grades(20, 3, 4)[0].to_frame().pivot(index="case", columns="rater")["grade"]
    table = table.assign(idle=table.iloc[0, 0]).set_axis(map(rater.format, range(1, 5)), axis=1)
    table.index = pd.Index([f"case-{number}" for number in range(20)], name="case")
    analysis = ps.analyze(table.reset_index(), layout="cases-in-rows")
    text = " ".join([Manuscript(analysis).text, analysis._page(), *analysis.warnings]).lower()
    assert re.search("the grades of rater ?4 show no sign", text)
    assert not re.search(r"(rater|case)s? \1[ -]?\d", text)
