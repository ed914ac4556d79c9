"""A study on a clinician's own computer: open files, synchronised folders, and kills."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from panelscale.cli.app import main
from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.cases.importing import import_cases
from panelscale.store.cases.pictures import picture_path, remove_strays
from panelscale.store.models import Rater, View
from panelscale.store.results.kept import compute_result, read_result
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.studies import PAIR, draw_cases, make_study, stored_pixels

pytestmark = only_on("sqlite")


def run(*words):
    return main(["study", *map(str, words)])


@pytest.fixture
def held(monkeypatch):
    """The names of files that, as on Windows when they are open, cannot be deleted or replaced."""
    names = set()

    def refusing(action):
        def act(*paths, **options):
            if Path(paths[-1]).name in names:
                raise PermissionError(13, "The file is being used by another process")
            return action(*paths, **options)

        return act

    for name in ("unlink", "replace"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    return names


def test_a_mask_leaves_no_old_pixels_in_files_that_are_open(tmp_path, held):
    with open_study(make_study(tmp_path, opened=False)[0]) as study:
        view = View.objects.get(case__code="c0")
        old = [picture_path(study, view.picture, form) for form in ("screen", "thumbnail", "full")]
        compute_result(study, "report", lambda: {"page": old[0].read_bytes()})
        old.append(study.folder / "stored-reports/report.zip")
        held |= {old[0].name, "report.zip"}
        mask = {"left": 0, "top": 0, "right": 1, "bottom": 0.5}
        change_cases(study, Change(action="hide", views={view.pk: view.picture}, masks=[mask]))
        assert not [path for path in old if path.exists() and path.read_bytes()]
        assert read_result(study, "report") is None
        held.clear()
        remove_strays(study)
    assert len(stored_pixels(study.folder)) == 6 * 3


def test_a_key_that_is_open_in_excel_stops_no_import(tmp_path, held):
    folder, _ = make_study(tmp_path, "mirror_left = true\n" + PAIR, cases=2, opened=False)
    held.add("case-key.csv")
    with open_study(folder) as study:
        report = import_cases(study, *draw_cases(tmp_path / "more", 4))
    assert (report.added, "open in another program" in report.notes[-1]) == (2, True)
    held.clear()
    assert run("open", folder, "--images-checked") == 0
    assert "c3" in (folder / "case-key.csv").read_text()


def test_leaving_a_study_closes_the_connections_of_threads_that_have_ended(tmp_path):
    def work():
        with study.connected():
            kept.append((study.database.connection, Rater.objects.count()))

    kept = []
    with open_study(make_study(tmp_path)[0]) as study:
        (thread := threading.Thread(target=work)).start()
        thread.join()
    assert not (study.folder / "study.sqlite3-wal").exists()


def test_no_other_writer_begins_until_a_commit_and_its_checkpoint_are_over(tmp_path):
    """The two at once are what SQLite's race needs, up to its version 3.51.2."""

    def try_as_another_writer():
        with pytest.raises(Timeout):
            FileLock(study.folder / ".locks/writing").acquire(blocking=False)
        tried.append(True)

    tried = []
    with open_study(make_study(tmp_path)[0]) as study, study.change():
        study.database.connection.on_commit(try_as_another_writer)
    assert tried


@pytest.mark.parametrize(
    "place",
    [
        "OneDrive - St Mary's/Documents",
        "Dropbox (Personal)",
        "Library/CloudStorage/Box-Box",
        "Library/Mobile Documents/com~apple~CloudDocs",
        "Documents",
        "Renamed",
    ],
)
def test_no_study_starts_or_runs_in_a_synchronised_folder(tmp_path, monkeypatch, capsys, place):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OneDriveCommercial", str(tmp_path / "Renamed"))
    for folder in (place, "Library/Mobile Documents/com~apple~CloudDocs/Documents", ".dropbox"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    moved = make_study(tmp_path, cases=2, opened=False)[0].rename(tmp_path / place / "moved")
    new, backup = tmp_path / place / "new", tmp_path / place / "backup.zip"
    assert run("backup", moved, backup) == 0
    for words in [
        ("init", new),
        ("restore", new, backup),
        ("import", moved, tmp_path / "pictures"),
        ("serve", moved, "--port", 70_000),
    ]:
        assert run(*words) == 2
        assert "is synchronised by" in capsys.readouterr().err
    assert not new.exists()
    monkeypatch.setenv("PANELSCALE_FOLDER_IS_NOT_SYNCHRONISED", "1")
    assert run("init", new) == 0


def test_the_part_file_of_a_killed_backup_goes_at_the_next_command(tmp_path):
    folder, _ = make_study(tmp_path)
    dying = """
import os, sys, zipfile
from panelscale.cli.app import main
zipfile.ZipFile.write = lambda *_: os._exit(9)
main(sys.argv[1:])
"""
    command = [sys.executable, "-c", dying, "study", "backup", folder, tmp_path / "out"]
    assert subprocess.run(command).returncode == 9
    assert list((tmp_path / "out").iterdir())
    assert run("status", folder) == 0
    assert not list((tmp_path / "out").iterdir())
