"""What the draws of the model say about the cases and the raters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from panelscale.categories.building import CategoryModel, build_model
from panelscale.categories.pointwise import Answers
from panelscale.data import Floats, Grades, Indices
from panelscale.families import categorical
from panelscale.fits.draws import affordable, pool_chains, thin
from panelscale.inference.diagnostics import Diagnostics
from panelscale.inference.sampler import sample

_MOST_DRAWS = 400


class Draw(NamedTuple):
    prevalence: Floats
    hard: Floats
    # (rater, the case's state, the answer)
    table: Floats
    # (case, state), given the answers.
    membership: Floats


class Summaries(NamedTuple):
    """All but the first two are by draw."""

    membership: Floats
    # By answer: the sum of its residual's products with the others of its case, and its square.
    residuals: Floats
    # By rater: the chance of naming the case's category; and of giving each answer.
    accuracy: Floats
    usage: Floats
    # By category and answer, for the raters in proportion to their work.
    confusion: Floats
    prevalence: Floats
    # The answers, simulated again for the same cases and raters.
    replicates: Indices


@dataclass(frozen=True, eq=False)
class Posterior:
    """For one answer in each cell."""

    grades: Grades
    model: CategoryModel
    draws: dict[str, Floats]
    diagnostics: Diagnostics
    seed: int

    @classmethod
    def sample(
        cls, grades: Grades, chains: int, warmup: int | None, draws: int | None, seed: int
    ) -> Self:
        model = build_model(grades)
        outputs, diagnostics = sample(model.sampled, chains, warmup, draws, seed)
        return cls(grades, model, model.name(outputs), diagnostics, seed)

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.grades, self.model)

    def __iter__(self) -> Iterator[Draw]:
        most = min(_MOST_DRAWS, affordable(self.answers.cost))
        some = (thin(pool_chains(values), most) for values in self.draws.values())
        for values in zip(*some, strict=True):
            draw = dict(zip(self.draws, values, strict=True))
            table = self.answers.table(draw)
            membership = softmax(self.answers.evidence(draw, table), axis=1)
            yield Draw(draw["prevalence"], draw["hard"], table, membership)

    @cached_property
    def summaries(self) -> Summaries:
        grades, random = self.grades, np.random.default_rng(self.seed)
        case, rater, answers = grades.case, grades.rater, np.arange(len(grades))
        by_case = csr_array((np.ones(len(grades)), (case, answers)))
        workload = np.bincount(rater, minlength=len(grades.raters)) / len(grades)
        membership, rows = np.zeros((len(grades.cases), len(grades.scale))), []
        together, squares = np.zeros((2, len(grades)))
        for prevalence, hard, table, own in self:
            chances = table[rater, categorical.simulate(own, random)[case]]
            replicate = categorical.simulate(chances, random).astype(np.int16)
            chances[answers, grades.grade] -= 1
            together += np.einsum("nk,nk->n", chances, (by_case @ chances)[case] - chances)
            squares += np.einsum("nk,nk->n", chances, chances)
            membership += np.add(*np.hsplit(own, 2))
            table = np.average(np.hsplit(table, 2), 0, np.array([1 - hard, hard]))
            accuracy, usage = table.diagonal(0, 1, 2) @ prevalence, prevalence @ table
            rows.append((accuracy, usage, np.tensordot(workload, table, 1), prevalence, replicate))
        means = membership / len(rows), np.array([together, squares]) / len(rows)
        return Summaries(*means, *map(np.array, zip(*rows, strict=True)))

    def twin_disagreement(self, rater: int, cases: Indices) -> Floats:
        """By draw: how often the rater would differ, on these cases, from an independent equal."""
        return np.array(
            [
                1 - own[cases].mean(axis=0) @ (table[rater] ** 2).sum(axis=1)
                for *_, table, own in self
            ]
        )
