"""From the entries of one question to its record of comparisons."""

from dataclasses import replace

import numpy as np

from panelscale.data import Comparisons, Flags, Floats
from panelscale.data.spelling import find_missing, fold, grade_key
from panelscale.data.wording import name_rows
from panelscale.errors import InputError
from panelscale.tables.cells.texts import Texts, among, distinct, each, stack
from panelscale.tables.doubts import offer
from panelscale.tables.layout.record import Question
from panelscale.tables.reading.entries import Entries
from panelscale.tables.reading.identifiers import check_names, merge_spellings
from panelscale.tables.reading.melting import read_counts

SCORES = {"left": 1.0, "right": 0.0, "tie": 0.5}
_PAIRINGS = {"": 0, "random": 0, "adaptive": 1}


def build_comparisons(name: str, entries: Entries, question: Question) -> Comparisons:
    entries.require("left", "right")
    cases, notes = name_cases(entries)
    left, right = cases[: len(entries)], cases[len(entries) :]
    # Halves are ties that were shared out; other fractions are shares, and no counts.
    count = read_counts(entries, step=0.5) if "count" in entries else np.ones(len(entries))
    score, unanswered = read_scores(entries, cases, question)
    score = np.where(among(entries["against"], ["yes"]), 1 - score, score)
    itself = (left.codes == right.codes) & (count > 0)
    unknown = np.isnan(score) & ~unanswered & ~itself
    if unknown.any() or (2 * itself.sum() > len(entries) and "outcome" not in entries):
        _refuse_rows(entries, itself, unknown, question)
    for rows, why in ((unanswered, "no choice was made"), (itself, "a case against itself")):
        if rows.any():
            notes.append(f"left out {name_rows(entries.rows[rows])}: {why}.")
    used = ~unanswered & ~itself & (count > 0)
    if not used.any():
        raise InputError(f"{entries.source} holds no comparisons.")
    entries, score, raters = entries.select(used), score[used], None
    if any(distinct(entries["rater"])):
        entries.require("rater")
        raters, said = merge_spellings(entries["rater"])
        notes += said
    fault = "is no pairing: that is random or adaptive"
    adaptive = entries.numbers("pairing", lambda text: _PAIRINGS.get(fold(text)), fault)
    # A first column that always wins is a list of winners, whatever its heading.
    sided = "outcome" not in entries and bool((score == 0).any() and (score == 1).any())
    judged = (left[used], right[used], score, count[used], raters, adaptive > 0)
    record = Comparisons.build(name, *judged, entries.seconds(), sided)
    meant = "the side" if question.answers == "sides" else "the chosen case"
    meant = meant.replace("chosen ", "") + " that lost" if "against" in entries else meant
    codes = [f"{text} is {side}" for text, side in question.spellings.items() if text.isdigit()]
    how = f"; the choice is {meant}" + f" ({', '.join(codes)})" * bool(codes)
    return replace(record, notes=(f"{record.describe()}{how * ('choice' in entries)}.", *notes))


def name_cases(entries: Entries) -> tuple[Texts, list[str]]:
    """The left cases followed by the right ones."""
    cases = stack([entries["left"], entries["right"]])
    check_names(entries.source, cases)

    def meetings_with_itself(names: Texts) -> int:
        return int((np.equal(*np.split(names.codes, 2)) & ~among(entries["count"], ["0"])).sum())

    return merge_spellings(cases, meetings_with_itself)


def read_scores(entries: Entries, cases: Texts, question: Question) -> tuple[Floats, Flags]:
    """The scores, which are NaN where a choice means nothing, and the rows without an answer."""
    if "outcome" in entries and "choice" in entries:
        raise InputError(
            f"{entries.source} give one question as choices and as winners or counts. "
            "Put the tables in the same form."
        )
    if "outcome" in entries:
        return each(entries["outcome"], SCORES.get, np.float64), np.zeros(len(entries), np.bool_)
    choice, meanings = entries["choice"], {grade_key(t): s for t, s in question.spellings.items()}
    strange = choice.categories.difference(cases.categories, sort=False).tolist()
    texts = distinct(choice) if question.answers == "sides" else strange
    sides = {text: SCORES.get(meanings.get(grade_key(text), fold(text))) for text in texts}
    absent = find_missing(strange, question.missing, question.spellings)
    unanswered = among(choice, absent)
    score = each(choice, sides.get, np.float64)
    if question.answers == "sides":
        return score, unanswered
    places = cases.categories.get_indexer(choice.categories)
    if strange:  # in another letter case, or made a decimal by pandas
        folded = {fold(name): place for place, name in enumerate(distinct(cases))}
        others = choice.categories[places < 0]
        places[places < 0] = [folded.get(fold(text).removesuffix(".0"), -1) for text in others]
    chosen, (left, right) = places[choice.codes], np.split(cases.codes, 2)
    score = np.select([chosen == left, chosen == right, score == 0.5], [1, 0, 0.5], np.nan)
    return score, unanswered


def _refuse_rows(entries: Entries, itself: Flags, unknown: Flags, question: Question) -> None:
    def fault(entry: int) -> str:
        left, right, choice = (entries[role][entry] for role in ("left", "right", "choice"))
        if itself[entry]:
            return f"case '{left}' is compared with itself"
        if question.answers == "sides":
            return f"the choice '{choice}' is not left, right or tie"
        return f"the choice '{choice}' is neither '{left}' nor '{right}'"

    odd = sorted(set(entries["choice"][unknown]))
    dropped = among(entries["choice"], odd).sum()
    few = 0 < len(odd) < 4 and dropped == unknown.sum() and 3 * dropped <= len(entries)
    remedy = "Mend or delete these rows. Write every choice as a side, or every choice as a case."
    rivals = [offer("no choice was made there", dropped, missing=odd)] if few else []
    entries.refuse(itself | unknown, fault, remedy, rivals)
