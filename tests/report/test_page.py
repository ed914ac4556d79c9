import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from panelscale.figures.files import render_figure
from panelscale.figures.style import label, new_figure, styled
from panelscale.report.blocks import Chapter, Finding, Plot, Section, Table
from panelscale.report.cells import split_table
from panelscale.report.outline import arrange
from panelscale.report.page import render_page


@styled
def draw():
    figure = new_figure(3, 2)
    figure.subplots().set(title=label("$a_1$ 王"), xlabel="Severity")
    return figure


def test_long_names_stay_distinct_and_control_characters_go():
    assert label("Orthopaedic surgeon 12", 12) == "Orthopa…n 12"
    assert label("a\x0bb") == "a b"


def test_values_are_shown_as_a_reader_expects():
    values = [-0.001, -1.5, np.nan, 12345, True, None, "001"]
    (grid,) = split_table(Table(pd.DataFrame({"v": values}, dtype=object), ""))
    assert [cell.text for (cell,) in grid.rows] == [
        "0.00",
        "−1.50",
        "–",
        "12,345",
        "yes",
        "–",
        "001",
    ]


def test_a_wide_table_continues_underneath_with_its_first_column():
    frame = pd.DataFrame([range(31)])
    headers = [[cell.text for cell in grid.header] for grid in split_table(Table(frame, ""))]
    assert [header[0] for header in headers] == ["0"] * 3
    assert [name for header in headers for name in header[1:]] == list(map(str, range(1, 31)))


def test_a_table_of_long_figures_is_split_and_each_part_names_its_rows():
    frame = pd.DataFrame([["CT", "A", *["87.9% (80.4% to 95.3%)"] * 6]])
    headers = [[cell.text for cell in grid.header] for grid in split_table(Table(frame, ""))]
    assert headers == [[*"01234"], [*"01567"]]


def test_the_page_is_self_contained_and_its_contents_lead_somewhere():
    blocks = [
        Plot("p", draw, "A figure.", main=True),
        Table(pd.DataFrame({"n": range(2665)}), "Long."),
    ]
    chapter = Chapter(
        "One", [Finding("Asked?", "Answered.")], [Section("Part", blocks)], "Same.", ["Cited."]
    )
    minor = Chapter(
        "Two", [Finding("Minor?", "Quite.")], methods="Same.", citations=["Cited."], minor=True
    )
    page = render_page("Title", arrange([chapter, minor]), ["Read well."])
    assert all(source.startswith("data:") for source in re.findall('src="([^"]*)', page))
    assert set(re.findall('href="#?([^"]*)', page)) <= set(re.findall(' id="([^"]*)', page))
    assert "The first 40 of 2,665 rows" in page
    in_order = ["Answered.", "A figure.", "Read well.", "<details>", "Long.", "Quite.", "Same."]
    assert sorted(in_order, key=page.index) == in_order
    assert "<details open" not in page
    assert (page.count("Same."), page.count("Cited.")) == (1, 1)


@pytest.mark.filterwarnings("error")
def test_a_figure_is_saved_at_print_resolution_with_names_as_text():
    files = render_figure(draw(), "Simulated data")
    picture = Image.open(io.BytesIO(files.png))
    assert picture.size == (900, 600)
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert ">$a_1$ 王<" in files.svg.decode()
    assert files == render_figure(draw(), "Simulated data")
