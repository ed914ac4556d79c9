"""Grades on the fine scale, and what grades and comparisons each say."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

from panelscale.figures.axes import one_panel
from panelscale.figures.style import (
    BLUE,
    COLUMN,
    GREY,
    INK,
    PAGE,
    grade_colours,
    label,
    styled,
)

if TYPE_CHECKING:
    from panelscale.joint.fit import JointFit


@styled
def plot_grades(fit: "JointFit", ax: Axes | None = None) -> Figure:
    grades, severity = fit.grades, fit.some("severity")
    levels = len(grades.scale)
    figure, axes = one_panel(ax, PAGE, min(1.0 + 0.5 * levels, 7.0))
    low, high = np.quantile(severity[:, np.unique(grades.case)], [0.001, 0.999])
    edges = np.linspace(low - 0.3, high + 0.3, 161)
    for grade, colour in enumerate(grade_colours(levels)):
        counts = np.histogram(severity[:, grades.case[grades.grade == grade]], edges)[0]
        height = gaussian_filter1d(counts.astype(float), 2.5)
        top = grade + 0.9 * height / max(height.max(), 1e-9)
        axes.fill_between((edges[1:] + edges[:-1]) / 2, grade, top, color=colour, alpha=0.6, lw=0)
    for grade, (middle, lowest, highest) in enumerate(fit.cutpoints.to_numpy(), 1):
        axes.vlines(middle, grade - 1, grade + 0.9, INK, linewidth=0.8, linestyles="dashed")
        axes.plot([lowest, highest], [grade - 0.05] * 2, color=INK, solid_capstyle="butt", lw=2)
    axes.set_yticks(np.arange(levels) + 0.35, [label(name, 16) for name in grades.scale.labels])
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel="Severity (SD)", ylabel="Grade given", xlim=edges[[0, -1]])
    return figure


@styled
def plot_sources(fit: "JointFit", ax: Axes | None = None) -> Figure:
    figure, axes = one_panel(ax, COLUMN, COLUMN)
    many = len(fit.graded.mean) > 300
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, zorder=0)
    axes.scatter(
        fit.compared.mean,
        fit.graded.mean,
        s=5 if many else 14,
        color=BLUE,
        alpha=0.4 if many else 0.8,
        linewidths=0,
        rasterized=many,
    )
    axes.set(xlabel="Severity from comparisons (SD)", ylabel="Severity from grades (SD)")
    return figure
