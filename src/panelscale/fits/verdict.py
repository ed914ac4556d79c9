"""Can this fit be trusted? The answer is the worst outcome among checks that can fail."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import ndtr

from panelscale.data import Floats

Trust = Literal["yes", "with care", "no"]
_FROM_BEST: tuple[Trust, ...] = ("yes", "with care", "no")

# A difference is beyond chance below this p. A verdict rests on several checks, and a sound
# study should pass them all.
BEYOND_CHANCE = 0.005


@dataclass(frozen=True)
class Check:
    name: str
    # What was checked, as in "Two raters give the same grade".
    title: str
    trusted: Trust
    # If it failed: a sentence on what does not fit, and the results to distrust, as in "the ranks".
    fault: str = ""
    distrust: str = ""
    # Of a comparison with the model's replicates: the data's figure, the replicates' mean and
    # 95% range, and the two-sided p.
    observed: float = np.nan
    expected: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan

    @property
    def passed(self) -> bool:
        return self.trusted == "yes"


def compare(
    name: str,
    title: str,
    observed: float,
    replicates: Floats,
    matters: float,
    fault: str,
    distrust: str,
    tries: int = 1,
    beyond_chance: float = BEYOND_CHANCE,
) -> Check:
    """Hold a statistic of the data against the same statistic of the model's replicates.

    It fails on a difference that is both beyond chance and at least `matters`, so that a large
    sound study passes; at twice that, the answer is "no". `fault` may name `{observed}` and
    `{expected}`. If the statistic is the worst of several, `tries` is their number.
    """
    expected, spread = float(np.mean(replicates)), float(np.std(replicates))
    gap = abs(observed - expected)
    # The normal tail reaches beyond the replicates, but is too thin for a count of rare events.
    as_far = np.mean((replicates - observed) * np.sign(observed - expected) >= 0)
    p = min(float(2 * tries * max(ndtr(-gap / max(spread, 1e-12)), as_far)), 1.0)
    trusted = _FROM_BEST[min(int(gap / matters), 2) if p < beyond_chance else 0]
    low, high = np.quantile(replicates, [0.025, 0.975]).tolist()
    words = fault.format(observed=observed, expected=expected), distrust
    figures = float(observed), expected, low, high, p
    return Check(name, title, trusted, *(("", "") if trusted == "yes" else words), *figures)


def require(
    name: str, title: str, holds: bool, fault: str, distrust: str = "", otherwise: Trust = "no"
) -> Check:
    """A check that needs no replicates, such as that the sampler converged."""
    return Check(name, title, "yes") if holds else Check(name, title, otherwise, fault, distrust)


@dataclass(frozen=True, repr=False)
class Verdict:
    checks: tuple[Check, ...]

    @property
    def trusted(self) -> Trust:
        return max((check.trusted for check in self.checks), key=_FROM_BEST.index)

    @property
    def failed(self) -> list[Check]:
        """The worst first."""
        failed = [check for check in self.checks if not check.passed]
        return sorted(failed, key=lambda check: check.trusted != "no")

    @property
    def reasons(self) -> tuple[str, ...]:
        """For each failed check, what does not fit and which results to distrust."""
        return tuple(
            f"{check.fault} Distrust {check.distrust}." if check.distrust else check.fault
            for check in self.failed
        )

    @property
    def summary(self) -> dict[str, Any]:
        """The entries of summary.json."""
        checks = {check.name: {"passed": check.passed, **asdict(check)} for check in self.checks}
        for entry in checks.values():
            entry |= {key: None for key, value in entry.items() if value != value}
        return {"trusted": self.trusted, "checks": checks}

    def __repr__(self) -> str:
        return " ".join([f"Can this fit be trusted? {self.trusted.capitalize()}.", *self.reasons])
