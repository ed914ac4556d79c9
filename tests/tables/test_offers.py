"""Tables that cannot be read at sight offer the option that reads them right."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from panelscale.tables import propose_layout, read_grades, read_tables

RNG = np.random.default_rng(3)
CASES = pd.Index([f"k{number}" for number in range(30)], name="Patient")
KL, JSN = RNG.uniform(0, 4, (2, 30))
LEFT, RIGHT = np.array([RNG.choice(list("pqrstuvw"), 2, replace=False) for _ in range(40)]).T


def graded(truth):
    return np.clip(np.round(truth + RNG.normal(0, 0.4, 30)), 0, 4).astype(int)


def read_by(option, table):
    """The dataset, by the offer that ends with this option."""
    rivals = [rival for rival in propose_layout(table).rivals if rival.option.endswith(option)]
    return read_tables(table, layout=rivals[0].layout)


@pytest.mark.parametrize("form", ["{question}_{who}", "{who} {question}", "{question} ({who})"])
def test_each_raters_file_has_their_initials_in_its_headings(tmp_path, form):
    for name, who in {"hansen": "JH", "kim": "MK", "sand": "TS"}.items():
        truths = {"Garden": KL, "Singh": JSN}
        columns = {form.format(question=q, who=who): graded(t) for q, t in truths.items()}
        pd.DataFrame(columns, CASES).to_csv(tmp_path / f"{name}.csv")
    raters = {question: grades.raters for question, grades in read_tables(tmp_path).grades.items()}
    assert raters == dict.fromkeys(["Garden", "Singh"], ("hansen", "kim", "sand"))


def test_numbered_raters_in_two_files_keep_their_names(tmp_path):
    for name in ("Reader", "Observer"):
        columns = {f"{name} {number}": graded(KL) for number in (1, 2)}
        pd.DataFrame(columns, CASES).to_csv(tmp_path / f"by {name[0]}.csv")
    raters = {rater for grades in read_tables(tmp_path).grades.values() for rater in grades.raters}
    assert raters == {"Reader 1", "Reader 2", "Observer 1", "Observer 2"}


@pytest.mark.parametrize("rows", ["yes,yes,14|no,no,22", "0,0,14|1,1,19|1,0,3"])
def test_a_short_frequency_table_with_an_unknown_heading(save, rows):
    grades = read_by("--column count=Hyppighed", save(f"Ib,Jo,Hyppighed|{rows}")).grades["table"]
    assert (grades.raters, len(grades.cases)) == (("Ib", "Jo"), 36)


@pytest.mark.parametrize("sides", [("A", "B"), ("L", "R"), (LEFT, RIGHT)])
def test_raters_a_and_b_beside_the_two_stimuli(sides):
    chose_left = RNG.random((2, 40)) < 0.5
    a, b = np.where(chose_left, *sides)
    table = pd.DataFrame({"stimL": LEFT, "stimR": RIGHT, "A": a, "B": b})
    (pairs,) = read_by("--layout cases-in-rows", table).comparisons.values()
    assert (pairs.raters, (pairs.score * pairs.count).sum()) == (("A", "B"), chose_left.sum())


@pytest.mark.parametrize(
    "headings", ["home_team away_team home_score away_score", "stimL stimR A B"]
)
def test_a_number_for_each_side_is_a_score_or_a_count(headings, refusal):
    ours, theirs = RNG.integers(0, 5, (2, 40))
    table = pd.DataFrame(dict(zip(headings.split(), [LEFT, RIGHT, ours, theirs], strict=True)))
    (scored,) = read_by(f"right_score={table.columns[3]}", table).comparisons.values()
    won = (ours > theirs).sum() + (ours == theirs).sum() / 2
    assert (scored.count.sum(), (scored.score * scored.count).sum()) == (40, won)
    scores = zip(["left_score", "right_score"], table.columns[2:], strict=True)
    slip = table.astype(str).replace({table.columns[2]: {"0": "about 0"}})
    assert "'about 0' is not a score" in refusal(slip, columns=[*map("=".join, scores)])
    (counted,) = read_by(f"right_wins={table.columns[3]}", table).comparisons.values()
    assert counted.count.sum() == ours.sum() + theirs.sum()


@pytest.mark.parametrize("order", [*permutations(["Röntgen", "Läsare", "Stufe"])])
def test_a_long_table_with_unknown_headings_and_perfect_agreement(order):
    columns = {"Röntgen": np.repeat(CASES, 3), "Läsare": ["Ann", "Bo", "Cy"] * 30}
    grades = read_grades(pd.DataFrame(columns).assign(Stufe=np.repeat(KL.round(), 3))[[*order]])
    assert (grades.raters, len(grades.cases)) == (("Ann", "Bo", "Cy"), 30)


@pytest.mark.parametrize("conditions", [["pre", "post"], ["CT", "X-ray"]])
def test_columns_that_are_named_like_conditions_are_not_taken_for_raters(conditions):
    table = pd.DataFrame({condition: graded(KL) for condition in conditions}, CASES)
    dataset = read_by("--layout file-per-rater", table)
    assert [condition for _, condition in dataset.conditions.values()] == conditions
    assert len(read_grades(table, layout="cases-in-rows").raters) == 2


def test_an_option_can_name_any_column_question_and_grade():
    grades = np.array(["<5, flat", ">=5"])[RNG.integers(0, 2, (2, 30))]
    table = pd.DataFrame({"rater": "Ib", "Slope, left": grades[0], "Depth": grades[1]}, CASES)
    columns, scale = (
        ["grade=column C", "grade=Depth"],
        ["Slope, left=>=5 < <5, flat", "Depth=nominal"],
    )
    read = read_tables(table, columns=columns, scale=scale).grades
    assert read["Slope, left"].scale.labels == (">=5", "<5, flat")
    assert not read["Depth"].scale.ordered
