from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.agreement import assess_agreement
from panelscale.agreement.jackknife import INTRACLASS, KAPPAS, leave_out
from panelscale.agreement.ratings import Ratings
from tests.readers import graded, look, record


def of_patients(grades, size):
    return replace(grades, patients={case: str(int(case) // size) for case in grades.cases})


@pytest.mark.parametrize("by", ["patient", "rater", "answer"])
def test_the_closed_forms_equal_starting_again(by):
    rng = np.random.default_rng(0)
    grades = graded(look(rng.normal(size=12), np.full(5, 2.0), rng))
    if by == "answer":
        grades = grades.select(rng.random(len(grades)) < 0.85)
    part = {"patient": grades.case // 3, "rater": grades.rater, "answer": np.arange(len(grades))}[
        by
    ]
    names = [*KAPPAS, *INTRACLASS[: 1 if by == "answer" else 3]]
    names.remove("cohen_kappa")
    ours = pd.DataFrame(leave_out(Ratings.of(grades), names, part))
    for gone in (-1, 0, 3):
        again = ps.measure_agreement(grades.select(part != gone))["value"]
        assert ours.loc[gone + 1].to_dict() == pytest.approx(again[names].to_dict())


def test_copies_of_a_case_from_one_patient_narrow_no_interval():
    rng = np.random.default_rng(1)
    looks = np.dstack(
        [look(severity, np.full(3, 2.0), rng) for severity in [rng.normal(size=40)] * 2]
    )
    once = assess_agreement(graded(looks), decision_at="2")
    fourfold = graded(looks.repeat(4, axis=0))
    allowed, ignored = (
        assess_agreement(g, decision_at="2") for g in (of_patients(fourfold, 4), fourfold)
    )

    def widths(results):
        tables = [
            table for table in results.tables.values() if len(table.filter(like="low").columns)
        ]
        ends = [
            [t.filter(regex=f"{end}$").to_numpy().ravel() for t in tables]
            for end in ("low", "high")
        ]
        return np.concatenate(ends[1]) - np.concatenate(ends[0])

    known = np.isfinite(widths(once))
    assert known.sum() > 50
    ratio = widths(allowed) / widths(once)
    assert ratio[known].min() > 0.88
    # With patients, an ICC's interval rests on their spread, and no longer on normal theory.
    known[np.flatnonzero(once.coefficients.index.str.startswith("icc"))] = False
    assert ratio[known].max() < 1.12
    assert np.median((widths(ignored) / widths(once))[known]) < 0.55


def test_a_patient_for_each_case_changes_nothing():
    grades = ps.simulate_grades(20, 3, repeats=0.6)[0]
    named = replace(grades, patients={case: case for case in grades.cases})
    for name, table in assess_agreement(grades).tables.items():
        pd.testing.assert_frame_equal(assess_agreement(named).tables[name], table)


def test_grades_read_alone_keep_their_patients():
    table = ps.simulate_grades(24, 3)[0].to_frame()
    table["patient"] = ["p" + str(int(case[1:]) // 4) for case in table["case"]]
    assert assess_agreement(ps.read_grades(table)).patients == 7


def test_one_patient_gives_no_interval():
    rng = np.random.default_rng(2)
    table = ps.measure_agreement(of_patients(graded(look(rng.normal(size=9), np.ones(3), rng)), 9))
    assert table["low"].isna().all()
    assert "one patient" in table.at["fleiss_kappa", "note"]


@pytest.mark.parametrize("ordered", [True, False])
def test_copies_count_once_unless_told_otherwise(ordered):
    rng = np.random.default_rng(3)
    looks = look(rng.normal(size=40), np.full(3, 2.0), rng)
    sound, copied = (graded(own, ordered=ordered) for own in (looks, looks[:, [0, 1, 2, 2]]))
    ours = ps.measure_agreement(copied)
    pd.testing.assert_series_equal(ours["value"], ps.measure_agreement(sound)["value"])
    assert "2 and 3 are not independent" in ours.at["percent", "note"]
    every = ps.measure_agreement(copied, copies=[])
    assert every.at["percent", "value"] == pytest.approx(
        np.mean([np.mean(a == b) for a, b in combinations(copied.grade.reshape(40, 4).T, 2)])
    )


def test_a_rater_may_share_no_case_with_those_after_them():
    grades = record([[0, 1, np.nan], [1, 1, np.nan], [2, np.nan, 2], [1, np.nan, 2]])
    assert assess_agreement(of_patients(grades, 2)).pairs["n"].tolist() == [2, 2]
