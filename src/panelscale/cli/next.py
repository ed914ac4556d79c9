"""`panelscale next`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from panelscale.cli.reading import AS_THEY_COME, Reading
from panelscale.errors import InputError, list_some
from panelscale.progress import say

if TYPE_CHECKING:
    from panelscale.data import Comparisons, Dataset


def next_(
    *sources: Annotated[Path, Parameter(name="FILE")],
    count: int | None = None,
    question: str | None = None,
    seed: int = 0,
    out: Path | None = None,
    reading: Reading = AS_THEY_COME,
) -> None:
    """Choose the most useful pairs to ask next, as a table with an empty column for the choices.

    Parameters
    ----------
    sources
        The comparisons so far, a table of the cases, or both.
    count
        How many pairs. By default a quarter as many as there are cases, and at least 10.
    question
        Which question the pairs are for, if the files hold several.
    seed
        The same input and seed give the same pairs.
    out
        A new CSV file for the pairs. By default they are printed.
    """
    from panelscale.design.adaptive import next_pairs
    from panelscale.examples.files import write_new
    from panelscale.tables import format_csv, read_tables

    if not sources:
        raise InputError("Name the comparisons so far, or a table of cases: panelscale next FILE")
    lists = {source: names for source in sources if (names := _read_list(source))}
    cases, answered = set().union(*lists.values()), None
    if others := [source for source in sources if source not in lists]:
        dataset = read_tables(*others, **reading.options)
        for note in dataset.notes:
            say(note)
        answered = _choose_question(dataset, question)
        cases.update(
            answered.cases if answered else (), *(g.cases for g in dataset.grades.values())
        )
        cases.update(() if dataset.cases is None else dataset.cases.index)
    pairs = next_pairs(cases, answered, max(len(cases) // 4, 10) if count is None else count, seed)
    pairs.insert(2, "choice", "")
    # The new rows must be able to join those so far. A file with no such column names its question.
    if answered and answered.question not in {source.stem for source in sources}:
        question = answered.question
    if question:
        pairs.insert(3, "question", question)
    if answered and answered.raters:
        pairs.insert(3, "rater", "")
    if out:
        write_new({out.name: format_csv(pairs)}, out.parent)
    else:
        sys.stdout.write(format_csv(pairs).decode("utf-8-sig").replace("\r\n", "\n"))
    adaptive = (pairs["pairing"] == "adaptive").sum()
    say(
        f"Chose {len(pairs):,} pairs, {adaptive:,} of them adaptively. Fill in each choice with "
        "left or right, keep the pairing column, and add the rows to those so far."
    )


def _read_list(source: Path) -> set[str]:
    """The names in a file that is nothing but a column of cases; none for any other source."""
    from panelscale.tables import read_cells

    try:
        table = read_cells(source)
    except InputError:
        return set()
    if table.shape[1] != 1:
        return set()
    if table.columns[0].casefold() not in ("case", "cases", "id"):
        raise InputError(f"{source} starts with '{table.columns[0]}'. Head a list of cases 'case'.")
    return set(table.iloc[:, 0]) - {""}


def _choose_question(dataset: "Dataset", question: str | None) -> "Comparisons | None":
    known = dataset.comparisons
    if question and question in known:
        return known[question]
    if len(known) > 1 or (known and question):
        raise InputError(
            f"The comparisons answer {list_some(repr(name) for name in known)}. Name one of "
            "these with --question. A file without a question column is a question of its own, "
            "so keep one question's batches in one file."
        )
    return next(iter(known.values()), None)
