"""The questions that a clinician asks of a table of grades, answered in words."""

import pandas as pd

from panelscale.errors import list_some
from panelscale.grades.flags import SURE, UNSPLIT
from panelscale.grades.result import GradeResults
from panelscale.report.blocks import Finding, Tone


def findings(results: GradeResults) -> list[Finding]:
    answers = [_consistency, _likeness, _doubt, *([_treatment] if results.decision else []), _trust]
    return [answer(results) for answer in answers]


def percent(share: float) -> str:
    """Never rounded to certainty."""
    if pd.isna(share):
        return "–"
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def _consistency(results: GradeResults) -> Finding:
    raters = results.raters
    consistency = raters["consistency"]
    unsplit = raters.index[raters["flags"].str.contains(UNSPLIT)]
    said = [
        "Shown a case twice, a typical rater would give the same grade "
        f"{percent(consistency.median())} of the time."
    ]
    if len(unsplit) < len(raters):
        known = consistency.drop(unsplit)
        least, most = raters.loc[known.idxmin()], raters.loc[known.idxmax()]
        said.append(
            f"Estimates run from {percent(least['consistency'])} ({least.name}) to "
            f"{percent(most['consistency'])} ({most.name})"
            + (
                ", but their intervals overlap."
                if least["consistency_high"] > most["consistency_low"]
                else "."
            )
        )
    if len(unsplit):
        said.append(
            f"The noise of {list_some(unsplit, 4)} cannot be split between the raters: telling "
            "who is the steadier takes a third rater on the same cases, or repeats."
        )
    if repeats := raters["repeats"].sum():
        same = raters["repeats_unchanged"].sum()
        said.append(
            f"Of {repeats:,} actual repeats, {same:,} ({same / repeats:.0%}) were unchanged."
        )
    else:
        said.append("No case was repeated, so this is inferred from agreement between raters.")
    return Finding("How consistent is each rater?", " ".join(said))


def _likeness(results: GradeResults) -> Finding:
    question, raters = "Do the raters use the scale alike?", results.raters
    ordered = raters.sort_values("harshness", ascending=False)
    harsher = ordered.index[ordered["harshness_low"] > 0]
    milder = ordered.index[ordered["harshness_high"] < 0][::-1]
    gap = (
        f"On average {ordered.index[0]} grades a case "
        f"{ordered['harshness'].iloc[0] - ordered['harshness'].iloc[-1]:.2f} of a grade higher "
        f"than {ordered.index[-1]}, the widest gap."
    )
    if results.fit.checks.reversed.any():
        backwards = list_some(raters.index[results.fit.checks.reversed], 5)
        return Finding(question, f"No: the grades of {backwards} run against the others'.", "bad")
    sides = [
        f"{words} than the average rater: {list_some(names, 5)}."
        for words, names in (("Harsher", harsher), ("More lenient", milder))
        if len(names)
    ]
    if not sides:
        return Finding(
            question, f"No rater is clearly harsher or more lenient than the rest. {gap}"
        )
    return Finding(question, " ".join(["Not quite.", *sides, gap]), "caution")


def _doubt(results: GradeResults) -> Finding:
    cases, graded = results.severity.index, len(results.certainty)
    doubtful = results.certainty[results.in_doubt].sort_values(kind="stable").index
    what = "side of the treatment line" if results.decision else "grade"
    if len(doubtful):
        said = [
            f"In doubt: {_cases(doubtful)} ({len(doubtful):,} of {graded:,}), where the panel's "
            f"{what} is less than {SURE:.0%} certain. Another opinion would help most there."
        ]
    else:
        said = [f"None: each case's {what} is at least {SURE:.0%} certain."]
    anomalous = cases[results.fit.checks.anomalous]
    if len(anomalous):
        said.append(
            f"The grades of {_cases(anomalous)} are anomalous: they fit no one severity, so look "
            "again at what was shown and recorded."
        )
    if len(ungraded := cases[results.severity["n"] == 0]):
        said.append(f"Nobody graded {_cases(ungraded)}.")
    tone: Tone = "caution" if len(doubtful) or len(anomalous) else "good"
    return Finding("Which cases are in doubt?", " ".join(said), tone)


def _treatment(results: GradeResults) -> Finding:
    assert results.decision is not None
    changed, merging = results.decision.changed, results.decision.merging
    answer = (
        f"One rater's grade falls on the other side of the line from the case in "
        f"{percent(changed['expected'])} of these readings (95% interval {percent(changed['low'])} to "
        f"{percent(changed['high'])})."
    )
    if len(results.fit.grades.scale) > 2:
        size = min(3, len(merging))
        panel = merging.loc[size]
        answer += (
            f" A panel of {size} would misplace {panel['wrong_side']:.1%} of cases with the full "
            f"scale, and {panel['wrong_side_merged']:.1%} if asked only which side of the line."
        )
    return Finding("How often would one rater alone change the treatment?", answer)


def _trust(results: GradeResults) -> Finding:
    question = "Can this fit be trusted?"
    if not results.converged:
        answer = " ".join(["No: the sampler did not converge.", *results.warnings])
        return Finding(question, answer, "bad")
    if results.warnings:
        answer = " ".join(["With care. The sampler converged.", *results.warnings])
        return Finding(question, answer, "caution")
    return Finding(
        question,
        "Yes. The sampler converged, the model gives each grade about as often as the raters did, "
        f"and the severities have a reliability of {results.reliability:.2f} (1 is perfect). They "
        "describe this panel's opinion, which may not be the truth.",
        "good",
    )


def _cases(names: pd.Index) -> str:
    return f"{'case' if len(names) == 1 else 'cases'} {list_some(names, 6)}"
