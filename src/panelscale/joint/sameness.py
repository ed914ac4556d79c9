"""Whether grades and comparisons measure the same thing.

Each kind is fitted alone. The correlation of the two sets of estimates is held down by their
errors, so it is divided by each set's correlation with the truth (Spearman's correction), for
which a posterior draw stands in. Cases are resampled, with another draw each time.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from panelscale.data import Floats, Indices
from panelscale.joint.alone import Alone

# The two are taken to differ if the correlation's whole 95% interval is below ALIKE. The check says
# little unless the interval is also above RELATED.
ALIKE, RELATED = 0.9, 0.7
# Fewer cases than LEAST_CASES can show only that the two run in opposite directions.
LEAST_CASES, _LEAST_FOR_A_SIGN = 10, 6


@dataclass(frozen=True)
class Sameness:
    """The correlation between what the two kinds measure; NaN if too few cases have both."""

    correlation: float
    low: float
    high: float
    cases: int

    @classmethod
    def measure(cls, graded: Alone, compared: Alone, group: Indices, seed: int) -> Self:
        """Each kind orders cases only within a `group`, so both are centred there."""
        both = np.flatnonzero((graded.count > 0) & (compared.count > 0))
        _, group, sizes = np.unique(group[both], return_inverse=True, return_counts=True)
        linked, unknown = len(both) - len(sizes) + 1, cls(np.nan, np.nan, np.nan, len(both))
        if linked < _LEAST_FOR_A_SIGN:
            return unknown

        def centred(values: Floats) -> Floats:
            return values[both] - (np.bincount(group, values[both]) / sizes)[group]

        random, means = np.random.default_rng(seed), [centred(graded.mean), centred(compared.mean)]
        corrected = []
        for draws in zip(graded.draws, compared.draws, strict=False):
            rows = np.array([*means, *map(centred, draws)])
            with np.errstate(invalid="ignore", divide="ignore"):
                r = np.corrcoef(rows[:, random.integers(len(both), size=len(both))])
            corrected.append(r[0, 1] / (max(r[0, 2], 0.03) * max(r[1, 3], 0.03)))
        # A resample in which all cases are graded alike says nothing against their being the same.
        bounded = np.clip(np.nan_to_num(corrected, nan=1.0), -1, 1)
        middle, low, high = np.quantile(bounded, [0.5, 0.025, 0.975]).tolist()
        return cls(middle, low, high, len(both)) if linked >= LEAST_CASES or high < 0 else unknown

    @property
    def different(self) -> bool:
        return self.high < ALIKE

    @property
    def confirmed(self) -> bool:
        return self.low > RELATED and not self.different

    @property
    def verdict(self) -> str:
        if np.isnan(self.correlation):
            return (
                "Too few cases were both graded and compared to check that the two measure the "
                "same thing, which one scale assumes."
            )
        figure = (
            f"with their noise allowed for, they correlate at {self.correlation:.2f} "
            f"(95% interval {self.low:.2f} to {self.high:.2f})"
        ).replace("-", "−")
        if self.high < 0:
            return (
                f"The grades and the comparisons run in opposite directions: {figure}. Check the "
                "order of the scale, and that the case chosen is the one with more of the thing "
                "asked. Do not use the joint scale."
            )
        if self.different:
            return (
                f"The grades and the comparisons measure different things: {figure}. Use the two "
                "separate scales, not the joint one."
            )
        if not self.confirmed:
            return (
                f"The data cannot say whether grades and comparisons measure one thing: {figure}."
            )
        return f"The grades and the comparisons seem to measure the same thing: {figure}."
