import pytest

from panelscale.tables import read_grades

TWICE = [["4", "A", "1", 1], ["4", "A", "2", 2], ["4", "B", "3", 1], ["4", "B", "1", 2]]


@pytest.mark.parametrize(
    "text",
    [
        "case,rater,grade,reading|4,A,2,2|4,A,1,1|4,B,3,1|4,B,1,2",
        "case,rater,grade,reading|4,A,2,1|4,A,1,0|4,B,3,0|4,B,1,1",
        "case,rater,grade,reading|4,A,2,second|4,A,1,First|4,B,3,first|4,B,1,second",
        "case,rater,grade,session|4,A,2,10|4,A,1,9|4,B,3,1|4,B,1,2",
        "case,rater,grade,round|4,A,2,2024-02-01|4,A,1,2023-12-01|4,B,3,2024-02-01|4,B,1,2024-03-01",
        "case,rater,grade|4*,A,2|4,A,1|4,B,3|4*,B,1",
        "case,rater,Reading 2,Reading 1|4,A,2,1|4,B,1,3",
        "case,A,B|4*,2,1|4,1,3",
        "case,A,B|4 (repeat),2,1|4,1,3",
        "case,reading,A,B|4,2,2,1|4,1,1,3",
        "case,A,A*,B,B*|4,1,2,3,1",
        "case,A round 1,A round 2,B_T2,B_T1|4,1,2,1,3",
        ",4,4*|A,1,2|B,3,1",
    ],
)
def test_ways_to_mark_a_repeat(save, text):
    assert read_grades(save(text)).to_frame().to_numpy().tolist() == TWICE


def test_unmarked_repeats_stop_since_row_order_may_not_decide(save, refusal):
    path = save("case,rater,grade|4,A,1|4,B,3|4,A,2|4,B,1")
    message = refusal(path)
    assert "row 4: rater 'A' has already graded case '4' (table.csv, row 2)" in message
    assert "--column reading=rows" in message
    assert read_grades(path, columns=["reading=rows"]).to_frame().to_numpy().tolist() == TWICE


def test_one_reading_given_twice(save, refusal):
    assert "row 3" in refusal(save("case,rater,grade,reading|4,A,1,1|4,A,1,1"))


def test_sessions_are_no_repeats_unless_a_case_returns(save):
    grades = read_grades(save("case,rater,grade,session|1,A,1,1|2,A,2,2|1,B,1,3"))
    assert grades.reading.tolist() == [1, 1, 1]


def test_a_missed_first_reading_leaves_the_second_second(save):
    grades = read_grades(save("case,A,B|4,1,|4*,2,1|4**,,"))
    assert (grades.cases, grades.reading.tolist()) == (("4",), [1, 2, 2])


def test_a_star_without_its_case_is_part_of_the_name(save):
    assert read_grades(save("case,A,B|4*,1,2|5,2,2")).cases == ("4*", "5")


def test_dates_of_unknown_order_do_not_number_readings(save, refusal):
    assert "'1/2/2024'" in refusal(save("case,rater,grade,reading|4,A,1,1/2/2024|4,A,1,2/1/2024"))


def test_a_table_as_a_journal_prints_it(save):
    grades = read_grades(save("Doctor,Case|,1,2,3,1*|A,1,2,4,1|B,3,1,3,2||* A second showing."))
    assert grades.describe() == "2 raters, 3 cases, 1 repeated, scale 1 < 2 < 3 < 4, 8 grades"
