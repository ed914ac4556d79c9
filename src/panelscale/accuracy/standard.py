"""What a reference standard, as it was typed, says about each case."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from panelscale.data import Floats, Scale
from panelscale.data.names import natural_key
from panelscale.data.spelling import grade_key, parse_measure, parse_number
from panelscale.differences.answers import Answers
from panelscale.errors import InputError, list_some

_ABSENT = re.compile(
    r"0|-|neg(ative)?|absent|normal|benign|healthy|intact|control|none"
    r"|(?!non.union)no[nt]?\b.*"
)
_PRESENT = re.compile(r"1|\+|yes|pos(itive)?|present|abnormal|malignant|diseased?|pathologic(al)?")
_UNKNOWN = re.compile(
    r"\?+|unknown|unclear|uncertain|indeterminate|inconclusive|equivocal|pending|missing|nd"
    r"|(not |un)(done|known|available|verified|operated|tested|assessed)|no (surgery|biopsy|data)"
)
_DENIAL = re.compile(r"^(not? |un)")
# A true grade may lie this far beyond those that the raters used.
_BEYOND = 2


@dataclass(frozen=True)
class Standard:
    # A diagnosis is present or not. A grade or a category is an answer that a rater could give.
    kind: Literal["diagnosis", "grade", "category", "number"]
    # By what was typed: 1 or 0, a place on the scale, or the number. Anything else is not known.
    values: Mapping[str, float]
    # The name of each value, unless they are numbers.
    labels: Mapping[float, str] = field(default_factory=dict)
    # -1 if it is the lower answers that point to the diagnosis.
    direction: int = 1
    notes: tuple[str, ...] = ()

    def of(self, answers: Answers, truth: Mapping[str, str]) -> Floats:
        """For each of the record's answers, the truth of its case."""
        known = [self.values.get(truth.get(case, ""), np.nan) for case in answers.record.cases]
        return np.array(known, np.float64)[answers.record.case]


def read_standard(sets: Sequence[tuple[Answers, Mapping[str, str]]]) -> Standard:
    """One reading for all of a question's conditions, each with the truth of its cases."""
    scale = sets[0][0].scale
    given = pd.concat(_by_truth(answers, truth) for answers, truth in sets)
    typed = sorted(given.index.dropna().unique(), key=natural_key)
    unknown = [t for t in typed if _UNKNOWN.fullmatch(grade_key(t)) and _place(scale, t) is None]
    # Beside "surgery", "no surgery" is a finding.
    stated = {grade_key(text) for text in typed}
    unknown = [t for t in unknown if _DENIAL.sub("", grade_key(t)) not in stated - {grade_key(t)}]
    keys = {text: grade_key(text) for text in typed if text not in unknown}
    if not keys:
        raise InputError("The reference standard is known for none of the cases that were read.")
    keys, notes = _join_alike(keys, scale)
    by_truth = given.groupby(given.index.map(keys))
    standard = (
        _diagnosis(keys, by_truth.agg(["mean", "size"]), scale)
        or _answer(keys, scale)
        or _number(keys, scale)
    )
    if not standard:
        kinds = [f"the raters' own answers ({scale})"] if scale else []
        if scale is None or scale.ordered:
            kinds += ["numbers", "just two values, such as yes and no"]
        raise InputError(
            f"The reference standard holds {list_some(map(repr, keys), 6)}. Write it as "
            f"{', or as '.join(kinds)}."
        )
    if unknown:
        notes.append(f"Took {list_some(map(repr, unknown))} to mean that the truth is not known.")
    return replace(standard, notes=(*standard.notes, *notes))


def _by_truth(answers: Answers, truth: Mapping[str, str]) -> pd.Series:
    """Each case's mean answer, under its truth as typed."""
    means = pd.Series(answers.values).groupby(answers.record.case).mean()
    return means.set_axis([truth.get(answers.record.cases[case]) for case in means.index])


def _join_alike(keys: dict[str, str], scale: Scale | None) -> tuple[dict[str, str], list[str]]:
    """Several words that each affirm or deny, as do normal, benign and malignant, make two."""
    signs = _signs({*keys.values()})
    answers = scale and len(scale) > 2 and all(scale.find(text) is not None for text in keys)
    if len(signs) <= 2 or set(signs.values()) != {-1, 1} or answers:
        return keys, []
    joined = {text: "yes" if signs[key] > 0 else "no" for text, key in keys.items()}
    yes, no = (list_some(repr(t) for t in keys if joined[t] == side) for side in ("yes", "no"))
    return joined, [f"Took {yes} as positive, and {no} as negative."]


def _diagnosis(
    keys: Mapping[str, str], given: pd.DataFrame, scale: Scale | None
) -> Standard | None:
    """`given` has the mean answer and the number of cases for each truth, which tell two unfamiliar
    words apart."""
    names = {key: text for text, key in keys.items()}
    places = {key: _place(scale, text) for key, text in names.items()}
    answers = None not in places.values() if scale else None not in map(parse_measure, names)
    coded = names.keys() <= {"0", "1"} or names.keys() == {"1", "2"}
    two = scale is not None and len(scale) <= 2
    if len(names) > 2 or (not two and ((answers and not coded) or (scale and not scale.ordered))):
        return None

    signs, notes, heights = _signs(names), [], given["mean"]
    if len(set(signs.values())) == 2 or (len(names) == 1 and any(signs.values())):
        positive = max(names, key=signs.__getitem__) if max(signs.values()) + len(names) > 1 else ""
    elif scale and two and answers and scale.ordered:
        positive = next((key for key in names if places[key]), "")
    elif scale and two and answers and len(names) == 2:
        positive = str(given["size"].idxmin())
        notes.append(
            f"Took '{names[positive]}' as positive, since it is the rarer. To choose, give both "
            "answers to --scale, with the positive one last."
        )
    elif len(names) == 2:
        positive = str(heights.idxmax())
        notes.append(f"Took '{names[positive]}' as positive, since it has the higher answers.")
    else:
        return None

    falling = len(names) == 2 and heights.idxmax() != positive
    if scale and two:
        first, *_, last = [*_signs([*map(grade_key, scale.labels)]).values()] * 2
        falling = first > last if first != last else falling and not scale.ordered
        if answers and positive:
            falling = places[positive] == 0 and len(scale) == 2
    elif scale:
        falling = False
    elif falling:
        notes.append("Took the lower measurements as pointing to the diagnosis, as they do here.")
    values = {text: float(key == positive) for text, key in keys.items()}
    labels = {value: text for text, value in values.items()}
    return Standard("diagnosis", values, labels, -1 if falling else 1, tuple(notes))


def _signs(keys: Collection[str]) -> dict[str, int]:
    """1 for a word that says that something is there, -1 for one that denies it, and else 0."""
    if "2" in keys:  # 1 and 2 stand for yes and no as often as for no and yes
        return dict.fromkeys(keys, 0)
    return {key: bool(_PRESENT.fullmatch(key)) - bool(_ABSENT.fullmatch(key)) for key in keys}


def _answer(texts: Collection[str], scale: Scale | None) -> Standard | None:
    if scale is None:
        return None
    labels: dict[float, str] = dict(enumerate(scale.labels))
    values, unused = {}, dict[str, int]()
    for text in texts:
        place = scale.find(text)
        if place is None and not scale.ordered:
            place = unused.setdefault(grade_key(text), len(scale) + len(unused))
        if place is None and (place := _beyond(scale, text)) is None:
            return None
        values[text] = place
        labels.setdefault(place, text)
    if min(values.values()) >= len(scale):
        return None
    return Standard("grade" if scale.ordered else "category", values, dict(sorted(labels.items())))


def _beyond(scale: Scale, text: str) -> int | None:
    """The place of a numbered grade that no rater gave."""
    first, last, own = (
        parse_number(grade_key(t)) for t in (scale.labels[0], scale.labels[-1], text)
    )
    if first is None or own is None or last != first + len(scale) - 1:
        return None
    return int(own - first) if own - first in range(-_BEYOND, len(scale) + _BEYOND) else None


def _number(texts: Collection[str], scale: Scale | None) -> Standard | None:
    numbers = {text: number for text in texts if (number := parse_measure(text)) is not None}
    usable = len(numbers) == len(texts) and (scale is None or scale.ordered)
    return Standard("number", numbers) if usable else None


def _place(scale: Scale | None, text: str) -> int | None:
    return scale.find(text) if scale else None
