"""One answer for each case, where several raters gave theirs. Their own answers never change."""

from dataclasses import dataclass

import pandas as pd

from panelscale.data.names import natural_key
from panelscale.errors import InputError
from panelscale.store.models import Case, Consensus
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.rating.answer_table import answer_table, counted_only
from panelscale.store.study import Study, audit


@dataclass(frozen=True)
class Verdict:
    """What the raters said of one case, by name, and what the organiser settled on, if anything."""

    case: int
    code: str
    given: dict[str, str]
    settled: str | None
    # Whether `given` is no longer what the organiser saw. What they settled stands meanwhile.
    changed: bool
    # The raters who could not assess it.
    unable: tuple[str, ...]

    @property
    def answers(self) -> list[tuple[str, str]]:
        # A template would take `given.items` for the answer of a rater called "items".
        return list(self.given.items())

    @property
    def disputed(self) -> bool:
        return len(set(self.given.values())) > 1

    @property
    def needs_settling(self) -> bool:
        """One rater's answer is no consensus where another has said that there can be none."""
        return self.disputed or (len(self.given) == 1 and bool(self.unable))

    @property
    def is_open(self) -> bool:
        if self.changed:
            return set(self.given.values()) != {self.settled}
        return self.needs_settling and self.settled is None

    def result(self, rule: str | None) -> str | None:
        if rule == "any":
            return "yes" if "yes" in self.given.values() else "no"
        return self.settled or (None if self.needs_settling else next(iter(self.given.values())))


def read_verdicts(study: Study, question: Question, answers: pd.DataFrame) -> list[Verdict]:
    """For each case with a counted answer, from each rater's first reading of it."""
    answers = answers[answers["question"] == question.name]
    passed = answers[
        (answers["status"] == "cannot_assess") & ~answers["rater_excluded"].astype(bool)
    ]
    unable = passed.groupby("left")["rater"].agg(set)
    rows = counted_only(answers).sort_values("reading")
    rows = rows.drop_duplicates(["rater", "left"]).sort_values("rater")
    given: dict[str, dict[str, str]] = {}
    for code, rater, value in zip(rows["left"], rows["rater"], rows["value"], strict=True):
        given.setdefault(code, {})[rater] = value
    with study.connected():
        cases = dict(Case.objects.values_list("code", "pk"))
        settlements = Consensus.objects.filter(question=question.name)
        settled = {row[0]: row[1:] for row in settlements.values_list("case", "value", "among")}
    verdicts = []
    for code in sorted(given, key=natural_key):
        value, among = settled.get(cases[code], (None, given[code]))
        others = tuple(sorted(unable.get(code, set()) - given[code].keys()))
        verdicts.append(
            Verdict(cases[code], code, given[code], value, among != given[code], others)
        )
    return verdicts


def consensus_table(study: Study, protocol: Protocol, answers: pd.DataFrame) -> pd.DataFrame:
    """By case, a column for each question with a rule. An unsettled disagreement is missing."""
    columns = {
        question.name: {
            verdict.code: verdict.result(question.resolve)
            for verdict in read_verdicts(study, question, answers)
        }
        for question in protocol.asked
        if question.resolve
    }
    return pd.DataFrame(columns, dtype=object)


def disagreements(study: Study, question: Question) -> list[Verdict]:
    """The cases that have no agreed answer, or had none when they were settled."""
    verdicts = read_verdicts(study, question, answer_table(study, [question.name]))
    if question.resolve == "consensus":
        return [each for each in verdicts if each.needs_settling or each.settled]
    return [each for each in verdicts if each.disputed]


def settle(study: Study, name: str, case: int, value: str) -> Verdict:
    """Settle a disagreement, or settle it anew. Returns it as it stood before."""
    question = study.protocol().question(name)
    if question.resolve != "consensus":
        raise InputError(f"{name} is not settled by consensus.")
    if value not in question.answers:
        raise InputError(f"That is not one of the possible answers to {name}.")
    verdict = next((each for each in disagreements(study, question) if each.case == case), None)
    if verdict is None:
        raise InputError("The raters do not disagree on that case, so there is nothing to settle.")
    with study.change():
        Consensus.objects.update_or_create(
            question=name, case_id=case, defaults={"value": value, "among": verdict.given}
        )
        before = f" (was {verdict.settled})" if verdict.settled else ""
        audit("settled", f"{name}, case {verdict.code}: {value}{before}")
    return verdict
