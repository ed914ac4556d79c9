import numpy as np
import pytest

from panelscale.comparisons.fit import fit_comparisons
from panelscale.grades.fit import fit_grades
from panelscale.reference.building import build_reference
from panelscale.simulation import simulate_comparisons, simulate_grades


@pytest.fixture(scope="session")
def compared():
    """A reference of 300 anchors, and their true severities."""
    pairs, truth = simulate_comparisons(300, 5, 30, spread=3.0, lapses=0.02, seed=1)
    return build_reference(fit_comparisons(pairs)), truth.severity.to_numpy()


@pytest.fixture(scope="session")
def graded():
    """A fit of six raters on 150 cases, and the raters' truth."""
    severity = np.random.default_rng(2).standard_normal(150)
    grades, truth = simulate_grades((severity - severity.mean()) / severity.std(), 6, seed=2)
    return fit_grades(grades), truth
