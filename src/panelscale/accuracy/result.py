"""How accurate the raters are against a reference standard, and where that differs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from panelscale.accuracy.marking import MEASURES, Marking, find_line
from panelscale.accuracy.standard import Standard, read_standard
from panelscale.data import Dataset, Grades
from panelscale.data.questions import check_margin, find_question, find_questions
from panelscale.data.wording import count_of
from panelscale.differences.answers import Answers, Roster, Split
from panelscale.differences.contrast import Contrast, contrast
from panelscale.differences.result import find_splits, stack, summarise
from panelscale.differences.sampling import Spread
from panelscale.errors import InputError
from panelscale.fits.plotting import draw
from panelscale.numerics.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# One line for every question, or a line by question.
Lines = str | float | Mapping[str, Any] | None

_BEYOND_CHANCE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy:
    # By condition, or by question where questions are compared. A lone one has the name "".
    markings: Mapping[str, Marking]
    contrasts: tuple[Contrast, ...]
    # Whether the line between negative and positive answers was given, and not assumed.
    line_given: bool
    notes: tuple[str, ...]

    @property
    def accuracy(self) -> pd.DataFrame:
        """By condition, rater and measure. `rater` is empty for the average."""
        return self._by_condition("table")

    @property
    def differences(self) -> pd.DataFrame:
        return stack([own.labelled(own.differences) for own in self.contrasts])

    @property
    def main(self) -> tuple[str, ...]:
        """The measures to report. The answer rests on the first."""
        known = {name for marking in self.markings.values() for name in marking.averages}
        return tuple(name for name in main_measures([*self.markings.values()]) if name in known)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        others = [c.labelled(c.levels) for c in self.contrasts if c.by in ("group", "reading")]
        return {
            "accuracy": self.accuracy,
            "accuracy_by": stack(others),
            "accuracy_confusion": self._by_condition("confusion"),
            "roc": self._by_condition("curves"),
            "differences": self.differences,
        }

    @property
    def summary(self) -> dict[str, Any]:
        means = {
            condition: {name: figure.value for name, (figure, _) in marking.averages.items()}
            for condition, marking in self.markings.items()
        }
        return {"mean": means, "differences": summarise(self.contrasts), "notes": self.notes}

    def plot_roc(self, ax: "Axes | None" = None) -> "Figure":
        """The mean ROC curve of each condition, over its raters' own."""
        if self.tables["roc"].empty:
            raise InputError("A ROC curve needs cases with and without a diagnosis.")
        return draw("accuracy.plot_roc", self, ax)

    def plot_raters(self, ax: "Axes | None" = None) -> "Figure":
        """The main measure for each rater and on average."""
        return draw("accuracy.plot_raters", self, ax)

    def __repr__(self) -> str:
        tables = [self._means(), *(own.labelled(own.primary).round(3) for own in self.contrasts)]
        shown = [table.to_string(index=False) for table in tables if len(table)]
        return "\n\n".join([*shown, *self.notes])

    def _repr_html_(self) -> str:
        return self._means().to_html(index=False)

    def _means(self) -> pd.DataFrame:
        return self.accuracy.query("rater == ''").drop(columns="rater").round(3)

    def _by_condition(self, name: str) -> pd.DataFrame:
        tables = [(level, getattr(marking, name)) for level, marking in self.markings.items()]
        return stack([t.assign(condition=level)[["condition", *t]] for level, t in tables])


def measure_accuracy(
    dataset: Dataset,
    question: str | Sequence[str] | None = None,
    *,
    decision_at: Lines = None,
    margin: float | None = None,
) -> Accuracy:
    """Each rater's accuracy against the truth, their mean, and its differences between conditions,
    groups of raters and rounds.

    `dataset` is what `read_tables` returns. If `question` is a list, those questions are compared
    with each other instead. `decision_at` is the answer from which a case is called positive, and
    `margin` is the largest loss that would not matter.
    """
    roster = Roster()
    found = find_splits(dataset, question, roster)
    check_margin(margin, dataset)
    if question is None or isinstance(question, str):
        names = [find_question(dataset, question)]
    else:
        names = find_questions(dataset, question)
    marked: dict[str, Marking] = {}
    for name in names:
        marked |= mark(dataset, name, roster, decision_at)
    with one_thread():
        if not any(marking.averages for marking in marked.values()):
            raise InputError("The cases whose truth is known are too few, or too much alike.")
        contrasts = tuple(_contrast(split, marked, margin) for split in found)
    markings = {
        dataset.conditions.get(title, ("", ""))[1] if len(names) == 1 else title: marking
        for title, marking in marked.items()
    }
    notes = [note for marking in marked.values() for note in marking.standard.notes]
    limits = {level: [*_limits(marking)] for level, marking in markings.items()}
    for level, own in limits.items():
        notes += [n if all(n in o for o in limits.values()) else f"{level}: {n}" for n in own]
    return Accuracy(
        markings,
        contrasts,
        any(_line_for(dataset, title, decision_at) is not None for title in marked),
        tuple(dict.fromkeys(notes)),
    )


def mark(dataset: Dataset, name: str, roster: Roster, lines: Lines) -> dict[str, Marking]:
    """A question's answers against its truth, by their question's name with its condition."""
    records = dataset.asked[name].values()
    # What is true of a case in one condition is true in the others, unless they say otherwise.
    known = {c: t for r in records for c, t in dataset.truth.get(r.question, {}).items()}
    if not known:
        raise InputError(f"'{name}' has no reference standard. Add a column 'truth'.")
    if any(isinstance(record, Grades) and record.anonymous for record in records):
        raise InputError("Accuracy needs to know who gave which grade, and counts do not say.")
    sets = [(roster.answers(r), known | {**dataset.truth.get(r.question, {})}) for r in records]
    standard: Standard = read_standard(sets)
    return {
        answers.record.question: Marking(
            answers,
            standard,
            standard.of(answers, truth),
            find_line(answers, standard, _line_for(dataset, answers.record.question, lines)),
        )
        for answers, truth in sets
    }


def main_measures(markings: Sequence[Marking]) -> list[str]:
    if any(marking.standard.kind == "diagnosis" for marking in markings):
        return ["auc", "sensitivity", "specificity"]
    return [name for name in MEASURES if name not in ("ppv", "npv")]


def _line_for(dataset: Dataset, title: str, lines: Lines) -> object:
    if not isinstance(lines, Mapping):
        return lines
    return lines.get(title, lines.get(dataset.conditions.get(title, ("", ""))[0]))


def _contrast(split: Split, marked: Mapping[str, Marking], margin: float | None) -> Contrast:
    def marking_of(answers: Answers) -> Marking:
        whole = marked[answers.record.question]
        same = np.array_equal(answers.keep, whole.answers.keep)
        return whole if same else replace(whole, answers=answers)

    own = {level: marking_of(answers) for level, answers in split.levels.items()}
    first, *others = own.values()
    crossed = split.by != "group" and all(
        (m.answers.raters, m.answers.cases) == (first.answers.raters, first.answers.cases)
        for m in others
    )
    clustered = any(m.patients < m.cases for m in own.values())
    return contrast(
        split,
        {level: marking.averages for level, marking in own.items()},
        partial(Spread.for_mean, few_patients=clustered),
        main_measures([*own.values()]),
        [
            f"The truth is known for no case of “{level}”."
            for level, m in own.items()
            if not m.cases
        ],
        margin,
        pooled=crossed,
    )


def _limits(marking: Marking) -> Iterator[str]:
    answers, positive = marking.answers, marking.positive
    if not answers.keep.all():
        yield "Grades given only because other raters had disagreed are left out."
    if positive is not None and marking.cases:
        positives, negatives = marking.count(positive), marking.count(~positive)
        for count, kind, lost in (
            (positives, "positive", "sensitivity"),
            (negatives, "negative", "specificity"),
        ):
            if count == 0:
                yield f"No case is truly {kind}, so there is no {lost} and no AUC."
            elif count == 1:
                yield f"Only one case is truly {kind}, too few for an interval of {lost} or AUC."
    if 0 < marking.cases < len(answers.cases):
        said = (
            f"The truth is known for {marking.cases:,} of {count_of(len(answers.cases), 'case')}."
        )
        if _selected(marking):
            said += (
                " The raters answered differently for those than for the others. If the answers "
                "decided which cases were verified, these figures do not hold for all cases: "
                "sensitivity is then usually too high, and specificity too low."
            )
        yield said


def _selected(marking: Marking) -> bool:
    """Whether the verified cases' mean answers differ from the others' beyond chance."""
    answers = marking.answers
    own, scale = answers.first, answers.scale
    unordered = scale is not None and not scale.ordered
    given = pd.get_dummies(answers.values[own]) if unordered else pd.DataFrame(answers.values[own])
    case = answers.record.case[own]
    means = given.groupby(case).mean().to_numpy(np.float64)
    verified = (
        pd.Series(np.isfinite(marking.truths[own])).groupby(case).first().to_numpy(np.float64)
    )
    # The score test of a regression of being verified on the answers.
    fitted, _, rank, _ = np.linalg.lstsq(means := means - means.mean(axis=0), verified, 1e-9)
    return bool(
        rank and chdtrc(rank, np.sum((means @ fitted) ** 2) / verified.var()) < _BEYOND_CHANCE
    )
