import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from panelscale.data import Comparisons, Grades, Scale
from panelscale.data.names import encode, natural_key
from panelscale.errors import InputError

NUMBERED = st.builds(
    "{}{}{}".format,
    st.sampled_from(["k", "k", "k0", ""]),
    st.integers(0, 10**20),
    st.sampled_from(["", ".png"]),
)


@given(
    st.lists(NUMBERED)
    | st.lists(st.integers(0, 200).map("k{}".format))
    | st.lists(st.text("k019 \n"))
)
def test_names_are_put_in_natural_order(names):
    ordered, places = encode(names)
    assert list(ordered) == sorted(set(names), key=natural_key)
    assert [ordered[place] for place in places] == names


def test_a_grade_is_found_by_any_spelling():
    assert {
        Scale(("I", "II", "III")).index(grade) for grade in ("III", "iii", 3, 3.0, "Grade 3")
    } == {2}
    assert Scale(("1", "2", "3")).index("III") == 2
    assert [Scale(("no", "yes")).index(grade) for grade in (True, "N", 1)] == [1, 0, 1]
    with pytest.raises(InputError, match="I < II"):
        Scale(("I", "II")).index(3)


def test_grades_keep_each_row_together():
    scale = Scale(("a", "b"))
    grades = Grades.build(
        "q",
        scale,
        ["k10", "k2", "k2"],
        list("BAA"),
        [0, 1, 0],
        [1, 2, 1],
        [1.0, np.nan, 3.0],
        ["k3"],
    )
    assert grades.to_frame().to_numpy().tolist() == [
        ["k2", "A", "a", 1],
        ["k2", "A", "b", 2],
        ["k10", "B", "a", 1],
    ]
    np.testing.assert_array_equal(grades.seconds, [3, np.nan, 1])
    assert repr(grades) == "Grades for 'q': 2 raters, 3 cases, 1 repeated, scale a < b, 3 grades"
    assert grades.separate_repeats().cases == ("k2", "k2*", "k3", "k10")


def test_comparisons_keep_each_row_together():
    pairs = Comparisons.build(
        "q", ["b", "a"], ["a", "b"], [0.5, 1], [3, 1000], ["A", "B"], [True, False]
    )
    assert pairs.to_frame().to_numpy().tolist() == [
        ["a", "b", "left", "B", 1000, "random"],
        ["b", "a", "tie", "A", 3, "adaptive"],
    ]
    assert repr(pairs) == "Comparisons for 'q': 2 raters, 2 cases, 1,003 comparisons, 3 ties"
