"""Finding the scale from the grades that were given."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from panelscale.data import Scale
from panelscale.data.names import natural_key
from panelscale.data.spelling import (
    ROMAN,
    are_yes_no,
    category_key,
    fold,
    grade_key,
    parse_grade,
    spell_number,
)
from panelscale.errors import list_some
from panelscale.tables.layout.words import (
    largest_family,
    order_words,
    parse_described,
    plain_word,
    plain_words,
)

YES_NO = Scale(("no", "yes"))

CODES_FOR_MISSING = {9, 99, 999, 9999, -9, -99, -999}
_DATE = re.compile(
    r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}.*|"
    r"([0-9]{1,2}[-. ]+)(jan|feb|mar|apr|ma[yj]|jun|jul|aug|sep|o[ck]t|nov|dec)\.?"
)
_LETTERED = re.compile(r"((?:[^\W\d]+[ -])?[^\W\d]+[ _-]?)([0-9]{1,3}[a-e]?|(?<= )[ivx]+[a-e]?)")

# How many cells hold each text.
Counts = Mapping[str, int]
Grade = tuple[float, str]


class OddGrades(Exception):
    """Texts that do not fit the scale that the others make."""

    def __init__(self, texts: Iterable[str], fault: str) -> None:
        self.texts, self.fault = sorted(texts, key=natural_key), fault


def infer_scale(counts: Counts) -> tuple[Scale, dict[str, int]]:
    """The scale, and each text's place on it."""
    if are_yes_no(counts):
        return YES_NO, {text: YES_NO.index(text) for text in counts}
    words = plain_words(counts)
    if labels := order_words(set(words.values())):
        return Scale(labels), {text: labels.index(words[text]) for text in counts}
    if set(map(fold, counts)) == {"x"}:
        raise OddGrades(counts, "is a tick, and an empty cell is no answer: write yes and no")
    if dates := [text for text in counts if _DATE.fullmatch(fold(text))]:
        raise OddGrades(
            dates, "is not a grade (a spreadsheet turns an entry such as 2-3 into a date)"
        )
    numbered = {text: g for text in counts if (g := parse_grade(text) or parse_described(text))}
    if len(numbered) == len(counts):
        _refuse_mixed_descriptions(numbered)
        return _number_scale(numbered, counts, _numerals(counts))
    if lettered := _lettered_scale(counts):
        return lettered
    # I, V and X are also letters, among other letters.
    if any(any(map(str.isdigit, text)) for text in numbered) or _share(numbered, counts) > 0.5:
        keys = set(map(grade_key, numbered))
        others = list_some(sorted(keys, key=natural_key))
        raise OddGrades(set(counts) - set(numbered), f"is not a grade like the others ({others})")
    _refuse_slips(counts)
    return categories(counts)


def _share(texts: Iterable[str], counts: Counts) -> float:
    return sum(counts[text] for text in texts) / sum(counts.values())


def _numerals(counts: Counts) -> Callable[[float], str]:
    """Roman numerals if most grades are written so, else digits."""
    roman = [text for text in counts if not any(map(str.isdigit, text))]
    if _share(roman, counts) <= 0.5:
        return spell_number
    return lambda n: ROMAN[int(n)] if n in range(1, len(ROMAN)) else spell_number(n)


def _lettered_scale(counts: Counts) -> tuple[Scale, dict[str, int]] | None:
    """Grades such as T1, T2, T3 or Garden I, Garden II: one word, and a number."""
    parts = {text: _LETTERED.fullmatch(fold(text)) for text in counts}
    grades = {text: g for text, part in parts.items() if part and (g := parse_grade(part[2]))}
    words = {part[1].rstrip(" _-") for part in parts.values() if part}
    if len(words) != 1 or _share(grades, counts) <= 0.5:
        return None
    if len(grades) < len(counts):
        raise OddGrades(set(counts) - set(grades), "is not a grade like the others")
    usual = min(counts, key=lambda text: (-counts[text], text))
    word = re.sub(r"([0-9]+|(?<= )[ivx]+)[a-e]?$", "", usual, flags=re.IGNORECASE)
    numeral = _numerals(counts)
    return _number_scale(grades, counts, lambda number: word + numeral(number))


def _number_scale(
    grades: Mapping[str, Grade], counts: Counts, numeral: Callable[[float], str]
) -> tuple[Scale, dict[str, int]]:
    seen = set(grades.values())
    whole = {number for number, part in seen if not part}
    if parts := [text for text, (number, part) in grades.items() if part and number in whole]:
        raise OddGrades(parts, "has no clear place, since its grade also occurs undivided")
    tally: Counter[float] = Counter()
    for text, (number, _) in grades.items():
        tally[number] += counts[text]
    numbers, odd, fault = _fill_steps(tally)
    if odd:
        raise OddGrades((text for text, grade in grades.items() if grade[0] in odd), fault)
    unused = {(number, "") for number in numbers if number not in tally}
    steps = sorted(seen | unused, key=lambda grade: (grade[0], grade[1] != "-", grade[1]))
    scale = Scale(tuple(numeral(number) + part for number, part in steps))
    return scale, {text: steps.index(grade) for text, grade in grades.items()}


def _refuse_mixed_descriptions(grades: Mapping[str, Grade]) -> None:
    """Beside a plain "2", "2 (unsure)" is a remark; "2 left" and "2 right" are two grades.

    Forms often describe just the two ends of a scale.
    """
    described = {t: re.sub(r"[\W\d]", "", fold(t)) for t in grades if not parse_grade(t)}
    ends = {min(grades.values()), max(grades.values())}
    anchored = len(ends) > 1 and set(described) == {t for t in grades if grades[t] in ends}
    ambiguous = len(set(described.values())) > len({grades[text] for text in described})
    if ambiguous or (0 < len(described) < len(grades) and not anchored):
        raise OddGrades(described, "is not a grade like the others")


def _fill_steps(tally: Counter[float]) -> tuple[list[float], set[float], str]:
    """Every step of a scale of numbers; or else the numbers that do not fit, and why."""
    numbers = sorted(tally)
    steps = {round(higher - lower, 9) for lower, higher in pairwise(numbers)}
    fractions = {number for number in numbers if not number.is_integer()}
    if not fractions and steps <= {1, 2}:
        return [float(n) for n in range(int(numbers[0]), int(numbers[-1]) + 1)], set(), ""
    # Two numbers always make equal steps, even 1 and 99.
    if len(steps) <= 1 and (len(numbers) > 2 or CODES_FOR_MISSING.isdisjoint(numbers)):
        return numbers, set(), ""
    if fractions:
        return [], fractions, "lies between whole grades"
    cuts = [n for n in range(1, len(numbers)) if numbers[n] - numbers[n - 1] > 2]
    runs = [numbers[start:end] for start, end in pairwise([0, *cuts, len(numbers)])]
    usual = max(runs, key=lambda run: sum(tally[n] for n in run if n not in CODES_FOR_MISSING))
    span = " to ".join(dict.fromkeys(map(spell_number, (usual[0], usual[-1]))))
    return [], set(numbers) - set(usual), f"is far from the other grades ({span})"


def _refuse_slips(counts: Counts) -> None:
    """A few strange words among those of a known scale are slips, not more categories."""
    folded: Counter[str] = Counter()
    for text, count in counts.items():
        folded[plain_word(text)] += count
    family = largest_family(folded)
    answers = {word for word in folded if grade_key(word) in YES_NO.labels}
    for words in (family, answers):
        if 1 < len(words) < len(folded) and _share(words, folded) >= 0.7:
            strange = [text for text in counts if plain_word(text) not in words]
            known = list_some(order_words(words) or sorted(words))
            raise OddGrades(strange, f"is not a grade like the others ({known})")


def categories(counts: Counts) -> tuple[Scale, dict[str, int]]:
    """Categories with no order, each in its most usual spelling."""
    by_use = sorted(counts, key=lambda text: (counts[text], text))
    usual = {category_key(text): text for text in by_use}
    keys = sorted(usual, key=lambda key: natural_key(fold(usual[key])))
    places = {key: place for place, key in enumerate(keys)}
    scale = Scale(tuple(map(usual.__getitem__, keys)), False)
    return scale, {text: places[category_key(text)] for text in counts}
