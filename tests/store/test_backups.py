"""Backing up and restoring, as commands."""

import shutil
import zipfile

import pandas as pd
import pytest
from django.db.migrations.recorder import MigrationRecorder

from panelscale.cli.app import main
from panelscale.images.edits import Box, Edit
from panelscale.store.backups import saving as backups
from panelscale.store.backups.saving import automatic_backups, back_up_changes, keep_records
from panelscale.store.cases.curating import Change, change_cases
from panelscale.store.cases.pictures import edit_pictures
from panelscale.store.database.connection import sqlite
from panelscale.store.models import Case, Link, View
from panelscale.store.rating.people import find_link, invite, revoke
from panelscale.store.study import open_study
from tests.databases import choosing, only_on
from tests.studies import (
    GRADE,
    PAIR,
    all_records,
    answer_all,
    draw_cases,
    make_study,
    stored_answers,
    stored_pixels,
)


def run(*words):
    return main(["study", *map(str, words)])


def first_answer(question, left, right):
    return "left" if right else "1"


@pytest.fixture
def folder(tmp_path):
    """A study in which A has answered, with a backup of that beside it."""
    folder, _ = make_study(tmp_path, PAIR + GRADE)
    with open_study(folder) as study:
        answer_all(study, "A", first_answer)
    assert run("backup", folder, "--out", tmp_path / "backup.zip") == 0
    return folder


@pytest.fixture
def backup(folder):
    return folder.parent / "backup.zip"


def go_on(folder):
    with open_study(folder) as study:
        answer_all(study, "B", first_answer)


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_restores_whole_on_either_database_and_goes_on_alone(
    folder, backup, target, request
):
    before, copy = all_records(folder), folder.parent / "a new folder"
    with choosing(target == "postgresql" and request.getfixturevalue("cluster").url):
        assert run("restore", copy, backup) == 0
        after = all_records(copy)
        assert after["AuditEntry"].pop()["action"] == "restored from a backup"
        assert after == before
        assert stored_pixels(copy) == stored_pixels(folder)
        assert (copy / "study.sqlite3").exists() == (target == "sqlite")
        go_on(copy)
        assert len(stored_answers(copy)) == 30
    assert all_records(folder) == before
    for path in [backup, copy, *copy.rglob("*")]:
        assert path.drive or not path.stat().st_mode & 0o077, path


def test_restoring_over_a_study_keeps_what_it_replaces(folder, backup, capsys):
    go_on(folder)
    later = stored_answers(folder)
    assert run("restore", folder, backup) == 0
    (kept,) = automatic_backups(folder)
    assert str(kept) in capsys.readouterr().err
    assert set(stored_answers(folder)["rater"]) == {"A"}
    assert run("restore", folder, kept) == 0
    pd.testing.assert_frame_equal(stored_answers(folder), later)


def test_no_backup_brings_back_what_was_masked_or_revoked(folder, backup):
    with open_study(folder) as study:
        back_up_changes(study)
        view = View.objects.get(case__code="c2")
        edit_pictures(study, {view: Edit(masks=(Box(0, 0, 0.5, 0.5),))})
        revoke(study, ["A"])
        Case.objects.filter(code="c4").update(excluded=True)
    masked, (automatic,) = stored_pixels(folder), automatic_backups(folder)
    assert set(zipfile.ZipFile(automatic).namelist()) == {
        "study.sqlite3",
        "study.toml",
        "secret.key",
        "case-key.csv",
    }
    for into, earlier in [(folder, backup), (folder, automatic), (folder.parent / "b", automatic)]:
        assert run("restore", into, earlier) == 0
        assert stored_pixels(into) == masked
        with open_study(into):
            assert View.objects.get(case__code="c2").picture == view.picture
            assert Case.objects.get(excluded=True).code == "c4"
            assert [link.rater.name for link in Link.objects.filter(revoked=False)] == ["B"]


def test_a_later_backup_over_an_earlier_study_shows_nothing_unmasked(folder, backup, capsys):
    with open_study(folder) as study:
        view = View.objects.get(case__code="c2")
        edit_pictures(study, {view: Edit(masks=(Box(0, 0, 0.5, 0.5),))})
        automatic = shutil.copy(keep_records(folder, study.database, "automatic"), folder.parent)
    full = folder.parent / "later.zip"
    assert run("backup", folder, full) == 0
    for later in (full, automatic):
        into = folder.parent / f"over {later == full}"
        assert run("restore", into, backup) == run("restore", into, later) == 0
        with open_study(into):
            shown = Case.objects.filter(code="c2", excluded=False).values_list(
                "views__picture", flat=True
            )
            assert list(shown) == ([view.picture] if later == full else [])
    assert "last edits to c2 are lost" in capsys.readouterr().err


def test_a_restore_names_every_case_that_stays_excluded(tmp_path, capsys):
    folder, _ = make_study(tmp_path, cases=10, opened=False)
    assert run("backup", folder, tmp_path / "earlier.zip") == 0
    with open_study(folder):
        Case.objects.update(excluded=True)
    assert run("restore", folder, tmp_path / "earlier.zip") == 0
    assert "c7, c8 and c9." in capsys.readouterr().err


def test_a_removed_case_stays_removed_and_a_later_one_is_not_taken_for_that(tmp_path, capsys):
    folder, _ = make_study(tmp_path, opened=False)
    assert run("backup", folder, tmp_path / "earlier.zip") == 0
    with open_study(folder) as study:
        automatic = keep_records(folder, study.database, "automatic")
        seen = dict(View.objects.filter(case__code="c2").values_list("pk", "picture"))
        change_cases(study, Change(action="remove", views=seen))
    pixels = stored_pixels(folder)
    assert run("backup", folder, tmp_path / "removed.zip") == 0
    for earlier in (tmp_path / "earlier.zip", automatic):
        assert run("restore", folder, earlier) == 0
        assert "stay removed: c2." in capsys.readouterr().err
        assert (len(all_records(folder)["Case"]), stored_pixels(folder)) == (5, pixels)
        assert "c2" not in (folder / "case-key.csv").read_text().replace(str(tmp_path), "")
    assert run("import", folder, draw_cases(tmp_path / "more", 7)[0]) == 0
    assert run("backup", folder, tmp_path / "later.zip") == 0
    for each in ("removed.zip", "later.zip"):
        assert run("restore", tmp_path / "other", tmp_path / each) == 0
    assert all_records(tmp_path / "other")["Case"] == all_records(folder)["Case"]


def test_lost_records_come_back_from_an_automatic_backup(folder, database, capsys):
    with open_study(folder) as study:
        link = invite(study, ["C"])[0].link
        back_up_changes(study)
        if database == "postgresql":
            study.database.execute("DROP TABLE store_answer, django_migrations")
    if database == "sqlite":
        (folder / "study.sqlite3").write_bytes(b"overwritten" * 999)
    assert run("status", folder) == run("restore", folder) == 2
    assert run("restore", folder, capsys.readouterr().err.splitlines()[-1].strip()) == 0
    assert len(stored_answers(folder)) == 15
    with open_study(folder):
        assert find_link(link.partition("#")[2])
    (aside,) = folder.glob("backups/*-replaced")
    assert str(aside) in capsys.readouterr().err
    assert database != "sqlite" or (aside / "study.sqlite3").read_bytes() == b"overwritten" * 999


def test_an_automatic_backup_alone_gives_the_answers_and_names_what_it_lacks(folder, capsys):
    with open_study(folder) as study:
        alone = shutil.copy(keep_records(folder, study.database, "automatic"), folder.parent)
    assert run("restore", folder.parent / "new", alone) == 0
    assert "pictures of c0, c1" in capsys.readouterr().err
    assert len(stored_answers(folder.parent / "new")) == 15


def with_records(backup, change):
    with zipfile.ZipFile(backup) as archive:
        archive.extractall(unpacked := backup.with_suffix(""))
    change(unpacked / "study.sqlite3")
    shutil.make_archive(unpacked, "zip", unpacked)
    shutil.rmtree(unpacked)


def from_the_future(path):
    with sqlite(path) as records, records.connected():
        MigrationRecorder(records.connection).record_applied("store", "9999_future")


def overwrite(path, at):
    content = path.read_bytes()
    start = int(at * len(content))
    path.write_bytes(content[:start] + b"\xaa" * 5000 + content[start + 5000 :])


def test_a_bad_backup_is_named_and_changes_nothing(folder, backup, capsys):
    go_on(folder)
    before, sound = all_records(folder), backup.read_bytes()
    for spoil, message in [
        (lambda: backup.write_bytes(sound[: len(sound) // 2]), "damaged or incomplete"),
        (lambda: overwrite(backup, 0.01), "damaged or incomplete"),
        (lambda: overwrite(backup, 0.7), "damaged or incomplete"),
        (lambda: backup.write_bytes(sound[:-3] + b"\x40" + sound[-2:]), "damaged or incomplete"),
        (lambda: backup.write_bytes(b""), "not a zip"),
        (lambda: with_records(backup, lambda path: path.unlink()), "lacks study.sqlite3"),
        (lambda: with_records(backup, lambda path: path.write_bytes(b"")), "no records"),
        (lambda: with_records(backup, lambda path: overwrite(path, 0.5)), "damaged"),
        (lambda: with_records(backup, from_the_future), "newer release"),
        (backup.unlink, "No such file"),
    ]:
        backup.write_bytes(sound)
        spoil()
        for into in (folder, folder.parent / "new"):
            assert run("restore", into, backup) == 2
            said = capsys.readouterr().err
            assert message in said
            assert backup.name in said
    assert all_records(folder) == before
    backup.write_bytes(sound)
    assert run("restore", folder.parent / "new", backup) == 0


def test_nothing_else_is_overwritten(folder, backup, tmp_path, capsys):
    draft, _ = make_study(tmp_path / "other", opened=False)
    assert run("backup", draft, tmp_path / "draft.zip") == 0
    assert run("import", draft, draw_cases(tmp_path / "more", 8)[0]) == 0
    for words, message in [
        (("restore", draft, backup), "other than the study"),
        (("restore", tmp_path / "pictures", backup), "other than the study"),
        (("restore", draft, tmp_path / "draft.zip"), "2 pictures that were imported after"),
        (("backup", folder, backup), "exists already"),
        (("backup", folder, folder), "would be lost with it"),
    ]:
        assert run(*words) == 2
        assert message in capsys.readouterr().err
    with open_study(folder):
        assert run("restore", folder, backup) == 2
    assert "is in use" in capsys.readouterr().err


def test_automatic_backups_follow_changes_and_are_thinned_out(folder, monkeypatch):
    def after_a_look(patience):
        back_up_changes(study, patience)
        return [path.name for path in automatic_backups(folder)]

    with open_study(folder) as study:
        assert len(after_a_look(0)) == len(after_a_look(0)) == 1
        go_on(folder)
        assert [len(after_a_look(patience)) for patience in (900, 0)] == [1, 2]
        edit_pictures(study, {View.objects.get(case__code="c0"): Edit(mirror=True)})
        assert len(after_a_look(900)) == 3
        old = [f"2020-01-0{day}-{hour}0000.0-automatic.zip" for day in "321" for hour in (12, 11)]
        for name in [*old, "2019-01-01-120000.0-before-upgrade.zip"]:
            (folder / "backups" / name).touch()
        monkeypatch.setattr(backups, "LATEST_KEPT", 2)
        monkeypatch.setattr(backups, "DAYS_KEPT", 3)
        revoke(study, ["A"])
        assert after_a_look(0)[2:] == [old[0], old[2], "2019-01-01-120000.0-before-upgrade.zip"]


@only_on("sqlite")
def test_a_damaged_database_is_not_passed_off_as_a_backup(folder, capsys):
    with open_study(folder) as study:
        study.database.execute("PRAGMA writable_schema=ON")
        study.database.execute(
            "UPDATE sqlite_master SET sql = replace(sql, 'position', 'role') WHERE name = 'queue'"
        )
    assert run("backup", folder, folder.parent / "later") == 2
    assert "damaged" in capsys.readouterr().err
    assert not list((folder.parent / "later").iterdir())
