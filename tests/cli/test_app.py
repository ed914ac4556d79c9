import os
import subprocess
import sys

import pytest

from panelscale import __version__
from panelscale.cli.app import build_app, main

TABLE = "case,Møller,王\n1,oak,oak\n2,elm,ash\n3,ash,ash\n4,elm,elm\n"


def python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        encoding="utf-8",
        errors="replace",
    )


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trees.csv").write_text(TABLE, encoding="utf-8")
    return "trees.csv"


def test_no_help_page_loads_a_heavy_library():
    commands = [name for name in build_app() if not name.startswith("-")]
    script = f"""
import sys
from panelscale.cli.app import main
assert not any(main([*command.split(), "--help"]) for command in {["", *commands]})
sys.exit(", ".join({{"numpy", "pandas", "numba", "matplotlib", "django"}} & {{*sys.modules}}) or 0)
"""
    done = python("-c", script, PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stderr) == (0, "")
    assert "--decision-at" in done.stdout


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out.strip() == __version__


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["analyse"], "analyze"),
        (["analyze"], "--example hip"),
        (["analyze", "absent.csv"], "absent.csv"),
        (["analyze", "trees.csv", "--example", "hip"], "not both"),
        (["analyze", "trees.csv", "--prior", "flat"], "pooled"),
        (["analyze", "trees.csv", "--seed", "-1"], "--seed"),
        (["analyze", "trees.csv", "--colour"], "--colour"),
        (["analyze", "trees.csv", "--decision-at", "oak"], "--scale"),
        (["analyze", "trees.csv", "--out", "trees.csv/results"], "--out"),
        (["analyze", ".", "--out", "."], "is input"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(table, tmp_path, capsys, arguments, words):
    assert main(arguments) == 2
    message = capsys.readouterr().err
    assert message.count("Error: ") == 1
    assert words in message
    assert [path.name for path in tmp_path.iterdir()] == [table]


def test_ctrl_c_stops_quietly(table, tmp_path, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("panelscale.analysis.result.format_workbook", interrupt)
    assert main(["analyze", table]) == 130
    assert capsys.readouterr().err == "Stopped.\n"
    assert not (tmp_path / "trees-results").exists()


def test_ctrl_c_while_the_libraries_load_is_as_quiet():
    script = """
import sys
def interrupt(event, details):
    if event == "import" and details[0] == "cyclopts":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
from panelscale.cli.app import main
sys.exit(main(["--version"]))
"""
    done = python("-c", script)
    assert (done.returncode, done.stderr) == (130, "Stopped.\n")


def test_a_console_that_cannot_show_the_names(table, tmp_path):
    done = python(
        "-m", "panelscale", "analyze", table, PYTHONIOENCODING="ascii", PYTHONUTF8="0", LC_ALL="C"
    )
    assert done.returncode == 0, done.stderr
    assert "王" in (tmp_path / "trees-results" / "report.html").read_text(encoding="utf-8")


def test_a_later_run_compiles_nothing_and_writes_the_same_bytes(tmp_path):
    script = """
import sys
from numba.core import event
from panelscale.cli.app import main
with event.install_recorder("numba:compile") as compiled:
    status = main(["analyze", "--example", "hip", "--out", sys.argv[1]])
print(status, len(compiled.buffer))
"""
    # That a run which compiles says so, and writes these bytes too, is checked in .ci/installs.py.
    assert main(["analyze", "--example", "hip", "--out", str(tmp_path / "1")]) == 0
    later = python("-c", script, "2", cwd=tmp_path)
    assert later.stdout.split()[-2:] == ["0", "0"]
    assert "Compiling" not in later.stderr
    first, second = (
        {p.name: p.read_bytes() for p in (tmp_path / out).rglob("*.*")} for out in "12"
    )
    assert len(first) > 20
    assert [name for name in first if first[name] != second[name]] == []
