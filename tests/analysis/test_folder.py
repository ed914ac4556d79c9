import json
import os
import sys
from hashlib import sha256
from itertools import count
from pathlib import Path
from threading import Thread

import pytest

from panelscale import InputError
from panelscale.analysis import swapping
from panelscale.analysis.folder import check_destination, save_results

OLD = {"report.html": b"old", "figures/one.svg": b"old"}
NEW = {"report.html": b"new", "figures/two.svg": b"new"}


def save(folder, files, command="analyze"):
    save_results(folder, command, files, {})


def held(folder, ignoring="summary.json"):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ignoring)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_earlier_results_go_and_other_files_stay(tmp_path):
    save(tmp_path, OLD)
    theirs = {"notes.txt": b"mine", "figures/photo.png": b"mine"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    save(tmp_path, NEW)
    assert held(tmp_path) == NEW | theirs
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["figures"]


@pytest.mark.parametrize("name", ["report.html", "summary.json", "figures"])
def test_a_file_that_we_did_not_write_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_bytes(b"[1]")
    with pytest.raises(InputError, match=f"{name}.*--out"):
        save(tmp_path, NEW)
    assert held(tmp_path, ignoring=None) == {name: b"[1]"}


def test_another_commands_results_are_never_replaced(tmp_path):
    save(tmp_path, OLD, "plan")
    with pytest.raises(InputError, match="panelscale plan"):
        save(tmp_path, NEW)
    assert held(tmp_path) == OLD


def test_a_result_that_the_user_edited_is_kept(tmp_path, capsys):
    save(tmp_path, OLD)
    for name in OLD:
        (tmp_path / name).write_bytes(b"with my notes")
    save(tmp_path, NEW)
    kept = dict.fromkeys(["report-edited-1.html", "figures/one.svg"], b"with my notes")
    assert held(tmp_path) == NEW | kept
    assert "report-edited-1.html" in capsys.readouterr().err


def test_the_list_of_files_reaches_nothing_outside_the_folder(tmp_path):
    (tmp_path / "data.txt").write_bytes(b"data")
    (tmp_path / "out").mkdir()
    listing = {"program": "panelscale", "files": {"../data.txt": sha256(b"data").hexdigest()}}
    (tmp_path / "out" / "summary.json").write_text(json.dumps(listing), encoding="utf-8")
    save(tmp_path / "out", NEW)
    assert (tmp_path / "data.txt").read_bytes() == b"data"


@pytest.mark.parametrize("failing", range(6))
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_failure_at_any_move_leaves_the_earlier_results_whole(
    tmp_path, monkeypatch, failing, error
):
    save(tmp_path, OLD)
    before, move, calls = held(tmp_path, ignoring=None), Path.replace, iter(range(100))

    def fail_once(source, target):
        if next(calls) == failing:
            raise error
        return move(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(error):
        save(tmp_path, NEW)
    assert held(tmp_path, ignoring=None) == before


def test_a_file_that_another_program_holds_is_named_before_the_work(tmp_path, monkeypatch):
    save(tmp_path, OLD | {"results.xlsx": b"old"})
    open_file = Path.open

    def as_on_windows(path, mode="r", **options):
        if path.name == "results.xlsx" and mode != "rb":
            raise PermissionError
        return open_file(path, mode, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    with pytest.raises(InputError, match=r"results\.xlsx.*Excel"):
        check_destination(tmp_path, "analyze", NEW)


def save_until_killed(folder, steps):
    """In a child that dies, with no chance to tidy up, before its next change to the disk."""
    if not (child := os.fork()):
        left = count(steps, -1)
        changes = ("os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir")
        sys.addaudithook(lambda event, _: event in changes and not next(left) and os._exit(9))
        save(folder, NEW)
        os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("way", ["exchanged", "renamed twice", "in place"])
def test_a_kill_at_any_step_leaves_one_runs_results(tmp_path, monkeypatch, way):
    if way == "renamed twice":  # as on Windows
        monkeypatch.setattr(swapping, "_exchange_atomically", lambda *_: False)
    theirs = {"drafts/notes.txt" if way == "in place" else "notes.txt": b"mine"}
    for steps in count():
        save(folder := tmp_path / str(steps) / "results", OLD)
        for name, content in theirs.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        killed = save_until_killed(folder, steps)
        if way == "renamed twice":
            check_destination(folder, "analyze", NEW)
        left = {name: data for name, data in held(folder).items() if not name.startswith(".")}
        is_whole = left in (OLD | theirs, NEW | theirs)
        assert is_whole or (way == "in place" and "report.html" not in left), steps
        save(folder, NEW)
        assert held(folder.parent) == {f"results/{n}": data for n, data in (NEW | theirs).items()}
        if not killed:
            break
    assert steps > 10


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_private_folder_stays_private(tmp_path):
    save_results(folder := tmp_path / "results", "analyze", OLD, {}, private=True)
    save(folder, NEW)
    assert folder.stat().st_mode & 0o777 == 0o700


def test_two_runs_at_once_lose_none_of_the_users_files(tmp_path):
    (folder := tmp_path / "results").mkdir()
    (folder / "notes.txt").write_text("mine")
    second = Thread(
        target=swapping.change_at_once, args=[folder, lambda twin: (twin / "second").touch()]
    )

    def first(twin):
        second.start()
        second.join(0.3)
        (twin / "figures").mkdir(parents=True)

    swapping.change_at_once(folder, first)
    second.join()
    assert {path.name for path in folder.iterdir()} == {"notes.txt", "figures", "second"}
