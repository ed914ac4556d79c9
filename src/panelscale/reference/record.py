"""A fitted scale, frozen so that new cases can be placed on it."""

import hashlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from panelscale.data import Floats
from panelscale.data.wording import count_of
from panelscale.grades.panel import Panel
from panelscale.images.views import SavedView
from panelscale.reference.anchors import Anchors
from panelscale.reference.grade_link import GradeLink
from panelscale.reference.population import Population


@dataclass(frozen=True, eq=False)
class Calibration:
    """Raters whose habits are known, and the unnamed cases that they were calibrated on."""

    panel: Panel
    population: Population


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """Anchors to compare a new case with, calibrated raters to grade it, or both."""

    question: str
    anchors: Anchors | None = None
    grade_link: GradeLink | None = None
    calibration: Calibration | None = None
    # For each anchor that has a picture, a function that returns it as JPEG.
    pictures: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    # What the raters were asked, if it is known.
    prompt: str = ""
    notes: tuple[str, ...] = ()
    simulated: bool = False
    # For each anchor that was shown with more than one picture, or as a stack: all of its views.
    views: Mapping[str, tuple[SavedView, ...]] = field(default_factory=dict)

    def views_of(self, anchor: str) -> tuple[SavedView, ...]:
        return self.views.get(anchor) or (SavedView(screen=self.pictures[anchor]),)

    @cached_property
    def fingerprint(self) -> str:
        """Short, and the same only for references that give the same scores."""
        numbers: list[Floats | float] = []
        if anchors := self.anchors:
            numbers += [anchors.population.severity, anchors.population.sd, anchors.choice.lapse]
            numbers += filter(None, [anchors.choice.threshold, anchors.side, anchors.quirk_sd])
            numbers += [] if anchors.shared is None else [anchors.shared]
        if link := self.grade_link:
            numbers += [link.slope, link.threshold]
        if raters := self.calibration:
            numbers += [raters.panel.slope, raters.panel.threshold, raters.population.severity]
        content = b"".join(np.asarray(part, "<f8").tobytes() for part in numbers)
        return hashlib.sha256(content).hexdigest()[:8]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained file. A different scale of that name is kept beside it."""
        from panelscale.reference.file import write_reference

        write_reference(self, path)

    def __repr__(self) -> str:
        simulated = " (simulated data)" * self.simulated
        lines = [f"Reference {self.fingerprint} for '{self.question}'{simulated}"]
        if self.anchors:
            anchors = count_of(len(self.anchors.names), "anchor")
            reliability = self.anchors.reliability
            lines.append(
                f"{anchors} to compare with, {len(self.pictures):,} with pictures"
                + ("." if reliability is None else f"; reliability {reliability:.2f}.")
            )
        if self.grade_link:
            lines.append(
                f"Matching grades of '{self.grade_link.question}': {self.grade_link.scale}."
            )
        if self.calibration:
            panel = self.calibration.panel
            lines.append(f"{count_of(len(panel.raters), 'calibrated rater')}, scale {panel.scale}.")
        return "\n".join([*lines, *self.notes])
