import numpy as np
import pandas as pd
import pytest

from panelscale import fit_comparisons, read_grades, read_tables
from panelscale.examples import knee, load_example, write_example
from panelscale.explain.dataset import explain_dataset


@pytest.fixture(scope="module")
def dataset():
    return load_example("knee")


def explain(dataset, fitting, method):
    fits = {name: fit_comparisons(pairs, fitting) for name, pairs in dataset.comparisons.items()}
    return explain_dataset(dataset, fits, "severity", method=method)


def test_hip_is_the_papers_table(reference_data):
    hip = load_example("hip")
    expected = read_grades(reference_data / "data/grades/hip.csv")
    pd.testing.assert_frame_equal(hip.grades["hip"].to_frame(), expected.to_frame())
    assert hip.grades["hip"].scale.index("III") == hip.grades["hip"].scale.index(3) == 2
    assert "Baldwin" in hip.notes[0]
    assert not hip.simulated


def test_knee_has_the_papers_design(dataset):
    overall = dataset.comparisons["severity"]
    assert (len(overall.cases), len(overall.raters), len(overall)) == (1087, 13, 17_207)
    assert sorted(map(len, dataset.comparisons.values()))[:-1] == [3258] * 12
    assert sorted(len(grades.scale) for grades in dataset.grades.values()) == [2] * 5 + [5, 6]
    assert list(dataset.cases["KL"].value_counts(sort=False)) == [7, 62, 145, 807, 66]
    for system, agreement in {"KL": 0.71, "Ahlback": 0.59}.items():
        first, second = dataset.grades[system].grade.reshape(-1, 2).T
        assert np.mean(first == second) == pytest.approx(agreement, abs=0.03)


def test_every_file_of_knee_says_that_it_is_simulated(tmp_path):
    paths = write_example("knee", tmp_path)
    assert all(set(pd.read_csv(path)["simulated"]) == {"yes"} for path in paths)
    assert read_tables(tmp_path / "knee/signs.csv").simulated


def test_knees_files_are_the_example(dataset, tmp_path):
    read = read_tables(*sorted(write_example("knee", tmp_path)))
    assert (read.name, read.notes, read.hashes) == (dataset.name, dataset.notes, dataset.hashes)


def test_the_papers_method_gives_figures_like_the_papers(dataset):
    why = explain(dataset, "map", "paper")
    models = why.models.loc[["continuous scale", "selected features", "Ahlback", "KL"]]
    np.testing.assert_allclose(models["auc_in_sample"], [0.97, 0.90, 0.88, 0.80], atol=0.015)
    np.testing.assert_allclose(models["adjusted_r2"][1:], [0.79, 0.73, 0.63], atol=0.025)
    assert set(why.selection.index[:5]) == {"JSW", "FFL", "TFL", "OPM", "ALG"}


def test_the_default_method_finds_knees_truth(dataset):
    table = explain(dataset, "bayes", "corrected").coefficients
    truth = pd.Series({name: row[-1] for name, row in (knee.FEATURES | knee.SIGNS).items()})
    truth = truth[table.index]
    assert len(table) == 17
    assert truth.between(table["low"], table["high"]).sum() >= 15
    assert not table["selected"][truth == 0].any()
