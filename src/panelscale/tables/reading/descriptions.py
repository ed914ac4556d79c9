"""What is known of the cases and raters: measures, features, groups, pictures and their roles."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from panelscale.data import Scale
from panelscale.data.names import natural_key
from panelscale.data.spelling import are_yes_no, find_missing, fold, grade_key, parse_measure
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.tables.cells.texts import among, constant, distinct, each, respell
from panelscale.tables.doubts import offer
from panelscale.tables.reading.entries import Entries
from panelscale.tables.reading.grades import take_stars
from panelscale.tables.reading.identifiers import check_names
from panelscale.tables.reading.melting import Body


def named_as(entries: Entries, role: str, judged: Collection[str]) -> Entries:
    """The entries with their cases or raters spelled as in the judgements."""
    names = take_stars(entries[role])[0]
    if others := set(distinct(names)).difference(judged):
        spelled = {fold(name).replace(". ", " "): name for name in sorted(judged)}
        same = {name: spelled.get(fold(name).replace(". ", " "), name) for name in others}
        names = respell(names, lambda name: same.get(name, name))
    return entries.with_columns(**{role: names})


def one_for_each(entries: Entries, role: str, judged: Collection[str], what: str) -> dict[str, str]:
    """Each case's text in a column, which may be given on any or all of its rows."""
    entries, values = named_as(entries, "case", judged), entries[role]
    frame = pd.DataFrame({"name": entries["case"], "value": values})
    frame = frame[~among(values, find_missing(distinct(values), ()))].drop_duplicates()
    keys = frame.assign(value=respell(values, grade_key)[frame.index]).drop_duplicates()
    if len(second := keys.index[keys["name"].duplicated()]):
        bad, fault = np.isin(np.arange(len(entries)), second), f"already has another {what}"
        entries.refuse(bad, lambda e: f"case '{entries['case'][e]}' {fault}", "Give each case one.")
    return dict(zip(frame["name"].tolist(), frame["value"].tolist(), strict=True))


def describe(
    body: Body, role: str, judged: set[str], scales: Mapping[str, Scale], missing: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The columns about each case or rater, and notes. `scales` are by folded heading."""
    own = body.table.holds == f"{role}s"  # and not just beside the judgements
    entries = named_as(body.entries(), role, judged)
    notes = _check_names(entries, role, judged) if own else []
    names, columns = sorted(distinct(entries[role]), key=natural_key), {}
    for column in body.table.holding(f"about {role}"):
        heading = column.heading
        if heading in columns:
            raise InputError(f"{body.sheet.name}: more than one column is headed '{heading}'.")
        cells = entries.with_columns(value=body[column], heading=constant(heading, len(entries)))
        known = body.sheet.levels and entries.levels.get(column.heading)
        ordered = known and not known.nominal and set(distinct(body[column])) <= {*known.codes, ""}
        scale = scales.get(fold(heading), Scale(tuple(known.codes)) if known and ordered else None)
        values = each(body[column], lambda text: text or None)
        with suppress(*[InputError] * (not own)):  # beside judgements, it stays text
            values = _consensus(cells, scale, missing) if scale else _measure(cells, missing)
        columns[heading] = pd.Series(values).groupby(np.asarray(entries[role], object)).first()
    return pd.DataFrame(columns, pd.Index(names, name=role)).drop(index="", errors="ignore"), notes


def join_frames(frames: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    """Several tables about the cases or raters as one, unless they contradict each other."""
    if len(frames) < 2:
        return next(iter(frames), None)
    rows = pd.concat(frames)
    by_name = rows.groupby(level=0, sort=False)
    if len(clashes := (by_name.nunique() > 1).stack().loc[lambda clash: clash]):
        name, heading = clashes.index[0]
        raise InputError(f"The tables differ on '{heading}' for '{name}'. Keep it in one table.")
    return by_name.first().loc[sorted(set(rows.index), key=natural_key)]


def locate(folder: Path, path: str) -> Path:
    """Paths are relative to the table, and may have been written on Windows."""
    return (folder / PureWindowsPath(path).as_posix()).absolute()


def _check_names(entries: Entries, role: str, judged: set[str]) -> list[str]:
    entries.require(role)
    check_names(entries.source, entries[role])
    if (again := pd.Series(entries[role]).duplicated().to_numpy()).any():
        remedy = f"A table of {role}s has one row for each."
        entries.refuse(again, lambda e: f"{role} '{entries[role][e]}' already has a row", remedy)
    names = set(distinct(entries[role]))
    # A spreadsheet drops the zeros of 001, and then only the cases from 100 on would match.
    unpadded = {name.lstrip("0"): name for name in judged - names}
    lost = sorted(name for name in names - judged if name.lstrip("0") in unpadded)
    if lost or (judged and judged.isdisjoint(names)):
        ours = min(lost or names)
        theirs = unpadded[ours.lstrip("0")] if lost else min(judged)
        raise InputError(
            f"{entries.source} names its {role}s like '{ours}', but the judgements name them like "
            f"'{theirs}'. Names are text, and must be the same in both."
        )
    idle = "never judged" if role == "case" else "gave no judgement"
    return [
        f"{count_of(len(absent), role)} {where}: {list_some(sorted(absent, key=natural_key), 5)}."
        for where, absent in {idle: names - judged, "judged but not in it": judged - names}.items()
        if absent and judged
    ]


def _consensus(cells: Entries, scale: Scale, missing: Sequence[str]) -> pd.Categorical:
    absent = find_missing(distinct(cells["value"]), missing, scale.labels)
    fault = f"is not a grade of the scale {scale}"
    places = cells.numbers("value", lambda text: -1 if text in absent else scale.find(text), fault)
    return pd.Categorical.from_codes(places.astype(int), scale.labels, ordered=scale.ordered)


def _measure(cells: Entries, missing: Sequence[str]) -> Any:
    """Numbers, yes/no or text. A code such as 99 may be an age here, so only words are missing."""
    values = cells["value"]
    absent = find_missing(distinct(values), [m for m in missing if parse_measure(m) is None])
    filled = [text for text in distinct(values) if text not in absent]
    if are_yes_no(filled):
        answers = {text: grade_key(text) in ("yes", "1") for text in filled}
        return pd.array(each(values, answers.get), "boolean")
    numbers = {text: parse_measure(text) for text in filled}
    worded = among(values, (text for text in filled if numbers[text] is None))
    if 4 * worded.sum() > (~among(values, absent)).sum():
        return each(values, lambda text: None if text in absent else text)
    unneeded = offer("the column is not needed", column=f"ignore={cells['heading'][0]}")
    if worded.any():
        fault = "is not a plain number, as the rest of the column is"
        cells.refuse_texts("value", worded, fault, "Mend it.", unneeded)
    cells.refuse_incomparable("value", unneeded)
    return each(values, numbers.get, np.float64)
