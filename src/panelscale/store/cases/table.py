"""The organiser's table of cases: which file is which case, its side, and anything else known."""

import hmac
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from panelscale.data.spelling import fold, is_blank, parse_number
from panelscale.errors import InputError, list_some
from panelscale.tables import read_cells

HEADINGS = {
    "file": ("file", "filename", "file name", "picture", "image", "path"),
    "case": ("case", "case id", "id"),
    "side": ("side", "laterality"),
    "text": ("text",),
    "view": ("view", "projection"),
    "condition": ("condition", "conditions"),
    "spacing": ("pixel spacing",),
    "patient": ("patient", "patient id", "patientid", "patient no", "patient number", "mrn"),
}
# Of the other columns, those that are of the whole case. A truth may be for one question.
ROLES = {
    "patient": re.compile("patient"),
    "visit": re.compile("visit"),
    "truth": re.compile(r"(?:(?:ground )?truth|reference standard|gold standard)(?:[ :]+(.+))?"),
}
LONGEST_TEXT = 20_000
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
    # None where the table has no such column.
    view: str | None = None
    conditions: tuple[str, ...] | None = None
    # Views are shown in the order in which the table first names them.
    position: int = 0
    spacing: float = 0
    names_folder: bool = False

    @property
    def slot(self) -> tuple[str, str, frozenset[str]]:
        return self.case, fold(self.view or ""), frozenset(map(fold, self.conditions or ()))

    @property
    def has_labels(self) -> bool:
        return self.view is not None or self.conditions is not None

    def also_under(self, other: "CaseRow") -> "CaseRow":
        """For a picture that two rows put under different conditions."""
        both = self.conditions and other.conditions and (*self.conditions, *other.conditions)
        return replace(self, conditions=both and tuple(dict.fromkeys(both)))


def tidy_text(text: str) -> str:
    return "\n".join(text.replace("\0", "").splitlines()).strip()


def plain_heading(heading: object) -> str:
    return fold(str(heading).replace("_", " "))


class LacksColumn(InputError):
    pass


def read_case_table(path: Path, needs: str, secret: str = "") -> tuple[list[CaseRow], list[str]]:
    """The rows of a table that must have the column `needs`: file, text or case. Also notes.

    A patient's id is replaced by a code, from which nobody without the `secret` can work it out.
    """
    cells = read_cells(path)
    if cells.empty:
        raise InputError(f"{path} is empty. It needs a row for each case, below the headings.")
    headings = {plain_heading(name): name for name in cells.columns}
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
    if columns["patient"]:
        notes.append(f"The column {columns['patient']} is kept only as codes, which name nobody.")
    rows: list[CaseRow] = []
    # Each view's place and first spelling. Another spelling would help raters to know a case again.
    views: dict[str, tuple[int, str]] = {}
    for number, row in cells.to_dict("index").items():
        file, case, side, text, view, conditions, spacing, patient = (
            row.get(name, "") for name in columns.values()
        )
        if fold(side) not in SIDES:
            raise InputError(f"{path}, row {number}: the side is '{side}'. Write left or right.")
        if not 0 < (millimetres := parse_number(spacing) or 0) < 100 and spacing:
            raise InputError(
                f"{path}, row {number}: the pixel spacing is '{spacing}'. Write a pixel's size in "
                "millimetres, such as 0.14."
            )
        details = {name: cell for name, cell in row.items() if name not in private}
        if columns["patient"]:
            code = hmac.new(secret.encode(), fold(patient).encode(), "sha256").hexdigest()[:10]
            details["patient"] = "" if is_blank(patient) else f"patient-{code}"
        position, view = views.setdefault(fold(view), (len(views), view))
        under = tuple(filter(None, map(str.strip, conditions.split(";"))))
        labels = view if columns["view"] else None, under if columns["condition"] else None
        if len(text) > LONGEST_TEXT and labels != (None, None):
            raise InputError(f"{path}, row {number}: a text can have {LONGEST_TEXT:,} characters.")
        known = number, file, case, SIDES[fold(side)], tidy_text(text), details
        rows.append(CaseRow(*known, *labels, position, millimetres))
    if needs == "text":
        require_own_slots(rows, path)
    return _pool(rows, path, notes), notes


def require_own_slots(rows: Iterable[CaseRow], path: Path | str) -> None:
    """Each row is of a picture, stack or text of its own. An id given twice may be a slip."""
    firsts: dict[tuple, CaseRow] = {}
    for row in sorted(rows, key=lambda row: row.number):
        if row.case and (first := firsts.setdefault(row.slot, row)).number != row.number:
            remedy = "Give each case an id of its own, or name its views in a column headed view."
            if row.view:
                remedy = f"Both are its view '{row.view}', but they are not slices of one series."
            raise InputError(
                f"{path}, row {row.number}: the case '{row.case}' is also in row {first.number}. "
                + remedy
            )


def _pool(rows: list[CaseRow], path: Path, notes: list[str]) -> list[CaseRow]:
    """What one row says of a case holds for all of its rows."""
    known: dict[str, dict[str, str]] = defaultdict(dict)
    varying = {}
    for row in rows:
        for heading, cell in [("side", row.side), *row.details.items()] if row.case else ():
            if cell and fold(first := known[row.case].setdefault(heading, cell)) != fold(cell):
                roles = (each.fullmatch(plain_heading(heading)) for each in ROLES.values())
                if heading == "side" or any(roles):
                    raise InputError(
                        f"{path}, row {row.number}: the {heading} of '{row.case}' is '{cell}', "
                        f"but an earlier row says '{first}'. A case can have only one."
                    )
                varying[heading] = True
    if varying:
        listed = list_some(varying, len(varying))
        notes.append(f"These columns are left out, as they differ within a case: {listed}.")

    def pooled(row: CaseRow) -> CaseRow:
        own = known[row.case]
        details = {h: own.get(h, cell) for h, cell in row.details.items() if h not in varying}
        return replace(row, side=own.get("side", row.side), details=details)

    return list(map(pooled, rows))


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
) -> tuple[dict[str, CaseRow], list[CaseRow]]:
    """Each file's row, and the rows whose files are missing.

    A row may give the path of a file or a folder, or as much of its end as is unique.
    """
    parents = {name: [str(each) for each in PurePosixPath(name).parents][:-1] for name in names}
    find_file, find_folder = _finder(names, source), _finder(set().union(*parents.values()), source)
    matched: dict[str, CaseRow] = {}
    absent = []
    for row in (row for row in rows if row.file):
        files, folders = find_file(row.file), find_folder(row.file)
        # "K1" may stand for K1.png, but not if a folder K1 lies beside that.
        files = [name for name in files if name.rpartition(".")[0] not in folders]
        if len(found := files or folders) > 1:
            raise InputError(
                f"{table}, row {row.number}: '{row.file}' could be {list_some(found, 3)}. "
                "Give its whole path."
            )
        if not found:
            absent.append(row)
        elif (first := matched.get(found[0])) is None:
            matched[found[0]] = replace(row, names_folder=not files)
        elif first.case == row.case and first.slot[2] != row.slot[2]:
            matched[found[0]] = first.also_under(row)
        else:
            raise InputError(
                f"{table}, row {row.number}: '{row.file}' is also in row {first.number}. "
                "Keep one row for each file."
            )
    if not matched:
        raise InputError(
            f"No file that {table} lists is in {source}, which holds "
            f"{list_some(names, 3) or 'nothing'}. Write the names as they are there."
        )
    nearest = {name: next(filter(matched.get, [name, *parents[name]]), None) for name in names}
    return {name: matched[path] for name, path in nearest.items() if path}, absent


def _finder(names: Iterable[str], source: Path | str) -> Callable[[str], list[str]]:
    whole, endings = defaultdict(list), defaultdict(list)
    for name in sorted(names):
        path = PurePosixPath(fold(name))
        whole[str(path)].append(name)
        tails = {"/".join(path.parts[start:]) for start in range(len(path.parts))}
        for ending in tails | {tail.removesuffix(path.suffix) for tail in tails}:
            endings[ending].append(name)
    folder = fold(Path(source).resolve().name)

    def find(written: str) -> list[str]:
        cell = str(PurePosixPath(fold(written.replace("\\", "/"))))
        inside_source = f"/{cell}".rpartition(f"/{folder}/")[2]
        return whole.get(cell) or endings.get(cell) or whole.get(inside_source, [])

    return find
