"""Can one error, and one pair of limits, be trusted for all of these measurements?"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from panelscale.data.wording import count_of, figures, name_some
from panelscale.fits.verdict import Check, require

if TYPE_CHECKING:
    from panelscale.measurements.fit import MeasurementsFit

FEW_CASES = 10


def check_measurements(fit: "MeasurementsFit") -> Iterator[Check]:
    cases, spread, strays = fit.components.cells.cases, fit.spread, fit.strays
    drifting, copies = fit.limits.query("drifts"), fit.limits.query("linked")
    given = fit.record.to_frame().groupby("rater", sort=False).nunique()
    constant = given.index[(given["case"] >= FEW_CASES) & (given["value"] == 1)]
    cautions = {
        "cases": (
            f"There are at least {FEW_CASES} cases",
            cases >= FEW_CASES,
            f"With only {cases} cases, the intervals lean on the errors being normal.",
            "",
        ),
        "idle": (
            "Every rater's values vary",
            constant.empty,
            f"The values of {name_some('rater', constant)} are the same for every case: check "
            "that they were entered as meant.",
            "every figure that includes them",
        ),
        "strays": (
            "No value is far from the others of its case",
            strays.empty,
            f"{count_of(len(strays), 'value')} of {name_some('case', strays['case'].unique())} "
            f"{'lies' if len(strays) == 1 else 'lie'} far from the case's other values: check "
            "for slips in typing or of units. A few such values inflate every error.",
            "",
        ),
        "spread": (
            "The error is the same for small and large values",
            not spread.uneven,
            f"The values of a case scatter by {figures(spread.small)} (SD) in the smallest third "
            f"of the cases, but by {figures(spread.large)} in the largest.",
            "one SEM and one pair of limits for all sizes",
        ),
        "drift": (
            "The bias between raters is the same for small and large values",
            drifting.empty,
            f"The bias changes with the size of the value for {_name_pairs(drifting)}.",
            "their one bias and limits for all sizes",
        ),
        "independent": (
            "The raters worked independently",
            copies.empty,
            f"The values of {_name_pairs(copies)} are closer than independent raters' can be. "
            "They may have measured at the same moment, or a column was copied.",
            "their limits, which assume separate occasions",
        ),
    }
    for name, (title, holds, fault, distrust) in cautions.items():
        yield require(name, title, bool(holds), fault, distrust, "with care")


def _name_pairs(limits: pd.DataFrame) -> str:
    pairs = [
        f"{first} and {second}"
        for first, second in zip(limits["first"], limits["second"], strict=True)
    ]
    return "; ".join(pairs[:3]) + f"; and {count_of(len(pairs) - 3, 'more pair')}" * (
        len(pairs) > 3
    )
