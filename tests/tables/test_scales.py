import pandas as pd
import pytest

from panelscale.errors import InputError
from panelscale.tables import limits, read_grades
from panelscale.tables.doubts import offer


def read(cells, **options):
    """One grade to a case, from cells separated by |."""
    cells = cells.split("|") if isinstance(cells, str) else cells
    frame = pd.DataFrame({"case": range(len(cells)), "rater": "A", "grade": cells})
    return read_grades(frame, **options)


@pytest.mark.parametrize(
    ("cells", "scale", "places"),
    [
        ("10|9|8", "8 < 9 < 10", [2, 1, 0]),
        ("0|1|3|4", "0 < 1 < 2 < 3 < 4", [0, 1, 3, 4]),
        ("-1|+1|0|−2", "-2 < -1 < 0 < 1", [1, 3, 2, 0]),
        ("1|2.0|3,00|01", "1 < 2 < 3", [0, 1, 2, 0]),
        ("0|50|25|75", "0 < 25 < 50 < 75", [0, 2, 1, 3]),
        ("1|1,5|2|2.5", "1 < 1.5 < 2 < 2.5", [0, 1, 2, 3]),
        ("iv|I|Ⅱ", "I < II < III < IV", [3, 0, 1]),
        ("IX|X|VIII", "VIII < IX < X", [1, 2, 0]),
        ("0|I|II", "0 < I < II", [0, 1, 2]),
        ("1|II|3", "1 < 2 < 3", [0, 1, 2]),
        ("Grade 2|grade1|3", "1 < 2 < 3", [1, 0, 2]),
        ("Stage II|stage I", "I < II", [1, 0]),
        ("2b|1|2A|3", "1 < 2a < 2b < 3", [2, 0, 1, 3]),
        ("IIIb|II|IIIa", "II < IIIa < IIIb", [2, 0, 1]),
        ("T10|T9|t8", "T8 < T9 < T10", [2, 1, 0]),
        ("Garden III|Garden I", "Garden I < Garden II < Garden III", [2, 0]),
        ("2 - moderate|0 (none)|1=mild", "0 < 1 < 2", [2, 0, 1]),
        ("Mild (1)|None (0)|Moderate (2)", "0 < 1 < 2", [1, 0, 2]),
        ("2nd|1st|3rd", "1 < 2 < 3", [1, 0, 2]),
        ("BI-RADS 3|BI-RADS 2", "BI-RADS 2 < BI-RADS 3", [1, 0]),
        ("Mild OA|No OA|Moderate OA", "no < mild < moderate", [1, 0, 2]),
        ("strong|negative|weak", "negative < weak < strong", [2, 0, 1]),
        ("***|*|**", "* < ** < ***", [2, 0, 1]),
        ("0|1+|2+", "0 < 1+ < 2+", [0, 1, 2]),
        ("++|-|+", "- < + < ++", [2, 0, 1]),
        ("Severe|None| mild", "none < mild < moderate < severe", [3, 0, 1]),
        ("high|low|medium", "low < medium < high", [2, 0, 1]),
        ("good|poor|excellent", "poor < fair < good < excellent", [2, 0, 3]),
        ("marked|trace|absent", "absent < trace < marked", [2, 1, 0]),
        ("pos|Negative|neg", "negative < positive", [1, 0, 0]),
        ("very_good|Good", "good < very good", [1, 0]),
        ("20%|0%|10 %", "0 < 10 < 20", [2, 0, 1]),
        ("High grade|low", "low < high", [1, 0]),
        ("agree|strongly agree|disagree", "disagree < agree < strongly agree", [1, 2, 0]),
        ("present|absent", "absent < present", [1, 0]),
        ("Y|no|YES|n|TRUE|ja|0", "no < yes", [1, 0, 1, 0, 1, 1, 0]),
        ("no|no", "no < yes", [0, 0]),
        ([True, False], "no < yes", [1, 0]),
        ("2|2", "2", [0, 0]),
        ("1||NA|n/a|-|N/A|2", "1 < 2", [0, 1]),
        ("plum|Fig|fig|fig", "fig, plum", [1, 0, 0, 0]),
        ("A|C|I|B", "A, B, C, I", [0, 2, 3, 1]),
        ("slight|mild|severe", "mild, severe, slight", [2, 0, 1]),
    ],
)
def test_the_scale_is_found(cells, scale, places):
    grades = read(cells)
    assert (str(grades.scale), grades.grade.tolist()) == (scale, places)


@pytest.mark.parametrize(
    "odd",
    [
        "44",
        "9",
        "99",
        "-9",
        "2.5",
        "2,3",
        "2-3",
        "2/3",
        "II-III",
        "2 or 3",
        "2?",
        "2+",
        "2a",
        "x",
        "2 (unsure)",
        "inf",
        "4*",
    ],
)
def test_an_odd_grade_stops_with_its_row_and_the_remedies(odd):
    with pytest.raises(InputError) as caught:
        read(f"1|2|{odd}|3|4|2")
    for part in (f"row 3: '{odd}'", "--scale", offer("", missing=odd).option):
        assert part in str(caught.value)
    assert len(read(f"1|2|{odd}|3|4|2", missing=odd)) == 5
    assert read(f"1|2|{odd}|3|4|2", scale=[1, 2, odd, 3, 4]).grade.tolist() == [0, 1, 2, 3, 4, 1]


@pytest.mark.parametrize(
    ("cells", "odd"),
    [
        ("mild|severe|none|sevre|mild", "sevre"),
        ("yes|no|no|yess|no", "yess"),
        ("x||x", "x"),
        ("1|99|99|99", "99"),
        ("T1|T2|T2|Tx", "Tx"),
        ("0|25|75|100|100", "0"),
    ],
)
def test_slips_do_not_become_categories_or_grades(cells, odd):
    with pytest.raises(InputError, match=f"'{odd}'"):
        read(cells)


@pytest.mark.parametrize("date", [pd.Timestamp("2024-03-02"), "02-Mar", "2/3/2024"])
def test_a_grade_that_became_a_date(date):
    with pytest.raises(InputError, match=r"row 2.*2-3 into a date"):
        read([1, date, 2])


@pytest.mark.parametrize(
    "scale",
    [
        "I,II,III",
        "I < II < III",
        ["I", "II", "III"],
        ["I,II,III"],
        ["grades=I,II,III"],
        {"Grades": ("I", "II", "III")},
    ],
)
def test_ways_to_give_a_scale(scale):
    grades = read("iii|Grade 1|2.0", scale=scale)
    assert (grades.scale.labels, grades.grade.tolist()) == (("I", "II", "III"), [2, 0, 1])


def test_a_given_scale_keeps_its_order_and_unused_grades():
    assert read("1|4", scale="5..0").grade.tolist() == [4, 1]
    assert read("-|NA|+", scale="NA,-,+").grade.tolist() == [1, 0, 2]
    assert not read("1|2|7", scale="nominal").scale.ordered


def test_an_ordered_categorical_brings_its_scale():
    grades = read(pd.Categorical(["elm", "oak"], ["oak", "ash", "elm"], ordered=True))
    assert (str(grades.scale), grades.grade.tolist()) == ("oak < ash < elm", [2, 0])


def test_words_of_unknown_order_ask_for_it():
    assert "--scale" in repr(read("plum|fig"))


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        ("1,2", "'3' is not a grade of the scale 1 < 2"),
        ("1", "two or more"),
        ("1,1,2", "different"),
        ("KL=1,2,3", "no question"),
        ("0..99999999", "limit"),
    ],
)
def test_a_wrong_scale(scale, cause):
    with pytest.raises(InputError, match=cause):
        read("1|2|3", scale=scale)


def test_too_many_grades():
    assert len(read(range(limits.GRADES)).scale) == limits.GRADES
    with pytest.raises(InputError, match="201 measurements"):
        read(range(limits.GRADES + 1))
    for count in (limits.GRADES + 1, 5000):
        with pytest.raises(InputError, match=f"limit is {limits.GRADES}"):
            read([f"kind {chr(0x4E00 + n)}" for n in range(count)])
