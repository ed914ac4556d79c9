import math
import os
import signal
import threading
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from scipy import stats

from panelscale.errors import InputError
from panelscale.inference import chains
from panelscale.inference.diagnostics import diagnose_draws
from panelscale.inference.model import Kernels, Model
from panelscale.inference.sampler import sample

NORMAL, FUNNEL, GAMMA, TWO_PEAKS, CUSP = range(5)


class Toy(NamedTuple):
    shape: int
    precision: np.ndarray


def toy_density(toy, x, gradient, with_value):
    value = 0.0
    for i in range(len(x)):
        if toy.shape == NORMAL:
            gradient[i] = 0.0
            for j in range(len(x)):
                gradient[i] -= toy.precision[i, j] * x[j]
            value += 0.5 * x[i] * gradient[i]
        elif toy.shape == GAMMA:
            value += 2 * x[i] - math.exp(x[i])
            gradient[i] = 2 - math.exp(x[i])
        elif toy.shape == TWO_PEAKS:
            value -= 100 * (x[i] ** 2 - 1) ** 2
            gradient[i] = -400 * x[i] * (x[i] ** 2 - 1)
        elif toy.shape == CUSP:
            value -= math.log(x[i] ** 2 + 1e-200)
            gradient[i] = -2 * x[i] / (x[i] ** 2 + 1e-200)
        elif i == 0:
            value, gradient[0] = -0.5 * x[0] ** 2, -x[0]
        else:
            gradient[i] = -x[i] * math.exp(-2 * x[0])
            value += 0.5 * x[i] * gradient[i] - x[0]
            gradient[0] -= x[i] * gradient[i] + 1
    return value


def write_toy(toy, x, random, outputs):
    for i in range(len(x)):
        outputs[i] = x[i]


ADVANCE = chains.advance


@pytest.fixture(autouse=True)
def keep_toys_out_of_the_cache(monkeypatch):
    monkeypatch.setattr(ADVANCE, "_cache", NullCache())
    monkeypatch.setattr(CFunc, "enable_caching", lambda _: None)


def toy(shape, size, covariance=None, **blocks):
    precision = np.eye(size) if covariance is None else np.linalg.inv(covariance)
    return Model(
        Kernels(toy_density, write_toy),
        Toy(shape, precision),
        np.zeros(size),
        np.ones(size),
        size,
        size,
        **blocks,
    )


def assert_follows(draws, distribution):
    """The share below each of five quantiles is within four Monte Carlo errors."""
    for share in 0.025, 0.25, 0.5, 0.75, 0.975:
        below = (draws < distribution.ppf(share)).astype(float)
        error = np.sqrt(share * (1 - share) / diagnose_draws(below)[1])
        assert (np.abs(below.mean(axis=(0, 1)) - share) < 4 * error).all()


def test_a_normal_with_very_unequal_scales():
    sd = np.geomspace(0.01, 100, 30)
    draws, diagnostics = sample(toy(NORMAL, 30, np.diag(sd**2)))
    assert diagnostics.converged
    assert_follows(draws, stats.norm(0, sd))


def test_correlations_within_blocks_are_learnt():
    covariance = np.kron([[1, 0.999], [0.999, 1]], np.eye(3))
    draws, diagnostics = sample(toy(NORMAL, 6, covariance, blocks=3, block_size=2))
    assert diagnostics.min_bulk_ess > 3000
    assert_follows(draws[..., :3] - draws[..., 3:], stats.norm(0, 0.002**0.5))


def test_a_skewed_distribution():
    assert_follows(np.exp(sample(toy(GAMMA, 5))[0]), stats.gamma(2))


def test_retries_reach_a_funnels_neck():
    draws, _ = sample(toy(FUNNEL, 4), draws=20_000)
    assert_follows(draws[..., :1], stats.norm())


def test_too_few_effective_draws_make_it_run_longer():
    _, diagnostics = sample(toy(FUNNEL, 12))
    assert diagnostics.draws > 1500
    assert diagnostics.converged


def test_chains_on_different_peaks_do_not_pass():
    assert not sample(toy(TWO_PEAKS, 5), draws=2500)[1].converged


def test_a_hopeless_density_is_given_up_after_a_fixed_amount_of_work(monkeypatch):
    spent = []

    def advance(*arguments):
        result = ADVANCE(*arguments)
        spent.append(arguments[-2] - result[-1])
        return result

    monkeypatch.setattr(chains, "compile_advance", lambda _: advance)
    assert not sample(toy(CUSP, 3))[1].converged
    assert sum(spent) < 3_000_000


def test_slow_chains_that_agree_may_outlast_their_allowance(monkeypatch):
    monkeypatch.setattr(chains, "_ALLOWANCE", 1)
    monkeypatch.setattr(chains, "_ALLOWANCE_A_TRANSITION", 0)
    monkeypatch.setattr("panelscale.inference.diagnostics.LEAST_ESS", 10_000)
    draws, diagnostics = sample(toy(NORMAL, 2))
    assert diagnostics.converged
    assert draws.shape[1] > 1500


def test_given_lengths_are_used_exactly():
    draws, diagnostics = sample(toy(NORMAL, 2), chains=3, warmup=17, draws=9)
    assert draws.shape == (3, 9, 2)
    assert (diagnostics.warmup, diagnostics.converged) == (17, False)


def test_chains_are_shortened_to_fit_in_memory_but_not_without_end(monkeypatch):
    monkeypatch.setattr("panelscale.inference.sampler.MOST_VALUES", 4 * 700 * 3)
    assert sample(toy(NORMAL, 3))[0].shape == (4, 700, 3)
    with pytest.raises(InputError, match="a random 70% of the cases"):
        sample(toy(NORMAL, 6))


def test_a_seed_gives_the_same_draws_on_any_number_of_cores(monkeypatch):
    runs = []
    for cores, seed in (1, 5), (4, 5), (4, 6):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        runs.append(sample(toy(GAMMA, 3), draws=200, seed=seed)[0])
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[1], runs[2])


def test_an_interrupt_stops_every_chain(monkeypatch):
    calls, before = [], threading.active_count()

    def advance(*arguments):
        calls.append(len(arguments[-1]))
        if len(calls) == 40:
            signal.raise_signal(signal.SIGINT)
        return ADVANCE(*arguments)

    monkeypatch.setattr(chains, "compile_advance", lambda _: advance)
    with pytest.raises(KeyboardInterrupt):
        sample(toy(FUNNEL, 10), draws=2_000_000)
    assert sum(calls) < 2_000_000
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"chains": 0}, "chains"), ({"draws": 2.5}, "draws"), ({"draws": 10**9}, "kept in memory")],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        sample(toy(NORMAL, 2), **settings)
