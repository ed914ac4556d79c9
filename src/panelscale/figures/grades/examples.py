"""Pictures of cases along the scale."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from panelscale.figures.comparisons import show_picture
from panelscale.figures.style import PAGE, label, new_figure, styled


@styled
def plot_examples(
    cases: pd.DataFrame, pictures: Mapping[str, Path], settled: Mapping[str, str]
) -> Figure:
    """`cases` has the `severity` and `grade` of each."""
    figure = new_figure(PAGE, 0.5 + 0.15 * bool(settled) + PAGE / 5)
    for place, (case, row) in enumerate(cases.iterrows(), 1):
        frame = figure.add_subplot(1, len(cases), place)
        show_picture(frame, pictures[str(case)])
        severity = f"{row['severity']:z.1f}".replace("-", "−")
        grades = f"Grade {label(row['grade'], 12)}"
        if settled:
            outcome = f"Settled as {label(settled[case], 8)}" if case in settled else "Not settled"
            grades = f"{outcome}\nPanel's grade {label(row['grade'], 6)}"
        frame.set_title(f"{label(str(case), 16)}\nSeverity {severity}\n{grades}", size=8)
    return figure
