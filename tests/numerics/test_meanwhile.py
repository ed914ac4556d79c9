"""A second process works only while a kernel of ours is being compiled."""

from functools import partial

import numba

from panelscale.numerics.meanwhile import meanwhile


def test_the_work_is_done_by_the_end_of_a_block_that_compiles(tmp_path):
    def double(x):
        return 2 * x

    double.__module__ = "panelscale.numerics"
    kernel = numba.njit(double)
    for name in "compiled", "at hand":
        with meanwhile(partial((tmp_path / name).touch)):
            assert kernel(2) == 4
    assert [file.name for file in tmp_path.iterdir()] == ["compiled"]
