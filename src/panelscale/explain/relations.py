"""Each variable by itself: its range, and how it goes with severity."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from panelscale.explain.variables import Variable


def describe_variables(outcome: Variable, variables: Sequence[Variable]) -> pd.DataFrame:
    rows = {variable.name: _describe(outcome.values, variable) for variable in variables}
    return pd.DataFrame.from_dict(rows, "index").rename_axis("feature")


def correlate(variables: Sequence[Variable]) -> pd.DataFrame:
    """Pearson's correlations, each from the cases known on both sides. Categories have none."""
    ordered = [v.values.rename(v.name) for v in variables if v.kind != "category"]
    return pd.concat(ordered, axis=1).corr()


def _describe(severity: pd.Series, variable: Variable) -> dict[str, object]:
    values = variable.values.dropna()
    row: dict[str, object] = {
        "kind": variable.kind,
        "cases": len(values),
        "missing": len(severity) - len(values),
        "least": values.min() if variable.kind == "continuous" else np.nan,
        "most": values.max() if variable.kind == "continuous" else np.nan,
        "share": values.mean() if variable.kind == "yes/no" else np.nan,
        "reliability": variable.noise.reliability if variable.noise else np.nan,
    }
    both = pd.DataFrame({"variable": values, "severity": severity[values.index]})
    ordered = variable.kind != "category" and len(values) > 3
    for name, table in {"pearson": both, "spearman": both.rank()}.items():
        r = table.corr().iloc[0, 1] if ordered else np.nan
        # Fisher's z, whose variance for ranks is that of Bonett and Wright (2000).
        variance = (1 + r**2 / 2 * (name == "spearman")) / max(len(values) - 3, 1)
        reach = np.tanh(ndtri(0.975) * np.sqrt(variance))
        low, high = ((r + step) / (1 + r * step) for step in (-reach, reach))
        row |= {name: r, f"{name}_low": low, f"{name}_high": high}
    return row
