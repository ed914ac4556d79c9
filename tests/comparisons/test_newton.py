import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from panelscale import InputError, fit_comparisons
from tests.comparisons.designs import SHAPES, answered, design, results

WITH_MLE = [
    "baseball",
    "bramley2018_adaptive",
    "cems",
    "citations",
    "icehockey",
    "sound_quality",
    "tone_mapping",
]
WITHOUT_MLE = ["bramley2018_random", "davies2020", "movie_reviews", "toy"]


@pytest.mark.parametrize("name", WITH_MLE + WITHOUT_MLE)
def test_map_and_mle_equal_the_references(name, real, reference_data):
    pairs = real(name)
    path = reference_data / "data" / "pairs" / f"{name}.reference.csv"
    reference = pd.read_csv(path, dtype={"case": str}).set_index("case").loc[list(pairs.cases)]
    np.testing.assert_allclose(fit_comparisons(pairs, "map").estimate, reference["map"], atol=1e-7)
    if name in WITHOUT_MLE:
        with pytest.raises(InputError, match="no maximum likelihood estimate"):
            fit_comparisons(pairs, "mle")
    else:
        table = fit_comparisons(pairs, "mle").severity
        np.testing.assert_allclose(
            table[["severity", "sd"]], reference[["mle", "mle_se"]], atol=1e-7
        )


@pytest.mark.parametrize("count", [1, 10**7])
@pytest.mark.parametrize("shape", SHAPES)
def test_map_is_where_the_gradient_vanishes(shape, count):
    pairs, _ = design(shape, 300, count, spread=4)
    severity = fit_comparisons(pairs, "map").estimate.to_numpy()
    surprise = pairs.count * (pairs.score - expit(severity[pairs.left] - severity[pairs.right]))
    pull = np.bincount(pairs.left, surprise, 300) - np.bincount(pairs.right, surprise, 300)
    prior = 0.1 * (1 - np.exp(severity) / np.exp(severity).mean())
    np.testing.assert_allclose(pull + prior, 0, atol=1e-6 + count * 1e-9)


def test_mle_on_a_long_chain_adds_up_the_log_odds():
    later = np.arange(1, 20_000)
    pairs, _ = answered(later - 1, later, 1000, spread=0.5)
    won = np.bincount(pairs.left, pairs.count * pairs.score)
    fit = fit_comparisons(pairs, "mle")
    np.testing.assert_allclose(-np.diff(fit.estimate), np.log(won / (1000 - won)), atol=1e-7)
    end_variance = ((later[::-1] / 20_000) ** 2 * 1000 / (won * (1000 - won))).sum()
    assert fit.severity["sd"].iloc[0] == pytest.approx(end_variance**0.5, rel=1e-4)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "b", 2), ("b", "c", 1), ("c", "b", 1), ("c", "d", 1)], "d never won; a never lost"),
        ([("a", "b", 1), ("b", "a", 1), ("x", "y", 1), ("y", "x", 1)], "2 groups.*x and y"),
        ([("a", "b", 1), ("b", "a", 1), ("x", "y", 1), ("y", "x", 1), ("a", "x", 1)], "only ever"),
    ],
)
def test_mle_names_the_cases_that_break_it(rows, message):
    with pytest.raises(InputError, match=message):
        fit_comparisons(results(*rows), "mle")
