"""What the home page does with the names and pieces of dropped files."""

import pytest

from panelscale.errors import InputError
from panelscale.web.home.folders import Folder


def test_a_file_arrives_in_pieces_and_only_in_its_folder(tmp_path):
    folder = Folder.make(tmp_path, "../a.csv")
    folder.receive("up/x\\..\\a.csv", 0, b"ab", 3)
    assert not folder.sources
    with pytest.raises(InputError, match="was lost"):
        folder.receive("up/x\\..\\a.csv", 1, b"c", 3)
    folder.receive("up/x\\..\\a.csv", 2, b"c", 3)
    with pytest.raises(InputError):
        folder.receive("../a.csv", 0, b"abc", 3)
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {folder.path / "input/up/x_.._a.csv": b"abc"}
    assert Folder.make(tmp_path, "a.csv").path != folder.path
