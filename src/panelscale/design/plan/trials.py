"""What is assumed of a study, and one simulated run of it, from its truth to its fit."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from panelscale.data import Comparisons, Floats
from panelscale.data.timing import SECONDS_A_COMPARISON, SECONDS_A_GRADE
from panelscale.families.choice import Choice
from panelscale.simulation import (
    Shape,
    draw_severity,
    simulate_comparisons,
    simulate_grades,
)
from panelscale.simulation.truth import require

if TYPE_CHECKING:
    from panelscale.grades.panel import Panel

_POPULATION = 20_000
# Comparisons, and the true severities.
Asked = tuple[Comparisons, pd.Series]


class Outcome(NamedTuple):
    """The squared correlation with the truth, the mean width of the 95% intervals, and the share
    of cases put on the right side of the decision line."""

    reliability: float
    interval: float
    right_side: float


@dataclass(frozen=True, eq=False)
class PairStudy:
    """`per_case` is the number of comparisons that a case is in, over all raters."""

    spread: float = 2.0
    lapses: float = 0.03
    shape: Shape = "normal"
    adaptive: bool = False
    seconds: float = SECONDS_A_COMPARISON
    # A pilot's skew-normal slant, which then takes the place of `shape`.
    slant: float | None = None
    # How far the pilot leaves the spread in doubt, as the SD of its logarithm.
    doubt: float = 0.0
    # A pilot's raters call a tie when two cases seem less than this many logits apart.
    ties: float = 0.0

    judgement: ClassVar[str] = "comparison"
    effort: ClassVar[str] = "comparisons a case"
    unit: ClassVar[str] = "logits"
    cases_judged: ClassVar[int] = 2
    least: ClassVar[int] = 4
    usual: ClassVar[int] = 20
    most: ClassVar[int] = 400

    def __post_init__(self) -> None:
        require("spread", self.spread, 0, 20)
        require("lapses", self.lapses, 0, 1)

    def describe(self) -> str:
        shape = self.shape if self.slant is None else "skew-normal"
        return (
            f"{shape} severities with an SD of {self.spread:.2g} logits, "
            f"{'adaptive' if self.adaptive else 'random'} pairs, and {self.lapses:.0%} of answers "
            "given at random" + (", with ties as in the pilot" if self.ties else "")
        )

    def run(self, cases: int, per_case: int, rng: np.random.Generator) -> tuple[Floats, ...]:
        """The true severities, their estimates, and the widths of their intervals."""
        from panelscale.comparisons.fit import ComparisonFit

        total = -(-cases * per_case // 2)
        if self.adaptive:
            pairs, severity = _ask_adaptively(self, cases, total, int(rng.integers(2**63)))
        else:
            pairs, severity = self.ask_at_random(cases, total, rng)
        posterior = ComparisonFit(pairs, "bayes").posterior
        low, high = posterior.interval
        return severity.to_numpy(), posterior.mean, high - low

    def ask_at_random(self, cases: int, total: int, rng: np.random.Generator) -> Asked:
        pairs, truth = simulate_comparisons(
            self.spread * rng.lognormal(0, self.doubt) * self._draw(cases, rng),
            raters=1,
            pairs=total,
            lapses=self.lapses,
            ties=self.ties,
            seed=rng,
        )
        return pairs, truth.severity

    def _draw(self, cases: int, rng: np.random.Generator) -> Floats:
        if self.slant is None:
            return draw_severity(cases, self.shape, rng)
        lean = self.slant / np.hypot(1, self.slant)
        folded, plain = np.abs(rng.standard_normal(cases)), rng.standard_normal(cases)
        skewed = lean * (folded - np.sqrt(2 / np.pi)) + np.sqrt(1 - lean**2) * plain
        return skewed / np.sqrt(1 - 2 * lean**2 / np.pi)

    def ask_more(
        self, pairs: Comparisons, severity: pd.Series, count: int, rng: np.random.Generator
    ) -> Comparisons:
        from panelscale.design.adaptive import next_pairs

        batch = next_pairs(pairs.cases, pairs, count, int(rng.integers(2**31)))
        lead = severity[batch["left"]].to_numpy() - severity[batch["right"]].to_numpy()
        names = np.array(pairs.cases, object)
        return Comparisons.build(
            pairs.question,
            np.append(names[pairs.left], batch["left"]),
            np.append(names[pairs.right], batch["right"]),
            np.append(pairs.score, Choice(self.lapses, self.ties).simulate(lead, rng)),
            adaptive=np.append(pairs.adaptive, batch["pairing"] == "adaptive"),
            uncompared=pairs.cases,
        )


@lru_cache(1024)
def _ask_adaptively(study: PairStudy, cases: int, total: int, seed: int) -> Asked:
    """Remembered, since a longer study begins as a shorter one does, and a plan tries several."""
    if total <= cases:
        return study.ask_at_random(cases, total, np.random.default_rng(seed))
    # Batches grow with the study, as each answer then changes the choice less.
    before = cases
    while (after := before + max(cases // 2, before // 4)) < total:
        before = after
    pairs, severity = _ask_adaptively(study, cases, before, seed)
    rng = np.random.default_rng([seed, before])
    return study.ask_more(pairs, severity, total - before, rng), severity


@dataclass(frozen=True, eq=False)
class GradeStudy:
    """`per_case` is the number of raters who grade a case, out of `raters` if that is given."""

    grades: int = 4
    slope: float = 2.0
    # σ_s and λ, about as on real panels.
    ambiguity: float = 0.3
    slips: float = 0.01
    # None for normal or skewed at random: grades cannot show how far the outermost cases reach.
    shape: Shape | None = "normal"
    seconds: float = SECONDS_A_GRADE
    raters: int | None = None
    # A pilot's raters, from whom the study's are then drawn.
    panel: "Panel | None" = None

    judgement: ClassVar[str] = "grade"
    effort: ClassVar[str] = "raters a case"
    unit: ClassVar[str] = "standard deviations"
    cases_judged: ClassVar[int] = 1
    least: ClassVar[int] = 2
    usual: ClassVar[int] = 4

    def __post_init__(self) -> None:
        require("slope", self.slope, 0, 20)
        require("grades", self.grades, 2, 101)

    @property
    def most(self) -> int:
        return min(self.raters or 40, 40)

    def describe(self) -> str:
        raters = (
            "like the pilot's"
            if self.panel
            else f"with slopes around {self.slope:.2g}, who slip in {self.slips:.0%} of grades "
            "and find some cases harder than others"
        )
        shape = self.shape or "normal or skewed"
        return f"{shape} severities, a scale of {self.grades} grades, and raters {raters}"

    def run(self, cases: int, per_case: int, rng: np.random.Generator) -> tuple[Floats, ...]:
        from panelscale.grades.posterior import sample_grades

        shape: Shape = self.shape or ("normal" if rng.random() < 0.5 else "skewed")
        raters = self.raters or per_case
        severity = draw_severity(cases, shape, rng)
        slope: Floats | float = self.slope
        thresholds, ambiguity, slips = None, self.ambiguity, self.slips
        if self.panel:
            draw = rng.integers(len(self.panel.slope))
            chosen = np.resize(rng.permutation(len(self.panel.raters)), raters)
            slope, thresholds = self.panel.slope[draw, chosen], self.panel.threshold[draw, chosen]
            ambiguity, slips = self.panel.ambiguity_sd[draw], self.panel.slip[draw]
            if shape != "normal":
                slope, thresholds = _reshaped(slope, thresholds, shape, rng)
        grades, truth = simulate_grades(
            severity,
            raters,
            self.grades,
            slope=slope,
            thresholds=thresholds,
            ambiguity=ambiguity,
            lapses=slips,
            per_case=per_case,
            seed=rng,
        )
        # One short chain will do: its error averages out over cases and simulations.
        seed = int(rng.integers(2**31))
        draws = sample_grades(grades, chains=1, warmup=150, draws=200, seed=seed)[0]["severity"][0]
        low, high = np.quantile(draws, [0.025, 0.975], axis=0, method="median_unbiased")
        return truth.severity.to_numpy(), draws.mean(axis=0), high - low


def _reshaped(
    slope: Floats, thresholds: Floats, shape: Shape, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Raters who were calibrated on normal severities, on a scale where those have this shape:
    they give each grade as often, and agree about as well."""
    population = draw_severity(_POPULATION, shape, rng)
    z = thresholds / np.sqrt(1 + slope[:, None] ** -2)
    stretch = [np.diff(np.quantile(population, ndtr([own - 0.5, own + 0.5])), axis=0) for own in z]
    slope = slope / np.average(np.vstack(stretch), 1, np.exp(-(z**2) / 2) + 1e-9)
    seen = population + rng.standard_normal(_POPULATION) / slope[:, None]
    return slope, np.array(list(map(np.quantile, seen, ndtr(z))))


Study = PairStudy | GradeStudy


def run_trial(study: Study, cases: int, per_case: int, above: float, seed: list[int]) -> Outcome:
    """The decision line has the share `above` of the cases over it, in truth and in the fit."""
    truth, estimate, widths = study.run(cases, per_case, np.random.default_rng(seed))
    varies = np.ptp(truth) > 0 and np.ptp(estimate) > 0
    correlation = np.corrcoef(truth, estimate)[0, 1] if varies else 0.0
    over = [values > np.quantile(values, 1 - above) for values in (truth, estimate)]
    return Outcome(max(correlation, 0.0) ** 2, widths.mean(), np.mean(over[0] == over[1]))
