"""New cases on a saved scale, from comparisons with its anchors or grades by its raters."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from panelscale.data import Comparisons, Grades, Scale
from panelscale.data.readings import first_readings
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.fits.flags import SURE, join_flags
from panelscale.grades import rescoring
from panelscale.grades.decision import find_line
from panelscale.grades.oddities import FALSE_ALARMS
from panelscale.grades.panel import Panel
from panelscale.numerics.surprise import surprise_tail
from panelscale.reference.anchors import Answer
from panelscale.reference.population import Population
from panelscale.reference.record import Reference
from panelscale.reference.result import ABOVE, ANOTHER_OPINION, BELOW, CONFLICT, Placements

# Comparisons suffice once they leave at most this share of the variance between cases.
_ENOUGH = 0.2

Row = dict[str, Any]


def place_cases(
    reference: Reference, judgements: Comparisons | Grades, decision_at: object = None
) -> Placements:
    """Each new case's severity, interval, percentile and matching grade.

    `decision_at` is the lowest grade that changes the treatment. With it, another opinion is
    asked for only where the side of that line is in doubt.
    """
    if not (isinstance(reference, Reference) and isinstance(judgements, Comparisons | Grades)):
        raise InputError(
            "Give what read_reference returns, then what read_comparisons or read_grades returns."
        )
    notes = judgements.notes
    if isinstance(judgements, Comparisons):
        kind, rows = "comparisons", dict(_from_comparisons(reference, judgements, decision_at))
        scale = None
        if link := reference.grade_link:
            scale = link.scale
            notes += (f"The grade is the one that such a case was given for '{link.question}'.",)
    else:
        kind, rows = "grades", dict(_from_grades(reference, judgements, decision_at))
        scale = reference.calibration.panel.scale if reference.calibration else None
        if len(first_readings(judgements)) < len(judgements):
            notes += ("Where a rater graded a case more than once, the first reading was used.",)
    if not rows:
        raise InputError(f"'{judgements.question}' has no {kind} to place a case with.")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("case")
    flags = pd.DataFrame(table["flags"].tolist(), table.index)
    table["flags"] = join_flags(flags)
    line = scale.labels[scale.index(decision_at)] if scale and decision_at is not None else None
    return Placements(reference, kind, table, flags, scale, notes, line)


def describe_answers(
    reference: Reference, answers: Sequence[Answer], decision_at: object = None, ties: bool = False
) -> Row:
    """One case's row of the results, from its comparisons with the reference's anchors.

    `ties` says whether its raters could call a tie.
    """
    anchors, link = reference.anchors, reference.grade_link
    if anchors is None:
        raise InputError("This reference has no anchors to compare with. Give its raters' grades.")
    anchors = anchors if ties else anchors.without_ties()
    belief = anchors.locate(answers)
    doubt = belief.sd**2 > _ENOUGH * anchors.population.spread**2
    grading: Row = _grading(link.scale, link.chances(belief)) if link else {}
    if decision_at is not None:
        if link is None:
            raise InputError("--decision-at needs a reference that was saved with --grade.")
        line = find_line(link.scale, decision_at)
        grading["p_over_line"] = link.chances(belief)[line:].sum()
        doubt = _in_doubt(grading["p_over_line"])
    count = round(sum(answer.times for answer in answers))
    position = _position(anchors.population, belief.mean, belief.sd, *belief.interval)
    flags = _flags(anchors.population, position, doubt, anchors.fit_chance(answers, belief.mean))
    return position | {"n": count, "flags": flags} | grading


def _from_comparisons(
    reference: Reference, pairs: Comparisons, decision_at: object
) -> Iterator[tuple[str, Row]]:
    names = reference.anchors.names if reference.anchors else ()
    anchor = pd.Index(names).get_indexer(_spell_as(names, pairs.cases))
    answers: dict[int, list[Answer]] = {}
    for left, right, score, times in zip(
        pairs.left, pairs.right, pairs.score, pairs.count, strict=True
    ):
        if names and (anchor[left] < 0) == (anchor[right] < 0):
            raise _not_one_anchor(pairs.cases[left], pairs.cases[right], anchor[left] >= 0, names)
        new, old, won = (left, right, score) if anchor[left] < 0 else (right, left, 1 - score)
        side = (1 if new == left else -1) * pairs.sided
        answers.setdefault(new, []).append(Answer(anchor[old], won, times, side))
    ties = bool((pairs.score == 0.5).any())
    for new in sorted(answers):
        yield pairs.cases[new], describe_answers(reference, answers[new], decision_at, ties)


def _spell_as(known: Sequence[str], names: Sequence[str]) -> list[str]:
    """As within one table, letter case and spacing do not make another name."""
    uses = Counter(map(fold, known))
    spelled = {fold(name): name for name in known if uses[fold(name)] == 1}
    return [spelled.get(fold(name), name) for name in names]


def _not_one_anchor(left: str, right: str, both: bool, names: tuple[str, ...]) -> InputError:
    if both:
        return InputError(
            f"'{left}' is compared with '{right}', and both are anchors of the reference. "
            "Give each new case a name that no anchor has, and compare it with anchors only."
        )
    # A spreadsheet drops the zeros of 007.
    close = [name for name in names if _unpadded(name) in (_unpadded(left), _unpadded(right))]
    close += [near for name in (left, right) for near in get_close_matches(name, names, 1, 0.75)]
    return InputError(
        f"'{left}' is compared with '{right}', and neither is an anchor of the reference. "
        + (f"Was '{close[0]}' meant? " if close else "")
        + f"Its anchors are {list_some(names)}."
    )


def _unpadded(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", name)


def _from_grades(
    reference: Reference, grades: Grades, decision_at: object
) -> Iterator[tuple[str, Row]]:
    if reference.calibration is None:
        raise InputError(
            "This reference has no calibrated raters. Give comparisons with its anchors."
        )
    panel, population = reference.calibration.panel, reference.calibration.population
    line = None if decision_at is None else find_line(panel.scale, decision_at)
    place = rescoring.placer(panel)
    raters = dict(zip(grades.raters, _spell_as(panel.raters, grades.raters), strict=True))

    @cache  # of many cases, most were graded just as another was
    def describe(answers: tuple[tuple[str, str], ...]) -> Row:
        given = dict(answers)
        placed = place(given)
        chances = placed.chances.to_numpy()
        grading, doubt = _grading(panel.scale, chances), chances.max() < SURE
        if line is not None:
            grading["p_over_line"] = chances[line:].sum()
            doubt = _in_doubt(grading["p_over_line"])
        position = _position(population, placed.severity, placed.sd, placed.low, placed.high)
        flags = _flags(population, position, doubt, _fit_chance(panel, given, placed.severity))
        return position | {"n": len(given), "flags": flags} | grading

    rows = first_readings(grades).to_frame()[["case", "rater", "grade"]].itertuples(index=False)
    for case, own in groupby(rows, itemgetter(0)):
        try:
            yield str(case), describe(tuple((raters[rater], grade) for _, rater, grade in own))
        except InputError as error:
            raise InputError(
                f"Case '{case}' cannot be placed on this reference. {error}"
            ) from error


def _fit_chance(panel: Panel, given: dict[str, str], severity: float) -> float:
    """The chance that these raters' grades lie so far apart."""
    chances = np.vstack(
        [panel.only(rater).mean_tracelines(np.array([severity])) for rater in given]
    )
    counts = np.eye(len(panel.scale))[[panel.scale.index(grade) for grade in given.values()]]
    return surprise_tail(chances[:, 0], counts, np.zeros(len(given), np.int64))[0]


def _in_doubt(chance: float) -> bool:
    return 1 - SURE < chance < SURE


def _position(population: Population, severity: float, sd: float, low: float, high: float) -> Row:
    least, most = population.percentile_range(low, high)
    percentile = population.percentile(severity, sd)
    return {
        "severity": severity,
        "sd": sd,
        "low": low,
        "high": high,
        "percentile": percentile,
        "percentile_low": min(least, percentile),
        "percentile_high": max(most, percentile),
    }


def _grading(scale: Scale, chances: np.ndarray) -> Row:
    by_grade = {f"p_{label}": chance for label, chance in zip(scale.labels, chances, strict=True)}
    return {"grade": scale.labels[chances.argmax()], **by_grade}


def _flags(population: Population, position: Row, doubt: bool, fit_chance: float) -> Row:
    conflict = bool(fit_chance < FALSE_ALARMS)
    return {
        ANOTHER_OPINION: bool(doubt or conflict),
        CONFLICT: conflict,
        ABOVE: bool(position["high"] > population.severity.max()),
        BELOW: bool(position["low"] < population.severity.min()),
    }
