import json

import numpy as np
import pytest
from distributed import LocalCluster

import panelscale as ps
from panelscale.cli.app import main
from panelscale.design.sample_size.readers import Readers, run_trials
from tests.readers import record, study

ALIKE = {"disparity": 0, "variation": 0}


@pytest.mark.parametrize(
    ("options", "one_case"),
    [
        ({"kappa": 0.6, "raters": 2}, 1 - 0.6**2),
        ({"icc": 0.8, "raters": 3}, 2 * (0.2 * (1 + 2 * 0.8)) ** 2 / (3 * 2)),  # Bonett (2002)
    ],
)
def test_an_interval_is_as_wide_as_the_large_sample_formula_says(options, one_case):
    plan = ps.plan_sample_size(interval=0.12, **options, **ALIKE)
    width, error = plan.forecast[["interval", "se"]]
    assert 0.97 * 0.12 < width <= 0.12
    # The formulas are right to within terms of the order of one over the cases.
    slack = 3 * error + 3 * width / plan.cases
    assert width == pytest.approx(2 * 1.96 * np.sqrt(one_case / plan.cases), abs=slack)


@pytest.mark.parametrize("between", ["conditions", "groups"])
@pytest.mark.parametrize(
    ("measure", "grades", "weighted"),
    [("kappa", 2, False), ("kappa", 4, True), ("icc", 0, False), ("auc", 5, False)],
)
def test_a_run_has_the_expected_values_and_the_interval_of_the_real_analysis(
    measure, grades, weighted, between
):
    readers = Readers(measure, (0.6, 0.75), grades, 0.3, weighted, between, 0.3, 0.1, 0.7)
    strengths = readers.strengths()
    sides, positive = readers.draw(strengths, 30, 4, np.random.default_rng([7]))
    if between == "groups":
        data = study(record(np.hstack(sides), levels=grades), groups="aaaabbbb", truth=1 * positive)
    else:
        data = study(*map(record, sides, ["q (a)", "q (b)"], [grades] * 2), truth=1 * positive)
    real = (ps.measure_accuracy if measure == "auc" else ps.compare_agreement)(data).differences
    row = real.set_index("measure").loc[readers.coefficient(4)]
    assert run_trials(readers, strengths, 30, 4, [[7]])[0] == pytest.approx([-row.high, -row.low])

    gains = run_trials(readers, strengths, 150, 8, [[n] for n in range(25)]).mean(axis=1)
    assert gains.mean() == pytest.approx(0.15, abs=3.5 * gains.std() / 5)


def test_the_power_holds_in_fresh_studies():
    options = {"auc": 0.75, "difference": 0.12, "raters": 5, "simulations": 200}
    plan = ps.plan_sample_size(**options)
    fresh = ps.plan_sample_size(**options, cases=plan.cases, seed=1).forecast
    assert fresh["power"] == pytest.approx(0.8, abs=3 * np.sqrt(2) * fresh["se"])
    assert "For 80% power to find a difference of 0.12" in str(plan)


def test_the_raters_are_found_for_given_cases():
    plan = ps.plan_sample_size(kappa=0.5, cases=100, interval=0.22, simulations=50)
    widths = plan.designs["interval"]
    assert widths[plan.raters, 100] <= 0.22 < widths[plan.raters - 1, 100]


def test_a_dask_cluster_gives_the_same_plan():
    options = {"icc": 0.7, "margin": 0.1, "cases": 30, "raters": 3, "simulations": 6}
    with LocalCluster(
        n_workers=1, processes=False, dashboard_address=None, protocol="tcp://", host="127.0.0.1"
    ) as cluster:
        there = ps.plan_sample_size(dask=cluster.scheduler_address, **options)
        assert cluster.scheduler.n_tasks
    assert there.designs.equals(ps.plan_sample_size(**options).designs)


def test_the_command_writes_the_plan(tmp_path, capsys):
    asked = ["plan", "--kappa", "0.6", "--simulations", "10", "--out", str(tmp_path / "plan")]
    assert main([*asked, "--raters", "3"]) == 0
    summary = json.loads((tmp_path / "plan/summary.json").read_text("utf-8"))
    assert f"{summary['cases']} cases and 3 raters" in capsys.readouterr().out
    assert main([*asked, "--per-case", "3"]) == 2
    assert "Leave out --per-case" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "one of --kappa"),
        ({"kappa": 0.5, "auc": 0.8}, "one of --kappa"),
        ({"kappa": 60}, "'kappa' must be"),
        ({"auc": 0.95, "difference": 0.1}, r"auc \+ difference"),
        ({"kappa": 0.5, "difference": 0}, "other than 0"),
        ({"kappa": 0.5, "difference": 0.1, "power": 80}, "'power' must be"),
        ({"kappa": 0.5, "power": 0.9}, "need a --difference"),
        ({"kappa": 0.5, "difference": 0.1, "interval": 0.2}, "not both"),
        ({"icc": 0.5, "grades": 3}, "--grades"),
        ({"kappa": 0.5, "cases": 10, "simulations": 2}, "10 cases and 40 raters.*more cases"),
    ],
)
def test_what_cannot_be_planned_is_refused(options, words):
    with pytest.raises(ps.InputError, match=words):
        ps.plan_sample_size(**options)
