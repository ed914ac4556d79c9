"""What the answers to a question are: grades on a scale, categories or measurements."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import combinations
from typing import NoReturn

import numpy as np

from panelscale.data import Floats, Scale
from panelscale.data.codes import is_numbered
from panelscale.data.scale import LONGEST_SCALE
from panelscale.data.spelling import (
    find_missing,
    fold,
    grade_key,
    parse_grade,
    parse_measure,
    unit_of,
)
from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.cells.sheet import Levels
from panelscale.tables.cells.texts import among, distinct, each, groups, take, tally
from panelscale.tables.doubts import offer, quote
from panelscale.tables.layout.evidence import alpha, misses_are_near
from panelscale.tables.layout.order import contradicts_order
from panelscale.tables.layout.record import Question
from panelscale.tables.layout.scales import CODES_FOR_MISSING, OddGrades, categories, infer_scale
from panelscale.tables.layout.words import KNOWN_WORDS, order_words, parse_described, plain_word
from panelscale.tables.options import MEASURED, NOMINAL, Options
from panelscale.tables.reading.entries import Entries

Placed = tuple[Scale, Mapping[str, int | None]]

_UNORDERED = (
    "the order of these grades is not known, so they are taken as categories. If they have one, "
    "give it from lowest to highest with --scale."
)
_CONTRADICTED = (
    "the answers are numbered, but where raters differ they are no nearer than chance would put "
    "them, so they are taken as categories. To keep the order, give it with --scale."
)


def propose_question(
    name: str, entries: Entries, given: Scale | None, options: Options, several: bool
) -> Question:
    """`several` says that there are other questions, so that an option must name this one."""
    levels = _levels(entries)
    # --missing may give a label or its code.
    same = [p for p in levels.codes.items() if p[1] and find_missing(p, options.missing)]
    missing = tuple(dict.fromkeys([*options.missing, *(text for pair in same for text in pair)]))
    levels = Levels({n: c for n, c in levels.codes.items() if n not in missing}, levels.nominal)
    absent = find_missing(distinct(entries["grade"]), missing, given.labels if given else ())
    entries = entries.select(~among(entries["grade"], absent))
    if not len(entries):
        return Question(name, "grades", missing=missing)
    try:
        scale, places = _place(entries, given, levels, bool(options.only))
    except OddGrades as odd:
        _refuse(entries, odd, f"{name}=" * several)
    if scale is MEASURED:
        return Question(name, "measurements", missing=missing)
    if len(scale) > limits.GRADES:
        count = f"{len(scale):,} different grades; the limit is {limits.GRADES}"
        raise InputError(f"{entries.source} has {count}.")
    other = sorted((t, p) for t, p in places.items() if p is not None and scale.find(t) != p)
    said = scale.labels, {text: scale.labels[place] for text, place in other}, missing
    ours = given is None and not options.only and (levels.nominal or not levels.codes)
    if ours and scale.ordered and _merely_numbered(entries, scale, places):
        return Question(name, "categories", *said, _CONTRADICTED)
    if scale.ordered:
        return Question(name, "grades", *said)
    why = [_UNORDERED] * (given is None) + _near_spellings(scale.labels)
    return Question(name, "categories", *said, " ".join(why))


def _near_spellings(labels: Sequence[str]) -> list[str]:
    """Fractrue beside Fracture would count as a disagreement."""
    words = {label: set(fold(label).split()) for label in labels if not is_numbered(label)}
    for one, other in combinations(words, 2):
        a, b = (" ".join(sorted(words[n] - (words[one] & words[other]))) for n in (one, other))
        if len(a + b) < limits.PHRASE and SequenceMatcher(None, a, b).ratio() > 0.87:
            option = quote(f"{one}={one}+{other}")
            return [f"'{one}' and '{other}' count as two. If they are one, give --merge {option}."]
    return []


def _merely_numbered(entries: Entries, scale: Scale, places: Mapping[str, int | None]) -> bool:
    """Words such as mild and severe vouch for their order. Numbers do not."""
    if "anonymous" in entries or not all(map(is_numbered, scale.labels)):
        return False
    case, rater = groups(entries["case"], entries["condition"]), groups(entries["rater"])
    return contradicts_order(case, rater, each(entries["grade"], places.get, np.int64))


def _levels(entries: Entries) -> Levels:
    """The longest order that came with the columns, if it holds the others."""
    orders = [entries.levels[h] for h in distinct(entries["heading"]) if h in entries.levels]
    longest = max(orders, key=lambda order: len(order.codes), default=Levels({}))
    fits = all([*order.codes] == [n for n in longest.codes if n in order.codes] for order in orders)
    return longest if fits else Levels({})


def _place(entries: Entries, given: Scale | None, levels: Levels, graded: bool) -> Placed:
    """`graded` says that grades are wanted, so that even a long scale is one."""
    counts = tally(entries["grade"])
    numbers = {text: number for text in counts if (number := parse_measure(text)) is not None}
    headings, values = distinct(entries["heading"]), np.unique([*numbers.values()])
    # A few degrees, as of burns, are grades; so are per cent in a few steps.
    united = 2 * len(numbers) > len(counts) and len(values) > 5 and not graded
    united = united and bool({*map(unit_of, numbers)} - {"", "%"} or all(map(_has_unit, headings)))
    if given is MEASURED or (given is None and (united or len(values) > limits.GRADES)):
        return MEASURED, {} if given is MEASURED else _refuse_far(numbers)
    if given is NOMINAL or len(counts) > 10 * limits.GRADES:
        return categories(counts)
    if given is not None:
        return given, {text: _find(given, text, levels) for text in counts}
    if len(levels.codes) > 1 and {*counts} <= {*levels.codes}:
        return _labelled(entries, levels) or infer_scale(counts)
    valued = {*map(fold, headings)} <= {"value", "measurement"}
    longest = 11 if valued else LONGEST_SCALE
    try:
        scale, places = infer_scale(counts)
        long = len(numbers) == len(counts) and not graded
        long = long and (len(scale) > longest or _too_fine(values, len(scale)))
        return (MEASURED, {}) if long else (scale, places)
    except OddGrades as odd:
        if len(values) < 5 or (len(odd.texts) < 3 and len(values) <= LONGEST_SCALE):
            raise
    # Codes are few and unevenly spaced, as 11.2 and 32.1, or raters who miss give any other.
    case, sizes = groups(entries["case"]), each(entries["grade"], numbers.get, float)
    sparse = len(numbers) == len(counts) and 3 * len(values) * min(np.diff(values)) < np.ptp(values)
    exact = alpha(case, sizes, nominal=True)
    parted = (values % 1).all() or misses_are_near(case, values.searchsorted(sizes)) < 2
    if sparse and parted and exact > 0.15 and not valued:
        return categories(counts)
    if len(values) > LONGEST_SCALE or valued or (len(values) >= 10 and not exact > 0.3):
        return MEASURED, _refuse_far(numbers)
    return infer_scale(counts)


def _has_unit(heading: str) -> bool:
    """As "Step-off (mm)" and "tilt_deg" have."""
    last = re.split(r"[\s_(\[]", heading.rstrip(")] "))[-1]
    # Alone, or in capitals, MM and CM are a rater's initials.
    return last != heading and not last.isupper() and unit_of(f"1{last}") not in ("", "%")


def _too_fine(values: Floats, steps: int) -> bool:
    """Tenths of a millimetre, or 0 to 100 in fives, are no grades even if their steps are equal."""
    if steps >= 10:
        return bool((values % 1).any() or np.abs(values).max() > 30)
    return steps >= 6 and bool((values % 0.25).any())


def _refuse_far(numbers: Mapping[str, float]) -> dict[str, int]:
    """A code such as 999 among measurements. These have no places on a scale."""
    inner = [number for number in numbers.values() if number not in CODES_FOR_MISSING]
    low, high = min(inner), max(inner)
    if far := [text for text, n in numbers.items() if not 2 * low - high <= n <= 2 * high - low]:
        raise OddGrades(far, f"is far from the other values ({low:g} to {high:g})")
    return {}


def _find(scale: Scale, text: str, levels: Levels) -> int | None:
    grade = parse_described(text)
    names = [text, levels.codes.get(text), grade and f"{grade[0]:g}{grade[1]}"]
    return next((place for name in names if name and (place := scale.find(name)) is not None), None)


def _labelled(entries: Entries, levels: Levels) -> Placed | None:
    """Labels follow their codes. SPSS marks scales as nominal too, so there the misses tell."""
    counts, labels = tally(entries["grade"]), [*levels.codes]
    known = [order_words([plain_word(text)]) for text in counts]
    if any(levels.codes.values()):
        labels = labels[: max(map(labels.index, counts)) + 1]
        codes = np.array([parse_measure(levels.codes[label]) for label in labels], float)
        # An uneven step is a code such as 9 for "cannot assess", which is no grade.
        if len(set(np.diff(codes))) > 1 or np.isnan(codes).any():
            return None if any(known) else categories(counts)
    if levels.nominal and (len(labels) < 3 or all(known)):
        return None
    worded = sum(not KNOWN_WORDS.isdisjoint(fold(label).split()) for label in labels) > 1
    places = each(entries["grade"], labels.index, float)
    if levels.nominal and misses_are_near(groups(entries["case"]), places) < (0 if worded else 2.3):
        return categories(counts)
    return Scale(tuple(labels)), {text: labels.index(text) for text in counts}


def _refuse(entries: Entries, odd: OddGrades, prefix: str) -> NoReturn:
    counts, bad = tally(entries["grade"]), among(entries["grade"], odd.texts)
    labels, rivals = [*counts], []
    with suppress(OddGrades, ValueError):  # the others' scale keeps its unused grades
        usual = {text: count for text, count in counts.items() if text not in odd.texts}
        labels = [*infer_scale(usual)[0].labels, *odd.texts]
    sizes = {t: parse_grade(t) or parse_grade(re.split(r"[^\w.,]", t)[0]) for t in labels}
    if all(sizes.values()) and len(labels) <= LONGEST_SCALE:
        order = sorted(labels, key=lambda text: (sizes[text], len(text)))
        listed = dict.fromkeys(t if parse_measure(t) is None else grade_key(t) for t in order)
        rivals.append(offer("it is a grade of the scale", scale=prefix + ",".join(listed)))
    if len(odd.texts) > 2 or not all(sizes.values()):
        rivals.append(offer("the answers are categories with no order", scale=f"{prefix}nominal"))
    if len(counts) > (4 if len(odd.texts) > 3 else 8):
        rivals.append(offer("they are measurements", scale=f"{prefix}measured"))
    heading, *others = distinct(take(entries["heading"], bad))
    own = among(entries["heading"], [heading]).sum()
    if not others and own < min(2 * bad.sum(), len(entries)):
        rivals.append(offer("that column holds no grades", own, column=f"ignore={heading}"))
    entries.refuse_texts("grade", bad, odd.fault, "Mend it, if it is a slip.", *rivals)
