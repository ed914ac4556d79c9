"""What people compute beside their grades, and the tables that stand beside the raters' own."""

import numpy as np
import pandas as pd
import pytest

from panelscale.tables import propose_layout, read_comparisons, read_grades, read_tables

RNG = np.random.default_rng(5)
RATERS = ("Berg", "Holm", "Lund")
CASES = pd.Index([f"K{number}" for number in range(1, 25)], name="case")


def measured(*names):
    values = RNG.normal(40, 10, (24, 1)) + RNG.normal(0, 2, (24, len(names)))
    return pd.DataFrame(values.round(1), CASES, list(names))


def graded(*names):
    return measured(*names).map(lambda value: np.digitize(value, [30, 40, 50]))


GRADES, OTHERS, ANGLES = graded(*RATERS), graded(*RATERS), measured(*RATERS)


def values(source):
    (record,) = read_tables(source).records
    answers = record.value if hasattr(record, "value") else record.grade
    return record.raters, answers.tolist()


def clean(table):
    return tuple(table), table.to_numpy().ravel().tolist()


def row(name, cells):
    return ",".join([name, *map(str, cells)]) + "|"


@pytest.mark.parametrize("table", [GRADES, ANGLES], ids=["grades", "angles"])
@pytest.mark.parametrize(("name", "way"), [("I alt", "sum"), ("Promedio", "mean"), ("", "mean")])
def test_a_last_row_of_sums_or_means_is_no_case_in_any_language(save, table, name, way):
    text = table.to_csv() + row(name, table.agg(way).round(2)) + row("Spredning", [1, 1, 1])
    assert values(save(text)) == clean(table)


def test_results_and_tallies_below_the_table_are_no_cases(save):
    assert values(save(ANGLES.to_csv() + "|ICC(2.1),0.91|SEM,2.1")) == clean(ANGLES)
    tallies = "".join(row(f"Grad {grade}", (grade == GRADES).sum()) for grade in range(4))
    assert values(save(f"{GRADES.to_csv()}|{tallies}")) == clean(GRADES)


def test_a_last_row_of_means_needs_no_column_of_names(save):
    text = ANGLES.to_csv(index=False) + ",".join(ANGLES.mean().astype(str))
    assert values(save(text)) == clean(ANGLES)


def test_more_cases_below_an_empty_row_stay(save):
    assert len(read_grades(save(GRADES.to_csv() + "|B1,1,1,2|extra,3,3,3")).cases) == 26
    rare = "case,Ann,Bo|liver,0,0|spleen,1,0|lung,0,1|heart,0,0|bone,0,0|eye,0,0|brain,1,1"
    assert len(read_grades(save(rare)).cases) == 7


def test_a_row_about_the_raters_is_no_case(save):
    assert values(save(ANGLES.to_csv() + "Years of experience,12,30,25")) == clean(ANGLES)


def test_computed_columns_are_no_raters_in_any_language():
    two = ANGLES[["Berg", "Holm"]]
    plotted = two.assign(**{"B-H": two["Berg"] - two["Holm"], "(B+H)/2": two.mean(axis=1)})
    assert values(plotted) == clean(two)
    assert values(two.assign(Mittel=two.mean(axis=1))[["Mittel", *two]]) == clean(two)
    found = (GRADES > 1).astype(int)
    assert values(found.assign(Positives=found.sum(axis=1))) == clean(found)


def test_a_raters_own_mean_is_left_out_and_their_own_sum_is_a_question():
    table = measured("R1_T1", "R1_T2", "R2_T1", "R2_T2")
    means = {f"{rater}_avg": table.filter(like=rater).mean(axis=1) for rater in ("R1", "R2")}
    assert values(table.assign(**means)) == (("R1", "R2"), clean(table)[1])
    parts = {"pain": GRADES, "gait": OTHERS, "index score": GRADES + OTHERS}
    crossed = pd.concat([own.add_suffix(f"_{name}") for name, own in parts.items()], axis=1)
    assert [record.raters for record in read_tables(crossed).records] == [RATERS] * 3


def test_a_final_grade_among_numbered_raters_is_no_rater():
    table = graded("KL_R1", "KL_R2", "KL_final").join(graded("JSN_R1", "JSN_R2", "JSN_final"))
    assert [record.raters for record in read_tables(table).records] == [("R1", "R2")] * 2


def test_margins_and_shares_are_no_counts(save, refusal):
    crossed = save("A/B,Sí,No,Suma|Sí,20,5,25|No,3,22,25|Suma,23,27,50")
    assert len(read_grades(crossed, layout="cross-table").cases) == 50
    listed = save("Lund,Berg,Frequency,Percent|0,0,20,40|0,1,5,10|1,0,3,6|1,1,22,44")
    assert (len(read_grades(listed).cases), len(read_grades(listed).raters)) == (50, 2)
    shares = "case,mild,severe|a,100,0|b,80,20|c,0,100|d,40,60|e,100,0"
    assert "If these are per cent" in refusal(save(shares))


def own_files(save, **cases):
    for name, names in cases.items():
        rater = name if name in RATERS else "Lund"
        table = pd.DataFrame({"Pfirrmann": GRADES[rater], "Modic": OTHERS[rater]})
        yield save(table.set_axis(pd.Index(names, name="case")).to_csv(), f"{name}.csv")


def test_a_consensus_or_a_standard_in_the_raters_form_is_no_rater(save):
    names = dict.fromkeys([*RATERS, "consensus", "gold standard"], CASES)
    dataset = read_tables(*own_files(save, **names))
    assert [record.raters for record in dataset.records] == [RATERS] * 2
    assert dataset.truth["Modic"] == OTHERS["Lund"].astype(str).to_dict()


@pytest.mark.parametrize("form", ["{:03}", "{}.png"])
def test_each_raters_file_may_write_the_cases_in_its_own_way(save, form):
    names = [form.format(number) for number in range(1, 25)]
    dataset = read_tables(*own_files(save, Berg=range(1, 25), Lund=names))
    assert dataset.grades["Modic"].cases == tuple(names)
    assert any("from different tables, as the same case" in note for note in dataset.notes)


@pytest.mark.parametrize(
    "headings",
    [
        ("Obs1_1", "Obs1_2", "Obs2"),
        ("Reader 1", "Reader 1 reread", "Reader 2"),
        ("Müller Messung 1", "Müller Messung 2", "Weber Messung 1"),
    ],
)
def test_one_raters_second_reading_is_no_third_rater(headings):
    grades = read_grades(GRADES.set_axis(headings, axis=1))
    assert (len(grades.raters), grades.reading[:3].tolist()) == (2, [1, 2, 1])


def test_readings_may_have_any_names_once_they_are_said_to_be_readings():
    table = graded("Ib spring", "Ib autumn", "Jo spring", "Jo autumn")
    assert "--layout rater-by-reading" in [rival.option for rival in propose_layout(table).rivals]
    assert read_grades(table, layout="rater-by-reading").grade.tolist() == clean(table)[1]


def test_the_many_names_of_a_reference_standard(refusal):
    for name in ("True status", "Reference diagnosis"):
        dataset = read_tables(GRADES.assign(**{name: GRADES["Lund"]}))
        assert [*dataset.truth.values()] == [GRADES["Lund"].astype(str).to_dict()]
    assert "--column truth=Ref" in refusal(GRADES.assign(Ref=GRADES["Lund"]))
    assert not read_tables(GRADES.assign(**{"Reference no": range(800, 824)})).truth


def test_items_are_questions_beside_patients_and_cases_beside_subjects():
    long = GRADES.reset_index().melt("case", var_name="rater", value_name="score")
    items = pd.concat(long.assign(Item=name) for name in ("Gait", "Speech"))
    assert [*read_tables(items.rename(columns={"case": "Patient"})).grades] == ["Gait", "Speech"]
    assert values(long.rename(columns={"case": "item", "rater": "subject"})) == clean(GRADES)


def test_who_made_the_comparisons(save, refusal):
    sides = np.array([RNG.choice(CASES[:8], 2, replace=False) for _ in range(30)])
    pairs = pd.DataFrame(sides, columns=["stim_left", "stim_right"])
    pairs["response"] = ["f", "j", "j"] * 10
    table = pairs.assign(subject=np.repeat(RATERS, 10))
    assert "--choice left=f,right=j" in refusal(table)
    record = read_comparisons(table, choice="left=f,right=j")
    assert (record.raters, record.score.sum()) == (RATERS, 10)
    files = [save(pairs[n::2].to_csv(index=False), f"reader{n}.csv") for n in (0, 1)]
    (record,) = read_tables(*files, choice="left=f,right=j").records
    assert record.raters == ("reader0", "reader1")
