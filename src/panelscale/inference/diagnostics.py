"""Rank-normalised R-hat and effective sample sizes (Vehtari and others 2021).

arviz-stats gives the same numbers, and the tests hold us to it; it takes longer than the sampler.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from panelscale.data import Floats, Indices
from panelscale.numerics.jit import kernel

MOST_RHAT = 1.01
LEAST_ESS = 400
# Rarer divergences than this cannot move the limits of a 95% interval.
MOST_DIVERGENT_SHARE = 0.001


@dataclass(frozen=True)
class Diagnostics:
    """The worst figures over all quantities kept. `warmup` and `draws` are per chain."""

    max_rhat: float
    min_bulk_ess: float
    min_tail_ess: float
    divergences: int
    chains: int
    warmup: int
    draws: int

    @property
    def divergent_share(self) -> float:
        return self.divergences / (self.chains * self.draws)

    @property
    def diverged(self) -> bool:
        return self.divergent_share > MOST_DIVERGENT_SHARE

    @property
    def problems(self) -> tuple[str, ...]:
        """A sentence for each check that failed."""
        effective = min(self.min_bulk_ess, self.min_tail_ess)
        checks = {
            f"The chains disagree: R-hat is {self.max_rhat:.3f} and should be at most "
            f"{MOST_RHAT}.": self.max_rhat <= MOST_RHAT,
            f"The draws are worth only {effective:.0f} independent ones, and {LEAST_ESS} are "
            "needed.": effective >= LEAST_ESS,
            f"{self.divergences:,} of {self.chains * self.draws:,} transitions diverged, so part "
            "of the posterior may have been missed.": not self.diverged,
        }
        return tuple(sentence for sentence, passed in checks.items() if not passed)

    @property
    def converged(self) -> bool:
        return not self.problems

    @property
    def verdict(self) -> str:
        if self.converged:
            return "The sampler converged."
        return " ".join(["NOT CONVERGED.", *self.problems])


def diagnose(draws: Floats, divergences: int, warmup: int) -> Diagnostics:
    rhat, bulk, tail = diagnose_draws(draws)
    # Chains that never moved have no R-hat and no effective draws.
    stuck = not (np.isfinite(rhat).all() and np.isfinite(draws[:, -1]).all())
    worst = (math.inf, 0.0, 0.0) if stuck else (rhat.max(), bulk.min(), tail.min())
    chains, length, _ = draws.shape
    return Diagnostics(
        float(worst[0]), float(worst[1]), float(worst[2]), divergences, chains, warmup, length
    )


def diagnose_draws(draws: Floats) -> Floats:
    """R-hat, bulk ESS and tail ESS, as three rows, for each quantity of (chain, draw, quantity)."""
    chains, length, quantities = draws.shape
    half = length // 2
    count = 2 * chains * half
    # Normal scores of every whole and half rank: a rejected proposal repeats a draw.
    scores = ndtri((np.arange(2 * count - 1) / 2 + 0.625) / (count + 0.25))
    index_bits = (1 << count.bit_length()) - 1
    figures = np.empty((quantities, 3))
    bits, batch = np.ascontiguousarray(draws, np.float64).view(np.int64), 16
    keys, series = np.empty((batch, count)), np.empty((4, count))
    for first in range(0, quantities, batch):
        some = keys[: quantities - first]
        _tag(bits, first, index_bits, some.view(np.int64))
        some.sort()
        _diagnose(some, some.view(np.int64), index_bits, half, scores, series, figures[first:])
    return figures.T


@kernel
def _tag(draws: Indices, first: int, index_bits: int, keys: Indices) -> None:
    """Put each draw's index in its last bits, as sorting is much faster than arg-sorting."""
    chains, length, _ = draws.shape
    index = 0
    for chain in range(chains):
        for draw in range(length):
            if length % 2 == 0 or draw != length // 2:
                for row in range(len(keys)):
                    keys[row, index] = draws[chain, draw, first + row] & ~index_bits | index
                index += 1


@kernel
def _diagnose(
    values: Floats,
    keys: Indices,
    index_bits: int,
    length: int,
    scores: Floats,
    series: Floats,
    figures: Floats,
) -> None:
    """`values` and `keys` are the same sorted, tagged draws, seen as floats and as bits."""
    count = values.shape[1]
    bulk, folded, low_tail, high_tail = series[0], series[1], series[2], series[3]
    outward = np.empty(count, np.int64)
    for row in range(len(values)):
        value, key = values[row], keys[row]
        _score(key, index_bits, scores, bulk)

        # Merging outwards from the median sorts the draws by their distance from it.
        below, above = count // 2 - 1, count // 2
        twice_median = value[below] + value[above]
        for rank in range(count):
            lower = above == count or (below >= 0 and value[below] + value[above] > twice_median)
            outward[rank] = key[below if lower else above]
            below -= lower
            above += not lower
        _score(outward, index_bits, scores, folded)

        low = bulk[key[int(0.05 * (count - 1))] & index_bits]
        high = bulk[key[int(0.95 * (count - 1))] & index_bits]
        for i in range(count):
            low_tail[i] = bulk[i] <= low
            high_tail[i] = bulk[i] <= high

        within, total = _centre(bulk, length)
        folded_within, folded_total = _centre(folded, length)
        figures[row, 0] = math.sqrt(max(total / within, folded_total / folded_within))
        figures[row, 1] = _effective_size(bulk, length, within, total)
        within, total = _centre(low_tail, length)
        low_size = _effective_size(low_tail, length, within, total)
        within, total = _centre(high_tail, length)
        figures[row, 2] = min(low_size, _effective_size(high_tail, length, within, total))


@kernel
def _score(keys: Indices, index_bits: int, scores: Floats, series: Floats) -> None:
    """Give each draw the normal score of its rank; tied draws share their mean rank."""
    start = 0
    for end in range(1, len(keys) + 1):
        if end == len(keys) or (keys[end] ^ keys[start]) & ~index_bits:
            for tied in range(start, end):
                series[np.uint64(keys[tied] & index_bits)] = scores[start + end - 1]
            start = end


@kernel
def _centre(series: Floats, length: int) -> tuple[float, float]:
    """Subtract each chain's mean. Returns the variance within chains, and the total."""
    chains = len(series) // length
    sum_means = sum_squared_means = squares = 0.0
    for first in range(0, len(series), length):
        chain = series[first : first + length]
        mean = 0.0
        for i in range(length):
            mean += chain[i]
        mean /= length
        for i in range(length):
            chain[i] -= mean
            squares += chain[i] * chain[i]
        sum_means += mean
        sum_squared_means += mean * mean
    between = (sum_squared_means - sum_means * sum_means / chains) / (chains - 1)
    return squares / (len(series) - chains), squares / len(series) + between


@kernel
def _effective_size(series: Floats, length: int, within: float, total: float) -> float:
    """Sum the autocorrelations in pairs while they stay positive and falling (Geyer 1992)."""
    time, previous = -1.0, math.inf
    for lag in range(0, length - 1, 2):
        even = 1 - (within - _autocovariance(series, length, lag)) / total if lag else 1.0
        pair = even + 1 - (within - _autocovariance(series, length, lag + 1)) / total
        if not pair > 0 or lag + 4 >= length:
            time += max(even, 0.0)
            break
        previous = min(previous, pair)
        time += 2 * previous
    return len(series) / max(time, 1 / math.log10(len(series)))


@kernel
def _autocovariance(series: Floats, length: int, lag: int) -> float:
    total = 0.0
    for first in range(0, len(series), length):
        early, late = series[first:], series[first + lag :]
        for i in range(length - lag):
            total += early[i] * late[i]
    return total / len(series)
