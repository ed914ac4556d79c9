"""The protocol: what `study.toml` may say, and what is wrong with it."""

import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.files import make_private_folder, write_private
from panelscale.store.places import require_unsynchronised

LOOPBACK = ("127.0.0.1", "localhost", "::1")
# A question's consensus is exported beside these, as a column named after the question.
CASE_COLUMNS = ("case", "side", "status")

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

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"grade": value}

    @field_validator("grade", mode="before")
    @classmethod
    def _from_number(cls, value: object) -> object:
        return str(value) if type(value) in (int, float) else value


class Question(_Table):
    name: Name
    kind: Literal["pair", "grade", "yesno"]
    prompt: Text
    group: Name | None = None
    lock_seconds: Annotated[float, Field(ge=0, le=600)] = 0
    warm_up: Count = 0
    repeats: Count = 0
    per_case: Annotated[int, Field(ge=1, le=1000)] = 3
    pairing: Literal["random", "adaptive"] = "random"
    stop_at_reliability: Annotated[float, Field(gt=0, lt=1)] | None = None
    scale: Annotated[list[Grade], Field(max_length=21)] = []
    resolve: Literal["consensus", "any"] | None = None

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        foreign = {
            "pair": {"scale", "resolve"},
            "grade": {"per_case", "pairing"},
            "yesno": {"per_case", "pairing", "scale"},
        }[self.kind]
        if misplaced := sorted(foreign & self.model_fields_set):
            raise ValueError(
                f"'{misplaced[0]}' has no meaning for kind = \"{self.kind}\"; remove it"
            )
        if self.stop_at_reliability and self.pairing != "adaptive":
            raise ValueError("'stop_at_reliability' needs 'pairing' to be adaptive")
        if self.kind == "grade" and len(self.scale) < 2:
            raise ValueError("'scale' must list at least two grades, lowest first")
        if self.kind == "grade" and self.resolve == "any":
            raise ValueError('\'resolve\' can be "any" only for kind = "yesno"; use "consensus"')
        if self.name.casefold() in CASE_COLUMNS:
            raise ValueError(f"the 'name' {self.name} is a column of the exports; choose another")
        _refuse_doubles(self.answers, "'scale' lists the grade")
        return self

    @property
    def answers(self) -> tuple[str, ...]:
        """What a rater may answer; for grades, lowest first."""
        fixed = {"pair": ("left", "right"), "yesno": ("no", "yes")}
        return fixed.get(self.kind) or tuple(grade.grade for grade in self.scale)

    @property
    def examples(self) -> list[str]:
        return [grade.example for grade in self.scale if grade.example]


class Protocol(_Table):
    title: Text
    instructions: Text | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    mirror_left: bool = False
    public_url: Text = "http://127.0.0.1:8000"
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
        return self

    def mirrors(self, side: str) -> bool:
        return self.mirror_left and side == "left"

    @property
    def groups(self) -> list[str]:
        return sorted({question.group for question in self.questions if question.group})

    def question(self, name: str) -> Question:
        return next(each for each in self.questions if each.name == name)

    def questions_for(self, group: str) -> list[Question]:
        return [
            each
            for each in self.questions
            if each.group is None or each.group.casefold() == group.casefold()
        ]


def _refuse_doubles(names: Iterable[str], what: str) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f'{what} "{name}" twice')
        seen.add(name.casefold())


@lru_cache(maxsize=32)
def parse_protocol(text: str, source: str = layout.PROTOCOL) -> Protocol:
    try:
        return Protocol.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}{_quote_line(text, error)}") from None
    except ValidationError as error:
        raise InputError("\n".join(_explain(each, source) for each in error.errors())) from None


def _quote_line(text: str, error: tomllib.TOMLDecodeError) -> str:
    number = str(error).rpartition("at line ")[2].partition(",")[0]
    line = f"\n    {text.splitlines()[int(number) - 1]}" if number.isdigit() else ""
    return f'.{line}\nWrite each line as key = value, with text in straight "quotes".'


def _explain(error: ErrorDetails, source: str) -> str:
    path = error["loc"]
    place = source
    for before, step in zip((None, *path), path, strict=False):
        if isinstance(step, int):
            place += f", {'grade' if before == 'scale' else before} {step + 1}"
    key = path[-1] if path and isinstance(path[-1], str) else None
    return f"{place}: {_describe_fault(error, key)}."


def _describe_fault(error: ErrorDetails, key: str | None) -> str:
    value: Any = error["input"]
    if error["type"] == "missing":
        return f"'{key}' is missing"
    if error["type"] == "extra_forbidden":
        table: type[_Table] = {1: Protocol, 3: Question, 5: Grade}[len(error["loc"])]  # type: ignore[assignment]
        if table is Question and key in Protocol.model_fields:
            return f"'{key}' belongs above the first [[question]]"
        known = [field.alias or name for name, field in table.model_fields.items()]
        close = get_close_matches(str(key), known, n=1)
        remedy = f"use '{close[0]}'" if close else f"the keys are {', '.join(known)}"
        return f"there is no key '{key}'; {remedy}"
    if key == "question":
        return "begin each question with [[question]], in double brackets"
    if error["type"] in ("too_long", "string_too_long"):
        unit = "characters" if isinstance(value, str) else "entries"
        return f"'{key}' can have {error['ctx']['max_length']:,} {unit} at most"
    if error["type"] == "string_pattern_mismatch":
        return f"'{key}' cannot hold a tab or a line break"
    fault = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"'{key}' is {value!r}: {fault}" if key else fault


def read_protocol_text(folder: Path) -> str:
    from panelscale.tables import decode_text  # slow to load, and `study init` needs none of it

    path = folder / layout.PROTOCOL
    if not path.is_file():
        raise InputError(
            f"{folder} is not a study: it holds no {layout.PROTOCOL}. "
            f"Start one with: panelscale study init {folder}"
        )
    return decode_text(path.read_bytes(), str(path)).replace("\r\n", "\n")


def start_study(folder: Path, template: str) -> Path:
    """Write a new study's protocol from one of the templates."""
    path = folder / layout.PROTOCOL
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or choose another folder.")
    require_unsynchronised(folder)
    make_private_folder(folder)
    write_private(path, template_text(template).encode())
    return path


def template_text(template: str) -> str:
    return (files(__package__) / "templates" / f"{template}.toml").read_text(encoding="utf-8")
