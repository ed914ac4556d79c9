"""What one draw of the graded response model says of each grade."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from panelscale.data import Floats, Grades, Indices
from panelscale.data.readings import cell_of
from panelscale.families import ordinal
from panelscale.fits.arviz import Draw

_AXES = {
    "severity": ["case"],
    "ambiguity": ["case"],
    "slope": ["rater"],
    "rater_correlation": ["rater"],
    "threshold": ["rater", "boundary"],
}
# An impression is integrated over this many SDs each way, with this many bounds held at once.
_REACH, _AT_ONCE = 8.0, 1_000_000


@dataclass(frozen=True, eq=False)
class Gradings:
    """The readings of a case by one `witness` share an impression."""

    grades: Grades
    witness: Indices

    names = "grade", "judgement"
    axes = _AXES

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        return {"case": self.grades.cases, "rater": self.grades.raters, "boundary": self.levels[1:]}

    @property
    def levels(self) -> tuple[str, ...]:
        return self.grades.scale.labels

    @property
    def observed(self) -> Indices:
        return self.grades.grade

    @property
    def about(self) -> pd.DataFrame:
        return self.grades.to_frame().drop(columns="grade")

    @property
    def cost(self) -> int:
        return len(self.grades) + 10 * len(self._shared)

    def as_fitted(self, draw: Draw) -> "Gradings":
        """Without the later readings of a witness whose ρ is 1, which only repeat the first."""
        first = np.isin(np.arange(len(self.grades)), np.unique(self._cell, return_index=True)[1])
        return replace(self, grades=self.grades.select(first | (self._rho(draw) < 1)))

    def simulate(self, draw: Draw, random: np.random.Generator) -> Indices:
        impression, fresh = random.standard_normal((2, len(self.grades)))
        rho = self._rho(draw)
        seen = np.sqrt(rho) * impression[self._cell] + np.sqrt(1 - rho) * fresh
        return ordinal.simulate(self._bounds(draw), seen, draw.get("slip", 0.0), random)

    def log_likelihood(self, draw: Draw) -> Floats:
        bounds, slip, shared = self._bounds(draw), draw.get("slip", 0.0), self._shared
        log_p = ordinal.log_prob(bounds, self.observed, slip)
        if len(shared):
            readings = bounds[shared], self.observed[shared], self._rho(draw)[shared]
            log_p[shared] = _given_other_readings(*readings, self._cell[shared], float(slip))
        return log_p

    def _bounds(self, draw: Draw) -> Floats:
        case, rater = self.grades.case, self.grades.rater
        ambiguity = draw["ambiguity"][case] if "ambiguity" in draw else 1.0
        slope, threshold = draw["slope"][rater], draw["threshold"][rater]
        return ordinal.bounds_of(slope, threshold, draw["severity"][case], ambiguity)

    def _rho(self, draw: Draw) -> Floats:
        return draw.get("rater_correlation", np.zeros(len(self.witness)))[self.grades.rater]

    @cached_property
    def _cell(self) -> Indices:
        return cell_of(replace(self.grades, rater=self.witness[self.grades.rater]))

    @cached_property
    def _shared(self) -> Indices:
        """The readings that share an impression, one cell after another."""
        order = np.argsort(self._cell, kind="stable")
        return order[np.bincount(self._cell)[self._cell[order]] > 1]


def _given_other_readings(
    bounds: Floats, grade: Indices, rho: Floats, cell: Indices, slip: float
) -> Floats:
    """log P(all of a cell) − log P(the rest of it), each integrated over the impression u.

    The trapezoid rule is right to about 1e-7 with steps of the integrand's narrowest SD.
    """
    _, starts, cell, sizes = np.unique(cell, True, True, True)
    step = (1 + (sizes[cell] * rho / (1 - rho)).max()) ** -0.5
    nodes, (whole, rest) = np.arange(-_REACH, _REACH, step), np.zeros((2, len(grade)))
    for u in np.array_split(nodes[:, None], -(-len(nodes) * bounds.size // _AT_ONCE)):
        given_u = (bounds - (np.sqrt(rho) * u)[..., None]) / np.sqrt(1 - rho)[:, None]
        own = ordinal.log_prob(given_u, grade, slip)
        together = np.add.reduceat(own, starts, axis=1)[:, cell] - u**2 / 2
        whole += np.exp(together).sum(axis=0)
        rest += np.exp(together - own).sum(axis=0)
    return np.log(whole.clip(1e-300) / rest.clip(1e-300))
