import json

import numpy as np
import pandas as pd
import pytest

from panelscale import explain_severity, fit_comparisons
from panelscale.cli.app import main
from panelscale.figures.files import render_figure
from panelscale.report.blocks import Plot
from panelscale.report.explanation import chapter
from panelscale.simulation import simulate_comparisons


def test_movie_reviews_are_compared_with_their_stars(reference_data, tmp_path):
    files = [reference_data / f"data/pairs/movie_reviews{end}.csv" for end in ["", "_stars"]]
    assert main(["analyze", *map(str, files), "--out", str(tmp_path)]) == 0
    areas = pd.read_csv(tmp_path / "explanation_models.csv", index_col="model")["auc"]
    assert areas.to_dict() == pytest.approx({"continuous scale": 0.93, "stars": 0.89}, abs=0.01)
    assert "The continuous scale is better than stars" in (tmp_path / "report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("cases", "roles", "plots"),
    [
        (8, {"features": ["size", "sign"]}, 6),
        (12, {"outside": ["size"]}, 1),
        (12, {"features": ["site"]}, 3),
        (60, {"grades": ["grade"]}, 4),
        (60, {"features": ["size", "sign", "grade", "site"], "outside": [r"$\cost$"]}, 7),
    ],
)
def test_every_mix_of_variables_makes_a_chapter(cases, roles, plots):
    pairs, truth = simulate_comparisons(cases)
    rng, severity = np.random.default_rng(0), truth.severity
    table = pd.DataFrame({"size": severity + rng.standard_normal(cases), "sign": severity > 0})
    table["grade"] = pd.qcut(severity + rng.standard_normal(cases), 3, ["mild", "bad", "worst"])
    table["site"], table[r"$\cost$"] = np.resize(["north", "south", "west"], cases), -severity
    given = {role: table[names] for role, names in roles.items()}
    why = explain_severity(fit_comparisons(pairs), **given)
    made = chapter(why)
    drawn = [block for part in made.sections for block in part.blocks if isinstance(block, Plot)]
    assert len(drawn) == plots
    assert all(render_figure(plot.draw()).svg for plot in drawn)
    assert made.findings
    assert not any("nan" in finding.answer for finding in made.findings)
    json.dumps(why.summary, allow_nan=False)
