"""The many ways to write one grade."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
ROMAN = tuple("X" * tens + units for tens in range(3) for units in _UNITS)
_FROM_ROMAN = {numeral.lower(): value for value, numeral in enumerate(ROMAN) if numeral}

_ANSWERS = {
    **dict.fromkeys(["no", "n", "false", "f", "nej", "nei", "nein", "nee", "non", "não"], "no"),
    **dict.fromkeys(["falsk", "falsch", "faux", "falso"], "no"),
    **dict.fromkeys(["yes", "y", "true", "t", "ja", "j", "oui", "si", "sí", "sì", "sim"], "yes"),
    **dict.fromkeys(["sand", "sant", "wahr", "vrai", "verdadero", "vero"], "yes"),
}
_BLANKS = {"", "na", "n/a", "-", "–", "—", ".", "n.a.", "nan", "#n/a", "<na>", "null", "#null!"}
_NUMBER = re.compile(r"[+-]?([0-9]{1,15}([.,][0-9]*)?|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_TITLE = re.compile(r"^(grade|grado|grad|gr|stage|stadium|type|class|level|score)[ .:_]*(?=\w)")
# What may be typed, or not, in a code: "Type" before it, and a mark between a number and a letter.
_OPTIONAL = re.compile(
    r"^(type|class|grade) (?=\w{1,4}$)|(?<=\d)[-–. _](?=[^\W\d])|(?<=[^\W\d])[-–. _](?=\d)"
)
_UNIT = re.compile(r"(?<=[0-9]) ?(%|[°º˚]|deg(?:rees?|\.)?|[cmµμ]m[23²³]?|ml|cc|mmhg|kg|hu)$", re.I)
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMERAL = re.compile(r"([0-9]{1,3}|[ivx]+) ?([a-e+-]?)")


def fold(text: str) -> str:
    """Text without its letter case, its spacing and the way its accents were typed."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def parse_number(text: str) -> float | None:
    """The value of a number with either decimal mark."""
    text = text.lower() if text.isascii() else fold(text).replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def parse_grade(text: str) -> tuple[float, str] | None:
    """The number and subdivision of "2", "2,0", "II", "Grade 2" or "2b"."""
    text = _TITLE.sub("", fold(text))
    if (number := parse_number(text.removesuffix("%").rstrip())) is not None:
        return number, ""
    parts = _NUMERAL.fullmatch(text)
    if parts and (parts[1].isdigit() or parts[1] in _FROM_ROMAN):
        return float(_FROM_ROMAN.get(parts[1], parts[1])), parts[2]
    return None


def spell_number(number: float) -> str:
    return f"{number + 0.0:.15g}"


def is_answer(text: str) -> bool:
    """Whether this is yes or no, in a word or as 1 or 0."""
    return grade_key(text) in ("no", "yes", "0", "1")


def are_yes_no(texts: Collection[str]) -> bool:
    """Whether these are all answers, and not just the numbers 0 and 1."""
    return all(map(is_answer, texts)) and any(parse_grade(text) is None for text in texts)


def grade_key(text: str) -> str:
    """The same for every spelling of a grade: "3" for "III" and "Grade 3", "yes" for "Y"."""
    if grade := parse_grade(text):
        return spell_number(grade[0]) + grade[1]
    return _ANSWERS.get(fold(text), _OPTIONAL.sub("", fold(text)))


def category_key(text: str) -> str:
    """The same for "31A2" and "31-a2", or "II" and "Type 2"; not for N and F, or 1.1 and 1.10."""
    grade = parse_grade(text)
    return grade_key(text) if grade and grade[0].is_integer() else _OPTIONAL.sub("", fold(text))


def is_blank(text: str) -> bool:
    return fold(text) in _BLANKS


def find_missing(
    texts: Iterable[str], missing: Iterable[str], scale: Iterable[str] = ()
) -> set[str]:
    """The texts that stand for no answer: the usual blanks that are no grades, and `missing`."""
    texts, grades = set(texts), set(map(fold, scale))
    codes = {grade_key(code) for code in missing}
    if not grades and any(re.fullmatch(r"\++", text) for text in texts):
        grades.add("-")  # the lowest of -, +, ++
    blank = _BLANKS - grades
    return {text for text in texts if fold(text) in blank or (codes and grade_key(text) in codes)}


def parse_measure(text: str) -> float | None:
    """The value of a number that may have a unit after it, as in "12°" or "4,5 mm"."""
    return parse_number(_UNIT.sub("", text))


def unit_of(text: str) -> str:
    """In its usual spelling, however it was typed."""
    unit = found[1].lower() if (found := _UNIT.search(text)) else ""
    spelled = fold(unit).replace("2", "²").replace("3", "³").replace("hg", "Hg").replace("hu", "HU")
    return "°" if unit.startswith(("º", "˚", "deg")) else spelled


def find_incomparable(counts: Mapping[str, int]) -> list[str]:
    """Of numbers, those in another unit than the rest; or 1,234 beside 987, which may be 1234."""
    units: Counter[str] = Counter()
    sizes: tuple[dict[str, float], ...] = {}, {}
    for text, count in counts.items():
        units[unit_of(text)] += count
        if (size := parse_measure(text)) is not None:
            sizes["," in text or "." in text][text] = abs(size)
    usual = max(sorted(units), key=lambda unit: (bool(unit), units[unit]), default="")
    if others := [text for text in counts if unit_of(text) not in ("", usual)]:
        return others
    whole, marked = sizes
    grouped = marked and all(_GROUPED.fullmatch(_UNIT.sub("", text)) for text in marked)
    return (
        [*marked] if grouped and max(whole.values(), default=0) > min(marked.values()) * 10 else []
    )
