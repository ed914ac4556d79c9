"""The least effort that meets a target."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from panelscale.design.plan.trials import Outcome, Study
from panelscale.errors import InputError


@dataclass(frozen=True)
class Target:
    """The least reliability and the greatest mean width of a 95% interval; either may be None."""

    reliability: float | None
    interval: float | None

    def shortfall(self, outcome: Outcome) -> float:
        """About how many times the effort is needed, since error variance falls as one over it."""
        factors = []
        if self.reliability is not None:
            noise = (1 - outcome.reliability) / max(outcome.reliability, 1e-9)
            factors.append(noise * self.reliability / (1 - self.reliability))
        if self.interval is not None:
            factors.append((outcome.interval / self.interval) ** 2)
        return max(factors)

    def __str__(self) -> str:
        parts = [f"a reliability of {self.reliability:g}"] if self.reliability else []
        parts += [f"intervals at most {self.interval:g} wide"] if self.interval else []
        return " and ".join(parts)


def least_effort(study: Study, target: Target, forecast: Callable[[int], Outcome]) -> int:
    """The `per_case` that meets the target where one less, or 3% less, does not."""
    start = min(study.usual, study.most)
    found = least(lambda effort: target.shortfall(forecast(effort)), study.least, start, study.most)
    if found is None:
        outcome = forecast(study.most)
        raise InputError(
            f"No design reaches {target}. With {study.most} {study.effort}, the most that "
            f"can be planned here, reliability is {outcome.reliability:.3f} and intervals are "
            f"{outcome.interval:.2f} {study.unit} wide. Ask for less, or use "
            "raters who discern more or cases that differ more."
        )
    return found


def least(
    shortfall: Callable[[int], float], fewest: int, effort: int, most: int, near: float = 1.0
) -> int | None:
    """From a first `effort`, one that meets the target where one less, or 3% less, does not; or
    one whose shortfall is between `near` and 1. None if even the `most` will not do."""
    fails, meets = fewest - 1, math.inf
    while True:
        if (factor := shortfall(effort)) <= 1:
            meets = effort
        elif effort == most:
            return None
        else:
            fails = effort
        step = max(1, fails // 33)
        if meets - fails <= step or near < factor <= 1:
            return int(meets)
        guess = math.ceil(effort * min(factor, 8) / math.sqrt(near))
        effort = int(min(max(guess, fails + step), meets - step, most))
