"""The table of analyses. Each module turns data into a `Part`, and the order is the report's."""

from panelscale.analysis.steps import (
    accuracy,
    agreement,
    candidate,
    coefficients,
    comparisons,
    differences,
    effects,
    explanation,
    grades,
    joint,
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
    grades.STEP,
    coefficients.STEP,
    measurements.STEP,
    scale.STEP,
    explanation.STEP,
)
