from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats
from threadpoolctl import threadpool_limits

from panelscale import fit_comparisons
from panelscale.comparisons.hyperparameters import Hyperparameters
from panelscale.comparisons.prior import CLUSTER_WEIGHT, GAP, SKEW, SPREAD, Prior
from panelscale.simulation import simulate_comparisons
from tests.comparisons import studies
from tests.comparisons.designs import SHAPES, answered, design, results
from tests.comparisons.full_sampling import sample_posterior


def assert_matches_full_sampling(pairs, sweeps, orders=True):
    """The bounds allow for the sampler's error, about 0.05 SD, and for the approximation's."""
    pairs = replace(pairs, raters=(), rater=0 * pairs.rater)
    draws, hyperparameters = sample_posterior(pairs, sweeps)
    fit, sd = fit_comparisons(pairs), draws.std(axis=0)
    table = fit.severity
    assert np.abs((table["severity"] - draws.mean(axis=0)) / sd).max() < 0.25
    assert (table["sd"] / sd).mean() == pytest.approx(1, abs=0.1)
    inside = ((table["low"].to_numpy() < draws) & (draws < table["high"].to_numpy())).mean(axis=0)
    assert inside.mean() == pytest.approx(0.95, abs=0.02)
    error = [fit.spread, fit.slant, fit.lapse] - hyperparameters.mean(axis=0)
    assert (np.abs(error) < 0.5 * hyperparameters.std(axis=0)).all()
    if orders:
        worse = fit.probability_worse(pairs.cases[:-1], pairs.cases[1:])
        np.testing.assert_allclose(worse, (np.diff(draws) < 0).mean(axis=0), atol=0.08)


@pytest.mark.parametrize(
    ("name", "sweeps"),
    [
        ("sound_quality", 40_000),
        ("icehockey", 6000),
        ("bramley2018_adaptive", 12_000),
    ],
)
def test_real_data_match_full_sampling(name, sweeps, real):
    assert_matches_full_sampling(real(name), sweeps)


def test_seventeen_games_match_full_sampling(real):
    """Whether one of their ties was a lapse gives two modes, which no normal order can follow."""
    pairs = replace(real("toy"), sided=False)
    assert_matches_full_sampling(pairs, 40_000, orders=False)
    assert_matches_full_sampling(pairs.select(pairs.score != 0.5), 40_000)


def test_sparse_data_match_full_sampling():
    assert_matches_full_sampling(simulate_comparisons(30, per_case=6)[0], 30_000)


def test_a_case_that_never_won_has_a_long_lower_tail():
    """Its opponents are well measured, so quadrature gives its posterior."""
    pairs = simulate_comparisons(1000, 1, 32, spread=3.5)[0]
    fit, x = fit_comparisons(pairs), np.linspace(-30, 5, 701)
    posterior, unit = fit.posterior, stats.skewnorm(fit.slant)
    assert fit.flags["never won"].sum() > 5
    for case in np.flatnonzero(fit.flags["never won"]):
        met = np.r_[pairs.left[pairs.right == case], pairs.right[pairs.left == case]]
        leads = x[:, None] - posterior.mean[met]
        mass = np.exp(posterior.choice.log_prob(0, leads, posterior.variance[met]).sum(axis=1))
        mass *= unit.pdf(x / fit.spread * unit.std() + unit.mean())
        exact = stats.rv_discrete(values=(np.arange(len(x)), mass / mass.sum()))
        assert posterior.skewness[case] == pytest.approx(exact.stats(moments="s"), abs=0.15)
        assert posterior.skewness[case] < -0.3


@pytest.mark.parametrize(("skew", "sds"), [(-1.2, [2.2]), (0.3, [2.2]), (0.4, [0.5, 1.0, 0.7])])
def test_the_prior_is_a_mixture_of_skew_normals_with_the_right_gradient(skew, sds):
    centres, weights = ([-3, -1, 3], [0.2, 0.5, 0.3]) if len(sds) > 1 else ([0], [1])
    hyper = Hyperparameters.of(
        gap=(GAP, np.diff(centres)),
        weight=(CLUSTER_WEIGHT, np.log(weights) if len(sds) > 1 else []),
        spread=(SPREAD, sds),
        skew=(SKEW, skew),
    )
    cavity, x = (np.array([0.4]), np.array([0.5])), np.linspace(-25, 25, 5001)
    unit = stats.skewnorm(Prior.at(hyper).alpha)
    scales = np.array(sds) / unit.std()
    mass = unit.pdf((x[:, None] - centres) / scales + unit.mean()) / scales @ weights
    mass *= np.exp(0.5 * x - 0.2 * x * x)
    mean, variance, log_mass, gradient = Prior.at(hyper).tilt(*cavity)
    assert log_mass == pytest.approx(np.log(integrate.trapezoid(mass, x)))
    assert mean == pytest.approx(np.average(x, weights=mass))
    assert variance == pytest.approx(float(np.cov(x, aweights=mass, ddof=0)))
    nudged = [hyper.at(hyper.coordinates + 1e-6 * axis) for axis in np.eye(len(gradient))]
    rises = [(Prior.at(h).tilt(*cavity).log_mass - log_mass) / 1e-6 for h in nudged]
    assert gradient == pytest.approx(np.array(rises), rel=1e-3)


@pytest.mark.parametrize("shape", ["normal", "skewed"])
@pytest.mark.parametrize("pairs", studies.PAIRS.values())
def test_intervals_cover_on_the_papers_design(pairs, shape):
    covered = studies.coverage(8, pairs=pairs, shape=shape)
    assert 0.93 <= covered["all"] <= 0.97
    assert covered["mildest"] >= 0.88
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
def test_every_shape_of_design_converges_and_covers(count):
    """Errors along a chain go together, so coverage is judged over all the shapes."""
    covered = []
    for seed, shape in enumerate(2 * SHAPES[:-1]):
        pairs, truth = design(shape, 150, count, seed=seed, lapses=0.05)
        fit = fit_comparisons(pairs)
        assert fit.converged, shape
        covered.append(np.mean((fit.severity["low"] < truth) & (truth < fit.severity["high"])))
    assert np.mean(covered) > 0.93


def test_a_much_judged_band_without_lapses_covers():
    """Its errors go together, so one study's coverage has an SD of 0.1, and this mean 0.02."""
    covered = []
    for seed in range(20):
        pairs, truth = design("band", 150, 5000, seed=seed)
        table = fit_comparisons(pairs).severity
        covered.append((table["low"] < truth) & (truth < table["high"]))
    assert np.mean(covered) > 0.9


@pytest.mark.parametrize("count", [2, 3])
def test_a_few_judgements_against_one_reference_do_not_inflate_the_scale(count):
    fit = fit_comparisons(design("star", 2000, count, spread=2.0)[0])
    assert fit.spread == pytest.approx(2, abs=0.4)


def test_pairs_that_share_no_case_predict_each_other_like_a_coin():
    first = 2 * np.arange(200)
    assert fit_comparisons(answered(first, first + 1, 1)[0]).summary["auc"] == pytest.approx(0.5)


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
    loss = studies.cross_validated_loss(pairs, "bayes")
    assert loss <= studies.cross_validated_loss(pairs, "map") + 0.002
    unnamed = fit_comparisons(replace(pairs, raters=(), rater=0 * pairs.rater, sided=False))
    assert unnamed.summary["log_loss"] == pytest.approx(loss, abs=0.015)
    assert fit_comparisons(pairs).summary["log_loss"] < unnamed.summary["log_loss"] + 0.002


@pytest.mark.parametrize("pairs", studies.PAIRS.values())
def test_coin_flips_make_no_scale(pairs):
    coins = studies.coin_flips(2, pairs)
    assert coins["auc"] == pytest.approx(0.5, abs=0.03)
    assert coins["reliability"] < 0.1
    assert coins["auc_in_sample"] > 0.6


def test_the_number_of_cores_changes_no_digit():
    pairs, fits = simulate_comparisons(100)[0], []
    for threads in 1, 2:
        with threadpool_limits(threads):
            fits.append(fit_comparisons(pairs).severity)
    assert fits[0].equals(fits[1])
