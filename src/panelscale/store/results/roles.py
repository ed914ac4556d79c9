"""What the organiser knows and raters never see: patients, truths, groups and experience."""

import pandas as pd

from panelscale.data.spelling import is_blank
from panelscale.store.cases.table import ROLES, plain_heading
from panelscale.store.models import Rater
from panelscale.store.protocol.schema import Protocol


def take_roles(
    details: pd.DataFrame, protocol: Protocol
) -> tuple[pd.DataFrame, dict[str, dict[str, str]], dict[str, dict[str, str]]]:
    """The other columns; the patients and the visits; and the truth for each question asked.

    A column headed "truth NAME" is for that question, and one headed "truth" for all the rest.
    """
    found: dict[tuple[str, str], dict[str, str]] = {}
    names, taken = {"", *(plain_heading(each.name) for each in protocol.questions)}, []
    for heading, cells in details.items():
        for role, pattern in ROLES.items():
            match = pattern.fullmatch(plain_heading(heading))
            if match and (question := match[1] if match.lastindex else "") in names:
                found[role, question] = cells[~cells.map(is_blank)].to_dict()
                taken.append(heading)
    truths = {
        each.name: found.get(
            ("truth", plain_heading(each.plain_name)), found.get(("truth", ""), {})
        )
        for each in protocol.asked
    }
    roles = {f"{role}s": found.get((role, ""), {}) for role in ("patient", "visit")}
    return (
        details.drop(columns=taken),
        roles,
        {name: truths[name] for name in truths if truths[name]},
    )


def list_raters() -> pd.DataFrame:
    """By rater, the columns that are filled for any of them."""
    rows = Rater.objects.order_by("pk").values_list("name", "group", "experience")
    raters = pd.DataFrame(rows, columns=["rater", "group", "experience"]).set_index("rater")
    return raters.mask(raters == "").astype({"experience": float}).dropna(axis=1, how="all")
