from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import panelscale as ps
from panelscale.grades.model import building
from panelscale.grades.posterior import sample_grades
from tests.calibration import grade_coverage, rank_for_grades, uniformity
from tests.densities import moments, quantities

SINGLES = {
    "repeat_correlation": "repeat_correlation",
    "ambiguity_sd": "ambiguity_sd",
    "slip": "slip_rate",
}


@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, "plain") for name in ("hip", "hip_as20", "carcinoma", "anaesthesia")]
    + [("hip_as20", "paper"), ("hip_as20", "robust"), ("carcinoma", "robust")],
)
def test_means_and_sds_agree_with_stan(reference_data, name, kind):
    folder = reference_data / "data/grades"
    grades = ps.read_grades(folder / f"{name}.csv")
    options = {"paper": {"prior": "paper"}, "plain": {"model": "plain"}, "robust": {}}[kind]
    repeats = "separate" if name == "hip_as20" else "shared"
    fit = ps.fit_grades(grades, repeats=repeats, draws=5000, **options)
    cuts = range(1, len(grades.scale))
    names = [
        *(("severity", case) for case in fit.grades.cases),
        *(("log_slope", rater) for rater in grades.raters),
        *(("threshold", f"{rater}:{cut}") for rater in grades.raters for cut in cuts),
    ]
    draws = quantities(fit.draws)
    for ours in SINGLES.keys() & fit.draws.keys():
        names.append((SINGLES[ours], ""))
        draws = np.dstack([draws, fit.draws[ours]])
    file = folder / f"{name}{f'.{kind}' * (kind != 'plain')}.stan.csv"
    stan = pd.read_csv(file, dtype={"name": str}, keep_default_na=False, index_col=[0, 1])
    assert len(stan) == len(names)
    stan = stan.loc[names]
    # The file has four decimals.
    stan["mcse"] = stan["mcse"].clip(5e-5)

    mean, sd, mean_error, sd_error = moments(draws)
    assert (abs(mean - stan["mean"]) < 4 * np.hypot(mean_error, stan["mcse"])).all()
    # The file has no error for an SD. It is that of a mean over √2, more with heavy tails.
    stans_error = stan["mcse"] * np.maximum(sd_error / mean_error, 0.5**0.5)
    assert (abs(sd - stan["sd"]) < 4 * np.hypot(sd_error, stans_error)).all()


def test_every_ordinal_reference_set_converges(reference_data):
    files = [
        file
        for file in (reference_data / "data/grades").glob("*.csv")
        if not file.name.endswith((".stan.csv", "_truth.csv", "fleiss.csv"))
    ] + [reference_data / "data/grades/shrout_fleiss.csv"]
    assert len(files) >= 10
    # The crowd's slow fit is left to the benchmarks.
    for file in (file for file in files if file.name != "web.csv"):
        assert ps.fit_grades(ps.read_grades(file)).converged, file.name


@pytest.mark.parametrize(
    ("cases", "raters", "design"),
    [
        (8, 2, {"grades": 2, "seed": 2}),
        (30, 3, {"grades": 20}),
        (40, 6, {"slope": 12}),
        (30, 2, {"slope": 5000, "disparity": 0}),
        (20, 3, {"repeats": 1, "repeat_correlation": 1}),
        (40, 6, {"lapses": 1.0}),
        (150, 60, {"per_case": 3}),
        (1000, 2, {"grades": 5, "repeats": 0.05}),
    ],
)
def test_awkward_designs_converge(cases, raters, design):
    assert sample_grades(ps.simulate_grades(cases, raters, **design)[0])[1].converged


def test_the_papers_prior_says_when_the_data_cannot_hold_it():
    grades, _ = ps.simulate_grades(8, 2, 2, seed=2)
    with pytest.warns(ps.ConvergenceWarning):
        ps.fit_grades(grades, prior="paper", chains=2)


@pytest.mark.usefixtures("short_chains")
def test_integrating_severities_out_changes_no_result(monkeypatch):
    grades, _ = ps.simulate_grades(25, 2, repeats=0.3, slope=1.5, ambiguity=0.5)
    grades = replace(grades, cases=(*grades.cases, "unseen"))

    def summarise():
        draws = sample_grades(grades)[0]
        singles = [draws[name][..., None] for name in SINGLES]
        return moments(np.dstack([quantities(draws), np.log(draws["ambiguity"]), *singles]))

    mean, sd, mean_error, sd_error = summarise()
    monkeypatch.setattr(building, "SMALL_PANEL", 0)
    full = summarise()
    assert (abs(mean - full[0]) < 4 * np.hypot(mean_error, full[2])).all()
    assert (abs(sd - full[1]) < 4 * np.hypot(sd_error, full[3])).all()


@pytest.mark.parametrize(("raters", "repeats"), [(5, 4), (2, 0)])
def test_truths_drawn_from_the_prior_rank_evenly(raters, repeats):
    ranks = [rank_for_grades(seed, raters, repeats) for seed in range(50)]
    assert min(uniformity(ranks).values()) > 0.001


def test_intervals_cover():
    assert 0.92 <= grade_coverage(40, 8, 30)["severity"] <= 0.98
