import pytest

from panelscale.agreement import assess_agreement
from panelscale.data import Grades, Scale
from panelscale.examples import load_example
from panelscale.report.agreement import chapter
from panelscale.report.checklist import checklist
from panelscale.report.page import render_page
from panelscale.simulation import simulate_grades


def test_the_hip_chapter_names_what_to_quote_and_fills_in_the_checklist():
    agreement = assess_agreement(load_example("hip").grades["hip"], decision_at="3")
    written = chapter(agreement)
    between, within, quote = (finding.answer for finding in written.findings)
    assert "kappa is 0.35 (95% interval 0.23 to 0.47), conventionally called “fair”" in between
    assert "(ordinal), which gives credit for a near miss, is 0.67" in between
    assert "substantial" not in between
    assert "only an unweighted kappa" in quote
    assert "In 60 pairs of readings of the same case, raters kept the grade in 35 (58%)" in within
    assert "Kappa within raters is 0." in within
    assert agreement.within["cohen_kappa"].isna().all()
    page = render_page("hip", [written, checklist(load_example("hip"))])
    for text in ("Across the treatment line", "240 grades of 15 cases by 12 raters"):
        assert text in page


def test_a_brief_chapter_has_the_table_that_it_refers_to():
    grades = simulate_grades(300, 2, 2, thresholds=[[1.8]] * 2, slope=1.5)[0]
    written = chapter(assess_agreement(grades), brief=True)
    assert "see the agreement for each grade" in written.findings[1].answer
    assert any(table.caption.startswith("Agreement on each grade") for table in written.blocks)
    assert "Gwet's AC1" in written.blocks[0].frame["Measure"].tolist()
    assert sum("quote" in f"{f.question} {f.answer}".lower() for f in written.findings) == 1


@pytest.mark.parametrize(("cases", "judged"), [(5, False), (200, True)])
def test_an_uncertain_coefficient_gets_no_verbal_label(cases, judged):
    finding = chapter(assess_agreement(simulate_grades(cases, 2, 2)[0])).findings[0]
    assert ("conventionally called" in finding.answer) == judged


def test_the_word_goes_with_the_value_as_shown():
    """Kappa is 0.804, and Landis and Koch's "almost perfect" begins at 0.81."""
    first = [0] * 500 + [1] * 500
    second = [1] * 49 + [0] * 500 + [1] * 451
    cases, raters = [*range(1000)] * 2, ["A"] * 1000 + ["B"] * 1000
    grades = Grades.build("q", Scale(("no", "yes")), cases, raters, first + second)
    answer = chapter(assess_agreement(grades)).findings[0].answer
    assert "is 0.80" in answer
    assert "substantial" in answer
