"""The coefficients of agreement that journals ask for."""

from panelscale.agreement.coefficients import measure_agreement
from panelscale.agreement.result import Agreement, assess_agreement

__all__ = ["Agreement", "assess_agreement", "measure_agreement"]
