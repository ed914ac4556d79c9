"""A layout as the text of layout.toml, and back."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from panelscale.errors import InputError, list_some
from panelscale.tables.cells.delimited import decode_text
from panelscale.tables.cells.files import read_bytes
from panelscale.tables.layout.record import LABELS, ROLES, Layout

_PREFACE = """\
# How the tables were read. To read them in another way, edit a copy of this file and give it
# with --layout. Rows count from 1, columns from A, and empty rows are passed over.
# A column can hold: case, rater, grade, question, reading, condition, patient, visit, truth,
# count, total, left, right, choice, winner, loser, "about case", "about rater" or nothing.
# A rater, question, case, reading or condition that is named beside it is true of all its cells.
"""


def format_layout(layout: Layout) -> str:
    lines = [_PREFACE]
    for kind, records in asdict(layout).items():
        for record in records:
            lines += [f"[[{kind}]]", *_pairs(record), ""]
    return "\n".join(lines)


def _pairs(record: Mapping[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        if key == "labels":
            yield from _pairs({role: value[role] for role in LABELS if role in value})
        elif key == "spellings" and value:
            yield f"{key} = {{ {', '.join(f'{_toml(k)} = {_toml(v)}' for k, v in value.items())} }}"
        elif value or key in ("heading", "header"):
            alone = key == "holds" and isinstance(value, tuple) and len(value) == 1
            yield f"{key} = {_toml(value[0] if alone else value)}"


def _toml(value: Any) -> str:
    if isinstance(value, tuple) and value and isinstance(value[0], dict):
        return "[\n" + "".join(f"    {{ {', '.join(_pairs(v))} }},\n" for v in value) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def load_layout(path: Path) -> Layout:
    from pydantic import TypeAdapter, ValidationError  # slow to load

    try:
        saved = _gather_labels(tomllib.loads(decode_text(read_bytes(path), str(path))))
        layout = TypeAdapter(Layout).validate_python(saved)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not a layout in TOML: {error}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        where = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        raise InputError(f"{path} is not a layout, at '{where}': {fault['msg']}.") from error
    for table in layout.tables:
        letters = [column.column for column in table.columns]
        if len({name for name in letters if re.fullmatch("[A-Z]+", name)}) < len(letters):
            raise InputError(f"{path}: name each column of {table.file} once, as A, B, C.")
        for column in table.columns:
            if not (column.holds and set(column.holds) <= set(ROLES[table.holds])):
                raise InputError(
                    f"{path}: column {column.column} of a table of {table.holds} cannot hold "
                    f"'{list_some(column.holds)}'. Give one of: {', '.join(ROLES[table.holds])}."
                )
    return layout


def _gather_labels(saved: Any, kind: str = "") -> Any:
    if isinstance(saved, list):
        return [_gather_labels(item, kind) for item in saved]
    if not isinstance(saved, dict) or kind == "spellings":
        return saved
    if kind in ("tables", "columns"):
        saved["labels"] = {role: saved.pop(role) for role in LABELS if role in saved}
    if kind == "columns" and isinstance(saved.get("holds"), str):
        saved["holds"] = [saved["holds"]]
    return {key: _gather_labels(value, key) for key, value in saved.items()}
