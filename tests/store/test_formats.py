"""Every release opens the studies of all earlier ones, and none opens a later one's.

`first_format/` is a backup of a simulated study in the first stored format, with its exports and
a rater's link. It is never made again: a later format must be reached from it by migrations.
"""

import importlib
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from django.apps import apps
from django.db.migrations.autodetector import MigrationAutodetector
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.test import override_settings

from panelscale import InputError
from panelscale.cli.app import main
from panelscale.images.encoding import decode_full
from panelscale.store import locks, migrations
from panelscale.store.backups.restoring import restore
from panelscale.store.backups.saving import automatic_backups
from panelscale.store.cases.importing import import_cases
from panelscale.store.cases.pictures import example_path, picture_path
from panelscale.store.database import postgresql
from panelscale.store.database.connection import sqlite
from panelscale.store.database.copying import copy_records
from panelscale.store.models import View
from panelscale.store.rating.people import find_link
from panelscale.store.results.export import write_exports
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.studies import all_records, answer_all, make_study, shade, stored_answers

FIRST = Path(__file__).with_name("first_format")
NEXT_MIGRATION = """
from django.db import migrations, models
class Migration(migrations.Migration):
    dependencies = [{!r}]
    operations = [migrations.AddField("rater", "site", models.TextField(null=True)), {}]
"""


def assert_whole(folder):
    with open_study(folder) as study:
        write_exports(study, folder.parent / "exports")
        for then in FIRST.glob("*.csv"):
            expected = pd.read_csv(then, dtype=str)
            now = pd.read_csv(folder.parent / "exports" / then.name, dtype=str)
            now = now.head(len(expected)) if then.stem == "audit" else now
            pd.testing.assert_frame_equal(now[expected.columns], expected)
        for view in View.objects.exclude(picture=""):
            picture = decode_full(picture_path(study, view.picture, "full").read_bytes())
            greys = (255 * (picture.levels[[40, 40, 5], [5, 40, 70]] / picture.white)).round()
            own = shade(int(view.case.code[1]))
            assert greys.tolist() == [255, own, 0 if view.case.code == "c2" else own]
        assert study.protocol().questions[0].prompt == "Which is the brighter?"
        assert all(example_path(study, name).is_file() for name in ("dark.png", "c3"))
        link = find_link((FIRST / "link.txt").read_text().strip().partition("#")[2])
        answer_all(study, link.rater.name, lambda question, left, right: "left" if right else "1")
    answered = stored_answers(folder).query("rater == 'Rater D'")["question"]
    assert answered.unique().tolist() == ["severity", "KL"]


def unpack_first(folder, database, *statements):
    """As the first release left it, on either database."""
    with zipfile.ZipFile(FIRST / "study.zip") as archive:
        archive.extractall(folder)
    with sqlite(folder / "study.sqlite3") as records:
        for statement in statements:
            records.execute(statement)
        if database == "postgresql":
            postgresql.write_schema(folder, schema := postgresql.create_schema())
            with postgresql.connect(schema) as server:
                copy_records(records, server)
                assert server.formats()[0][1].startswith("0002")
    if database == "postgresql":
        (folder / "study.sqlite3").unlink()
    return folder


def test_a_study_in_the_first_format_opens_whole(tmp_path, database):
    assert_whole(unpack_first(tmp_path / "study", database))


def test_an_upgrade_brings_a_case_included_again_to_the_schedules_that_lack_it(tmp_path, database):
    own = "SELECT id FROM store_case WHERE code = 'c1'"
    folder = unpack_first(
        tmp_path / "study",
        database,
        "DELETE FROM store_item"
        " WHERE rater_id = (SELECT id FROM store_rater WHERE name = 'Rater D')"
        f" AND (left_id IN ({own}) OR right_id IN ({own}))"
        " AND id NOT IN (SELECT item_id FROM store_answer)",
        "INSERT INTO store_auditentry (at, actor, action, detail)"
        " VALUES ('2026-01-01', 'organiser', 'cases included again', 'c1. Reason: A knee')",
    )
    with open_study(folder) as study:
        answer_all(study, "Rater D", lambda question, left, right: "left" if right else "1")
    answers = stored_answers(folder).query("rater == 'Rater D' and (left == 'c1' or right == 'c1')")
    assert set(answers["question"]) == {"severity", "KL"}


@only_on("sqlite")
def test_a_draft_in_the_first_format_takes_a_pixel_spacing(tmp_path, database):
    draft = "UPDATE store_state SET phase = 'draft', version_id = NULL"
    with open_study(unpack_first(tmp_path / "study", database, draft)) as study:
        file = View.objects.get(case__code="c1").file
        (tmp_path / "scale.csv").write_text(f"file,pixel spacing\n{file},0.2\n")
        import_cases(study, tmp_path / "scale.csv")
        assert View.objects.get(file=file).display == {"width": 80, "spacing": 0.2}


def test_a_backup_in_the_first_format_restores_whole(tmp_path):
    assert restore(tmp_path / "study", FIRST / "study.zip").notes == []
    assert_whole(tmp_path / "study")


def test_the_migrations_match_the_models(tmp_path):
    with open_study(make_study(tmp_path)[0]) as study:
        loader = MigrationLoader(study.database.connection)
        detector = MigrationAutodetector(loader.project_state(), ProjectState.from_apps(apps))
        assert not detector.changes(loader.graph)


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Inside it, panelscale has one migration more."""
    monkeypatch.syspath_prepend(tmp_path)
    (newest,) = MigrationLoader(None).graph.leaf_nodes()

    @contextmanager
    def installed(name, step=""):
        package = shutil.copytree(migrations.__path__[0], tmp_path / f"{tmp_path.name}_{name}")
        (package / "9999_next.py").write_text(NEXT_MIGRATION.format(newest, step))
        importlib.invalidate_caches()
        with override_settings(MIGRATION_MODULES={"store": package.name}):
            yield

    return installed


def test_an_upgrade_is_backed_up_first_and_can_be_taken_back(tmp_path, next_release):
    folder = tmp_path / "study"
    restore(folder, FIRST / "study.zip")
    before = all_records(folder)
    with next_release("sound"):
        assert all_records(folder) == before
    (kept,) = automatic_backups(folder)
    with pytest.raises(InputError, match="newer release"):
        all_records(folder)
    restore(folder, kept)
    assert_whole(folder)


def test_an_upgrade_that_fails_or_meets_a_running_server_changes_nothing(tmp_path, next_release):
    folder, _ = make_study(tmp_path)
    before = all_records(folder)
    with open_study(folder), next_release("sound"), pytest.raises(InputError, match="older"):
        all_records(folder)
    failing = "migrations.RunPython(lambda *_: 1 / 0)"
    with next_release("failing", failing), pytest.raises(ZeroDivisionError):
        all_records(folder)
    assert all_records(folder) == before


def test_only_postgresql_may_be_used_from_two_computers(tmp_path, database, monkeypatch, capsys):
    folder, _ = make_study(tmp_path)
    with open_study(folder):
        monkeypatch.setattr(locks.socket, "gethostname", lambda: "renamed by a network")
        assert main(["study", "status", str(folder)]) == 0
        monkeypatch.setattr(locks, "_boot_session", lambda: "another computer")
        refused = main(["study", "status", str(folder)])
    assert bool(refused) == ("two computers" in capsys.readouterr().err) == (database == "sqlite")
    assert main(["study", "status", str(folder)]) == 0


@only_on("sqlite")
def test_an_upgrade_learns_of_sides_set_by_hand_and_parts_files_of_one_name(tmp_path):
    with zipfile.ZipFile(FIRST / "study.zip") as archive:
        archive.extractall(folder := tmp_path / "study")
    with sqlite(folder / "study.sqlite3") as records:
        records.execute("UPDATE store_case SET source = 'uploaded/IM1', file = 'IM1'")
        records.execute(
            "INSERT INTO store_auditentry (at, actor, action, detail)"
            " VALUES ('2026-01-01', 'organiser', 'side set to left', 'c1, c5. Reason: c0, c2')"
        )
    cases = all_records(folder)["Case"]
    assert [case["code"] for case in cases if case["side_by_hand"]] == ["c1", "c5"]
    assert len({view["source"] for view in all_records(folder)["View"]}) == len(cases)
