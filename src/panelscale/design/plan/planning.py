"""`plan_study`: from assumptions or a pilot to a design and its forecast."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data.timing import typical_seconds
from panelscale.design.plan.result import Plan
from panelscale.design.plan.search import Target, least_effort
from panelscale.design.plan.trials import GradeStudy, Outcome, PairStudy, Study, run_trial
from panelscale.design.plan.workers import workers
from panelscale.errors import InputError, list_some
from panelscale.fits.interface import SeverityFit
from panelscale.grades.graded import GradedDraws
from panelscale.progress import track
from panelscale.simulation import Shape
from panelscale.simulation.truth import require

# Precision depends on the effort for each case and hardly on their number, so larger studies are
# simulated at this size.
MOST_SIMULATED = 300
_JUDGEMENTS_SIMULATED = 10_000
_MOST_DOUBT = 0.3
_LEAST_RATERS, _HOURS_EACH = 3, 2.0


def plan_study(
    pilot: SeverityFit | None = None,
    *,
    kind: str | None = None,
    cases: int = 100,
    reliability: float | None = None,
    interval: float | None = None,
    per_case: int | None = None,
    raters: int | None = None,
    hours: float | None = None,
    above: float = 0.5,
    pairing: str = "random",
    spread: float | None = None,
    lapses: float | None = None,
    grades: int | None = None,
    slope: float | None = None,
    shape: Shape | None = None,
    seconds: float | None = None,
    simulations: int | None = None,
    dask: str | None = None,
    seed: int = 0,
) -> Plan:
    """Find the least effort that gives a `reliability` (0.9 by default) or `interval` width, or
    forecast what `per_case` gives.

    `pilot` is the result of `fit_comparisons` or `fit_grades`, and replaces the assumptions. The
    other arguments are the options of `panelscale plan`.
    """
    assumed = {"spread": spread, "lapses": lapses, "grades": grades, "slope": slope, "shape": shape}
    study = _study(pilot, kind, {name: v for name, v in assumed.items() if v is not None})
    study = _staff(study if seconds is None else replace(study, seconds=seconds), pairing, raters)
    target = _target(reliability, interval, per_case)
    if simulations is None:  # small studies vary more, and cost less to simulate
        simulations = int(np.clip(3000 / max(cases, 1), 20, 100))
    for name, value, low, high in (
        ("cases", cases, 5, 10**7),
        ("seconds", study.seconds, 0.1, 86_400),
        ("above", above, 0.01, 0.99),
        ("simulations", simulations, 2, 100_000),
        ("seed", seed, 0, np.inf),
        ("hours", 1 if hours is None else hours, 0.01, np.inf),
        ("per_case", study.least if per_case is None else per_case, 2, study.most),
    ):
        require(name, value, low, high)

    trials: dict[int, pd.DataFrame] = {}
    with workers(dask) as parallel:

        @cache
        def forecast(effort: int) -> Outcome:
            trials[effort] = _simulate(parallel, study, cases, effort, above, simulations, seed)
            return Outcome(*trials[effort].mean())

        chosen = least_effort(study, target, forecast) if target else int(per_case or 0)
        for effort in (chosen // 2, chosen, math.ceil(1.5 * chosen)):
            forecast(min(max(effort, 2), study.most))

    designs = _designs(study, cases, raters, trials)
    notes = () if pilot is None else tuple(pilot.notes)
    return Plan(
        study, cases, chosen, designs, target, above, hours, simulations, pilot is not None, notes
    )


def _simulate(
    parallel: Parallel, study: Study, cases: int, effort: int, above: float, count: int, seed: int
) -> pd.DataFrame:
    """The outcomes of `count` studies of one design."""
    size = min(cases, MOST_SIMULATED, max(100, _JUDGEMENTS_SIMULATED // effort))
    if isinstance(study, GradeStudy) and study.raters:
        # Each rater keeps their number of cases, on which their calibration depends.
        study = replace(study, raters=max(effort, round(study.raters * size / cases)))
    # Every effort meets the same simulated cases, so that the curve is smooth.
    jobs = (delayed(run_trial)(study, size, effort, above, [seed, n]) for n in range(count))
    results = []
    with track(f"Simulating {effort} {study.effort}", count) as advance:
        for outcome in parallel(jobs):
            results.append(outcome)
            advance(1)
    return pd.DataFrame(results)


def _study(pilot: SeverityFit | None, kind: str | None, assumed: dict[str, Any]) -> Study:
    if pilot is not None:
        study = _from_pilot(pilot)
        if isinstance(study, GradeStudy) and "shape" in assumed:
            study = replace(study, shape=assumed.pop("shape"))
        if assumed or kind not in (None, "pairs" if isinstance(study, PairStudy) else "grades"):
            given = list_some(f"--{name}" for name in assumed) or "--kind"
            raise InputError(f"Leave out {given}: the pilot takes the place of assumptions.")
        return study
    kind = kind or ("grades" if {"grades", "slope"} & assumed.keys() else "pairs")
    kinds: dict[str, type[Study]] = {"pairs": PairStudy, "grades": GradeStudy}
    if kind not in kinds:
        raise InputError(f"--kind is '{kind}', but must be pairs or grades.")
    if foreign := [f"--{name}" for name in assumed if not hasattr(kinds[kind], name)]:
        raise InputError(f"Leave out {list_some(foreign)}: it does not apply to {kind}.")
    return kinds[kind](**assumed)


def _from_pilot(pilot: SeverityFit) -> Study:
    study: Study
    if isinstance(pilot, ComparisonFit) and pilot.method == "bayes":
        study = PairStudy(pilot.spread, pilot.lapse, slant=pilot.slant, doubt=_doubt(pilot))
        study = replace(study, ties=float(pilot.posterior.choice.threshold))
        times = pilot.comparisons.seconds
    elif isinstance(pilot, GradedDraws):
        study = GradeStudy(
            len(pilot.panel.scale), shape=None, panel=pilot.panel.independent().thinned(100)
        )
        times = pilot.grades.seconds
    else:
        raise InputError("A pilot is the result of fit_grades, or of fit_comparisons by 'bayes'.")
    return replace(study, seconds=typical_seconds(times) or study.seconds)


def _doubt(pilot: ComparisonFit) -> float:
    """The pilot's cases are a sample, and the stretch of their estimates is itself uncertain."""
    mean, drift = pilot.posterior.mean, pilot.posterior.drift
    stretch = np.linalg.norm(mean @ drift) / np.sum(mean**2 + pilot.posterior.own_variance)
    doubt = float(np.sqrt(stretch**2 + 0.5 / len(mean)))
    if doubt > _MOST_DOUBT:  # the forecast would follow the prior, which is too hopeful
        raise InputError(
            f"The pilot is too small to plan from: it leaves the spread of its cases {doubt:.0%} "
            "uncertain. About 30 cases with 20 comparisons each would do. "
            "Or leave it out, and assume a --spread."
        )
    return doubt


def _staff(study: Study, pairing: str, raters: int | None) -> Study:
    if raters is not None:
        require("raters", raters, 1 if isinstance(study, PairStudy) else 2, 10_000)
    if isinstance(study, PairStudy) and pairing in ("random", "adaptive"):
        return replace(study, adaptive=pairing == "adaptive")
    if isinstance(study, GradeStudy) and pairing == "random":
        return replace(study, raters=raters)
    raise InputError(f"--pairing is '{pairing}', but must be random or, for pairs, adaptive.")


def _target(
    reliability: float | None, interval: float | None, per_case: int | None
) -> Target | None:
    if reliability is None and interval is None:
        return Target(0.9, None) if per_case is None else None
    if per_case is not None:
        raise InputError("Give a target (--reliability, --interval) or --per-case, not both.")
    if reliability is not None and not 0 < reliability < 1:
        raise InputError(
            f"No design reaches a reliability of {reliability:g}: it must be over 0 and under 1."
        )
    if interval is not None and not 0 < interval < np.inf:
        raise InputError(f"No design reaches an interval of {interval:g}: it must be over 0.")
    return Target(reliability, interval)


def _designs(
    study: Study, cases: int, raters: int | None, trials: dict[int, pd.DataFrame]
) -> pd.DataFrame:
    rows = {}
    for per_case, outcomes in sorted(trials.items()):
        judgements = -(-cases * per_case // study.cases_judged)
        hours = judgements * study.seconds / 3600
        panel = raters or per_case
        if isinstance(study, PairStudy):
            panel = _pair_raters(cases, per_case, hours, raters)
        low, high = outcomes["reliability"].quantile([0.1, 0.9])
        rows[per_case] = {
            "judgements": judgements,
            "raters": panel,
            "hours": hours,
            "hours_each": hours / panel,
            **outcomes.mean(),
            "reliability_low": low,
            "reliability_high": high,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("per_case")


def _pair_raters(cases: int, per_case: int, hours: float, given: int | None) -> int:
    """Raters do whole rounds, and none gets a pair twice."""
    fewest = math.ceil(per_case / (cases - 1))
    if given:
        return max(given, fewest)
    least = min(max(fewest, _LEAST_RATERS, math.ceil(hours / _HOURS_EACH)), per_case)
    # Of a few sizes of panel, the one whose whole rounds overshoot the least.
    return min(range(least, math.ceil(1.5 * least) + 1), key=lambda raters: -per_case % raters)
