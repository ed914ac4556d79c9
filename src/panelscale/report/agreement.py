"""The chapter on agreement."""

from collections.abc import Sequence
from string import ascii_lowercase

import pandas as pd

from panelscale.agreement import Agreement
from panelscale.agreement.rater_pairs import MOST_RATERS
from panelscale.agreement.titles import TITLES
from panelscale.agreement.within import LEAST_FOR_KAPPA
from panelscale.report import agreement_words as words
from panelscale.report.agreement_words import show, show_limits
from panelscale.report.blocks import Block, Chapter, Plot, Section, Table, Text


def chapter(results: Agreement, brief: bool = False) -> Chapter:
    sections = [Section("", [_main_table(results)])]
    if not brief:
        sections += _sections(results)
    elif results.dominant:
        sections.append(Section("", _by_grade(results)[:1]))
    methods = words.methods(results)
    return Chapter(
        "Agreement",
        list(words.findings(results)),
        sections,
        methods,
        words.citations(methods + words.other_methods(results) * (not brief)),
        results=words.results_text(results),
        primary=words.primary(results),
    )


def _main_table(results: Agreement) -> Table:
    tables = {}
    if not results.pairs.empty:
        tables["Between raters"] = results.coefficients.loc[words.quoted(results)]
    if not results.decision.empty:
        line = f"Between raters, on grade {results.decision_at} or higher"
        tables[line] = results.decision.loc[["percent", results.plain_kappa]]
    if results.repeat_pairs:
        tables["Within raters"] = results.within_overall
    rows = [
        (kind * (place == 0), TITLES[name], show(name, value), show_limits(name, low, high))
        for kind, table in tables.items()
        for place, (name, value, low, high) in enumerate(
            table[["value", "low", "high"]].itertuples()
        )
    ]
    frame = pd.DataFrame(rows, columns=["Agreement", "Measure", "Value", "95% CI"])
    return Table(frame, "Agreement, with 95% confidence intervals (CI).", main=True)


def _sections(results: Agreement) -> list[Section]:
    sections = []
    if not results.pairs.empty:
        sections += [
            Section("Between raters", _between(results)),
            Section(f"For each {words.noun(results)}", _by_grade(results)),
        ]
    if not results.decision.empty:
        caption = f"Agreement on whether a case is grade {results.decision_at} or higher."
        shown = results.decision.dropna(subset="value")
        sections.append(Section("Across the treatment line", [_estimates(shown, caption)]))
    if not results.pairs.empty and len(results.counted_pairs) > 1:
        sections.append(Section("For each pair of raters", _pairs(results)))
    if not results.within.empty:
        sections.append(Section("Within raters", _within(results)))
    return sections


def _within(results: Agreement) -> list[Block]:
    each = results.within
    each = each.drop(columns=[name for name in TITLES if name in each and each[name].isna().all()])
    caption = "Each rater's agreement with their own other readings, with 95% intervals."
    if results.within["cohen_kappa"].isna().any():
        caption += f" One rater's kappa needs {LEAST_FOR_KAPPA} repeated cases of varied grades."
    return [Table(_with_intervals(each.reset_index(), rater="Rater", n="Cases repeated"), caption)]


def _between(results: Agreement) -> list[Block]:
    table = results.coefficients
    if results.raters > 2:
        table = table.drop("cohen_kappa")
    caption = "Every coefficient of agreement between raters. Those to quote are highlighted."
    return [Text(words.other_methods(results)), _estimates(table, caption, words.quoted(results))]


def _by_grade(results: Agreement) -> list[Block]:
    table, noun, two = results.confusion, words.noun(results), results.raters == 2
    if two:
        first, second = results.counted_pairs.iloc[0][["rater", "other"]]
        caption = f"Numbers of cases by the {noun} from {first} (rows) and from {second} (columns)."
    else:
        caption = (
            f"Confusion table: one rater's {noun} (rows) against another's for the same case, "
            "over all pairs of raters, each pair counted both ways."
        )
    frame = table.rename_axis(noun.capitalize()).reset_index(allow_duplicates=True)
    marked = pd.DataFrame([[False, *(table.columns == grade)] for grade in table.index])
    each = results.by_grade.reset_index()
    return [
        Table(
            _with_intervals(each, grade=noun.capitalize(), n="Times given"),
            f"Agreement on each {noun}, with 95% confidence intervals: how often another rater "
            f"gave it too when one rater gave it, and kappa for that {noun} against all others.",
            main=not two,
        ),
        Table(frame, caption, marked, main=two),
    ]


def _pairs(results: Agreement) -> list[Block]:
    pairs, name = results.ranked_pairs, results.pair_kappa
    cut = f" Only the {MOST_RATERS} busiest raters are paired." * (results.raters > MOST_RATERS)
    few = " Pairs with few cases in common are left out." * (
        len(pairs) < len(results.counted_pairs)
    )
    return [
        Plot(
            "pairs",
            results.plot_pairs,
            f"{TITLES[name]} for each pair of raters, on the cases that both graded.{few}",
        ),
        Table(
            _with_intervals(pairs.head(10), rater="Rater", other="With", n="Cases"),
            "The pairs that agree least, with 95% intervals. All "
            f"{len(results.pairs):,} pairs are in agreement_pairs.csv.{cut}",
        ),
    ]


def _estimates(table: pd.DataFrame, caption: str, quoted: Sequence[str] = ()) -> Table:
    frame = pd.DataFrame(
        {
            "Coefficient": [TITLES[name] for name in table.index],
            "Value": [show(name, row.value, 3) for name, row in table.iterrows()],
            "95% interval": [show_limits(name, r.low, r.high, 3) for name, r in table.iterrows()],
        }
    )
    signs = dict(zip(filter(None, table["note"].unique()), ascii_lowercase, strict=False))
    if signs:
        frame["Note"] = [signs.get(note, "") for note in table["note"]]
    marked = pd.DataFrame(False, frame.index, frame.columns)
    marked["Coefficient"] = table.index.isin(quoted)
    return Table(frame, caption, marked, notes=[f"({sign}) {note}" for note, sign in signs.items()])


def _with_intervals(table: pd.DataFrame, **headings: str) -> pd.DataFrame:
    """The columns in `headings`, then each coefficient as "value (low to high)"."""
    frame = table[list(headings)].rename(columns=headings)
    for name in table.columns.intersection(list(TITLES), sort=False):
        frame[TITLES[name]] = [
            show(name, value) + ("" if pd.isna(low) else f" ({show_limits(name, low, high)})")
            for value, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        ]
    return frame
