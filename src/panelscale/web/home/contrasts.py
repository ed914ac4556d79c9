"""The options that say what to compare, each with the values that these data allow."""

from collections.abc import Iterator
from typing import Any

from panelscale.data import Dataset
from panelscale.tables.layout.record import Layout
from panelscale.web.home.folders import Arguments


def offer_contrasts(
    layout: Layout, dataset: Dataset, raters: list[str], arguments: Arguments
) -> Iterator[dict[str, Any]]:
    """An option without `choices` takes a number."""
    chosen = {name for name, _ in arguments}
    named = any(name == "column" and value.startswith("truth=") for name, value in arguments)
    columns = (column for table in layout.tables for column in table.columns)
    facts = [*dict.fromkeys(c.heading for c in columns if c.holds == ("about case",))]

    def contrast(name: str, label: str, hint: str, **more: Any) -> dict[str, Any]:
        return {"name": name, "label": label, "hint": hint, **more}

    if raters[1:] and dataset.asked:
        hint = "An AI model or a trainee, to judge against the others and keep out of the panel."
        yield contrast("candidate", "A candidate", hint, choices=raters)
    if named or (raters[1:] and dataset.asked and not dataset.truth):
        hint = "One of the names may be no rater, but surgery, histology or the like."
        yield contrast("column", "A reference standard", hint, choices=raters, prefix="truth=")
    if len(dataset.asked) > 1:
        hint = "Tick two or more, such as two classifications, to test which is agreed on more."
        yield contrast("compare", "Questions to compare", hint, choices=[*dataset.asked], least=2)
        hint = "Tick two or more sub-scores, and their sum is analysed too."
        more = {"choices": [*dataset.asked], "least": 2, "prefix": "Sum of scores=", "joint": "+"}
        yield contrast("total", "Scores to add up", hint, **more)
    if len(ranked := [*dict.fromkeys([*dataset.comparisons, *dataset.grades])]) > 1:
        hint = "An overall judgement, which the other questions are then used to explain."
        yield contrast("outcome", "The main question", hint, choices=ranked)
    if dataset.grades and facts:
        hint = "The effect of each on severity is estimated, and the severities allow for it."
        yield contrast("adjust", "Facts to allow for", hint, choices=facts, least=1)
    if dataset.conditions or dataset.groups or chosen & {"candidate", "compare", "margin"}:
        hint = "To show that one is no worse than another: the largest loss that would not matter."
        yield contrast("margin", "A margin, such as 0.05", hint)
