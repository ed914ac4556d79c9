"""The chapter on effects of conditions, raters, patients and facts about cases."""

from collections.abc import Iterator

import pandas as pd

from panelscale.effects.result import EffectsFit
from panelscale.report import effect_words as words
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table, Text
from panelscale.report.cells import percent, show_interval, show_number
from panelscale.report.grades import CITATIONS as GRADE_CITATIONS

_TESTLETS = (
    "Bradlow ET, Wainer H, Wang X. A Bayesian random effects model for testlets. Psychometrika "
    "1999;64:153–168."
)
_EFFECTS = (
    "Effects in the graded response model, with 95% credible intervals. Severity and harshness "
    "are in SDs of the severity that the model's columns leave unexplained, and precision is a "
    "ratio. Each effect allows for the others, and blue marks those that are clear."
)
_CHANGES = (
    "Change in severity from each visit to the next, with 95% credible intervals. Each estimate "
    "is drawn towards the average change as far as its own grades leave it in doubt."
)
_DOUBTED = "The effects rest on a model that failed a check"
_ON = {"severity": "Severity (SD)", "harshness": "Harshness (SD)", "log_slope": "Precision (ratio)"}
_CAUSES = {"precision": "More precision", "likeness": "More alike use of the scale"}


def chapter(fit: EffectsFit, doubted: bool = False) -> Chapter:
    """`doubted` says that the grade model failed a check on some of these grades."""
    findings = [Finding(asked, answer) for asked, answer in words.answers(fit, "95% interval")]
    results = " ".join(answer for _, answer in words.answers(fit, "95% CrI"))
    if fit.notes:
        asked, point = "What could the model not tell?", "Some effects cannot be estimated"
        findings.append(Finding(asked, " ".join(fit.notes), "caution", point))
    if doubted:
        reason = "With care. They rest on the grade model, which failed a check on these grades."
        findings.append(Finding("Can these effects be trusted?", reason, "caution", _DOUBTED))
    return Chapter(
        "Effects",
        findings,
        [Section("", list(_blocks(fit)))],
        _methods(fit),
        (GRADE_CITATIONS[0], _TESTLETS),
        minor=fit.effects.empty,
        results=results,
        primary="the change in severity between visits" * (not fit.changes.empty),
    )


def _blocks(fit: EffectsFit) -> Iterator[Block]:
    if not fit.changes.empty:
        yield Plot("changes", fit.plot_changes, _CHANGES, main=True)
        yield _changes_table(fit.changes)
    if len(fit.effects) > 1:
        yield Plot("terms", fit.plot_effects, _EFFECTS, main=True)
    if len(fit.effects):
        yield Text(
            "A harsher rater gives higher grades to the same cases. A rater who is twice as "
            "precise makes errors half as large. Each effect allows for the others, and its "
            "interval takes both the cases and the raters as samples."
        )
        yield _effects_table(fit.effects)
    if len(fit.gains):
        yield _gains_table(fit.gains)


def _effects_table(effects: pd.DataFrame) -> Table:
    shown = words.as_shown(effects)
    frame = {
        "Comparison": shown["contrast"],
        "On": shown["on"].map(_ON),
        "Effect": shown["estimate"],
        "95% interval": list(map(show_interval, shown["low"], shown["high"])),
        "Clear": shown["clear"],
    }
    return Table(
        pd.DataFrame(frame),
        "The effects. One is clear if its interval, widened to allow for the other levels of the "
        "same column, excludes 0, or 1 for a ratio.",
    )


def _gains_table(gains: pd.DataFrame) -> Table:
    frame = {
        "Comparison": gains["contrast"],
        "Cause": gains["cause"].map(_CAUSES),
        "Gain in kappa": gains["estimate"],
        "95% interval": list(map(show_interval, gains["low"], gains["high"])),
    }
    return Table(pd.DataFrame(frame), "What each cause adds to the modelled kappa of these raters.")


def _changes_table(changes: pd.DataFrame) -> Table:
    largest = changes.loc[changes["change"].abs().sort_values(ascending=False, kind="stable").index]
    frame = {
        "Patient": largest["site"],
        "From": largest["from"],
        "To": largest["to"],
        "Change": largest["change"].map(show_number),
        "95% interval": list(map(show_interval, largest["low"], largest["high"])),
        "Chance of worse": largest["p_worse"].map(percent),
    }
    return Table(pd.DataFrame(frame), "Changes in severity, in SDs, the largest first.", rows=15)


def _methods(fit: EffectsFit) -> str:
    design = fit.design
    sentences = {
        "Effects were estimated from each rater's first readings in one Bayesian graded response "
        "model (Baldwin et al. 2009).": True,
        "A condition shifted the raters' thresholds and multiplied their slopes, by amounts that "
        "varied between raters, and each case had an effect of its own in each condition.": (
            len(design.conditions) > 1
        ),
        "The raters' characteristics predicted their thresholds and log slopes.": any(
            fact.name != "condition" for fact in design.reader_facts
        ),
        "Severity was regressed on the visits and the characteristics of the cases that are "
        "reported.": bool(design.case_facts),
        "Cases from one patient shared a random effect.": fit.patient_share is not None,
        "Random effects were normal, as in a testlet model (Bradlow et al. 1999), and priors were "
        "weakly informative.": True,
        "Harshness is a shift towards higher grades, in standard deviations (SD) of the severity "
        "that the regression left unexplained, and precision is a rater's slope; both have 95% "
        "credible intervals (CrI).": not fit.effects.empty,
        "Each patient's change between visits was shrunk towards the mean change, and called clear "
        "if its 95% credible interval excluded zero.": not fit.changes.empty,
        "A difference in modelled kappa was divided between the raters' slopes and the spread "
        "of their thresholds by exchanging each in turn.": not fit.gains.empty,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
