"""The options that say what to compare, each with the values that these data allow."""

from collections.abc import Iterator
from typing import Any

from panelscale.data import Dataset


def offer_contrasts(dataset: Dataset, raters: list[str], chosen: set[str]) -> Iterator[Any]:
    """`chosen` are the options that have been given. Without `choices`, one takes a number."""

    def contrast(name: str, label: str, hint: str, **more: Any) -> dict[str, Any]:
        return {"name": name, "label": label, "hint": hint, **more}

    if raters[1:] and dataset.asked:
        hint = "An AI model or a trainee, to judge against the others and keep out of the panel."
        yield contrast("candidate", "A candidate", hint, choices=raters)
    if (raters[1:] or dataset.truth) and dataset.asked:
        hint = "One of the names may be no rater, but surgery, histology or the like."
        yield contrast("column", "A reference standard", hint, choices=raters, prefix="truth=")
    if len(dataset.asked) > 1:
        hint = "Tick two or more, such as two classifications, to test which is agreed on more."
        yield contrast("compare", "Questions to compare", hint, choices=[*dataset.asked], least=2)
    if dataset.grades and dataset.cases is not None and len(columns := dataset.cases.columns):
        hint = "Its effect on severity is estimated, which changes the severities."
        yield contrast("adjust", "Facts to allow for", hint, choices=[*columns], least=1)
    if dataset.conditions or dataset.groups or chosen & {"candidate", "compare", "margin"}:
        hint = "To show that one is no worse than another: the largest loss that would not matter."
        yield contrast("margin", "A margin, such as 0.05", hint)
