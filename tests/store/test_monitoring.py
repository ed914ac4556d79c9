import numpy as np
import pandas as pd
import pytest

from panelscale import fit_comparisons, measure_agreement
from panelscale.analysis.live.monitoring import monitor
from panelscale.design.conduct import find_sameness
from panelscale.report.agreement_words import TITLES
from panelscale.store.rating.status import read_status
from panelscale.store.results.dataset import read_study
from panelscale.store.results.progress import Figures, describe_duration, follow_raters
from panelscale.store.study import open_study
from tests.databases import only_on
from tests.panels import Truth, answer_some, make_text_study
from tests.studies import GRADE, PAIR


def test_figures_hold_from_the_first_answer_and_end_as_the_analysis_has_them(tmp_path):
    text, truth = f"{PAIR}per_case = 2\nwarm_up = 1\nrepeats = 1\n{GRADE}repeats = 1", Truth(4)

    def judge(left, right):
        return truth.compare(left, right) if right else str(truth.random.integers(4))

    with open_study(make_text_study(tmp_path, text, 4, "AB")[0]) as study:
        history = []
        while sum(answer_some(study, name, 1, judge) for name in "AB"):
            history.append(Figures.model_validate_json(monitor(study, TITLES).model_dump_json()))
        dataset = read_study(study.folder)
    warming_up, last = history[0].questions["severity"], history[-1].questions
    assert (warming_up.answers, warming_up.coverage.seen) == (0, 0)
    assert "link all the cases" in history[1].questions["severity"].reliability.note
    assert (last["severity"].coverage.least, last["KL"].coverage.most) == (4, 2)
    fit = fit_comparisons(dataset.comparisons["severity"])
    assert last["severity"].reliability.value == fit.summary["reliability"]
    kappa = measure_agreement(dataset.grades["KL"]).at["kappa_quadratic", "value"]
    assert last["KL"].reliability.value == kappa


def test_time_left_follows_the_raters_own_pace_and_the_lock(tmp_path):
    text = f"{PAIR}per_case = 4\n{GRADE}lock_seconds = 5"
    with open_study(make_text_study(tmp_path, text, 10, "ABC")[0]) as study:
        answer_some(study, "A", 5, Truth(10).compare, seconds=2)
        answer_some(study, "B", 10, Truth(10).compare, seconds=8)
        raters = follow_raters(read_status(study), study.protocol(), monitor(study, TITLES))
    assert [[task.seconds_left for task in each.tasks] for each in raters] == [
        [15 * 2, 10 * 5],
        [10 * 8, 10 * 8],
        [20 * 5, None],
    ]
    assert [each.total.time_left for each in raters] == ["1 min", "3 min", "Not known yet"]


@pytest.mark.parametrize(
    ("seconds", "words"), [(0, "None"), (20, "Under a minute"), (7150, "2 h 0 min")]
)
def test_durations_are_rounded(seconds, words):
    assert describe_duration(seconds) == words


@only_on("sqlite")
def test_a_grader_who_always_gives_one_grade_is_noticed(tmp_path):
    with open_study(make_text_study(tmp_path, GRADE, 16, "ABC")[0]) as study:
        for name in "AB":
            answer_some(study, name, 16, lambda case, _: str(int(case[1:]) % 4))
        answer_some(study, "C", 16, lambda *_: "2")
        ((rater, _, detail),) = monitor(study, TITLES).questions["KL"].warnings
    assert (rater, detail) == ("C", "gave the same answer to 16 cases in a row")


@only_on("sqlite")
@pytest.mark.parametrize("shares", [(0.97, 0.03), (0.8, 0.1, 0.05, 0.05)])
def test_a_common_grade_accuses_nobody(shares):
    """Two raters who disagree on most of the rare findings, in 100 studies of 300 cases."""
    random, accused = np.random.default_rng(0), 0
    for _ in range(100):
        grades = random.choice(len(shares), 600, p=shares)
        answers = {
            "rater": np.repeat([*"AB"], 300),
            "case": np.tile(range(300), 2),
            "grade": grades,
        }
        accused += bool(find_sameness(pd.DataFrame(answers).assign(reading=1), len(shares)))
    assert accused <= 6  # at the 2% that is allowed, 7 or more has a chance of 0.4%
