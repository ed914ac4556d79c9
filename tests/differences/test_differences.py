import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, t

import panelscale as ps
from panelscale.agreement import assess_agreement
from panelscale.differences.contrast import holm
from panelscale.report.differences import chapter
from tests.readers import graded, look, record, study


def looks(seed, cases=40, raters=4, slope=2.0, sets=2):
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=cases)
    return [look(severity, np.full(raters, s), rng) for s in np.broadcast_to(slope, sets)]


def row(results, measure="alpha_ordinal"):
    return results.differences.set_index("measure").loc[measure]


def answer(results):
    return " ".join(finding.answer for finding in chapter(results).findings)


@pytest.mark.parametrize("unit", ["patient", "case"])
def test_crackles_equals_its_reference(reference_data, unit):
    folder = reference_data / "data" / "designs"
    names = ["crackles", "crackles_raters", *["crackles_cases"] * (unit == "patient")]
    results = ps.compare_agreement(ps.read_tables(*(folder / f"{name}.csv" for name in names)))
    ours = results.agreement_by.query("coefficient == 'conger_kappa'").set_index("level")
    expected = pd.DataFrame(json.loads((folder / "crackles.reference.json").read_text("utf-8"))).T
    assert ours["value"].to_dict() == pytest.approx(expected["conger_kappa"].to_dict(), abs=5e-9)
    assert ours["se"].to_dict() == pytest.approx(expected[f"se_by_{unit}"].to_dict(), abs=5e-9)
    assert "of the 21 pairs" in answer(results)


def test_the_usual_p_is_that_of_a_jackknife_over_the_cases():
    first, second = looks(0, 15, 3)
    ours = row(ps.compare_agreement(study(graded(first, "q (a)"), graded(second, "q (b)"))))

    def gap(keep):
        values = [ps.measure_agreement(graded(own[keep]))["value"] for own in (first, second)]
        return (values[0] - values[1])["alpha_ordinal"]

    se = np.sqrt(14 * np.var([gap(np.arange(15) != case) for case in range(15)]))
    assert ours["value"] == pytest.approx(gap(slice(None)))
    assert ours["p_cases_only"] == pytest.approx(2 * t.sf(abs(ours["value"]) / se, 14))
    assert ours["se"] >= se


def test_groups_of_varied_skill_are_rarely_said_to_differ():
    rng, trials, found = np.random.default_rng(0), 100, []
    for _ in range(trials):
        seen = look(rng.normal(size=100), rng.lognormal(0.4, 0.4, 10), rng, rng.normal(0, 0.3, 10))
        results = ps.compare_agreement(study(graded(seen, ordered=False), groups="aaaaabbbbb"))
        found.append(row(results, "fleiss_kappa")[["p", "p_cases_only"]] < 0.05)
    ours, usual = np.sum(found, axis=0)
    assert ours <= binom.ppf(0.99, trials, 0.05) < usual


@pytest.mark.parametrize(
    ("make", "measure"),
    [
        (graded, "alpha_ordinal"),
        (lambda seen, name, **more: graded(seen, name, ordered=False, **more), "fleiss_kappa"),
        (lambda seen, name, **more: record(seen, name, 0, **more), "icc_2_1"),
    ],
)
@pytest.mark.parametrize("apart", [{}, {"first_case": 50}, {"first_case": 100, "first_rater": 9}])
def test_a_gain_is_found_for_each_kind_of_answer_and_design(make, measure, apart):
    first, second = looks(1, 100, 6, [1.0, 4.0])
    results = ps.compare_agreement(study(make(first, "q (a)"), make(second, "q (b)", **apart)))
    assert results.contrasts[0].main[0] == measure
    assert row(results, measure)["high"] < 0
    assert answer(results).startswith("Yes.")
    assert ("neither cases nor raters" in answer(results)) == ("first_rater" in apart)


def test_rounds_and_agreement_within_raters():
    first, second, third, fourth = looks(2, 60, 4, [1.0, 5.0, 6.0, 6.0], 4)
    own = graded(np.dstack([first, second]), "q (a)")
    results = ps.compare_agreement(study(own, graded(np.dstack([third, fourth]), "q (b)")))
    levels = results.agreement_by.set_index(["question", "level", "coefficient"])["value"]
    within = assess_agreement(own).within_overall["value"]
    for name in within.index:
        assert levels["q", "a", f"within_{name}"] == pytest.approx(within[name])
    later = ps.measure_agreement(graded(second))["value"]
    assert levels["q (a)", "2", "fleiss_kappa"] == pytest.approx(later["fleiss_kappa"])
    high = results.differences.set_index(["question", "by", "measure"])["high"]
    assert high["q", "condition", "within_kappa_quadratic"] < 0
    assert high["q (a)", "reading", "alpha_ordinal"] < 0 < high["q (b)", "reading", "alpha_ordinal"]


def test_questions_are_compared_by_what_they_have_in_common():
    first, second = looks(3)
    data = study(graded(first, "Neer"), graded(second, "AO", ordered=False), record(first, "mm", 0))
    results = ps.compare_agreement(data, ["neer", "AO"])
    assert results.contrasts[0].main[0] == "fleiss_kappa"
    assert row(results, "percent")[["question", "by", "first"]].tolist() == [
        "Neer vs AO",
        "question",
        "Neer",
    ]
    assert ps.compare_agreement(data, ["Neer,mm"]).contrasts[0].main == ("icc_2_1",)
    assert "no coefficient in common" in answer(ps.compare_agreement(data, ["AO", "mm"]))
    for names, message in (
        (["Neer"], "two or more"),
        (["AO", "ao"], "different"),
        (["AO", "x"], "'x'"),
    ):
        with pytest.raises(ps.InputError, match=message):
            ps.compare_agreement(data, names)


def test_a_group_of_one_or_two_gets_what_can_be_computed():
    results = ps.compare_agreement(study(graded(looks(4, raters=7)[0]), groups="aaaabbc"))
    assert set(results.agreement_by["level"]) == {"a", "b"}
    assert row(results)["these_raters_only"]
    assert "“c” has one rater" in answer(results)
    assert "these raters only" in answer(results)
    alone = ps.compare_agreement(study(graded(looks(4, raters=2)[0]), groups="ab"))
    assert answer(alone).startswith("That cannot be tested.")


def test_raters_who_never_vary_or_never_differ_give_no_false_certainty():
    same = np.tile(np.arange(12.0)[:, None] % 4, 3)
    data = study(record(same, "q (a)"), record(same, "q (b)"), record(0 * same, "q (c)"))
    results = ps.compare_agreement(data)
    assert results.differences["p"].isna().all()
    assert "only one answer was ever given" in answer(results)


def test_a_margin_is_held_against_the_interval():
    data = study(*map(graded, looks(5, 150, 5, [2.0, 3.0]), ["q (a)", "q (b)"]))
    low = row(ps.compare_agreement(data))["low"]
    for margin, holds in ((-low - 0.001, False), (-low + 0.001, True)):
        found = row(ps.compare_agreement(data, margin=margin))
        assert [found["first_non_inferior"], found["second_non_inferior"]] == [holds, True]
    with pytest.raises(ps.InputError, match=r"0\.05 for 5 points"):
        ps.compare_agreement(data, margin=5)


def test_holm_follows_its_definition():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)


@pytest.mark.parametrize("heading", ["condition", "Modality"])
@pytest.mark.parametrize("other_raters", [0, 3])
def test_conditions_with_cases_of_their_own_are_read_as_conditions(heading, other_raters):
    rng = np.random.default_rng(0)
    looks = look(rng.normal(size=40), np.ones(3), rng)
    sides = graded(looks[:20]), graded(looks[20:], first_case=20, first_rater=other_raters)
    table = pd.concat(side.to_frame() for side in sides)
    table[heading] = np.repeat(["CT", "MRI"], 60)
    named = {} if heading == "condition" else {"columns": {"condition": heading}}
    results = ps.compare_agreement(ps.read_tables(table.drop(columns="reading"), **named))
    first, second = (ps.measure_agreement(side).at["fleiss_kappa", "value"] for side in sides)
    row = results.differences.query("by == 'condition' and measure == 'fleiss_kappa'")
    assert row["value"].item() == pytest.approx(first - second)


def test_a_group_that_agrees_closely_is_still_compared():
    data = study(graded(looks(0, raters=5)[0]), groups="aabbb")
    results = ps.compare_agreement(data, copies={"q": [["0", "1"]]})
    assert row(results)["value"] == row(ps.compare_agreement(data, copies={}))["value"]
    assert "may have conferred" in answer(results)
    cut = ps.compare_agreement(data, copies={"q": [["2", "3"]]})
    assert row(cut)["value"] != row(results)["value"]
    assert "count once" in answer(cut)


def test_a_difference_of_shares_stays_within_a_hundred_points():
    first, second = looks(1, cases=5, raters=3, slope=[20.0, 0.2])
    found = row(
        ps.compare_agreement(study(graded(first, "q (a)"), graded(second, "q (b)"))), "percent"
    )
    assert found["value"] + 1.96 * found["se"] > 1
    assert found["high"] == 1
