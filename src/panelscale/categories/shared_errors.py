"""Raters who are misled by the same case, and what that does to the chances of its category.

The model takes each answer as fresh evidence, and so is far too sure on real panels: a case that
fools one rater often fools the next. As in a survey with clusters, n answers are therefore worth
n / (1 + (n − 1) ρ).
"""

from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Indices

# The correlation is shrunk towards 0 by a normal prior with this SD.
_PRIOR_SD = 0.03
# The squares of a few unshared errors are added. Where nobody errs, the tiny residuals all agree.
_UNSHARED = 10.0
# The fit takes most of a shared error for the case's category, so ρ is several times what is left
# in the residuals. A large panel still outweighs its shared errors, so no case's chance falls far.
# Both figures were set on panels whose truth is known: see docs/benchmarks.md.
_ABSORBED, _LARGEST_FALL = 7.0, 0.18


class SharedErrors(NamedTuple):
    """The correlation between the residuals of two raters of a case, and its standard error."""

    correlation: float
    se: float

    @property
    def rho(self) -> float:
        likely = self.correlation / (1 + (self.se / _PRIOR_SD) ** 2)
        return min(_ABSORBED * max(likely, 0.0), 1.0)


def measure_shared_errors(case: Indices, residuals: Floats, patient: Indices) -> SharedErrors:
    """`residuals` are as in `Summaries`. Under the model the correlation is 0."""
    others = np.bincount(case)[case] - 1
    together, squares = (
        np.bincount(patient[case], own)
        for own in (residuals[0] / others.clip(1), residuals[1] * (others > 0))
    )
    total = squares.sum() + _UNSHARED
    correlation = together.sum() / total
    se = np.linalg.norm(together - correlation * squares) / total
    return SharedErrors(float(correlation), float(se))


def discount(membership: Floats, answers: Indices, rho: float) -> Floats:
    """Each case's chances, flattened by what its answers are worth. Their order stays."""
    chances = membership ** (1 / (1 + rho * (answers[:, None] - 1).clip(0)))
    chances /= chances.sum(axis=1, keepdims=True)
    fall = (membership.max(axis=1) - chances.max(axis=1)).clip(_LARGEST_FALL)
    return membership + (_LARGEST_FALL / fall)[:, None] * (chances - membership)
