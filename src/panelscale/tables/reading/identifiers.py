"""Names of cases and raters, which stay text."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some
from panelscale.tables.cells.texts import Texts, distinct, groups, respell, tally

_CODE = re.compile(r"(?=\w*[a-z])(?=\w+[A-Z])\w+")
bare_form = partial(re.compile(r"(?i)(?<![0-9.])0+(?=[0-9])|\.(png|jpe?g|tiff?|dcm)$").sub, "")
_MOST_FORMS = 50_000
# A sign of each kind of damage that is quick to look for, the damage, and what to say of it.
_DAMAGE = [
    ("#", r"#(REF!|VALUE!|NAME\?|DIV/0!|N/A)", "is a spreadsheet's error. Mend its formula."),
    (
        "E+",
        r"[0-9][.,][0-9]+E\+[0-9]{2}",
        "is a long number that a spreadsheet has rounded, so different names may have become one. "
        "Format the column as text and save again.",
    ),
    (
        "\n",
        r"(?s)[^\n]*[,;\t]\S[^\n]*\n.*",
        "runs over several rows. Remove the stray quotation mark before it.",
    ),
]


def merge_spellings(
    names: Texts, clashes: Callable[[Texts], int] = lambda names: 0
) -> tuple[Texts, list[str]]:
    """Take names that differ only in letter case or spacing as one, unless that makes `clashes`.

    If it does, as when `a` is compared with `A`, letter case matters in the whole column.
    Returns the names and a note of what was decided.
    """
    texts = distinct(names)
    if "".join(texts).encode(errors="replace").isdigit():
        return names, []
    keys = fold("\0".join(texts)).replace(". ", " ").split("\0")  # as in "Dr. A"
    if len(set(keys)) >= len(texts):
        return names, []
    alike, counts = defaultdict(list), tally(names)
    for key, name in zip(keys, texts, strict=False):
        alike[key].append(name)
    groups = sorted(sorted(group) for group in alike.values() if len(group) > 1)
    usual = {name: max(g, key=lambda name: (counts[name], name)) for g in groups for name in g}
    merged = respell(names, lambda name: usual.get(name, name))
    listed = list_some((" / ".join(map(repr, group)) for group in groups), 4)
    # Of random codes such as "xQ3bR", two may differ only in letter case.
    random = len(texts) > 50 and 3 * sum(map(bool, map(_CODE.fullmatch, texts))) > len(texts)
    if clashes(merged) == clashes(names) and not random:
        return merged, [f"took {listed} as spellings of the same name."]
    return names, [f"kept {listed} apart, since letter case tells names apart here."]


def merge_forms(names: Texts, sources: Texts, *who: Texts) -> tuple[Texts, list[str]]:
    """Take 007, 7 and 7.png as one name, unless one table or one reader has two of them."""
    if len(sources.categories) < 2 or len(names.categories) > _MOST_FORMS:
        return names, []
    longest = {bare_form(name): name for name in sorted(distinct(names), key=len)}
    merged = respell(names, lambda name: longest[bare_form(name)])
    changed = sorted(set(distinct(names)).difference(distinct(merged)))
    clash = (groups(merged, *key).max() < groups(names, *key).max() for key in ([sources], who))
    if not changed or any(clash):
        return names, []
    example = f"'{changed[0]}' and '{longest[bare_form(changed[0])]}'"
    return merged, [f"took names such as {example}, from different tables, as the same case."]


def check_names(source: str, names: Texts) -> None:
    """Refuse names that were damaged on the way, and so no longer tell cases apart."""
    joined = "\0".join(texts := distinct(names))
    for sign, damage, said in _DAMAGE:
        if sign in joined and (name := next(filter(re.compile(damage).fullmatch, texts), None)):
            raise InputError(f"{source}: the name {name[:60]!r} {said}")
