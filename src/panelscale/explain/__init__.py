"""What drives a judgement: features, grading systems and outside measures."""

from typing import Any


def __getattr__(name: str) -> Any:
    # Every analysis asks `outcome` whether there is anything to explain, and most need no more.
    if name != "explain_severity":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from panelscale.explain.severity import explain_severity

    return explain_severity
