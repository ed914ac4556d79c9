"""The true severities and raters behind a simulated study."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data import Floats
from panelscale.data.names import natural_key
from panelscale.errors import InputError

Shape = Literal["normal", "skewed", "bimodal"]
Seed = int | np.random.Generator
MOST_JUDGEMENTS = 20_000_000


@dataclass(frozen=True, eq=False)
class Truth:
    """What a fit should recover, in the order of the record's cases and raters."""

    severity: pd.Series
    # By rater: `slope` and `lapses`; `side` for comparisons; `threshold_1`… for grades.
    raters: pd.DataFrame
    # By case, for grades.
    ambiguity: pd.Series | None = None

    @property
    def threshold(self) -> Floats:
        """(rater, R − 1), on the severity scale."""
        return self.raters.filter(like="threshold_").to_numpy()


def draw_severity(count: int, shape: Shape, rng: np.random.Generator) -> Floats:
    """A sample from a population with mean 0 and SD 1.

    `skewed` has a long tail of mild cases (skewness −1), as on a waiting list for surgery.
    """
    require("cases", count, 2, MOST_JUDGEMENTS)
    match shape:
        case "normal":
            return rng.standard_normal(count)
        case "skewed":
            return (4 - rng.gamma(4, size=count)) / 2
        case "bimodal":
            return rng.choice([-0.9, 0.9], count) + rng.normal(0, np.sqrt(1 - 0.9**2), count)
    raise InputError(f"The shape '{shape}' is not known. Use normal, skewed or bimodal.")


def true_severity(
    cases: int | ArrayLike, shape: Shape, spread: float, rng: np.random.Generator
) -> pd.Series:
    """By case, in the records' order: drawn for a number of cases, else as given."""
    if isinstance(cases, int | np.integer):
        require("spread", spread, 0)
        cases = spread * draw_severity(int(cases), shape, rng)
    severity = pd.Series(cases, dtype=float, name="severity")
    if isinstance(severity.index, pd.RangeIndex):
        severity.index = [f"c{number}" for number in range(1, len(severity) + 1)]
    severity = severity.rename(index=str).rename_axis("case")
    if len(severity) < 2 or not np.isfinite(severity).all() or not severity.index.is_unique:
        raise InputError("Give one finite severity for each of two or more cases.")
    return severity.loc[sorted(severity.index, key=natural_key)]


def make_panel(count: int, **habits: ArrayLike) -> pd.DataFrame:
    """Raters named A, B… or r1, r2…, with each habit given once or for every rater."""
    require("raters", count, 1, 100_000)
    for name, values in habits.items():
        if np.shape(values) not in {(), (count,)} or not np.isfinite(values).all():
            raise InputError(f"'{name}' must be a number, or one for each of the {count} raters.")
    require("lapses", habits["lapses"], 0, 1)
    names = list(ascii_uppercase[:count])
    if count > len(names):
        names = [f"r{number}" for number in range(1, count + 1)]
    columns = {name: np.full(count, values, float) for name, values in habits.items()}
    return pd.DataFrame(columns, pd.Index(names, name="rater"))


def require(name: str, values: ArrayLike, low: float, high: float = np.inf) -> None:
    """Stop unless every value is finite and within the bounds."""
    for value in np.ravel(values).tolist():
        if not low <= value <= high or value == np.inf:
            bounds = f"at least {low:,}" if high == np.inf else f"from {low:,} to {high:,}"
            raise InputError(f"'{name}' must be {bounds}, not {value:,}.")
