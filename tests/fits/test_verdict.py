import json

import numpy as np
import pytest

from panelscale.fits.reliability import reliability, reliability_of_draws
from panelscale.fits.verdict import Verdict, compare, require

NOISE = np.random.default_rng(0).standard_normal(500)


def agreement(observed, spread):
    fault = "It is {observed:.0%}, not {expected:.0%}."
    return compare("agreement", "Agreement", observed, 0.6 + spread * NOISE, 0.05, fault, "all")


@pytest.mark.parametrize(
    ("observed", "spread", "trusted"),
    [(0.63, 0.001, "yes"), (0.8, 0.1, "yes"), (0.53, 0.01, "with care"), (0.8, 0.01, "no")],
)
def test_a_difference_must_be_beyond_chance_and_matter(observed, spread, trusted):
    assert agreement(observed, spread).trusted == trusted


def test_what_one_replicate_in_twenty_shows_is_not_beyond_chance():
    check = compare("repeats", "Repeats", 0.0, np.repeat([0.0, 1.0], [25, 475]), 0.05, "", "")
    assert (check.trusted, check.p) == ("yes", 0.1)


def test_the_worst_check_decides_and_is_named_first():
    few = require("cases", "Enough cases", False, "Few cases.", otherwise="with care")
    verdict = Verdict((few, agreement(0.8, 0.01), require("converged", "Converged", True, "No.")))
    assert verdict.reasons == ("It is 80%, not 60%. Distrust all.", "Few cases.")
    summary = json.loads(json.dumps(verdict.summary, allow_nan=False))
    assert summary["trusted"] == "no"
    assert [check["passed"] for check in summary["checks"].values()] == [False, False, True]


def test_reliability_is_that_of_a_normal_model_whatever_the_origin_and_unit():
    random = np.random.default_rng(0)
    mean = random.normal(0, 0.8**0.5, 20_000)
    origin, unit = random.uniform(1, 3, (2, 200, 1))
    draws = origin + unit * random.normal(mean, 0.2**0.5, (200, len(mean)))
    assert [reliability(mean, 0.2), reliability_of_draws(draws)] == pytest.approx([0.8] * 2, 0.01)
