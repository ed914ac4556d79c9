"""Names of cases and raters, which stay text."""

import re
from collections import defaultdict
from collections.abc import Callable

from panelscale.data.column import Column
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some

_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]{2}")
_BROKEN = {"#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#N/A"}
_CODE = re.compile(r"(?=\w*[a-z])(?=\w+[A-Z])\w+")
_SWALLOWED_ROWS = re.compile(r"[\r\n][^,;\t\r\n]*[,;\t]")


def merge_spellings(
    names: Column, clashes: Callable[[Column], int] = lambda names: 0
) -> tuple[Column, list[str]]:
    """Take names that differ only in letter case or spacing as one, unless that makes `clashes`.

    If it does, as when `a` is compared with `A`, letter case matters in the whole column.
    Returns the names and a note of what was decided.
    """
    groups = _spellings(names)
    if not groups:
        return names, []
    counts = names.counts()
    usual = {
        name: max(group, key=lambda name: (counts[name], name))
        for group in groups
        for name in group
    }
    merged = names.respell(lambda name: usual.get(name, name))
    listed = list_some((" / ".join(map(repr, group)) for group in groups), 4)
    if clashes(merged) == clashes(names) and not _are_codes(names.texts):
        return merged, [f"took {listed} as spellings of the same name."]
    return names, [f"kept {listed} apart, since letter case tells names apart here."]


def _are_codes(names: list[str]) -> bool:
    """Whether these are random codes such as "xQ3bR", of which two may differ only in case."""
    return len(names) > 50 and 3 * sum(map(bool, map(_CODE.fullmatch, names))) > len(names)


def _spellings(names: Column) -> list[list[str]]:
    joined = names.joined
    if joined.isascii() and not any(space in joined for space in ("  ", "\t", "\n", ". ")):
        lower = joined.lower()
        if joined in (lower, joined.upper()) or len(set(lower[1:].split("\0"))) == len(names.texts):
            return []
    groups = defaultdict(list)
    for name in names.texts:
        groups[fold(name).replace(". ", " ")].append(name)  # as in "Dr. A"
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def check_names(source: str, names: Column) -> None:
    """Refuse names that were damaged on the way, and so no longer tell cases apart."""
    joined = names.joined
    if "#" in joined and (broken := _BROKEN.intersection(names.texts)):
        raise InputError(
            f"{source}: a name is the spreadsheet error {min(broken)}. Mend its formula."
        )
    if "E+" in joined and (rounded := list(filter(_ROUNDED.fullmatch, names.texts))):
        raise InputError(
            f"{source}: the name '{rounded[0]}' is a long number that a spreadsheet has rounded, "
            "so different names may have become one. Format the column as text and save again."
        )
    if ("\n" in joined or "\r" in joined) and (
        long := list(filter(_SWALLOWED_ROWS.search, names.texts))
    ):
        raise InputError(
            f"{source}: the name {long[0][:60]!r} runs over several rows. "
            "Remove the stray quotation mark before it."
        )
