"""One small study, laid out in the many ways that people lay it out."""

import pandas as pd
import pytest

from panelscale.errors import InputError
from panelscale.tables import read_grades, read_tables

CASES = ["01", "02", "03", "04", "NA"]
GRADES = {"Søren": [1, 2, 3, 4, 2], "B": [1, 3, 3, 4, 1], "C": [2, 2, 4, 3, 1]}
ROWS = [(case, rater, GRADES[rater][i]) for i, case in enumerate(CASES) for rater in sorted(GRADES)]
CLEAN = pd.DataFrame(ROWS, columns=["case", "rater", "grade"])


def long(header="case,rater,grade", row="{c},{r},{g}", end="|"):
    return end.join(
        [header, *(row.format(c=c, r=r, g=g, n=n) for n, (c, r, g) in enumerate(ROWS, 1))]
    )


def wide(header="case,Søren,B,C", row="{c},{0},{1},{2}"):
    lines = []
    for n, (case, *grades) in enumerate(zip(CASES, *GRADES.values(), strict=True), 1):
        facts = {"mean": sum(grades) / 3, "top": max(grades), "sd": pd.Series(grades).std()}
        lines.append(row.format(*grades, c=case, n=n, age=50 + 7 * n, **facts))
    return "|".join([header, *lines])


def across(corner="Observer", after=""):
    lines = [[corner, *CASES], *([rater, *map(str, grades)] for rater, grades in GRADES.items())]
    return "|".join(map(",".join, lines)) + after


def assert_clean(grades):
    assert grades.cases == tuple(CASES)
    assert grades.scale.labels == ("1", "2", "3", "4")
    assert grades.to_frame().to_numpy().tolist() == [[c, r, str(g), 1] for c, r, g in ROWS]


ORDINARY = {
    "semicolons and decimal commas": long("case;rater;grade", "{c};{r};{g},0"),
    "tabs": long("case\trater\tgrade", "{c}\t{r}\t{g}"),
    "spaces": long("case rater grade", "{c} {r} {g}"),
    "old Mac line ends": long(end="\r"),
    "Windows line ends": long(end="\r\n"),
    "stray spaces": long(" Case , RATER,grade ", ' {c} , "{r}",\xa0{g} '),
    "synonyms": long("Patient no.,Reviewer_ID,Rating (1-4)"),
    "other column order": long("score,judge,image", "{g},{r},{c}"),
    "titles": "Hip study, round 1, final|Exported:,today||" + long(),
    "titles over semicolons": "Hips, 2020|Ward 3, east|"
    + wide("case;Søren;B;C", "{c};{0},0;{1},0;{2},0"),
    "titles over a wide table": "Study:,Hips|" + wide(),
    "empty rows and columns": ",,,,||" + long(",case,,rater,grade,", ",{c},,{r},{g},", "|,,,,|"),
    "R's write.csv": long('"","case","rater","grade"', '"{n}","{c}","{r}",{g}'),
    "R's write.table": long('"case" "rater" "grade"', '"{n}" "{c}" "{r}" {g}'),
    "pandas' index, twice": long(",Unnamed: 0,case,rater,grade", "{n},{n},{c},{r},{g}"),
    "cases in the index": long(",rater,grade"),
    "a row id": long("id,Knie,rater,grade", "{n},{c},{r},{g}"),
    "a case and its file": long("patient,image,rater,grade", "{c},{c}.png,{r},{g}"),
    "remarks": long("case,rater,grade,remark", '{c},{r},{g},"good, sharp"'),
    "an unknown name for the grade": long("case,rater,Garden"),
    "a reading that is the grade": long("Image,Reader,Reading"),
    "an unknown name for the rater": long("case,Who,grade"),
    "joined files": long().replace("|03,B", "|case,rater,grade|03,B"),
    "a total": long() + "|Total,,36",
    "zeros kept for Excel": long(row='="{c}",{r},{g}'),
    "letter case in names": long().replace("02,Søren", "02,SØREN").replace("03,B", "03,b"),
    "wide": wide(),
    "wide under ID": wide("ID,Søren,B,C"),
    "wide with row numbers": wide(",case,Søren,B,C", "{n},{c},{0},{1},{2}"),
    "wide with a running number": wide("No,Patient,Søren,B,C", "{n},{c},{0},{1},{2}"),
    "wide with cases last": wide("Søren,B,C,case", "{0},{1},{2},{c}"),
    "wide with summaries": wide(
        "case,Søren,B,C,Mean grade,Max,SD", "{c},{0},{1},{2},{mean:.2f},{top},{sd:.2f}"
    ),
    "wide with worded summaries": wide(
        "case,Søren,B,C,PanelMedian,Std Dev,S.D.", "{c},{0},{1},{2},2,1,{sd:.2f}"
    )
    + "|Overall mean,2,2,2",
    "wide under a form": "Study:,Hips,Rater:,all,Date:,May|" + wide(),
    "wide under a legend": "Scale:,1,2,3||" + wide(),
    "an end-of-file mark": wide() + "|\x1a",
    "Danish headings": long("Patient,Bedømmer,Grad"),
    "melted by pandas": long("case,variable,value"),
    "wide with a consensus": wide("case,Søren,B,C,Consensus", "{c},{0},{1},{2},{0}"),
    "wide with summary rows": wide() + "||Average,2.4,2.4,2.4|Max,4,4,4|n,5,5,5",
    "wide with facts": wide("case,Age (years),Sex,Søren,B,C", "{c},{age},1,{0},{1},{2}"),
    "wide with free text": wide("case,Søren,B,C,Klinik", "{c},{0},{1},{2},north"),
    "wide with a footnote": wide() + "||Graded on the ward monitor",
    "wide under a merged corner": "Case,Raters,,|" + wide(",Søren,B,C"),
    "wide with Grade under each name": "Case,Søren,B,C|" + wide(",Grade,Grade,Grade"),
    "wide with Grade beside the corner": ",Søren,B,C|" + wide("Case,Grade,Grade,Grade"),
    "wide beside a key": wide("case,Søren,B,C,,Code,Meaning")
    .replace("|02", ",,1,intact|02")
    .replace("|03", ",,2,cracked|03"),
    "raters in rows": across(),
    "raters in rows with summaries": across(after="|Median,1,2,3,4,1|Age,50,61,72,83,94"),
    "both named in the corner": across("Rater\\Case"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_gives_its_clean_form(save, name):
    assert_clean(read_tables(save(ORDINARY[name])).grades["table"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(save, encoding):
    assert_clean(read_grades(save(wide(), encoding=encoding)))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("titles", "header is row 4"),
        ("a total", "left out row 17: a summary"),
        ("joined files", "left out row 8"),
        ("remarks", "left out 'remark'"),
        ("letter case in names", "'B' / 'b'"),
        ("wide with summaries", "'Max' and 'SD'"),
        ("wide with facts", "kept 'Age (years)' to describe the cases"),
        ("wide with free text", "'Klinik'"),
        ("wide with a footnote", "left out row 8"),
        ("raters in rows", "raters in rows"),
        ("wide", "3 raters, 5 cases, scale 1 < 2 < 3 < 4"),
    ],
)
def test_it_says_how_it_read_and_what_it_left_out(save, name, said):
    path = save(ORDINARY[name])
    assert said in "\n".join(read_tables(path).notes)
    assert said in repr(read_grades(path))


def test_a_long_table_from_a_form(save):
    path = save(long("Timestamp,Your name,Case,Grade", "{n}:00,{r},{c},{g}"))
    assert_clean(read_grades(path))
    assert_clean(read_grades(path, columns={"rater": "Your name"}))


def test_each_rater_may_have_a_file_or_a_sheet(save, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for rater, own in CLEAN.groupby("rater"):
            own[["case", "grade"]].to_excel(book, sheet_name=rater, index=False)
            save(own[["case", "grade"]].to_csv(index=False), f"files/{rater}.csv")
    for name in ("book.xlsx", "files"):
        grades = read_grades(tmp_path / name)
        assert_clean(grades)
        assert "as those of rater 'Søren'" in grades.notes[-1]


@pytest.mark.parametrize(
    ("header", "order"),
    [
        (",Søren,,B,,C,|case,1st,2nd,1st,2nd,1st,2nd", "001122"),
        ("case,Søren,Søren,B,B,C,C|,Test,Retest,Test,Retest,Test,Retest", "001122"),
        ("Hips|,Round 1,,,Round 2,,|case,Søren,B,C,Søren,B,C", "012012"),
        (",Round 1,,,Round 2,,|,Søren,B,C,Søren,B,C|case", "012012"),
    ],
)
def test_a_header_of_two_rows_crosses_raters_with_readings(save, header, order):
    grades = read_grades(save(wide(header, ",".join(["{c}", *(f"{{{n}}}" for n in order)]))))
    expected = [[c, r, str(g), reading] for c, r, g in ROWS for reading in (1, 2)]
    assert grades.to_frame().to_numpy().tolist() == expected


PIVOT = CLEAN.pivot(index="case", columns="rater", values="grade")
FRAMES = {
    "tidy": CLEAN,
    "shuffled": CLEAN.sample(frac=1, random_state=0),
    "floats": CLEAN.astype({"grade": float}),
    "nullable": CLEAN.convert_dtypes(),
    "categories": CLEAN.astype("category"),
    "indexed": CLEAN.set_index(["case", "rater"]),
    "pivoted": PIVOT,
    "transposed": PIVOT.T,
    "only the columns named": PIVOT.rename_axis(index=None),
    "two levels of columns": CLEAN.pivot(index="case", columns="rater"),
    "index reset": PIVOT.reset_index(),
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames(name):
    assert_clean(read_grades(FRAMES[name]))


@pytest.mark.parametrize(
    ("text", "layout"), [(wide(",Søren,B,C"), "cases-in-rows"), (across("Name"), "raters-in-rows")]
)
def test_only_the_values_tell_raters_from_cases(save, refusal, text, layout):
    assert_clean(read_grades(save(text)))
    assert f"--layout {layout}" in refusal(save(",Ib,Jo,Kai|p,1,2,3|q,3,1,2|r,2,3,1"))
    assert_clean(read_grades(save(text), layout=layout))


def test_a_corner_that_heads_the_row_of_cases_is_not_trusted(save, refusal):
    assert "--layout" in refusal(save(across("Case")))
    assert "--layout" in refusal(save(wide("Rater,Søren,B,C")))


@pytest.mark.parametrize(
    ("text", "raters"),
    [
        (",Rater 1,Rater 2|x,1,2|y,2,2|z,3,1", ("Rater 1", "Rater 2")),
        (",Case 1,Case 2,Case 3|x,1,2,3|y,2,2,1", ("x", "y")),
        ("ID,Case 1,Case 2,Case 3|x,1,2,3|y,2,2,1", ("x", "y")),
        ("ID,Doctor,7,8,9|1,x,1,2,3|2,y,2,2,1", ("x", "y")),
        (
            "case,Nurse 1,Nurse 2,Dr 1,Dr 2|Total knee 1,1,2,1,1|y,2,2,1,2|z,1,1,1,2",
            ("Dr 1", "Dr 2", "Nurse 1", "Nurse 2"),
        ),
        ("rater1,rater2|1,2|2,2|3,1", ("rater1", "rater2")),
        ("case,Surgeon,Radiologist|x,1,2|y,2,2|z,3,1", ("Radiologist", "Surgeon")),
        ("case,Mark,Expert,Patient|x,1,2,1|y,2,2,1|z,3,1,2", ("Expert", "Mark", "Patient")),
        ("case,Max,N,SD,Al,Bo|x,1,2,1,2,1|y,2,2,1,3,2|z,3,1,2,3,3", ("Al", "Bo", "Max", "N", "SD")),
    ],
)
def test_names_that_tell_the_layout_or_only_seem_to(save, text, raters):
    grades = read_tables(save(text)).grades["table"]
    assert (grades.raters, len(grades.cases), len(grades)) == (raters, 3, 3 * len(raters))


def test_a_frame_of_grades_alone_keeps_its_first_rater():
    grades = read_grades(pd.DataFrame(GRADES), layout="cases-in-rows")
    assert (grades.raters, len(grades)) == (("B", "C", "Søren"), 15)


def test_a_column_of_other_numbers_is_no_rater(save, refusal):
    path = save(wide("case,Søren,B,C,Visits", "{c},{0},{1},{2},{age}"))
    assert "--column about=Visits" in refusal(path)
    assert_clean(read_grades(path, columns={"ignore": "visits"}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (wide("case,A,B,A"), "more than one column is headed 'A'"),
        (wide("case,A,B,A.1"), "what stands for a rater"),
        ("case,A,B,smoker|1,1,2,0|2,2,3,1|3,3,3,0|4,4,4,1|5,2,2,1", "about=smoker"),
        (wide("case,A,,C"), "row 2: '1' is in a column with no heading"),
        (long().replace("02,B,3", "02,B,3,5"), "row 5: '5' is in a column with no heading"),
        (long().replace("02,B,3", ",B,3"), "row 5: the case is empty"),
        (long("case,rater,grade,grade", "{c},{r},{g},1"), "could each be the grade"),
        (long().replace("02,B,3", '"02,B,3'), "row 5 cannot be split"),
        (long().replace("02,B,3", '"02,B,3').replace("03,B", '03",B'), "stray quotation mark"),
        (long().replace("02,", "1.23457E+11,"), "rounded"),
        (long().replace("02,", "#REF!,"), "#REF!"),
        ("case,rater,grade|1,A,|2,A,NA", "no grades"),
        ("case,rater,grade", "empty"),
        ("", "empty"),
        ("just a sentence", "empty"),
        ("grade|1|2", "only one column"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "not text"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(save, refusal, text, cause):
    message = refusal(save(text))
    assert "table.csv" in message
    assert cause in message


def test_columns_by_name(save, refusal):
    path = save("My study|" + long("Knie,Wer,Note"))
    assert_clean(read_grades(path, columns=["case=Knie", "rater=wer", "grade=Note"]))
    assert "no table has a column 'Hüfte'" in refusal(path, columns={"case": "Hüfte"})
    assert "ROLE=NAME" in refusal(path, columns=["knee"])


def test_two_columns_make_one_case(save, refusal):
    path = save("patient,side,rater,grade|1,L,A,1|1,R,A,2|1,L,B,1|1,R,B,3")
    assert read_grades(path).cases == ("1 L", "1 R")
    assert read_grades(path, columns=["case=side+patient"]).cases == ("L 1", "R 1")
    path = save(path.read_text().replace("side", "puoli"))
    assert "--column case=patient+puoli" in refusal(path)
    assert read_grades(path, columns=["case=patient+puoli"]).cases == ("1 L", "1 R")


def test_names_that_differ_in_letter_case_stay_apart_when_used_side_by_side(save):
    grades = read_grades(save("case,a,A|x,1,2|X,2,2|1,1,1|001,2,1"))
    assert (grades.raters, grades.cases) == (("A", "a"), ("001", "1", "X", "x"))


def test_random_codes_keep_their_letter_case():
    cases = [f"aB{number}" for number in range(60)] + ["Ab0"]
    frame = pd.DataFrame({"case": cases, "rater": ["A"] * 60 + ["B"], "grade": 1})
    assert len(read_grades(frame).cases) == 61


def test_long_names_and_long_rows_far_down_the_file(save):
    names = [str(number) for number in range(300)] + ["a name much longer than the others, ø"]
    rows = "|".join(f'"{name}",A,1' for name in names)
    assert read_grades(save(f"case,rater,grade|{rows},a remark")).cases == tuple(names)


@pytest.mark.parametrize("name", ["Иван", "≥3", "Ñuño", "§1", "# coding: latin1 ø"])
def test_text_that_would_also_pass_in_another_encoding(save, name):
    for encoding in ["utf-8", "utf-8-sig", "cp1252"][: 3 if max(name) < "Ā" else 2]:
        path = save(f"{name},case,A|1,1,2|2,2,2", encoding=encoding)
        assert set(read_grades(path).raters) == {"A", name}


def test_a_harsh_rater_is_still_a_rater(save):
    grades = read_grades(save("case,Ib,Jo,Kai|1,1,1,3|2,1,2,3|3,2,2,4|4,2,1,3|5,2,2,4"))
    assert grades.raters == ("Ib", "Jo", "Kai")


def test_semicolons_in_every_row_of_a_file_with_commas(save):
    assert read_grades(save("case,A;a,B|1;x,1,2|2;x,2,2")).raters == ("A;a", "B")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_grades(tmp_path / "absent.csv")


def test_a_cell_too_many_where_the_parser_starts_a_new_chunk(save, refusal):
    rows = ["case,rater,grade", *(f"{case},A,1" for case in range(2**15))]
    assert "row 32769: '5'" in refusal(save("|".join(rows) + ",5"))
