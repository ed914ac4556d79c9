import pytest
from PIL import Image

from panelscale import fit_comparisons
from panelscale.data import Comparisons
from panelscale.figures.files import render_figure
from panelscale.report.comparisons import chapter
from panelscale.report.page import render_page
from panelscale.simulation import simulate_comparisons


def answers(written):
    return " ".join(finding.answer for finding in written.findings)


def test_a_full_chapter_has_every_figure_and_names_a_careless_rater(tmp_path):
    pairs, _ = simulate_comparisons(120, 5, 30, slope=[0, 1, 1, 1, 1])
    Image.linear_gradient("L").save(tmp_path / "picture.png")
    pictures = dict.fromkeys(pairs.cases[::2], tmp_path / "picture.png")
    fit = fit_comparisons(pairs)
    full, brief = chapter(fit, pictures), chapter(fit, pictures, brief=True)
    assert [plot.name for plot in full.plots] == [
        "histogram",
        "ranking",
        "calibration",
        "network",
        "raters",
    ]
    assert [plot.name for plot in brief.plots] == ["histogram"]
    assert "A (careless)" in answers(full)
    assert all(render_figure(plot.draw()).png for plot in full.plots)
    assert sum(len(axes.images) for axes in full.plots[0].draw().axes) == 5


def test_a_missing_picture_costs_no_figure(tmp_path):
    fit = fit_comparisons(simulate_comparisons(10)[0])
    figure = fit.plot_histogram({"c1": tmp_path / "gone.png"})
    assert b"cannot be read" in render_figure(figure).svg


def test_coin_flips_are_not_called_a_scale():
    written = chapter(fit_comparisons(simulate_comparisons(600, slope=0)[0]))
    assert written.findings[0].tone == "bad"
    assert "The highest" not in answers(written)


@pytest.mark.parametrize("score", [1, 0.5])
def test_tiny_groups_with_awkward_names(score):
    pairs = Comparisons.build(
        "$q$", ["<b>", "x$"], ["$\\a$", "y"], score, rater=["A", "A"], uncompared=["z"]
    )
    written = chapter(fit_comparisons(pairs))
    assert "never compared with each other" in answers(written)
    assert "AUC" not in answers(written)
    assert all(render_figure(plot.draw()).svg for plot in written.plots)
    assert "&lt;b&gt;" in render_page("Test", [written])
