import pandas as pd
import pytest

from panelscale import read_tables
from panelscale.cli.app import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_list_says_which_example_is_simulated(capsys):
    assert main(["example"]) == 0
    hip, knee, wrist = capsys.readouterr().out.splitlines()
    assert hip.startswith("hip")
    assert "Simulated" in knee
    assert "Simulated" in wrist


def test_an_example_can_be_written_twice(tmp_path, capsys):
    assert main(["example", "hip"]) == main(["example", "hip"]) == 0
    assert "Baldwin" in capsys.readouterr().out
    assert [path.name for path in tmp_path.iterdir()] == ["hip.csv"]


@pytest.mark.parametrize(
    ("command", "name"),
    [(["example", "knee"], "knee/signs.csv"), (["simulate", "both"], "simulated/pairs.csv")],
)
def test_a_users_file_is_never_replaced(tmp_path, capsys, command, name):
    own = tmp_path / name
    own.parent.mkdir()
    own.write_text("mine")
    assert main(command) == 2
    assert own.name in capsys.readouterr().err
    assert own.read_text() == "mine"
    assert list(own.parent.iterdir()) == [own]


def test_a_simulated_study_reads_back_as_simulated_and_follows_its_truth():
    assert main(["simulate", "both", "--cases", "80", "--raters", "3", "--out", "trial"]) == 0
    dataset = read_tables("trial")
    assert dataset.simulated
    assert dataset.cases is None
    assert len(dataset.comparisons["severity"]) == 800
    truth = pd.read_csv("trial/truth/grades-severity.csv", index_col="case")["severity"]
    grades = dataset.grades["severity"].to_frame().astype({"grade": int})
    assert grades.groupby("case")["grade"].mean().corr(truth) > 0.85


@pytest.mark.parametrize(
    "command",
    [
        ["example", "elbow"],
        ["simulate", "--cases", "-3"],
        ["simulate", "--seed", "-1"],
        ["simulate", "--raters", "0"],
        ["simulate", "--cases", "1" + "0" * 30],
        ["simulate", "comparisons", "--spread", "nan"],
    ],
)
def test_bad_options_write_nothing(tmp_path, capsys, command):
    assert main(command) == 2
    assert command[-1][:1] in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
