"""Random comparisons in each layout are read right, or refused with an option that does so."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from panelscale.errors import InputError
from panelscale.tables import read_tables
from tests.tables import studies

SIDES = [("left", "right"), ("Image A", "Image B"), ("item1", "item2"), ("stimL", "stimR")]
CHOICES = ["choice", "Response", "Which is worse?", "Wahl", "winner"]
CODES = [("left", "right"), ("A", "B"), ("L", "R"), ("1", "2"), ("1", "0"), ("first", "second")]
ENDS = [("winner", "loser"), ("Chosen", "Not chosen"), ("Better", "Worse"), ("Mere", "Mindre")]


def simulate(rng, folder):
    """Every rater sees the same pairs."""
    size, form = rng.integers(6, 15), studies.CASES[rng.integers(len(studies.CASES))]
    names, left = np.array([form.format(n + 1) for n in range(size)]), rng.integers(0, size, 40)
    right, severity = (left + rng.integers(1, size, 40)) % size, rng.normal(size=size)
    study = studies.Study(rng, folder, pd.DataFrame())
    study.separator, gap = study.pick(",;\t"), severity[left] - severity[right]
    pairs = pd.DataFrame({"left": names[left], "right": names[right]})
    rows = pd.concat(
        pairs.assign(rater=rater, won=gap > rng.logistic(size=40))
        for rater in study.pick(studies.RATERS)[: rng.integers(2, 5)]
    )
    ends = np.where(rows.won, [rows.left, rows.right], [rows.right, rows.left])
    study.rows = rows.assign(winner=ends[0], loser=ends[1])
    return study


def listed(study, answer, heading):
    table = study.rows[["rater", "left", "right"]].assign(answer=answer)
    study.save(
        table.set_axis([study.pick(["Judge", "rater"]), *study.pick(SIDES), heading], axis=1)
    )


def sides(study):
    listed(study, np.where(study.rows.won, *study.pick(CODES)), study.pick(CHOICES))


def chosen_cases(study):
    listed(study, study.rows.winner, study.pick(CHOICES))


def cases_that_lost(study):
    listed(study, study.rows.loser, study.pick(["loser", "Not chosen", "rejected_image"]))


def winners_and_losers(study):
    table = study.rows[["rater", "winner", "loser"]]
    study.save(table.set_axis(["Observer", *study.pick(ENDS)], axis="columns"))


def a_column_for_each_rater(study):
    rows = study.rows.assign(choice=np.where(study.rows.won, *study.pick(CODES)))
    pairs = rows[["left", "right"]].iloc[:40].set_axis(study.pick(SIDES), axis="columns")
    study.save(pairs.join(rows.pivot(columns="rater", values="choice")))


def no_header(study):
    study.nameless = ("rater",)
    study.save(study.rows[["left", "right", "winner"]], header=False)


def tallies(study):
    study.nameless = ("rater",)
    table = study.rows.groupby(["left", "right"]).won.agg(wins="sum", n="size").reset_index()
    if study.rng.random() < 0.5:
        table = table.assign(left_wins=table.wins, right_wins=table.pop("n") - table.pop("wins"))
    study.save(table)


def matrix(study):
    study.nameless, names = ("rater",), sorted({*study.rows.left, *study.rows.right})
    wins = pd.crosstab(study.rows.winner, study.rows.loser).reindex(names, columns=names)
    study.save(wins.astype("Int64").reset_index(names=study.pick(["", "winner\\loser"])))


def wins_in(dataset, study):
    found = Counter()
    for record in dataset.comparisons.values():
        for row in range(len(record.left)):
            ends = record.cases[record.left[row]], record.cases[record.right[row]]
            named = record.raters and not study.nameless
            rater = record.raters[record.rater[row]] if named else ""
            found[rater, *ends] += record.count[row] * record.score[row]
            found[rater, *ends[::-1]] += record.count[row] * (1 - record.score[row])
    return +found


WRITERS = [sides, chosen_cases, cases_that_lost, winners_and_losers, a_column_for_each_rater]
WRITERS += [no_header, tallies, matrix]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("seed", range(6))
def test_comparisons_in_each_layout(tmp_path, write, seed):
    write(study := simulate(np.random.default_rng([seed, WRITERS.index(write)]), tmp_path))
    rows, (path,) = study.rows, study.paths
    raters = [""] * len(rows) if study.nameless else rows.rater
    truth = Counter(zip(raters, rows.winner, rows.loser, strict=True))
    try:
        datasets = [read_tables(path)]
    except InputError as error:
        datasets = [read_tables(path, **options) for options in studies.offered(str(error))]
    right = [dataset for dataset in datasets if wins_in(dataset, study) == truth]
    assert right, path.read_text()[:200]
    (tmp_path / "layout.toml").write_text(right[0].layout)
    assert wins_in(read_tables(path, layout=tmp_path / "layout.toml"), study) == truth


def test_a_file_of_comparisons_for_each_rater(save):
    paths = [save("left,right,choice|a,b,left|b,c,right", f"{name}.csv") for name in ("Al", "Bo")]
    (record,) = read_tables(*paths, layout="file-per-rater").comparisons.values()
    assert (record.raters, len(record)) == (("Al", "Bo"), 4)


def test_a_column_of_choices_for_each_question(save):
    path = save("rater,left,right,sharper,noisier|Al,a,b,left,right|Al,b,c,right,left")
    with pytest.raises(InputError, match="leaves out 2 answers") as caught:
        read_tables(path)
    found = read_tables(path, **next(studies.offered(str(caught.value)))).comparisons
    assert {name: len(record) for name, record in found.items()} == {"noisier": 2, "sharper": 2}
