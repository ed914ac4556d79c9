import pandas as pd

from panelscale.report.blocks import Chapter, Finding, Plot, Section, Table
from panelscale.report.outline import arrange, exhibits, methods


def table(caption, rows=1, **options):
    return Table(pd.DataFrame({"n": range(rows)}), caption, **options)


def chapter(*blocks, title="Kind", **fields):
    return Chapter(title, sections=[Section("", blocks)], **fields)


def test_each_chapter_gets_a_place_before_any_gets_a_second():
    first = chapter(table("detail"), *(table(f"a{n}", main=True) for n in range(4)))
    second = chapter(Plot("p", print, "b0", main=True), table("b1", main=True))
    chapters = arrange([first, chapter(table("minor", main=True), minor=True), second])
    assert [(e.label, e.caption) for e in exhibits(chapters)] == [
        ("Table 1", "a0"),
        ("Table 2", "a1"),
        ("Figure 1", "b0"),
        ("Table 3", "b1"),
    ]
    rest = [(b.number, b.caption) for c in chapters for s in c.sections for b in s.blocks]
    assert rest == [(4, "detail"), (5, "a2"), (6, "a3"), (7, "minor")]


def test_the_chapter_on_the_design_s_question_starts_with_two_places():
    lead = chapter(*(table(f"a{n}", main=True) for n in range(3)), leads=True)
    others = [chapter(table(name, main=True)) for name in "bcd"]
    assert [e.caption for e in exhibits(arrange([lead, *others]))] == ["a0", "a1", "b", "c"]


def test_the_same_table_for_several_questions_is_one_table():
    one, other = (
        chapter(table("Same.", 2, main=True, notes=["All.", f"Own {q}."]), question=q) for q in "AB"
    )
    (stacked,) = exhibits(arrange([one, other]))
    assert stacked.frame.to_numpy().tolist() == [["A", 0], ["", 1], ["B", 0], ["", 1]]
    assert stacked.notes == ["All.", "A: Own A.", "B: Own B."]


def test_methods_are_said_once_and_say_where_they_differ():
    texts = {"A": "As in Li et al. (2019). Last.", "B": "As in Li et al. (2019). Ties. Last."}
    one, other = (Chapter("Kind", methods=text, question=name) for name, text in texts.items())
    assert methods([one, other]) == ["As in Li et al. (2019). Ties, for B. Last."]
    assert methods([other], said=[one]) == ["Ties."]
    assert methods([one, Chapter("Other", methods="Own. Last.")]) == [
        "As in Li et al. (2019).",
        "Own.",
        "The analyses of kind and other had this in common. Last.",
    ]


def test_general_advice_is_given_once_and_a_verdict_each_time():
    findings = [Finding("Trusted?", "Yes."), Finding("Quote?", "Both.", general=True)]
    chapters = arrange([Chapter("Kind", findings, question=name) for name in "AB"])
    assert [len(each.findings) for each in chapters] == [2, 1]
