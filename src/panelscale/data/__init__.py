"""Frozen records of judgements, whether from a file, a study or a simulation."""

from panelscale.data.arrays import Flags, Floats, Indices
from panelscale.data.comparisons import Comparisons
from panelscale.data.dataset import Dataset
from panelscale.data.grades import Grades
from panelscale.data.measurements import Measurements
from panelscale.data.scale import Scale

__all__ = [
    "Comparisons",
    "Dataset",
    "Flags",
    "Floats",
    "Grades",
    "Indices",
    "Measurements",
    "Scale",
]
