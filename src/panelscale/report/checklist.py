"""What the GRRAS guidelines ask a paper to report, and how much of it the data can supply."""

from collections.abc import Sequence

import pandas as pd

from panelscale.agreement import Agreement
from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.report.blocks import Chapter, Section, Table, Text

_YOURS = "For you to write."
_GRRAS = (
    "Kottner J, Audigé L, Brorson S, et al. Guidelines for Reporting Reliability and Agreement "
    "Studies (GRRAS) were proposed. Journal of Clinical Epidemiology 2011;64:96–106."
)


def checklist(agreements: Sequence[Agreement], protocol: Sequence[str]) -> Chapter:
    repeated = any(not agreement.within.empty for agreement in agreements)
    scales = [f"{a.grades.question} ({a.grades.scale})" for a in agreements]
    kinds = "between raters and within raters" if repeated else "between raters"
    items = [
        ("Title and abstract name the kind of study", f"Agreement and reliability {kinds}."),
        ("The instrument", f"{list_some(scales, 4)}. Add each grade's definition."),
        ("The population of cases", _YOURS),
        ("The population of raters", _YOURS),
        ("What is already known, and why this study", _YOURS),
        (
            "How the numbers of cases, raters and readings were chosen",
            f"{_YOURS} The command panelscale plan can help.",
        ),
        ("How cases and raters were sampled", _YOURS),
        (
            "How the rating was done",
            " ".join(protocol) or f"{_YOURS} Cover blinding and the time between readings.",
        ),
        ("Whether raters worked independently", f"{_YOURS} The analysis assumes that they did."),
        ("The statistical analysis", "See Methods."),
        ("The numbers actually included", " ".join(map(_numbers, agreements))),
        ("The raters' and the cases' characteristics", f"{_YOURS} Cover training and experience."),
        ("Estimates with their uncertainty", "See the tables of agreement, with 95% intervals."),
        ("What the results mean in practice", _YOURS),
        ("Detailed results", "The workbook results.xlsx can serve as a supplement."),
    ]
    frame = pd.DataFrame(items, columns=["Item", "In this study"])
    frame.insert(0, "No.", range(1, len(items) + 1))
    blocks: list[Text | Table] = [
        Text(
            "Many journals ask that a study of agreement follow the Guidelines for Reporting "
            "Reliability and Agreement Studies (GRRAS)."
        ),
        Table(frame, "The fifteen GRRAS items, filled in as far as the data allow."),
    ]
    return Chapter("Reporting checklist", sections=[Section("", blocks)], citations=[_GRRAS])


def _numbers(agreement: Agreement) -> str:
    counts = [
        count_of(agreement.raters, "rater"),
        count_of(agreement.cases, "case"),
        f"{count_of(len(agreement.grades), 'grade')} compared between raters",
    ]
    if not agreement.within.empty:
        counts.append(f"{count_of(agreement.repeat_pairs, 'pair')} of repeated readings")
    return f"{agreement.grades.question}: {', '.join(counts)}."
