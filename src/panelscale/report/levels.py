"""The chapter on agreement at each level of a code."""

import pandas as pd

from panelscale.agreement.titles import TITLES
from panelscale.errors import list_some
from panelscale.report.blocks import Chapter, Finding, Section, Table
from panelscale.report.cells import percent, show_estimate

_METHODS = (
    "Agreement was also calculated at each coarser level of the classification, by shortening "
    "every code by one part at a time."
)


def chapter(levels: pd.DataFrame, kappa: str) -> Chapter:
    exact, kappas = (levels[levels["coefficient"] == name] for name in ("percent", kappa))
    figures = kappas[["value", "low", "high"]].to_numpy()
    frame = pd.DataFrame(
        {
            "Level": kappas["level"].to_numpy(),
            "Categories": kappas["categories"].to_numpy(),
            "Exact agreement": [*map(percent, exact["value"])],
            f"{TITLES[kappa]} (95% CI)": [*map(show_estimate, figures)],
        }
    )
    said = list_some(
        f"{show_estimate(own, 'CI')} with {count} categories ({level})"
        for own, level, count in zip(figures, frame["Level"], frame["Categories"], strict=True)
    )
    caption = "Agreement between raters at each level of the classification, from the finest."
    return Chapter(
        "Levels of the classification",
        [Finding("How well do raters agree at coarser levels?", f"{TITLES[kappa]} is {said}.")],
        [Section("", [Table(frame, caption, main=True)])],
        _METHODS,
        results=f"By the level of the classification, {TITLES[kappa]} was {said}.",
        primary=f"{TITLES[kappa]} at each level of the classification",
    )
