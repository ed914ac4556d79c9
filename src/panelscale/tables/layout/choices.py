"""Whether the choices in a table of comparisons are sides or cases, and which side each is."""

import numpy as np

from panelscale.data.spelling import find_missing, fold, grade_key, parse_number
from panelscale.errors import list_some
from panelscale.tables.cells.texts import distinct
from panelscale.tables.doubts import Doubt, offer
from panelscale.tables.layout.headings import ENDS, simplify, words
from panelscale.tables.layout.record import Question, Table
from panelscale.tables.options import Options
from panelscale.tables.reading.comparisons import name_cases, read_scores
from panelscale.tables.reading.entries import Entries

_TIES = "tie|tied|draw|equal|same|similar|=|even|no difference|no preference"
_SIDES = ENDS | dict.fromkeys(_TIES.split("|"), "tie")


def propose_choices(name: str, entries: Entries, table: Table, options: Options) -> Question:
    if "choice" not in entries:
        return Question(name, "sides", missing=options.missing)
    if "=" in options.choice:
        codes = (code.strip().partition("=") for code in options.choice.split(","))
        return Question(name, "sides", (), {code: side for side, _, code in codes}, options.missing)
    texts = distinct(entries["choice"])
    ties = {text: "tie" for text in texts if _SIDES.get(text.lower()) == "tie" != text}
    texts = sorted(set(texts) - find_missing(texts, options.missing)) if len(texts) < 100 else []
    sides = {text: side for text, side in _sides(texts, table).items() if side and text != side}
    ways = {
        "side": Question(name, "sides", (), sides, options.missing),
        "case": Question(name, "chosen cases", (), ties, options.missing),
    }
    plain = texts and {*texts} <= {"left", "right", "tie"} and "left" not in entries["left"]
    if options.choice or plain:
        return ways[options.choice or "side"]
    cases = name_cases(entries)[0]
    (by_side, blank), (by_case, _) = (read_scores(entries, cases, way) for way in ways.values())
    faults = [int((np.isnan(score) & ~blank).sum()) for score in (by_side, by_case)]
    if not any(faults) and (differ := (by_side != by_case) & ~blank).any():
        choice = entries["choice"][entry := int(differ.argmax())]
        raise Doubt(
            f"{entries.where(entry)}: is the choice '{choice}' a side, or case {choice}? Every row "
            "can be read both ways.",
            offer("it is the side", choice="side"),
            offer("it is the chosen case", choice="case"),
        )
    numbers = all(parse_number(text) is not None for text in texts)
    foreign = 5 * faults[1] > len(entries) if numbers else faults[1] == (~blank).sum()
    foreign &= numbers or len(texts) == 2 or faults[0] == faults[1]  # of F and J, J seems a side
    if all(faults) and 1 < len(texts) <= 3 and foreign:
        raise _ask_for_codes(entries, sorted(texts, key=lambda text: parse_number(text) or 0))
    return ways["side" if faults[0] < faults[1] else "case"]


def _sides(texts: list[str], table: Table) -> dict[str, str | None]:
    """The sides of "L", "2" and "Image A"; and of 1 and 0, under a heading such as "A chosen"."""
    known = _SIDES | {fold(c.heading): s for s in ("left", "right") for c in table.holding(s)}
    said = {ENDS[w] for c in table.holding("choice") for w in words(c.heading) if w in ENDS}
    if len(said) == 1 and {*map(grade_key, texts)} <= {"0", "1", "0.5", "yes", "no", "tie"}:
        (yes,), (no,) = said, {"left", "right"} - said
        known |= {"1": yes, "yes": yes, "0": no, "no": no, "0.5": "tie"}
    words_for = {text: simplify(text) for text in texts if text[:1].isalpha()}
    return {t: known.get(grade_key(t)) or known.get(words_for.get(t, "")) for t in texts}


def _ask_for_codes(entries: Entries, codes: list[str]) -> Doubt:
    """A third code is a tie: the middle one, or the one that is not 1 or 2."""
    odd = {*codes} - {"1", "2"} if {"1", "2"} < {*codes} or codes[0].isalpha() else ()
    rivals = []
    for tie in {codes[1], *odd} if codes[2:] else [""]:
        for step in (1, -1):
            left, right = [code for code in codes if code != tie][::step]
            option = f"left={left},right={right}" + f",tie={tie}" * bool(tie)
            rivals.append(offer(f"{left} is left and {right} is right", choice=option))
    rivals.sort(key=lambda rival: rival.meaning)
    return Doubt(f"{entries.source}: the choices are {list_some(codes)}. Which is left?", *rivals)
