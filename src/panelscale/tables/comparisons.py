"""From the entries of one question to its record of comparisons."""

import re
from dataclasses import replace

import numpy as np

from panelscale.data import Comparisons, Flags, Floats
from panelscale.data.column import Column
from panelscale.data.spelling import fold, parse_number, spell_number
from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.entries import Entries
from panelscale.tables.headings import simplify
from panelscale.tables.identifiers import check_names, merge_spellings
from panelscale.tables.options import Options
from panelscale.tables.scales import find_missing
from panelscale.tables.table import name_rows

_TIES = {
    "tie",
    "tied",
    "draw",
    "equal",
    "same",
    "similar",
    "=",
    "even",
    "no difference",
    "no preference",
}
_SIDES = {
    **dict.fromkeys(["left", "l", "a", "1", "first"], 1.0),
    **dict.fromkeys(["right", "r", "b", "2", "second"], 0.0),
    **dict.fromkeys(_TIES, 0.5),
}
_THOUSANDS = re.compile(r"[0-9]{1,3}[.,][0-9]{3}")


def build_comparisons(question: str, entries: Entries, options: Options) -> Comparisons:
    entries.require("left")
    entries.require("right")
    cases, notes = _name_cases(entries)
    left, right = np.split(cases.codes, 2)
    count = _counts(entries)
    score, unanswered, said = _scores(entries, cases, options)
    _refuse_bad_rows(entries, (left == right) & (count > 0), np.isnan(score) & ~unanswered, said)
    if unanswered.any():
        notes.append(f"left out {name_rows(entries.rows[unanswered])}: no choice was made.")
    used = ~unanswered & (count > 0)
    if not used.any():
        raise InputError(f"{entries.title(question)} holds no comparisons.")
    if not used.all():  # their cases stay, as cases that were never compared
        entries, left, right, score = entries.select(used), left[used], right[used], score[used]
    raters, about_raters = _name_raters(entries)
    # A first column that always wins is a list of winners, whatever its heading.
    sided = "outcome" not in entries and bool((score == 0).any() and (score == 1).any())
    comparisons = Comparisons.build(
        question,
        Column(left, cases.texts),
        Column(right, cases.texts),
        score,
        count[used] if "count" in entries else 1.0,
        raters,
        _adaptive(entries) if "pairing" in entries else False,
        entries.seconds(),
        sided,
    )
    notes = [
        comparisons.describe() + (f"; the choice is {said}." if said else "."),
        *notes,
        *about_raters,
    ]
    return replace(comparisons, notes=tuple(f"{entries.title(question)}: {note}" for note in notes))


def _name_cases(entries: Entries) -> tuple[Column, list[str]]:
    """The left cases followed by the right ones."""
    cases = Column.stack([entries["left"], entries["right"]])
    check_names(entries.source, cases)

    def meetings_with_itself(names: Column) -> int:
        left, right = np.split(names.codes, 2)
        return int(((left == right) & ~entries["count"].among(["0"])).sum())

    return merge_spellings(cases, meetings_with_itself)


def _name_raters(entries: Entries) -> tuple[Column | None, list[str]]:
    if not any(entries["rater"].texts):
        return None, []
    entries.require("rater")
    return merge_spellings(entries["rater"])


def _counts(entries: Entries) -> Floats:
    if "count" not in entries:
        return np.broadcast_to(1.0, len(entries))
    texts = entries["count"]
    count = texts.map(
        lambda text: None if _THOUSANDS.fullmatch(text) else parse_number(text), np.float64
    )
    # Halves are ties that were shared out; other fractions are shares, and no counts.
    if (bad := ~((count >= 0) & (count <= limits.COUNT) & (count % 0.5 == 0))).any():
        entries.refuse(
            bad,
            lambda entry: f"'{texts[entry]}' is not a count",
            f"Give whole numbers from 0 to {limits.COUNT:,}, with no mark between the thousands.",
        )
    return count


def _side_score(text: str) -> float | None:
    """The score of "left", "B", "2", "Image A" or "tie"."""
    number = parse_number(text)
    word = fold(text) if number is None else spell_number(number)
    return _SIDES.get(word, _SIDES.get(simplify(text)) if text[:1].isalpha() else None)


def _case_scores(entries: Entries, cases: Column) -> Floats:
    """The scores if each choice is a case's name; NaN where it is neither case, and no tie."""
    choice = entries["choice"]
    left, right = np.split(cases.codes, 2)
    place = {name: place for place, name in enumerate(cases.texts)}
    strange = [text for text in choice.texts if text not in place]
    if strange:  # in another letter case, or made a decimal by pandas
        folded = {fold(name): code for name, code in place.items()}
        place |= {text: folded.get(fold(text).removesuffix(".0"), -1) for text in strange}
    chosen = choice.map(place.__getitem__, np.int64)
    tied = choice.among(text for text in strange if fold(text) in _TIES)
    return np.select([chosen == left, chosen == right, tied], [1.0, 0.0, 0.5], np.nan)


def _scores(entries: Entries, cases: Column, options: Options) -> tuple[Floats, Flags, str]:
    """The scores, the rows without an answer, and how the choices were understood."""
    if "choice" not in entries:
        return entries["outcome"].map(_SIDES.get, np.float64), np.zeros(len(entries), np.bool_), ""
    if "outcome" in entries:
        raise InputError(
            f"{entries.source} give one question as choices and as winners or counts. "
            "Put the tables in the same form."
        )
    choice = entries["choice"]
    absent = find_missing(set(choice.texts).difference(cases.texts), options.missing, None)
    unanswered = choice.among(absent)
    plain = set(choice.texts) <= {"left", "right", "tie", *absent}
    if plain and options.choice != "case" and {"left", "right"}.isdisjoint(cases.texts):
        return choice.map(_SIDES.get, np.float64), unanswered, "the side"
    by_case = _case_scores(entries, cases)
    few = len(choice.texts) < 100  # sides have few spellings
    by_side = choice.map(_side_score, np.float64) if few else np.full(len(entries), np.nan)
    faults = {"side": np.isnan(by_side) & ~unanswered, "case": np.isnan(by_case) & ~unanswered}
    reading = options.choice or min(faults, key=lambda way: (faults[way].sum(), way))
    differ = (by_side != by_case) & ~unanswered
    if differ.any() and not (options.choice or faults["side"].any() or faults["case"].any()):
        entry = int(differ.argmax())
        raise InputError(
            f"{entries.where(entry)}: is the choice '{choice[entry]}' the "
            f"{'left' if by_side[entry] else 'right'} side, or case {choice[entry]}? Every row "
            "can be read both ways. Give --choice side or --choice case."
        )
    if reading == "side":
        return by_side, unanswered, "the side"
    return by_case, unanswered, "the chosen case"


def _refuse_bad_rows(entries: Entries, itself: Flags, unknown: Flags, said: str) -> None:
    def fault(entry: int) -> str:
        left, right, choice = (entries[role][entry] for role in ("left", "right", "choice"))
        if itself[entry]:
            return f"case '{left}' is compared with itself"
        if said == "the side":
            return f"the choice '{choice}' is not left, right or tie"
        return f"the choice '{choice}' is neither '{left}' nor '{right}'"

    if (bad := itself | unknown).any():
        remedy = "Mend or delete these rows."
        if unknown.any():
            remedy += (
                " Write every choice as left, right or tie, or every choice as the chosen case. "
                "If a value stands for no answer, give it with --missing."
            )
        entries.refuse(bad, fault, remedy)


def _adaptive(entries: Entries) -> Flags:
    pairing = entries["pairing"].respell(fold)
    if (bad := ~pairing.among(["", "random", "adaptive"])).any():
        entries.refuse(
            bad,
            lambda entry: f"the pairing '{pairing[entry]}' is neither random nor adaptive",
            "Mend it, or leave the column out with --column ignore=pairing.",
        )
    return pairing.among(["adaptive"])
