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
    fails, meets, effort = study.least - 1, math.inf, min(study.usual, study.most)
    while True:
        outcome = forecast(effort)
        shortfall = target.shortfall(outcome)
        if shortfall <= 1:
            meets = effort
        elif effort == study.most:
            raise InputError(
                f"No design reaches {target}. With {effort} {study.effort}, the most that "
                f"can be planned here, reliability is {outcome.reliability:.3f} and intervals are "
                f"{outcome.interval:.2f} {study.unit} wide. Ask for less, or use "
                "raters who discern more or cases that differ more."
            )
        else:
            fails = effort
        step = max(1, fails // 33)
        if meets - fails <= step:
            return int(meets)
        guess = math.ceil(effort * min(shortfall, 8))
        effort = int(min(max(guess, fails + step), meets - step, study.most))
