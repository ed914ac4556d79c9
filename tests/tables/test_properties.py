import contextlib

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelscale.errors import InputError
from panelscale.tables import read_cells, read_comparisons, read_grades, read_tables, write_csv

NAME = st.text("abcXYZø019 =+-@'\",;._<é李", min_size=1, max_size=12).map(str.strip).filter(bool)
NAMES = st.lists(NAME, min_size=2, max_size=6, unique_by=lambda name: "".join(name.lower().split()))
HEADINGS = """case rater grade reading question left right choice winner loser count status id A B
    Mean Max age pairing tie simulated picture seconds left_wins right_wins session a b"""
VALUES = """1 2 3 4 0 99 -1 2.5 1,0 1e99 2-3 II 2a T1 4* a b A left right tie yes no mild NA - Total
    counted undone x.png 2024-01-01 " ; ø ² ١ * ="""
CELL = st.sampled_from(["", "", *VALUES.split()]) | st.text(max_size=4)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "layout": st.sampled_from(["long", "cases-in-rows", "raters-in-rows", "cases"]),
        "scale": st.sampled_from(["1,2,3", "nominal", "a=no,yes"]),
        "missing": st.sampled_from(["99", "a"]),
        "choice": st.sampled_from(["side", "case"]),
        "columns": st.sampled_from(
            ["case=A", "ignore=case", "reading=rows", "case=a+b", "grade=B"]
        ),
    },
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@st.composite
def studies(draw):
    cases, raters = draw(NAMES), draw(NAMES)
    rows = [
        (case, rater, str(draw(st.integers(1, 3))), reading)
        for case in cases
        for rater in raters
        for reading in draw(st.sampled_from([(1,), (1,), (1, 2), ()]))
    ]
    rows = rows or [(cases[0], raters[0], "1", 1)]
    return pd.DataFrame(draw(st.permutations(rows)), columns=["case", "rater", "grade", "reading"])


@st.composite
def tables(draw):
    usual = ["case rater grade", "left right choice", "winner loser", "case A B", "a b", ""]
    extra = st.lists(st.sampled_from(HEADINGS.split()) | CELL, max_size=3)
    headings = draw(st.permutations(draw(st.sampled_from(usual)).split() + draw(extra)))
    columns = [st.sampled_from(draw(st.lists(CELL, min_size=1, max_size=4))) for _ in headings]
    return pd.DataFrame(
        draw(st.lists(st.tuples(*columns), max_size=7)), columns=headings, dtype=object
    )


def rows_of(frame):
    return sorted(map(tuple, frame.to_numpy().tolist()))


@given(studies(), st.permutations(["case", "rater", "grade", "reading"]))
def test_order_of_rows_and_columns_changes_nothing(folder, study, columns):
    write_csv(study[columns].iloc[::-1], folder / "long.csv")
    grades = read_grades(folder / "long.csv")
    assert rows_of(grades.to_frame()) == rows_of(study)
    assert grades.to_frame().equals(read_grades(study).to_frame())


@given(studies(), st.sampled_from([("case", "rater"), ("rater", "case")]))
def test_wide_is_the_same_as_long(folder, study, roles):
    down, across = roles
    wide = study.pivot(index=[down, "reading"], columns=across, values="grade")
    write_csv(wide.reset_index(), folder / "wide.csv")
    grades = read_grades(folder / "wide.csv", layout=f"{down}s-in-rows")
    assert grades.to_frame().equals(read_grades(study).to_frame())


@given(NAMES, st.data())
def test_order_of_comparisons_changes_nothing(names, data):
    row = st.tuples(
        st.permutations(names),
        st.sampled_from(["left", "right", "tie"]),
        st.sampled_from("AB"),
        st.integers(1, 3),
    )
    rows = [(*pair[:2], *rest) for pair, *rest in data.draw(st.lists(row, min_size=1))]
    one, other = (
        read_comparisons(pd.DataFrame(order, columns=["left", "right", "choice", "rater", "count"]))
        for order in (rows, data.draw(st.permutations(rows)))
    )
    assert one.to_frame().equals(other.to_frame())
    assert one.count.sum() == sum(row[-1] for row in rows)


@settings(max_examples=150)
@given(st.lists(tables(), min_size=1, max_size=2), st.booleans(), OPTIONS)
def test_any_table_gives_a_result_or_an_input_error(folder, frames, as_files, options):
    sources = [folder / f"{number}.csv" for number in range(len(frames))] if as_files else frames
    for frame, path in zip(frames, sources if as_files else (), strict=False):
        frame.to_csv(path, index=False, escapechar="\\")
    for read in (read_grades, read_comparisons, read_cells):
        with contextlib.suppress(InputError):
            read(sources[0])
    with contextlib.suppress(InputError):
        dataset = read_tables(*sources, **options)
        records = [*dataset.grades.values(), *dataset.comparisons.values()]
        assert records
        assert all(len(record.to_frame()) for record in records)


@settings(max_examples=100)
@given(st.binary(max_size=60) | st.text(',;\t"\r\n 1aø', max_size=40).map(str.encode))
def test_any_bytes_give_a_result_or_an_input_error(folder, content):
    for start in (b"", b"case,rater,grade\n", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        (folder / "bytes.csv").write_bytes(start + content)
        with contextlib.suppress(InputError):
            assert read_tables(folder / "bytes.csv").notes
