"""The questions that a clinician asks of a table of grades, answered in words."""

from functools import partial

import pandas as pd

from panelscale.data.wording import count_of, name_one, name_some
from panelscale.fits.flags import SURE
from panelscale.grades.flags import ANOMALOUS, IN_DOUBT, ONE_GRADE, RANDOM, REVERSED, UNSPLIT
from panelscale.grades.result import GradeResults
from panelscale.grades.trust import opposed
from panelscale.report.blocks import Finding, Tone
from panelscale.report.cells import percent
from panelscale.report.settled import Settled, settled_finding
from panelscale.report.verdict import verdict_finding

# Merging costs something if it makes the error of a severity this many times larger.
_COSTLY = 1.1
_OPPOSED = "Raters use the scale in opposite ways"


def findings(results: GradeResults, settled: Settled | None = None) -> list[Finding]:
    settled = settled or {}
    doubt, which = partial(_doubt, settled), partial(settled_finding, settled)
    answers = _consistency, _likeness, which, doubt, _treatment, _merging, _remedies, _trust
    return [finding for answer in answers if (finding := answer(results))]


def _consistency(results: GradeResults) -> Finding:
    question, flags = "How consistent is each rater?", results.fit.rater_flags
    if flags[REVERSED].mean() >= 0.5:
        answer = f"That cannot be inferred while the grades of {opposed(results.fit)}."
        return Finding(question, answer, "caution", _OPPOSED)
    raters, odd = results.raters, flags[[REVERSED, RANDOM, ONE_GRADE]].any(axis=1)
    raters = raters if odd.all() else raters[~odd]
    bounded = raters["consistency_is_lower_bound"]
    said = []
    for some, least in (raters[~bounded], ""), (raters[bounded], "at least "):
        if len(some):
            who = "a typical rater"
            if len(some) < len(raters):
                who = "a typical one of those who repeated " + ("none" if least else "cases")
            who = name_some("rater", some.index) if len(some) == 1 else who
            said += [
                f"Shown a case twice, {who} would give the same grade "
                f"{least}{percent(some['consistency'].median())} of the time.",
                _range(some[~flags[UNSPLIT][some.index]]),
            ]
    if bounded.any():
        why = "Without repeats" if results.fit.repeats == "shared" else "With each showing a case,"
        said.append(f"{why} this is a lower bound, inferred from agreement with others.")
    if flags[UNSPLIT].any():
        said.append(
            f"Telling which of {name_some('rater', flags.index[flags[UNSPLIT]])} is the steadier "
            "takes a third rater on the same cases, or repeats."
        )
    return Finding(question, " ".join(filter(None, said)))


def _range(raters: pd.DataFrame) -> str:
    if len(raters) < 2:
        return ""
    least, most = (raters.sort_values("consistency").iloc[end] for end in (0, -1))
    overlap = least["consistency_high"] > most["consistency_low"]
    return (
        f"Estimates run from {percent(least['consistency'])} ({name_one('rater', least.name)}) to "
        f"{percent(most['consistency'])} ({name_one('rater', most.name)})"
        f"{', but their intervals overlap' if overlap else ''}."
    )


def _likeness(results: GradeResults) -> Finding:
    question, raters = "Do the raters use the scale alike?", results.raters
    if results.fit.rater_flags[REVERSED].any():
        return Finding(question, f"No: the grades of {opposed(results.fit)}.", "bad", _OPPOSED)
    habits = {"harshness": ("Harsher than average", "More lenient")}
    if len(results.fit.grades.scale) > 2:
        habits["spread"] = "Wider use of the scale", "Narrower use of the scale"
    said = []
    for column, (more, less) in habits.items():
        ordered = raters.sort_values(column)
        above = ordered.index[ordered[f"{column}_low"] > 0][::-1]
        below = ordered.index[ordered[f"{column}_high"] < 0]
        sides = (more, above), (less, below)
        said += [f"{words}: {_name_few(names)}." for words, names in sides if len(names)]
    harshest, mildest = results.furthest_apart
    gap = raters["harshness"][harshest] - raters["harshness"][mildest]
    apart = ["Groups of raters with no case in common cannot be compared."]
    apart *= int(results.fit.groups.max() > 1)
    if not said:
        alike = f"These grades show no clear difference{' within a group' * len(apart)}."
        most = f"The raters' averages differ by up to {gap:.2f} grades."
        return Finding(question, " ".join([alike, most, *apart]))
    verdict = "No." if gap >= (len(results.fit.grades.scale) - 1) / 3 else "Not quite."
    widest = (
        f"On average {name_one('rater', harshest)} puts a case {gap:.2f} grades higher than "
        f"{name_one('rater', mildest)}"
    )
    widest += ", the widest gap." if len(raters) > 2 else "."
    return Finding(
        question,
        " ".join([verdict, widest, *said, *apart]),
        "caution",
        "Raters use the scale differently",
    )


def _name_few(raters: pd.Index) -> str:
    return name_some("rater", raters) if len(raters) <= 4 else f"{len(raters):,} raters"


def _doubt(settled: Settled, results: GradeResults) -> Finding:
    cases, graded = results.severity.index, len(results.certainty)
    doubtful = results.certainty[results.case_flags[IN_DOUBT]].sort_values(kind="stable").index
    what = "side of the treatment line" if results.decision else "panel's grade"
    unsure, doubtful = len(doubtful), doubtful[~doubtful.isin(list(settled))]
    if unsure:
        said = [f"For {unsure:,} of {graded:,} cases the {what} is less than {SURE:.0%} certain."]
        if unsure > len(doubtful):
            said.append(f"A settled grade stands for {unsure - len(doubtful):,} of those.")
        if len(doubtful):
            said.append(f"Another opinion would help most with {name_some('case', doubtful)}.")
    else:
        said = [f"None: for every case the {what} is at least {SURE:.0%} certain."]
    anomalous = cases[results.case_flags[ANOMALOUS]]
    if len(anomalous):
        said.append(
            f"The grades of {name_some('case', anomalous)} are anomalous: they are far more "
            "scattered than a usual case's, so look again at what was shown and recorded."
        )
    if len(ungraded := cases[results.severity["n"] == 0]):
        said.append(f"Nobody graded {name_some('case', ungraded)}.")
    tone: Tone = "caution" if len(doubtful) or len(anomalous) else "good"
    return Finding("Which cases are in doubt?", " ".join(said), tone, "Some cases are in doubt")


def _treatment(results: GradeResults) -> Finding | None:
    if results.decision is None:
        return None
    changed = results.decision.changed
    low, high = percent(changed["low"]), percent(changed["high"])
    interval = f" (95% interval for these grades: {low} to {high})" * (low != high)
    answer = (
        f"{percent(changed['expected']).capitalize()} of the grades in this study fell on the "
        f"other side of the line from the panel's view of the case{interval}."
    )
    return Finding("How often would one rater alone change the treatment?", answer)


def _merging(results: GradeResults) -> Finding | None:
    if results.merging is None:
        return None
    (at, table), levels = results.merging, (results.fit.grade_counts > 0).sum()
    size = min(3, len(table))
    panel = table.loc[size]
    verdict = "Little."
    if panel["error_merged"] >= _COSTLY * panel["error"]:
        verdict = f"Precision, so {levels} grades are not too fine to be useful."
    answer = (
        f"{verdict} With only “below {at}” and “{at} or above”, the error of a severity from "
        f"{count_of(size, 'rater')} would go from {panel['error']:.2f} to "
        f"{panel['error_merged']:.2f}, and the share of cases put on the wrong side of that line "
        f"from {panel['wrong_side']:.1%} to {panel['wrong_side_merged']:.1%}."
    )
    return Finding("What would be lost by merging the grades into two?", answer)


def _remedies(results: GradeResults) -> Finding | None:
    notes = " ".join(results.fit.notes)
    return Finding("What did the analysis allow for?", notes) if notes else None


def _trust(results: GradeResults) -> Finding:
    return verdict_finding(
        results.fit.verdict,
        "The computation converged, the model reproduces how often and how widely the raters "
        f"disagree, and the severities have a reliability of {results.fit.reliability:.2f} (1 is "
        "perfect). They describe this panel's opinion, which may not be the truth.",
    )
