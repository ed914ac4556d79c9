"""The chapter on one question's comparisons."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from string import ascii_uppercase

import pandas as pd

from panelscale.comparisons.fit import ComparisonFit
from panelscale.data.wording import count_of, name_one, name_some
from panelscale.figures.comparisons import MOST_NAMED, plot_histogram
from panelscale.figures.style import COLUMN
from panelscale.report import comparison_words as words
from panelscale.report.blocks import Block, Chapter, Plot, Section, Table, Text
from panelscale.report.cells import show_interval, show_number
from panelscale.report.verdict import checks_table


def chapter(
    fit: ComparisonFit, pictures: Mapping[str, Path] | None = None, brief: bool = False
) -> Chapter:
    """With `brief`, only the findings and the histogram."""
    sections = [Section("The scale", [_histogram(fit, pictures or {}, brief)])]
    if not brief:
        sections.append(Section("The ranking", list(_ranking(fit))))
        sections.append(Section("How far to trust it", list(_checks(fit, pictures or {}))))
        if fit.raters["agreement"].notna().any():
            sections.append(Section("The raters", list(_raters(fit))))
    return Chapter(
        "Comparisons",
        list(words.findings(fit, brief)),
        sections,
        words.methods(fit),
        words.citations(fit),
        results=words.results_text(fit),
        primary="the reliability of the severities from paired comparisons",
    )


def _histogram(fit: ComparisonFit, pictures: Mapping[str, Path], brief: bool) -> Plot:
    # Pictures are slow to decode and to save, so a brief chapter does without.
    draw = (
        partial(plot_histogram, fit, {}, width=COLUMN)
        if brief
        else partial(fit.plot_histogram, pictures)
    )
    examples = fit.example_cases({} if brief else pictures)
    marked = "; ".join(
        f"{letter}, {name_one('case', case)} ({show_number(value, 1)})"
        for letter, (case, value) in zip(ascii_uppercase, examples.items(), strict=False)
    )
    whose = "the cases" if fit.summary["groups"] == 1 else "the largest group of cases"
    meaning = (
        ""
        if brief
        else " One logit apart, an attentive rater picks the higher case 73% of the time."
    )
    caption = f"Distribution of the severities of {whose}.{meaning} Examples: {marked}."
    return Plot(
        "histogram", draw, caption, main=fit.summary["cases"] > MOST_NAMED or bool(pictures)
    )


def _ranking(fit: ComparisonFit) -> Iterator[Block]:
    caption = "Severity of each case from the comparisons, with its 95% interval."
    if fit.method != "bayes":
        caption += (
            " These intervals are a normal approximation, which is too narrow in sparse data."
        )
    yield Plot("ranking", fit.plot_ranking, caption, main=fit.summary["cases"] <= MOST_NAMED)
    ranked = fit.ranking.dropna(subset="severity")
    yield Table(
        _cases(ranked.head(20), fit),
        f"The {'most severe ' * (len(ranked) > 20)}cases, with their severities in logits.",
        main=len(ranked) <= 20,
    )
    extreme = ranked[(ranked["wins"] == 0) | (ranked["wins"] == ranked["n"])]
    if len(extreme):
        yield Table(
            _cases(extreme.sort_values("severity", key=abs, ascending=False), fit),
            "Cases that never won or never lost, farthest from the middle first. The comparisons "
            "bound them on one side only, so they may be more extreme than shown.",
            rows=10,
        )


def _cases(table: pd.DataFrame, fit: ComparisonFit) -> pd.DataFrame:
    shown = pd.DataFrame(
        {
            "Case": table.index,
            "Group": table["group"],
            "Severity": table["severity"],
            "95% interval": list(map(show_interval, table["low"], table["high"])),
            "Rank": table["rank"].astype(int),
            "Likely ranks": list(
                map(partial(show_interval, digits=0), table["rank_low"], table["rank_high"])
            ),
            "Won": [
                f"{wins:,.15g} of {n:,}" for wins, n in zip(table["wins"], table["n"], strict=True)
            ],
        }
    )
    return shown.drop(columns="Group") if fit.summary["groups"] == 1 else shown


def _checks(fit: ComparisonFit, pictures: Mapping[str, Path]) -> Iterator[Block]:
    yield checks_table(fit.verdict)
    yield from map(Text, words.allowances(fit))
    yield Text(words.scores(fit))
    if fit.summary["scored"] >= words.FEWEST_SCORED:
        yield Plot(
            "calibration",
            fit.plot_calibration,
            "Calibration of the scale, with 95% intervals. Each judgement is predicted from all "
            "the others. On the dashed line, a case given an 80% chance is chosen 80% of the time.",
            main=fit.summary["cases"] > 20,
        )
    network, names = fit.network(), fit.comparisons.cases
    first, second = (names[case] for case in network.pair)
    left_out = (
        f" Not shown: {count_of(network.left_out, 'more opponent')}." if network.left_out else ""
    )
    yield Plot(
        "network",
        partial(fit.plot_network, pictures=pictures),
        f"The comparisons around {name_some('case', [first, second])} (orange). Blue cases met the "
        "first, green the second and white both; a dark one beat the case that it met. Arrows "
        f"point at the loser, and more severe cases stand higher in each column.{left_out}",
    )


def _raters(fit: ComparisonFit) -> Iterator[Block]:
    yield Plot(
        "raters",
        fit.plot_raters,
        "Each rater against the other judgements. A larger mark stands for more judgements, a red "
        "diamond for a flagged rater, and the dashed lines for a coin.",
    )
    table = fit.raters.assign(sound=~fit.rater_flags.any(axis=1)).sort_values(
        ["sound", "agreement"]
    )

    def percent(column: str) -> pd.Series:
        return table[column].map("{:.0%}".format, na_action="ignore")

    def with_interval(column: str, scale: float, digits: int) -> pd.Series:
        rows = scale * table[[column, f"{column}_low", f"{column}_high"]].dropna()
        cells = [
            f"{show_number(x, digits)} ({show_interval(low, high, digits)})"
            for x, low, high in rows.to_numpy()
        ]
        return pd.Series(cells, rows.index, object).reindex(table.index)

    shown = pd.DataFrame(
        {
            "Rater": table.index,
            "Judgements": table["n"],
            "Chose the favourite": percent("agreement"),
            "Log loss": table["log_loss"],
            "Chose the left": percent("left_share"),
            "Side habit": with_interval("side", 1, 1),
            "Lapses, %": with_interval("lapse", 100, 0),
            "Repeats": table["repeats"].astype(object).where(table["repeats"] > 0),
            "Same answer again": percent("self_consistency"),
            "Median seconds": table["seconds"],
            "Flags": table["flags"].mask(table["sound"]),
        }
    )
    yield Table(
        shown.dropna(axis="columns", how="all"),
        "Raters, flagged ones first. A coin has a log loss of 0.69, and lower is better. A side "
        "habit is in logits, and above 0 favours the left. Lapses are answers given at random. "
        "Both have 95% intervals.",
    )
