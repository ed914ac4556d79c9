"""One run of `analyze`: its data, its options, and the parts worked out so far."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from panelscale.analysis.options import Options
from panelscale.analysis.part import Part
from panelscale.data import Dataset
from panelscale.errors import InputError, TooLarge
from panelscale.explain.outcome import answered_by_rule, choose_outcome
from panelscale.report.blocks import Chapter, Finding

# With more questions than this, only the outcome and those with a treatment line get full chapters.
_MOST_IN_FULL = 6


@dataclass(frozen=True)
class Step:
    """One kind of analysis. It imports its model only when there are data for it."""

    analysis: str
    # The questions that it applies to.
    questions: Callable[["Job"], Iterable[str]]
    # None if there proves to be nothing to say. An `InputError` gives the reason in the report.
    run: Callable[["Job", str], Part | None]
    # For that case: the chapter's title, what it asks, and what is missing.
    unanswered: tuple[str, str, str] = ("", "", "")
    # Whether it answers what a design was made to ask, and so comes before any one question.
    leads: bool = False


class Job:
    """A step asks for the parts that it builds on, so the table's order is free for the report."""

    def __init__(self, dataset: Dataset, options: Options, steps: Sequence[Step]) -> None:
        self.dataset, self.options = dataset, options
        self.lines, self.rules = options.decision_lines(dataset), options.rules(dataset)
        options.check_columns(dataset)
        self.outcome = choose_outcome(dataset, options.outcome)
        self.questions = dataset.questions
        # Yes/no features that only serve to explain the outcome need no model of their own.
        predictors = answered_by_rule(dataset, self.outcome) - self.lines.keys()
        self.modelled = [
            name
            for name, grades in dataset.grades.items()
            if not grades.anonymous and (options.full or name not in predictors)
        ]
        self._due = {(s.analysis, name): s for s in steps for name in s.questions(self)}
        self._done: dict[tuple[str, str], Part | None] = {}

    def is_brief(self, question: str) -> bool:
        """A total leads, and its parts are brief."""
        parts = {part for own in self.dataset.sums.values() for part in own}
        few = len(self.questions) <= _MOST_IN_FULL or question in self.dataset.sums
        in_full = self.options.full or (few and question not in parts)
        return not (in_full or question == self.outcome or question in self.lines)

    def part(self, analysis: str, question: str) -> Part | None:
        """Worked out once. None if the analysis does not apply."""
        key = analysis, question
        if key in self._due and key not in self._done:
            self._done[key] = self._attempt(self._due[key], question)
        return self._done.get(key)

    def copies(self, question: str) -> Sequence[Sequence[str]]:
        """The sets of raters whom the question's model counted as one."""
        if (graded := self.part("grades", question)) and graded.results:
            return graded.results.fit.copies
        classed = self.part("categories", question)
        return classed.results.copies if classed and classed.results else ()

    def parts(self) -> list[Part]:
        """In the order of the report: what the design asks, the outcome, the other questions."""
        ranks = {name: rank for rank, name in enumerate(self.questions, 1)} | {self.outcome: 0}

        def rank(part: Part) -> tuple[int, bool]:
            return -1 if part.leads else ranks.get(part.question, len(ranks)), part.follows

        return sorted(filter(None, (self.part(*key) for key in self._due)), key=rank)

    def _attempt(self, step: Step, question: str) -> Part | None:
        """An analysis that the data do not allow gives its reason, and the others go on."""
        try:
            part = step.run(self, question)
        except InputError as error:
            title, asked, missing = step.unanswered
            chapter = partial(Chapter, title, [Finding(asked, f"{missing} {error}", "caution")])
            summary = {f"no_{step.analysis}": str(error)}
            part = Part(step.analysis, question, chapter, summary=summary, failure=str(error))
            part = replace(part, too_large=isinstance(error, TooLarge))
        brief = not step.leads and bool(question) and self.is_brief(question)
        return part and replace(
            part, brief=part.brief or brief, leads=step.leads and not part.follows
        )
