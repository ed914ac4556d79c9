"""One person placing one new case, each comparison chosen from the answers so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from panelscale.data import Comparisons, Indices
from panelscale.reference.anchors import Anchors, Answer


class Turn(NamedTuple):
    anchor: int
    new_on_left: bool


@dataclass(eq=False)
class Turns:
    """`among` are the anchors that can be shown. None is shown twice."""

    anchors: Anchors
    among: Indices
    wanted: int
    # Whether the left case was chosen; None where the anchor was passed over.
    history: list[tuple[Turn, bool | None]] = field(default_factory=list)

    @property
    def answers(self) -> list[Answer]:
        return [
            Answer(turn.anchor, float(left == turn.new_on_left), side=2 * turn.new_on_left - 1)
            for turn, left in self.history
            if left is not None
        ]

    @property
    def unseen(self) -> Indices:
        return np.setdiff1d(self.among, [turn.anchor for turn, _ in self.history])

    def next_turn(self) -> Turn | None:
        answers = self.answers
        if len(answers) >= self.wanted or not len(self.unseen):
            return None
        anchors = self.anchors.without_ties()
        anchor = anchors.choose_opponent(anchors.locate(answers), self.unseen)
        # Left, right, right, left...: even over every pair of turns, without plain alternation.
        return Turn(anchor, len(answers).bit_count() % 2 == 0)

    def to_comparisons(self, question: str, name: str) -> Comparisons:
        """The answers as they were given. `name` is the new case's, made unlike any anchor's."""
        while name in self.anchors.names:
            name += " (new)"
        given = [(turn, left) for turn, left in self.history if left is not None]
        sides = [
            (name, self.anchors.names[t.anchor])[:: 1 if t.new_on_left else -1] for t, _ in given
        ]
        lefts, rights = map(list, zip(*sides, strict=True))
        scores = [left for _, left in given]
        return Comparisons.build(question, lefts, rights, scores, adaptive=True)
