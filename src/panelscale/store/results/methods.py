"""Sentences for a report's methods, written from the protocol and from what really happened."""

from collections.abc import Iterator

import pandas as pd

from panelscale.data.wording import count_of
from panelscale.store.models import Case, ProtocolVersion, Rater, Stop
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.rating.answer_table import counted_only
from panelscale.store.rating.consensus import Verdict, read_verdicts
from panelscale.store.study import Study

_LEFT_OUT = {
    "warm_up": "warm-up",
    "undone": "undone",
    "cannot_assess": "marked as not assessable",
    "excluded": "from excluded raters or cases",
}


def describe_counting(answers: pd.DataFrame) -> str:
    tally = answers["status"].value_counts()
    left_out = [f"{tally[status]:,} {why}" for status, why in _LEFT_OUT.items() if status in tally]
    used = f"Only counted answers were analysed: {tally['counted']:,} of {len(answers):,} stored"
    return f"{used} (left out: {', '.join(left_out)})." if left_out else f"{used}."


def describe_collection(study: Study, protocol: Protocol, answers: pd.DataFrame) -> tuple[str, ...]:
    used = counted_only(answers)
    with study.connected():
        sentences = [*_describe_cases(protocol, used)]
        for question in protocol.questions:
            if len(given := used[used["question"] == question.name]):
                sentences += _describe_question(question, given)
                if question.resolve:
                    verdicts = read_verdicts(study, question, answers)
                    sentences.append(_describe_rule(question, verdicts))
        return (*sentences, *_describe_changes(), describe_counting(answers))


def _describe_cases(protocol: Protocol, used: pd.DataFrame) -> Iterator[str]:
    cases = Case.objects.filter(excluded=False)
    judged = pd.concat([used["left"], used["right"]]).nunique()
    of_all = f" (of {cases.count():,} in the study)" if judged < cases.count() else ""
    yield (
        f"Judgements of {count_of(judged, 'case')}{of_all} were collected in a web browser from "
        f"{count_of(used['rater'].nunique(), 'rater')}, who saw no case identifiers and none of "
        f"each other's answers. Schedules were randomised with seed {protocol.seed}."
    )
    if protocol.mirror_left:
        pictures = cases.exclude(picture="")
        if mirrored := pictures.filter(mirrored=True).count():
            yield f"Left sides ({mirrored:,}) were mirrored to look like right sides."
        if sideless := pictures.filter(side="", mirrored=False).count():
            yield f"Pictures of unknown side ({sideless:,}) were not mirrored."


def _describe_question(question: Question, given: pd.DataFrame) -> Iterator[str]:
    raters = count_of(given["rater"].nunique(), "rater")
    adaptive = (given["pairing"] == "adaptive").sum()
    if question.kind == "pair":
        pairs = "" if adaptive else " of random pairs"
        task = f"made {count_of(len(given), 'comparison')}{pairs}, without ties"
    elif question.kind == "grade":
        task = f"gave {count_of(len(given), 'grade')} on the scale {', '.join(question.answers)}"
    else:
        task = f"gave {count_of(len(given), 'yes/no answer')}"
    sentence = f"For {question.name} (“{question.prompt}”), {raters} {task}"
    if repeats := (given["role"] == "repeat").sum():
        sentence += f", including {count_of(repeats, 'unannounced repeat')}"
    # An amendment may have raised the lock after some of these answers.
    if lock := min(question.lock_seconds, given["seconds"].min()):
        sentence += f"; each item was shown for at least {lock:g} s"
    yield f"{sentence}."
    if question.kind == "pair":
        seen = pd.concat([given["left"], given["right"]]).value_counts()
        yield (
            f"A case was in a median of {count_of(seen.median(), 'comparison')} "
            f"(range {seen.min():,} to {seen.max():,})."
        )
    if adaptive:
        yield (
            f"Of these pairs, {adaptive:,} were chosen adaptively from the answers so far, and "
            f"{len(given) - adaptive:,} at random."
        )
    for stop in Stop.objects.filter(question=question.name):
        yield (
            f"Pairs were no longer handed out once reliability reached its target of "
            f"{question.stop_at_reliability} ({stop.reliability:.3f} after "
            f"{count_of(stop.answers, 'comparison')})."
        )


def _describe_rule(question: Question, verdicts: list[Verdict]) -> str:
    disputed = [verdict for verdict in verdicts if verdict.disputed]
    shared = sum(len(verdict.given) > 1 for verdict in verdicts)
    counts = f"disagreed on {len(disputed):,} of {count_of(shared, 'case')} seen by two or more"
    if question.resolve == "any":
        return f"The raters {counts}; a case counted as yes if any of them said so."
    settled = sum(verdict.settled is not None for verdict in disputed)
    lone = [verdict for verdict in verdicts if verdict.needs_settling and not verdict.disputed]
    alone = (
        f"Only one rater could assess {count_of(len(lone), 'case')}, and a consensus was recorded "
        f"for {sum(verdict.settled is not None for verdict in lone):,} of those. "
    )
    return (
        f"The raters {counts}, and a consensus was recorded for {settled:,} of those. "
        f"{alone if lone else ''}Agreement was computed from the original answers."
    )


def _describe_changes() -> Iterator[str]:
    for rater in Rater.objects.filter(excluded=True).order_by("pk"):
        yield f"The organiser excluded the answers of {rater.name} (“{rater.excluded_for}”)."
    if excluded := Case.objects.filter(excluded=True).count():
        yield f"The organiser excluded {count_of(excluded, 'case')}."
    for version in ProtocolVersion.objects.exclude(reason="").order_by("pk"):
        yield f"The protocol was amended on {version.at:%Y-%m-%d} (“{version.reason}”)."
