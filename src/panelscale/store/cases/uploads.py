"""Files sent from a browser. They hold names and unmasked pixels, so they go once read."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from panelscale.errors import InputError
from panelscale.images.picture import check_bytes
from panelscale.store import layout
from panelscale.store.cases.curating import holding_pictures
from panelscale.store.cases.importing import (
    TABLE_SUFFIXES,
    import_cases,
    require_draft,
)
from panelscale.store.cases.intake import ImportReport
from panelscale.store.cases.pictures import Tell, remove_leftovers
from panelscale.store.cases.table import read_case_table
from panelscale.store.files import make_private_folder, remove_folder
from panelscale.store.models import random_key
from panelscale.store.study import Study

if TYPE_CHECKING:
    from _typeshed import SupportsRead

MOST_ZIP_BYTES = 4 * 10**9


class Gone(InputError):
    """Nothing more can be added to this upload."""


@dataclass(frozen=True)
class Upload:
    study: Study
    key: str

    @classmethod
    def begin(cls, study: Study) -> "Upload":
        upload = cls(study, random_key())
        with holding_pictures(study):
            remove_leftovers(study)
            for folder in (study.folder / layout.UPLOADS, upload.files, upload.tables):
                make_private_folder(folder)
        return upload

    @property
    def folder(self) -> Path:
        return self.study.folder / layout.UPLOADS / self.key

    @property
    def files(self) -> Path:
        return self.folder / "the upload"

    @property
    def tables(self) -> Path:
        return self.folder / "table"

    def add_file(self, name: str, content: "SupportsRead[bytes]", size: int) -> None:
        """Raises InputError with the reason why this one file is left out."""
        self.require_present()
        require_draft(self.study)
        if not name.lower().endswith(".zip"):
            check_bytes(size)
        self._save(self.files, name, content)

    def add_table(self, name: str, content: "SupportsRead[bytes]", alone: bool) -> None:
        """A table that goes with files is read at once, before any time is spent on those."""
        if not name.lower().endswith(TABLE_SUFFIXES):
            raise InputError(f"{name} is not a table. Save it as CSV or as an Excel file.")
        path = self._save(self.tables, PureWindowsPath(name).name, content)
        try:
            if not alone:
                read_case_table(path, needs="file")
        except InputError as error:
            raise InputError(self._without_paths(str(error))) from None

    def _save(self, folder: Path, name: str, content: "SupportsRead[bytes]") -> Path:
        self.require_present()
        relative = PureWindowsPath(name)  # knows both separators, and drives
        if relative.anchor or ".." in relative.parts or not relative.parts or "\0" in name:
            raise InputError("its path leads outside the folder")
        path = folder.joinpath(*relative.parts)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = open(path, "xb", opener=lambda at, flags: os.open(at, flags, 0o600))  # noqa: SIM115
        except OSError as error:
            raise InputError(f"it cannot be stored under its name ({error.strerror})") from None
        try:
            with file:
                shutil.copyfileobj(content, file)
        except OSError as error:
            self.discard()
            raise Gone(f"The upload could not be stored: {error.strerror}.") from None
        return path

    def require_present(self) -> None:
        if not self.tables.is_dir():
            raise Gone("The study was changed in another window meanwhile. Add the files again.")

    def discard(self) -> None:
        remove_folder(self.folder)

    def import_all(self, refused: list[tuple[str, str]], tell: Tell) -> ImportReport:
        """`refused` are the files that did not arrive, each with the reason."""
        with self.study.lock("pictures"):
            try:
                self.require_present()
                report = self._import(tell)
            except InputError as error:
                raise InputError(self._without_paths(str(error))) from None
            finally:
                self.discard()
        skipped = sorted(report.skipped + refused)
        report.skipped = [(name, self._without_paths(why)) for name, why in skipped]
        report.notes = [self._without_paths(note) for note in report.notes]
        return report

    def _import(self, tell: Tell) -> ImportReport:
        table = next(self.tables.iterdir(), None)
        if sent := list(self.files.iterdir()):
            return import_cases(self.study, sent[0] if len(sent) == 1 else self.files, table, tell)
        return import_cases(self.study, table, tell=tell) if table else ImportReport()

    def _without_paths(self, message: str) -> str:
        for folder in (self.tables, self.files, self.folder):
            message = message.replace(f"{folder}{os.sep}", "")
        return message
