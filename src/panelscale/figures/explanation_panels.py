"""Severity against each feature, model and grade, in rows of small panels."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from panelscale.errors import InputError
from panelscale.figures.axes import several_panels
from panelscale.figures.style import BLUE, GREY, PAGE, VERMILION, label, styled

if TYPE_CHECKING:
    from panelscale.explain.result import Explanation
    from panelscale.explain.variables import Variable

MOST_FEATURES, MOST_MODELS = 20, 6
_MOST_TICKS = 12


@styled
def draw_features(explanation: "Explanation", ax: Axes | None = None) -> Figure:
    """The variables that go most closely with severity first, each with its spline."""
    closeness = explanation.variables["spearman"].abs().dropna()
    names = closeness.nlargest(MOST_FEATURES).index
    variables = {variable.name: variable for variable in explanation.described}
    figure, panels = _panels(ax, len(names), 5, explanation.outcome.name)
    for axes, name in zip(panels, names, strict=True):
        x, y, trend = explanation.trends[name]
        if variables[name].kind == "continuous":
            _scatter(axes, x, y)
            axes.xaxis.set_major_locator(MaxNLocator(3))
        else:
            _scatter(axes, _jitter(x), y)
            _name_levels(axes, variables[name])
        axes.plot(x, trend, color=VERMILION)
        axes.set_xlabel(label(name, 20), labelpad=1)
    return figure


@styled
def draw_predictions(explanation: "Explanation", ax: Axes | None = None) -> Figure:
    """Observed against fitted severity, for the best models."""
    ranked = sorted(explanation.predictions.items(), key=lambda item: -item[1].adjusted_r2)
    best = ranked[:MOST_MODELS]
    name = label(explanation.outcome.name)
    figure, panels = _panels(ax, len(best), 4 if len(best) == 4 else 3, f"Observed {name}")
    for axes, (model, prediction) in zip(panels, best, strict=True):
        _scatter(axes, prediction.fitted, prediction.observed)
        ends = [prediction.observed.min(), prediction.observed.max()]
        axes.plot(ends, ends, color=GREY, linewidth=0.8)
        axes.set_title(f"{label(model)}\nadjusted r² {prediction.adjusted_r2:.2f}", size=8)
        axes.set_xlabel("Predicted")
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


@styled
def draw_within_grades(explanation: "Explanation", ax: Axes | None = None) -> Figure:
    """Every case above its grade, with a bar at the grade's mean."""
    grades = explanation.grades[:MOST_MODELS]
    figure, panels = _panels(ax, len(grades), 3, explanation.outcome.name)
    for axes, grade in zip(panels, grades, strict=True):
        _scatter(axes, _jitter(grade.values.to_numpy()), explanation.outcome.values)
        places = np.arange(len(grade.levels))
        means = explanation.within_grades[grade.name]["mean"].to_numpy()[places]
        axes.hlines(means, places - 0.38, places + 0.38, VERMILION, zorder=3)
        _name_levels(axes, grade)
        axes.set_xlabel(label(grade.name))
    return figure


def _panels(
    ax: Axes | None, count: int, most_across: int, vertical: str
) -> tuple[Figure, list[Axes]]:
    if count == 0:
        raise InputError("This explanation has nothing for that figure to show.")
    across = min(count, most_across)
    down = -(-count // across)
    width = min(3.5, PAGE / across)
    height = 0.5 + min(2.4, width) * down
    figure, panels = several_panels(ax, width * across, height, (down, across), range(count))
    for place, axes in enumerate(panels[1:], 1):
        axes.sharey(panels[0])
        axes.yaxis.set_visible(place % across == 0)
    panels[0].yaxis.set_major_locator(MaxNLocator(4))
    panels[(down - 1) // 2 * across].set_ylabel(label(vertical, 40))
    return figure, panels


def _scatter(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """The more cases there are, the smaller and fainter their dots."""
    count = np.size(x)
    size, opacity = np.clip(65 / np.sqrt(count), 0.7, 4), np.clip(12 / np.sqrt(count), 0.05, 0.8)
    axes.plot(x, y, "o", color=BLUE, ms=size, mew=0, alpha=opacity, rasterized=count > 300)


def _jitter(places: np.ndarray) -> np.ndarray:
    return places + np.random.default_rng(0).uniform(-0.28, 0.28, len(places))


def _name_levels(axes: Axes, variable: "Variable") -> None:
    names = [label(level, 12) for level in variable.levels or ("no", "yes")]
    step = -(-len(names) // _MOST_TICKS)
    crowded = sum(map(len, names[::step])) > 16
    axes.set_xticks(range(len(names))[::step], names[::step], rotation=90 if crowded else 0)
    axes.set_xlim(-0.6, len(names) - 0.4)
