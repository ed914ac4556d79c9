"""Designs of many shapes, with answers drawn from the model."""

import numpy as np
from scipy.special import expit

from panelscale.data import Comparisons

SHAPES = ("random", "chain", "star", "band", "tree", "clusters", "groups")


def links(shape, cases, random):
    later = np.arange(1, cases)
    first, second = np.triu_indices(cases, 1)
    by_chance = random.random(len(first)) * cases
    kept = {
        "random": (by_chance < 20) | (second - first == 1),
        "band": second - first <= 3,
        "clusters": (first // 10 == second // 10) | (by_chance < 0.5) | (second - first == 1),
        "groups": (first % 3 == second % 3) & (by_chance < 40),
    }
    if shape in kept:
        return first[kept[shape]], second[kept[shape]]
    return {"chain": later - 1, "star": 0 * later, "tree": (later - 1) // 2}[shape], later


def answered(first, second, count, spread=1.0, seed=0, lapses=0.0):
    """The comparisons, with `count` judgements of each pair, and the centred truth."""
    random = np.random.default_rng(seed)
    truth = random.normal(0, spread, max(first.max(), second.max()) + 1)
    wins = random.binomial(count, lapses / 2 + (1 - lapses) * expit(truth[first] - truth[second]))
    scores, counts = np.repeat([1, 0], len(wins)), np.concatenate([wins, count - wins])
    pairs = Comparisons.build("q", np.tile(first, 2), np.tile(second, 2), scores, counts)
    return pairs, truth - truth.mean()


def design(shape, cases, count, **options):
    return answered(*links(shape, cases, np.random.default_rng(1)), count, **options)


def results(*rows, **options):
    """From (winner, loser, count) rows."""
    winner, loser, count = zip(*rows, strict=True)
    return Comparisons.build("q", list(winner), list(loser), 1, count, **options)
