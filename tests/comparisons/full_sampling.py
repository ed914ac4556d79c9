"""An oracle for `bayes`: plain Metropolis sampling of its model, sharing no code with it.

It is for one rater. The state is the severities, then the side habit, the log of the ties'
threshold, the spread, the slant and the lapse rate.
"""

import math

import numba
import numpy as np


@numba.njit(cache=True)
def _log_prior(severities, spread, slant):
    shift = slant / math.sqrt(1 + slant**2) * math.sqrt(2 / math.pi)
    scale = spread / math.sqrt(1 - shift**2)
    total = -len(severities) * math.log(scale)
    for severity in severities:
        z = severity / scale + shift
        total += -z * z / 2 + math.log(math.erfc(-slant * z / math.sqrt(2)) + 1e-300)
    return total


@numba.njit(cache=True)
def _gain_in_likelihood(rows, state, data, before, after):
    """`before` has each row's log likelihood so far, and `after` gets it at this state."""
    left, right, score, count, sided, ties = data
    gain, lapse = 0.0, state[-1]
    threshold = math.exp(state[-4]) if ties else 0.0
    for row in rows:
        lead = state[left[row]] - state[right[row]] + sided * state[-5]
        if score[row] == 0.5:
            decided = 1 / (1 + math.exp(threshold - lead)) + 1 / (1 + math.exp(threshold + lead))
            p = lapse * ties + (1 - lapse) * (1 - decided)
        else:
            chosen = 1 / (1 + math.exp(threshold - (lead if score[row] else -lead)))
            p = lapse * (1 - ties) / 2 + (1 - lapse) * chosen
        after[row] = count[row] * math.log(p)
        gain += after[row] - before[row]
    return gain


@numba.njit(cache=True)
def _log_priors(state):
    spread, slant, lapse = state[-3:]
    if spread <= 0 or not 0 < lapse < 1:
        return -np.inf
    total = math.log(spread) - (spread**2 + slant**2) / 18
    total += 0.5 * math.log(lapse) + 19 * math.log(1 - lapse)
    total += state[-4] - math.exp(2 * state[-4]) / 18 - 2 * state[-5] ** 2
    return total + _log_prior(state[:-5], spread, slant)


@numba.njit(cache=True)
def _sample(data, rows_of, start, sweeps, random):
    cases, rows = len(start) - 1, np.arange(len(data[0]))
    state = np.concatenate((np.zeros(cases), np.array([0.0, -1.0, 1.0, 0.0, 0.05])))
    step = np.full(cases + 8, 0.1)
    draws = np.empty((sweeps, cases + 5))
    warmup, before, after = sweeps // 5, np.zeros(len(rows)), np.zeros(len(rows))
    _gain_in_likelihood(rows, state, data, after, before)
    for sweep in range(-warmup, sweeps):
        for move in range(cases + 8):
            change, new = step[move] * random.normal(), state.copy()
            gain = 0.0
            if move < cases:
                new[move] += change
                gain += _log_prior(new[move : move + 1], new[-3], new[-2])
                gain -= _log_prior(state[move : move + 1], new[-3], new[-2])
                touched = rows_of[start[move] : start[move + 1]]
            else:
                touched = rows if move < cases + 2 or move > cases + 4 else rows[:0]
                if move == cases + 4:  # shift every case
                    new[:cases] += change
                elif move in (cases + 5, cases + 6):  # stretch the scale, alone or with more lapses
                    new[-1] += change / 1.5 * (move - cases - 5)
                    new[:cases] *= math.exp(change)
                    new[-3] *= math.exp(change)
                    gain += (cases + 1) * change
                else:
                    new[min(move, cases + 4)] += change
                gain += _log_priors(new) - _log_priors(state)
            if gain > -np.inf:
                gain += _gain_in_likelihood(touched, new, data, before, after)
            accepted = math.log(random.random()) < gain
            if accepted:
                state = new
                for row in touched:
                    before[row] = after[row]
            if sweep < 0:
                step[move] *= math.exp((accepted - 0.4) * 0.05)
        draws[max(sweep, 0)] = state
    return draws


def sample_posterior(pairs, sweeps, seed=0):
    """Draws of the centred severities, and of spread, slant and lapse."""
    rows, row = np.unique([pairs.left, pairs.right, pairs.score], axis=1, return_inverse=True)
    left, right = rows[:2].astype(int)
    both = np.concatenate([left, right])
    start = np.concatenate([[0], np.bincount(both, minlength=len(pairs.cases)).cumsum()])
    ties = np.average(pairs.score == 0.5, weights=pairs.count)
    data = left, right, rows[2].copy(), np.bincount(row, pairs.count), pairs.sided, ties
    draws = _sample(data, np.argsort(both) % len(left), start, sweeps, np.random.default_rng(seed))
    severity = draws[:, :-5]
    return severity - severity.mean(axis=1, keepdims=True), draws[:, -3:]
