"""Agreement in each condition, group, round or question, and the differences between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from panelscale.agreement.coefficients import suitable
from panelscale.agreement.copies import Copies
from panelscale.data import Dataset
from panelscale.data.questions import check_margin, find_question, margin_for_agreement
from panelscale.differences.answers import (
    Answers,
    Roster,
    Split,
    copies_by_question,
    question_splits,
    splits,
)
from panelscale.differences.coefficients import WITHIN, between_raters, within_raters
from panelscale.differences.contrast import Contrast, contrast
from panelscale.differences.sampling import Spread
from panelscale.errors import InputError
from panelscale.fits.plotting import draw
from panelscale.numerics.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Differences:
    contrasts: tuple[Contrast, ...]

    @property
    def agreement_by(self) -> pd.DataFrame:
        """Each coefficient at each level, with an interval for these raters."""
        table = stack([own.labelled(own.levels) for own in self.contrasts])
        return table.rename(columns={"measure": "coefficient"})

    @property
    def differences(self) -> pd.DataFrame:
        """The first level less the second, with an interval and a test for any such raters."""
        return stack([own.labelled(own.differences) for own in self.contrasts])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        # A question's own coefficients have their file already.
        levels = self.agreement_by.loc[lambda table: table["by"] != "question"]
        return {"agreement_by": levels, "differences": self.differences}

    @property
    def summary(self) -> list[dict[str, Any]]:
        return summarise(self.contrasts)

    def plot_levels(self, ax: "Axes | None" = None) -> "Figure":
        """The main coefficient at each level."""
        return draw("differences.plot_levels", self.contrasts, ax)

    def __repr__(self) -> str:
        notes = [note for own in self.contrasts for note in own.notes]
        return "\n".join([self._main().to_string(index=False), *dict.fromkeys(notes)])

    def _repr_html_(self) -> str:
        return self._main().to_html(index=False)

    def _main(self) -> pd.DataFrame:
        return stack([own.labelled(own.primary) for own in self.contrasts]).round(3)


def compare_agreement(
    dataset: Dataset,
    question: str | Sequence[str] | None = None,
    *,
    margin: float | None = None,
    copies: Mapping[str, Copies] | None = None,
) -> Differences:
    """Agreement by condition, by group of raters and by round, as far as the data have them.

    `dataset` is what `read_tables` returns. If `question` is a list, those questions are compared
    with each other instead. `margin` is the largest loss that would not matter. `copies` gives, by
    question, the sets of raters who count as one; otherwise they are found.
    """
    found = find_splits(dataset, question)
    check_margin(margin, dataset)
    if not found:
        raise InputError(
            "There is nothing to compare. That needs a column 'condition', a table of raters with "
            "a column 'group', a second round of readings, or a list of questions."
        )
    records = (answers.record for split in found for answers in split.levels.values())
    with one_thread():
        copies = copies_by_question(records, copies)
        return Differences(tuple(_contrast(dataset, split, margin, copies) for split in found))


def find_splits(
    dataset: Dataset, question: str | Sequence[str] | None, roster: Roster | None = None
) -> list[Split]:
    if not isinstance(dataset, Dataset):
        raise InputError("This needs what read_tables returns: read the tables first.")
    roster = roster or Roster()
    if question is None or isinstance(question, str):
        return list(splits(dataset, find_question(dataset, question), roster))
    return question_splits(dataset, question, roster)


def stack(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(
        [t for t in tables if len(t)] or tables[:1] or [pd.DataFrame()], ignore_index=True
    )


def summarise(contrasts: Sequence[Contrast]) -> list[dict[str, Any]]:
    return [
        {
            "question": own.question,
            "by": own.by,
            "primary": own.primary.to_dict("records"),
            "notes": own.notes,
        }
        for own in contrasts
    ]


def _contrast(
    dataset: Dataset, split: Split, margin: float | None, copies: Mapping[str, Copies]
) -> Contrast:
    measured, panels, notes = {}, [], []
    for level, answers in split.levels.items():
        margin = margin_for_agreement(margin, dataset, answers.record.question)
        panel, said = answers.independent(copies.get(answers.record.question, ()))
        notes += [f"In “{level}”, {clause}" for clause in said]
        between = between_raters(panel)
        measured[level] = between | within_raters(answers)
        if between:
            panels.append(panel)
        if between.keys() <= {"percent", "brennan_prediger", "gwet_ac1", "gwet_ac2"}:
            notes.append(_why_not(level, panel, bool(between)))
    scales = [answers.scale for answers in split.levels.values()]
    if None in scales and any(scale and not scale.ordered for scale in scales):
        notes.append("Measurements and categories without an order have no coefficient in common.")
    preferred = _preferred(panels or [*split.levels.values()])
    return contrast(split, measured, Spread.for_agreement, preferred, notes, margin)


def _why_not(level: str, panel: Answers, paired: bool) -> str:
    if len(panel.raters) == 1:
        return f"“{level}” has one rater, and agreement between raters needs two."
    if paired:
        return f"In “{level}” only one answer was ever given, so kappa is undefined."
    return f"In “{level}” fewer than two cases have varied answers from two raters."


def _preferred(panels: Sequence[Answers]) -> list[str]:
    """The coefficients to report, between raters and then within them."""
    scales = [panel.scale for panel in panels if panel.scale]
    if len(scales) < len(panels):
        return ["icc_2_1", f"{WITHIN}icc_2_1"]
    raters = max(len(panel.raters) + panel.anonymous for panel in panels)
    complete = all(len(p.first) == len(p.cases) * len(p.raters) for p in panels)
    weighted = all(scale.ordered for scale in scales) and max(map(len, scales)) > 2
    within = "kappa_quadratic" if weighted else "cohen_kappa"
    between = [suitable(raters, complete, credit) for credit in (weighted, False)]
    return [*between, WITHIN + within, "percent"]
