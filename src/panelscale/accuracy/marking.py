"""One set of answers, marked against the reference standard."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from panelscale.accuracy.scores import Cells, Score
from panelscale.accuracy.standard import Standard
from panelscale.agreement.estimate import Estimate
from panelscale.data import Flags, Floats, Indices
from panelscale.data.spelling import parse_measure
from panelscale.differences.answers import Answers
from panelscale.differences.sampling import Figure
from panelscale.errors import InputError

# In the order in which one of them is taken as the main measure.
MEASURES = (
    *("exact", "within_one", "auc", "sensitivity", "specificity", "ppv", "npv"),
    *("absolute_error", "bias", "correlation"),
)


@dataclass(frozen=True, eq=False)
class Marking:
    """Each rater's first answer counts, for the cases whose truth is known."""

    answers: Answers
    standard: Standard
    # For all the record's answers.
    truths: Floats
    # The answer from which a case is called positive: a place on the scale, or a measurement.
    line: float | None

    @cached_property
    def places(self) -> Indices:
        return self.answers.first[np.isfinite(self.truths[self.answers.first])]

    @property
    def given(self) -> Floats:
        return self.answers.values[self.places].astype(np.float64)

    @property
    def truth(self) -> Floats:
        return self.truths[self.places]

    @cached_property
    def positive(self) -> Flags | None:
        """By answer, whether its case has the diagnosis or is truly over the line."""
        if self.standard.kind == "diagnosis":
            return self.truth > 0
        same_units = self.standard.kind == "grade" or self.answers.scale is None
        return self.truth >= self.line if same_units and self.line is not None else None

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.answers.rater[self.places], self.answers.patient[self.places])

    @cached_property
    def scores(self) -> dict[str, Score]:
        if not len(self.places):
            return {}
        cells, given, truth, kind = self.cells, self.given, self.truth, self.standard.kind
        scores = {}
        if kind in ("grade", "category"):
            scores["exact"] = cells.mean(given == truth)
        if kind == "grade":
            scores["within_one"] = cells.mean(np.abs(given - truth) <= 1)
        if kind == "number" and self.answers.scale is None:
            scores["absolute_error"] = cells.mean(np.abs(given - truth))
            scores["bias"] = cells.mean(given - truth)
        if kind == "number":
            scores["correlation"] = cells.correlation(given, truth)
        if (positive := self.positive) is not None:
            scores["auc"] = cells.auc(self.standard.direction * given, positive)
            if self.line is not None:
                called = self.standard.direction * (given - self.line) >= 0
                right = called == positive
                among = {"sensitivity": positive, "specificity": ~positive}
                among |= {"ppv": called, "npv": ~called}
                scores |= {name: cells.mean(right, counted) for name, counted in among.items()}
                scores.setdefault("exact", cells.mean(right))
        return scores

    @cached_property
    def averages(self) -> dict[str, tuple[Figure, Estimate]]:
        clustered = self.patients < self.cases
        found = {n: self.cells.average(n, score, clustered) for n, score in self.scores.items()}
        return {name: average for name, average in found.items() if average}

    @cached_property
    def table(self) -> pd.DataFrame:
        """The average, whose rater is empty, and then each rater."""
        names = dict(
            zip(
                self.answers.rater,
                np.array(self.answers.record.raters, object)[self.answers.record.rater],
                strict=True,
            )
        )
        rows = [(-1, name, *estimate[:4]) for name, (_, estimate) in self.averages.items()]
        for name, score in self.scores.items():
            rows += [(rater, name, *e[:4]) for rater, e in self.cells.each(name, score)]
        named = [(names.get(rater, ""), *row) for rater, *row in sorted(rows, key=lambda r: r[0])]
        return pd.DataFrame(named, columns=["rater", "measure", "value", "se", "low", "high"])

    @cached_property
    def cases(self) -> int:
        return self.count(np.ones(len(self.places), bool))

    @cached_property
    def patients(self) -> int:
        return len(np.unique(self.answers.patient[self.places]))

    def count(self, marked: Flags) -> int:
        """The cases that have a marked answer."""
        return len(np.unique(self.answers.record.case[self.places[marked]]))

    @property
    def confusion(self) -> pd.DataFrame:
        """How often each answer was given for each truth, over all raters."""
        scale, labels = self.answers.scale, self.standard.labels
        if scale is None or not labels:
            return pd.DataFrame(columns=["truth", "grade", "n"])
        cells = pd.MultiIndex.from_product([sorted(labels), np.arange(float(len(scale)))])
        counts = pd.DataFrame({"t": self.truth, "g": self.given}).value_counts()
        rows = counts.reindex(cells, fill_value=0).items()
        named = [(labels[truth], scale.labels[int(grade)], n) for (truth, grade), n in rows]
        return pd.DataFrame(named, columns=["truth", "grade", "n"])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The points of each rater's ROC curve, from calling no case positive to calling all."""
        columns = ["rater", "specificity", "sensitivity"]
        if "auc" not in self.averages or self.positive is None:
            return pd.DataFrame(columns=columns)
        record, rank = self.answers.record, -self.standard.direction * self.given
        marks = pd.DataFrame({"specificity": ~self.positive, "sensitivity": self.positive})
        counts = marks.groupby([record.rater[self.places], rank]).sum()
        shares = counts.groupby(level=0).cumsum() / counts.groupby(level=0).transform("sum")
        points = shares.dropna().droplevel(1)
        points = pd.concat([0 * points.groupby(level=0).first(), points]).sort_index(kind="stable")
        names = np.array(record.raters, object)[points.index]
        points = points.assign(rater=names, specificity=1 - points["specificity"])
        return points[columns].reset_index(drop=True)


def find_line(answers: Answers, standard: Standard, given: object) -> float | None:
    """Unless it is given, a diagnosis is called from the middle of the scale."""
    scale = answers.scale
    if scale and standard.kind == "diagnosis" and (given is None or len(scale) <= 2):
        return max(len(scale) // 2, 1) if standard.direction > 0 else 0
    if given is None or standard.kind == "category":
        return None
    line = scale.find(given) or None if scale else parse_measure(str(given))
    if line is None:
        wanted = f"a grade of {scale} above the lowest" if scale else "a number"
        raise InputError(f"--decision-at is '{given}', but must be {wanted}.")
    return line
