"""Draws with their cases' and raters' names, for ArviZ."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from panelscale.data import Floats, Grades

if TYPE_CHECKING:
    from xarray import DataTree

_AXES = {"severity": ["case"], "slope": ["rater"], "threshold": ["rater", "boundary"]}


def label_draws(draws: Mapping[str, Floats], grades: Grades) -> "DataTree":
    import xarray

    chains, length = draws["slope"].shape[:2]
    posterior = xarray.Dataset(
        {name: (["chain", "draw", *_AXES.get(name, [])], x) for name, x in draws.items()},
        {
            "chain": range(chains),
            "draw": range(length),
            "case": list(grades.cases),
            "rater": list(grades.raters),
            "boundary": list(grades.scale.labels[1:]),
        },
    )
    observed = grades.to_frame().rename_axis("judgement").to_xarray()
    return xarray.DataTree.from_dict({"posterior": posterior, "observed_data": observed})
