"""Names that cross raters with questions, readings or conditions, as R1_KL and R2_JSN do."""

import re
from collections import Counter

import numpy as np

from panelscale.data.spelling import fold
from panelscale.tables import limits
from panelscale.tables.layout.evidence import Values, average, clearly_above
from panelscale.tables.layout.headings import is_reading, looks, mostly, words

Factor = list[str]  # one part of every name

_JOINTS = re.compile(
    r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=[^\W\d_])|(?<=[^\W\d_])(?=\d)"
)
_ANYWHERE = re.compile(r"(?<=.)(?=.)")
_AROUND = " _-–./:,;|([)]"


def find_factors(names: list[str], loosely: bool = False, anywhere: bool = False) -> list[Factor]:
    """The parts of the names, or just the names if they cross nothing.

    `loosely`, one part need not recur. `anywhere`, the parts may be run together in one word.
    """
    unique = list(dict.fromkeys(names))
    cuts = {name: _cuts(name, _ANYWHERE if anywhere else _JOINTS) for name in unique}
    starts = Counter(fold(start) for own in cuts.values() for start, _, _ in own)
    ends = Counter(fold(end) for own in cuts.values() for _, end, _ in own)
    ends[""] = sum(starts[fold(name)] > 1 for name in unique)  # those that others start with

    def merit(cut: tuple[str, str, int]) -> tuple:
        start, end = starts[fold(cut[0])], ends[fold(cut[1])]
        if len(unique) in (start, end) or (not cut[1] and start < 2):
            return -1, not cut[1]
        known = fold(cut[0]) in sure or fold(cut[1]) in sure
        named = looks("rater", cut[1]) and looks("condition", cut[0])  # as in "with AI_R1"
        return min(start, end, 2), known, named, cut[2], start * end, not cut[1].isdigit()

    # Names whose parts both recur show where to cut the others, as R3_KL beside R1_KL and R1_JSN.
    sure: set[str] = set()
    best = {name: max(own, key=merit) for name, own in cuts.items()}
    sure = {fold(part) for cut in best.values() if merit(cut)[0] > 1 for part in cut[:2] if part}
    best = {name: max(own, key=merit) for name, own in cuts.items()}
    first, second = [best[name][0] for name in names], [best[name][1] for name in names]
    counts = sorted(len(set(map(fold, part))) for part in (first, second))
    crossed = 2 * sum(merit(cut)[0] > 0 for cut in best.values()) > len(unique)
    if not (crossed and counts[0] > 1 and counts[0 if loosely else 1] < len(unique)):
        return [names]
    return [first, second] if anywhere else [*find_factors(first), *find_factors(second)]


def _cuts(name: str, joints: re.Pattern[str]) -> list[tuple[str, str, int]]:
    """Each way to cut a name in two, with the strength of what stands between the parts."""
    cuts = [(name, "", 2)]
    for joint in joints.finditer(name[: limits.PHRASE]):
        start, end = name[: joint.start()], name[joint.end() :].strip(_AROUND)
        if start and end:
            cuts.append((start, end, min(len(joint[0]), 2) + ("/" in joint[0] or "[" in joint[0])))
    return cuts


def without_common(names: list[str]) -> list[str]:
    """Without the start or the end that all have: KL and JSN, for KL_JH and JSN_JH."""
    cuts = [[cut[:2] for cut in _cuts(name, _JOINTS)[1:]] for name in names]
    for side in (0, 1):
        rests = [{cut[side]: cut[1 - side] for cut in own} for own in cuts]
        if names[1:] and (common := set.intersection(*map(set, rests))):
            return [rest[max(common, key=len)] for rest in rests]
    return names


def role_by_words(factor: Factor) -> str:
    """What a part of the names is, if its words say. "Serial" is 1, 2 or a, b."""
    levels = sorted(set(factor) - {""})
    shared = set.intersection(*(set(words(level)) for level in levels)) if levels[1:] else set()
    own = [" ".join(word for word in words(level) if word not in shared) for level in levels]
    tests = {
        "reading": all(map(is_reading, levels)) or all(map(is_reading, own)),
        "rater": mostly("rater", levels),
        "case": mostly("case", levels),
        "side": all(looks("side", level) for level in levels),
        "condition": mostly("condition", own) or mostly("condition", levels),
        "profession": all(looks("profession", level) for level in levels),
        "question": 2 * sum(looks("question", level) for level in own) >= len(own),
        "serial": all(re.fullmatch(r"[0-9]{1,3}|[A-Za-z]", level) for level in levels),
    }
    return next((role for role, shown in tests.items() if shown), "")


def assign_roles(factors: list[Factor], needed: str, values: Values | None) -> list[str] | None:
    """The role of each factor, of which one must be `needed`, if any is. None if that is in doubt.

    Columns that differ only in their rater agree, and those that differ in their question do not.
    """
    roles, sizes = [*map(role_by_words, factors)], [len(set(factor)) for factor in factors]
    if needed == "rater" and sorted(roles) == ["profession", "serial"]:  # Nurse 1, Surgeon 2
        return ["rater", "rater"]
    roles = [role.replace("profession", "rater") for role in roles]
    roles = [role if role == needed or role not in ("rater", "case") else "" for role in roles]
    kin, rows = [np.nan] * len(factors), len(values.codes) if values else 0
    if values:
        same = [np.equal.outer(own, own) for own in (np.unique_inverse(f)[1] for f in factors)]
        alone = np.sum(same, 0) == len(factors) - 1
        kin = [average(values.kinship[alone & ~own]) for own in same]

    def beats(one: int, other: int) -> bool:
        if needed == "case":
            return sizes[one] >= 2 * sizes[other]
        # One rater's two readings agree even better than two raters do.
        repeats = roles[one] == "serial" and sizes[one] < 4 and kin[other] > 0.3
        return not repeats and clearly_above(kin[one], np.nan_to_num(kin[other]), rows)

    if needed and needed not in roles:
        unknown = [n for n, role in enumerate(roles) if role in ("", "serial")]
        if not (best := [n for n in unknown if all(beats(n, m) for m in unknown if m != n)]):
            return None
        roles[best[0]] = needed
    for n in [n for n, role in enumerate(roles) if role == "serial" and needed == "rater"]:
        between = kin[roles.index("rater")]
        if kin[n] > max(between - 0.05, 0.4) and "reading" not in roles and sizes[n] < 4:
            roles[n] = "reading"
        elif not clearly_above(between, kin[n], rows):
            return None
    known = {"rater", "case", "reading", "condition"}
    return ["case" if role == "side" else role if role in known else "question" for role in roles]
