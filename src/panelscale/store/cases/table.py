"""The organiser's table of cases: which file is which case, its side, and anything else known."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath

from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables import read_cells

HEADINGS = {
    "file": ("file", "filename", "file name", "picture", "image", "path"),
    "case": ("case", "case id", "id"),
    "side": ("side", "laterality"),
    "text": ("text",),
}
SIDES = {"": "", "l": "left", "left": "left", "r": "right", "right": "right"}
# Headings, with only their letters kept, of columns that identify a patient.
_IDENTIFYING = re.compile(
    "(patients?|pt)?"
    "((first|last|full|family|given|sur|fore)?name|initials|dob|dateofbirth|birthdate|birthday"
    "|address|postcode|zipcode|(tele)?phone(number)?|email|(study|series|sop)?(instance)?uid"
    "|(patient|nhs|cpr|accession|mrn|ssn)(id|no|nr|number)?"
    "|(pt|hospital|medicalrecord|socialsecurity)(id|no|nr|number))"
)


@dataclass(frozen=True)
class CaseRow:
    number: int = 0
    file: str = ""
    case: str = ""
    side: str = ""
    text: str = ""
    details: dict[str, str] = field(default_factory=dict)


class LacksColumn(InputError):
    pass


def read_case_table(path: Path, needs: str) -> tuple[list[CaseRow], list[str]]:
    """The rows of a table that must have the column `needs`, "file" or "text"; and notes."""
    cells = read_cells(path)
    if cells.empty:
        raise InputError(f"{path} is empty. It needs a row for each case, below the headings.")
    headings = {str(name).casefold().replace("_", " "): name for name in cells.columns}
    columns = {
        role: next((headings[word] for word in words if word in headings), None)
        for role, words in HEADINGS.items()
    }
    if columns[needs] is None:
        raise LacksColumn(
            f"{path} has no column '{needs}', only {list_some(cells.columns)}. "
            f"Head the columns {needs}, case and, if it matters, side."
        )
    # No column of file names is kept among the details, since those are exported.
    of_files = {headings.get(word) for word in HEADINGS["file"]}
    files = [] if columns["file"] is None else cells[columns["file"]]
    dropped = {
        "they may identify patients": [name for name in cells.columns if _identifies(name)],
        "they hold the names of files": [
            name
            for name, column in cells.items()
            if name in of_files or (len(files) and _repeats(column, files))
        ],
    }
    notes, private = [], set(columns.values())
    for reason, names in dropped.items():
        if names := [name for name in names if name not in private]:
            listed = list_some(names, len(names))
            notes.append(f"These columns are left out of the study, as {reason}: {listed}.")
        private.update(names)
    rows: list[CaseRow] = []
    first_row: dict[str, int] = {}
    for number, row in cells.to_dict("index").items():
        file, case, side, text = (row.get(name, "") for name in columns.values())
        if fold(side) not in SIDES:
            raise InputError(f"{path}, row {number}: the side is '{side}'. Write left or right.")
        if case and first_row.setdefault(case, number) != number:
            raise InputError(
                f"{path}, row {number}: the case '{case}' is also in row {first_row[case]}. "
                "Give each picture or text an id of its own."
            )
        details = {name: cell for name, cell in row.items() if name not in private}
        rows.append(CaseRow(number, file, case, SIDES[fold(side)], text, details))
    return rows, notes


def _identifies(heading: object) -> bool:
    return bool(_IDENTIFYING.fullmatch(re.sub("[^a-z]", "", str(heading).casefold())))


def _repeats(column: Iterable[str], files: Iterable[str]) -> bool:
    """Whether each filled cell names its row's file again, in another folder or format."""
    stems = [
        {PureWindowsPath(fold(name)).stem for name in (cell, file)}
        for cell, file in zip(column, files, strict=True)
        if cell
    ]
    return {len(both) for both in stems} == {1}


def match_files(
    rows: Sequence[CaseRow], names: Sequence[str], table: Path, source: Path | str
) -> dict[str, CaseRow]:
    """Each file's row. A row may give the file's path, or as much of its end as is unique."""
    whole, endings = defaultdict(list), defaultdict(list)
    for name in names:
        path = PurePosixPath(fold(name))
        whole[str(path)].append(name)
        tails = {"/".join(path.parts[start:]) for start in range(len(path.parts))}
        for ending in tails | {tail.removesuffix(path.suffix) for tail in tails}:
            endings[ending].append(name)
    folder = fold(Path(source).resolve().name)
    matched: dict[str, CaseRow] = {}
    for row in rows:
        cell = str(PurePosixPath(fold(row.file.replace("\\", "/"))))
        inside_source = f"/{cell}".rpartition(f"/{folder}/")[2]
        found = whole.get(cell) or endings.get(cell) or whole.get(inside_source, [])
        if len(found) > 1:
            raise InputError(
                f"{table}, row {row.number}: '{row.file}' could be {list_some(found, 3)}. "
                "Give its whole path."
            )
        if found and (first := matched.setdefault(found[0], row)) is not row:
            raise InputError(
                f"{table}, row {row.number}: '{row.file}' is also in row {first.number}. "
                "Keep one row for each file."
            )
    if not matched:
        raise InputError(
            f"No file that {table} lists is in {source}, which holds "
            f"{list_some(names, 3) or 'nothing'}. Write the names as they are there."
        )
    return matched
