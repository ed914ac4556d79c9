"""A candidate, such as an AI model or a trainee, judged against a panel that it is not part of.

Each member is held against the other members who answered for a case, and the candidate against
those same others. So neither is ever compared with answers that include its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.accuracy.result import Lines, main_measures, mark
from panelscale.agreement.copies import Copies
from panelscale.agreement.jackknife import (
    SQUARED,
    between,
    conger,
    distances,
    mark_grades,
    mark_values,
    observed,
    shares,
)
from panelscale.agreement.totals import Totals, divide
from panelscale.data import Dataset, Floats, Indices, Scale
from panelscale.data.candidates import set_aside
from panelscale.data.questions import check_margin, find_question, margin_for_agreement
from panelscale.differences.answers import Answers, Roster, copies_by_question
from panelscale.differences.contrast import non_inferior
from panelscale.differences.sampling import Figure, Spread, Variance, jackknife
from panelscale.errors import InputError
from panelscale.fits.plotting import draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Drawing

_COLUMNS = ["question", "rater", "measure", "value", "panel", "difference", "low", "high"]
_MORE = ["p", "p_cases_only", "against", "cases", "raters", "these_raters_only"]
# These need no common scale.
_OF_RANKS = "auc", "correlation"


@dataclass(frozen=True, eq=False, repr=False)
class Candidacy:
    # The candidate's value, the members', and the first less the second with its interval.
    # `against` is "panel" or "truth".
    table: pd.DataFrame
    # The measure that the answer rests on, by what it is against.
    primary: Mapping[str, str]
    margin: float | None
    clustered: bool
    notes: tuple[str, ...]

    @property
    def main(self) -> pd.DataFrame:
        return self.table[self.table["measure"] == self.table["against"].map(self.primary)]

    @property
    def summary(self) -> dict[str, Any]:
        return {"primary": self.main.to_dict("records"), "notes": self.notes}

    def plot_differences(self, ax: "Axes | None" = None) -> "Drawing":
        """How far the candidate is from the panel's members, by each measure."""
        return draw("accuracy.plot_candidate", self, ax)

    def __repr__(self) -> str:
        return "\n".join([self.table[_COLUMNS].round(3).to_string(index=False), *self.notes])

    def _repr_html_(self) -> str:
        return self.table[_COLUMNS].round(3).to_html(index=False)


def judge_candidate(
    dataset: Dataset,
    candidate: str | Sequence[str] = (),
    question: str | None = None,
    *,
    decision_at: Lines = None,
    margin: float | None = None,
    copies: Mapping[str, Copies] | None = None,
) -> Candidacy:
    """Whether a rater is as close to the others as they are to each other, and as accurate.

    `dataset` is what `read_tables` returns, and `candidate` names one or more of its raters.
    `decision_at` and `margin` are as for `measure_accuracy`, and `copies` as for
    `compare_agreement`.
    """
    if not isinstance(dataset, Dataset):
        raise InputError("This needs what read_tables returns: read the tables first.")
    check_margin(margin, dataset)
    dataset = set_aside(dataset, candidate)
    name, roster = find_question(dataset, question), Roster()
    rows: list[tuple[Any, ...]] = []
    notes, clustered, records = [], False, dataset.asked[name].values()
    copies = copies_by_question(records, copies)
    for title, rater, panel, own in _pairings(dataset, name, roster):
        panel = panel.only(np.isin(panel.record.cases, [*own.cases])[panel.record.case])
        if len(panel.cases) < 2:
            notes.append(f"{rater} shares fewer than two cases with the panel of '{title}'.")
            continue
        clustered |= panel.clustered
        if own.scale != panel.scale:
            notes.append(
                f"{rater} gave scores and the panel gave grades, so their agreement cannot be "
                "measured. For that, turn the scores into grades."
            )
            continue
        panel, said = panel.independent(copies.get(title, ()))
        notes += said
        if len(panel.first) < len(panel.cases) + 2:
            notes.append(f"Too few cases of '{title}' have two members to compare {rater} with.")
        rows += [(title, rater, *row) for row in _against_panel(panel, own)]
        if np.isnan(rows[-1][_COLUMNS.index("value")]):
            notes.append(f"Only one answer was ever given in '{title}', so kappa is undefined.")
    primary = {"panel": rows[-1][_COLUMNS.index("measure")]} if rows else {}
    if any(record.question in dataset.truth for record in records):
        try:
            marked = [*_against_truth(dataset, name, roster, decision_at)]
        except InputError as error:
            notes.append(str(error))
        else:
            rows += [row for row, _ in marked]
            primary |= {"truth": marked[0][1]} if marked else {}
    if not rows:
        raise InputError(" ".join(dict.fromkeys(notes)) or f"No candidate answered '{name}'.")
    table = pd.DataFrame(rows, columns=[*_COLUMNS, *_MORE])
    if margin is not None:
        fits = all(margin_for_agreement(margin, dataset, record.question) for record in records)
        table["non_inferior"] = non_inferior(table, margin).where(
            table["against"].eq("truth") | fits
        )
    return Candidacy(table, primary, margin, clustered, tuple(dict.fromkeys(notes)))


def _pairings(
    dataset: Dataset, name: str, roster: Roster
) -> Iterator[tuple[str, str, Answers, Answers]]:
    """A candidate who answered in only one condition, as software does, meets each panel."""
    titles = [t for t in dataset.candidates if dataset.conditions.get(t, (t, ""))[0] == name]
    by_rater: dict[str, dict[str, Answers]] = {}
    for title in titles:
        for record in dataset.candidates[title]:
            by_rater.setdefault(record.raters[0], {})[title] = roster.answers(record)
    for rater, own in by_rater.items():
        for record in dataset.asked[name].values():
            if record.question in own or len(own) == 1:
                answers = own.get(record.question, next(iter(own.values())))
                yield record.question, rater, roster.answers(record), answers


def _measures(scale: Scale | None) -> dict[str, Floats]:
    """Each with its distances. The main one is last."""
    if scale is None:
        return {"concordance": SQUARED}
    powers = {"percent": 0, "cohen_kappa": 0}
    powers |= {"kappa_quadratic": 2} if scale.ordered and len(scale) > 2 else {}
    return {name: distances(len(scale), power) for name, power in powers.items()}


def _against_panel(panel: Answers, own: Answers) -> Iterator[tuple[Any, ...]]:
    places, scale = panel.first, panel.scale
    case = panel.record.case[places]
    if (paired := np.bincount(case)[case] > 1).sum() > 2:
        places, case = places[paired], case[paired]
    by_case = pd.Series(
        own.values[own.first], pd.Index(own.record.cases)[own.record.case[own.first]]
    )
    both = np.r_[panel.values[places], by_case[pd.Index(panel.record.cases)[case]]]
    theirs, its = np.split(mark_grades(both, len(scale)) if scale else mark_values(both), 2)
    rater, least = panel.record.rater[places], 2 if paired.sum() > 2 else 1

    def leave_out(part: Indices) -> dict[str, Floats]:
        members = Totals(theirs, case, rater, part)
        together = Totals(np.hstack([theirs, its]), case, rater, part)

        def counted(sums: Floats) -> Floats:
            return shares(sums) * (sums[:, :1] >= least)

        def apart(sums: Floats, distance: Floats) -> Floats:
            first, second = np.hsplit(counted(sums), 2)
            return between(first, distance, second)

        usual, own_usual = shares(members.raters.total(shares)), together.cases.total(counted)
        cases, own_usual = own_usual[:, 0], shares(np.hsplit(own_usual, 2)[1])
        values: dict[str, Floats] = {}
        for name, distance in _measures(scale).items():
            seen = divide(together.cases.total(partial(apart, distance=distance)), cases)
            if name == "percent":
                value, among = 1 - seen, 1 - observed(members, distance)
            else:
                value = 1 - divide(seen, between(usual, distance, own_usual))
                among = conger(members, distance)
            values |= {f"{name} own": value, f"{name} panel": among, name: value - among}
        return values

    figures = jackknife(leave_out, panel.patient[places], panel.rater[places])
    size = len(np.unique(case)), len(np.unique(rater))
    for name in _measures(scale):
        # Like an accuracy, and unlike a panel's agreement, this is near enough a mean over raters.
        spread = Spread.of(figures[name])
        value, members = figures[f"{name} own"], figures[f"{name} panel"]
        yield _row(name, value, members, spread, spread.for_mean(True), "panel", *size)


def _against_truth(
    dataset: Dataset, name: str, roster: Roster, lines: Lines
) -> Iterator[tuple[tuple[Any, ...], str]]:
    """Rows, each with the main measure. Both sides are marked on the cases that both answered."""
    marked = mark(dataset, name, roster, lines)
    for title, rater, panel, own in _pairings(dataset, name, roster):
        whole = marked[title]
        truth = (
            pd.Series(whole.truths).groupby(pd.Index(panel.record.cases)[panel.record.case]).first()
        )
        truths = truth.reindex(own.record.cases).to_numpy()[own.record.case]
        shared = panel.only(np.isin(panel.record.cases, [*own.cases])[panel.record.case])
        members, alone = replace(whole, answers=shared), replace(whole, answers=own, truths=truths)
        ranks_only = own.scale != panel.scale
        if ranks_only:
            alone = replace(alone, standard=replace(whole.standard, direction=1))
        known = [
            measure
            for measure in alone.averages
            if measure in members.averages and (measure in _OF_RANKS or not ranks_only)
        ]
        main = next((measure for measure in main_measures([whole]) if measure in known), "")
        for measure in known:
            first, second = alone.averages[measure][0], members.averages[measure][0]
            spread = Spread.of(first, second)
            both = spread.for_mean(members.patients < members.cases)
            size = members.cases, len(shared.raters)
            yield (title, rater, *_row(measure, first, second, spread, both, "truth", *size)), main


def _row(
    measure: str, own: Figure, panel: Figure, spread: Spread, both: Variance, *about: object
) -> tuple[Any, ...]:
    gap = own.value - panel.value
    tests = gap - both.margin, gap + both.margin, both.p(gap), spread.patients.p(gap)
    return measure, own.value, panel.value, gap, *tests, *about, not spread.raters.freedom
