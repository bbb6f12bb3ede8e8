"""Files are replaced whole or not at all, on Windows too."""

import pickle
from pathlib import Path

import pytest

from sequence_env.support import files


@pytest.fixture
def refusals(tmp_path, monkeypatch):
    """As Windows does, refuse to replace curves.csv, once for each item in this list."""
    left, replace = [], Path.replace

    def replace_unless_open(source, target):
        if target.name == "curves.csv" and left:
            raise PermissionError(13, left.pop(), str(source), None, str(target))
        return replace(source, target)

    (tmp_path / "curves.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(files, "_WAITS", (0, 0))
    return left


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path, refusals):
    refusals += ["Access is denied"] * 2
    files.write_atomically(tmp_path / "curves.csv", "new")
    assert contents(tmp_path) == {"curves.csv": "new"}


def test_a_file_that_stays_open_has_its_new_content_beside_it(tmp_path, refusals):
    refusals += ["Access is denied"] * 3
    with pytest.raises(files.FileInUse, match="open in another program") as caught:
        files.write_atomically(tmp_path / "curves.csv", "new")
    spare = Path(caught.value.filename2)
    assert contents(tmp_path) == {"curves.csv": "old", spare.name: "new"}
    assert spare.suffix == ".csv" and str(spare) in str(pickle.loads(pickle.dumps(caught.value)))
    files.write_atomically(tmp_path / "curves.csv", "newer")
    assert contents(tmp_path) == {"curves.csv": "newer"}


def test_a_failure_keeps_the_old_file_and_names_the_right_one(tmp_path):
    path = tmp_path / "games.jsonl"
    files.write_atomically(path, iter(["o", "ld"]))
    with (
        pytest.raises(FileNotFoundError, match=r"source\.txt"),
        files.open_atomically(path) as file,
    ):
        file.write((tmp_path / "source.txt").read_bytes())
    with pytest.raises(FileNotFoundError, match=r"cannot write .*games\.jsonl"):
        files.write_atomically(tmp_path / "nowhere" / "games.jsonl", "new")
    with pytest.raises(IsADirectoryError, match="it is a folder"):
        files.write_atomically(tmp_path, "new")
    assert contents(tmp_path) == {"games.jsonl": "old"}


def test_a_tilde_is_the_home_folder_unless_it_begins_a_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    files.write_atomically("~/game.json", b"{}")
    assert contents(tmp_path) == {"game.json": "{}"}
    assert files.user_path("~$draft.toml") == Path("~$draft.toml")
