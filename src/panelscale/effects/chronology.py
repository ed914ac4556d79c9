"""The order in time of visits, from what they are called."""

import re
from collections.abc import Sequence

import pandas as pd

from panelscale.data.spelling import fold, grade_key

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATES = [
    *(f"{first} {year}" for first in ("%d %m", "%m %d", "%d %b", "%b") for year in ("%Y", "%y")),
    *("%Y %m %d", "%Y %m", "%m %Y", "%b %d %Y"),
]
_ENDS = {
    "screening": -2e9,
    **dict.fromkeys(["baseline", "initial", "first"], -1e9),
    **dict.fromkeys(["before", "pre", "preop", "preoperative"], -1e9),
    **dict.fromkeys(["final", "last", "latest", "end"], 1e9),
}
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30.4, "y": 365.25}
_SPAN = re.compile(r"\b(h(rs?|ours?)?|d(ays?)?|w(ks?|eeks?)?|m(os?|ths?|onths?)?|y(rs?|ears?)?)\b")
_NUMBER = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,]\d+)?")


def in_order(visits: Sequence[str]) -> tuple[list[str], bool]:
    """The visits in order of time, and whether their names tell that order. Where they do not,
    those between the first and the last stay as they came."""
    if all(map(_ISO_DATE.match, visits)):
        return sorted(visits), True
    ends = {visit: _ENDS.get(re.sub(r"\W", "", fold(visit)), 0.0) for visit in visits}
    between = [visit for visit in visits if not ends[visit]]
    orders = _by_date(between) or _by_number(between)
    told = len(orders) == 1 or len(between) < 2
    if len(orders) == 1:
        between = [*orders.pop()]
    return sorted([*between, *filter(ends.get, visits)], key=ends.__getitem__), told


def _by_date(visits: list[str]) -> set[tuple[str, ...]]:
    """The order under each way to read them all. 03/04 is in March or in April."""
    texts = pd.Series(visits, visits, object).str.replace(r"\W+", " ", regex=True)
    texts = texts.str.replace(r"(?<=[A-Za-z]{3})[A-Za-z]+", "", regex=True)
    readings = (pd.to_datetime(texts, format=form, errors="coerce") for form in _DATES)
    return {tuple(dates.sort_values().index) for dates in readings if dates.notna().all()}


def _by_number(visits: list[str]) -> set[tuple[str, ...]]:
    """Such as "6 weeks" and "month 3", or "V1" and "V2"; but "V2" is no time beside "6 weeks"."""
    times, kinds = {}, set()
    for visit in visits:
        text = grade_key(visit)
        numbers, words = _NUMBER.findall(text), " ".join(re.findall(r"[^\W\d_]+", text))
        if not numbers:
            return set()
        time, span = float(numbers[0].replace(",", ".")), _SPAN.search(words)
        if span and len(numbers) == 1:
            sign = -1 if re.search(r"\b(pre|before)", words) else 1
            times[visit], kind = sign * time * _DAYS[span[1][0]], "span"
        else:  # as in "Visit 2 (6 weeks)"; a date that could not be read starts with no word
            times[visit], kind = time, text.partition(numbers[0])[0].strip()
            if len(numbers) > 1 and not kind:
                return set()
        kinds |= {kind} if time else set()
    told = len(kinds) < 2 and len(set(times.values())) == len(times)
    return {tuple(sorted(times, key=times.__getitem__))} if told else set()
