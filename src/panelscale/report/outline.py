"""What goes in the main part, and how all is numbered. The report and the manuscript share it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from panelscale.errors import list_some
from panelscale.progress import track
from panelscale.report.blocks import Block, Chapter, Exhibit, Plot, Section, Table, Text

# As many tables and figures as a journal takes.
MOST_EXHIBITS = 4
_MOST_STACKED_ROWS = 40
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


def arrange(chapters: Sequence[Chapter]) -> list[Chapter]:
    """The chapters with their exhibits taken out of their sections, and everything numbered."""
    counts: Counter[type] = Counter()
    stamps = {plot: chapter.stamp for chapter in chapters for plot in chapter.plots}

    def numbered(block: Exhibit) -> Exhibit:
        counts[type(block)] += 1
        if isinstance(block, Plot):
            block = replace(block, stamp=stamps[block])
        return replace(block, number=counts[type(block)])

    shown: dict[Block, Exhibit] = {}
    groups = _choose(chapters)
    several = len({chapter.question for group in groups for chapter in group.values()} - {""}) > 1
    for group in groups:
        shown |= dict.fromkeys(group, _combine(numbered(next(iter(group))), group, several))

    def rest(section: Section) -> Section:
        blocks = [block for block in section.blocks if block not in shown]
        return replace(section, blocks=[b if isinstance(b, Text) else numbered(b) for b in blocks])

    arranged, said = [], set()
    for chapter in chapters:
        findings = [f for f in chapter.findings if not (f.general and f in said)]
        said.update(findings)
        sections = [section for section in map(rest, chapter.sections) if section.blocks]
        own = [shown[block] for block in chapter.blocks if block in shown]
        arranged.append(replace(chapter, findings=findings, sections=sections, exhibits=own))
    return arranged


def exhibits(chapters: Sequence[Chapter]) -> list[Exhibit]:
    return list(dict.fromkeys(block for chapter in chapters for block in chapter.exhibits))


def figure_files(chapters: Sequence[Chapter]) -> dict[str, bytes]:
    """Every figure as SVG and PNG, by its path among the results."""
    plots = [plot for chapter in chapters for plot in chapter.plots]
    files: dict[str, bytes] = {}
    with track("Drawing figures", len(plots)) as advance:
        for plot in plots:
            path = f"figures/figure-{plot.number:02}-{plot.name}"
            files |= {f"{path}.svg": plot.files.svg, f"{path}.png": plot.files.png}
            advance(1)
    return files


def methods(chapters: Sequence[Chapter], said: Sequence[Chapter] = ()) -> list[str]:
    """A paragraph for each kind of analysis, without what was `said` of other chapters.

    A sentence that holds for only some of the questions names them, and those that hold for
    several kinds come last.
    """
    kinds: dict[str, list[Chapter]] = {}
    for chapter in chapters:
        if chapter.methods:
            kinds.setdefault(chapter.title, []).append(chapter)
    paragraphs = {}
    for title, alike in kinds.items():
        known = [s for c in said if c.title == title for s in _SENTENCE_END.split(c.methods)]
        paragraphs[title] = list(_sentences(alike, known))
    return list(filter(None, _shared_last(paragraphs)))


def references(chapters: Sequence[Chapter]) -> list[str]:
    return sorted(
        {citation for chapter in chapters for citation in chapter.citations}, key=str.lower
    )


def _sentences(alike: list[Chapter], known: list[str]) -> Iterator[str]:
    order: list[str] = []
    holds_for: dict[str, list[str]] = {}
    for chapter in alike:
        place = 0
        for sentence in dict.fromkeys(_SENTENCE_END.split(chapter.methods)):
            if sentence not in order:
                order.insert(place, sentence)
            place = order.index(sentence) + 1
            holds_for.setdefault(sentence, []).append(chapter.question)
    for sentence in order:
        if sentence not in known:
            some = holds_for[sentence]
            only = f"{sentence.removesuffix('.')}, for {list_some(some, len(some))}."
            yield sentence if len(some) == len(alike) else only


def _shared_last(paragraphs: dict[str, list[str]]) -> Iterator[str]:
    shared: dict[str, dict[str, None]] = {}
    for sentences in paragraphs.values():
        own = []
        for sentence in sentences:
            titles = [title.lower() for title, each in paragraphs.items() if sentence in each]
            if len(titles) > 1:
                shared.setdefault(list_some(titles), {})[sentence] = None
            else:
                own.append(sentence)
        yield " ".join(own)
    for kinds, common in shared.items():
        yield " ".join([f"The analyses of {kinds} had this in common.", *common])


def _choose(chapters: Sequence[Chapter]) -> list[dict[Exhibit, Chapter]]:
    """Each chapter's first main block, then each one's second, tables before figures.

    A chapter that answers the design's own question starts with two. Short tables that differ
    only in their question take one place. The order is the chapters'.
    """
    groups: dict[object, dict[Exhibit, Chapter]] = {}
    turns: dict[object, tuple[int, bool]] = {}
    for chapter in chapters:
        main = [b for b in chapter.blocks if not isinstance(b, Text) and b.main]
        for place, block in enumerate(() if chapter.minor else main):
            turn = max(place - chapter.leads, 0)
            key: object = block
            if isinstance(block, Table) and chapter.question and len(block.frame) <= block.rows:
                twins = block.caption, *block.frame.columns
                rows = sum(len(t.frame) for t in groups.get(twins, ()) if isinstance(t, Table))
                key = twins if rows + len(block.frame) <= _MOST_STACKED_ROWS else key
            groups.setdefault(key, {})[block] = chapter
            turns.setdefault(key, (turn, turn > 0 and isinstance(block, Plot)))
    chosen = sorted(turns, key=turns.__getitem__)[:MOST_EXHIBITS]
    return [group for key, group in groups.items() if key in chosen]


def _combine(first: Exhibit, group: dict[Exhibit, Chapter], name_question: bool) -> Exhibit:
    chapter, *others = group.values()
    if others and isinstance(first, Table):
        return _stack(first, {t: c.question for t, c in group.items() if isinstance(t, Table)})
    about = f" Question: {chapter.question}." * bool(name_question and chapter.question)
    return replace(first, caption=first.caption + about)


def _stack(first: Table, tables: dict[Table, str]) -> Table:
    rows = [
        [question * (place == 0), *row]
        for table, question in tables.items()
        for place, row in enumerate(table.frame.to_numpy(object))
    ]
    marks = [np.zeros(t.frame.shape, bool) if t.marked is None else t.marked for t in tables]
    notes = [
        note if all(note in other.notes for other in tables) else f"{question}: {note}"
        for table, question in tables.items()
        for note in table.notes
    ]
    return replace(
        first,
        frame=pd.DataFrame(rows, columns=["Question", *first.frame.columns], dtype=object),
        marked=pd.DataFrame(np.pad(np.vstack(marks), ((0, 0), (1, 0)))),
        rows=len(rows),
        notes=list(dict.fromkeys(notes)),
    )
