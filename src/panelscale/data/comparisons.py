"""The choices between two cases made in answer to one question."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelscale.data.arrays import Flags, Floats, Indices
from panelscale.data.names import Names, encode
from panelscale.data.wording import count_of


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons:
    """One entry per row of comparisons, in an order that does not depend on the input's.

    `left`, `right` and `rater` are places in `cases` and `raters`. `score` is 1 where the left
    case was chosen, 0 for the right and 0.5 for a tie; `count` says how often. Where raters are
    not known, `raters` is empty and `rater` is 0. `sided` is false where left and right are not
    what the rater saw, as in a table of winners and losers. `notes` say how a table was read.
    """

    question: str
    cases: tuple[str, ...]
    raters: tuple[str, ...]
    left: Indices
    right: Indices
    score: Floats
    count: Floats
    rater: Indices
    adaptive: Flags
    seconds: Floats | None = None
    sided: bool = True
    notes: tuple[str, ...] = ()

    @classmethod
    def build(
        cls,
        question: str,
        left: Names,
        right: Names,
        score: ArrayLike,
        count: ArrayLike = 1.0,
        rater: Names | None = None,
        adaptive: ArrayLike = False,
        seconds: ArrayLike | None = None,
        sided: bool = True,
        uncompared: Iterable[str] = (),
    ) -> Self:
        """From the names of cases and raters, in any order."""
        names = pd.concat([pd.Series(left), pd.Series(right)]).array
        cases, both = encode(names, uncompared)
        lefts, rights = np.split(both, 2)
        raters, rater_index = ((), np.zeros_like(lefts)) if rater is None else encode(rater)
        score, count, times = (
            np.broadcast_to(np.asarray(values, np.float64), len(lefts))
            for values in (score, count, 0 if seconds is None else seconds)
        )
        adaptive = np.broadcast_to(np.asarray(adaptive, np.bool_), len(lefts))
        meeting = (lefts * len(cases) + rights) * max(len(raters), 1) + rater_index
        order = np.lexsort((times, adaptive, count, (2 * score).astype(np.int8), meeting))
        pair, who = (lefts[order], rights[order]), rater_index[order]
        judged = (*pair, score[order], count[order], who, adaptive[order])
        return cls(
            question, cases, raters, *judged, None if seconds is None else times[order], sided
        )

    def __len__(self) -> int:
        return len(self.score)

    def __repr__(self) -> str:
        return "\n".join([f"Comparisons for '{self.question}': {self.describe()}", *self.notes])

    def describe(self) -> str:
        """As in "13 raters, 1,087 cases, 17,207 comparisons, 12 ties"."""
        parts = [count_of(len(self.raters), "rater")] if self.raters else []
        parts += [count_of(len(self.cases), "case"), count_of(self.count.sum(), "comparison")]
        if ties := self.count[self.score == 0.5].sum():
            parts.append(count_of(ties, "tie"))
        return ", ".join(parts)

    def select(self, keep: Flags | Indices) -> Self:
        """Only the rows in `keep`. Cases and raters keep their places."""
        return replace(
            self,
            left=self.left[keep],
            right=self.right[keep],
            score=self.score[keep],
            count=self.count[keep],
            rater=self.rater[keep],
            adaptive=self.adaptive[keep],
            seconds=None if self.seconds is None else self.seconds[keep],
        )

    def to_frame(self) -> pd.DataFrame:
        """The tidy table `left, right, choice`, with `rater`, `count` and `pairing` if in use."""
        cases = np.array(self.cases, object)
        choice = np.array(["right", "tie", "left"], object)[(2 * self.score).astype(int)]
        table = {"left": cases[self.left], "right": cases[self.right], "choice": choice}
        if self.raters:
            table["rater"] = np.array(self.raters, object)[self.rater]
        if (self.count != 1).any():
            table["count"] = self.count
        if self.adaptive.any():
            table["pairing"] = np.where(self.adaptive, "adaptive", "random")
        return pd.DataFrame(table)
