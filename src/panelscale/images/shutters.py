"""Display shutters (DICOM PS3.3, C.7.6.11): what the radiographer blanked out stays unseen."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from pydicom import Dataset

from panelscale.images.greys import element
from panelscale.images.picture import Picture


def close_shutters(picture: Picture, dataset: Dataset, aspect: float) -> tuple[Picture, list[str]]:
    """Blacken what lies outside any of the shutters. `aspect` is a pixel's height over width."""

    def value(keyword: str) -> Any:
        return element(dataset, "FrameDisplayShutterSequence", keyword)

    if not (shapes := value("ShutterShape")):
        return picture, []
    inside = np.ones((picture.height, picture.width), bool)
    try:
        for shape in [shapes] if isinstance(shapes, str) else shapes:
            inside &= _opening(shape, value, picture, aspect)
    except (TypeError, ValueError):
        inside[:] = False
    if not inside.any():
        return picture, ["its shutter cannot be used, so the whole picture is shown"]
    levels = picture.levels.copy()
    levels[~inside] = 0
    return Picture(levels, picture.white), []


def _opening(
    shape: str, value: Callable[[str], Any], picture: Picture, aspect: float
) -> np.ndarray:
    """Positions count from 1, and give the row before the column."""
    rows, columns = np.ogrid[1 : picture.height + 1, 1 : picture.width + 1]
    if shape == "RECTANGULAR":
        left, right = (int(value(f"Shutter{side}VerticalEdge")) for side in ("Left", "Right"))
        top, bottom = (int(value(f"Shutter{side}HorizontalEdge")) for side in ("Upper", "Lower"))
        return (left <= columns) & (columns <= right) & (top <= rows) & (rows <= bottom)
    if shape == "CIRCULAR":
        row, column = map(int, value("CenterOfCircularShutter"))
        radius = int(value("RadiusOfCircularShutter"))
        return np.hypot((rows - row) * aspect, columns - column) <= radius
    if shape == "POLYGONAL":
        corners = np.array(value("VerticesOfThePolygonalShutter"), int).reshape(-1, 2) - 1
        opening = Image.new("1", (picture.width, picture.height))
        ImageDraw.Draw(opening).polygon(corners[:, ::-1].ravel().tolist(), fill=1)
        return np.asarray(opening)
    raise ValueError(shape)
