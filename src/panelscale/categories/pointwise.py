"""What one draw of the model for categories says of each answer."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from panelscale.categories.building import CategoryModel
from panelscale.data import Floats, Grades, Indices
from panelscale.families import categorical
from panelscale.fits.arviz import Draw

_AXES = {
    "prevalence": ["category"],
    "precision": ["rater"],
    "strength": ["rater", "category"],
    "bias": ["rater", "category"],
    "confusion": ["pair"],
}


@dataclass(frozen=True, eq=False)
class Answers:
    """One in each cell."""

    grades: Grades
    model: CategoryModel

    names = "answer", "judgement"
    axes = _AXES

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        pairs = (f"{one}, {other}" for one, other in combinations(self.levels, 2))
        return {"rater": self.grades.raters, "category": self.levels, "pair": tuple(pairs)}

    @property
    def levels(self) -> tuple[str, ...]:
        return self.grades.scale.labels

    @property
    def observed(self) -> Indices:
        return self.grades.grade

    @property
    def about(self) -> pd.DataFrame:
        return self.grades.to_frame()[["case", "rater"]]

    @property
    def cost(self) -> int:
        size = len(self.levels)
        return (len(self.grades) + len(self.grades.raters) * size) * size

    def table(self, draw: Draw) -> Floats:
        """The chances, by rater, the case's state and the answer."""
        lures = self.model.lures(draw["pull"], draw["confusion"])
        return categorical.probabilities(draw["strength"], draw["bias"], lures)

    def evidence(self, draw: Draw, table: Floats) -> Floats:
        """By case and state: the log chance of that state and of the case's answers."""
        states = np.outer([1 - draw["hard"], draw["hard"]], draw["prevalence"]).ravel()
        return np.log(states) + self._given @ np.log(table.mT).reshape(-1, len(states))

    def log_likelihood(self, draw: Draw) -> Floats:
        grades, table = self.grades, self.table(draw)
        whole = self.evidence(draw, table)[grades.case]
        rest = whole - np.log(table[grades.rater, :, grades.grade])
        return logsumexp(whole, axis=1) - logsumexp(rest, axis=1)

    def simulate(self, draw: Draw, random: np.random.Generator) -> Indices:
        table = self.table(draw)
        membership = softmax(self.evidence(draw, table), axis=1)
        state = categorical.simulate(membership, random)[self.grades.case]
        return categorical.simulate(table[self.grades.rater, state], random)

    @cached_property
    def _given(self) -> csr_array:
        grades, size = self.grades, len(self.levels)
        places = grades.case, grades.rater * size + grades.grade
        shape = len(grades.cases), len(grades.raters) * size
        return csr_array((np.ones(len(grades)), places), shape)
