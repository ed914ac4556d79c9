"""Figures of a fit to grades."""

from panelscale.figures.grades.cases import plot_chances, plot_decision, plot_severity
from panelscale.figures.grades.curves import (
    plot_all_tracelines,
    plot_consistency_curve,
    plot_difference,
    plot_expected_scores,
    plot_latent_response,
    plot_tracelines,
)
from panelscale.figures.grades.raters import plot_consistency, plot_harshness
from panelscale.figures.grades.table import plot_counts, plot_predictive_check, plot_table

__all__ = [
    "plot_all_tracelines",
    "plot_chances",
    "plot_consistency",
    "plot_consistency_curve",
    "plot_counts",
    "plot_decision",
    "plot_difference",
    "plot_expected_scores",
    "plot_harshness",
    "plot_latent_response",
    "plot_predictive_check",
    "plot_severity",
    "plot_table",
    "plot_tracelines",
]
