"""The questions that a clinician asks of a table of grades, answered in words."""

import pandas as pd

from panelscale.grades.flags import ONE_GRADE, RANDOM, REVERSED, SURE, UNSPLIT, name_some
from panelscale.grades.result import LEAST_RELIABILITY, GradeResults
from panelscale.report.blocks import Finding, Tone
from panelscale.report.cells import percent


def findings(results: GradeResults) -> list[Finding]:
    answers = [_consistency, _likeness, _doubt, *([_treatment] if results.decision else []), _trust]
    return [answer(results) for answer in answers]


def _consistency(results: GradeResults) -> Finding:
    question, raters = "How consistent is each rater?", results.raters
    backwards = results.fit.checks.reversed
    if backwards.mean() >= 0.5:
        answer = f"That cannot be inferred while the grades of {results.opposed}."
        return Finding(question, answer, "caution")
    unsplit = raters.index[raters["flags"].str.contains(UNSPLIT)]
    said = [
        "Shown a case twice, a typical rater would give the same grade "
        f"{percent(raters['consistency'][~backwards].median())} of the time."
    ]
    flagged = raters["flags"].str.contains("|".join([REVERSED, RANDOM, ONE_GRADE, UNSPLIT]))
    sound = raters[~flagged].sort_values("consistency")
    if len(sound) > 1:
        least, most = sound.iloc[0], sound.iloc[-1]
        overlap = least["consistency_high"] > most["consistency_low"]
        said.append(
            f"Estimates run from {percent(least['consistency'])} (rater {least.name}) to "
            f"{percent(most['consistency'])} (rater {most.name})"
            f"{', but their intervals overlap' if overlap else ''}."
        )
    if len(unsplit):
        said.append(
            f"Telling which of {name_some('rater', unsplit)} is the steadier takes a third rater "
            "on the same cases, or repeats."
        )
    if repeats := raters["repeats"].sum():
        same = raters["repeats_unchanged"].sum()
        said.append(
            f"Of {repeats:,} actual repeats, {same:,} ({same / repeats:.0%}) were unchanged."
        )
    else:
        said.append("No case was repeated, so this is inferred from agreement between raters.")
    return Finding(question, " ".join(said))


def _likeness(results: GradeResults) -> Finding:
    question, raters = "Do the raters use the scale alike?", results.raters
    if results.fit.checks.reversed.any():
        return Finding(question, f"No: the grades of {results.opposed}.", "bad")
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
    widest = f"On average rater {harshest} puts a case {gap:.2f} grades higher than rater {mildest}"
    widest += ", the widest gap." if len(raters) > 2 else "."
    return Finding(question, " ".join([verdict, widest, *said, *apart]), "caution")


def _name_few(raters: pd.Index) -> str:
    return name_some("rater", raters) if len(raters) <= 4 else f"{len(raters):,} raters"


def _doubt(results: GradeResults) -> Finding:
    cases, graded = results.severity.index, len(results.certainty)
    doubtful = results.certainty[results.in_doubt].sort_values(kind="stable").index
    what = "side of the treatment line" if results.decision else "panel's grade"
    if len(doubtful):
        said = [
            f"For {len(doubtful):,} of {graded:,} cases the {what} is less than {SURE:.0%} "
            f"certain. Another opinion would help most with {name_some('case', doubtful)}."
        ]
    else:
        said = [f"None: for every case the {what} is at least {SURE:.0%} certain."]
    anomalous = cases[results.fit.checks.anomalous]
    if len(anomalous):
        said.append(
            f"The grades of {name_some('case', anomalous)} are anomalous: no single "
            "severity explains them, so look again at what was shown and recorded."
        )
    if len(ungraded := cases[results.severity["n"] == 0]):
        said.append(f"Nobody graded {name_some('case', ungraded)}.")
    tone: Tone = "caution" if len(doubtful) or len(anomalous) else "good"
    return Finding("Which cases are in doubt?", " ".join(said), tone)


def _treatment(results: GradeResults) -> Finding:
    assert results.decision is not None
    changed, merging = results.decision.changed, results.decision.merging
    low, high = percent(changed["low"]), percent(changed["high"])
    interval = f" (95% interval for these grades: {low} to {high})" * (low != high)
    answer = (
        f"{percent(changed['expected']).capitalize()} of the grades in this study fell on the "
        f"other side of the line from the panel's view of the case{interval}."
    )
    if len(results.fit.grades.scale) > 2:
        size = min(3, len(merging))
        panel = merging.loc[size]
        answer += (
            f" A panel of {size} would put {panel['wrong_side']:.1%} of new cases on the wrong "
            f"side, or {panel['wrong_side_merged']:.1%} if the grades were merged into two."
        )
    return Finding("How often would one rater alone change the treatment?", answer)


def _trust(results: GradeResults) -> Finding:
    question = "Can this fit be trusted?"
    if not results.converged:
        answer = " ".join(["No: the sampler did not converge.", *results.warnings])
        return Finding(question, answer, "bad")
    if results.reliability < LEAST_RELIABILITY:
        return Finding(question, " ".join(["Not for single cases.", *results.warnings]), "bad")
    if results.warnings:
        answer = " ".join(["With care. The computation converged.", *results.warnings])
        return Finding(question, answer, "caution")
    return Finding(
        question,
        "Yes. The computation converged, the model gives each grade about as often as the raters "
        f"did, and the severities have a reliability of {results.reliability:.2f} (1 is perfect). "
        "They describe this panel's opinion, which may not be the truth.",
        "good",
    )
