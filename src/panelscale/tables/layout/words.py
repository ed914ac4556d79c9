"""Grades in words: those whose order everyone knows, and numbers with a description."""

import re
from collections.abc import Collection

from panelscale.data.spelling import fold, grade_key, parse_grade, parse_measure
from panelscale.tables import limits

_DESCRIBED = re.compile(r"(.+?) ?(?:[-–.)]|(?= )) ?([^\W\d]{3}[^\d]*)")
_DEFINED = re.compile(r"(.+?)(?: ?[=:(]| [-–] ).*(?:[^\W\d]{3}|%|mm).*")
_DESCRIBED_FIRST = re.compile(r"[^\W\d]{3}[^\d(]*\((\w{1,4})\)")
_ORDINAL = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th|°)(?: degree| grade)?")


def _ladders(text: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(map(str.strip, line.split("<"))) for line in text.strip().split("\n"))


# A step of these that nobody used, between two that were used, stays in the scale.
_WHOLE = _ladders("""
    none < mild < moderate < severe < very severe
    no < mild < moderate < severe < very severe
    normal < mild < moderate < severe < very severe
    absent < mild < moderate < severe < very severe
    none < doubtful < minimal < moderate < severe
    very low < low < medium < high < very high
    very low < low < moderate < high < very high
    very low < low < intermediate < high < very high
    very poor < poor < fair < good < excellent
    very poor < poor < fair < good < very good < excellent
    none < small < medium < large
    never < rarely < sometimes < often < always
    much worse < worse < same < better < much better
    - < + < ++ < +++ < ++++
    zero < one < two < three < four < five < six < seven < eight < nine < ten
    not at all < slightly < moderately < very < extremely
    0 < + < ++ < +++ < ++++
    * < ** < *** < **** < *****
""")
# Of these, scales use a few. Words joined by | share a step, so two of them have no order.
_PARTS = _ladders("""
    none|no|normal|absent|nil < doubtful|questionable < trace|trivial < minimal|very mild < slight|mild|minor < moderate < marked|major < severe < very severe < extreme|profound|critical
    none < very low < low < medium|moderate|intermediate < high < very high
    very poor|very bad < poor|bad < fair|average|moderate|acceptable|adequate < good < very good < excellent
    none|absent < small < medium|moderate < large < massive|very large
    never < rarely|seldom < sometimes|occasionally < often|frequently < very often|usually < always
    strongly disagree < disagree < somewhat disagree < neutral|neither agree nor disagree < somewhat agree < agree < strongly agree
    much worse < worse < same|unchanged|no change < better|improved < much better
    no|absent|negative|normal < unlikely < maybe|possible|possibly|equivocal|borderline < probable|probably|likely < yes|present|positive|abnormal|definite|definitely
    none|no|absent < partial < complete|full
    very dissatisfied < dissatisfied < neutral < satisfied < very satisfied
    normal < benign < probably benign < borderline|suspicious|indeterminate < probably malignant < malignant
    definitely not|definitely no|definitely absent < probably not|probably no|probably absent < unsure|uncertain|possibly|equivocal < probably|probably yes|probably present < definitely|definitely yes|definitely present
    negative|none|absent < weak < moderate < strong < very strong
    none|absent < few|rare < some|moderate < many|numerous
    fail < pass < merit < distinction
    ingen < let|mild < moderat < svær
    keine < leicht < mittel|mäßig < schwer
""")  # noqa: E501
_STEPS = [
    {word: place for place, step in enumerate(ladder) for word in step.split("|")}
    for ladder in (*_WHOLE, *_PARTS)
]
_SHORT = {"neg": "negative", "pos": "positive", "mod": "moderate", "sev": "severe"}
KNOWN_WORDS = {word for steps in _STEPS for word in steps}


def plain_word(text: str) -> str:
    """The word "very good" for "Very_Good", "low" for "low grade", "positive" for "pos"."""
    word = fold(text).replace("_", " ").removesuffix(" grade").removesuffix("-grade")
    return _SHORT.get(word, word)


def plain_words(texts: Collection[str]) -> dict[str, str]:
    """Each text's plain word, without a noun that they share, as in "no OA" and "mild OA"."""
    words = {text: plain_word(text) for text in texts}
    nouns = {word.rpartition(" ")[2] for word in words.values() if word not in KNOWN_WORDS}
    if len(nouns) != 1:
        return words
    return {text: word.removesuffix(f" {min(nouns)}") for text, word in words.items()}


def order_words(words: Collection[str]) -> tuple[str, ...] | None:
    """The scale from the lowest of these words to the highest, if their order is known."""
    for n, steps in enumerate(_STEPS):
        if set(words) <= set(steps) and len({steps[word] for word in words}) == len(words):
            used = sorted(words, key=steps.__getitem__)
            whole = n < len(_WHOLE) and len(used) > 2  # two, as low and high, are likely the scale
            return _WHOLE[n][steps[used[0]] : steps[used[-1]] + 1] if whole else tuple(used)
    return None


def largest_family(counts: dict[str, int]) -> set[str]:
    """The words that belong to one scale and fill the most cells."""
    families = (set(counts) & set(steps) for steps in _STEPS)
    return max(families, key=lambda words: sum(counts[word] for word in words))


def looks_like_grade(text: str) -> bool:
    known = plain_word(grade_key(text)) in KNOWN_WORDS or parse_measure(text) is not None
    return known or (parse_grade(text) or parse_described(text)) is not None


def parse_described(text: str) -> tuple[float, str] | None:
    """The grade of "2 - moderate", "moderate (2)" or "2nd", but not of "II-III" or "2 or 3"."""
    if len(text := fold(text)) >= limits.PHRASE:
        return None
    if parts := _DESCRIBED_FIRST.fullmatch(text) or _ORDINAL.fullmatch(text):
        return parse_grade(parts[1])
    if (parts := _DEFINED.fullmatch(text)) and (grade := parse_grade(parts[1])):
        return grade
    parts = _DESCRIBED.fullmatch(text)
    if parts and not any(parse_grade(word) for word in re.split(r"[\s/-]+", parts[2])):
        return parse_grade(parts[1])
    return None
