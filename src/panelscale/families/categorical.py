"""The categorical family: a case has one of K categories, which nobody can see.

A rater names the case's category z with a `strength` d, the log odds of that against an average
other one. Errors go where the `lures` Q send them, and a rater has a `bias` b towards each:

    P(Y = k | z) ∝ exp(b_k) × (exp(d_z) if k = z, else (K − 1) Q_zk),    Σ_{k≠z} Q_zk = 1

A case is also clear or hard. On a hard one the bracket is raised to the power ¼, so that answers
say little. Given this state, raters are independent (Dawid and Skene 1979). The 2K states are the
clear cases of each category, and then the hard ones.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelscale.data import Floats, Indices
from panelscale.numerics.jit import lean_kernel

# No chance is smaller, so that a product of eight cannot underflow.
_LEAST, _FACTORS = 1e-35, 8
BLUR = 0.25


def probabilities(strength: Floats, bias: Floats, lures: Floats) -> Floats:
    """(…, state, k), from `strength` (…, z), `bias` (…, k) and `lures` (…, z, k)."""
    size = bias.shape[-1]
    odds = np.eye(size) + (size - 1) * np.exp(-strength)[..., None] * lures
    odds = np.concatenate([odds, odds**BLUR], axis=-2) * np.exp(bias)[..., None, :]
    return np.maximum(odds / odds.sum(axis=-1, keepdims=True), _LEAST)


def simulate(chances: Floats, random: np.random.Generator) -> Indices:
    """One of the places on the last axis, with these chances."""
    return (chances.cumsum(axis=-1)[..., :-1] < random.random((*chances.shape[:-1], 1))).sum(-1)


class Answers(NamedTuple):
    """The distinct patterns of answers, for the sampler. An answer is rater × K + category."""

    answer: NDArray[np.uint32]
    ends: NDArray[np.uint32]
    cases: Floats
    # By answer and state: its chance; and how often it is expected to have come from there.
    chance: Floats
    expected: Floats
    scratch: Floats


def new_answers(case: Indices, answer: Indices, raters: int, size: int) -> Answers:
    """From entries in the order of their cases."""
    counts: dict[bytes, int] = {}
    for own in np.split(answer.astype(np.uint32), np.flatnonzero(np.diff(case)) + 1):
        counts[own.tobytes()] = counts.get(own.tobytes(), 0) + 1
    return Answers(
        np.frombuffer(b"".join(counts), np.uint32).copy(),
        np.cumsum([len(pattern) // 4 for pattern in counts], dtype=np.uint32),
        np.array([*counts.values()], float),
        np.zeros((raters * size, 2 * size)),
        np.zeros((raters * size, 2 * size)),
        np.zeros((2, 2 * size)),
    )


@lean_kernel
def fill_chances(
    answers: Answers, rater: int, erring: Floats, liking: Floats, lures: Floats
) -> None:
    """`liking` is exp(b). `erring` is (K − 1) exp(−d), and `lures` is Q transposed: both by state,
    and already blurred for the hard ones."""
    size, states, chance, total = len(liking), len(erring), answers.chance, answers.scratch[0]
    total.fill(0.0)
    for k in range(size):
        row, own = np.uint64(rater * size + k), liking[k]
        for s in range(states):
            chance[row, s] = own * (erring[s] * lures[k, s] + ((s == k) | (s == size + k)))
            total[s] += chance[row, s]
    for s in range(states):
        total[s] = 1 / total[s]
    for k in range(size):
        row = np.uint64(rater * size + k)
        for s in range(states):
            chance[row, s] = max(chance[row, s] * total[s], _LEAST)


@lean_kernel
def log_prob(answers: Answers, prevalence: Floats, members: Floats, with_value: bool) -> float:
    """With each case's state z summed out. Fills in `expected`, and each state's `members`."""
    answer, ends, cases, chance, expected, scratch = answers
    size, weight, total, start = len(prevalence), scratch[0], 0.0, np.uint32(0)
    expected.fill(0.0)
    members.fill(0.0)
    for pattern in range(len(ends)):
        end = ends[pattern]
        for z in range(size):
            weight[z] = prevalence[z]
        for first in range(start, end, _FACTORS):
            for n in range(np.uint64(first), np.uint64(min(first + _FACTORS, end))):
                row = answer[n]
                for z in range(size):
                    weight[z] *= chance[row, z]
            mass = 0.0
            for z in range(size):
                mass += weight[z]
            scale = (cases[pattern] if first + _FACTORS >= end else 1.0) / mass
            for z in range(size):
                weight[z] *= scale
            total += cases[pattern] * math.log(mass) if with_value else 0.0
        for z in range(size):
            members[z] += weight[z]
        for n in range(start, end):
            row = answer[n]
            for z in range(size):
                expected[row, z] += weight[z]
        start = end
    return total


@lean_kernel
def undo_chances(
    answers: Answers, rater: int, d_strength: Floats, d_bias: Floats, d_log_lures: Floats
) -> None:
    """Fill in one rater's derivatives, and add to those in the logarithms of `lures`, which mean
    nothing for a state's own category."""
    size, seen = len(d_bias), answers.scratch[0]
    chance, expected = answers.chance, answers.expected
    seen.fill(0.0)
    for k in range(size):
        row = np.uint64(rater * size + k)
        for s in range(len(seen)):
            seen[s] += expected[row, s]
    for k in range(size):
        row, hard, d_own = np.uint64(rater * size + k), np.uint64(size + k), 0.0
        for s in range(len(seen)):
            residual = expected[row, s] - seen[s] * chance[row, s]
            d_own += residual
            d_log_lures[k, s] += residual
        d_bias[k] = d_own
        d_strength[k] = expected[row, k] - seen[k] * chance[row, k]
        d_strength[k] += BLUR * (expected[row, hard] - seen[hard] * chance[row, hard])
