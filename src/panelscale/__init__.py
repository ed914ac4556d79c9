"""Turn experts' grades and paired comparisons into measurements."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name loads on first use, so that importing the package costs nothing.
_HOMES = {
    "InputError": "errors",
    "ConvergenceWarning": "errors",
    "MismatchWarning": "errors",
    "Scale": "data",
    "Grades": "data",
    "Comparisons": "data",
    "read_grades": "tables",
    "read_comparisons": "tables",
    "read_tables": "tables",
    "fit_grades": "grades.fit",
    "measure_agreement": "agreement",
    "fit_comparisons": "comparisons.fit",
    "explain_severity": "explain",
    "simulate_grades": "simulation",
    "simulate_comparisons": "simulation",
    "load_example": "examples",
    "next_pairs": "design.adaptive",
    "fit_joint": "joint.fit",
    "build_reference": "reference.building",
    "read_reference": "reference.file",
    "place_cases": "reference.placing",
    "plan_study": "design.plan.planning",
    "design_scale": "design.scales.designing",
    "analyze": "analysis",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
