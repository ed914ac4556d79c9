"""Every analysis that the data allow, and the files that hold the results."""

from panelscale.analysis.result import Analysis
from panelscale.analysis.running import analyze

__all__ = ["Analysis", "analyze"]
