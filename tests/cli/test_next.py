import io

import pandas as pd

from panelscale.cli.app import main


def test_from_a_list_of_cases_to_adaptive_pairs(tmp_path, capsys):
    cases, pairs = tmp_path / "cases.csv", tmp_path / "pairs.csv"
    cases.write_text("case\n" + "".join(f"{case:03}\n" for case in range(20)), encoding="utf-8")
    assert main(["next", str(cases), "--count", "30", "--out", str(pairs)]) == 0
    pd.read_csv(pairs, dtype=str).assign(choice="left").to_csv(pairs, index=False)

    assert main(["next", str(cases), str(pairs), "--count", "12"]) == 0
    batch = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str)
    assert list(batch) == ["left", "right", "choice", "pairing"]
    assert batch["left"].str.fullmatch(r"0\d\d").all()
    assert (batch["pairing"] == "adaptive").sum() >= 10

    answers = pairs.read_bytes()
    assert main(["next", str(pairs), "--out", str(pairs)]) == 2
    assert pairs.read_bytes() == answers


def test_several_questions_need_a_choice(tmp_path, capsys):
    path = tmp_path / "pairs.csv"
    path.write_text("question,winner,loser\npain,a,b\npain,b,c\nsize,a,c\n", encoding="utf-8")
    assert main(["next", str(path)]) == 2
    assert "'pain' and 'size'" in capsys.readouterr().err
    assert main(["next", str(path), "--question", "pain", "--count", "1"]) == 0
    assert capsys.readouterr().out.splitlines()[1][:5] in ("a,c,,", "c,a,,")


def test_a_batch_can_join_answers_that_name_their_rater_and_question(tmp_path, capsys):
    path = tmp_path / "pairs.csv"
    so_far = "left,right,choice,rater,question\na,b,left,A,pain\nb,c,right,A,pain\n"
    path.write_text(so_far, encoding="utf-8")
    assert main(["next", str(path), "--count", "1"]) == 0
    batch = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(batch) == ["left", "right", "choice", "rater", "question", "pairing"]
    pd.concat([pd.read_csv(path), batch.assign(choice="left", rater="B")]).to_csv(path, index=False)
    assert main(["next", str(path)]) == 0
