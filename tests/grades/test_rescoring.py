from dataclasses import replace

import numpy as np
import pytest

from panelscale import InputError, Scale
from panelscale.grades.merging import cost_of_merging
from panelscale.grades.panel import Panel
from panelscale.grades.rescoring import LeftOut, place, rescore_panels

SLOPE = np.array([2.0, 1.0, 3.0])
THRESHOLD = np.array([[-0.8, 0.5], [-0.2, 0.9], [-1.0, 0.1]])
CUTS = np.array([-0.61, 0.43])
PANEL = Panel(Scale(("I", "II", "III")), ("A", "B", "C"), SLOPE[None], THRESHOLD[None], CUTS[None])


@pytest.fixture(scope="module", params=[(0.0, 0.0), (0.7, 0.03)], ids=["plain", "robust"])
def population(request):
    (ambiguity_sd, slip), random = request.param, np.random.default_rng(0)
    severity, z, *noise = random.standard_normal((5, 1_000_000))
    seen = severity + np.exp(ambiguity_sd * z) * noise / SLOPE[:, None]
    grades = (seen[..., None] > THRESHOLD[:, None]).sum(axis=2)
    grades = np.where(random.random(seen.shape) < slip, random.integers(3, size=seen.shape), grades)
    return severity, grades, replace(PANEL, ambiguity_sd=[ambiguity_sd], slip=[slip])


def test_a_placement_describes_the_cases_that_get_those_grades(population):
    severity, grades, panel = population
    alike = severity[(grades[0] == 1) & (grades[2] == 2)]
    placed = place(panel, {"A": "II", "C": "III"})
    assert [placed.severity, placed.sd] == pytest.approx([alike.mean(), alike.std()], abs=0.005)
    assert [placed.low, placed.high] == pytest.approx(np.quantile(alike, [0.025, 0.975]), abs=0.015)
    shares = np.bincount(np.searchsorted(CUTS, alike)) / len(alike)
    assert placed.chances.tolist() == pytest.approx(shares, abs=0.006)


def test_the_cost_of_merging_matches_a_census(population):
    severity, grades, panel = population
    over = severity > CUTS[1]

    def losses(answers):
        pattern = np.ravel_multi_index(answers, (3, 3, 3))
        count = np.bincount(pattern).clip(1)
        verdict, estimate = (
            np.bincount(pattern, x)[pattern] / count[pattern] for x in (over, severity)
        )
        return np.mean((verdict > 0.5) != over), np.std(severity - estimate)

    expected = [*losses(grades), *losses(grades // 2)]
    assert cost_of_merging(panel, 2, seed=0).loc[3].tolist() == pytest.approx(expected, abs=0.01)


def test_every_panel_is_scored_as_it_would_be_alone():
    left_out = LeftOut(PANEL, {"A": "I", "B": "III", "C": "II"})
    pairs = left_out.panels(2)
    assert pairs.index.tolist() == ["A, B", "A, C", "B, C"]
    assert pairs.loc["A, C"].tolist() == pytest.approx(left_out.rescore(["A", "C"]).tolist())
    assert left_out.panels(1, most=2).index.nunique() == 2


def test_raters_who_count_as_one_say_no_more_than_one():
    twins = replace(
        PANEL, slope=SLOPE[None, [0, 0, 2]], threshold=THRESHOLD[None, [0, 0, 2]], witness=(0, 0, 2)
    )
    assert place(twins, {"A": "II", "B": "II"}).sd == pytest.approx(place(twins, {"A": "II"}).sd)


def test_flat_contradiction_between_sharp_raters_still_gives_chances():
    sharp = replace(PANEL, slope=PANEL.slope * 200)
    assert place(sharp, {"A": "III", "C": "I"}).chances.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: place(PANEL, {}), "at least one"),
        (lambda: place(PANEL, {"Z": "I"}), "'Z' is not one of the raters: A, B and C"),
        (lambda: place(PANEL, {"A": "V"}), "'V' is not a grade"),
        (lambda: rescore_panels(PANEL, {"A": "I"}, 2), "from 1 to 1"),
        (lambda: LeftOut(PANEL, {"A": "I"}).rescore("B"), "B did not grade"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
