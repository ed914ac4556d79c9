from dataclasses import replace

import numpy as np
import pytest
from distributed import LocalCluster

from panelscale.comparisons.fit import fit_comparisons
from panelscale.design.plan import workers
from panelscale.design.plan.planning import plan_study
from panelscale.design.plan.search import Target, least_effort
from panelscale.design.plan.trials import Outcome, PairStudy
from panelscale.errors import InputError
from panelscale.grades.fit import fit_grades
from panelscale.simulation import draw_severity, simulate_comparisons, simulate_grades

SHORT = {"chains": 1, "warmup": 150, "draws": 200}


def reached(fit, truth):
    return fit.severity["severity"].corr(truth.severity) ** 2


def test_a_plan_for_pairs_comes_true():
    effort = {"seconds": 9, "raters": 4, "hours": 10, "simulations": 16}
    plan = plan_study(cases=60, reliability=0.85, spread=2.5, **effort)
    assert plan.designs["reliability"][plan.per_case - 1] < 0.85 <= plan.forecast["reliability"]
    assert plan.forecast["judgements"] == 30 * plan.per_case
    assert plan.forecast["hours_each"] == pytest.approx(30 * plan.per_case * 9 / 3600 / 4)
    assert f"{int(10 * 3600 / 9 / (plan.per_case / 2))} cases" in plan.answers["How many cases?"]
    options = {"per_case": plan.per_case, "spread": 2.5, "lapses": 0.03}
    studies = [simulate_comparisons(60, seed=100 + seed, **options) for seed in range(20)]
    mean = np.mean([reached(fit_comparisons(pairs), truth) for pairs, truth in studies])
    assert mean == pytest.approx(plan.forecast["reliability"], abs=0.03)


def test_the_forecast_interval_is_that_of_a_fit():
    forecast = plan_study(cases=60, per_case=10, simulations=20).forecast["interval"]
    studies = [simulate_comparisons(60, 1, 10, lapses=0.03, seed=n)[0] for n in range(20)]
    widths = [fit_comparisons(pairs).severity.eval("high - low").mean() for pairs in studies]
    assert forecast == pytest.approx(np.mean(widths), rel=0.12)


def test_a_large_panel_keeps_its_load_in_the_smaller_simulation():
    options = {"kind": "grades", "per_case": 2, "simulations": 2}
    large, small = (
        plan_study(cases=3000, raters=50, **options),
        plan_study(cases=300, raters=5, **options),
    )
    assert large.forecast["reliability"] == small.forecast["reliability"]


@pytest.mark.filterwarnings("ignore::panelscale.ConvergenceWarning")
@pytest.mark.parametrize("shape", ["normal", "skewed"])
def test_a_pilot_of_grades_forecasts_a_study_by_the_same_raters(shape):
    # The pilot is large and typical, so that the gap is the planner's and not its own luck.
    population = draw_severity(100_000, shape, np.random.default_rng(0))
    typical_cases = np.quantile(population, (np.arange(2000) + 0.5) / 2000)
    pilot, truth = simulate_grades(typical_cases, 4, slope=1.2, seed=1)
    timed = replace(pilot, seconds=np.full(len(pilot), 30.0))
    plan = plan_study(fit_grades(timed, **SHORT), per_case=4)
    assert plan.forecast["hours"] == pytest.approx(100 * 4 * 30 / 3600)
    raters = {"slope": truth.raters["slope"].to_numpy(), "thresholds": truth.threshold}
    grades, truth = simulate_grades(typical_cases, 4, seed=2, **raters)
    assert reached(fit_grades(grades, **SHORT), truth) == pytest.approx(
        plan.forecast["reliability"], abs=0.03
    )


def test_a_pilot_of_grades_leaves_the_shape_open():
    pilot = fit_grades(simulate_grades(40, 4)[0])
    options = {"cases": 20, "per_case": 2, "simulations": 2}
    for shape, words in ((None, ": normal or skewed"), ("bimodal", ": bimodal")):
        assert words in plan_study(pilot, shape=shape, **options).answers["What does it rest on?"]
    with pytest.raises(InputError, match="Leave out --slope"):
        plan_study(pilot, slope=1)


def test_a_pilot_that_says_too_little_is_refused():
    with pytest.raises(InputError, match="too small"):
        plan_study(fit_comparisons(simulate_comparisons(12, 2, 4, spread=0.7)[0]))


def test_a_pilots_slant_gives_a_standardised_skewed_truth():
    sample = PairStudy(slant=-4)._draw(200_000, np.random.default_rng(0))
    assert [sample.mean(), sample.std(), np.mean(sample**3)] == pytest.approx(
        [0, 1, -0.784], abs=0.03
    )


def test_adaptive_pairs_are_forecast_to_do_better():
    options = {"cases": 60, "per_case": 16, "spread": 3.5, "simulations": 4}
    random, adaptive = (plan_study(pairing=p, **options).forecast for p in ("random", "adaptive"))
    assert adaptive["reliability"] > random["reliability"]


@pytest.mark.parametrize(
    ("target", "least"), [(Target(0.9, None), 27), (Target(None, 2), 26), (Target(0.1, 9), 4)]
)
def test_the_search_finds_the_least_effort(target, least):
    def forecast(effort):
        return Outcome(effort / (effort + 2.95), 10.1 / effort**0.5, 1)

    assert least_effort(PairStudy(), target, forecast) == least


def test_a_dask_cluster_gives_the_same_plan():
    options = {"cases": 30, "per_case": 4, "simulations": 3}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        for kind in ("pairs", "grades"):
            done = cluster.scheduler.n_tasks
            there = plan_study(kind=kind, dask=cluster.scheduler_address, **options)
            assert cluster.scheduler.n_tasks > done
            assert there.designs.equals(plan_study(kind=kind, **options).designs)


def test_a_cluster_without_workers_or_gone_is_named(monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 1)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(InputError, match="no workers"):
            plan_study(dask=address)
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        plan_study(dask=address)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reliability": 1}, "No design reaches"),
        ({"interval": -1}, "No design reaches"),
        ({"spread": 0, "cases": 10, "simulations": 2}, "No design reaches.*400 comparisons"),
        ({"kind": "grades", "raters": 2, "reliability": 0.99, "simulations": 2}, "With 2 raters"),
        ({"per_case": 10, "reliability": 0.8}, "not both"),
        ({"kind": "grades", "spread": 2}, "--spread"),
        ({"kind": "grades", "pairing": "adaptive"}, "--pairing"),
        ({"dask": "tpc://"}, "tcp://HOST:PORT"),
        ({"dask": ""}, "tcp://HOST:PORT"),
        ({"cases": 1}, "cases"),
        ({"seconds": float("nan")}, "seconds"),
        ({"pilot": "pairs.csv"}, "A pilot is the result"),
    ],
)
def test_what_cannot_be_planned_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        plan_study(**options)
