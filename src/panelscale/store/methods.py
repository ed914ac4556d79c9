"""Sentences for a report's methods, written from the protocol and from what really happened."""

from collections.abc import Sequence

import pandas as pd

from panelscale.store.models import Case
from panelscale.store.protocol import Protocol, Question

_LEFT_OUT = {
    "warm_up": "warm-up",
    "undone": "undone",
    "cannot_assess": "marked as not assessable",
    "excluded": "from excluded raters or cases",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_counting(answers: pd.DataFrame) -> str:
    tally = answers["status"].value_counts()
    left_out = [f"{tally[status]:,} {why}" for status, why in _LEFT_OUT.items() if status in tally]
    used = f"Only counted answers were analysed: {tally['counted']:,} of {len(answers):,} stored"
    return f"{used} (left out: {', '.join(left_out)})." if left_out else f"{used}."


def describe_collection(
    protocol: Protocol, cases: Sequence[Case], answers: pd.DataFrame
) -> tuple[str, ...]:
    used = answers[answers["status"] == "counted"]
    sentences = [
        f"Judgements of {counted(len(cases), 'case')} were collected in a web browser from "
        f"{counted(used['rater'].nunique(), 'rater')}, who saw no case identifiers and none of "
        f"each other's answers. Schedules were randomised with seed {protocol.seed}."
    ]
    if mirrored := sum(case.mirrored for case in cases):
        sentences.append(f"Left sides ({mirrored:,}) were mirrored to look like right sides.")
    sideless = sum(bool(case.picture and not case.side) for case in cases)
    if protocol.mirror_left and sideless:
        sentences.append(f"Pictures of unknown side ({sideless:,}) were not mirrored.")
    for question in protocol.questions:
        if len(given := used[used["question"] == question.name]):
            sentences.append(_describe_question(question, given))
    return (*sentences, describe_counting(answers))


def _describe_question(question: Question, given: pd.DataFrame) -> str:
    raters = counted(given["rater"].nunique(), "rater")
    if question.kind == "pair":
        task = f"made {counted(len(given), 'comparison')} of {question.pairing} pairs, without ties"
    elif question.kind == "grade":
        task = f"gave {counted(len(given), 'grade')} on the scale {', '.join(question.answers)}"
    else:
        task = f"gave {counted(len(given), 'yes/no answer')}"
    sentence = f"For {question.name} (“{question.prompt}”), {raters} {task}"
    if repeats := (given["role"] == "repeat").sum():
        sentence += f", including {counted(repeats, 'unannounced repeat')}"
    if question.lock_seconds:
        sentence += f"; each item was shown for at least {question.lock_seconds:g} s"
    return f"{sentence}."
