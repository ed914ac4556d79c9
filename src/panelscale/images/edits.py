"""Cropping, masking, turning and mirroring."""

import math
from dataclasses import dataclass, replace

import numpy as np

from panelscale.errors import InputError
from panelscale.images.picture import Picture


@dataclass(frozen=True)
class Box:
    """A rectangle, in fractions of the unedited picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise InputError("A box is empty or reaches outside the picture. Draw it again.")

    def flipped(self) -> "Box":
        return Box(1 - self.right, self.top, 1 - self.left, self.bottom)

    def pixels(self, picture: Picture) -> tuple[slice, slice]:
        """The rows and columns of every pixel that the box touches."""
        return (
            _span(self.top, self.bottom, picture.height),
            _span(self.left, self.right, picture.width),
        )


def _span(start: float, stop: float, size: int) -> slice:
    # Rounding first keeps 0.07 × 100 = 7.000000000000001 from taking an eighth pixel.
    first = min(math.floor(round(start * size, 6)), size - 1)
    return slice(first, max(math.ceil(round(stop * size, 6)), first + 1))


@dataclass(frozen=True)
class Edit:
    """What to change in a picture. Masks turn black, and mirroring comes last."""

    crop: Box | None = None
    masks: tuple[Box, ...] = ()
    mirror: bool = False
    turn: bool = False  # a quarter, clockwise
    # For a stack: the one slice that the masks are for, and whether to reverse the slices' order.
    only_slice: int | None = None
    reverse: bool = False

    @classmethod
    def other_side(cls, sagittal: bool) -> "Edit":
        """Makes a left limb a right one. Slices from the side look alike, but in reverse order."""
        return cls(reverse=True) if sagittal else cls(mirror=True)

    def for_slice(self, place: int) -> "Edit":
        return self if self.only_slice in (None, place) else replace(self, masks=())

    def flipped(self) -> "Edit":
        """The same edit for the picture's mirror image."""
        masks = tuple(mask.flipped() for mask in self.masks)
        return replace(self, crop=self.crop and self.crop.flipped(), masks=masks)

    def apply(self, picture: Picture) -> Picture:
        levels = picture.levels.copy() if self.masks else picture.levels
        for mask in self.masks:
            levels[mask.pixels(picture)] = 0
        if self.crop:
            levels = levels[self.crop.pixels(picture)]
        if self.turn:
            levels = np.rot90(levels, -1)
        if self.mirror:
            levels = levels[:, ::-1]
        return Picture(np.ascontiguousarray(levels), picture.white, spacing=picture.spacing)
