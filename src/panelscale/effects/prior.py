"""The regressions on severities and on raters. The second argument of N is the SD.

For case i under condition c, with x_i its visit and the facts that were asked for:

    θ_ic = μ + x_i β + patient + patient at that visit + site + case + case under c
    μ ~ N(0, 1.5),    β ~ N(0, 1)

Each of the last five is normal with an SD of its own. That is HalfNormal(1), or HalfNormal(0.5)
for the two that are interactions. A level that the design cannot tell from the next is left out.

Rater j under condition c has a log slope, a middle and log gaps (`grades.model.rater_rows`). With
z_jc the condition and the facts about the rater, each of these is

    level + z_jc δ + rater + rater under c
    δ ~ N(0, 1), or N(0, 0.3) for a gap;    the SDs are HalfNormal(0.5) and HalfNormal(0.3)

The levels have the pooled prior's. For the middle and the gaps, the last SD is each condition's
own, so that raters can use the scale more alike under one than under another.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array, hstack

from panelscale.data import Indices
from panelscale.effects.columns import Fact
from panelscale.effects.design import Design
from panelscale.grades.model.rater_rows import GAP, SLOPE, prior_of_levels
from panelscale.inference.hierarchy import Nodes, nest

_INTERACTIONS = ("patient at a visit", "case under a condition")
# The SDs whose variances add up to that of severity, about its regression.
OF_SEVERITY = ("patient", "site", "case", *_INTERACTIONS)


@dataclass(frozen=True, eq=False)
class Prior:
    nodes: Nodes
    # The name of each SD that is learned.
    sds: tuple[str, ...]
    # Places among the nodes: of β, of each case and of each showing;
    case_effects: Indices
    cases: Indices
    showings: Indices
    # and, as (row, …), of δ and of each reader.
    reader_effects: Indices
    readers: Indices


class _Nodes:
    """Gathers the nodes' priors, block by block. An SD is a name, or a fixed number."""

    def __init__(self) -> None:
        self.means: list[float] = []
        self.sds: list[str | float] = []
        self.scales: dict[str, float] = {}

    def fixed(self, count: int, mean: float, sd: float) -> Indices:
        return self._add([sd] * count, mean)

    def random(self, names: Sequence[str], scale: float) -> Indices:
        self.scales |= dict.fromkeys(names, scale)
        return self._add(names, 0.0)

    def _add(self, sds: Sequence[str | float], mean: float) -> Indices:
        self.means += [mean] * len(sds)
        self.sds += sds
        return np.arange(len(self.sds) - len(sds), len(self.sds))

    def linked_by(self, links: Sequence[csr_array]) -> Nodes:
        kinds = pd.Index([*dict.fromkeys([*self.scales, *self.sds])], object)
        scales, fixed = np.array([*self.scales.values()]), kinds[len(self.scales) :].to_numpy(float)
        kind = kinds.get_indexer(pd.Index(self.sds, object))
        return Nodes(block_diag(links, "csr"), np.array(self.means), kind, scales, fixed)


def build_prior(design: Design) -> Prior:
    nodes = _Nodes()
    case_links, *of_cases = _of_cases(nodes, design)
    reader_links, *of_readers = _of_readers(nodes, design)
    links = [case_links, *[reader_links] * len(design.grades.scale)]
    return Prior(nodes.linked_by(links), tuple(nodes.scales), *of_cases, *of_readers)


def _of_cases(nodes: _Nodes, design: Design) -> tuple[csr_array, Indices, Indices, Indices]:
    cases, showings = design.cases, np.arange(len(design.case))
    patient, site, occasion = (
        cases.groupby(keys, sort=False, dropna=False, observed=True)
        .ngroup()
        .to_numpy()[design.case]
        for keys in (["patient"], ["patient", "site"], ["patient", "visit"])
    )
    columns = _columns(design.case_facts, len(showings))
    nodes.fixed(1, 0.0, 1.5)
    effects = nodes.fixed(columns.shape[1] - 1, 0.0, 1.0)
    if patient.max() < occasion.max() < design.case.max():
        columns = hstack([columns, csr_array((np.ones(len(showings)), (showings, occasion)))])
        nodes.random([_INTERACTIONS[0]] * (occasion.max() + 1), 0.5)

    levels = {"case": design.case}
    for name, level in ("site", site), ("patient", patient):
        if level.max() < next(iter(levels.values())).max():
            levels = {name: level} | levels
    if design.case.max() < showings.max():
        levels[_INTERACTIONS[1]] = showings
    places = {
        name: nodes.random([name] * (level.max() + 1), 0.5 if name in _INTERACTIONS else 1.0)
        for name, level in levels.items()
    }
    return nest(columns, [*levels.values()]), effects, places["case"], [*places.values()][-1]


def _of_readers(nodes: _Nodes, design: Design) -> tuple[csr_array, Indices, Indices]:
    readers = np.arange(len(design.rater))
    columns = _columns(design.reader_facts, len(readers))
    crossed = len(design.raters) < len(readers)
    effects, leaves = [], []
    for row, (mean, sd) in enumerate(zip(*prior_of_levels(len(design.grades.scale)), strict=True)):
        name = ("log slope", "middle", "log gap")[min(row, GAP)]
        nodes.fixed(1, mean, sd)
        effects.append(nodes.fixed(columns.shape[1] - 1, 0.0, 1.0 if row < GAP else 0.3))
        if crossed:
            nodes.random([name] * len(design.raters), 0.5)
        under = design.condition * (row != SLOPE)
        leaves.append(nodes.random([f"{name} under {c}" for c in under], 0.3 if crossed else 0.5))
    links = nest(columns, [design.rater, readers] if crossed else [readers])
    return links, np.array(effects), np.array(leaves)


def _columns(facts: Sequence[Fact], units: int) -> csr_array:
    return csr_array(np.hstack([np.ones((units, 1)), *(fact.columns for fact in facts)]))
