"""Which grade goes with a severity that was measured by comparisons."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from panelscale.data import Floats, Indices, Scale
from panelscale.errors import InputError
from panelscale.families import ordinal
from panelscale.reference.anchors import Belief
from panelscale.reference.population import Population

_LEAST_CASES = 10


@dataclass(frozen=True, eq=False)
class GradeLink:
    """P(grade ≤ r | severity) = Φ(slope (threshold_r − severity)), for the grades of `question`."""

    question: str
    scale: Scale
    slope: float
    threshold: Floats

    @classmethod
    def fit(
        cls, question: str, scale: Scale, anchors: Population, anchor: Indices, grade: Indices
    ) -> Self:
        """From grades given to anchors, allowing for the error in the anchors' severities."""
        from scipy.optimize import minimize

        if not scale.ordered or len(set(anchor)) < _LEAST_CASES or len(set(grade)) < 2:
            raise InputError(
                f"To match grades, '{question}' must have ordered grades, not all alike, for at "
                f"least {_LEAST_CASES} of the compared cases."
            )
        centre, spread = anchors.severity.mean(), anchors.spread
        mean, sd = (anchors.severity[anchor] - centre) / spread, anchors.sd[anchor] / spread
        if not np.cov(mean, grade)[0, 1] > 0:
            raise InputError(f"The grades of '{question}' do not rise with the compared severity.")
        shares = np.cumsum(np.bincount(grade, minlength=len(scale)) + 0.5)
        start = 1.5 * ndtri(shares[:-1] / shares[-1])
        start = np.concatenate([[0.0], start[:1], np.log(np.diff(start))])

        def unpack(free: Floats) -> tuple[float, Floats]:
            return np.exp(free[0]), np.cumsum([free[1], *np.exp(free[2:])])

        def cost(free: Floats) -> float:
            slope, cuts = unpack(free)
            bounds = (cuts - slope * mean[:, None]) / np.hypot(1, slope * sd)[:, None]
            # A weak prior keeps unused grades and perfectly sorted ones finite.
            return np.sum((free - start) ** 2) / 8 - ordinal.log_prob(bounds, grade, 1e-12).sum()

        slope, cuts = unpack(minimize(cost, start).x)
        return cls(question, scale, slope / spread, centre + spread * cuts / slope)

    def chances(self, belief: Belief) -> Floats:
        """The chance that the case would be given each grade."""
        bounds = self.slope * (self.threshold - belief.grid[:, None])
        return (belief.mass @ ordinal.probabilities(bounds)).clip(0, 1)
