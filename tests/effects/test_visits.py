"""Which cases follow which, from the names that people give to visits and knees."""

import numpy as np
import pandas as pd
import pytest

from panelscale.data import Dataset
from panelscale.effects.changes import changes_between_visits
from panelscale.effects.chronology import in_order
from panelscale.effects.visits import describe_cases


def described(rows, **columns):
    """From rows of a case, its patient and its visit."""
    cases, patients, visits = zip(*rows, strict=True)
    dataset = Dataset(
        "q",
        {},
        cases=pd.DataFrame(columns, cases),
        patients=dict(zip(cases, patients, strict=True)),
        visits=dict(zip(cases, visits, strict=True)),
    )
    return describe_cases(dataset, pd.Index(cases, name="case"))


def changes(cases, severity):
    table = changes_between_visits(cases, np.tile(np.array(severity, float), (4, 1)))
    return table["change"].tolist() if len(table) else []


@pytest.mark.parametrize(
    "visits",
    [
        ["2", "10"],
        ["baseline", "6 weeks", "3 months", "1 year", "final"],
        ["Pre-op", "post-op"],
        ["2 weeks before", "day 1", "1y"],
        ["2019-12-01", "2020-01-30"],
        ["25/11/2019", "01/02/2020", "14/02/2020"],
        ["11/25/2019", "2/1/2020"],
        ["December 2019", "April 2020"],
        ["V0", "V1", "V12"],
        ["Visit 2 (6 weeks)", "Visit 3 (3 months)"],
    ],
)
def test_visits_are_put_in_order_of_time(visits):
    assert in_order(visits[::-1]) == (visits, True)


@pytest.mark.parametrize("visits", [["03/04/2020", "04/03/2020"], ["V2", "6 weeks"], ["B", "A"]])
def test_names_that_do_not_tell_the_order_are_known_not_to(visits):
    assert in_order(visits) == (visits, False)


def test_an_untold_order_is_the_tables_unless_its_rows_disagree():
    rows = [(p + visit, p, visit) for p in "ab" for visit in ("injury", "healed")]
    cases, notes = described(rows)
    assert (changes(cases, [3, 1, 2, 1]), "as in the table" in notes[0]) == ([-2, -1], True)
    cases, notes = described([*rows[:2], *rows[:1:-1]])
    assert (changes(cases, [3, 1, 1, 2]), "no patient's change" in notes[0]) == ([], True)


def test_dates_become_each_patients_first_and_second_visit():
    rows = [(f"{p}-{t}", str(p), f"20{10 + 2 * p + t}-01-01") for p in range(5) for t in (0, 1)]
    assert described(rows)[0]["visit"].tolist() == ["1st visit", "2nd visit"] * 5


@pytest.mark.parametrize("name", ["{p}_{side}_{visit}", "{visit}-{p}-{side}", "x{place}"])
def test_a_knee_is_followed_by_its_name_or_its_side(name):
    keys = [(p, side, visit) for p in "12" for side in "LR" for visit in "12"]
    rows = [
        (name.format(p=p, side=side, visit=visit, place=place), p, visit)
        for place, (p, side, visit) in enumerate(keys)
    ]
    sides = {"side": [key[1] for key in keys]} if "place" in name else {}
    assert changes(described(rows, **sides)[0], [0, 1, 5, 7, 0, 3, 5, 9]) == [1, 2, 3, 4]


def test_two_unnamed_knees_and_then_one_give_no_change():
    rows = zip("uvwxyz", "aaabbb", "112123", strict=True)
    assert changes(described(list(rows))[0], [0, 4, 4, 1, 2, 4]) == [1, 2]
