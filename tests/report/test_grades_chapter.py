from dataclasses import replace

import pytest
from PIL import Image

from panelscale.examples import load_example
from panelscale.figures.files import render_figure
from panelscale.grades.result import analyze_grades
from panelscale.report.blocks import Plot, Table
from panelscale.report.grade_tables import raters_table
from panelscale.report.grades import chapter
from panelscale.report.page import render_page
from panelscale.simulation import simulate_grades


def blocks(written, kind):
    return [b for section in written.sections for b in section.blocks if isinstance(b, kind)]


def answers(grades, **options):
    return chapter(analyze_grades(grades, brief=True, **options), brief=True).findings


def test_the_hip_chapter():
    written = chapter(analyze_grades(load_example("hip").grades["hip"], decision_at="3"))
    consistent, alike, doubt, treatment, merging, trust = written.findings
    assert "lower bound" not in consistent.answer
    assert "4 grades are not too fine to be useful" in merging.answer
    assert "higher than rater D, the widest gap" in alike.answer
    assert "help most with case 4." in doubt.answer
    assert "case 1 are anomalous" in doubt.answer
    assert "11%" in treatment.answer
    assert trust.tone == "good"
    assert blocks(written, Table)[0].frame["Case"].tolist()[:2] == ["1", "4"]
    cases = blocks(written, Table)[0].frame.set_index("Case")
    assert " ".join(cases.loc["4", "Votes"].split()) == "13 for “2”, 10 for “3”, 1 for “4”"
    assert cases["Ambiguity"].astype(float).idxmax() == "1"
    (rescored,) = (table.frame for table in blocks(written, Table) if "Panels tried" in table.frame)
    whole_panel, grade = rescored.iloc[-1], cases.loc["4", "Panel's grade"]
    assert whole_panel[f"Grade {grade}"] == cases.loc["4", "Certainty"]
    assert len({plot.name for plot in blocks(written, Plot)}) == 14


def test_two_raters_are_not_ranked_by_consistency():
    consistent = answers(simulate_grades(40, 2)[0])[0].answer
    assert "raters A and B is the steadier" in consistent
    assert "run from" not in consistent


def test_a_panel_of_guessers_is_not_trusted():
    trust = answers(simulate_grades(30, 5, slope=0)[0])[-1]
    assert trust.tone == "bad"
    assert "mostly noise" in trust.answer


def test_a_reversed_rater_is_named_at_the_top():
    _, alike, *_, trust = answers(simulate_grades(40, 6, slope=[2, -2, 2, 2, 2, 2])[0])
    assert alike.tone == "bad"
    assert "rater B run against" in trust.answer


def test_a_rater_who_keeps_to_the_middle_does_not_use_the_scale_alike():
    thresholds = [[-2, 0, 2]] + [[-0.6, 0, 0.6]] * 4
    alike = answers(simulate_grades(80, 5, thresholds=thresholds)[0])[1]
    assert "Narrower use of the scale: rater A." in alike.answer


@pytest.mark.parametrize(
    "design",
    [
        {"cases": 12, "raters": 4, "grades": ["no", r"$\yes$"]},
        {"cases": 450, "raters": 60, "grades": 20, "per_case": 8},
    ],
)
@pytest.mark.usefixtures("short_chains")
def test_every_figure_and_table_is_drawn_whatever_the_size_and_names(design):
    grades, _ = simulate_grades(**design)
    grades = replace(
        grades,
        raters=(r"$\frac$", "Mean", "<script>", *grades.raters[3:]),
        cases=(r"$\sqrt$", *grades.cases[1:], "unseen"),
    )
    results = analyze_grades(grades, decision_at=grades.scale.labels[-1])
    written = chapter(results)
    fit = results.fit
    figures = [plot.draw() for plot in blocks(written, Plot)]
    figures += [fit.plot_tracelines(r"$\frac$"), fit.plot_decision(grades.scale.labels[1])]
    assert all(1000 < len(render_figure(figure).svg) < 1_500_000 for figure in figures)
    tables = replace(written.sections[0], blocks=blocks(written, Table))
    page = render_page("Test", [replace(written, sections=[tables])])
    assert "Nobody graded case unseen" in page
    assert "<script>" not in page


@pytest.mark.usefixtures("short_chains")
def test_a_crowd_is_shown_by_both_its_ends_and_its_busiest():
    results = analyze_grades(simulate_grades(120, 60, per_case=5)[0])
    shown, harshness = raters_table(results, 20).frame["Rater"], results.raters["harshness"]
    assert len(shown) == 20
    assert (shown.iloc[0], shown.iloc[-1]) == (harshness.idxmax(), harshness.idxmin())
    named = [name.get_text() for name in results.fit.plot_table().axes[0].get_yticklabels()]
    assert sorted(results.raters.loc[named, "n"]) == sorted(results.raters["n"].nlargest(20))


def test_pictured_cases_are_shown_along_the_scale_and_names_need_no_second_title(tmp_path):
    grades, _ = simulate_grades(20, 3)
    grades = replace(grades, raters=("Rater A", "Rater B", "Rater C"))
    Image.linear_gradient("L").save(tmp_path / "picture.png")
    results = analyze_grades(grades)
    written = chapter(results, pictures=dict.fromkeys(grades.cases, tmp_path / "picture.png"))
    (plot,) = (plot for plot in written.plots if plot.name == "grade-examples")
    shown = [axes.get_title().split()[0] for axes in plot.draw().axes if axes.images]
    assert len(shown) == 5
    assert results.severity.loc[shown, "severity"].is_monotonic_increasing
    assert "% (Rater " in written.findings[0].answer


def test_two_opposed_raters_are_given_no_consistency():
    consistent = answers(simulate_grades(40, 2, slope=[2, -2])[0])[0].answer
    assert consistent.startswith("That cannot be inferred")
    assert "run against each other" in consistent


@pytest.mark.usefixtures("short_chains")
def test_one_dominant_grade_is_not_blamed_on_the_raters():
    thresholds = [[1.8, 2.2]] * 3 + [[5, 6]]
    trust = answers(simulate_grades(60, 4, 3, thresholds=thresholds, seed=1)[0])[-1].answer
    assert "So many of the grades are '1'" in trust
    assert "no sign of following" not in trust
