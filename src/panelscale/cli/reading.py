"""The options that say how to read tables, as one argument of a command."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from cyclopts import Parameter


@Parameter(name="*", group="How to read the tables", allow_leading_hyphen=True)
@dataclass(frozen=True, kw_only=True)
class Reading:
    scale: list[str] | None = None
    "[QUESTION=]I,II,III,IV: the grades in order, where they are not obvious."
    missing: list[str] | None = None
    "A value that means 'no grade', such as 9."
    choice: Literal["side", "case"] | None = None
    "Whether a choice names a side or a case, where it could be either."
    layout: Literal["long", "cases-in-rows", "raters-in-rows", "cases"] | None = None
    "How a table is laid out, where that is not obvious."
    column: list[str] | None = None
    "ROLE=NAME: which column holds the case, rater, grade and so on."
    sheet: list[str] | None = None
    "The sheet of a workbook to read."

    @property
    def options(self) -> dict[str, Any]:
        """Under the names that `read_tables` takes."""
        options = asdict(self)
        options["columns"] = options.pop("column")
        return options


AS_THEY_COME = Reading()
