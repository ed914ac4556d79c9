import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from panelscale import InputError, fit_comparisons
from panelscale.analysis.live.choosing import Chooser
from panelscale.store.models import AuditEntry, Case, Item, Link, Rater, Stop
from panelscale.store.protocol.reading import parse_protocol
from panelscale.store.rating.answers import sit
from panelscale.store.rating.exclusion import exclude_rater
from panelscale.store.rating.people import invite
from panelscale.store.rating.status import raters_to_call_back, read_status
from panelscale.store.results.dataset import read_study
from panelscale.store.results.export import export_tables
from panelscale.store.study import open_study
from tests.panels import Truth, answer_some, make_text_study
from tests.studies import PAIR

ADAPTIVE = f'{PAIR}pairing = "adaptive"\n'


def run_to_the_end(study, raters, truth, step=8):
    chooser = Chooser(study)
    while sum(answer_some(study, name, step, truth.compare) for name in raters):
        chooser.refresh()
    return chooser


def test_pairs_follow_the_fit_are_recorded_and_never_come_twice(tmp_path):
    text = f"{ADAPTIVE}per_case = 5\nwarm_up = 2\nrepeats = 4"
    truth = Truth(40)
    with open_study(make_text_study(tmp_path, text, 40, "ABC")[0]) as study:
        assert not run_to_the_end(study, "ABC", truth).refresh()
        table, dataset = export_tables(study)["comparisons.csv"], read_study(study.folder)
    assert table.groupby("rater").size().tolist() == [106] * 3
    for _, own in table.groupby("rater"):
        first, again = own[own["reading"].fillna(1) == 1], own[own["reading"].fillna(1) == 2]
        pairs = list(zip(first["left"], first["right"], strict=True))
        assert len(set(map(frozenset, pairs))) == len(pairs)
        assert set(zip(again["right"], again["left"], strict=True)) < set(pairs)

    gap = abs(table["left"].map(truth.severity) - table["right"].map(truth.severity))
    by_pairing = gap.groupby(table["pairing"])
    adaptive = by_pairing.size()["adaptive"]
    assert adaptive > len(table) / 2
    assert by_pairing.mean()["adaptive"] < 0.75 * by_pairing.mean()["random"]
    assert dataset.comparisons["severity"].adaptive.sum() == adaptive
    assert f"{adaptive} were chosen adaptively" in " ".join(dataset.protocol)
    estimate = fit_comparisons(dataset.comparisons["severity"]).estimate
    assert estimate.corr(pd.Series(truth.severity)) > 0.85


def test_a_rater_who_outruns_the_fit_gets_random_pairs(tmp_path):
    with open_study(make_text_study(tmp_path, ADAPTIVE, 10, "A")[0]) as study:
        assert answer_some(study, "A", 99, Truth(10).compare) == 15
        assert set(export_tables(study)["comparisons.csv"]["pairing"]) == {"random"}


def test_an_issued_item_never_changes_while_two_choosers_race(tmp_path):
    truth, issued, finished = Truth(30), set(), threading.Event()
    with open_study(make_text_study(tmp_path, f"{ADAPTIVE}per_case = 4", 30, "A")[0]) as study:

        def race():
            rival = Chooser(study)
            while not finished.wait(0.01):
                rival.refresh()
            study.disconnect()

        with ThreadPoolExecutor(1) as pool:
            racing, chooser = pool.submit(race), Chooser(study)
            try:
                while answer_some(study, "A", 1, truth.compare):
                    with sit(study, Link.objects.get()) as sitting:
                        items = sitting.next_items()
                    issued |= {(i.key, i.left, i.right) for i in items}
                    chooser.refresh()
            finally:
                finished.set()
            racing.result()
        assert issued < set(Item.objects.values_list("key", "left", "right"))
        assert Item.objects.filter(pairing="adaptive").exists()
        assert len(set(map(frozenset, Item.objects.values_list("left", "right")))) == 60


def test_a_question_stops_at_its_target_and_resumes_if_an_exclusion_undoes_that(tmp_path):
    text, truth = f"{ADAPTIVE}per_case = 12\nstop_at_reliability = 0.8", Truth(30, seed=1)
    with open_study(make_text_study(tmp_path, text, 30, "AB")[0]) as study:
        chooser = run_to_the_end(study, "AB", truth)
        stop, dataset = Stop.objects.get(), read_study(study.folder)
        pairs = dataset.comparisons["severity"]
        assert 0.8 <= stop.reliability < 0.9
        assert stop.answers < len(pairs) <= stop.answers + 10 < 360
        estimate = fit_comparisons(pairs).estimate
        # Three standard errors of a squared correlation of 0.8 between 30 cases.
        true_reliability = estimate.corr(pd.Series(truth.severity)) ** 2
        assert true_reliability == pytest.approx(stop.reliability, abs=3 * 0.36 / np.sqrt(30))
        assert "reached its target of 0.8" in " ".join(dataset.protocol)
        invite(study, ["Late"])
        assert answer_some(study, "Late", 1, truth.compare) == 0
        assert all(
            done == planned for r in read_status(study).raters for _, done, planned in r.questions
        )

        exclude_rater(study, Rater.objects.get(name="B").pk, "a trainee")
        chooser.refresh()
        assert [each.questions[0][2] for each in read_status(study).raters] == [180] * 3
        ((event, _, names),) = raters_to_call_back(study, read_status(study))
        assert (event, names) == ("The question severity was resumed", ["A"])
        assert answer_some(study, "Late", 1, truth.compare) == 1
        automatic = AuditEntry.objects.filter(actor="panelscale").order_by("pk")
        assert [entry.action for entry in automatic] == ["stopped", "resumed"]


def test_an_excluded_case_is_neither_chosen_nor_shown(tmp_path):
    with open_study(make_text_study(tmp_path, f"{ADAPTIVE}per_case = 4", 20, "A")[0]) as study:
        Case.objects.filter(code="c3").update(excluded=True)
        run_to_the_end(study, "A", Truth(20))
        table = export_tables(study)["comparisons.csv"]
        assert "c3" not in {*table["left"], *table["right"]}
        assert read_status(study).raters[0].questions == [("severity", len(table), len(table))]


def test_a_target_needs_adaptive_pairs():
    with pytest.raises(InputError, match="stop_at_reliability' needs 'pairing'"):
        parse_protocol(f'title = "t"\n{PAIR}stop_at_reliability = 0.9')
