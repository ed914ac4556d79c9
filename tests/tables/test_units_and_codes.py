"""Measurements and codes as people type them."""

import numpy as np
import pandas as pd
import pytest

from panelscale.tables import read_tables

SIZES = np.random.default_rng(0).normal(size=(30, 2)) + np.arange(5, 35)[:, None]


def wide(cells, headings=("Rater A", "Rater B")):
    table = pd.DataFrame(cells, columns=[*headings])
    return table.set_axis(pd.Index([f"P{n:02}" for n in table.index], name="Patient"))


def only(source, **options):
    (record,) = read_tables(source, **options).records
    return record


@pytest.mark.parametrize("unit", [" mm", "cm", " degrees", "º", "°", " mm²"])
@pytest.mark.parametrize("sizes", [SIZES.round(1), (SIZES / 4).round()])
def test_a_unit_after_the_numbers_makes_them_measurements(unit, sizes):
    table = wide(sizes).map(lambda size: f"{size:g}{unit}".replace(".", ","))
    table.iloc[3, 1] = f"{sizes[3, 1]:g}"
    assert only(table).value.tolist() == sizes.ravel().tolist()


def test_so_does_one_in_the_heading_but_not_initials_or_the_degrees_of_a_burn():
    steps = (SIZES / 4).round()
    assert read_tables(wide(steps, ["Ann (mm)", "Bob (mm)"])).measurements
    assert read_tables(wide(steps, ["Dr MM", "Dr CM"])).grades
    assert only(wide((SIZES / 12).round() + 1).map("{:g}°".format)).scale.labels == (*"1234",)


def test_numbers_in_two_units_or_with_a_mark_between_thousands_are_refused(refusal):
    mixed = wide(SIZES).map("{:.1f} mm".format)
    mixed.iloc[4, 0] = "0.9 cm"
    assert "'0.9 cm' is not written like the other numbers" in refusal(mixed)
    grouped = wide((100 * SIZES).astype(int)).map("{:,}".format)
    for table in grouped, grouped.replace(",", ".", regex=True):
        assert "no mark between thousands" in refusal(table)
    decimals = wide(SIZES).map("{:.3f}".format)
    decimals.iloc[0] = "5"
    assert only(decimals).value[2:] == pytest.approx(SIZES[1:].ravel(), abs=1e-3)


@pytest.mark.parametrize(
    "headings", [("Test", "Retest"), ("Trial 1", "Trial 2"), ("Angle test", "Angle retest")]
)
def test_a_retest_is_no_second_rater(headings):
    record = only(wide(SIZES, headings))
    assert (len(record.raters), record.reading.tolist()) == (1, [1, 2] * 30)
    assert record.value == pytest.approx(SIZES.ravel())
    assert len(only(wide(SIZES, headings), layout="cases-in-rows").raters) == 2


def test_methods_are_compared_where_there_are_no_raters():
    table = wide(SIZES, ["Manual", "Digital"]).reset_index()
    long = table.melt("Patient", var_name="Method", value_name="Angle")
    assert only(long).raters == ("Digital", "Manual")
    raters = long.rename(columns={"Angle": "Ann"}).assign(Bob=long["Angle"] + 1)
    assert len(read_tables(raters).conditions) == 2


@pytest.mark.parametrize(
    ("usual", "others"),
    [
        (["31-A1", "31-A2", "31-B1"], ["31A1", "31 a2", "31.B1"]),
        (["I", "II", "IX"], ["1", "Type II", "9,0"]),
        (["F", "N", "T"], ["Type F", "n", "t"]),
    ],
)
def test_a_code_is_one_category_however_it_is_typed(usual, others):
    record = only(wide([*zip(usual * 2, usual + others, strict=True)]), scale="nominal")
    assert record.scale.labels == (*usual,)
    assert record.grade.tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert [*map(record.scale.find, others)] == [0, 1, 2]


def test_categories_that_are_spelled_nearly_alike_are_pointed_out():
    def notes(*names):
        return " ".join(read_tables(wide([*zip(names, names, strict=True)])).notes)

    assert "--merge Fractrue=Fractrue+Fracture" in notes("Cyst", "Fracture", "Fractrue")
    assert "--merge" not in notes("Stable", "Unstable", "Weber pattern A", "Weber pattern B")


def test_long_frames_may_be_joined_with_their_row_numbers():
    long = wide(SIZES).reset_index().melt("Patient", var_name="rater")
    joined = pd.concat(long.assign(question=name) for name in ("tilt", "step", "gap"))
    assert [len(record) for record in read_tables(joined).records] == [60] * 3


@pytest.mark.parametrize("digits", [0, 1, 12])
def test_the_mean_of_two_raters_measurements_is_no_third_rater(refusal, digits):
    table = wide((3 * SIZES).round(digits), ["Ann", "Bob"])
    mean = table.mean(axis=1).round(digits)
    assert only(table.assign(**{"Mean angle": mean})).raters == ("Ann", "Bob")
    if digits:
        assert only(table.assign(Cobb=mean)).raters == ("Ann", "Bob")
    else:  # a third rater could come as near
        assert "it is the me" in refusal(table.assign(Cobb=mean))
    assert len(only(table.assign(Cy=mean + (SIZES[:, 0] - SIZES[:, 1]).round(digits))).raters) == 3


def test_the_two_sides_of_one_name_are_one_patients(tmp_path):
    sides = {"left": wide(SIZES), "right": wide(SIZES[::-1] + 0.5)}
    across = pd.concat([own.add_prefix(f"{side} ") for side, own in sides.items()], axis=1)
    down = pd.concat(sides, names=["Side", "ID"]).reset_index()
    for side, own in sides.items():
        own.to_csv(tmp_path / f"{side}.csv")
    for table in across, down, tmp_path:
        record = only(table)
        assert (len(record.cases), len(set(record.patients.values()))) == (60, 30)
