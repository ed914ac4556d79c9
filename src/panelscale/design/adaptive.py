"""The most useful pairs to ask next."""

from collections.abc import Iterable
from numbers import Integral
from os import PathLike

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from panelscale.comparisons.bayes import fit_roughly
from panelscale.comparisons.graph import Graph
from panelscale.data import Comparisons, Floats, Indices
from panelscale.data.names import encode
from panelscale.errors import InputError, list_some
from panelscale.families.choice import Choice
from panelscale.numerics.threads import one_thread

RANDOM_ROUNDS, RANDOM_SHARE, CANDIDATES = 2, 0.1, 12
MOST_PAIRS = 1_000_000


def next_pairs(
    cases: Iterable[str],
    pairs_so_far: Comparisons | pd.DataFrame | str | PathLike[str] | None = None,
    count: int = 250,
    seed: int = 0,
    pending: Iterable[tuple[str, str]] = (),
) -> pd.DataFrame:
    """`count` pairs of `cases`, as `left`, `right` and `pairing` (`random` or `adaptive`).

    Every case first gets two random opponents, and groups are joined. After that a tenth of the
    pairs stay random, and the rest are those expected to shrink the severities' variances most.
    No pair comes twice until all have come once. `pending` pairs were handed out but are not yet
    answered. Keep `pairing` with the answers: held-out scores are honest only on random pairs.
    """
    names = _names(cases)
    if not isinstance(count, Integral) or not 0 <= count <= MOST_PAIRS:
        raise InputError(
            f"The count of pairs must be a whole number up to {MOST_PAIRS:,}, not {count}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed}.")
    answered = _read(pairs_so_far, names)
    waiting = names.get_indexer([str(case) for pair in pending for case in pair]).reshape(-1, 2).T
    asked = np.hstack([waiting, _places(answered, names)])
    asked = asked[:, (asked >= 0).all(axis=0)]
    # A caller who keeps one seed for every batch still gets fresh draws.
    batch = _Batch(len(names), asked, count, np.random.default_rng([seed, asked.shape[1]]))

    batch.add_whole_round_robins()
    batch.add_random_rounds(RANDOM_ROUNDS)
    batch.join_groups()
    if answered is None:
        batch.add_random_rounds(np.inf)
    batch.add_random(int(RANDOM_SHARE * batch.missing + batch.random.random()))
    at_random = count - batch.missing
    if answered is not None and batch.missing:
        _add_adaptive(batch, names, answered)

    order = batch.random.permutation(count)
    left, right = batch.random.permuted(batch.chosen, axis=0)[:, order]
    pairing = np.where(order < at_random, "random", "adaptive")
    return pd.DataFrame({"left": names[left], "right": names[right], "pairing": pairing})


def _names(cases: Iterable[str]) -> pd.Index:
    if isinstance(cases, str | Integral | pd.DataFrame):
        raise InputError("Give the cases as a list of their names.")
    names = pd.Index(encode(list(cases))[0])
    if len(names) < 2:
        raise InputError(f"Pairs need at least two cases, not {len(names)}.")
    return names


def _read(
    pairs: Comparisons | pd.DataFrame | str | PathLike[str] | None, names: pd.Index
) -> Comparisons | None:
    if pairs is None or (isinstance(pairs, Comparisons | pd.DataFrame) and len(pairs) == 0):
        return None
    if not isinstance(pairs, Comparisons):
        from panelscale.tables import read_comparisons

        pairs = read_comparisons(pairs)
    if not names.isin(pairs.cases).any():
        raise InputError(
            f"The pairs so far are of {list_some(pairs.cases, 3)}, and the cases are "
            f"{list_some(names, 3)}: they have none in common. Use the same names in both."
        )
    return pairs


def _places(pairs: Comparisons | None, names: pd.Index) -> Indices:
    """The two sides' places in `names`, or −1 for a case that is no longer on offer."""
    if pairs is None:
        return np.zeros((2, 0), np.int64)
    return names.get_indexer(pairs.cases)[np.array([pairs.left, pairs.right])]


class _Batch:
    """The pairs chosen so far, in two rows, and which pairs are still on offer."""

    def __init__(self, cases: int, asked: Indices, count: int, random: np.random.Generator) -> None:
        self.cases, self.count, self.random = cases, count, random
        self.chosen = np.zeros((2, 0), np.int64)
        self._asked = np.sort(self._keys(asked))
        self._degree = np.bincount(asked.ravel(), minlength=cases)
        # Once most pairs are taken, a random draw would seldom hit a free one.
        crowded = cases * (cases - 1) // 2 <= 4 * (len(self._asked) + count)
        self._every_pair = np.array(np.triu_indices(cases, 1)) if crowded else None

    @property
    def missing(self) -> int:
        return self.count - self.chosen.shape[1]

    def _keys(self, pairs: Indices) -> Indices:
        return np.minimum(*pairs) * self.cases + np.maximum(*pairs)

    def _times_asked(self, pairs: Indices) -> Indices:
        keys = self._keys(pairs)
        return self._asked.searchsorted(keys, "right") - self._asked.searchsorted(keys, "left")

    def add(self, pairs: Indices) -> None:
        pairs = pairs[:, : self.missing]
        self.chosen = np.hstack([self.chosen, pairs])
        self._asked = np.sort(np.concatenate([self._asked, self._keys(pairs)]), kind="stable")
        self._degree += np.bincount(pairs.ravel(), minlength=self.cases)

    def candidates(self, each: int) -> Indices:
        """About `each` pairs for every case, in random order, of those least often asked."""
        if self._every_pair is None:
            first = np.repeat(np.arange(self.cases), each)
            second = (first + self.random.integers(1, self.cases, len(first))) % self.cases
            keys = np.unique(self._keys(np.array([first, second])))
            pairs = np.array(np.divmod(keys, self.cases))
            pairs = pairs[:, self._times_asked(pairs) == 0]
        else:
            times = self._times_asked(self._every_pair)
            pairs = self._every_pair[:, times == times.min()]
        return pairs[:, self.random.permutation(pairs.shape[1])[: each * self.cases]]

    def add_whole_round_robins(self) -> None:
        if self._every_pair is not None:
            self.add(np.tile(self._every_pair, self.missing // self._every_pair.shape[1]))

    def add_random(self, count: int) -> None:
        goal = max(self.missing - count, 0)
        while self.missing > goal:
            self.add(self.candidates(1)[:, : self.missing - goal])

    def add_random_rounds(self, rounds: float) -> None:
        """Random pairs of the cases seen least, until each has had `rounds` opponents."""
        while self.missing and self._degree.min() < rounds:
            needy = self.random.permutation(np.flatnonzero(self._degree == self._degree.min()))
            pairs = needy[: len(needy) // 2 * 2].reshape(2, -1)
            pairs = pairs[:, self._times_asked(pairs) == 0]
            if pairs.size == 0:
                pairs = self.candidates(CANDIDATES)
                degrees = np.sort(self._degree[pairs], axis=0)
                pairs = _disjoint(pairs[:, np.lexsort(degrees[::-1])], (len(needy) + 1) // 2)
            self.add(pairs)

    def join_groups(self) -> None:
        """Link one random case of each group to one of the next."""
        links = np.ones(len(self._asked)), np.divmod(self._asked, self.cases)
        group = connected_components(coo_array(links, (self.cases,) * 2), directed=False)[1]
        shuffled = self.random.permutation(self.cases)
        envoys = shuffled[np.unique(group[shuffled], return_index=True)[1]]
        self.add(np.array([envoys[:-1], envoys[1:]]))


def _disjoint(pairs: Indices, most: int) -> Indices:
    """The first `most` pairs that share no case with an earlier one taken."""
    taken: set[int] = set()
    kept = []
    for place, pair in enumerate(zip(*pairs.tolist(), strict=True)):
        if taken.isdisjoint(pair):
            taken.update(pair)
            kept.append(place)
            if len(kept) == most:
                break
    return pairs[:, kept]


def _add_adaptive(batch: _Batch, names: pd.Index, answered: Comparisons) -> None:
    """Fill the batch in turns, each allowing for what the turns before it are expected to teach."""
    mean, variance, choice = _beliefs(names, answered)
    while batch.missing:
        pairs = batch.candidates(CANDIDATES)
        gains = _gains(pairs, mean, variance, choice).sum(axis=0)
        pairs = _disjoint(pairs[:, np.argsort(-gains)], min(batch.missing, batch.cases // 4 + 1))
        variance[pairs] -= _gains(pairs, mean, variance, choice)
        batch.add(pairs)


def _beliefs(names: pd.Index, answered: Comparisons) -> tuple[Floats, Floats, Choice]:
    """Means and variances by case, the prior's for one not yet compared; and how raters choose."""
    graph = Graph.of(answered)
    with one_thread():
        sweep = fit_roughly(answered, graph)
    spread, _, lapse, threshold, _ = sweep.summary
    place = pd.Index(answered.cases).get_indexer(names)
    known = (place >= 0) & (graph.group[place] > 0)
    mean = np.where(known, graph.centre(sweep.mean)[place], 0.0)
    variance = np.where(known, sweep.variance[place], spread**2)
    return mean, variance, Choice(lapse, threshold, sweep.model.tie_share)


def _gains(pairs: Indices, mean: Floats, variance: Floats, choice: Choice) -> Floats:
    """How much one answer is expected to shrink the variance of each case in each pair."""
    first, second = pairs
    information = choice.information(mean[first] - mean[second], variance[first] + variance[second])
    return information * variance[pairs] ** 2
