"""Effects in sentences, which serve both as findings and in a journal's Results."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from panelscale.data.wording import count_of
from panelscale.effects.columns import is_interaction
from panelscale.effects.result import EffectsFit
from panelscale.errors import list_some
from panelscale.report.cells import show_interval, show_number

# With more contrasts than this for one column, only the clear ones are spelt out.
_MOST_SPELT = 2
_FIGURES = ["estimate", "low", "high"]
# For each thing that an effect is on: its name, its unit, and what a fall and a rise mean.
_WORDS = {
    "severity": ("severity", "{} SD", "cases were milder", "cases were more severe"),
    "harshness": ("harshness", "{} SD", "raters gave lower grades", "raters gave higher grades"),
    "log_slope": ("precision", "ratio {}", "raters were less precise", "raters were more precise"),
}
_CAUSES = {
    "precision": "their precision",
    "likeness": "how alike they used the scale",
}


def as_shown(effects: pd.DataFrame) -> pd.DataFrame:
    """A number's effect for one SD of it, and precision as a ratio."""
    figures = effects[_FIGURES].mul(effects["column_sd"], axis=0)
    figures = figures.where(effects["on"] != "log_slope", np.exp(figures), axis=0)
    return effects.assign(rises=effects["estimate"] > 0, **figures)


def answers(fit: EffectsFit, interval: str) -> Iterator[tuple[str, str]]:
    """Each question and its answer. `interval` is what to call one."""
    for fact, rows in as_shown(fit.effects).groupby("fact", sort=False):
        sentences = [*_contrasts(fit, rows, interval)]
        if fact == "visit" and not fit.changes.empty:
            sentences.append(_changes(fit.changes))
        if not is_interaction(str(fact)) or rows["clear"].any():
            yield _question(str(fact), rows["on"].iloc[0]), " ".join(sentences)
    if share := fit.patient_share:
        yield (
            "How alike are the cases of one patient?",
            f"Cases from one patient shared {share[0]:.0%} of the variance in severity "
            f"({interval} {share[1]:.0%} to {share[2]:.0%}).",
        )


def _question(fact: str, on: str) -> str:
    if on == "severity":
        asked = f"Does severity depend on “{fact}”?"
        return "Did the patients change between visits?" if fact == "visit" else asked
    if is_interaction(fact):
        return f"Does the condition's effect depend on “{fact.partition(' × ')[2]}”?"
    asked = f"Do raters' harshness and precision depend on “{fact}”?"
    return "How does the condition change the way raters grade?" if fact == "condition" else asked


def _allowing(fit: EffectsFit, name: str) -> str:
    """The other columns about the same cases or raters, which may take much of an effect."""
    for facts in fit.design.case_facts, fit.design.reader_facts:
        names = [fact.name for fact in facts if fact.is_description]
        if name in names and len(names) > 1:
            return f" allowing for {list_some([f'“{own}”' for own in names if own != name])},"
    return ""


def _contrasts(fit: EffectsFit, rows: pd.DataFrame, interval: str) -> Iterator[str]:
    many, allowing = rows["term"].nunique() > _MOST_SPELT, _allowing(fit, rows["fact"].iloc[0])
    for contrast, own in (rows[rows["clear"]] if many else rows).groupby("contrast", sort=False):
        clauses = [_clause(row, interval) for row in own.iloc[::-1].itertuples()]
        yield f"For {contrast},{allowing} {', and '.join(clauses)}."
        if not many:
            yield from _unadjusted(fit.unadjusted, own[~own["clear"]], interval)
            yield from _gain(fit.gains[fit.gains["contrast"] == contrast], interval)
    if many:
        names = " or ".join(_WORDS[on][0] for on in rows["on"].unique())
        yield (
            f"No {'other ' * bool(rows['clear'].any())}difference in {names} by "
            f"“{rows['fact'].iloc[0]}” was clear, allowing for the {rows['term'].nunique()} "
            "comparisons with its first level."
        )


def _clause(row: Any, interval: str) -> str:
    name, unit, fall, rise = _WORDS[row.on]
    size = (
        f"{unit.format(show_number(row.estimate))}, {interval} {show_interval(row.low, row.high)}"
    )
    name = "the change in " * is_interaction(row.fact) + name
    if not row.clear:
        none = float(row.on == "log_slope")
        why = " once the other comparison was allowed for" * (not row.low <= none <= row.high)
        return f"{name} did not clearly differ{why} ({size})"
    if is_interaction(row.fact):
        return f"{name} was {'higher' if row.rises else 'lower'} ({size})"
    return f"{rise if row.rises else fall} ({size})"


def _unadjusted(unadjusted: pd.DataFrame, unclear: pd.DataFrame, interval: str) -> Iterator[str]:
    """An effect that only the allowance for other columns hides."""
    hidden = unadjusted[unadjusted["clear"].astype(bool)].merge(unclear[["term", "on"]])
    if len(hidden):
        clauses = [_clause(row, interval) for row in as_shown(hidden).iloc[::-1].itertuples()]
        yield f"These columns go together, and without that allowance {', and '.join(clauses)}."


def _gain(gains: pd.DataFrame, interval: str) -> Iterator[str]:
    clear = gains[gains["clear"].astype(bool)]
    if clear.empty:
        return
    sizes = {
        row.cause: f"{show_number(row.estimate)} ({interval} {show_interval(row.low, row.high)})"
        for row in gains.itertuples()
    }
    causes = " and of ".join(_CAUSES[cause] for cause in clear["cause"])
    yield (
        f"Among these particular raters, agreement differed because of {causes}: precision changed "
        f"the modelled kappa by {sizes['precision']}, and use of the scale by {sizes['likeness']}."
    )


def _changes(changes: pd.DataFrame) -> str:
    return (
        f"Of {count_of(len(changes), 'change')} from one visit to the next, the model found "
        f"{(changes['low'] > 0).sum():,} clearly for the worse and "
        f"{(changes['high'] < 0).sum():,} clearly for the better."
    )
