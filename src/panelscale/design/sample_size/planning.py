"""`plan_sample_size`: from an expected kappa, ICC or AUC to the cases and raters needed."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from panelscale.design.plan.search import least
from panelscale.design.plan.workers import workers
from panelscale.design.sample_size.goal import Goal, Power, Precision
from panelscale.design.sample_size.readers import Readers, run_trials
from panelscale.design.sample_size.result import SampleSize
from panelscale.errors import InputError, list_some
from panelscale.progress import track
from panelscale.simulation.truth import require

LEAST_CASES, MOST_CASES, MOST_RATERS = 10, 2000, 40
# The panels that are tried unless one is given.
_PANELS = {"interval": (2, 3, 5, 8), "power": (4, 6, 10)}
# A number of cases will do if it is not more than a twentieth too many.
_NEAR = 0.95
# After each of the first stages, a design that is so many errors from the goal needs no more.
_STAGES, _CLEAR, _BATCH = (50, 200), 3, 50


def plan_sample_size(
    *,
    kappa: float | None = None,
    icc: float | None = None,
    auc: float | None = None,
    interval: float | None = None,
    difference: float | None = None,
    margin: float | None = None,
    power: float | None = None,
    cases: int | None = None,
    raters: int | None = None,
    between: str | None = None,
    grades: int | None = None,
    weighted: bool = False,
    prevalence: float | None = None,
    disparity: float = 0.3,
    variation: float = 0.1,
    correlation: float = 0.7,
    simulations: int | None = None,
    dask: str | None = None,
    seed: int = 0,
) -> SampleSize:
    """The cases and raters for an expected `kappa`, `icc` or `auc` to have an `interval` of some
    width (0.2 by default), or for the `power` (0.8) to find that it changes by a `difference`.

    Given both `cases` and `raters`, it forecasts what they give. The arguments are the options of
    `panelscale plan`.
    """
    goal = _goal(interval, difference, margin, power, between)
    assumed = {"disparity": disparity, "variation": variation, "correlation": correlation}
    expected = {"kappa": kappa, "icc": icc, "auc": auc}
    readers = _readers(expected, goal, between, grades, weighted, prevalence, assumed)
    simulations = goal.simulations if simulations is None else simulations
    require("simulations", simulations, 2, 100_000)
    require("seed", seed, 0)
    require("cases", LEAST_CASES if cases is None else cases, LEAST_CASES, 5 * MOST_CASES)
    require("raters", 2 if raters is None else raters, 2, 5 * MOST_RATERS)

    with workers(dask) as parallel:
        trials = _Trials(readers, goal, parallel, simulations, seed)
        enough = [(cases, raters)] if cases and raters else trials.search(cases, raters)
        chosen = min(enough, key=lambda design: design[0] * design[1])
        trials.forecast(*chosen, in_full=True)
        for more in (2 / 3, 3 / 2):
            size = round(chosen[0] * more)
            if not any(n == chosen[1] and (c - size) * (more - 1) >= 0 for c, n in trials.outcomes):
                trials.forecast(max(size, LEAST_CASES), chosen[1])
    aimed = not (cases and raters)
    return SampleSize(readers, goal, *chosen, trials.table(enough if aimed else []), aimed)


class _Trials:
    """The outcomes of the simulated studies of each design, by its cases and raters."""

    def __init__(
        self, readers: Readers, goal: Goal, parallel: Parallel, count: int, seed: int
    ) -> None:
        self.goal, self.parallel = goal, parallel
        self.run = partial(delayed(run_trials), readers, readers.strengths())
        self.seeds = [[seed, number] for number in range(count)]
        self.sides = 2 if isinstance(goal, Power) else 1
        self.outcomes: dict[tuple[int, int], list[float]] = {}

    def forecast(self, cases: int, raters: int, in_full: bool = False) -> float:
        done = self.outcomes.setdefault((cases, raters), [])
        for end in (*_STAGES, len(self.seeds)):
            seeds = self.seeds[len(done) : end]
            jobs = (
                self.run(cases, raters, seeds[n : n + _BATCH]) for n in range(0, len(seeds), _BATCH)
            )
            with track(f"Simulating {cases:,} cases and {raters} raters", len(seeds)) as advance:
                for limits in self.parallel(jobs):
                    done += self.goal.outcomes(limits).tolist()
                    advance(len(limits))
            clear = abs(np.mean(done) - self.goal.wanted) > _CLEAR * np.std(done) / np.sqrt(
                len(done)
            )
            if clear and not (in_full or _NEAR < self.goal.shortfall(float(np.mean(done))) <= 1):
                break
        return float(np.mean(done))

    def search(self, cases: int | None, raters: int | None) -> list[tuple[int, int]]:
        """The fewest raters for these cases; or for each panel, the fewest cases."""

        def shortfall(cases: int, raters: int) -> float:
            return self.goal.shortfall(self.forecast(cases, raters))

        panels, found = _PANELS[self.goal.name], []
        if cases:
            # A difference that should hold for other raters needs three.
            fewest = least(partial(shortfall, cases), 1 + self.sides, panels[1], MOST_RATERS)
            found += [(cases, fewest)] if fewest else []
        for panel in () if cases else [raters] if raters else reversed(panels):
            start = found[-1][0] if found else 60
            fewest = least(partial(shortfall, raters=panel), LEAST_CASES, start, MOST_CASES, _NEAR)
            if not fewest:  # nor will a smaller panel do
                break
            found.append((fewest, panel))
        if not found and not (cases or raters):
            return self.search(None, MOST_RATERS // 2)
        if not found:
            most = cases or MOST_CASES, raters or MOST_RATERS
            raise InputError(
                f"No design reaches {self.goal}. With {most[0]:,} cases and {most[1]} raters, the "
                f"{self.goal.name} is {self.forecast(*most):.2g}. Ask for less, or plan for more "
                f"{'cases' if cases else 'raters'}."
            )
        return found

    def table(self, enough: list[tuple[int, int]]) -> pd.DataFrame:
        rows = [
            (
                raters,
                cases,
                cases * raters * self.sides,
                np.mean(own),
                pd.Series(own).sem(),
                len(own),
                (cases, raters) in enough,
            )
            for (cases, raters), own in self.outcomes.items()
        ]
        columns = ["raters", "cases", "readings", self.goal.name, "se", "simulations", "least"]
        return pd.DataFrame(rows, columns=columns).set_index(["raters", "cases"]).sort_index()


def _goal(
    interval: float | None,
    difference: float | None,
    margin: float | None,
    power: float | None,
    between: str | None,
) -> Goal:
    if difference is None and margin is None:
        if power is not None or between is not None:
            raise InputError("--power and --between need a --difference to find, or a --margin.")
        require("interval", 0.2 if interval is None else interval, 0.01, 0.9)
        return Precision(interval or 0.2)
    if interval is not None:
        raise InputError("Give --interval for precision or --difference for power, not both.")
    require("power", 0.8 if power is None else power, 0.5, 0.99)
    require("margin", 0.1 if margin is None else margin, 0.001, 0.5)
    gain = difference or 0.0
    if gain == 0 if margin is None else gain <= -margin:
        raise InputError(
            "No design can show that. Give a --difference other than 0, or a --margin that is "
            "larger than the loss that you expect."
        )
    return Power(power or 0.8, gain, margin)


def _readers(
    expected: dict[str, float | None],
    goal: Goal,
    between: str | None,
    grades: int | None,
    weighted: bool,
    prevalence: float | None,
    assumed: dict[str, float],
) -> Readers:
    given = {name: value for name, value in expected.items() if value is not None}
    if len(given) != 1:
        raise InputError("Give the value that you expect as one of --kappa, --icc and --auc.")
    measure: Any
    ((measure, value),) = given.items()
    values = (value, round(value + goal.difference, 10)) if isinstance(goal, Power) else (value,)
    for name, own in zip((measure, f"{measure} + difference"), values, strict=False):
        require(name, own, 0.5 if measure == "auc" else 0.01, 0.99)
    if between not in (None, "conditions", "groups"):
        raise InputError(f"--between is '{between}', but must be conditions or groups.")
    levels = (5 if measure == "auc" else 4 if weighted else 2) if grades is None else grades
    foreign = {
        "--grades": measure == "icc" and grades is not None,
        "--weighted": weighted and (measure != "kappa" or levels < 3),
        "--prevalence": prevalence is not None
        and measure != "auc"
        and (measure == "icc" or levels > 2),
    }
    if any(foreign.values()):
        unused = list_some(name for name in foreign if foreign[name])
        raise InputError(f"Leave out {unused}: it does not apply to this measure and scale.")
    share = 0.5 if prevalence is None else prevalence
    require("grades", levels, 2, 101)
    require("prevalence", share, 0.01, 0.99)
    for name, own in assumed.items():
        require(name, own, 0, 1)
    return Readers(measure, values, levels, share, weighted, between or "conditions", **assumed)
