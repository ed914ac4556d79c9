"""Codes such as 31A2, whose beginnings, 31A and 31, are coarser categories."""

import re
from itertools import dropwhile, takewhile

from panelscale.data.scale import Scale
from panelscale.data.spelling import fold, parse_number

# A Roman numeral is one part, as in IIIb, where a letter or nothing follows it.
_PART = re.compile(r"[0-9]+|(?<![^\W\d])[IVX]+(?=[a-hA-H]?(?![^\W\d]))|[^\W\d_]+")
_RANGE = re.compile(r"[0-9] ?(-|–|to) ?[0-9]")
_NUMBERED = re.compile(r"[0-9]|(?<![^\W\d])[IVX]+[a-hA-H]?(?![^\W\d])")


def coarser_levels(scale: Scale) -> list[tuple[str, ...]]:
    """From the finest up: each label's code at that level. Empty unless the labels are codes.

    A label that is no code, such as "normal", stays as it is.
    """
    labels = scale.labels
    if scale.ordered and all(parse_number(label) is not None for label in labels):
        return []
    ends = [_ends(label) for label in labels]
    levels = [labels]
    for depth in range(max(map(len, ends), default=1) - 1, 0, -1):
        cut = [label[: own[:depth][-1]] for label, own in zip(labels, ends, strict=True)]
        usual = {_key(code): code for code in reversed(cut)}
        if 1 < len(usual) < len(set(levels[-1])):
            levels.append(tuple(usual[_key(code)] for code in cut))
    return levels[1:]


def is_numbered(label: str) -> bool:
    return bool(_NUMBERED.search(label))


def _ends(label: str) -> list[int]:
    """Where the label may be cut. A word before the code is its title; one after, a description."""
    parts = [*_PART.finditer(label)] if is_numbered(label) and not _RANGE.search(label) else []
    code = takewhile(_is_short, dropwhile(lambda part: not _is_short(part), parts))
    return [*[part.end() for part in code][:-1], len(label)]


def _is_short(part: re.Match[str]) -> bool:
    return len(part[0]) <= 3 or is_numbered(part[0])


def _key(code: str) -> tuple[str, ...]:
    return tuple(fold(part) for part in _PART.findall(code)) or (code,)


def name_level(codes: tuple[str, ...]) -> str:
    """As in "31A, 31B, 32A, …"."""
    distinct = [*dict.fromkeys(codes)]
    return ", ".join(distinct if len(distinct) <= 4 else [*distinct[:3], "…"])
