"""Reading `study.toml`, and saying what is wrong with it."""

import tomllib
from difflib import get_close_matches
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.files import make_private_folder, write_private
from panelscale.store.places import require_unsynchronised
from panelscale.store.protocol.schema import Condition, Grade, Protocol, Question

_TABLES: dict[object, type[BaseModel]] = {
    "question": Question,
    "scale": Grade,
    "conditions": Condition,
}
_ENTRIES = {"scale": "grade", "conditions": "condition"}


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
            place += f", {_ENTRIES.get(str(before), before)} {step + 1}"
    key = path[-1] if path and isinstance(path[-1], str) else None
    return f"{place}: {_describe_fault(error, key)}."


def _describe_fault(error: ErrorDetails, key: str | None) -> str:
    value: Any = error["input"]
    if error["type"] == "missing":
        return f"'{key}' is missing"
    if error["type"] == "extra_forbidden":
        table = _TABLES[error["loc"][-3]] if len(error["loc"]) > 2 else Protocol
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
