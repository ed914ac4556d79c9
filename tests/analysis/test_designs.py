import numpy as np

import panelscale as ps
from tests.readers import look, record, study


def test_the_wrist_example_leads_with_what_it_was_designed_to_ask():
    analysis = ps.analyze(example="wrist", decision_at=3, margin=0.05)
    assert [part.analysis for part in analysis.parts[:2]] == ["accuracy", "differences"]
    assert not analysis.warnings
    tables = analysis.tables
    assert (tables["differences"]["simulated"] == "yes").all()
    assert ",".join(tables["accuracy"]).startswith("question,condition,rater,measure,value,se,low")
    gaps = tables["differences"].set_index(["question", "by", "measure"])
    assert gaps.loc[("fracture", "condition", "alpha_ordinal"), "high"] < 0
    assert gaps.loc[("fracture (unaided)", "group", "auc"), "low"] > 0
    columns = ["value", "se", "low", "high"]
    by = tables["agreement_by"].set_index(["question", "level", "coefficient"])[columns]
    own = tables["agreement"].set_index(["question", "coefficient"])[columns]
    gap = (
        by.loc["fracture", "unaided", "fleiss_kappa"]
        - own.loc["fracture (unaided)", "fleiss_kappa"]
    )
    assert gap.abs().max() < 1e-9
    assert "Does agreement differ between conditions?" in str(analysis)
    assert analysis.summary["across"]["fracture"]["accuracy"]["mean"]["with AI"]["auc"] > 0.85


def test_two_measures_are_compared_in_agreement_and_accuracy():
    rng, sick = np.random.default_rng(0), np.arange(30) % 2
    first, second = (look(2.0 * sick, np.full(3, slope), rng) for slope in (1, 3))
    data = study(record(first, "ruler", 0), record(second, "software", 0), truth=sick)
    tables = ps.analyze(data, compare="ruler,software", decision_at="ruler=0.5").tables
    assert set(tables["differences"]["by"]) == {"question"}
    assert {"icc_2_1", "auc"} <= set(tables["differences"]["measure"])
    assert set(tables["accuracy"].query("measure == 'sensitivity'")["question"]) == {"ruler"}
