"""What one draw of the joint model says of each choice."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from panelscale.comparisons.pointwise import Choosings
from panelscale.data import Floats
from panelscale.families.choice import Choice
from panelscale.fits.arviz import Draw


class JointChoosings(Choosings):
    """Of `choice`, only the share of ties is used. Those who compare need not be the graders."""

    @property
    def axes(self) -> Mapping[str, Sequence[str]]:
        return {"rater_side": ["chooser"], "rater_lapse": ["chooser"]}

    @property
    def labels(self) -> Mapping[str, Sequence[str]]:
        return {"chooser": self.pairs.raters} if self.pairs.raters else {}

    def _given(self, draw: Draw) -> tuple[Choice, Floats]:
        pairs, severity = self.pairs, draw["severity"]
        side, lapse = (
            draw[f"rater_{habit}"][pairs.rater]
            if f"rater_{habit}" in draw
            else draw.get(habit, 0.0)
            for habit in ("side", "lapse")
        )
        lead = draw["spread"] * (severity[pairs.left] - severity[pairs.right]) + side
        return replace(self.choice, lapse=lapse, threshold=draw.get("tie_threshold", 0.0)), lead
