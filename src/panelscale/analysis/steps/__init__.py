"""The table of analyses. Each module turns data into a `Part`, and the order is the report's."""

from panelscale.analysis.steps import (
    accuracy,
    agreement,
    candidate,
    categories,
    coefficients,
    comparisons,
    differences,
    effects,
    explanation,
    grades,
    joint,
    levels,
    measurements,
    scale,
)

STEPS = (
    candidate.STEP,
    accuracy.STEP,
    differences.STEP,
    effects.STEP,
    joint.STEP,
    comparisons.STEP,
    agreement.STEP,
    levels.STEP,
    grades.STEP,
    categories.STEP,
    coefficients.STEP,
    measurements.STEP,
    scale.STEP,
    explanation.STEP,
)
