"""The sets of answers that a design sets against each other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from panelscale.agreement.copies import Copies, find_copies
from panelscale.data import Dataset, Flags, Grades, Indices, Measurements, Scale
from panelscale.data.names import natural_key
from panelscale.data.questions import find_questions
from panelscale.data.readings import is_copy, is_first_reading
from panelscale.data.tie_breakers import is_tie_break
from panelscale.errors import list_some

Record = Grades | Measurements

# A few cases that were shown again are a check on the raters, and not a round.
_LEAST_IN_A_ROUND = 10


@dataclass(frozen=True, eq=False)
class Answers:
    """Those of a record's answers that are marked in `keep`.

    `patient` and `rater` are for all its answers, in numbers that mean the same for other records.
    """

    record: Record
    keep: Flags
    patient: Indices
    rater: Indices

    @property
    def scale(self) -> Scale | None:
        return self.record.scale if isinstance(self.record, Grades) else None

    @property
    def anonymous(self) -> bool:
        """Whether only the number who gave each grade is known, and not who they were."""
        return isinstance(self.record, Grades) and self.record.anonymous

    @property
    def values(self) -> np.ndarray:
        """The places of the grades, or the measurements."""
        return self.record.grade if isinstance(self.record, Grades) else self.record.value

    @cached_property
    def first(self) -> Indices:
        """The places of each rater's earliest answer for each case."""
        kept = np.flatnonzero(self.keep)
        return kept[np.diff(is_first_reading(self.record).cumsum()[kept], prepend=0) > 0]

    @cached_property
    def cases(self) -> set[str]:
        return {self.record.cases[case] for case in np.unique(self.record.case[self.keep])}

    @cached_property
    def raters(self) -> set[str]:
        return {self.record.raters[rater] for rater in np.unique(self.record.rater[self.keep])}

    @property
    def clustered(self) -> bool:
        return len(np.unique(self.patient[self.keep])) < len(self.cases)

    def only(self, keep: Flags) -> Self:
        return replace(self, keep=self.keep & keep)

    def independent(self, copies: Copies) -> tuple[Self, list[str]]:
        """With each set of raters who count as one cut to its busiest; and a clause on each set.

        A set that is the whole panel stays: to agree more than other raters is what a group of
        experts is expected to do, and is the very thing to be tested.
        """
        sets = [own for names in copies if len(own := [n for n in names if n in self.raters]) > 1]
        if not sets or not isinstance(self.record, Grades):
            return self, []
        if len(sets[0]) == len(self.raters):
            doubt = "agree so closely that they may have conferred. Check that they read alone."
            return self, [f"{list_some(sets[0])} {doubt}"]
        said = [f"{list_some(own)} are not independent and count once." for own in sets]
        return self.only(~is_copy(self.record, sets)), said


def copies_by_question(
    records: Iterable[Record], given: Mapping[str, Copies] | None
) -> Mapping[str, Copies]:
    """Those that are given, or else those that are found."""
    if given is not None:
        return given
    return {r.question: find_copies(r) for r in set(records) if isinstance(r, Grades)}


class Roster:
    """Gives a patient or a rater the same number in every record."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], int] = {}

    def answers(self, record: Record) -> Answers:
        """Without those of a reader who was called in only where others disagreed."""
        known = record.patients
        whose = [("patient", known[c]) if c in known else ("case", c) for c in record.cases]
        patient, rater = (
            np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys], np.int64)
            for keys in (whose, [("rater", name) for name in record.raters])
        )
        keep = ~is_tie_break(record) if isinstance(record, Grades) else np.ones(len(record), bool)
        return Answers(record, keep, patient[record.case], rater[record.rater])


class Split(NamedTuple):
    """A question's answers, by condition, group, reading or question."""

    question: str
    by: str
    levels: Mapping[str, Answers]
    # The condition within which they are, if any.
    within: str = ""

    @property
    def designed(self) -> bool:
        """False for rounds that repeat too few of the cases to be what the study is about."""
        first, second, *_ = (len(answers.cases) for answers in self.levels.values())
        return self.by != "reading" or 2 * second >= first


def splits(dataset: Dataset, name: str, roster: Roster) -> Iterator[Split]:
    """All that the design sets against each other for one question."""
    conditions = {level: roster.answers(record) for level, record in dataset.asked[name].items()}
    groups = dataset.groups
    found = [Split(name, "condition", conditions)]
    for condition, answers in conditions.items():
        record = answers.record
        group = np.array([groups.get(rater, "") for rater in record.raters], object)
        own = sorted(set(group) - {""}, key=natural_key)
        members = {level: answers.only((group == level)[record.rater]) for level in own}
        found.append(Split(record.question, "group", members, condition))
    found += [Split(a.record.question, "reading", _rounds(a), c) for c, a in conditions.items()]
    for split in found:
        levels = {level: answers for level, answers in split.levels.items() if answers.keep.any()}
        if len(levels) > 1:
            yield split._replace(levels=levels)


def _rounds(answers: Answers) -> dict[str, Answers]:
    rounds = {}
    for reading in np.unique(answers.record.reading):
        own = answers.only(answers.record.reading == reading)
        if len(own.raters) > 1 and len(own.cases) >= min(_LEAST_IN_A_ROUND, len(answers.cases)):
            rounds[str(reading)] = own
    return rounds


def question_splits(dataset: Dataset, names: Sequence[str], roster: Roster) -> list[Split]:
    """Some questions against each other, in each condition that they share if there is one."""
    asked = [dataset.asked[name] for name in find_questions(dataset, names)]
    shared = [condition for condition in asked[0] if all(condition in own for own in asked)]
    sets = [[own[condition] for own in asked] for condition in shared]
    return [
        Split(
            " vs ".join(record.question for record in records),
            "question",
            {record.question: roster.answers(record) for record in records},
        )
        for records in sets or [[record for own in asked for record in own.values()]]
    ]
