import pandas as pd

from panelscale.tables import read_tables

GRADES = pd.DataFrame(
    [(q, c, r, c % 3) for q in ("KL", "pain") for c in range(6) for r in "AB"],
    columns=["question", "case", "rater", "grade"],
)


def test_a_table_of_wording_spells_out_the_questions(tmp_path):
    GRADES.to_csv(tmp_path / "grades.csv", index=False)
    (tmp_path / "names.csv").write_text("Wording;Question\nKellgren grade;kl\nNight pain;pain\nx;y")
    dataset = read_tables(tmp_path)
    assert [*map(dataset.spell_out, dataset.questions)] == ["Kellgren grade (KL)", "Night pain"]
    assert "names.csv: no question is called 'y'." in dataset.notes
    (saved := tmp_path / "layout.toml").write_text(dataset.layout, "utf-8")
    assert read_tables(*tmp_path.glob("*.csv"), layout=saved).wording == dataset.wording


def test_a_frame_can_hold_the_wording():
    wording = pd.DataFrame({"question": ["KL"], "wording": ["How bad is it?"]})
    assert read_tables(GRADES, wording).spell_out("KL") == "“How bad is it?” (KL)"


def test_a_table_of_wording_gives_a_unit_to_numbers_typed_without_one():
    units = {"gap": "", "step": " mm", "ratio": ""}
    rows = [
        (name, case, rater, f"{1.3 * case + miss:.1f}{unit}")
        for name, unit in units.items()
        for case in range(20)
        for rater, miss in (("A", 0), ("B", case % 3 / 10))
    ]
    values = pd.DataFrame(rows, columns=["question", "case", "rater", "value"])
    stated = pd.DataFrame({"question": ["Gap", "step", "ratio"], "unit": ["cm", "cm", None]})
    found = read_tables(values, stated.assign(wording="How much?")).measurements
    assert {name: found[name].unit for name in units} == {"gap": "cm", "step": "mm", "ratio": ""}
