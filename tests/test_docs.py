"""The manual's commands and code run, page by page, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import panelscale
from panelscale.cli.app import build_app, main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FENCE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


def name(page):
    return page.relative_to(ROOT).as_posix()


def shell(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", text(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if FENCE.search(text(page))], ids=name)
def test_examples_run(page, tmp_path, monkeypatch, blank_figures, short_chains):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in FENCE.findall(text(page)):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^\$ (.+)", code, re.MULTILINE):
            program, *arguments = shlex.split(line, comments=True)
            assert program == "panelscale"
            assert main(arguments) == 0, line


def test_commands_that_are_not_run_have_real_options():
    lines = [
        line for page in PAGES for line in re.findall(r"^panelscale [^&\n]+", shell(page), re.M)
    ]
    assert lines
    app = build_app()
    for line in lines:
        app.parse_args(shlex.split(line, comments=True)[1:], exit_on_error=False)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_every_page_is_in_the_readme():
    unlisted = {name(page) for page in PAGES if f"({name(page)})" not in text(ROOT / "README.md")}
    assert unlisted == {"README.md"}


@pytest.mark.parametrize("public", panelscale.__all__)
def test_every_public_name_loads_and_is_in_the_reference(public):
    assert getattr(panelscale, public).__doc__
    assert f"`{public}" in text(ROOT / "docs/python.md")
