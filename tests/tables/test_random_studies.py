"""Each study is read right, or refused with an option that reads it right. None is misread."""

import numpy as np
import pytest

from panelscale.errors import InputError
from panelscale.tables import read_tables
from tests.tables import studies

STUDIES_A_LAYOUT = 5


def read_right(study):
    """The dataset, and whether it took an option."""
    try:
        datasets, asked = [read_tables(*study.paths)], False
    except InputError as error:
        datasets, asked = (
            [read_tables(*study.paths, **own) for own in studies.offered(str(error))],
            error,
        )
    right = [d for d in datasets if studies.found(d, study) == studies.expected(study)]
    assert right, f"{study.paths[0].read_bytes()[:300]}\n{asked or datasets[0]}"
    return right[0], bool(asked)


@pytest.mark.parametrize(
    ("write", "varies"), studies.LAYOUTS, ids=lambda value: getattr(value, "__name__", value)
)
def test_a_study_in_each_layout(tmp_path, write, varies):
    asked = 0
    for seed in range(STUDIES_A_LAYOUT):
        (folder := tmp_path / str(seed)).mkdir()
        rng = np.random.default_rng([seed, studies.LAYOUTS.index((write, varies))])
        write(study := studies.simulate(rng, folder, varies), varies)
        dataset, option = read_right(study)
        asked += option
        (folder / "layout.toml").write_text(dataset.layout)
        again = read_tables(*study.paths, layout=folder / "layout.toml")
        assert studies.found(again, study) == studies.expected(study)
        assert (again.notes, again.layout) == (dataset.notes, dataset.layout)
    assert asked < STUDIES_A_LAYOUT
