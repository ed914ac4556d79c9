"""What one analysis of one question adds to the results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from panelscale.fits.interface import SeverityFit
from panelscale.report.blocks import Chapter


@dataclass(frozen=True, eq=False)
class Part:
    # The name of its step.
    analysis: str
    question: str
    chapter: Callable[[], Chapter]
    results: Any = None
    # The fitted severities, for analyses that build on them.
    fit: SeverityFit | None = None
    # Rows for the file of each name, which all questions share.
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    # Entries for this question in summary.json.
    summary: Mapping[str, Any] = field(default_factory=dict)
    converged: bool = True
    brief: bool = False
    leads: bool = False
    # Whether it comes after its question's other parts, even if its step usually leads.
    follows: bool = False
    # Sentences that the terminal should show.
    warnings: Sequence[str] = ()
    # Why there are no results, if there are none.
    failure: str = ""
    too_large: bool = False
