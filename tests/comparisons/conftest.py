import pytest

from panelscale.tables import read_comparisons


@pytest.fixture
def real(reference_data):
    return lambda name: read_comparisons(reference_data / "data" / "pairs" / f"{name}.csv")
