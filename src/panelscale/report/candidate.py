"""The chapter on a candidate, judged against the panel."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from panelscale.accuracy.candidate import Candidacy
from panelscale.differences.contrast import ERRORS
from panelscale.differences.titles import title
from panelscale.report import contrasts as words
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table
from panelscale.report.contrasts import LEVEL, PAST, PRESENT, Voice

_ASKED = {
    "panel": "Does {} agree with the panel as well as its members do?",
    "truth": "Is {} as accurate as the panel's members?",
}


def chapter(results: Candidacy, brief: bool = False) -> Chapter:
    blocks: list[Block] = [_table(results)]
    if results.main["low"].notna().any() and not brief:
        caption = (
            "The candidate less the panel's members, with 95% confidence intervals. At zero, it "
            "does as well as they do."
        )
        blocks.append(Plot("differences", results.plot_differences, caption, main=True))
    methods, name = _methods(results), title(next(iter(results.primary.values())), capital=False)
    groups = results.main.groupby(["rater", "against"], sort=False)
    return Chapter(
        "The candidate",
        [_finding(results, rows) for _, rows in groups],
        [Section("", blocks)],
        methods,
        words.cited(methods),
        results=" ".join(s for _, rows in groups for s in _sentences(results, rows, PAST)),
        primary=f"the difference in {name} between the candidate and the panel's members",
    )


def _finding(results: Candidacy, rows: pd.DataFrame) -> Finding:
    first = rows.iloc[0]
    gain = rows["difference"] * (-1 if first["measure"] in ERRORS else 1)
    verdicts = set((gain > 0).map({True: "better", False: "worse"}).where(rows["p"] < LEVEL, ""))
    if rows["p"].isna().all():
        verdict = "That cannot be tested."
    elif results.margin and rows["non_inferior"].fillna(False).all():
        verdict = "Yes, within the margin."
    elif len(verdicts) > 1:
        verdict = "That depends on the condition."
    else:
        verdict = {
            "better": "Yes, and more so.",
            "worse": "No.",
            "": "No difference is shown, but one within the interval remains possible.",
        }[verdicts.pop()]
    said = [verdict, *_sentences(results, rows, PRESENT), *results.notes]
    doubtful = "worse" in verdicts or verdict == "No." or results.notes
    asked = _ASKED[first["against"]].format(first["rater"])
    if not doubtful:
        return Finding(asked, " ".join(said))
    point = (
        "The candidate falls short"
        if gain[rows["p"] < LEVEL].lt(0).any()
        else "The comparison has limits"
    )
    return Finding(asked, " ".join(said), "caution", point)


def _sentences(results: Candidacy, rows: pd.DataFrame, voice: Voice) -> Iterator[str]:
    for row in rows.itertuples():
        name, own = title(row.measure, capital=False), words.show(row.measure, row.value)
        against = "With the panel" if row.against == "panel" else "Against the reference standard"
        where = f" in “{row.question}”" * (results.table["question"].nunique() > 1)
        said = f"{against}{where}, {name} {voice.verb} {own} for {row.rater}"
        if pd.notna(row.difference):
            said += f" and {words.show(row.measure, row.panel)} for the members: a difference of "
            said += _difference(row, voice.interval, " points", f"; {words.show_p(row.p, 'p')}")
        if pd.notna(row.value):
            yield f"{said}."
        if results.margin and pd.notna(row.non_inferior):
            shown = "" if row.non_inferior else "not shown to be "
            yield f"With a margin of {results.margin:g}, it {voice.verb} {shown}non-inferior."
    if (rows["these_raters_only"] & rows["p"].notna()).any():
        yield words.THESE_RATERS


def _difference(row: Any, kind: str = "", unit: str = "", more: str = "") -> str:
    return words.with_limits(row.measure, row.difference, row.low, row.high, kind, unit, more)


def _table(results: Candidacy) -> Table:
    table = results.table[~results.table["measure"].isin(["ppv", "npv"])]
    frame = pd.DataFrame(
        {
            "Question": row.question,
            "Candidate": row.rater,
            "Against": "the panel" if row.against == "panel" else "the truth",
            "Measure": title(row.measure),
            "Its value": words.show(row.measure, row.value),
            "Members": words.show(row.measure, row.panel),
            "Difference (95% CI)": _difference(row),
            "p": words.show_p(row.p),
        }
        for row in table.itertuples()
    )
    alike = [name for name in ("Question", "Candidate") if frame[name].nunique() == 1]
    caption = (
        "The candidate and the panel's members. Each member is compared with the other members, "
        "and the candidate with those same others. Differences of percentages are in points."
    )
    return Table(frame.drop(columns=alike), caption, main=True)


def _methods(results: Candidacy) -> str:
    panel = results.primary.get("panel")
    sentences = {
        "The candidate was kept out of the panel in every analysis.": True,
        "On the cases that it had answered, each member's agreement with the other members was "
        "compared with the candidate's agreement with those same others, by "
        f"{title(panel or 'percent', capital=False)} pooled over the pairs.": panel,
        words.JACKKNIFE: panel,
        "Its accuracy was compared with the members' mean (Obuchowski and Rockette 1995; Hillis "
        "2007).": "truth" in results.primary,
        words.BY_PATIENT: results.clustered,
        "Non-inferiority was concluded if the 95% interval excluded a loss as large as the "
        "margin.": results.margin,
    }
    return " ".join(filter(sentences.get, sentences))
