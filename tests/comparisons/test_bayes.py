import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks import comparisons_accuracy as accuracy
from panelscale import fit_comparisons
from panelscale.comparisons.likelihood import tilt_ties, tilt_wins
from panelscale.comparisons.prior import Hyperparameters
from panelscale.simulation import simulate_comparisons
from tests.comparisons.designs import SHAPES, answered, design, results
from tests.comparisons.full_sampling import sample_posterior


def assert_matches_full_sampling(pairs, sweeps):
    """The bounds allow for the sampler's error, about 0.05 SD, and for the approximation's."""
    draws, hyperparameters = sample_posterior(pairs, sweeps)
    fit, sd = fit_comparisons(pairs), draws.std(axis=0)
    table = fit.severity
    assert np.abs((table["severity"] - draws.mean(axis=0)) / sd).max() < 0.25
    assert (table["sd"] / sd).mean() == pytest.approx(1, abs=0.1)
    ends = (table[["low", "high"]].to_numpy().T - np.quantile(draws, [0.025, 0.975], axis=0)) / sd
    assert np.sqrt(np.mean(ends**2)) < 0.3
    error = [fit.spread, fit.slant, fit.lapse] - hyperparameters.mean(axis=0)
    assert (np.abs(error) < 0.5 * hyperparameters.std(axis=0)).all()
    worse = fit.probability_worse(pairs.cases[:-1], pairs.cases[1:])
    np.testing.assert_allclose(worse, (np.diff(draws) < 0).mean(axis=0), atol=0.08)


@pytest.mark.parametrize(
    ("name", "sweeps"),
    [
        ("toy", 40_000),
        ("sound_quality", 40_000),
        ("icehockey", 6000),
        ("bramley2018_adaptive", 8000),
    ],
)
def test_real_data_match_full_sampling(name, sweeps, real):
    assert_matches_full_sampling(real(name), sweeps)


def test_sparse_data_match_full_sampling():
    assert_matches_full_sampling(simulate_comparisons(30, per_case=6)[0], 30_000)


@pytest.mark.parametrize(("mean", "variance"), [(0.3, 0.01), (-4, 2), (6, 60)])
@pytest.mark.parametrize(("tilt", "score"), [(tilt_wins, 1), (tilt_ties, 0.5)])
def test_tilted_moments_equal_quadrature(tilt, score, mean, variance):
    d = mean + variance**0.5 * np.linspace(-9, 9, 4001)
    p = 0.02 + 0.96 * expit(d)
    mass = (
        stats.norm.pdf(d, mean, variance**0.5) * p**score * (1 - p) ** (1 - score) * (d[1] - d[0])
    )
    chance, slope, bend, _ = rows = np.empty((4, 1))
    tilt(np.array([mean], float), np.array([variance], float), 0.04, *rows)
    assert chance[0] == pytest.approx(mass.sum(), abs=1e-4)
    assert mean + variance * slope[0] == pytest.approx(np.average(d, weights=mass), abs=0.01)
    assert variance * (1 + variance * bend[0]) == pytest.approx(
        np.cov(d, aweights=mass, ddof=0), rel=0.01
    )


@pytest.mark.parametrize("skew", [-1.2, 0.3])
def test_the_prior_is_a_skew_normal_with_the_right_gradient(skew):
    hyper, evidence = Hyperparameters(0.8, skew, 0.3), (np.array([0.4]), np.array([1.5]))
    unit = stats.skewnorm(hyper.slant)
    scale = hyper.spread / unit.std()
    x = np.linspace(-25, 25, 5001)
    mass = unit.pdf(x / scale + unit.mean()) / scale * np.exp(1.5 * x - 0.2 * x * x)
    mean, variance, log_mass, *gradient = hyper.tilt(*evidence)[:, 0]
    assert log_mass == pytest.approx(np.log(integrate.trapezoid(mass, x)))
    assert (mean, variance) == pytest.approx(
        (np.average(x, weights=mass), float(np.cov(x, aweights=mass, ddof=0)))
    )
    nudged = [Hyperparameters.at(hyper.coordinates + 1e-6 * axis) for axis in np.eye(3)[:2]]
    assert gradient == pytest.approx(
        [(h.tilt(*evidence)[2, 0] - log_mass) / 1e-6 for h in nudged], rel=1e-3
    )


@pytest.mark.parametrize("shape", ["normal", "skewed"])
@pytest.mark.parametrize("pairs", accuracy.PAIRS.values())
def test_intervals_cover_on_the_papers_design(pairs, shape):
    covered = accuracy.coverage(8, pairs=pairs, shape=shape)
    assert 0.92 <= covered["all"] <= 0.98
    assert 0.92 <= covered["ranks"] <= 0.98


def test_rank_intervals_match_joint_draws_out_to_the_ends():
    fit = fit_comparisons(simulate_comparisons(1000, per_case=32, spread=3.5, shape="skewed")[0])
    posterior, table = fit.posterior, fit.severity
    random = np.random.default_rng(0)
    draws = posterior.mean + posterior.draw_deviations(2000, random, posterior.reordering_drift)
    ends = np.quantile(stats.rankdata(-draws, axis=1), [0.025, 0.975], axis=0)
    error = (table[["rank_low", "rank_high"]].to_numpy().T - ends) / (ends[1] - ends[0])
    assert np.abs(error).mean() < 0.03
    top = table["rank"] <= 15
    assert np.abs(table["rank_low"] - ends[0])[top].max() <= 1


@pytest.mark.parametrize("count", [1, 20, 5000])
@pytest.mark.parametrize("shape", SHAPES[:-1])
def test_every_shape_of_design_converges_and_covers(shape, count):
    pairs, truth = design(shape, 150, count)
    fit = fit_comparisons(pairs)
    assert fit.converged
    # Errors along a chain go together, so one study's coverage varies widely.
    assert np.mean((fit.severity["low"] < truth) & (truth < fit.severity["high"])) > 0.75


@pytest.mark.parametrize("count", [2, 3])
def test_a_few_judgements_against_one_reference_do_not_inflate_the_scale(count):
    fit = fit_comparisons(design("star", 2000, count, spread=2.0)[0])
    assert fit.spread == pytest.approx(2, abs=0.4)


def test_pairs_that_share_no_case_predict_each_other_like_a_coin():
    first = 2 * np.arange(200)
    assert fit_comparisons(answered(first, first + 1, 1)[0]).summary["auc"] == pytest.approx(0.5)


def test_recycled_arrays_change_no_result(monkeypatch):
    pairs = simulate_comparisons(600, per_case=10, lapses=0.05)[0]
    fresh = [fit_comparisons(pairs, method).severity for method in ("bayes", "map")]
    monkeypatch.setattr("panelscale.comparisons.recycling.LARGE", 1)
    assert fit_comparisons(pairs).severity.equals(fresh[0])
    assert fit_comparisons(pairs, "map").severity.equals(fresh[1])


@pytest.mark.parametrize("count", [10**3, 10**6, 10**9])
def test_huge_counts_beside_tiny_ones(count):
    rows = ("a", "b", 3 * count), ("b", "a", count), ("b", "c", 2), ("c", "b", 1), ("c", "a", 1)
    fit = fit_comparisons(results(*rows))
    assert fit.converged
    assert fit.probability(["a"], ["b"]) == pytest.approx(0.75, abs=0.01)
    assert fit.summary["auc"] == pytest.approx(0.75, abs=0.01)
    assert fit.severity.loc["a", "rank_high"] == 2


@pytest.mark.parametrize("name", ["baseball", "bramley2018_random", "movie_reviews"])
def test_held_out_loss_is_no_worse_than_maps_and_matches_refitting(name, real):
    pairs = real(name)
    loss = accuracy.cross_validated_loss(pairs, "bayes")
    assert loss <= accuracy.cross_validated_loss(pairs, "map") + 0.002
    assert fit_comparisons(pairs).summary["log_loss"] == pytest.approx(loss, abs=0.015)


@pytest.mark.parametrize("pairs", accuracy.PAIRS.values())
def test_coin_flips_make_no_scale(pairs):
    coins = accuracy.coin_flips(4, pairs)
    assert coins["auc"] == pytest.approx(0.5, abs=0.03)
    assert coins["reliability"] < 0.1
    assert coins["auc_in_sample"] > 0.6


def test_the_number_of_cores_changes_no_digit():
    pairs, fits = simulate_comparisons(100)[0], []
    for threads in 1, 2:
        with threadpool_limits(threads):
            fits.append(fit_comparisons(pairs).severity)
    assert fits[0].equals(fits[1])
