from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from panelscale.design.schedule import REST, WASH_OUT, grade_schedule, pair_schedule
from panelscale.errors import InputError


def pairs(cases, per_case, rater=0, seed=0):
    items = pair_schedule(cases, per_case, rater=rater, question="severity", seed=seed)
    return np.array([item.cases for item in items])


def showings(shown, cases):
    return np.bincount(shown.ravel(), minlength=cases)


def lean(shown, cases):
    """Times on the left minus times on the right."""
    return showings(shown[:, 0], cases) - showings(shown[:, 1], cases)


def connected(shown, cases):
    graph = coo_array((np.ones(len(shown)), shown.T), shape=(cases, cases))
    return connected_components(graph, directed=False)[0] == 1


@pytest.fixture(scope="module")
def knee_study():
    return [pairs(1087, 3, rater, seed=2021) for rater in range(13)]


def test_the_knee_study_is_balanced(knee_study):
    for shown in knee_study:
        assert sorted(showings(shown, 1087)) == [3] * 1086 + [4]
        assert np.abs(lean(shown, 1087)).max() == 1
    overall = np.abs(lean(np.concatenate(knee_study), 1087))
    assert overall.max() <= 2
    assert (overall > 1).sum() <= 12  # one odd case for each rater


def test_no_case_returns_soon(knee_study):
    for shown in knee_study:
        for gap in range(1, REST + 1):
            assert not (shown[gap:, :, None] == shown[:-gap, None, :]).any()


def test_the_knee_study_stays_even_and_connected_when_raters_stop(knee_study):
    rng = np.random.default_rng(0)
    for _ in range(100):
        done = [shown[: rng.integers(len(shown) + 1)] for shown in knee_study]
        assert all(np.ptp(showings(shown, 1087)) <= 1 for shown in done)
        assert connected(np.concatenate(done), 1087)


@pytest.mark.parametrize("cases", [*range(2, 14), 16, 17, 24, 33, 40])
def test_every_small_design_keeps_every_promise(cases):
    for per_case in range(1, cases + 1):
        rounds = min(per_case, cases - 1)
        couple = [pairs(cases, per_case, rater, seed=per_case) for rater in (2, 3)]
        for shown in couple:
            odd = cases * rounds % 2
            assert sorted(showings(shown, cases)) == [rounds] * (cases - odd) + [rounds + 1] * odd
            assert len({frozenset(pair) for pair in shown.tolist()}) == len(shown)
            assert np.abs(lean(shown, cases)).max() == rounds % 2
            so_far = np.cumsum(np.eye(cases, dtype=int)[shown].sum(axis=1), axis=0)
            assert np.ptp(so_far, axis=1).max() <= 1
            assert rounds == 1 or connected(shown[:cases], cases)
            assert cases < 6 or not any({*a} & {*b} for a, b in pairwise(shown))
        assert connected(np.concatenate(couple), cases)
        assert np.abs(lean(np.concatenate(couple), cases)).sum() <= 2 * (cases % 2)


@pytest.mark.parametrize("schedule", [grade_schedule, lambda n, **o: pair_schedule(n, 3, **o)])
class TestEitherKind:
    def test_it_depends_on_the_seed_the_question_and_the_rater_alone(self, schedule):
        options = {"rater": 0, "question": "KL", "seed": 1}
        assert schedule(30, **options) == schedule(30, **options)
        for change in ({"rater": 1}, {"question": "pain"}, {"seed": -1}):
            assert schedule(30, **options) != schedule(30, **options | change)

    def test_warm_up_and_repeats_are_added_to_the_same_main_items(self, schedule):
        options = {"rater": 4, "question": "KL", "seed": 1}
        items = schedule(200, **options, warm_up=5, repeats=20)
        assert [item for item in items if item.role == "main"] == schedule(200, **options)
        assert [place for place, item in enumerate(items) if item.role == "warm_up"] == [*range(5)]
        first = {item.cases: place for place, item in enumerate(items) if item.role == "main"}
        gaps = {
            item.cases: place - first[item.cases[::-1]]
            for place, item in enumerate(items)
            if item.role == "repeat"
        }
        assert len(gaps) == 20
        assert min(gaps.values()) > WASH_OUT
        assert not any({*a.cases} & {*b.cases} for a, b in pairwise(items))

    @pytest.mark.parametrize("cases", [2, 3, 5, 12])
    def test_more_extras_than_a_tiny_study_holds_are_cut(self, schedule, cases):
        items = schedule(cases, rater=0, question="KL", seed=1, warm_up=99, repeats=99)
        main = [item.cases for item in items if item.role == "main"]
        repeated = [item.cases[::-1] for item in items if item.role == "repeat"]
        assert sorted(repeated) == sorted(main[: (len(main) + 1) // 2])
        for place, item in enumerate(items):
            if item.role == "repeat":
                assert place - items.index((item.cases[::-1], "main")) > len(main) // 2


def test_warm_up_pairs_are_not_asked_again():
    items = pair_schedule(30, 3, rater=0, question="severity", seed=0, warm_up=8)
    assert len({frozenset(item.cases) for item in items}) == len(items) == 45 + 8


def test_a_grade_question_shows_every_case_once():
    items = grade_schedule(17, rater=0, question="KL", seed=0)
    assert sorted(item.cases for item in items) == [(case,) for case in range(17)]


def test_one_case_cannot_be_paired():
    with pytest.raises(InputError, match="at least 2 cases"):
        pairs(1, 3)
