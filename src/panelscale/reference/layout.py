"""What reference.json holds. Files in the world rely on this: never change a format, add one."""

from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

PROGRAM, FORMAT = "panelscale", 2

Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Labels = Annotated[tuple[str, ...], Field(min_length=2)]


def _require(sound: object, fault: str) -> None:
    if not sound:
        raise ValueError(fault)


def _distinct(names: tuple[str, ...]) -> bool:
    return len(set(names)) == len(names)


class Cases(BaseModel):
    severity: list[Number] = Field(min_length=2)
    sd: list[Positive]

    @model_validator(mode="after")
    def one_sd_each(self) -> Self:
        _require(len(self.sd) == len(self.severity), "each case needs one severity and one SD")
        return self


class View(BaseModel):
    """The fields of a picture are those of `images.encoding.Display`."""

    name: str
    text: str
    width: int = Field(ge=0)
    spacing: float = Field(ge=0, le=1e6)
    slices: int = Field(ge=1, le=10_000)
    white: int = Field(ge=255, le=65535)
    window: tuple[Number, Positive]
    hounsfield: bool
    sagittal: bool


class Anchors(Cases):
    names: Labels
    lapse: float = Field(gt=0, lt=1)
    # From format 2.
    tie_threshold: float = Field(0.0, ge=0, le=1e6)
    tie_share: float = Field(0.0, ge=0, lt=1)
    side: Number = 0.0
    quirk_sd: float = Field(0.0, ge=0, le=1e6)
    reliability: float | None = Field(None, ge=0, le=1)
    shared: list[list[Number]] = []
    views: dict[str, Annotated[tuple[View, ...], Field(max_length=100)]] = {}

    @model_validator(mode="after")
    def one_name_each(self) -> Self:
        _require({*map(len, self.shared)} <= {len(self.sd)}, "shared errors do not match")
        _require(len(self.names) == len(self.sd) and _distinct(self.names), "names do not match")
        return self


class GradeLink(BaseModel):
    question: str
    scale: Labels
    slope: Positive
    threshold: list[Number]

    @model_validator(mode="after")
    def thresholds_fit_the_scale(self) -> Self:
        _require(len(self.threshold) == len(self.scale) - 1, "thresholds do not match the scale")
        _require(self.threshold == sorted(self.threshold), "thresholds are out of order")
        return self


class Calibration(Cases):
    """`slope` (draw, rater), `threshold` (draw, rater, R − 1) and `cutpoints` (draw, R − 1)."""

    scale: Labels
    raters: Labels
    slope: list[list[Positive]]
    threshold: list[list[list[Number]]]
    cutpoints: list[list[Number]]
    # Format 1 lacks these: its model is the plain one, and its raters are independent.
    ambiguity_sd: list[Annotated[float, Field(ge=0, le=10)]] = [0.0]
    slip: list[Annotated[float, Field(ge=0, lt=1)]] = [0.0]
    witness: tuple[int, ...] = ()

    @model_validator(mode="after")
    def draws_match(self) -> Self:
        draws, raters, cuts = len(self.slope), len(self.raters), len(self.scale) - 1
        shapes = [np.shape(array) for array in (self.slope, self.threshold, self.cutpoints)]
        expected = [(draws, raters), (draws, raters, cuts), (draws, cuts)]
        _require(shapes == expected and _distinct(self.raters), "draws do not match the raters")
        robust = {len(self.ambiguity_sd), len(self.slip)} <= {1, draws}
        _require(robust and len(self.witness) in (0, raters), "draws do not match the raters")
        rising = (np.diff(self.threshold) >= 0).all() and (np.diff(self.cutpoints) >= 0).all()
        _require(rising, "thresholds are out of order")
        return self


class Header(BaseModel):
    """What every format starts with."""

    program: str
    format: int


class Contents(Header):
    version: str
    question: str
    prompt: str
    notes: tuple[str, ...]
    simulated: bool
    anchors: Anchors | None
    grade_link: GradeLink | None
    calibration: Calibration | None

    @model_validator(mode="after")
    def holds_a_scale(self) -> Self:
        _require(self.anchors or self.calibration, "it has neither anchors nor raters")
        return self
