import re
from pathlib import Path

import pytest

from panelscale import InputError
from panelscale.store.protocol.reading import parse_protocol, read_protocol_text, start_study
from tests.databases import only_on
from tests.studies import GRADE, PAIR, YESNO

pytestmark = only_on("sqlite")
TOP = 'title = "t"\n'


@pytest.mark.parametrize(
    ("template", "kinds"),
    [("knee", (13, 2, 5)), ("hip", (0, 1, 0)), ("pairs", (1, 0, 0)), ("grades", (0, 1, 0))],
)
def test_templates(tmp_path, template, kinds):
    start_study(tmp_path, template)
    questions = parse_protocol(read_protocol_text(tmp_path)).questions
    assert (
        tuple(sum(q.kind == kind for q in questions) for kind in ("pair", "grade", "yesno"))
        == kinds
    )
    assert questions[0].warm_up > 0
    assert questions[0].repeats > 0
    with pytest.raises(InputError, match="exists already"):
        start_study(tmp_path, template)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAIR, "'title' is missing"),
        (TOP + "seed = 'one'", "'seed' is 'one'"),
        (TOP + "mirror_left = 'yes'", "'mirror_left' is 'yes'"),
        (TOP + "mirror = true", "use 'mirror_left'"),
        (TOP + "public_url = 'http://hospital.example'", "'public_url' .* https://"),
        (TOP + "public_url = 'https://hospital.example:port'", "'public_url'"),
        (TOP + "public_url = 'hospital.example'", "'public_url'"),
        (TOP + "seed = “1”", "line 2(.|\n)*seed = “1”"),
        (TOP + PAIR.replace("[[question]]", "[question]"), "double brackets"),
        (TOP + PAIR + "mirror_left = true", "'mirror_left' belongs above"),
        (TOP + PAIR + GRADE + "lock_second = 3", "question 2: .* use 'lock_seconds'"),
        (TOP + PAIR + "per_case = 0", "'per_case' is 0"),
        (TOP + PAIR + "lock_seconds = -1", "'lock_seconds' is -1"),
        (TOP + PAIR + "lock_seconds = nan", "'lock_seconds' is nan"),
        (TOP + PAIR + "scale = [1, 2]", "'scale' has no meaning"),
        (TOP + PAIR.replace('"pair"', '"pairs"'), "'kind' is 'pairs'.*'yesno'"),
        (TOP + PAIR + PAIR, "'name' \"severity\" twice"),
        (TOP + GRADE.replace("0, 1, 2, 3", "1"), "'scale' must list at least two"),
        (TOP + GRADE.replace("0, 1", "2, 1"), "'scale' lists the grade \"2\" twice"),
        (TOP + GRADE.replace("3]", "{grade = 3, picture = 'a'}]"), "grade 4: .* no key 'picture'"),
        (TOP + GRADE + "resolve = 'any'", "'resolve'"),
        (TOP + YESNO.replace('"bright"', '"Side"'), "'name' Side"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=f"(?s)^study.toml.*{message}"):
        parse_protocol(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_notepad_files(tmp_path, encoding):
    text = 'title = "Knæ"\ninstructions = """Ahlbäck\n“mild”"""\n'
    (tmp_path / "study.toml").write_text(text, encoding, newline="\r\n")
    assert read_protocol_text(tmp_path) == text


def test_the_manual_shows_a_valid_protocol():
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text(encoding="utf-8")
    assert len(parse_protocol(re.search(r"```toml\n(.*?)```", page, re.S)[1]).questions) == 3
