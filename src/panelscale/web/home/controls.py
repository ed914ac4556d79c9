"""Messages name the command's options. On the page, they name what stands in their place."""

import re

_CONTROLS = {
    "scale nominal": "Categories with no order",
    "scale": "The answers",
    "decision-at": "The treatment line",
    "merge": "Count several as one",
    "missing": "The answers",
    "layout": "How the table is laid out",
    "column": "Role of a column",
    "header": "Role of a row",
    "sheet": "Read this sheet",
    "candidate": "A candidate",
    "compare": "Questions to compare",
    "total": "Scores to add up",
    "outcome": "The main question",
    "adjust": "Facts to allow for",
    "margin": "A margin",
}
# In single quotes, it is the user's own text.
_OPTION = re.compile(rf"(\bwith\s+)?(?<![\w'-])--({'|'.join(_CONTROLS)})\b")


def name_controls(message: str) -> str:
    return _OPTION.sub(lambda found: f"{'under ' * bool(found[1])}“{_CONTROLS[found[2]]}”", message)
