"""Choices between two cases, drawn from the Bradley–Terry model."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data import Comparisons, Indices
from panelscale.families.choice import Choice
from panelscale.simulation.truth import (
    MOST_JUDGEMENTS,
    Seed,
    Shape,
    Truth,
    make_panel,
    require,
    true_severity,
)


def random_rounds(cases: int, rounds: int, rng: np.random.Generator) -> Indices:
    """(round, pair, side): each round shuffles the cases and pairs them off.

    This is the design of Pedersen et al. (2021). With an odd number, one case sits out.
    """
    shuffled = rng.permuted(np.tile(np.arange(cases), (rounds, 1)), axis=1)
    return shuffled[:, : cases // 2 * 2].reshape(rounds, cases // 2, 2)


def simulate_comparisons(
    cases: int | ArrayLike = 100,
    raters: int = 5,
    per_case: int = 20,
    *,
    pairs: int | None = None,
    shape: Shape = "normal",
    spread: float = 2.0,
    slope: ArrayLike = 1.0,
    lapses: ArrayLike = 0.0,
    side: ArrayLike = 0.0,
    ties: float = 0.0,
    repeats: float = 0.0,
    question: str = "severity",
    seed: Seed = 0,
) -> tuple[Comparisons, Truth]:
    """A study of `per_case` random rounds, shared evenly among the raters, and its truth.

    `cases` is a number of cases, whose severities have the given `shape` and SD `spread` in
    logits, or the severities themselves. `pairs` cuts the rounds off at an exact total instead.
    `slope` (0 clicks at random, −1 is reversed), `lapses` and `side` (logits in favour of the
    left) are one value or one per rater. Cases that seem less than `ties` logits apart are called a
    tie. A share `repeats` of the pairs is put to the same rater again with the sides swapped.
    The true severities are centred, as a fit's are.
    """
    rng = np.random.default_rng(seed)
    severity = true_severity(cases, shape, spread, rng)
    severity -= severity.mean()
    require("ties", ties, 0)
    require("repeats", repeats, 0, 1)
    panel = make_panel(raters, slope=slope, lapses=lapses, side=side)

    per_round = len(severity) // 2
    require("per_case", per_case, 1)
    pairs = per_case * per_round if pairs is None else pairs
    require("pairs", pairs, raters, MOST_JUDGEMENTS)
    shown = random_rounds(len(severity), -(-pairs // per_round), rng).reshape(-1, 2)[:pairs]
    rater = np.arange(pairs) * raters // pairs
    again = rng.choice(pairs, round(repeats * pairs), replace=False)
    left, right = np.concatenate([shown, shown[again, ::-1]]).T
    rater = np.concatenate([rater, rater[again]])

    theta = severity.to_numpy()
    slopes, lapse, sides = panel.to_numpy()[rater].T
    score = Choice(lapse, ties).simulate(slopes * (theta[left] - theta[right]) + sides, rng)
    comparisons = Comparisons.build(
        question,
        pd.Categorical.from_codes(left, severity.index),
        pd.Categorical.from_codes(right, severity.index),
        score,
        rater=pd.Categorical.from_codes(rater, panel.index),
        uncompared=severity.index,
    )
    return comparisons, Truth(severity, panel)
