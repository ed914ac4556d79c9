import numpy as np
import pandas as pd
from PIL import Image

from panelscale import analyze
from panelscale.data import Dataset, Grades, Scale
from panelscale.report.blocks import Plot, Table

SCALE = Scale(tuple("01234"))


def test_a_settled_grade_is_shown_beside_the_models_and_needs_no_other_opinion(
    short_chains, tmp_path
):
    cases = [f"k{number}" for number in range(15)]
    first = np.arange(15) // 3
    second = first.copy()
    second[[4, 10]] = 3, 1  # both straddle the line at 2; only k10 is settled
    grades = Grades.build("KL", SCALE, cases * 2, np.repeat([*"AB"], 15), [*first, *second])
    consensus = pd.Series(first.astype(str), cases).mask(first != second)
    consensus["k10"] = "4"
    Image.new("L", (9, 9)).save(tmp_path / "k10.png")
    dataset = Dataset(
        "knees",
        grades={"KL": grades},
        cases=pd.DataFrame({"KL": pd.Categorical(consensus, SCALE.labels, True)}, cases),
        pictures={"k10": tmp_path / "k10.png"},
        resolve={"KL": "consensus"},
    )
    (part,) = (
        each for each in analyze(dataset, decision_at="2").parts if each.analysis == "grades"
    )
    written, inferred = part.chapter(), part.results.severity["grade"]
    assert part.results.decision.cases["another_opinion"][["k4", "k10"]].all()

    answers = {finding.question: finding.answer for finding in written.findings}
    assert f"k10 (settled 4, panel's {inferred['k10']})" in answers["Which grade is which?"]
    asked = answers["Which cases are in doubt?"].partition("Another opinion")[2].partition(".")[0]
    assert asked == " would help most with case k4"
    blocks = [block for section in written.sections for block in section.blocks]
    table = next(block for block in blocks if isinstance(block, Table)).frame.set_index("Case")
    assert table.loc[["k4", "k10"], "Settled grade"].tolist() == ["–", "4"]
    plots = {block.name: block.draw for block in blocks if isinstance(block, Plot)}
    title = plots["grade-examples"]().axes[0].get_title()
    assert title.endswith(f"Settled as 4\nPanel's grade {inferred['k10']}")
    (marks,) = (
        e for e in plots["grade-decision"]().axes[0].lines if "Needs another" in e.get_label()
    )
    assert len(marks.get_xdata()) == 1
