"""Statistics of every pair of raters at once, for many tables of one design."""

import numpy as np

from panelscale.data import Floats, Grades, Indices


class RaterPairs:
    """Of the `most` busiest `raters`. Each method takes a grade for each of the design's, which
    holds first readings only, and gives a matrix by rater and rater."""

    def __init__(self, design: Grades, most: int) -> None:
        workload = np.bincount(design.rater, minlength=len(design.raters))
        self.raters = np.sort(np.argsort(-workload, kind="stable")[:most])
        self._used = np.isin(design.rater, self.raters)
        # In a crowd, the busiest raters see few of the cases.
        cases, case = np.unique(design.case[self._used], return_inverse=True)
        self._place = np.searchsorted(self.raters, design.rater[self._used]), case
        self._shape, self._levels = (len(self.raters), len(cases)), len(design.scale)
        self._graded = self._spread(np.ones(len(design)))
        self.shared = (self._graded @ self._graded.T).astype(float)

    def agreeing(self, grade: Indices) -> Floats:
        """The number of cases given the same grade."""
        table = self._spread(grade + 1)
        given = ((table == level + 1).astype(np.float32) for level in range(self._levels))
        return np.sum([marks @ marks.T for marks in given], axis=0, dtype=float)

    def by_chance(self, grade: Indices) -> Floats:
        """The share that Cohen's kappa expects by chance."""
        counts = (self._spread(grade == level) @ self._graded.T for level in range(self._levels))
        return np.sum([own * own.T for own in counts], axis=0) / self.shared.clip(1) ** 2

    def correlation(self, grade: Indices) -> Floats:
        """Pearson's, and 0 where either rater's grades do not vary."""
        table, cases = self._spread(grade), self.shared.clip(1)
        mean = table @ self._graded.T / cases
        variance = (table**2 @ self._graded.T / cases - mean**2).clip(1e-3)
        return (table @ table.T / cases - mean * mean.T) / np.sqrt(variance * variance.T)

    def _spread(self, values: np.ndarray) -> np.ndarray:
        table = np.zeros(self._shape, np.float32)
        table[self._place] = values[self._used]
        return table
