import json
from pathlib import Path

import pytest

from panelscale import InputError
from panelscale.analysis.folder import fingerprint, replace_results


def results(**contents):
    files = {name.replace("__", "/") + ".txt": text.encode() for name, text in contents.items()}
    listed = {name: fingerprint(content) for name, content in files.items()}
    return files | {"summary.json": json.dumps({"program": "panelscale", "files": listed}).encode()}


def held(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_earlier_results_go_and_other_files_stay(tmp_path):
    replace_results(tmp_path, results(report="old", figures__gone="old"))
    theirs = {"notes.txt": b"mine", "figures/photo.png": b"mine"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    new = results(report="new", figures__fresh="new")
    replace_results(tmp_path, new)
    assert held(tmp_path) == new | theirs
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["figures"]


@pytest.mark.parametrize("name", ["report.txt", "summary.json", "figures"])
def test_a_file_that_we_did_not_write_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_bytes(b"[1]")
    with pytest.raises(InputError, match=f"{name}.*--out"):
        replace_results(tmp_path, results(report="new", figures__one="new"))
    assert held(tmp_path) == {name: b"[1]"}


def test_a_result_that_the_user_edited_is_kept(tmp_path, capsys):
    replace_results(tmp_path, results(report="old", table="old"))
    for name in ("report.txt", "table.txt"):
        (tmp_path / name).write_bytes(b"with my notes")
    new = results(report="new")
    replace_results(tmp_path, new)
    assert held(tmp_path) == new | dict.fromkeys(
        ["report-edited-1.txt", "table.txt"], b"with my notes"
    )
    assert "report-edited-1.txt" in capsys.readouterr().err


def test_the_list_of_files_reaches_nothing_outside_the_folder(tmp_path):
    (tmp_path / "data.txt").write_bytes(b"data")
    (tmp_path / "out").mkdir()
    listing = {"program": "panelscale", "files": {"../data.txt": fingerprint(b"data")}}
    (tmp_path / "out" / "summary.json").write_text(json.dumps(listing))
    replace_results(tmp_path / "out", results(report="new"))
    assert (tmp_path / "data.txt").read_bytes() == b"data"


@pytest.mark.parametrize("failing", range(6))
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_failure_at_any_move_leaves_the_earlier_results_whole(
    tmp_path, monkeypatch, failing, error
):
    old = results(report="old", figures__one="old")
    replace_results(tmp_path, old)
    move, calls = Path.replace, iter(range(100))

    def fail_once(source, target):
        if next(calls) == failing:
            raise error
        return move(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(error):
        replace_results(tmp_path, results(report="new", figures__two="new"))
    assert held(tmp_path) == old
