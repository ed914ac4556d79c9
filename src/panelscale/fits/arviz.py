"""A fit as the DataTree that ArviZ takes: its draws, and what each draw says of each judgement."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from panelscale.data import Floats, Indices
from panelscale.errors import InputError

if TYPE_CHECKING:
    from xarray import DataTree

# One draw of each parameter, by name.
Draw = Mapping[str, Floats]

# Of the log-likelihood: 240 MB, and some seconds.
MOST_VALUES = 30_000_000


class Judgements(Protocol):
    """The answers that a model was fitted to. Each is a place in `levels`."""

    @property
    def names(self) -> tuple[str, str]:
        """Of the variable and of its dimension."""

    @property
    def axes(self) -> Mapping[str, Sequence[str]]:
        """By parameter, its dimensions after chain and draw."""

    @property
    def labels(self) -> Mapping[str, Sequence[str]]:
        """By dimension, the names of its places."""

    @property
    def levels(self) -> Sequence[str]: ...
    @property
    def observed(self) -> Indices: ...
    @property
    def about(self) -> pd.DataFrame:
        """Who judged what, with a row for each answer."""

    @property
    def cost(self) -> int:
        """The work for one draw, where an ordinary answer counts 1."""

    def log_likelihood(self, draw: Draw) -> Floats:
        """Of each answer given all the others, as leaving one out needs."""

    def simulate(self, draw: Draw, random: np.random.Generator) -> Indices: ...


def draws_to_keep(asked: int | None, kinds: Sequence[Judgements]) -> int:
    """By default as many as time and memory allow, and at least 100."""
    if asked is None:
        return max(100, MOST_VALUES // sum(kind.cost for kind in kinds))
    if asked < 1:
        raise InputError(f"draws must be at least 1, not {asked}.")
    return asked


def to_datatree(
    draws: Mapping[str, Floats],
    kinds: Sequence[Judgements],
    most: int | None,
    random: np.random.Generator,
) -> "DataTree":
    """`draws` start (chain, draw). At `most` so many of them, in all, judge the answers.

    Those whose names begin with an underscore serve only the `kinds`.
    """
    try:
        import xarray
    except ImportError as error:
        raise InputError("to_arviz needs xarray: pip install 'panelscale[arviz]'.") from error

    chains, length = next(iter(draws.values())).shape[:2]
    step = -(-length // max(draws_to_keep(most, kinds) // chains, 1))
    kept = {name: values[:, ::step] for name, values in draws.items()}
    sample = {"chain": range(chains), "draw": range(0, length, step)}
    axes = {name: along for kind in kinds for name, along in kind.axes.items()}
    labels = {name: list(along) for kind in kinds for name, along in kind.labels.items()}
    posterior = xarray.Dataset(
        {name: ([*sample, *axes.get(name, [])], x) for name, x in draws.items() if name[0] != "_"},
        {**sample, "draw": range(length), **labels},
    )
    names = "log_likelihood", "posterior_predictive", "observed_data", "constant_data"
    groups: dict[str, Any] = {name: xarray.Dataset() for name in names}
    for kind in kinds:
        (name, dimension), key = kind.names, {"levels": list(kind.levels)}
        rows = {dimension: range(len(kind.observed))}
        log_p, copies = _judge(kind, kept, random)
        groups["log_likelihood"][name] = xarray.DataArray(log_p, sample | rows)
        groups["posterior_predictive"][name] = xarray.DataArray(copies, sample | rows, attrs=key)
        groups["observed_data"][name] = xarray.DataArray(kind.observed, rows, attrs=key)
        for column, values in kind.about.items():
            about = xarray.DataArray(np.array(values.tolist()), rows)
            groups["constant_data"][f"{name}_{column}"] = about
    return xarray.DataTree.from_dict({"posterior": posterior, **groups})


def _judge(
    kind: Judgements, draws: Mapping[str, Floats], random: np.random.Generator
) -> tuple[Floats, Indices]:
    """A draw at a time, so that no more is held than the result."""
    sample = next(iter(draws.values())).shape[:2]
    log_p = np.empty((*sample, len(kind.observed)))
    copies: np.ndarray = np.empty(log_p.shape, np.int16)
    for place in np.ndindex(sample):
        draw = {name: values[place] for name, values in draws.items()}
        log_p[place], copies[place] = kind.log_likelihood(draw), kind.simulate(draw, random)
    return log_p, copies
