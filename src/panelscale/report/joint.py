"""The chapter on grades and comparisons fitted together."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from panelscale.data.wording import count_of
from panelscale.joint.fit import JointFit
from panelscale.report.blocks import Chapter, Finding, Plot, Section, Table, Text, Tone
from panelscale.report.cells import show_estimate, show_interval, show_number
from panelscale.report.comparison_words import CITATIONS as COMPARISON_CITATIONS
from panelscale.report.grade_prose import CITATIONS as GRADE_CITATIONS
from panelscale.report.verdict import verdict_finding

_METHODS = (
    "Grades and comparisons were fitted together, with one standard normal severity for each "
    "case: grades by the graded response model, with repeated readings sharing their case's "
    "severity, and comparisons by the Bradley–Terry model with ties, side habits and lapses. "
    "To check that both measure one thing, each was also fitted alone and their correlation was "
    "corrected for attenuation, with an interval from resampling the cases."
)
_GRADES = (
    "The severities of the cases for which each grade was given. A dashed line marks where a "
    "grade begins for the panel as a whole, and the bar across it is the 95% interval."
)
_SOURCES = "Each case's severity from its grades alone and from its comparisons alone."


def chapter(fit: JointFit, brief: bool = False) -> Chapter:
    sections = [
        Section("Do the two agree?", [Plot("sources", fit.plot_sources, _SOURCES, main=True)])
    ]
    findings = [Finding("Do grades and pairs measure one thing?", *_sameness(fit))]
    findings += [Finding("Are all cases on one scale?", f"No. {note}", "bad") for note in fit.notes]
    # A mismatch has a finding of its own.
    if any(check.name != "sameness" for check in fit.verdict.failed):
        findings.append(
            replace(verdict_finding(fit.verdict, ""), question="Can the joint fit be trusted?")
        )
    # Boundaries and gains on a scale that does not exist would mislead.
    if not fit.sameness.different:
        findings += [
            Finding("How much do neighbouring grades overlap?", _overlap(fit)),
            Finding("Which is the better use of a rater's time?", _use_of_time(fit)),
        ]
        plot = Plot("grades", fit.plot_grades, _GRADES, main=True)
        sections += [
            Section("The grades on the fine scale", [plot, _grade_table(fit)]),
            Section("What each kind of judgement gives", [_time_table(fit), _timing(fit)]),
        ]
    citations = (*GRADE_CITATIONS, *COMPARISON_CITATIONS)
    return Chapter(
        "One scale",
        findings,
        [] if brief else sections,
        _METHODS,
        citations,
        results=" ".join(_results(fit)),
        primary="the correlation between severity from grades and from comparisons",
    )


def _results(fit: JointFit) -> Iterator[str]:
    same, reliability = fit.sameness, fit.contributions["reliability"]
    if pd.isna(same.correlation):
        yield "Too few cases were both graded and compared to check that both measure one thing."
    else:
        yield (
            "With their noise allowed for, severities from grades and from comparisons had a "
            f"correlation of {show_estimate((same.correlation, same.low, same.high), 'CI')} in "
            f"{count_of(same.cases, 'case')}."
        )
    if not same.different:
        yield (
            f"Reliability was {reliability['grades']:.2f} from the grades, "
            f"{reliability['comparisons']:.2f} from the comparisons and {reliability['both']:.2f} "
            "from both together."
        )


def _sameness(fit: JointFit) -> tuple[str, Tone]:
    tone: Tone = "good" if fit.sameness.confirmed else "caution"
    return fit.sameness.verdict, "bad" if fit.sameness.different else tone


def _overlap(fit: JointFit) -> str:
    overlap, told = fit.overlap["overlap"].dropna(), fit.overlap.dropna(subset="told_apart")
    sentences = []
    if len(overlap):
        labels, worst = fit.grades.scale.labels, overlap.idxmax()
        sentences.append(
            f"They overlap most at {worst} and {labels[labels.index(worst) + 1]}: a case given "
            f"the lower grade is really the more severe {overlap[worst]:.0%} of the time."
        )
    if len(told):
        right = (told["told_apart"] * told["n"]).sum() / told["n"].sum()
        sentences.append(
            f"Of two cases given the same grade, a comparison picks the more severe {right:.0%} "
            "of the time, where chance is 50%."
        )
    return " ".join(sentences) or "Too few grades were given to say."


def _use_of_time(fit: JointFit) -> str:
    table = fit.contributions
    rates, reliability = table["per_minute"], table["reliability"]
    return (
        f"A minute spent on each case gave {rates['grades']:.1f} units of precision in grading "
        f"and {rates['comparisons']:.1f} in comparing"
        f"{'' if table['timed']['both'] else ', at assumed speeds'}. Reliability is "
        f"{reliability['grades']:.2f} from the grades, {reliability['comparisons']:.2f} from the "
        f"comparisons and {reliability['both']:.2f} from both"
        f"{'' if table['cases'].nunique() == 1 else ', each for the cases that it covers'}."
    )


def _grade_table(fit: JointFit) -> Table:
    overlap, begins = fit.overlap, fit.cutpoints.reindex(fit.overlap.index)
    percent = overlap.map("{:.0%}".format, na_action="ignore").fillna("–")
    table = {
        "Grade": overlap.index,
        "Begins at": begins["cutpoint"].map(show_number),
        "95% interval": list(map(show_interval, begins["low"], begins["high"])),
        "Given for": list(map(show_interval, overlap["from"], overlap["to"])),
        "Overlap with the next": percent["overlap"],
        "Told apart within": percent["told_apart"],
    }
    return Table(
        pd.DataFrame(table),
        "'Given for' holds the middle 90% of the severities that got the grade. 'Overlap' is how "
        "often such a case is more severe than one given the next grade. 'Told apart' is how "
        "often a comparison of two such cases picks the more severe.",
    )


def _time_table(fit: JointFit) -> Table:
    columns = ["source", "cases", "judgements", "minutes", "error", "reliability", "per_minute"]
    table = fit.contributions.reset_index()[columns]
    table = table.assign(minutes=table["minutes"].round().astype(int))
    return Table(
        table.rename(columns={"per_minute": "precision a minute"}).rename(columns=str.capitalize),
        "The error is a case's typical uncertainty, in SDs. Precision is 1 / error², less the 1 "
        "that is known before any judgement, for each minute spent on a case.",
    )


def _timing(fit: JointFit) -> Text:
    graded, compared = (
        f"{source.seconds:.3g} seconds ({'measured' if source.timed else 'assumed'})"
        for source in (fit.graded, fit.compared)
    )
    return Text(
        f"A grade counts as {graded} and a comparison as {compared}. These rates hold for the "
        "amounts collected here: further grades of the same case add less and less."
    )
