"""Whose each case is, which knee or disc it shows, and when it was taken."""

import re
from collections.abc import Iterator

import pandas as pd

from panelscale.data import Dataset
from panelscale.data.spelling import fold, grade_key
from panelscale.effects.chronology import in_order
from panelscale.effects.columns import MOST_LEVELS
from panelscale.errors import list_some

_TURNS = [f"{turn} visit" for turn in ("1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 12)))]
_TURNS += ["later visits"]
_PARTS = {"side", "laterality", "level", "eye", "knee", "hip", "joint", "limb", "tooth", "lesion"}
_REMEDY = "Number the visits, or write their dates as 2024-03-31."


def describe_cases(dataset: Dataset, cases: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """By case: its `patient`, or itself if none is known; its `site`, which is one knee or disc at
    all visits; what is `followed` from visit to visit, which is the site or else the patient; and
    its visit as typed (`at`), as a `turn` in time and as a categorical, `visit`. Then notes."""
    as_listed = pd.Index([*(case for case in dataset.visits if case in cases), *cases]).unique()
    table = pd.DataFrame(
        {"patient": dataset.patients, "at": dataset.visits}, as_listed, dtype=object
    )
    patient = table["patient"] = table["patient"].fillna("\0" + table.index.to_series())
    at = table["at"].groupby(table["at"].map(grade_key, na_action="ignore")).transform("first")
    order, told = in_order(list(at.dropna().unique()))
    visit = table["visit"] = pd.Series(pd.Categorical(at, order, ordered=True), table.index)
    table["site"], table["followed"] = _sites(dataset, table)

    turn, notes = visit.cat.codes.where(visit.notna()), []
    if not told and (visit.groupby(patient).nunique() > 1).any():
        unclear = f"The names of the visits ({list_some(order, 6)}) do not tell their order in time"
        if (turn.groupby([patient, table["followed"]]).diff() < 0).any():
            turn = turn * float("nan")
            notes = [f"{unclear}, so no patient's change is given. {_REMEDY}"]
        else:
            notes = [f"{unclear}, so they are taken in that order, as in the table. {_REMEDY}"]
    # Dates and ages are each patient's own, and only their order is the study's.
    if len(order) > MOST_LEVELS or patient.groupby(visit).nunique().median() < 2:
        own = turn.groupby(patient).rank(method="dense").clip(upper=len(_TURNS)).fillna(0)
        table["visit"] = pd.Categorical.from_codes(own.astype(int) - 1, _TURNS)
    return table.assign(turn=turn).reindex(cases), notes


def _sites(dataset: Dataset, table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each case's site, and what can be followed."""
    patient, visit = table["patient"], table["visit"]
    seen_again = visit.groupby(patient).transform("nunique") > 1

    def matched(site: pd.Series) -> float:
        return (visit.groupby([patient, site]).transform("nunique") > 1)[seen_again].mean()

    if seen_again.any() and matched(site := max(_namings(dataset, table), key=matched)) > 0.5:
        return site, site
    several = table.duplicated(["patient", "visit"]).groupby(patient).transform("any")
    return patient.mask(several, table.index.to_series()), patient


def _namings(dataset: Dataset, table: pd.DataFrame) -> Iterator[pd.Series]:
    """A site is named by a case's name without its visit, or by the patient and a side or level."""
    for before in ".*", ".*?":
        names = [
            re.sub(rf"^({before})(?:^|[\W_]){re.escape(str(at))}(?![^\W_])", r"\1", case).strip()
            for case, at in zip(table.index, table["at"], strict=True)
        ]
        yield pd.Series(names, table.index)
    about = pd.DataFrame() if dataset.cases is None else dataset.cases.reindex(table.index)
    if parts := [name for name in about if fold(str(name)) in _PARTS]:
        rows = about[parts].itertuples(index=False)
        yield table["patient"] + [
            f" {' '.join(map(grade_key, map(str, row))).upper()}" for row in rows
        ]
