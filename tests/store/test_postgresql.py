"""The ways in which a study and its PostgreSQL can be mismatched."""

import shutil

import pytest

from panelscale import InputError
from panelscale.cli.app import main
from panelscale.store.rating.people import invite
from panelscale.store.study import open_study
from tests.databases import PASSWORD, choosing, only_on
from tests.studies import all_records, make_study

pytestmark = only_on("postgresql")


@pytest.fixture
def refusal(capsys):
    def of(folder):
        before = sorted(folder.iterdir())
        assert main(["study", "invite", str(folder), "Z"]) == 2
        assert sorted(folder.iterdir()) == before
        return "".join(capsys.readouterr())

    return of


def test_a_study_is_never_given_a_second_database(tmp_path, cluster, refusal):
    ours, _ = make_study(tmp_path / "ours")
    with open_study(ours) as study:
        study.database.execute("CREATE DATABASE another")
    with choosing(cluster.url.removesuffix("postgres") + "another"):
        assert "has no schema study_" in refusal(ours)
    with choosing(None):
        assert "PANELSCALE_DATABASE_URL is not set" in refusal(ours)
        local, _ = make_study(tmp_path / "local")
    assert "PANELSCALE_DATABASE_URL is set" in refusal(local)


def test_a_folder_may_move_but_its_copy_is_refused(tmp_path, refusal):
    folder, _ = make_study(tmp_path)
    records = all_records(folder)
    assert "is a copy of" in refusal(shutil.copytree(folder, tmp_path / "copy"))
    moved = folder.rename(tmp_path / "Hüfte's 100% %s")
    assert all_records(moved) == records
    assert "is a copy of" in refusal(tmp_path / "copy")


def test_studies_on_one_database_stay_apart(tmp_path):
    one, two = (make_study(tmp_path / name)[0] for name in ("one", "two"))
    before = all_records(one)
    with open_study(two) as study:
        invite(study, ["C"])
    assert all_records(one) == before != all_records(two)


@pytest.mark.parametrize("password", ["Geheim", "Ge@heim", "Ge/heim", "Ge%heim", "Ge heim@/"])
def test_the_password_is_never_shown_or_stored(tmp_path, cluster, refusal, password):
    folder, _ = make_study(tmp_path)
    with choosing(cluster.url.replace(PASSWORD, password)):
        said = refusal(folder)
    assert "password" in said
    assert "heim" not in said
    assert "Ge" not in said
    for path in folder.rglob("*"):
        assert path.is_dir() or PASSWORD.encode() not in path.read_bytes()


def test_a_database_that_cannot_hold_every_name_is_refused(tmp_path, cluster):
    with open_study(make_study(tmp_path / "one")[0]) as study:
        study.database.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    latin = cluster.url.removesuffix("postgres") + "latin"
    with choosing(latin), pytest.raises(InputError, match="UTF8"):
        make_study(tmp_path / "two")
