import numpy as np
import pytest

import panelscale as ps
from panelscale.grades.design import inseparable, linked_groups


def table(*rows, ordered=True):
    """A row for each rater and a digit for each case, with a dot where there is no grade."""
    cells = np.array([list(row) for row in rows])
    rater, case = np.nonzero(cells != ".")
    scale = ps.Scale(("0", "1", "2"), ordered)
    return ps.Grades.build("pain", scale, case, rater, cells[rater, case].astype(int))


@pytest.mark.parametrize(
    ("grades", "message"),
    [
        (table("01", "12").select(np.zeros(4, bool)), "no grades for 'pain'"),
        (table("012", "012", ordered=False), "no order"),
        (table("0120"), "Only one rater"),
        (table("111", "111"), "Every answer to 'pain' is '1'"),
        (table("0", "1"), "Only one case"),
        (table("01..", "..12"), "No case was graded by more than one rater"),
    ],
)
def test_what_cannot_be_fitted_gets_a_message(grades, message):
    with pytest.raises(ps.InputError, match=message):
        ps.fit_grades(grades)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["012", "012"], [True, True]),
        (["012", "012", "012"], [False] * 3),
        (["01.", ".12", "0.2"], [False] * 3),
        (["0120", "01..", "..20"], [True] * 3),
        (["01.", "01.", "01.", "..2"], [False, False, False, True]),
    ],
)
def test_whose_noise_cannot_be_split(rows, expected):
    assert inseparable(table(*rows)).tolist() == expected


def test_repeats_split_two_raters_noise_unless_they_are_separated():
    grades = ps.Grades.build(
        "pain", ps.Scale(("0", "1")), [1, 1, 1, 2], list("AABB"), [0, 1, 0, 1], [1, 2, 1, 1]
    )
    assert not inseparable(grades).any()
    assert inseparable(grades.separate_repeats()).all()


def test_groups_of_raters_with_no_case_in_common():
    groups = linked_groups(table("01...", "01...", "..120", "..120"))
    assert groups.rater.tolist() == [2, 2, 1, 1]
    assert groups.case.tolist() == [2, 2, 1, 1, 1]
