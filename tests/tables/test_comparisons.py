from collections import Counter

import pandas as pd
import pytest

from panelscale.tables import read_comparisons, read_tables

WINS = {("p", "q"): 2, ("q", "p"): 1, ("r", "q"): 1}


def wins(comparisons):
    tally = Counter()
    names = comparisons.cases
    for left, right, score, count in zip(
        comparisons.left, comparisons.right, comparisons.score, comparisons.count, strict=True
    ):
        tally[names[left], names[right]] += score * count
        tally[names[right], names[left]] += (1 - score) * count
    return +tally


@pytest.mark.parametrize(
    ("text", "sided"),
    [
        ("left,right,choice|p,q,left|q,p,right|p,q,right|q,r,right", True),
        ("Left image;Right image;Worse|p;q;L|q;p; Right|p;q;R|Q;r;r", True),
        ("Item 1,Item 2,Response|p,q,1|q,p,2|p,q,2.0|q,r,2", True),
        ("A,B,Preferred|p,q,A|q,p,B|p,q,b|q,r,B", True),
        ("model_a,model_b,winner|p,q,model_a|q,p,model_b|p,q,model_b|q,r,model_b", True),
        ("first,second,chosen|p,q,p|q,p,P|p,q,q|q,r,r", True),
        (",left,right,choice|0,p,q,left|1,q,p,right|2,p,q,right|3,q,r,right", True),
        ("n,left,right,choice|1,p,q,left|2,q,p,right|3,p,q,right|4,q,r,right", True),
        ("left,right,choice,count|p,q,left,2|p,q,right,1|q,r,right,1|q,r,left,0|Total,,,4", True),
        ("left,right,choice|p,q,left|p,q,left|q,p,left|r,q,left", False),
        ("Loser,Winner|q,p|q,p|p,q|q,r", False),
        ("winner,loser,n|p,q,2|q,p,1|r,q,1", False),
        ("player1,player2,win1,win2|p,q,2,1|q,r,,1", False),
        ("left,right,left_wins,right_wins,ties|p,q,1,0,2|q,r,0,1,0", False),
        ("winner,loser,wins,losses|p,q,2,1|r,q,1,0", False),
        ("winner,loser,tie|p,q,no|p,q,yes|q,p,1|r,q,", False),
        (",p,q,r|p,,2,0|q,1,,0|r,0,1,", False),
        ("Wins|case,r,q,p,Total|p,,2,-,2|q,0,x,1,1|r,0,1,0,1|Total,0,3,1,4", False),
        ("p,q,r,|0,2,0,p|1,0,0,q|0,1,0,r", False),
    ],
)
def test_every_form_gives_the_same_wins(save, text, sided):
    comparisons = read_tables(save(text)).comparisons["table"]
    assert (wins(comparisons), comparisons.sided) == (WINS, sided)


def test_a_matrix_in_a_frame():
    matrix = pd.DataFrame([[0, 2, 0], [1, 0, 0], [0, 1, 0]], list("pqr"), list("pqr"))
    assert wins(read_comparisons(matrix)) == WINS


def test_ties_raters_pairing_and_times(save):
    text = "judge,left,right,choice,pairing,seconds|B,p,q,Equal,adaptive,2.5|A,p,q,q,random,"
    comparisons = read_comparisons(save(text))
    assert comparisons.raters == ("A", "B")
    assert comparisons.score.tolist() == [0, 0.5]
    assert comparisons.adaptive.tolist() == [False, True]
    assert comparisons.seconds[1] == 2.5


def test_counts_stay_counts(save):
    comparisons = read_comparisons(save("winner,loser,count|p,q,900000000|q,p,2"))
    assert comparisons.count.tolist() == [9e8, 2]


@pytest.mark.parametrize(("one", "two"), [("1", "2"), ("A", "B"), ("left", "right")])
def test_a_choice_that_could_be_a_side_or_a_case(save, refusal, one, two):
    path = save(f"left,right,choice|{one},{two},{one}|{two},{one},{one}")
    assert "--choice" in refusal(path)
    assert wins(read_comparisons(path, choice="case")) == {(one, two): 2}
    assert wins(read_comparisons(path, choice="side")) == {(one, two): 1, (two, one): 1}


def test_one_row_can_settle_side_against_case(save):
    assert wins(read_comparisons(save("left,right,choice|2,1,1|3,4,2"))) == {
        ("2", "1"): 1,
        ("4", "3"): 1,
    }
    assert wins(read_comparisons(save("left,right,choice|2,1,1|3,4,3"))) == {
        ("1", "2"): 1,
        ("3", "4"): 1,
    }


def test_every_bad_row_is_named(save, refusal):
    message = refusal(save("Title||left,right,choice|p,q,p|q,q,q|p,r,z|r,q,q"))
    assert "row 5: case 'q' is compared with itself" in message
    assert "row 6: the choice 'z' is neither 'p' nor 'r'" in message
    assert message.count("table.csv") == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("left,right,choice|p,q,left|p,q,lefft|p,q,right", "row 3: the choice 'lefft'"),
        ("left,right,choice|p,q,1|p,q,0", "--choice left=1,right=0"),
        ("left,right,choice|p,,left", "row 2: the right case is empty"),
        ("left,right|p,q", "which column holds the choice"),
        ("left,right,choice|p,q,", "no comparisons"),
        ("left,right,choice,rater|p,q,left,A|p,q,left,", "row 3: the rater is empty"),
        ("left,right,choice,pairing|p,q,left,clever", "row 2: 'clever' is no pairing"),
        ("winner,loser,result|p,q,draw", "ties"),
        ("winner,loser,count|p,q,-1", "row 2: '-1' is not a count"),
        ("winner,loser,count|p,q,3.000", "row 2: '3.000' is not a count"),
        ("winner,loser,count|p,q,1e30", "is not a count"),
        (",p,q|p,,0.7|q,0.3,", "row 2, column 'q': '0.7' is not a count"),
    ],
)
def test_bad_tables(save, refusal, text, cause):
    assert cause in refusal(save(text))


def test_a_matrix_with_a_diagonal(save, refusal):
    path = save(",p,q|p,3,1|q,2,0")
    assert "--layout matrix" in refusal(path)
    found = read_tables(path, layout="matrix").comparisons["table"]
    assert wins(found) == wins(read_comparisons(path)) == {("p", "q"): 1, ("q", "p"): 2}
    assert "left out row 2: a case against itself" in repr(found)


@pytest.mark.parametrize(
    ("heading", "left", "right", "option"),
    [
        ("is_left_chosen", "1", "0", None),
        ("B better", "FALSE", "TRUE", None),
        ("choice", "0", "1", "left=0,right=1"),
        ("choice", "1", "-1", "left=1,right=-1"),
        ("choice", "vasen", "oikea", "left=vasen,right=oikea"),
    ],
)
def test_coded_choices(save, refusal, heading, left, right, option):
    path = save(f"left,right,{heading}|p,q,{left}|q,p,{right}|p,q,{right}|q,r,{right}")
    if option:
        assert f"--choice {option}" in refusal(path)
        assert "--missing" not in refusal(path)
    assert wins(read_comparisons(path, choice=option)) == WINS


def test_a_third_code_is_a_tie(save, refusal):
    path = save("left,right,choice|p,q,1|q,p,2|p,q,0")
    assert "--choice left=1,right=2,tie=0" in refusal(path)
    assert read_comparisons(path, choice="left=1,right=2,tie=0").score.tolist() == [0.5, 1, 0]


def test_cases_that_are_named_by_several_columns(save):
    text = "drug_a,dose_a,drug_b,dose_b,preferred|p,1,p,2,a|p,2,q,1,b|q,1,p,1,a"
    assert wins(read_comparisons(save(text))) == {
        ("p 1", "p 2"): 1,
        ("q 1", "p 2"): 1,
        ("q 1", "p 1"): 1,
    }


def test_unanswered_rows_are_left_out_and_named(save):
    comparisons = read_comparisons(save("left,right,choice|p,q,left|p,z,|q,p,skip"), missing="skip")
    assert (len(comparisons), comparisons.cases) == (1, ("p", "q", "z"))
    assert "left out rows 3 and 4" in repr(comparisons)


def test_names_stay_text(save):
    comparisons = read_comparisons(save("left,right,choice|NA,001,NA|1,001,1|a,A,A"))
    assert wins(comparisons) == {("NA", "001"): 1, ("1", "001"): 1, ("A", "a"): 1}
