"""Tables about the cases: measures, features, groups, consensus grades and pictures."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from panelscale.data import Grades, Scale
from panelscale.data.column import Column
from panelscale.data.names import natural_key
from panelscale.data.spelling import are_yes_no, fold, parse_number
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.tables.entries import Entries
from panelscale.tables.headings import rank_as
from panelscale.tables.identifiers import check_names
from panelscale.tables.options import Options
from panelscale.tables.roles import Roles
from panelscale.tables.scales import YES_NO, OddGrades, find_missing, place_grades
from panelscale.tables.summaries import drop_summary_rows

_PICTURE = re.compile(r".+\.(png|jpe?g|tiff?|bmp|gif|webp|dcm|dicom)", re.IGNORECASE)
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")


def picture_place(roles: Roles) -> int | None:
    """The column of paths to pictures, known by its heading or by the files it names."""
    if roles.has("picture") and roles.rank("picture") == 0:
        return roles.candidates("picture")[0]
    for place in roles.free:
        paths = [text for text in roles.table.columns[place].texts[:100] if text]
        headed = rank_as("picture", roles.table.headings[place])
        if paths and all(
            _PICTURE.fullmatch(p) or (headed and re.search(r"[/\\]", p)) for p in paths
        ):
            return place
    return None


def read_cases(
    roles: Roles, judged: set[str], grades: Mapping[str, Grades], options: Options
) -> tuple[pd.DataFrame, dict[str, Path]]:
    """The table by case, with its names spelled as in `judged`, and each case's picture."""
    table = roles.table
    side = roles.claim("case")
    side = roles.free.pop(0) if side is None else side
    drop_summary_rows(table, side)
    entries = Entries.of(table, {"case": _match_names(table.columns[side], judged)})
    names = _check_cases(entries, judged)
    pictures = {}
    if (place := picture_place(roles)) is not None:
        roles.free.remove(place)
        paths = zip(names, table.columns[place].map(str), strict=True)
        pictures = {case: _locate(table.folder, path) for case, path in paths if path}
    roles.refuse_unnamed_numbers()
    roles.set_aside([p for p in roles.free if not table.headings[p]], "it has no heading")
    questions = {fold(question): question for question in grades}
    headings = [questions.get(fold(table.headings[p]), table.headings[p]) for p in roles.free]
    if twins := [heading for heading, count in Counter(headings).items() if count > 1]:
        raise InputError(f"{table.name}: more than one column is headed '{twins[0]}'. Rename one.")
    columns = {}
    for place, heading in zip(roles.free, headings, strict=True):
        scale = grades[heading].scale if heading in grades else options.scale_named(heading)
        if scale is None and table.levels.get(heading):
            scale = Scale(table.levels[heading])
        cells = entries.with_columns(
            value=table.columns[place], heading=Column.repeat(heading, len(names))
        )
        columns[heading] = (
            _measure(cells, options) if scale is None else _consensus(cells, scale, options)
        )
    held = [*headings, *(["pictures"] if pictures else [])]
    table.note(
        f"a table of {count_of(len(names), 'case')}, with {list_some(held, 20) or 'no more'}."
    )
    unmatched = {"never judged": set(names) - judged, "judged but not in it": judged - set(names)}
    for where, absent in unmatched.items():
        if absent and judged:
            some = list_some(sorted(absent, key=natural_key), 5)
            table.note(f"{count_of(len(absent), 'case')} {where}: {some}.")
    return pd.DataFrame(columns, pd.Index(names, name="case")), pictures


def join_cases(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables with the same columns one below another, and others side by side."""
    alike = all(set(frame) == set(frames[0]) for frame in frames)
    cases = pd.concat(frames, axis="index" if alike else "columns")
    for kind, names in (("case", cases.index), ("column", cases.columns)):
        if names.has_duplicates:
            raise InputError(
                f"The {kind} '{names[names.duplicated()][0]}' is in more than one table of cases. "
                "Keep it in one."
            )
    return cases.loc[sorted(cases.index, key=natural_key)]


def _match_names(names: Column, judged: set[str]) -> Column:
    if judged.issuperset(names.texts):
        return names
    spelled = {fold(name): name for name in sorted(judged.difference(names.texts))}
    return names.respell(lambda name: name if name in judged else spelled.get(fold(name), name))


def _check_cases(entries: Entries, judged: set[str]) -> list[str]:
    entries.require("case")
    check_names(entries.source, entries["case"])
    names = entries["case"].map(str).tolist()
    if not entries["case"].distinct:
        entries.refuse(
            pd.Index(names).duplicated(),
            lambda entry: f"case '{names[entry]}' already has a row",
            "A table of cases has one row for each. If these are grades, head the columns case, "
            "rater and grade, or give --layout.",
        )
    # A spreadsheet drops the zeros of 001, and then only the cases from 100 on would match.
    unpadded = {name.lstrip("0"): name for name in judged.difference(names)}
    lost = [name for name in names if name not in judged and name.lstrip("0") in unpadded]
    if lost or (judged and judged.isdisjoint(names)):
        ours, theirs = (lost[0], unpadded[lost[0].lstrip("0")]) if lost else (names[0], min(judged))
        raise InputError(
            f"{entries.source} names its cases like '{ours}', but the judgements name them like "
            f"'{theirs}'. Names are text, and must be the same in both."
        )
    return names


def _locate(folder: Path, path: str) -> Path:
    """Paths are relative to the table, and may have been written on Windows."""
    return (folder / PureWindowsPath(path).as_posix()).absolute()


def _consensus(cells: Entries, scale: Scale, options: Options) -> pd.Categorical:
    values = cells["value"]
    missing = find_missing(values.texts, options.missing, scale)
    counts = {text: count for text, count in values.counts().items() if text not in missing}
    try:
        scale, places = place_grades(counts, scale)
    except OddGrades as odd:
        fault = odd.fault
        cells.refuse(
            values.among(odd.texts),
            lambda entry: f"'{values[entry]}' {fault}",
            "Mend it, or give the question's whole scale with --scale.",
        )
    codes = values.map(lambda text: places.get(text, -1), np.int64)
    return pd.Categorical.from_codes(codes, scale.labels, ordered=scale.ordered)


def _measure(cells: Entries, options: Options) -> Any:
    """Numbers, yes/no or text. A code such as 99 may be an age here, so only words are missing."""
    values = cells["value"]
    words = [code for code in options.missing if parse_number(code) is None]
    missing = find_missing(values.texts, words, None)
    filled = [text for text in values.texts if text not in missing]
    if are_yes_no(filled):
        answers = {text: bool(YES_NO.index(text)) for text in filled}
        return pd.array(values.map(answers.get), "boolean")
    numbers = {text: parse_number(text.removesuffix("%").rstrip()) for text in filled}
    worded = values.among(text for text in filled if numbers[text] is None)
    if 4 * worded.sum() > (~values.among(missing)).sum():
        return values.map(lambda text: None if text in missing else text)
    marked = [text for text in filled if "," in text]
    if all(map(_THOUSANDS.fullmatch, marked)) and len(marked) < len(filled):
        worded |= values.among(marked)  # 1,234 beside 987: a thousand, or one and a bit?
    if worded.any():
        cells.refuse(
            worded,
            lambda entry: f"'{values[entry]}' is not a plain number, as the rest of the column is",
            "Mend it; or, if it stands for no value, give it with --missing; or leave the column "
            f"out with --column ignore={cells['heading'][0]}.",
        )
    return values.map(numbers.get, np.float64)
