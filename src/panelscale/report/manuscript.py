"""The draft of a paper. It takes every sentence and number from the report's chapters."""

import re
from collections.abc import Iterator, Sequence

from panelscale import __version__
from panelscale.data import Dataset
from panelscale.errors import list_some
from panelscale.report import checklist
from panelscale.report.blocks import Chapter, Exhibit, Plot, Text
from panelscale.report.cells import Cell, Grid
from panelscale.report.design import describe_recoding, describe_sample, describe_tasks
from panelscale.report.outline import methods, references
from panelscale.report.overview import describe_data
from panelscale.report.word import Blank, Bold, Document

_ADVICE = Blank(
    "Highlighted text in square brackets is for the authors to replace or delete. Tables and "
    "figures show names as they are in the data: change any that identify a person."
)
_VERDICTS = {
    "with care": "the results should be used with care",
    "no": "the fit should not be trusted",
}


def write_manuscript(
    dataset: Dataset, chapters: Sequence[Chapter], notices: Sequence[Text]
) -> bytes:
    """From chapters that have been arranged."""
    main = [chapter for chapter in chapters if chapter.results and not chapter.minor]
    behind = [chapter for chapter in chapters if chapter.results and chapter.minor]
    # Where only an overview leads, the methods are those of the questions in it.
    described = main if any(chapter.methods for chapter in main) else behind
    doubted = [chapter for chapter in chapters if chapter.trusted in _VERDICTS]
    document = Document(dataset.name, _running_head(dataset, doubted))

    document.paragraph(Blank(f"Title, naming {dataset.name} and the kind of study"), style="Title")
    for warning in [*(notice.text for notice in notices), *_warnings(doubted)]:
        document.paragraph(Bold(warning))
    document.paragraph(_ADVICE)
    document.heading("Introduction")
    document.paragraph(
        Blank(
            "Say what is assessed, in which patients and by whom; what is already known of its "
            "reliability; and why this study was needed. Write the abstract last."
        )
    )
    _design(document, dataset)
    _analysis(document, main, methods(described), bool(behind) and described is main)
    _results(document, dataset, chapters)
    document.heading("Discussion")
    document.paragraph(Blank("Say what the results mean in practice, and what limits them."))

    document.heading("References")
    cited = " ".join(f"{chapter.methods} {chapter.results}" for chapter in (*main, *behind))
    for citation in references(chapters):
        if _is_cited(citation, cited) or citation == checklist.GRRAS:
            document.paragraph(citation, style="Bibliography")
    if behind:
        _supplement(document, behind, described)
    _checklist(document, dataset)
    return document.to_bytes()


def _is_cited(citation: str, text: str) -> bool:
    """By name and year, since "Cohen's kappa" alone cites nobody."""
    name, year = citation.split()[0], re.findall(r"\b(?:19|20)\d\d\b", citation)[0]
    return bool(re.search(rf"{re.escape(name)}.{{0,40}}{year}", text))


def _running_head(dataset: Dataset, doubted: Sequence[Chapter]) -> str:
    verdicts = {chapter.trusted for chapter in doubted}
    marks = {
        "Simulated data.": dataset.simulated,
        "A model failed its checks: see the Results.": "no" in verdicts,
        "Some results need care: see the Results.": verdicts == {"with care"},
    }
    return " ".join(mark for mark, applies in marks.items() if applies)


def _warnings(doubted: Sequence[Chapter]) -> Iterator[str]:
    for verdict in ("no", "with care"):
        if failed := [chapter for chapter in doubted if chapter.trusted == verdict]:
            yield f"Can the fit be trusted? {verdict.capitalize()}: see {_name(failed)}."


def _name(chapters: Sequence[Chapter]) -> str:
    return list_some((f"“{chapter.heading}”" for chapter in chapters), 4)


def _design(document: Document, dataset: Dataset) -> None:
    document.heading("Methods")
    document.heading("Cases and raters", 2)
    document.paragraph(
        "The data were simulated, and describe no real cases or raters." * dataset.simulated,
        *describe_sample(dataset),
        Blank(
            "Say how the cases and the raters were chosen, and how their numbers were decided. "
            "Give the setting, the dates and the ethical approval."
        ),
    )
    document.heading("Rating", 2)
    unknown = "Give the definitions and the training that the raters had."
    if dataset.conditions:
        unknown += " Describe each condition, their order, and the time between them."
    if dataset.measurements:
        unknown += " Name the unit of measurement here and in the Results."
    if not dataset.protocol:
        unknown += (
            " Say whether they worked independently, to what they were blinded, in what order "
            "they saw the cases, and how long passed between any repeated readings."
        )
    reference = Blank(
        "Say how the reference standard was established. See also the STARD checklist."
    )
    document.paragraph(
        *(dataset.protocol or describe_tasks(dataset)),
        *describe_recoding(dataset),
        Blank(unknown),
        reference if dataset.truth else "",
    )


def _analysis(
    document: Document, main: Sequence[Chapter], paragraphs: Sequence[str], more: bool
) -> None:
    document.heading("Statistical analysis", 2)
    if lead := next((chapter for chapter in main if chapter.primary), None):
        alike = [chapter for chapter in main if chapter.title == lead.title]
        measures = list_some(dict.fromkeys(chapter.primary for chapter in alike))
        about = list_some(chapter.question for chapter in alike)
        document.paragraph(
            f"The primary measure was {measures}{about and f', for {about}'}.",
            Blank("Say whether it was chosen before the data were seen, or name your own."),
        )
    for paragraph in paragraphs:
        document.paragraph(paragraph)
    document.paragraph(
        "The supplement has further methods and results." * more,
        f"The analysis used panelscale {__version__}. Reporting follows the Guidelines for "
        "Reporting Reliability and Agreement Studies (GRRAS; Kottner et al. 2011).",
    )


def _results(document: Document, dataset: Dataset, chapters: Sequence[Chapter]) -> None:
    document.heading("Results")
    document.paragraph(
        describe_data(dataset),
        Blank("Describe the cases and the raters, and any that were left out."),
    )
    shown: list[Exhibit] = []
    for chapter in chapters:
        if chapter.minor or not (chapter.results or chapter.exhibits or chapter.doubts):
            continue
        document.heading(chapter.heading, 2)
        labels = _labels(chapter.exhibits)
        pointer = f"{labels} {'gives' if len(chapter.exhibits) == 1 else 'give'} the details."
        # An analysis that could not be done must not just be absent.
        results = chapter.results or Blank(
            " ".join(f"{f.question} {f.answer}" for f in chapter.doubts)
        )
        document.paragraph(results, *_verdict(chapter), pointer if labels else "")
        for exhibit in chapter.exhibits:
            if exhibit not in shown:
                document.figure(exhibit) if isinstance(exhibit, Plot) else document.table(exhibit)
                shown.append(exhibit)
    if doubted := [c for c in chapters if c.minor and c.trusted in _VERDICTS]:
        document.paragraph(f"Not every check was passed in the supplement: see {_name(doubted)}.")


def _labels(exhibits: Sequence[Exhibit]) -> str:
    """As in "Tables 1 and 2 and Figure 1"."""
    numbers: dict[str, list[int]] = {}
    for exhibit in exhibits:
        numbers.setdefault(exhibit.label.split()[0], []).append(exhibit.number)
    return list_some(f"{kind}{'s' * (len(n) > 1)} {list_some(n)}" for kind, n in numbers.items())


def _verdict(chapter: Chapter) -> Iterator[str]:
    if chapter.trusted in _VERDICTS:
        checks = "a check" if len(chapter.faults) == 1 else f"{len(chapter.faults)} checks"
        yield f"The model failed {checks}, and {_VERDICTS[chapter.trusted]}."
        for fault, doubted in chapter.faults:
            yield f"{fault} This casts doubt on {doubted}." if doubted else fault
        yield Blank("Look into this before you submit, and say what you found.")
    elif chapter.trusted:
        yield "The model passed every check of its fit."


def _supplement(document: Document, behind: Sequence[Chapter], said: Sequence[Chapter]) -> None:
    document.heading("Supplement", new_page=True)
    if paragraphs := methods(behind, said):
        document.heading("Further methods", 2)
        for paragraph in paragraphs:
            document.paragraph(paragraph)
    document.heading("Further results", 2)
    for chapter in behind:
        document.paragraph(Bold(f"{chapter.heading}."), chapter.results, *_verdict(chapter))


def _checklist(document: Document, dataset: Dataset) -> None:
    document.heading("GRRAS checklist", new_page=True)
    headings = ["No.", "Section", "Item", "From the data", "Left to do"]
    rows = [
        [str(number), section, item, known, Blank(yours)]
        for number, (section, item, known, yours) in enumerate(checklist.items(dataset), 1)
    ]
    header, *cells = ([Cell(text, False) for text in row] for row in [headings, *rows])
    document.grid(Grid(header, cells))
    if dataset.notes:
        document.heading("How the data were read", 2)
        document.paragraph(Blank("Check these notes, use what the paper needs, and delete them."))
        for note in dataset.notes:
            document.paragraph(note, style="Bibliography")
