import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_ndtr, ndtr
from scipy.stats import norm

from panelscale.numerics.normal import exp_negative, normal_cdf, normal_interval


@given(st.floats(-40, 40))
def test_the_exponential(x):
    assert exp_negative(x) == pytest.approx(np.exp(-x), rel=1e-10)


@given(st.floats(-1e6, 1e6) | st.floats(-8, 8))
def test_the_distribution_function(x):
    assert normal_cdf(x) == pytest.approx(ndtr(x), abs=1e-9)


@given(st.floats(-200, 200) | st.floats(-5, 5), st.floats(0.01, 10) | st.just(1e6))
def test_an_interval_keeps_its_precision_in_both_tails(low, width):
    high = low + width
    near, far = (high, low) if low + high < 0 else (-low, -high)
    expected = log_ndtr(near) + np.log1p(-np.exp(log_ndtr(far) - log_ndtr(near)))
    factor, exponent, at_low, at_high = normal_interval(low, high)
    assert np.log(factor) - exponent == pytest.approx(expected, abs=1e-6)
    densities = np.exp(norm.logpdf([low, high]) - expected)
    assert [at_low, at_high] == pytest.approx(densities, rel=1e-6, abs=1e-12)
