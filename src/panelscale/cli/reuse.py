"""What the commands that reuse a fit share: fitting one question, and saving one chapter."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from panelscale.analysis.folder import check_destination, save_results
from panelscale.analysis.options import Options
from panelscale.analysis.sources import gather
from panelscale.data import Comparisons, Dataset, Grades
from panelscale.errors import ConvergenceWarning, InputError, list_some
from panelscale.fits.interface import SeverityFit
from panelscale.progress import say
from panelscale.report.blocks import Chapter, Text
from panelscale.tables import format_csv

REPORT = "report.html"


def read_question(
    sources: Sequence[Path], question: str | None, **options: Any
) -> tuple[Dataset, str]:
    """Unless named, the question is the only one, the only pair question, or `severity`."""
    dataset = gather(tuple(sources), Options(**options))
    questions = list(dict.fromkeys([*dataset.comparisons, *dataset.grades]))
    if not questions:
        raise InputError("There are no grades or comparisons here yet.")
    obvious = [*(dataset.comparisons or dataset.grades)]
    chosen = question or (obvious[0] if len(obvious) == 1 else "severity")
    if chosen not in questions:
        raise InputError(f"Choose a --question among {list_some(questions, 30)}.")
    records: list[Comparisons | Grades] = [*dataset.comparisons.values(), *dataset.grades.values()]
    ours = {note for record in records if record.question == chosen for note in record.notes}
    others = {note for record in records for note in record.notes} - ours
    notes = tuple(note for note in dataset.notes if note not in others)
    for note in notes:
        say(note)
    return replace(dataset, notes=notes), chosen


def fit_question(dataset: Dataset, question: str, kind: str | None, seed: int) -> SeverityFit:
    """The fit of the question's "pairs" or "grades"; by default its pairs if it has any."""
    kind = kind or ("pairs" if question in dataset.comparisons else "grades")
    if question not in (dataset.comparisons if kind == "pairs" else dataset.grades):
        raise InputError(f"'{question}' was not answered by {kind}. Leave out --kind.")
    if kind == "pairs":
        from panelscale.comparisons.fit import fit_comparisons

        return fit_comparisons(dataset.comparisons[question])
    from panelscale.grades.fit import fit_grades

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = fit_grades(dataset.grades[question], seed=seed)
    if problems := " ".join(fit.diagnostics.problems):
        raise InputError(f"The fit of '{question}' did not converge and cannot be used. {problems}")
    return fit


def check_out(folder: Path, command: str) -> None:
    """Fail before the work rather than after it."""
    check_destination(folder, command, [REPORT])


def save_chapter(
    folder: Path,
    command: str,
    title: str,
    chapter: Chapter,
    tables: Mapping[str, pd.DataFrame],
    *,
    summary: Mapping[str, object],
    notes: Sequence[str] = (),
    simulated: bool = False,
    pages: Mapping[str, str] | None = None,
) -> None:
    """Write a report of one chapter, with its figures, its tables and any further pages."""
    from panelscale.report.outline import arrange, figure_files
    from panelscale.report.page import render_page

    chapters = arrange([replace(chapter, stamp="Simulated data" * simulated)])
    figures = figure_files(chapters)
    notices = [Text("These data are simulated.", "caution")] if simulated else []
    report = render_page(title, chapters, notes, notices=notices)
    files = {name: page.encode() for name, page in {REPORT: report, **(pages or {})}.items()}
    files |= {name: format_csv(table.reset_index()) for name, table in tables.items()}
    # The further pages are those with pictures.
    save_results(folder, command, files | figures, summary, private=bool(pages))
    print(f"\nThe report is {folder / REPORT}")
