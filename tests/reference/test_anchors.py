from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from panelscale import build_reference, fit_comparisons, read_reference
from panelscale.families.choice import Choice
from panelscale.reference.anchors import Anchors, Answer
from panelscale.reference.placing import describe_answers
from panelscale.reference.population import Population
from panelscale.reference.result import ABOVE, BELOW
from panelscale.reference.turns import Turns
from tests.comparisons.studies import study


def sit(reference, true_anchors, severity, rng, comparisons=12):
    turns = Turns(reference.anchors, np.arange(len(true_anchors)), comparisons)
    while turn := turns.next_turn():
        won = Choice(0.02).simulate(severity - true_anchors[[turn.anchor]], rng)[0]
        turns.history.append((turn, bool(won) == turn.new_on_left))
    return turns


def test_the_posterior_matches_importance_sampling():
    """Repeated answers against one anchor share its error, and a tie is half a win each way."""
    population = Population(np.array([-2.0, 0.0, 1.0, 3.0]), np.array([0.5, 1.5, 0.8, 0.6]))
    anchors = Anchors(tuple("abcd"), population, Choice(0.05))
    answers = [Answer(0, 1), Answer(1, 1, 5), Answer(1, 0, 3), Answer(2, 0.5), Answer(3, 0)]
    rng = np.random.default_rng(0)
    prior = anchors.locate([])
    new = rng.choice(prior.grid, 400_000, p=prior.mass)
    truth = rng.normal(population.severity, population.sd, (len(new), 4))
    chance = 0.025 + 0.95 * expit(new[:, None] - truth)
    weight = np.prod(
        [(chance[:, a] ** s * (1 - chance[:, a]) ** (1 - s)) ** n for a, s, n, _ in answers], 0
    )
    belief = anchors.locate(answers)
    error = 4 * belief.sd * np.sqrt((weight**2).sum()) / weight.sum()
    assert belief.mean == pytest.approx(np.average(new, weights=weight), abs=error)
    assert belief.sd == pytest.approx(np.sqrt(np.cov(new, aweights=weight)), abs=error)
    for end, share in zip(belief.interval, (0.025, 0.975), strict=True):
        assert np.average(new < end, weights=weight) == pytest.approx(share, abs=0.003)


def test_twelve_adaptive_comparisons_cover_the_truth_and_beat_twelve_random_ones(compared):
    reference, truth = compared
    rng = np.random.default_rng(3)
    new = rng.normal(0, 3, 80)
    adaptive = [reference.anchors.locate(sit(reference, truth, s, rng).answers) for s in new]
    random = []
    for severity in new:
        opponents = rng.choice(len(truth), 12, replace=False)
        scores = Choice(0.02).simulate(severity - truth[opponents], rng)
        random.append(reference.anchors.locate(map(Answer, opponents, scores)))
    low, high = np.transpose([belief.interval for belief in adaptive])
    assert np.mean((low < new) & (new < high)) >= 0.9
    errors = [np.std([belief.mean for belief in beliefs] - new) for beliefs in (adaptive, random)]
    assert errors[0] < 0.8 * errors[1]


def test_a_case_beyond_either_end_is_flagged(compared):
    reference, truth = compared
    rng = np.random.default_rng(4)
    for severity, flag in ((truth.max() + 4, ABOVE), (truth.min() - 4, BELOW), (0, "may lie")):
        row = describe_answers(reference, sit(reference, truth, severity, rng).answers)
        assert (flag in row["flags"]) == (severity != 0)


def test_a_sitting_evens_out_sides_and_shows_no_anchor_twice(compared):
    reference, truth = compared
    turns = sit(reference, truth, 1.0, np.random.default_rng(5), comparisons=10)
    assert sum(turn.new_on_left for turn, _ in turns.history) == 5
    assert len({turn.anchor for turn, _ in turns.history}) == 10
    record = turns.to_comparisons("severity", "c1")
    assert "c1 (new)" in record.cases
    assert record.adaptive.all()


def test_an_error_that_all_anchors_share_does_not_cancel():
    severity, rng = np.linspace(-3, 3, 200), np.random.default_rng(6)
    answers = list(map(Answer, range(200), Choice().simulate(0.5 - severity, rng)))
    exact = Anchors(tuple(map(str, severity)), Population(severity, severity * 0 + 1e-3), Choice())
    population = Population(severity, np.full(200, 0.5))
    together = replace(exact, population=population, shared=population.sd[None])
    expected = np.hypot(exact.locate(answers).sd, 0.5)
    assert together.locate(answers).sd == pytest.approx(expected, rel=0.03)


def test_a_saved_scale_keeps_its_doubt_of_whole_strata(tmp_path):
    pairs, truth = study(0, bridges=12)
    fit = fit_comparisons(pairs)
    build_reference(fit).save(tmp_path / "scale.zip")
    anchors, worst = read_reference(tmp_path / "scale.zip").anchors, np.argsort(truth)[-25:]
    belief = anchors.locate(Answer(case, won, 10) for case in worst for won in (0, 1))
    draws = fit.posterior.draw_deviations(2000, np.random.default_rng(0), fit.posterior.drift)
    assert belief.sd == pytest.approx(draws[:, worst].mean(axis=1).std(), rel=0.15)
