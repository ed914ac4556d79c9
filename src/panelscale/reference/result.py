"""Where new cases fall on a saved scale."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from panelscale.data import Scale
from panelscale.data.wording import count_of
from panelscale.fits.plotting import draw
from panelscale.reference.population import Population
from panelscale.reference.record import Reference

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ANOTHER_OPINION = "another opinion needed"
CONFLICT = "judgements conflict"
ABOVE, BELOW = "may lie above the scale", "may lie below the scale"


@dataclass(frozen=True, eq=False, repr=False)
class Placements:
    reference: Reference
    # "comparisons" (severities in logits) or "grades" (in SDs of the reference's cases).
    kind: str
    # By case: severity, sd, low, high, percentile with its own low and high, n and flags;
    # where there are grades to match, also grade, p_<grade> and p_over_line.
    severity: pd.DataFrame
    # By case, a column of booleans for each flag.
    flags: pd.DataFrame
    scale: Scale | None
    notes: tuple[str, ...] = ()
    # The lowest grade that changes the treatment, if one was named.
    decision_at: str | None = None

    @property
    def population(self) -> Population:
        """The reference's own cases, on the same scale."""
        part = self.reference.anchors if self.kind == "comparisons" else self.reference.calibration
        assert part is not None
        return part.population

    @property
    def chances(self) -> pd.DataFrame:
        """(case, grade). It has no columns if there are no grades to match."""
        labels = self.scale.labels if self.scale else ()
        return self.severity[[f"p_{label}" for label in labels]].set_axis(labels, axis=1)

    def flagged(self, flag: str) -> list[str]:
        return self.flags.index[self.flags[flag]].tolist()

    def plot_placements(self, ax: "Axes | None" = None) -> "Figure":
        """The new cases' intervals, under a histogram of the reference's cases."""
        return draw("reference.plot_placements", self, ax)

    def __repr__(self) -> str:
        table = self._brief().to_string(max_rows=40)
        return "\n".join([self._headline(), "", table, *self.notes])

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._headline())}</p>{self._brief().to_html(max_rows=40)}"

    def _headline(self) -> str:
        simulated = " (simulated data)" * self.reference.simulated
        cases = count_of(len(self.severity), "new case")
        scale = f"'{self.reference.question}', reference {self.reference.fingerprint}"
        return f"{cases} placed by {self.kind} on the scale {scale}{simulated}."

    def _brief(self) -> pd.DataFrame:
        table = self.severity.drop(columns=["sd", "percentile_low", "percentile_high", "flags"])
        table["percentile"] = table["percentile"].round().astype(int)
        return table.round(2).assign(flags=self.severity["flags"])
