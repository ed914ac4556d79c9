"""Each analysis as a `Part`. A step imports its model only when there are data for it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from panelscale.analysis.options import Options
from panelscale.analysis.part import Part
from panelscale.data import Dataset
from panelscale.errors import InputError
from panelscale.report.blocks import Chapter, Finding

_UNANSWERED = {
    "grades": ("Grades", "How severe is each case?", "The cases cannot be ranked."),
    "comparisons": ("Comparisons", "How severe is each case?", "The cases cannot be ranked."),
    "agreement": ("Agreement", "How well do the raters agree?", "That cannot be measured."),
    "joint": ("One scale", "Do grades and pairs tell one story?", "They cannot be combined."),
    "explanation": ("Explanation", "What drives the judgement?", "There is no explanation."),
}


def failure(analysis: str, question: str, reason: str) -> Part:
    title, asked, verdict = _UNANSWERED[analysis]
    chapter = partial(Chapter, title, [Finding(asked, f"{verdict} {reason}", "caution")])
    return Part(analysis, question, chapter, summary={f"no_{analysis}": reason}, failure=reason)


@dataclass(frozen=True)
class Question:
    name: str
    dataset: Dataset
    options: Options
    decision_at: str | None
    # False for a yes/no feature that only serves as a predictor.
    modelled: bool
    brief: bool

    def analyze(self) -> Iterator[Part]:
        """An analysis that the data do not allow gives its reason, and the others go on."""
        graded, compared = self.name in self.dataset.grades, self.name in self.dataset.comparisons
        steps: dict[str, tuple[bool, Callable[[], Part]]] = {
            "comparisons": (compared, self._comparisons),
            "grades": (graded and self.modelled, self._grades),
            "agreement": (graded, self._agreement),
        }
        for analysis, (possible, step) in steps.items():
            if possible:
                try:
                    part = step()
                except InputError as error:
                    part = failure(analysis, self.name, str(error))
                yield replace(part, brief=self.brief)

    def _comparisons(self) -> Part:
        from panelscale.comparisons.fit import fit_comparisons
        from panelscale.report.comparisons import chapter

        fit = fit_comparisons(self.dataset.comparisons[self.name], self.options.method)
        write = partial(chapter, fit, self.dataset.pictures, brief=self.brief)
        return self._severities("comparisons", fit, fit, write, fit.notes)

    def _grades(self) -> Part:
        from panelscale.grades.result import analyze_grades
        from panelscale.report.grades import chapter

        options, grades = self.options, self.dataset.grades[self.name]
        results = analyze_grades(
            grades, options.prior, options.repeats, self.decision_at, options.seed
        )
        write = partial(chapter, results, brief=self.brief)
        return self._severities("grades", results, results.fit, write, results.warnings)

    def _agreement(self) -> Part:
        from panelscale.agreement import assess_agreement
        from panelscale.report.agreement import chapter

        results = assess_agreement(
            self.dataset.grades[self.name], self.options.repeats, self.decision_at
        )
        if results.pairs.empty and results.within.empty:
            raise InputError("Agreement needs cases that were graded more than once.")
        write = partial(chapter, results, brief=self.brief)
        return Part(
            "agreement",
            self.name,
            write,
            results,
            tables=results.tables,
            summary={"agreement": results.summary},
        )

    def _severities(
        self,
        analysis: str,
        results: Any,
        fit: Any,
        chapter: Callable[[], Chapter],
        warnings: tuple[str, ...],
    ) -> Part:
        tables = {
            "severity": results.severity.reset_index(),
            "raters": results.raters.reset_index(),
        }
        return Part(
            analysis,
            self.name,
            chapter,
            results,
            fit,
            tables=tables | dict(getattr(results, "tables", {})),
            summary=results.summary,
            converged=results.converged,
            warnings=warnings,
        )


def explain(
    dataset: Dataset,
    outcome: str,
    fits: Mapping[str, Any],
    options: Options,
    rules: Mapping[str, str],
) -> Iterator[Part]:
    """Nothing, if there is nothing to explain the outcome with."""
    from panelscale.explain.dataset import explain_dataset

    try:
        results = explain_dataset(
            dataset,
            fits,
            outcome,
            method=options.explain,
            resolve=rules,
            outside=options.outside,
            seed=options.seed,
        )
    except InputError as error:
        yield failure("explanation", outcome, str(error))
        return
    if results is not None:
        from panelscale.report.explanation import chapter

        yield Part(
            "explanation",
            outcome,
            partial(chapter, results),
            results,
            tables={"explanation": results.coefficients.reset_index(), **results.tables},
            summary={"explanation": results.summary},
            converged=results.converged,
        )
