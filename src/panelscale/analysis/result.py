"""The results of `analyze`, and saving them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from panelscale.analysis.collation import collate_summary, collate_tables
from panelscale.analysis.folder import check_destination, save_results, with_summary
from panelscale.analysis.options import Options
from panelscale.analysis.part import Part
from panelscale.analysis.reporting import write_chapters
from panelscale.analysis.workbook import format_workbook
from panelscale.data import Dataset
from panelscale.errors import list_some
from panelscale.report.blocks import Chapter, Text
from panelscale.report.manuscript import write_manuscript
from panelscale.report.outline import figure_files
from panelscale.report.overview import describe_size
from panelscale.report.page import render_page
from panelscale.report.terminal import format_findings
from panelscale.tables import format_csv

COMMAND, REPORT, WORKBOOK = "analyze", "report.html", "results.xlsx"
LAYOUT, MANUSCRIPT = "layout.toml", "manuscript.docx"
# Checked before the work starts. The other names are known only after it.
MAIN_FILES = (REPORT, WORKBOOK, "severity.csv", "raters.csv", LAYOUT, MANUSCRIPT)

_SIMULATED = "These data are simulated. No result here describes real cases or real raters."


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """Every result for one data set. `analysis["KL", "grades"]` gives one analysis in full."""

    dataset: Dataset
    options: Options
    parts: tuple[Part, ...]

    def __getitem__(self, key: tuple[str, str]) -> Any:
        return {(p.question, p.analysis): p.results for p in self.parts if not p.failure}[key]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The content of each CSV file, by its name without the extension."""
        return collate_tables(self.parts, self.dataset)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return collate_summary(self.parts, self.dataset, self.options)

    @property
    def converged(self) -> bool:
        return all(part.converged for part in self.parts)

    @property
    def convergence_warning(self) -> str:
        questions = dict.fromkeys(f"'{p.question}'" for p in self.parts if not p.converged)
        remedy = " The default prior converges more readily: leave out --prior paper."
        return (
            f"The fit did not converge for {list_some(questions)}. Do not rely on results that "
            f"are marked as not converged.{remedy * (self.options.prior == 'paper')}"
        )

    @property
    def notices(self) -> list[Text]:
        """What a reader must know before anything else."""
        simulated = [Text(_SIMULATED, "caution")] if self.dataset.simulated else []
        return simulated + ([] if self.converged else [Text(self.convergence_warning, "bad")])

    @property
    def warnings(self) -> list[str]:
        """What went wrong or was left out, and for which question if there are several."""
        several = len(self.summary["questions"]) > 1
        return [
            f"{part.question}: {warning}" if several and part.question else warning
            for part in self.parts
            for warning in filter(None, [*part.warnings, part.failure])
        ] + ([] if self.converged else [self.convergence_warning])

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, manuscript, tables and figures there, and return the report's path."""
        folder = Path(folder)
        check_destination(folder, COMMAND, MAIN_FILES)
        private = bool(self.dataset.pictures or self.dataset.protocol)
        save_results(folder, COMMAND, self._results(), self.summary, private)
        return folder / REPORT

    def files(self) -> dict[str, bytes]:
        """All that `save` would write, by its path within the folder."""
        return with_summary(COMMAND, self._results(), self.summary)

    def _results(self) -> dict[str, bytes]:
        files = {f"{name}.csv": format_csv(table) for name, table in self.tables.items()}
        about = [*(notice.text for notice in self.notices), *self.dataset.notes]
        files[WORKBOOK] = format_workbook({**self.tables, "notes": pd.DataFrame({"note": about})})
        if self.dataset.layout:
            files[LAYOUT] = self.dataset.layout.encode()
        files |= figure_files(self._chapters)
        files[REPORT] = self._page().encode()
        files[MANUSCRIPT] = write_manuscript(self.dataset, self._chapters, self.notices)
        return files

    def __repr__(self) -> str:
        return format_findings(self._chapters, self.notices)

    @cached_property
    def _chapters(self) -> list[Chapter]:
        questions, agreement = self.summary["questions"], self.tables.get("agreement")
        return write_chapters(self.parts, self.dataset, questions, agreement, self.options.full)

    def _page(self) -> str:
        return render_page(
            self.dataset.name,
            self._chapters,
            self.dataset.notes,
            subtitle=describe_size(self.dataset),
            notices=self.notices,
            protocol=self.dataset.protocol,
        )
