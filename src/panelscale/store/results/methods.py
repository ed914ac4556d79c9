"""Sentences for a report's methods, written from the protocol and from what really happened."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.images.picture import MOST_VIEWS
from panelscale.store.cases.grouping import all_views, by_case
from panelscale.store.models import Case, ProtocolVersion, Rater, Stop, View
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
_MEASURED: dict[str | None, str] = {
    "angle": ", measured on the picture as the angle at the second of three points",
    "lines": ", measured on the picture as the acute angle between two lines",
    "length": ", measured on the picture with its pixel spacing",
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
        sentences += [*_describe_views(protocol), *_describe_rounds(protocol)]
        for question in protocol.asked:
            if len(given := used[used["question"] == question.name]):
                sentences += _describe_question(question, given, protocol.second_round)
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
        pictures = cases.filter(views__picture__gt="").distinct()
        if mirrored := pictures.filter(side="left").count():
            yield f"Left sides ({mirrored:,}) were mirrored to look like right sides."
        if sideless := pictures.filter(side="").count():
            yield f"Pictures of unknown side ({sideless:,}) were not mirrored."


def _describe_views(protocol: Protocol) -> Iterator[str]:
    def name(view: View) -> str:
        return view.name or ("a text" if view.text else "a stack" if view.is_stack else "a picture")

    cases = by_case(view for view in all_views() if not view.case.excluded)
    if all(len(views) == 1 for views in cases.values()):
        return
    differ = any(view.conditions for views in cases.values() for view in views)
    for condition in protocol.condition_names * differ or [""]:
        shown = ([name(v) for v in own if v.is_shown_under(condition)] for own in cases.values())
        ((usual, count),) = Counter(map(tuple, shown)).most_common(1)
        most = f" for {count:,} of the {len(cases):,} cases" * (count < len(cases))
        start = f"Under “{condition}”, raters" if condition else "Raters"
        yield f"{start} saw {list_some(usual, MOST_VIEWS)}{most}."


def _describe_rounds(protocol: Protocol) -> Iterator[str]:
    if protocol.conditions:
        order = (
            "in that order"
            if protocol.order == "fixed"
            else "in an order counterbalanced between raters"
        )
        yield (
            f"Each rater read all cases under one condition at a time "
            f"({list_some(protocol.condition_names)}), {order}."
        )
    if protocol.second_round:
        when = ", before the next condition began" * bool(protocol.conditions)
        yield f"All items were read again in a second round{when}."
    # An amendment may have changed the wait.
    waits = {each.protocol.wait_days for each in ProtocolVersion.objects.all()}
    if len(waits) == 1 and protocol.wait_days:
        yield f"Rounds were at least {count_of(protocol.wait_days, 'day')} apart."
    elif len(waits) > 1:
        yield f"Rounds were at least {min(waits):g} to {max(waits):g} days apart, by amendments."
    for screen in {(q.screen): protocol.screen_of(q) for q in protocol.asked}.values():
        if len(screen) > 1:
            yield f"One screen asked for {list_some((q.plain_name for q in screen), 20)}."


def _describe_question(question: Question, given: pd.DataFrame, announced: bool) -> Iterator[str]:
    raters = count_of(given["rater"].nunique(), "rater")
    adaptive = (given["pairing"] == "adaptive").sum()
    if question.kind == "pair":
        pairs = "" if adaptive else " of random pairs"
        task = f"made {count_of(len(given), 'comparison')}{pairs}, without ties"
    elif question.kind == "grade":
        task = f"gave {count_of(len(given), 'grade')} on the scale {', '.join(question.answers)}"
    elif question.kind == "category":
        codes = list_some(question.answers, 12)
        task = f"made {count_of(len(given), 'choice')} among the unordered categories {codes}"
    elif question.kind == "number":
        how = _MEASURED.get(question.measure, "")
        unit = f" (in {question.symbol.replace('°', 'degrees')})" if question.symbol else ""
        task = f"gave {count_of(len(given), 'value')}{unit}{how}"
    else:
        task = f"gave {count_of(len(given), 'yes/no answer')}"
    sentence = f"For {question.name} (“{question.prompt}”), {raters} {task}"
    if repeats := (given["role"] == "repeat").sum():
        kind = "second reading" if announced else "unannounced repeat"
        sentence += f", including {count_of(repeats, kind)}"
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
