from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest

from panelscale.comparisons.fit import fit_comparisons
from panelscale.design.scales.cuts import Continuum
from panelscale.design.scales.designing import design_scale
from panelscale.errors import InputError
from panelscale.families.choice import Choice
from panelscale.grades.fit import fit_grades
from panelscale.report.scales import save_atlas
from panelscale.simulation import simulate_comparisons, simulate_grades
from tests.images.made_up import noise, raster


def designed(spread, **options):
    pairs, truth = simulate_comparisons(600, per_case=30, spread=spread, lapses=0.02, seed=3)
    return design_scale(fit_comparisons(pairs), **options), truth.severity.to_numpy()


def test_a_normal_distribution_gets_the_published_cuts():
    """Max (1960), Quantizing for minimum distortion."""
    continuum = Continuum.of(np.zeros(1), np.ones(1), 1.0, 0.0)
    cuts = continuum.best_cuts(5)
    for grades, expected, lost in (
        (2, [0], 0.3634),
        (3, [-0.612, 0.612], 0.1902),
        (4, [-0.9816, 0, 0.9816], 0.1175),
        (5, [-1.244, -0.3823, 0.3823, 1.244], 0.0799),
    ):
        np.testing.assert_allclose(cuts[grades], expected, atol=0.03)
        assert 1 - continuum.information(cuts[grades]) == pytest.approx(lost, abs=0.003)


def test_no_other_cuts_keep_more():
    mass = np.random.default_rng(0).dirichlet(np.ones(12))
    continuum = Continuum(np.arange(13.0), mass, 1.0, 0.0)
    best = max(continuum.information(np.array(cuts)) for cuts in combinations(range(1, 12), 3))
    assert continuum.information(continuum.best_cuts(4)[4]) == pytest.approx(best)


def test_the_forecasts_hold_for_the_true_severities():
    design, truth = designed(3.5, grades=4)
    rng = np.random.default_rng(0)
    grade = np.searchsorted(design.cuts, truth) + 1
    for lower in (1, 2, 3):
        lead = rng.choice(truth[grade == lower + 1], 20_000) - rng.choice(
            truth[grade == lower], 20_000
        )
        right = Choice(0.02).simulate(lead, rng).mean()
        assert right == pytest.approx(design.grades["told_from_next"][lower], abs=0.03)
    cases = design.cases
    assert (cases["grade"] == grade).mean() == pytest.approx(cases["chance"].mean(), abs=0.05)
    assert (cases["grade"] == grade)[cases["example"]].sum() >= 11


def test_raters_who_discern_more_get_more_grades():
    designs = [designed(spread)[0] for spread in (0.7, 3, 6)]
    assert designs[0].distinct == 1 < designs[1].distinct < designs[2].distinct
    assert len(designs[0].grades) == 2
    assert "Not even two" in designs[0].headline
    told_apart = designs[1].choices["told_apart"]
    assert told_apart[designs[1].distinct] >= 0.9 > told_apart[designs[1].distinct + 1]


def test_agreement_is_forecast_from_grades():
    grades, _ = simulate_grades(300, 6, 7, slope=2.5, disparity=0, seed=1)
    design = design_scale(fit_grades(grades), 3)
    again, _ = simulate_grades(5000, 2, 3, slope=2.5, disparity=0, thresholds=design.cuts, seed=2)
    agreed = np.mean(again.grade[::2] == again.grade[1::2])
    assert agreed == pytest.approx(design.choices["agreement"][3], abs=0.04)


def test_examples_with_pictures_come_first():
    pictured = {f"c{number}" for number in range(1, 100)}
    design, _ = designed(3, grades=3, examples=2, pictured=pictured)
    examples = [case for grade in (1, 2, 3) for case in design.examples(grade).index]
    assert len(examples) == 6
    assert set(examples) <= pictured


def test_an_atlas_is_saved_from_python(tmp_path):
    design, _ = designed(3, grades=3, examples=1, pictured=["c1"])
    (tmp_path / "one.png").write_bytes(raster(noise(1), "PNG"))
    save_atlas(design, tmp_path / "atlas.html", {"c1": str(tmp_path / "one.png")})
    page = (tmp_path / "atlas.html").read_text("utf-8")
    assert (page.count("<figure>"), page.count('<img alt="Case c1,')) == (3, 1)


def test_too_few_cases_or_too_many_grades_are_refused():
    fit = fit_comparisons(simulate_comparisons(6)[0])
    for options, words in (({}, "at least 10 cases"), ({"grades": 40}, "from 2 to 12")):
        with pytest.raises(InputError, match=words):
            design_scale(fit, **options)


def test_a_few_coin_flips_are_not_taken_for_discernment():
    for seed in range(4):
        fit = fit_comparisons(simulate_comparisons(12, 2, 3, spread=0, seed=seed)[0])
        with suppress(InputError):
            assert design_scale(fit).distinct == 1


def test_grades_cannot_show_more_grades_than_were_offered():
    design = design_scale(fit_grades(simulate_grades(100, 5, 3, slope=6, disparity=0.1)[0]))
    assert design.headline.startswith("At least 3 bands")
    assert "no reason to merge" in design.headline
    assert design.grades["name"].tolist() == ["Band A", "Band B", "Band C"]
