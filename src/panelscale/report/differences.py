"""The chapter on differences in agreement."""

from dataclasses import replace

import pandas as pd

from panelscale.differences.coefficients import WITHIN
from panelscale.differences.contrast import Contrast
from panelscale.differences.result import Differences
from panelscale.differences.titles import title
from panelscale.errors import list_some
from panelscale.report import contrasts as words
from panelscale.report.blocks import Block, Chapter, Plot, Section, Table

_MOST_PAIRS = 3


def chapter(results: Differences, brief: bool = False) -> Chapter:
    contrasts = results.contrasts
    measured = [own for own in contrasts if own.main]
    # Of many groups, a reader wants each one's agreement, and not every pair's difference.
    many = not brief and any(len(own.primary) > _MOST_PAIRS for own in measured)
    tests = words.difference_table(contrasts, "agreement", main=True)
    blocks: list[Block] = [replace(table, main=not many) for table in tests]
    if measured and not brief:
        kinds = list_some(dict.fromkeys(own.kind for own in measured))
        caption = f"Agreement in the {kinds} that were compared, with 95% confidence intervals."
        blocks += [Plot("levels", results.plot_levels, caption, main=True), _levels(measured, many)]
        blocks += words.difference_table(contrasts, "agreement", main=False)
    methods, primary = "", ""
    if measured:
        first, methods = measured[0], _methods(measured)
        name = title(first.main[0], capital=False)
        primary = f"the difference in {name} between {first.kind}"
    return Chapter(
        "Differences in agreement",
        [words.finding(own, "agreement") for own in contrasts],
        [Section("", blocks)] * bool(blocks),
        methods,
        words.cited(methods),
        results=words.results(measured),
        primary=primary,
    )


def _levels(contrasts: list[Contrast], main: bool) -> Table:
    rows: dict[tuple[str, str, str], dict[str, object]] = {}
    for contrast in contrasts:
        table = contrast.levels
        for row in table[table["measure"].isin(contrast.main)].itertuples():
            about = {"Of the": contrast.compared, "Which": row.level}
            about |= {"Cases": row.cases, "Raters": row.raters}
            own = rows.setdefault((contrast.question, contrast.by, row.level), about)
            own[title(row.measure)] = words.with_limits(row.measure, row.value, row.low, row.high)
    caption = (
        "Agreement in each of those compared. The 95% confidence intervals of kappa and alpha are "
        "for these raters, and may lie apart where raters in general are not shown to differ."
    )
    return Table(pd.DataFrame(rows.values()), caption, main=main)


def _methods(contrasts: list[Contrast]) -> str:
    kinds = list_some(dict.fromkeys(own.kind for own in contrasts))
    names = list_some(dict.fromkeys(title(own.main[0], capital=False) for own in contrasts))
    sentences = {
        f"Agreement was compared between {kinds} by the difference in {names}.": True,
        "Agreement within raters was taken over all pairs of readings of a case by one rater.": any(
            name.startswith(WITHIN) for own in contrasts for name in own.main
        ),
        words.JACKKNIFE: True,
        words.BY_PATIENT: any(own.clustered for own in contrasts),
        "Fewer than three raters were treated as fixed.": any(
            own.primary["these_raters_only"].any() for own in contrasts
        ),
    }
    return " ".join([*filter(sentences.get, sentences), *words.methods(contrasts)])
