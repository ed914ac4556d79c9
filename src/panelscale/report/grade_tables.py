"""The tables of the chapter on grades, in a reader's words."""

import numpy as np
import pandas as pd

from panelscale.data.wording import name_one
from panelscale.grades.flags import ANOMALOUS, IN_DOUBT
from panelscale.grades.reordered import ReorderedTable
from panelscale.grades.result import GradeResults
from panelscale.report.blocks import Table
from panelscale.report.cells import percent, show_estimate, show_number


def cases_table(results: GradeResults, rows: int) -> Table:
    flags, labels = results.case_flags, results.fit.grades.scale.labels
    cases = results.severity.assign(
        group=results.fit.groups.replace(0, np.nan),
        order=results.certainty.where(flags[IN_DOUBT]).mask(flags[ANOMALOUS], 0.0),
    ).sort_values(["order", "group", "rank"], kind="stable")
    votes = cases[[f"votes_{label}" for label in labels]]
    shown = {
        "Case": cases.index,
        "Severity": cases["severity"],
        "95% interval": _interval(cases["low"], cases["high"]),
        "Votes": [_votes(labels, row) for row in votes.fillna(0).to_numpy().tolist()],
        "Panel's grade": cases["grade"],
        "Certainty": results.fit.chances.max(axis=1)[cases.index].map(percent),
    }
    if results.decision:
        shown[f"Chance of {results.decision.at} or above"] = cases["p_over_line"].map(percent)
    caption = "Flagged cases first, then from the most severe. severity.csv has every case."
    if "ambiguity" in cases:
        shown["Ambiguity"] = cases["ambiguity"].map(lambda s: show_number(s, 1))
        caption += (
            " Ambiguity is 1 for a usual case, and 2 where raters' errors are twice as large."
        )
    if cases["flags"].any():
        shown["Flags"] = cases["flags"]
    return Table(pd.DataFrame(shown), caption, rows=rows)


def _votes(labels: tuple[str, ...], counts: list[int]) -> str:
    votes = [f"{count} for “{label}”" for label, count in zip(labels, counts, strict=True) if count]
    return ", ".join(vote.replace(" ", "\N{NO-BREAK SPACE}", 2) for vote in votes) or "–"


def raters_table(results: GradeResults, rows: int) -> Table:
    raters = results.raters.assign(group=results.fit.links.rater)
    raters = raters.sort_values(["group", "harshness_rank"])
    places = np.arange(len(raters))
    from_an_end = np.where(raters["flags"] == "", np.minimum(places, places[::-1]), -1)
    raters = raters.iloc[np.sort(np.argsort(from_an_end, kind="stable")[:rows])]
    bounded = raters["consistency_is_lower_bound"]
    low, high = raters["consistency_low"], raters["consistency_high"]
    shown = {
        "Rater": raters.index,
        "Grades given": raters["n"],
        "Same grade twice": np.where(bounded, "≥ ", "")
        + raters["consistency"].map(percent)
        + [f" ({limits})" for limits in _interval(low, high, ".0%")],
    }
    if raters["repeats"].any():
        counts = zip(raters["repeats_unchanged"], raters["repeats"], strict=True)
        shown["Repeats unchanged"] = [f"{same} of {of}" if of else "–" for same, of in counts]
    harshness = raters[["harshness", "harshness_low", "harshness_high"]].to_numpy()
    shown["Harshness"] = [show_estimate(row) for row in harshness]
    if results.decision:
        shown["Other side"] = (raters["overtreats"] + raters["undertreats"]).map(percent)
    if raters["flags"].any():
        shown["Flags"] = raters["flags"]
    caption = (
        "The raters, from harshest to most lenient, with 95% credible intervals. “Same grade "
        "twice” is the model's chance that a rater repeats a grade, and harshness is how many "
        "grades above the average rater they put a case."
    )
    if results.decision:
        caption += " “Other side” is the share of grades across the line from the panel's view."
    if bounded.any():
        caption += " For a rater without repeats, the chance of the same grade is a lower bound."
    if len(raters) < len(results.raters):
        caption += (
            f" Of {len(results.raters):,} raters, those flagged or at either end are shown; "
            "raters.csv has them all."
        )
    return Table(pd.DataFrame(shown), caption, main=len(raters) == len(results.raters))


def reordered_table(table: ReorderedTable) -> Table:
    cells, margins = table.to_frame(), table.case_margins()
    means = table.rater_margins()["mean"].map("{:.1f}".format)
    frame = pd.DataFrame(
        [
            *([case, *cells.iloc[row], *margins.iloc[row]] for row, case in enumerate(cells.index)),
            ["Mean", *means, np.nan, np.nan],
        ],
        columns=["Case", *cells.columns, "Mean", "Variance"],
    )
    marked = pd.DataFrame(np.pad(table.marked(), ((0, 1), (1, 2))), columns=frame.columns)
    caption = "The same table with its means and variances. Unusual grades are emphasised."
    return Table(frame, caption, marked, rows=len(frame))


def unusual_table(unusual: pd.DataFrame) -> Table:
    names = ["case", "rater", *(["reading"] if unusual["reading"].max() > 1 else []), "grade"]
    frame = unusual[names].rename(columns=str.capitalize)
    frame["Expected from the others"] = unusual["expected"]
    caption = "The most unusual grades, oddest first. A few arise by chance in any table."
    return Table(frame, caption, rows=10)


def cutpoints_table(cutpoints: pd.DataFrame) -> Table:
    shown = {
        "Grade": cutpoints.index,
        "Begins at severity": cutpoints["cutpoint"],
        "95% interval": _interval(cutpoints["low"], cutpoints["high"]),
    }
    return Table(pd.DataFrame(shown), "The panel's cut-points: where each grade begins.")


def merging_table(at: str, merging: pd.DataFrame) -> Table:
    shown = {
        "Raters": merging.index,
        "Wrong side, full scale": merging["wrong_side"].map("{:.1%}".format),
        "Wrong side, merged": merging["wrong_side_merged"].map("{:.1%}".format),
        "Error of severity, full scale": merging["error"],
        "Error of severity, merged": merging["error_merged"],
    }
    caption = (
        f"What is lost by merging the grades into two, below {at} and from {at} "
        "up: simulated cases, scored by the model from raters drawn from this panel."
    )
    return Table(pd.DataFrame(shown), caption)


def panels_table(case: str, panels: pd.DataFrame) -> Table:
    shown = {"Raters": panels.index, "Panels tried": panels["panels"]}
    for column in panels.filter(regex="^p_"):
        shown[f"Grade {column.removeprefix('p_')}"] = panels[column].map(percent)
    if "least_over_line" in panels:
        ends = panels["least_over_line"].map(percent), panels["most_over_line"].map(percent)
        spans = [
            low if low == high else f"{low} to {high}" for low, high in zip(*ends, strict=True)
        ]
        shown["Chance over the line, by panel"] = spans
    caption = (
        f"Would fewer raters have said the same? {name_one('Case', case)}, the least certain, was "
        "left out of the fit and rescored by small panels, who each saw one showing of it. Chances "
        "of each grade are means over the panels. The last row is the study's result, from every "
        "grade."
    )
    return Table(pd.DataFrame(shown), caption)


def _interval(low: pd.Series, high: pd.Series, form: str = "z.2f") -> list[str]:
    return [
        "–" if np.isnan(start) else f"{start:{form}} to {end:{form}}".replace("-", "−")
        for start, end in zip(low, high, strict=True)
    ]
