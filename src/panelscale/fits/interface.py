"""What can be asked of any fit of severities, from grades, from comparisons or from both."""

from typing import NamedTuple, Protocol, runtime_checkable

import pandas as pd

from panelscale.fits.verdict import Verdict


class Discernment(NamedTuple):
    """How well a typical rater orders two cases, with severities in the fit's unit:
    P(a over b) = lapse / 2 + (1 − lapse) σ(sharpness (a − b))."""

    sharpness: float
    lapse: float


@runtime_checkable
class SeverityFit(Protocol):
    @property
    def question(self) -> str: ...

    @property
    def unit(self) -> str:
        """Of severity: "logits" or "standard deviations"."""

    @property
    def severity(self) -> pd.DataFrame:
        """By case: severity, sd, low, high, rank, n and flags, and what the kind of fit adds."""

    @property
    def groups(self) -> pd.Series:
        """By case: 1 for the largest linked group, 2 for the next, 0 if never judged."""

    @property
    def reliability(self) -> float: ...

    @property
    def discernment(self) -> Discernment: ...

    @property
    def converged(self) -> bool: ...

    @property
    def verdict(self) -> Verdict: ...

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know before using the severities."""
