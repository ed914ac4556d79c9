"""Studies with a known truth."""

from panelscale.simulation.comparisons import random_rounds, simulate_comparisons
from panelscale.simulation.grades import simulate_grades
from panelscale.simulation.truth import Shape, Truth, draw_severity

__all__ = [
    "Shape",
    "Truth",
    "draw_severity",
    "random_rounds",
    "simulate_comparisons",
    "simulate_grades",
]
