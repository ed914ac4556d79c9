"""Counts, roles, measurements, workbooks' looks, doubts and saved layouts."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

from panelscale import analyze, measure_agreement
from panelscale.errors import InputError
from panelscale.tables import propose_layout, read_grades, read_tables

RNG = np.random.default_rng(1)
CASES = pd.Index([f"k{number}" for number in range(40)], name="case")


def panel(*raters, levels=4):
    """Raters who agree with each other, and with no other panel."""
    seen = RNG.normal(size=(40, 1)) + RNG.normal(0, 0.3, (40, len(raters)))
    return pd.DataFrame(np.digitize(seen, np.linspace(-1, 1, levels - 1)), CASES, raters)


THREE, OTHERS = panel("Ib", "Jo", "Kai"), panel("Mo", "Nia")
LONG = THREE.reset_index().melt("case", var_name="rater", value_name="grade")
ANGLES = pd.DataFrame(RNG.normal(40, 12, (40, 1)) + RNG.normal(0, 2, (40, 3)), CASES, THREE.columns)


def test_a_rater_who_agrees_with_nobody_is_first_a_doubt():
    table = THREE.assign(Lee=OTHERS["Mo"])
    proposal = propose_layout(table)
    assert (proposal.layout, "'Lee' may be no rater" in proposal.doubt) == (None, True)
    fact, rater = proposal.rivals
    assert (fact.option, fact.dropped) == ("--column about=Lee", 40)
    assert read_tables(table, layout=fact.layout).cases["Lee"].tolist() == OTHERS["Mo"].tolist()
    assert len(read_grades(table, layout=rater.layout).raters) == 4
    assert len(read_grades(table.rename(columns={"Lee": "Rater 4"})).raters) == 4


def test_two_families_of_columns_and_agreement_at_chance_are_doubts(refusal):
    mixed = THREE.join(OTHERS)[["Ib", "Mo", "Jo", "Nia", "Kai"]]
    assert "--column about=Mo --column about=Nia" in refusal(mixed)
    assert "no better than chance" in refusal(THREE.apply(RNG.permutation))


@pytest.mark.parametrize("heading", ["Consensus KL", "Agreed grade", "Final call", "True grade"])
def test_a_grade_that_the_panel_settled_on_is_no_rater(heading):
    table = THREE.assign(**{heading: THREE["Ib"]})
    assert read_grades(table).raters == ("Ib", "Jo", "Kai")


@pytest.mark.parametrize("way", ["median", "max"])
def test_a_column_that_is_computed_from_the_raters_is_a_doubt(refusal, way):
    assert f"the {way} of the others" in refusal(THREE.assign(Samlet=THREE.agg(way, axis=1)))


@pytest.mark.parametrize("size", [12, 40])
def test_measurements_with_no_column_of_names_keep_the_first_rater(size):
    (record,) = read_tables(ANGLES[:size].reset_index(drop=True)).measurements.values()
    assert (record.raters, len(record.cases)) == (("Ib", "Jo", "Kai"), size)


def test_categories_that_sound_like_questions_stay_the_grades():
    scores = np.tile(["Cyst", "Fracture"], 60)
    table = LONG.assign(grade=scores).set_axis(["Röntgenbild", "rater", "Score"], axis=1)
    assert read_grades(table).scale.labels == ("Cyst", "Fracture")


def test_headings_that_only_the_values_can_part():
    table = pd.concat([THREE.add_suffix("garden"), panel(*THREE).add_suffix("singh")], axis=1)
    found = read_tables(table.rename(columns=str.lower)).grades
    assert {q: g.raters for q, g in found.items()} == dict.fromkeys(
        ["garden", "singh"], ("ib", "jo", "kai")
    )


def test_advice_goes_on_past_a_second_doubt_and_counts_what_it_drops(refusal):
    table = THREE.assign(Lee=OTHERS["Mo"])
    table.iloc[:2, 0] = 99
    assert "leaves out 42 answers), give --column about=Lee --missing 99" in refusal(table)


def test_advice_that_would_not_work_is_not_given(refusal):
    message = refusal(pd.concat([LONG, LONG[:1].assign(grade=99, case="")]))
    assert "--scale" not in message
    assert "--missing 99" in message


@pytest.mark.parametrize(
    "options",
    [
        {"choice": "side"},
        {"sheet": "Data"},
        {"header": 2},
        {"layout": "raters-in-rows"},
        {"layout": "matrix"},
        {"layout": "absent.toml"},
        {"columns": "picture=grade"},
        {"columns": "truth=Lee"},
        {"scale": "KL=0..4"},
    ],
)
def test_an_option_that_cannot_be_honoured_is_an_error(refusal, options):
    assert f"--{min(options).removesuffix('s')}" in refusal(LONG.assign(x=LONG["grade"]), **options)


def test_a_scale_for_comparisons_is_an_error(save, refusal):
    assert "--scale" in refusal(save("winner,loser|a,b"), scale="1,2")


def test_an_edited_layout_is_followed_and_checked(save, tmp_path, refusal):
    path = save(THREE.assign(Lee=THREE["Ib"]).to_csv() + "Mean,1,1,1,1")
    text = read_tables(path).layout
    edited = text.replace('holds = "grade", rater = "Lee"', 'holds = "truth"')
    layout = save(edited.replace('"3"]', '"3", "4"]').encode(), "layout.toml")
    found = read_tables(save(path.read_bytes(), "renamed.csv"), layout=layout)
    assert (found.grades["table"].raters, len(found.grades["table"].scale)) == (tuple(THREE), 5)
    assert found.truth == {"table": THREE["Ib"].astype(str).to_dict()}
    for old, new, cause in [
        ("Jo", "Joe", "column C is not headed 'Jo'"),
        ("Mean", "k99", "row 42 does not start with 'Mean'"),
        ("Mean,1", "Mean,1,1", "does not say what column F holds"),
        ("k1,", "k1,7", "is not a grade of the scale"),
    ]:
        assert cause in refusal(save(path.read_text().replace(old, new), "new.csv"), layout=layout)
    for old, new, cause in [
        ('"truth"', '"trut"', "cannot hold 'trut'"),
        ("header =", "headers =", "at 'tables 1 headers'"),
        ("[[tables]]", "[[tables]", "not a layout in TOML"),
        ('name = "table"', 'name = "KL"', "question 'KL'"),
    ]:
        assert cause in refusal(path, layout=save(edited.replace(old, new).encode(), "bad.toml"))


def test_counts_keep_no_rater():
    counts = pd.crosstab(LONG["case"], LONG["grade"]).rename(columns="Grade {}".format)
    named = measure_agreement(read_grades(LONG))["value"]
    for table in (counts, LONG.value_counts(["case", "grade"]).reset_index()):
        found = measure_agreement(read_grades(table))["value"].dropna()
        assert {"conger_kappa", "icc_2_1", "kappa_quadratic"}.isdisjoint(found.index)
        assert found.to_dict() == pytest.approx(named[found.index].to_dict())
    assert set(analyze(counts).tables) == {"agreement"}


def test_counts_of_unequal_panels_are_a_doubt(refusal):
    counts = pd.crosstab(LONG["case"][9:], LONG["grade"][9:]).set_axis(
        ["ab", "cd", "ef", "gh"], axis=1
    )
    assert "--layout counts" in refusal(counts)
    assert len(read_grades(counts, layout="counts")) == 111


def test_conditions_share_a_scale_and_sessions_are_readings():
    later = LONG.assign(grade=LONG["grade"].clip(1, 3))
    table = pd.concat([later.assign(session="post"), LONG.assign(session="pre")])
    found = read_tables(table)
    assert found.conditions == {f"grades ({c})": ("grades", c) for c in ("pre", "post")}
    assert [(q, len(g.scale)) for q, g in found.grades.items()] == [
        ("grades (pre)", 4),
        ("grades (post)", 4),
    ]
    assert len(read_grades(table, question="grades (post)")) == 120
    numbered = read_grades(table.replace({"pre": "1", "post": "2"}))
    assert (numbered.reading.max(), "repeated readings" in repr(numbered)) == (2, True)


def test_patients_visits_truth_and_groups_in_long_and_wide_tables():
    about = pd.DataFrame(
        {"patient": np.arange(40) // 2, "visit": np.arange(40) % 2, "truth": OTHERS["Mo"]}, CASES
    ).assign(Age=range(40, 80))
    wide = about.join(THREE)
    long = LONG.join(about, on="case").assign(
        group=lambda t: t["rater"].map({"Ib": "a", "Jo": "a", "Kai": "b"})
    )
    for table in (wide, long, wide.reset_index(drop=True), long.drop(columns="case")):
        found = read_tables(table)
        assert len(found.grades["grades"]) == 120
        assert (len(found.patients), len({*found.patients.values()})) == (40, 20)
        assert sorted(found.visits.values()) == ["0"] * 20 + ["1"] * 20
        assert (
            list(map(int, map(found.truth["grades"].get, found.cases.index)))
            == about["truth"].tolist()
        )
        assert found.cases["Age"].tolist() == about["Age"].tolist()
    assert found.raters["group"].tolist() == ["a", "a", "b"]


def test_the_truth_among_the_raters_and_in_conflict(refusal):
    found = read_tables(LONG, columns="truth=Kai")
    assert (found.grades["grades"].raters, found.truth["grades"]) == (
        ("Ib", "Jo"),
        THREE["Kai"].astype(str).to_dict(),
    )
    assert "already has another truth" in refusal(LONG.assign(truth=range(120)))


def test_a_table_of_raters(save, refusal):
    grades = save(THREE.to_csv(), "hips.csv")
    found = read_tables(grades, save("Reader,group,years|ib,a,3|Jo,b,12|Kai,b,", "panel.csv"))
    assert found.raters["years"].fillna(0).to_dict() == {"Ib": 3, "Jo": 12, "Kai": 0}
    assert "must be the same" in refusal(grades, save("rater,group|X,a", "raters.csv"))


def test_measurements_get_no_grade_model(refusal):
    for table in (ANGLES.round(), ANGLES.round(1), ANGLES.round(1).T.rename_axis("rater")):
        found = read_tables(table.rename_axis(columns=None))
        assert (len(found.measurements["grades"]), found.grades) == (120, {})
    assert "--missing 999" in refusal(ANGLES.round().mask(ANGLES.iloc[0, 0] == ANGLES, 999))
    assert len(read_tables(THREE, scale="measured").measurements["grades"]) == 120
    analysis = analyze(ANGLES.round(1))
    assert set(analysis.tables) == {"agreement", "measurement", "limits", "raters"}
    with pytest.raises(InputError, match="120 measurements"):
        read_grades(ANGLES.round(1))


def test_class_codes_are_categories_but_an_uneven_scale_is_asked_about(refusal):
    six = panel(*THREE, levels=6)
    assert not read_grades(six.map([31.2, 11.1, 44.3, 12.2, 32.1, 11.3].__getitem__)).scale.ordered
    assert "--scale 0,5,10,25,50,100" in refusal(six.map([0, 5, 10, 25, 50, 100].__getitem__))


@pytest.mark.parametrize(("order", "ordered"), [([0, 1, 2, 3], True), ([2, 0, 3, 1], False)])
def test_labels_that_spss_calls_nominal(tmp_path, order, ordered):
    labels = {rater: dict(enumerate(["1. oak", "2. ash", "3. elm", "4. yew"])) for rater in THREE}
    table, nominal = THREE.map(order.__getitem__).astype(float), dict.fromkeys(THREE, "nominal")
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(table, str(path), variable_value_labels=labels, variable_measure=nominal)
    assert read_grades(path).scale.ordered == ordered


def test_what_a_workbook_shows_and_hides(tmp_path, refusal):
    book = openpyxl.Workbook()
    for row in [["case", "A", "B", "Mean"], *([n, 1, 2, f"=B{n + 1}"] for n in (1, 2, 3))]:
        book.active.append(row)
    book.active["A2"].number_format, book.active["A3"].number_format = "000", '"P"00'
    book.active.row_dimensions[4].hidden = book.active.column_dimensions["C"].hidden = True
    book.save(tmp_path / "a.xlsx")
    grades = read_grades(tmp_path / "a.xlsx")
    assert set(grades.cases) == {"001", "P02", "3"}
    assert "hidden, but read like the rest: row 4; column C ('B')" in repr(grades)
    book.active["D1"] = "C"
    book.save(tmp_path / "a.xlsx")
    assert "'C' holds formulas that were never calculated" in refusal(tmp_path / "a.xlsx")


def test_hidden_rows_in_an_old_workbook(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), cell in np.ndenumerate(
        [["case", "A", "B"], ["x", "1", "2"], ["y", "2", "2"]]
    ):
        sheet.write(row, column, str(cell))
    sheet.row(2).hidden = sheet.col(1).hidden = True
    book.save(tmp_path / "a.xls")
    assert "row 3; column B ('A')" in repr(read_grades(tmp_path / "a.xls"))


def test_another_encoding_is_named(save):
    assert "Windows-1252" in repr(read_grades(save("case,Åse,B|1,1,2", encoding="cp1252")))
    assert "encoded" not in repr(read_grades(save("case,Åse,B|1,1,2")))


def test_counts_with_no_names_for_the_cases():
    counts = pd.crosstab(LONG["case"], LONG["grade"]).add_prefix("Type ").reset_index(drop=True)
    grades = read_grades(counts.rename_axis(columns=None))
    assert (len(grades.cases), len(grades), grades.anonymous) == (40, 120, True)


@pytest.mark.parametrize("heading", ["Which type?", "Which type?{}", "Case {}0"])
def test_an_anonymous_form(save, heading):
    form = THREE.T.set_axis([heading.format(n or "") for n in range(40)], axis="columns")
    form.insert(0, "Post", ["senior", "junior", "senior"])
    form.insert(0, "Timestamp", ["9:00", "9:30", "9:45"])
    grades = read_grades(save(form.to_csv(index=False)))
    assert grades.grade.tolist() == THREE.to_numpy().ravel().tolist()


@pytest.mark.parametrize("headings", ["Neer,AO,Neer,AO", "Neer,AO,Neer.1,AO.1"])
def test_the_same_headings_for_each_rater(save, headings):
    table = THREE.join(OTHERS)[["Ib", "Mo", "Jo", "Nia"]]
    found = read_tables(save(f"case,{headings}|{table.to_csv(header=False)}")).grades
    assert found["AO"].grade.tolist() == OTHERS.to_numpy().ravel().tolist()


@pytest.mark.parametrize("named", ["in a column", "in the headings"])
def test_raters_who_name_themselves_in_their_own_files(save, named):
    paths = []
    for rater, other in (("Ib", "Mo"), ("Jo", "Nia")):
        own = pd.DataFrame({"Neer": THREE[rater], "AO": OTHERS[other]})
        own = own.assign(Reader=rater) if named == "in a column" else own.add_suffix(f"_{rater}")
        paths.append(save(own.to_csv(), f"{rater}.csv"))
    found = read_tables(*paths).grades
    assert {q: g.raters for q, g in found.items()} == {"AO": ("Ib", "Jo"), "Neer": ("Ib", "Jo")}


def test_uneven_crossings_beside_a_fact():
    table = THREE.set_axis([f"Reader {n} Modic" for n in "123"], axis="columns")
    found = read_tables(table.assign(**{"Reader 1 Neer": OTHERS["Mo"], "ASA": OTHERS["Nia"]}))
    assert {q: len(g.raters) for q, g in found.grades.items()} == {"Modic": 3, "Neer": 1}
    assert list(found.cases) == ["ASA"]
