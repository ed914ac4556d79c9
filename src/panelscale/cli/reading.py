"""The options that say how to read tables, as one argument of a command."""

from dataclasses import asdict, dataclass
from typing import Any

from cyclopts import Parameter


@Parameter(name="*", group="How to read the tables", allow_leading_hyphen=True)
@dataclass(frozen=True, kw_only=True)
class Reading:
    scale: list[str] | None = None
    "[QUESTION=]I,II,III,IV: the grades in order; or nominal, or measured."
    missing: list[str] | None = None
    "A value that means 'no grade', such as 9."
    choice: str | None = None
    "What a choice names: side, case, or codes as in left=1,right=0."
    layout: str | None = None
    "A saved layout.toml, or a word such as cases-in-rows or raters-in-rows."
    column: list[str] | None = None
    "ROLE=NAME: which column holds the case, rater, grade, truth and so on."
    sheet: list[str] | None = None
    "The sheet of a workbook to read."
    header: str | None = None
    "The row that holds the headings, or none."

    @property
    def options(self) -> dict[str, Any]:
        """Under the names that `read_tables` takes."""
        options = asdict(self)
        options["columns"] = options.pop("column")
        return options


AS_THEY_COME = Reading()
