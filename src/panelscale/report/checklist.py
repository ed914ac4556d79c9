"""What the GRRAS guidelines ask a paper to report, and how much of it the data can supply."""

import pandas as pd

from panelscale.data import Dataset
from panelscale.errors import list_some
from panelscale.report.blocks import Chapter, Section, Table
from panelscale.report.overview import describe_data

TITLE = "Reporting checklist"
GRRAS = (
    "Kottner J, Audigé L, Brorson S, et al. Guidelines for Reporting Reliability and Agreement "
    "Studies (GRRAS) were proposed. Journal of Clinical Epidemiology 2011;64:96–106."
)


def items(dataset: Dataset) -> list[tuple[str, str, str, str]]:
    """For each item: its section of a paper, what it asks, what is known, what is left to do."""
    kinds = [(name, str(grades.scale)) for name, grades in dataset.grades.items()]
    kinds += [(name, "measured") for name in dataset.measurements]
    kinds += [(name, "compared in pairs") for name in dataset.comparisons]
    scales = dict.fromkeys(
        f"{dataset.spell_out(dataset.conditions.get(name, [name])[0])} ({kind})"
        for name, kind in kinds
    )
    collected = "See the Methods." if dataset.protocol else ""
    return [
        ("Title, abstract", "The kind of study is named", "", "Say agreement or reliability."),
        ("Introduction", "The instrument", f"{list_some(scales, 4)}.", "Add its definition."),
        ("Introduction", "The population of cases", "", "Say to whom the results should apply."),
        ("Introduction", "The population of raters", "", "Say who would rate in practice."),
        ("Introduction", "What is known, and why this study", "", "Cite earlier studies."),
        ("Methods", "How the size of the study was chosen", "", "Give the reasoning."),
        ("Methods", "How cases and raters were sampled", "", "Say how each were chosen."),
        ("Methods", "How the rating was done", collected, "Cover blinding and intervals."),
        ("Methods", "Whether raters worked independently", "", "Confirm that they did."),
        ("Methods", "The statistical analysis", "See the Methods.", ""),
        ("Results", "The numbers actually included", describe_data(dataset), ""),
        ("Results", "The raters' and cases' characteristics", "", "Cover raters' experience."),
        ("Results", "Estimates with their uncertainty", "See the results and tables.", ""),
        ("Discussion", "What the results mean in practice", "", "Give your view."),
        ("Supplement", "Detailed results", "The workbook results.xlsx has them.", ""),
    ]


def checklist(dataset: Dataset) -> Chapter:
    rows = [
        (number, item, " ".join(filter(None, [known, yours and f"For you to write: {yours}"])))
        for number, (_, item, known, yours) in enumerate(items(dataset), 1)
    ]
    caption = (
        "The fifteen items of the Guidelines for Reporting Reliability and Agreement Studies "
        "(GRRAS; Kottner et al. 2011), filled in as far as the data allow."
    )
    table = Table(pd.DataFrame(rows, columns=["No.", "Item", "In this study"]), caption)
    return Chapter(TITLE, sections=[Section("", [table])], citations=[GRRAS])
