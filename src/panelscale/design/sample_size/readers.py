"""What is assumed of a reader study, and simulated runs of it, analysed as real data would be."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from panelscale.accuracy.scores import Cells
from panelscale.agreement import intraclass
from panelscale.agreement import kappa as family
from panelscale.agreement.coefficients import suitable
from panelscale.agreement.estimate import Estimate, skewed_limits
from panelscale.agreement.jackknife import leave_out
from panelscale.agreement.ratings import Ratings
from panelscale.data import Flags, Floats
from panelscale.differences.sampling import Figure, Spread, jackknife
from panelscale.errors import InputError

# So many pairs of readings stand for all, in finding how good the raters must be.
_POPULATION = 200_000
# For an AUC, the share of a reading's variance that lies in the case, as in real reader studies.
_CASES_SHARE = 0.5


@dataclass(frozen=True)
class Readers:
    """A case looks like its signal plus the rater's habit and error, with a variance of 1 in all.

    The *strength* of a side is the signal's share of that; for an AUC, the shift by the diagnosis.
    """

    measure: Literal["kappa", "icc", "auc"]
    # Its value on one side, or on each of two.
    values: tuple[float, ...]
    grades: int
    prevalence: float
    weighted: bool
    between: str
    # The SD of raters' log precision and of their habits, the latter in errors of a typical rater.
    disparity: float
    # The SD of a rater's log precision from one condition to another.
    variation: float
    # Of a case's signal in two conditions.
    correlation: float

    def coefficient(self, raters: int) -> str:
        """The name of the measure in `analyze`."""
        named = {"icc": "icc_2_1", "auc": "auc"}
        return named.get(self.measure) or suitable(raters, True, self.weighted)

    def strengths(self) -> tuple[float, ...]:
        """Those that give the values, over all such cases and raters."""
        rng, shape = np.random.default_rng(0), (_POPULATION, 2)
        signal = rng.standard_normal(shape if self.measure == "auc" else (_POPULATION, 1))
        noise = self._noise(rng.standard_normal((2, *shape)), shape, rng)

        def excess(strength: float, wanted: float) -> float:
            first, second = self._answers(strength, np.array([False, True]), signal, noise).T
            if self.measure == "auc":
                return float(np.mean(1 + np.sign(second - first)) / 2 - wanted)
            if self.measure == "icc" or self.weighted:
                return float(np.corrcoef(first, second)[0, 1] - wanted)
            chance = np.sum((np.bincount(first) / _POPULATION) ** 2)
            return float((np.mean(first == second) - chance) / (1 - chance) - wanted)

        ends = (-0.1, 8.0) if self.measure == "auc" else (0.0, 1.0)
        if unreached := [v for v in self.values if not excess(ends[0], v) < 0 < excess(ends[1], v)]:
            raise InputError(f"Such raters cannot be simulated with a value of {unreached[0]:g}.")
        return tuple(brentq(excess, *ends, (value,), xtol=1e-5) for value in self.values)

    def draw(
        self, strengths: tuple[float, ...], cases: int, raters: int, rng: np.random.Generator
    ) -> tuple[list[np.ndarray], Flags]:
        """Each side's answers, as cases by raters; and for an AUC, which cases are positive."""
        positive = np.arange(cases) < np.clip(round(self.prevalence * cases), 2, cases - 2)
        traits, lasting = rng.standard_normal((2, raters)), rng.standard_normal((cases, 1))
        shared, sides = 1.0 if self.between == "groups" else self.correlation, []
        for strength in strengths:
            if self.between == "groups":
                traits = rng.standard_normal((2, raters))
            signal = np.sqrt(shared) * lasting + np.sqrt(1 - shared) * rng.standard_normal(
                (cases, 1)
            )
            noise = self._noise(traits, (cases, raters), rng)
            sides.append(self._answers(strength, positive[:, None], signal, noise))
        return sides, positive

    def _noise(self, traits: Floats, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        habit, skill = self.disparity * traits
        size = np.exp(skill + self.variation * rng.standard_normal(skill.shape))
        variance = self.disparity**2 + np.exp(2 * (self.disparity**2 + self.variation**2))
        return (habit + size * rng.standard_normal(shape)) / np.sqrt(variance)

    def _answers(
        self, strength: float, positive: Flags, signal: Floats, noise: Floats
    ) -> np.ndarray:
        share = _CASES_SHARE if self.measure == "auc" else strength
        looks = np.sqrt(share) * signal + np.sqrt(1 - share) * noise
        if self.measure == "icc":
            return looks
        cuts = ndtri(np.arange(1, self.grades) / self.grades)
        if self.measure == "auc":
            return np.digitize(
                looks + strength * (positive - 0.5), cuts * np.hypot(1, strength / 2)
            )
        return np.digitize(looks, cuts if self.grades > 2 else [ndtri(1 - self.prevalence)])


def run_trials(
    readers: Readers, strengths: tuple[float, ...], cases: int, raters: int, seeds: list[list[int]]
) -> Floats:
    """For each seed: the 95% interval of the one side's value, or of the second less the first."""
    limits = []
    for seed in seeds:
        sides, positive = readers.draw(strengths, cases, raters, np.random.default_rng(seed))
        if len(sides) == 1:
            limits.append(_estimate(readers, sides[0], positive)[2:4])
            continue
        first = _figure(readers, sides[0], positive, 0)
        second = _figure(readers, sides[1], positive, raters * (readers.between == "groups"))
        spread, gain = Spread.of(second, first), second.value - first.value
        both = spread.for_mean(False) if readers.measure == "auc" else spread.for_agreement()
        limits.append((gain - both.margin, gain + both.margin))
    return np.array(limits, np.float64)


def _ratings(readers: Readers, answers: np.ndarray) -> Ratings:
    case, rater = np.divmod(np.arange(answers.size), answers.shape[1])
    return Ratings(case, rater, answers.ravel(), 0 if readers.measure == "icc" else readers.grades)


def _auc(ratings: Ratings, positive: Flags, first_rater: int) -> tuple[Figure, Estimate]:
    cells = Cells(ratings.rater + first_rater, ratings.case)
    score = cells.auc(ratings.grade.astype(np.float64), positive[ratings.case])
    return cells.average("auc", score, clustered=False) or (Figure(), Estimate())


def _figure(readers: Readers, answers: np.ndarray, positive: Flags, first_rater: int) -> Figure:
    ratings, name = _ratings(readers, answers), readers.coefficient(answers.shape[1])
    if name == "auc":
        return _auc(ratings, positive, first_rater)[0]
    return jackknife(
        partial(leave_out, ratings, [name]), ratings.case, ratings.rater + first_rater
    )[name]


def _estimate(readers: Readers, answers: np.ndarray, positive: Flags) -> Estimate:
    ratings = _ratings(readers, answers)
    match readers.coefficient(ratings.raters):
        case "auc":
            return _auc(ratings, positive, 0)[1]
        case "icc_2_1":
            return intraclass.two_way(ratings)[0]
        case "alpha_ordinal":
            return family.ordinal_alpha(ratings)
        case "kappa_quadratic":
            weights = family.distance_weights(np.arange(float(ratings.levels)), 2)
            return family.kappa(ratings, weights, family.rater_chance, skewed_limits)
    chance = family.rater_chance if ratings.raters == 2 else family.pooled_chance
    return family.kappa(ratings, np.eye(ratings.levels), chance)
