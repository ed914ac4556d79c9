"""The comparisons that link two cases by at most three steps."""

from dataclasses import dataclass

import numpy as np

from panelscale.comparisons.graph import Graph
from panelscale.data import Flags, Floats, Indices

# More opponents than this in one column could not be read.
MOST_OPPONENTS = 14


@dataclass(frozen=True, eq=False)
class Network:
    """Cases as places: the `pair`, the opponents of each alone and those `shared`, mildest first.

    Each link runs from `winner` to `loser`, or is `level` if neither won more often.
    `left_out` counts the opponents on such paths that there is no room for.
    """

    pair: tuple[int, int]
    of_first: Indices
    shared: Indices
    of_second: Indices
    winner: Indices
    loser: Indices
    level: Flags
    left_out: int


def typical_pair(graph: Graph, severity: Floats) -> tuple[int, int]:
    """The largest group's compared pair that lies nearest its 65th and 35th percentiles."""
    within = np.flatnonzero(graph.group[graph.first] == 1)
    ends = np.array([graph.first[within], graph.second[within]])
    ends = np.take_along_axis(ends, np.argsort(-severity[ends], axis=0), axis=0)
    aims = np.quantile(severity[graph.group == 1], [[0.65], [0.35]])
    first, second = ends[:, np.abs(severity[ends] - aims).sum(axis=0).argmin()].tolist()
    return first, second


def network_around(graph: Graph, severity: Floats, pair: tuple[int, int]) -> Network:
    a, b = graph.first, graph.second
    met = np.zeros((2, graph.cases), bool)
    for opponents, case in zip(met, pair, strict=True):
        opponents[b[a == case]] = opponents[a[b == case]] = True
    met[:, pair] = False
    shared = met[0] & met[1]
    bridges = (met[0, a] & met[1, b]) | (met[1, a] & met[0, b])
    on_path = shared.copy()
    on_path[a[bridges]] = on_path[b[bridges]] = True
    # Where no path is short enough, the pair's own opponents are still worth seeing.
    eligible = on_path if on_path.any() else met[0] | met[1]

    columns = [np.flatnonzero(eligible & at) for at in (met[0] & ~shared, shared, met[1] & ~shared)]
    kept = [cases[:MOST_OPPONENTS] for cases in columns]
    shown = np.isin(np.arange(graph.cases), np.concatenate([*kept, pair]))
    to_pair = np.isin(a, pair) | np.isin(b, pair)
    links = shown[a] & shown[b] & (to_pair | (bridges & ~(shared[a] & shared[b])))
    lead = (2 * graph.wins - graph.count)[links]
    of_first, in_both, of_second = (cases[np.argsort(severity[cases])] for cases in kept)
    return Network(
        pair,
        of_first,
        in_both,
        of_second,
        winner=np.where(lead > 0, a[links], b[links]),
        loser=np.where(lead > 0, b[links], a[links]),
        level=lead == 0,
        left_out=sum(map(len, columns)) - sum(map(len, kept)),
    )
