"""Whose each case is, and when it was taken."""

import re

import pandas as pd

from panelscale.data import Dataset
from panelscale.data.spelling import fold, parse_number

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FIRST = {"baseline", "screening", "initial", "before", "pre", "preop", "preoperative"}
_DAYS = {"d": 1, "w": 7, "m": 30.4, "y": 365.25}
_SPAN = re.compile(r"\b(d(?:ays?)?|w(?:ks?|eeks?)?|m(?:os?|onths?)?|y(?:rs?|ears?)?)\b")
# More visits than this are each patient's own dates or ages, and not the study's.
_MOST_NAMED = 12


def describe_cases(dataset: Dataset, cases: pd.Index) -> pd.DataFrame:
    """By case: its `patient`, or itself if none is known; its `site`, which is one knee or disc at
    all visits; its visit as typed (`at`), its `turn` in time, and as a categorical, `visit`."""
    table = pd.DataFrame({"patient": dataset.patients, "visit": dataset.visits}).reindex(cases)
    patient = table["patient"].astype(object).fillna(pd.Series("\0" + cases, cases))
    order = in_order(list(dict.fromkeys(dataset.visits.values())))
    visit = pd.Series(pd.Categorical(table["visit"], order, ordered=True), cases)
    # A case that is named by its patient, side and visit is the site's name and the visit.
    site = pd.Series(
        [" ".join(f" {case} ".rsplit(f" {at} ", 1)).strip() for case, at in visit.items()], cases
    )
    followed = site.duplicated(keep=False).groupby(patient).transform("any")
    alone = ~pd.DataFrame({"patient": patient, "visit": visit}).duplicated(keep=False)
    site = site.where(followed | ~alone.groupby(patient).transform("all"), patient)
    turn = visit.cat.codes.where(visit.notna())
    if len(order) > _MOST_NAMED:
        own = turn.groupby(patient).rank(method="dense")
        visit = own.clip(upper=_MOST_NAMED).astype("Int64").astype("category")
    columns = {"patient": patient, "site": site, "at": table["visit"], "turn": turn, "visit": visit}
    return pd.DataFrame(columns)


def in_order(visits: list[str]) -> list[str]:
    """By time where every name tells it, and otherwise as they came."""
    if all(_DATE.match(visit) for visit in visits):
        return sorted(visits)
    times = {visit: _time(visit) for visit in visits}
    if None in times.values():
        return sorted(visits, key=lambda visit: not _is_first(visit))
    return sorted(visits, key=lambda visit: times[visit] or 0.0)


def _is_first(visit: str) -> bool:
    return re.sub(r"\W", "", fold(visit)) in _FIRST


def _time(visit: str) -> float | None:
    """Such as "2", "V2", "6 weeks" and "month 3"."""
    if _is_first(visit):
        return -1e9
    numbers = re.findall(r"(?:^-)?\d+(?:[.,]\d+)?", visit)
    number = parse_number(numbers[0]) if len(numbers) == 1 else None
    span = _SPAN.search(re.sub(r"[\d_]", " ", visit.lower()))
    return number and number * (_DAYS[span[1][0]] if span else 1)
