"""Reading a million rows, against `pandas.read_csv(dtype=str)` on the same file."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import best_time, state
from panelscale.tables import read_comparisons, read_grades, read_tables

ROWS = 1_000_000
READ_AS_TEXT = partial(pd.read_csv, dtype=str)
WORDS = np.array(["none", "mild", "moderate", "severe"])


def grades(rows: int, raters: int, named: bool = False, shuffled: bool = False) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    case, rater = np.divmod(np.arange(rows), raters)
    table = pd.DataFrame({"case": case + 1, "rater": rater + 1, "grade": rng.integers(0, 4, rows)})
    if named:
        table["case"] = "knee-" + table["case"].astype(str)
        table["rater"] = "Surgeon " + table["rater"].astype(str)
        table["grade"] = WORDS[table["grade"]]
    return table.sample(frac=1, random_state=0) if shuffled else table


def with_gaps(rows: int) -> pd.DataFrame:
    table = grades(rows, 10, shuffled=True)
    repeated, empty = table.index % 100 == 1, table.index % 50 == 0
    return table.assign(reading=1 + repeated, grade=table["grade"].astype("Int64").mask(empty))


def crowd(rows: int) -> pd.DataFrame:
    """Five of 5,000 workers to a case, with random codes for names."""
    rng = np.random.default_rng(0)
    table = grades(rows, 5, shuffled=True)
    codes = np.array([f"{code:012x}" for code in rng.integers(0, 16**12, rows // 5 + 1)])
    workers = (rng.integers(0, 1000, len(codes))[table["case"]] * 5 + table["rater"]).astype(str)
    return table.assign(case=codes[table["case"]], rater="w" + workers)


def comparisons(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    cases = rows // 20
    left = rng.integers(0, cases, rows)
    right = (left + rng.integers(1, cases, rows)) % cases
    choice = rng.choice(["left", "right"], rows)
    return pd.DataFrame({"left": left, "right": right, "choice": choice, "rater": left % 13})


def main() -> None:
    tables = {
        "numbers, 10 raters": (read_grades, partial(grades, ROWS, 10)),
        "numbers, 10 raters, shuffled": (read_grades, partial(grades, ROWS, 10, shuffled=True)),
        "numbers, 5 raters": (read_grades, partial(grades, ROWS, 5)),
        "names and words, 20 raters": (read_grades, partial(grades, ROWS, 20, True, True)),
        "repeats and empty cells": (read_grades, partial(with_gaps, ROWS)),
        "five questions": (read_tables, lambda: grades(ROWS, 10).eval("question = case % 5")),
        "sparse crowd": (read_grades, partial(crowd, ROWS)),
        "comparisons": (read_comparisons, partial(comparisons, ROWS)),
    }
    seconds = partial(best_time, repeats=3, clock=time.process_time)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (read, make) in tables.items():
            make().to_csv(path, index=False)
            # In turns, so that a busy spell on the machine falls on both.
            turns = [[seconds(partial(r, path)) for r in (read, READ_AS_TEXT)] for _ in range(2)]
            ours, theirs = np.min(turns, axis=0)
            state(f"{name}: seconds for a million rows", ours)
            state(f"{name}: time over that of pandas.read_csv", ours / theirs, at_most=5)
        readers, times = {"ours": read_grades, "pandas.read_csv": READ_AS_TEXT}, []
        for rows in (ROWS // 5, ROWS * 2):
            crowd(rows).to_csv(path, index=False)
            times.append([seconds(partial(read, path)) for read in readers.values()])
        for name, small, large in zip(readers, *times, strict=True):
            state(f"sparse crowd: growth in time for 10 times the rows, {name}", large / small)


if __name__ == "__main__":
    main()
