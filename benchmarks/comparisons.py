"""The speed and memory of Bradley–Terry fits, against evalica, choix and arena-rank.

Every fit runs in a process of its own, from comparisons already in the tool's own form. A peer
counts only if it finishes within the limits and its estimates follow the truth.
"""

import contextlib
import io
import multiprocessing
import os
import resource
import sys
import time
import warnings

import numpy as np
import pandas as pd

from benchmarks.measure import state
from panelscale.comparisons.fit import fit_comparisons
from panelscale.simulation import simulate_comparisons

SIZES = ((1087, 17_000), (20_000, 400_000), (200_000, 4_000_000))
# A peer that is still running after this many times `map`'s time, and 10 s, is stopped.
PATIENCE = 40
DENSE_BYTES = 2e9


def study(cases, pairs):
    """evalica fails if any case never won or never lost, so each such case is given an upset."""
    record, truth = simulate_comparisons(
        cases, 13, pairs=pairs, shape="skewed", spread=3, lapses=0.02
    )
    left, right, score = record.left, record.right, record.score
    random = np.random.default_rng(0)
    while True:
        winner, loser = np.where(score == 1, left, right), np.where(score == 1, right, left)
        never_won, never_lost = (
            np.bincount(side, minlength=cases) == 0 for side in (winner, loser)
        )
        if not (never_won.any() or never_lost.any()):
            return record, truth.severity.to_numpy(), winner, loser
        rows = random.permutation(np.flatnonzero(never_won[loser] | never_lost[winner]))
        case = np.where(never_won[loser], loser, winner)[rows]
        upsets = rows[np.unique(case, return_index=True)[1]]
        score[upsets] = 1 - score[upsets]


def ours_map(record, winner, loser):
    return lambda: fit_comparisons(record, "map").estimate


def ours_bayes(record, winner, loser):
    return lambda: fit_comparisons(record).severity["severity"]


def evalica(record, winner, loser):
    import evalica

    rows = winner.tolist(), loser.tolist(), [evalica.Winner.X] * len(winner)
    return lambda: np.log(evalica.bradley_terry(*rows).scores.sort_index())


def choix(record, winner, loser):
    import choix

    rows = list(zip(winner.tolist(), loser.tolist(), strict=True))
    return lambda: choix.ilsr_pairwise(len(record.cases), rows, alpha=0.01)


def arena_rank(record, winner, loser):
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    dataset = PairDataset.from_pandas(
        pd.DataFrame({"model_a": winner, "model_b": loser, "winner": "model_a"})
    )
    order = np.argsort(np.array(dataset.competitors, int))
    return lambda: np.asarray(BradleyTerry(len(order)).fit(dataset).params["ratings"])[order]


def _work(tool, size, pipe):
    warnings.simplefilter("ignore")
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"  # JAX, under arena-rank, reports its slow steps.
    with contextlib.redirect_stdout(io.StringIO()):
        record, truth, winner, loser = study(*size)
        fit = tool(record, winner, loser)
        pipe.send(None)
        began, runs = time.perf_counter(), 0
        while runs < 2 or time.perf_counter() - began < 2:
            start = time.perf_counter()
            estimate = fit()
            seconds, runs = time.perf_counter() - start, runs + 1
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            peak *= 1 if sys.platform == "darwin" else 1024
            pipe.send((seconds, np.corrcoef(estimate, truth)[0, 1], peak))


def run(tool, size, limit=300.0):
    """The best time, the estimates' correlation with the truth and the peak memory; or None."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(tool, size, sender))
    process.start()
    sender.close()
    results = []
    with contextlib.suppress(EOFError):
        receiver.recv()
        while receiver.poll(limit):
            results.append(receiver.recv())
    process.kill()
    process.join()
    return (min(results)[0], *results[-1][1:]) if results else None


def time_peers(size, limit):
    """Seconds by peer. One that was stopped is given the limit, which flatters it."""
    times = {}
    for peer in (evalica, choix, arena_rank):
        name = f"{size[0]:,} cases: {peer.__name__}"
        if peer is not arena_rank and 8 * size[0] ** 2 > DENSE_BYTES:
            print(f"{name}: not run, as it needs matrices of {8e-9 * size[0] ** 2:,.1f} GB")
        elif (result := run(peer, size, limit)) is None:
            print(f"{name}: no answer within {limit:.0f} s")
            times[peer] = limit
        elif not result[1] > 0.8:
            print(f"{name}: its estimates do not follow the truth")
        else:
            state(f"{name}, s", result[0])
            times[peer] = result[0]
    return times


def main() -> None:
    earlier = None
    for size in SIZES:
        name = f"{size[0]:,} cases"
        mode, _, _ = run(ours_map, size)
        default, _, peak = run(ours_bayes, size)
        state(f"{name}, {size[1]:,} pairs: map, s", mode)
        state(f"{name}: bayes with intervals, s", default)
        peers = time_peers(size, max(10, PATIENCE * mode))
        state(f"{name}: fastest peer over map", min(peers.values()) / mode, at_least=30)
        if earlier is None:
            state(f"{name}: bayes with intervals over evalica", default / peers[evalica], at_most=1)
        else:
            growth = (default / earlier[1]) ** (1 / np.log10(size[1] / earlier[0]))
            state(f"{name}: growth of bayes for 10 times the data", growth, at_most=13)
        earlier = size[1], default
    state(f"{name}: peak memory of the whole process, GB", peak / 1e9, at_most=2)


if __name__ == "__main__":
    main()
