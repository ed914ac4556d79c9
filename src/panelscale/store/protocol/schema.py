"""The protocol: what `study.toml` may say."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from panelscale.data.spelling import fold

LOOPBACK = ("127.0.0.1", "localhost", "::1")
# A question's consensus is exported beside these, as a column named after the question.
CASE_COLUMNS = ("case", "side", "status")
MOST_GRADES, MOST_CATEGORIES, MOST_ON_A_SCREEN = 21, 500, 20
# The units in which each way of measuring can give its answer; the first unless another is named.
UNITS = {"angle": ("°",), "lines": ("°",), "length": ("mm", "cm")}
_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,12})?")
# The keys that only some kinds of question have.
_KEYS = {
    "pair": {"per_case", "pairing"},
    "grade": {"scale", "resolve", "same_screen"},
    "yesno": {"resolve", "same_screen"},
    "category": {"scale", "resolve", "same_screen"},
    "number": {"unit", "range", "measure", "same_screen"},
}

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^\P{Cc}*$")
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=5000)]
Count = Annotated[int, Field(ge=0, le=10_000)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Grade(_Table):
    grade: Name
    description: Text | None = None
    example: Text | None = None
    group: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"grade": value}

    @field_validator("grade", mode="before")
    @classmethod
    def _from_number(cls, value: object) -> object:
        return str(value) if type(value) in (int, float) else value


class Condition(_Table):
    name: Name
    instructions: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"name": value}


class Question(_Table):
    name: Name
    kind: Literal["pair", "grade", "yesno", "category", "number"]
    prompt: Text
    group: Name | None = None
    conditions: list[Name] = []
    same_screen: bool = False
    lock_seconds: Annotated[float, Field(ge=0, le=600)] = 0
    warm_up: Count = 0
    repeats: Count = 0
    per_case: Annotated[int, Field(ge=1, le=1000)] = 3
    pairing: Literal["random", "adaptive"] = "random"
    stop_at_reliability: Annotated[float, Field(gt=0, lt=1)] | None = None
    scale: Annotated[list[Grade], Field(max_length=MOST_CATEGORIES)] = []
    resolve: Literal["consensus", "any"] | None = None
    unit: Name | None = None
    range: list[Annotated[float, Field(allow_inf_nan=False)]] | None = None
    measure: Literal["angle", "lines", "length"] | None = None

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        foreign = set().union(*_KEYS.values()) - _KEYS[self.kind]
        if misplaced := sorted(foreign & self.model_fields_set):
            raise ValueError(
                f"'{misplaced[0]}' has no meaning for kind = \"{self.kind}\"; remove it"
            )
        if self.stop_at_reliability and self.pairing != "adaptive":
            raise ValueError("'stop_at_reliability' needs 'pairing' to be adaptive")
        if self.kind != "yesno" and self.resolve == "any":
            raise ValueError('\'resolve\' can be "any" only for kind = "yesno"; use "consensus"')
        if self.name.casefold() in CASE_COLUMNS:
            raise ValueError(f"the 'name' {self.name} is a column of the exports; choose another")
        return self

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.kind == "grade" and len(self.scale) < 2:
            raise ValueError("'scale' must list at least two grades, lowest first")
        if self.kind == "grade" and len(self.scale) > MOST_GRADES:
            raise ValueError(f"'scale' can have {MOST_GRADES} entries at most")
        if self.kind == "category" and len(self.scale) < 2:
            raise ValueError("'scale' must list at least two categories")
        if self.kind == "grade" and any(each.group for each in self.scale):
            raise ValueError('only the codes of kind = "category" can be put in groups')
        _refuse_doubles(self.answers, "'scale' lists the grade")
        if self.range is not None and not (len(self.range) == 2 and self.range[0] < self.range[1]):
            raise ValueError("'range' must be the lowest and then the highest answer, as [0, 90]")
        if self.measure and self.symbol not in UNITS[self.measure]:
            raise ValueError(f"'unit' must be {' or '.join(UNITS[self.measure])} for this measure")
        return self

    @property
    def symbol(self) -> str:
        """The unit, as it is written after a number."""
        if self.unit and fold(self.unit) in ("deg", "degree", "degrees"):
            return "°"
        return self.unit or (UNITS[self.measure][0] if self.measure else "")

    @property
    def answers(self) -> tuple[str, ...]:
        """What a rater may choose; for grades, lowest first."""
        fixed = {"pair": ("left", "right"), "yesno": ("no", "yes")}
        return fixed.get(self.kind) or tuple(grade.grade for grade in self.scale)

    def allows(self, value: str) -> bool:
        if self.kind != "number":
            return value in self.answers
        is_number = bool(_NUMBER.fullmatch(value))
        return is_number and (not self.range or self.range[0] <= float(value) <= self.range[1])

    @property
    def examples(self) -> list[str]:
        return [grade.example for grade in self.scale if grade.example]


class Asked(Question):
    """A question under one condition, whose `name` is "NAME (CONDITION)"; or under none.

    Schedules, answers and results all go by this name. `number` is the question's place in the
    protocol, and `screen` is that of the first question on its screen.
    """

    plain_name: str
    condition: str
    number: int
    screen: int


class Protocol(_Table):
    title: Text
    instructions: Text | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    mirror_left: bool = False
    public_url: Text = "http://127.0.0.1:8000"
    conditions: Annotated[list[Condition], Field(max_length=8)] = []
    order: Literal["fixed", "counterbalanced"] = "fixed"
    second_round: bool = False
    wait_days: Annotated[float, Field(ge=0, le=1000)] = 0
    questions: Annotated[list[Question], Field(alias="question")] = []

    @field_validator("public_url")
    @classmethod
    def _is_safe(cls, address: str) -> str:
        url = urlsplit(address)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError('must be an address such as "https://study.example.org"')
        if url.query or url.fragment or url.username:
            raise ValueError("must be an address with no ?, # or @ in it")
        if url.scheme == "http" and url.hostname not in LOOPBACK:
            raise ValueError("must begin with https://, or links and pictures travel unprotected")
        return address.rstrip("/")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        _refuse_doubles((each.name for each in self.questions), "the questions have the 'name'")
        _refuse_doubles(names := self.condition_names, "'conditions' lists")
        if any(";" in name for name in names):
            raise ValueError("the names of 'conditions' cannot hold a semicolon")
        for question in self.questions:
            if unknown := [name for name in question.conditions if name not in names]:
                raise ValueError(
                    f'{question.name} is asked under "{unknown[0]}", which is not one of the '
                    "study's 'conditions'"
                )
        _refuse_doubles((each.name for each in self.asked), "the results would have the name")
        return self

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        if len(self.conditions) == 1:
            raise ValueError("'conditions' must list at least two, or none")
        if self.wait_days and not self.has_rounds:
            raise ValueError("'wait_days' needs 'conditions' or a 'second_round' to wait between")
        if self.second_round and any(each.pairing == "adaptive" for each in self.questions):
            raise ValueError("adaptive pairs cannot have a 'second_round'")
        for before, question in zip([None, *self.questions], self.questions, strict=False):
            if question.same_screen and (
                not before or before.kind == "pair" or before.group != question.group
            ):
                raise ValueError(
                    f"{question.name} has 'same_screen', so it must follow a question about one "
                    "case that is for the same raters"
                )
        if any(len(self.screen_of(each)) > MOST_ON_A_SCREEN for each in self.asked):
            raise ValueError(f"a screen can hold {MOST_ON_A_SCREEN} questions at most")
        return self

    @property
    def condition_names(self) -> list[str]:
        return [each.name for each in self.conditions]

    @property
    def has_rounds(self) -> bool:
        return bool(self.conditions) or self.second_round

    @cached_property
    def asked(self) -> list[Asked]:
        asked, screen = [], 0
        for number, question in enumerate(self.questions):
            screen = screen if question.same_screen else number
            for condition in self.condition_names or [""]:
                if condition in (question.conditions or [condition]):
                    name = f"{question.name} ({condition})" if condition else question.name
                    keys: dict[str, Any] = dict(question) | {
                        "name": name,
                        "plain_name": question.name,
                    }
                    keys |= {"condition": condition, "number": number, "screen": screen}
                    asked.append(Asked.model_construct(**keys))
        return asked

    def screen_of(self, question: Asked) -> list[Asked]:
        """The questions that are answered with it. The first of them sets the schedule."""
        place = question.screen, question.condition
        return [each for each in self.asked if (each.screen, each.condition) == place]

    def mirrors(self, side: str) -> bool:
        return self.mirror_left and side == "left"

    @property
    def groups(self) -> list[str]:
        return sorted({question.group for question in self.questions if question.group})

    def question(self, name: str) -> Asked:
        return next(each for each in self.asked if each.name == name)

    def questions_for(self, group: str) -> list[Asked]:
        return [
            each
            for each in self.asked
            if each.group is None or each.group.casefold() == group.casefold()
        ]


def _refuse_doubles(names: Iterable[str], what: str) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f'{what} "{name}" twice')
        seen.add(name.casefold())
