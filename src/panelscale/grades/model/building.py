"""From grades to the terms of their model, and from its outputs to named draws."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from panelscale.data import Flags, Floats, Grades, Indices
from panelscale.data.readings import cell_of, count_votes
from panelscale.errors import InputError
from panelscale.families import ordinal
from panelscale.grades.caseloads import Directions, no_directions, weak_directions
from panelscale.grades.model import (
    frame,
    impressions,
    paper_prior,
    pooled_prior,
    predictor,
    quadrature,
    severity_prior,
    slips,
)
from panelscale.grades.model.density import AMBIGUITY_SCALE, KERNELS, Terms
from panelscale.inference import effects
from panelscale.inference.model import Kernels, Model
from panelscale.inference.parameters import Blocks

# Up to this many raters, cases are integrated out if that many share a pattern on average.
SMALL_PANEL, _CASES_A_PATTERN = 4, 4
# So few cases are quicker to sample than to integrate.
_HANDFUL = 12
_LEAST_STEADY = 20


@dataclass(frozen=True)
class Form:
    """Which model is fitted. The paper's prior comes with the plain model."""

    model: str = "robust"
    prior: str = "pooled"

    @classmethod
    def of(cls, model: str | None, prior: str) -> Self:
        if prior not in ("pooled", "paper"):
            raise InputError(f"The prior must be 'pooled' or 'paper', not {prior!r}.")
        if model not in ("robust", "plain", None):
            raise InputError(f"The model must be 'robust' or 'plain', not {model!r}.")
        return cls("plain" if prior == "paper" else model or "robust", prior)

    @property
    def robust(self) -> bool:
        return self.model == "robust"


@dataclass(frozen=True, eq=False)
class GradeModel:
    terms: Terms
    blocks: Blocks
    # By rater: their place among those who have a ρ, or −1.
    repeater: Indices
    # By rater: their readings never differ, so only one of each case is fitted, and ρ is 1.
    steady: Flags

    def for_sampler(self, kernels: Kernels = KERNELS, terms: Any = None, cost: int = 0) -> Model:
        """A larger model gives its `kernels` and `terms`, and the `cost` that it adds."""
        own, size = self.terms, len(self.blocks.start)
        columns, rows = own.inputs.raters + (own.pooled is not None), own.inputs.levels
        cost += len(own.predictor.case) + columns * rows * rows
        if own.patterns is not None:
            cost += 400 * columns * rows + 10 * own.patterns.kinds.size
            columns, rows = 1, size - own.ambiguity.z.stop
        return self.blocks.model(kernels, own if terms is None else terms, cost, columns, rows)

    def name(self, outputs: Floats) -> dict[str, Floats]:
        draws = self.blocks.name(outputs)
        for name in draws.keys() & {"log_slope", "log_ambiguity"}:
            draws[name.removeprefix("log_")] = np.exp(draws[name], out=draws.pop(name))
        if "rater_correlation" in draws or self.steady.any():
            fitted = draws.get("rater_correlation", draws["slope"]) * (self.repeater >= 0)
            draws["rater_correlation"] = np.where(self.steady, 1.0, fitted)
        return draws


def build_model(
    grades: Grades,
    form: Form,
    witness: Indices | None = None,
    weak: Directions | None = None,
    blocks: Blocks | None = None,
    rough: tuple[Floats, Floats] | None = None,
) -> GradeModel:
    """Raters with one `witness` count as one rater. A larger model brings its own `blocks`, and
    `rough` severities with their precisions, and its design's `weak` directions."""
    if weak is None:
        weak = (
            weak_directions(grades) if form.prior == "pooled" else no_directions(len(grades.cases))
        )
    witness = np.arange(len(grades.raters)) if witness is None else witness
    witnesses, witness = np.unique(witness, return_inverse=True)
    names = tuple(grades.raters[j] for j in witnesses)
    merged = replace(grades, raters=names, rater=witness[grades.rater])
    own_rho = form.robust or len(witnesses) < len(grades.raters)
    steady, needed = find_steady(merged, own_rho)
    merged = merged.select(needed)
    cell, cases, raters = cell_of(merged), len(grades.cases), len(witnesses)
    shared, levels = np.bincount(cell)[cell] > 1, len(grades.scale)

    table = np.full((cases, raters if raters <= SMALL_PANEL else 0), -1)
    integrated = np.zeros(cases, bool)
    if table.size and form.prior == "pooled" and blocks is None and not len(weak.weights):
        table[merged.case, merged.rater] = merged.grade
        integrated = _worth_integrating(table, merged.case[shared])
    # The sampled cases come first, and the readings that share an impression come last.
    place, sampled = np.argsort(integrated, kind="stable").argsort(), int((~integrated).sum())
    order = np.lexsort((merged.grade, merged.rater, shared))
    order = order[~integrated[merged.case[order]]]
    last = order[shared[order]]

    blocks = blocks or Blocks()
    severity, precision = (values[~integrated] for values in rough or rough_severities(merged))
    within = frame.build(blocks, severity, precision, sampled == cases)
    caseloads = severity_prior.build(blocks, weak._replace(vectors=weak.vectors[:, ~integrated]))
    repeats = impressions.build(
        blocks, len(order) - len(last), cell[last], merged.rater[last], own_rho
    )
    information = 0.25 * (precision - 1)
    ambiguity = effects.build(blocks, information, AMBIGUITY_SCALE, form.robust, cases - sampled)
    slipping = slips.build(blocks, form.robust)
    thresholds = rough_thresholds(grades)
    pooled = pooled_prior.build(blocks, merged, thresholds) if form.prior == "pooled" else None
    paper = None if pooled else paper_prior.build(blocks, merged, thresholds)
    of_raters = blocks.values(raters), blocks.values(raters * (levels - 1))
    inputs = predictor.Inputs(blocks.values(cases), ambiguity.x, *of_raters, raters, levels)

    blocks.keep("severity", inputs.severity, place)
    blocks.keep("log_slope", inputs.log_slope, witness)
    blocks.keep("threshold", inputs.threshold, witness[:, None] + raters * np.arange(levels - 1))
    if form.robust:
        blocks.keep("log_ambiguity", ambiguity.x, place)
        blocks.keep("ambiguity_sd", ambiguity.sd, 0)
    repeaters = np.isin(np.arange(raters), merged.rater[last])
    repeater = np.where(repeaters, repeaters.cumsum() - 1, -1)[witness]
    if len(last):
        blocks.keep("rater_correlation", repeats.correlation, repeater)
    if len(last) and grades.reading[needed].max() > 1:
        blocks.keep("repeat_correlation", repeats.typical, 0)

    in_runs = replace(
        merged,
        cases=grades.cases[:sampled],
        case=place[merged.case[order]],
        rater=merged.rater[order],
        grade=merged.grade[order],
    )
    terms = Terms(
        blocks.store(),
        inputs,
        within,
        caseloads,
        ambiguity,
        repeats,
        slipping,
        pooled,
        paper,
        predictor.build(in_runs, form.robust),
        ordinal.new_readings(len(order)),
        quadrature.build(table[integrated], levels, sampled) if sampled < cases else None,
    )
    return GradeModel(terms, blocks, repeater, steady[witness])


def find_steady(grades: Grades, wanted: bool) -> tuple[Flags, Flags]:
    """The raters whose many repeats never differ, such as a program or a copied column; and the
    grades that say something new. Their ρ is 1, where a sampler could only crawl."""
    cell = cell_of(grades)
    first = np.unique(cell, return_index=True)[1][cell]
    again, raters = first != np.arange(len(grades)), len(grades.raters)
    changed = np.bincount(grades.rater, grades.grade != grades.grade[first], raters)
    steady = (np.bincount(grades.rater, again, raters) >= _LEAST_STEADY) & (changed == 0) & wanted
    return steady, ~(again & steady[grades.rater])


def _worth_integrating(table: Indices, repeated: Indices) -> Flags:
    """The cases without repeats, if they are most of the cases and few patterns serve them."""
    single = ~np.isin(np.arange(len(table)), repeated)
    patterns = len(np.unique(table[single], axis=0))
    few = table.shape[1] == 2 or _CASES_A_PATTERN * patterns <= single.sum()
    return single & (few and single.mean() > 0.5 and single.sum() > _HANDFUL)


def _grade_shares(grades: Grades) -> Floats:
    """How often each grade is given, kept away from 0."""
    counts = np.bincount(grades.grade, minlength=len(grades.scale)) + 0.5
    return counts / counts.sum()


def rough_thresholds(grades: Grades) -> Floats:
    return 1.2 * ndtri(np.cumsum(_grade_shares(grades))[:-1])


def rough_severities(grades: Grades) -> tuple[Floats, Floats]:
    """Severities and their precisions, from counts alone."""
    counts, shares = count_votes(grades), _grade_shares(grades)
    severities = counts @ ndtri(np.cumsum(shares) - shares / 2) / (counts.sum(axis=1) + 0.3)
    # Grades that are all at one end of the scale do not pin a case down.
    return severities, 1 + 1.5 * (counts.sum(axis=1) - np.maximum(counts[:, 0], counts[:, -1]))
