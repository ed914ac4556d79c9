"""Scoring one case from the grades of any of a panel's raters."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from panelscale.data import Floats
from panelscale.errors import InputError, list_some
from panelscale.families import ordinal
from panelscale.fits.draws import affordable
from panelscale.grades.curves import latent_bounds, normalised
from panelscale.grades.panel import Panel

MOST_PANELS = 2000
# Draws of the raters. The robust model spends them on its ambiguities too.
_DRAWS_FOR_PANELS, _ROBUST_DRAWS, _ROBUST_DRAWS_FOR_PANELS = 250, 250, 40
# Ambiguity is integrated out on an even grid of log s with at most this step.
_AMBIGUITY_STEP = 0.5

# Severity is integrated out over narrow cells, each stood for by its middle.
_EDGES = np.linspace(-6.0, 6.0, 301)
_MIDDLES = (_EDGES[:-1] + _EDGES[1:]) / 2


@dataclass(frozen=True, eq=False)
class Placement:
    """One case's severity with its 95% interval, and its chance of each panel grade."""

    severity: float
    sd: float
    low: float
    high: float
    chances: pd.Series


@dataclass(frozen=True, eq=False)
class LeftOut:
    """A case's first readings by rater, and the raters as calibrated without that case."""

    panel: Panel = field(repr=False)
    given: Mapping[str, str]

    def rescore(self, raters: Iterable[object] | None = None) -> pd.Series:
        """The case's chance of each grade, had only these raters seen it."""
        names = [raters] if isinstance(raters, str) else raters
        chosen = list(self.given if names is None else map(str, names))
        if strangers := [name for name in chosen if name not in self.given]:
            raise InputError(
                f"{list_some(strangers)} did not grade this case. Choose from "
                f"{list_some(self.given, 20)}."
            )
        return place(self.panel, {name: self.given[name] for name in chosen}).chances

    def panels(self, size: int, grade: object = None, most: int = MOST_PANELS) -> pd.DataFrame:
        """The same for every panel of `size` raters; with `grade`, as if each had given it."""
        given = self.given if grade is None else dict.fromkeys(self.panel.raters, grade)
        return rescore_panels(self.panel, given, size, most)


def place(panel: Panel, given: Mapping[Any, object]) -> Placement:
    """Score a case that the raters were not calibrated on, from grades by rater.

    Each draw of the raters gives a posterior for the severity; the result is their average.
    Missing grades are passed over.
    """
    if not isinstance(given, Mapping | pd.Series):
        raise InputError("Give the grades by rater, such as {'A': 3, 'E': 2}.")
    grades = pd.Series(given, dtype=object).dropna()
    if grades.index.map(str).has_duplicates:
        raise InputError("A rater is named twice. Give one grade for each rater.")
    return placer(panel)(grades.to_dict())


def placer(panel: Panel) -> Callable[[Mapping[str, Any]], Placement]:
    """`place` for many cases in turn, which share the likelihood of each rater's grade."""
    panel = panel.thinned(_ROBUST_DRAWS) if panel.robust else panel
    posterior = _posteriors(panel)
    return lambda given: _placement(panel, posterior(given))


def _posteriors(panel: Panel) -> Callable[[Mapping[str, Any]], Floats]:
    """A function from grades by rater to the posterior mass of each (draw, cell)."""
    side = max(3, np.ceil(3.3 * panel.ambiguity_sd.mean() / _AMBIGUITY_STEP)) * panel.robust
    z = np.linspace(-3.3, 3.3, 2 * int(side) + 1) * panel.robust
    clarity, log_prior = (
        np.exp(np.outer(panel.ambiguity_sd, z)),
        -(z[:, None] ** 2 + _MIDDLES**2) / 2,
    )

    # With slips no log likelihood is far below 0, and half the digits are quicker.
    precision = np.float32 if panel.robust else np.float64

    @lru_cache(maxsize=100)
    def evidence(rater: int, grade: int) -> Floats:
        """The log likelihood at each (draw, ambiguity, cell)."""
        slope, threshold = panel.slope[:, [rater]] * clarity, panel.threshold[:, [rater]]
        bounds = latent_bounds(slope, threshold, _MIDDLES)
        return ordinal.log_prob(bounds, grade, panel.slip[:, None, None]).astype(precision)

    def posterior(given: Mapping[str, Any]) -> Floats:
        if not given:
            raise InputError("Give at least one rater's grade, such as {'A': 3}.")
        places = [(panel.index(rater), panel.scale.index(grade)) for rater, grade in given.items()]
        # Raters who are not independent share one vote.
        votes = Counter(panel.witness[rater] for rater, _ in places)
        total = np.tile(log_prior.astype(precision), (len(clarity), 1, 1))
        for rater, grade in places:
            total += evidence(rater, grade) / votes[panel.witness[rater]]
        mass = normalised(total.reshape(len(total), -1)).reshape(total.shape)
        return mass.sum(axis=1, dtype=np.float64)

    return posterior


def _placement(panel: Panel, mass: Floats) -> Placement:
    average = mass.mean(axis=0)
    severity = average @ _MIDDLES
    low, high = np.interp([0.025, 0.975], average.cumsum(), _EDGES[1:])
    chances = pd.Series(
        _chances(mass, panel.cutpoints), pd.Index(panel.scale.labels, name="grade"), name="chance"
    )
    return Placement(severity, np.sqrt(average @ (_MIDDLES - severity) ** 2), low, high, chances)


def rescore_panels(
    panel: Panel, given: Mapping[str, object], size: int, most: int = MOST_PANELS
) -> pd.DataFrame:
    """The chance of each grade from every set of `size` of the raters in `given`.

    Where there are more than `most` such sets, that many are drawn at random, the same each time.
    """
    return panel_rescorer(panel, len(given))(given, size, most)


def panel_rescorer(panel: Panel, raters: int) -> Callable[..., pd.DataFrame]:
    """`rescore_panels` for many calls, of about this many `raters`, which share their work."""
    draws = _ROBUST_DRAWS_FOR_PANELS if panel.robust else _DRAWS_FOR_PANELS
    panel = panel.thinned(min(draws, affordable(max(raters, 1) * len(_MIDDLES))))
    posterior = _posteriors(panel)

    def rescore(given: Mapping[str, object], size: int, most: int) -> pd.DataFrame:
        if not (isinstance(size, int | np.integer) and 1 <= size <= len(given)):
            raise InputError(f"The size of a panel must be from 1 to {len(given)}, not {size}.")
        panels = _subsets(list(given), size, most)
        masses = (posterior({rater: given[rater] for rater in members}) for members in panels)
        return pd.DataFrame(
            [_chances(mass, panel.cutpoints) for mass in masses],
            pd.Index([", ".join(members) for members in panels], name="raters"),
            pd.Index(panel.scale.labels, name="grade"),
        )

    return rescore


def _chances(mass: Floats, cutpoints: Floats) -> Floats:
    """The mean share of each draw's mass that lies between that draw's cut-points."""
    position = np.interp(cutpoints, _EDGES, np.arange(len(_EDGES)))
    cell = np.minimum(position.astype(np.int64), len(_MIDDLES) - 1)
    draw = np.arange(len(mass))[:, None]
    below = mass.cumsum(axis=1)[draw, cell] - mass[draw, cell] * (cell + 1 - position)
    return np.diff(below.mean(axis=0), prepend=0.0, append=1.0).clip(0.0, 1.0)


def _subsets(raters: list[str], size: int, most: int) -> list[tuple[str, ...]]:
    if comb(len(raters), size) <= most:
        return list(combinations(raters, size))
    rng = np.random.default_rng(0)
    chosen: set[tuple[int, ...]] = set()
    while len(chosen) < most:
        chosen.add(tuple(sorted(rng.choice(len(raters), size, replace=False))))
    return [tuple(raters[place] for place in places) for places in sorted(chosen)]
