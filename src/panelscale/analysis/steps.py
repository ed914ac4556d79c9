"""Each analysis as a `Part`. A step imports its model only when there are data for it."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from panelscale.analysis.options import Options
from panelscale.analysis.part import Part
from panelscale.data import Dataset
from panelscale.errors import InputError, MismatchWarning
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
        if self.name in self.dataset.comparisons:
            compared = self._attempt("comparisons", self._comparisons)
            yield compared
            if self.options.method == "bayes":
                yield from self._scale_design(compared)
        if self.name in self.dataset.measurements or self._anonymous:
            yield self._attempt("agreement", self._coefficients)
        elif self.name in self.dataset.grades:
            graded = [self._attempt("grades", self._grades)] if self.modelled else []
            yield from graded
            yield self._attempt("agreement", partial(self._agreement, *graded))
            if self.name in self.dataset.comparisons:
                yield self._attempt("joint", partial(self._joint, compared, *graded))
            elif graded and len(self.dataset.grades[self.name].scale) > 2:
                yield from self._scale_design(*graded)

    @property
    def _anonymous(self) -> bool:
        return self.name in self.dataset.grades and self.dataset.grades[self.name].anonymous

    def _coefficients(self) -> Part:
        from panelscale.analysis.coefficients import agree_on_counts, agree_on_measurements

        if self._anonymous:
            return agree_on_counts(self.dataset.grades[self.name])
        return agree_on_measurements(self.dataset.measurements[self.name])

    def _attempt(self, analysis: str, step: Callable[[], Part]) -> Part:
        """An analysis that the data do not allow gives its reason, and the others go on."""
        try:
            part = step()
        except InputError as error:
            part = failure(analysis, self.name, str(error))
        return replace(part, brief=self.brief)

    def _comparisons(self) -> Part:
        from panelscale.comparisons.fit import fit_comparisons
        from panelscale.report.comparisons import chapter

        fit = fit_comparisons(self.dataset.comparisons[self.name], self.options.method)
        write = partial(chapter, fit, self.dataset.pictures, brief=self.brief)
        tables = {"severity": fit.severity.reset_index(), "raters": fit.raters.reset_index()}
        return Part(
            "comparisons",
            self.name,
            write,
            fit,
            fit,
            tables,
            fit.summary,
            fit.converged,
            warnings=fit.notes,
        )

    def _scale_design(self, fitted: Part) -> Iterator[Part]:
        if self.brief or fitted.fit is None:
            return
        from panelscale.design.scales.designing import design_scale
        from panelscale.report.scales import chapter

        try:
            design = design_scale(fitted.fit, pictured=self.dataset.pictures)
        except InputError:  # too few cases for a scale is no fault, and not worth a word
            return
        summary = {"scale_design": {"distinct_grades": design.distinct, "cuts": design.cuts}}
        write = partial(chapter, design, minor=True)
        yield Part("scale", self.name, write, design, summary=summary, converged=fitted.converged)

    def _grades(self) -> Part:
        from panelscale.grades.result import analyze_grades
        from panelscale.report.grades import chapter
        from panelscale.report.settled import settled_grades

        options, grades = self.options, self.dataset.grades[self.name]
        results = analyze_grades(
            grades,
            options.prior,
            options.repeats,
            self.decision_at,
            options.seed,
            options.model,
            self.brief,
        )
        settled = settled_grades(self.dataset, self.name)
        write = partial(chapter, results, self.brief, self.dataset.pictures, settled)
        return Part(
            "grades",
            self.name,
            write,
            results,
            results.fit,
            results.tables,
            results.summary,
            results.converged,
            warnings=results.warnings,
        )

    def _agreement(self, graded: Part | None = None) -> Part:
        from panelscale.agreement import assess_agreement
        from panelscale.report.agreement import chapter

        copies = graded.results.fit.copies if graded and graded.results else ()
        results = assess_agreement(
            self.dataset.grades[self.name], self.options.repeats, self.decision_at, copies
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

    def _joint(self, compared: Part, graded: Part | None = None) -> Part:
        from panelscale.joint.fit import fit_joint
        from panelscale.report.joint import chapter

        grades = graded.results.fit if graded and graded.results else self.dataset.grades[self.name]
        pairs = compared.results or self.dataset.comparisons[self.name]
        # The part carries this warning itself.
        with warnings.catch_warnings(action="ignore", category=MismatchWarning):
            fit = fit_joint(
                grades, pairs, self.options.prior, seed=self.options.seed, model=self.options.model
            )
        line = self.decision_at
        tables = {"severity": fit.severity if line is None else fit.decide(line)}
        if not fit.sameness.different:
            tables |= {"overlap": fit.overlap, "contributions": fit.contributions}
        return Part(
            "joint",
            self.name,
            partial(chapter, fit, brief=self.brief),
            fit,
            tables={name: table.reset_index() for name, table in tables.items()},
            summary=fit.summary,
            converged=fit.converged,
            warnings=[fit.sameness.verdict] if fit.sameness.different else [],
        )


def explain(
    dataset: Dataset,
    outcome: str,
    parts: Sequence[Part],
    options: Options,
    rules: Mapping[str, str],
) -> Iterator[Part]:
    """Nothing, if there is nothing to explain the outcome with."""
    # A question that was answered both ways enters by its comparisons, which come first.
    fitted = {part.question: part for part in reversed(parts) if part.fit is not None}
    alone = len(dataset.grades) + len(dataset.comparisons) == 1 and dataset.cases is None
    if alone or outcome not in fitted:
        return
    from panelscale.explain.dataset import explain_dataset

    used = {
        name: part
        for name, part in fitted.items()
        if name == outcome or name in dataset.comparisons
    }
    try:
        results = explain_dataset(
            dataset,
            {name: part.fit for name, part in used.items() if part.fit},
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
            converged=results.converged and all(part.converged for part in used.values()),
        )
