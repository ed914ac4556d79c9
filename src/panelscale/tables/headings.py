"""What people call their columns."""

import re
from collections.abc import Iterable
from functools import lru_cache

from panelscale.data.spelling import fold
from panelscale.tables import limits

# For each role, its names from the surest to the least sure, as `simplify` leaves them.
_NAMES = {
    "case": (
        "case",
        "patient subject image item radiograph xray specimen slide sample essay script target "
        "stimulus scan photo picture film lesion knee hip task unit object document accession pt "
        "img mrn casus fall paciente",
        "id record study participant file filename no nr number",
        "sno serial lfd subj video eye tooth biopsy student billede sujet caso",
    ),
    "rater": (
        "rater",
        "reader observer judge grader reviewer annotator assessor examiner evaluator coder scorer "
        "marker worker doctor dr surgeon radiologist pathologist physician clinician expert "
        "ratedby gradedby bedømmer bewerter beurteiler observateur observador evaluador "
        "untersucher juge avaliador ophthalmologist endoscopist dermatologist dentist",
        "user respondent participant listener labeler labeller teacher",
    ),
    "grade": (
        "grade",
        "score rating grading value grad grado",
        "label answer response category class classification stage diagnosis assessment "
        "result mark judgement judgment",
    ),
    "reading": (
        "reading",
        "read repeat repetition replicate rep occasion round session attempt trial showing",
    ),
    "question": ("question", "criterion feature attribute"),
    "left": ("left", "first a 1"),
    "right": ("right", "second b 2"),
    "choice": (
        "choice",
        "chosen selected selection preferred preference picked pick winner",
        "result outcome decision answer response judgement judgment worse moresevere vote label",
    ),
    "winner": ("winner", "won win chosen selected preferred candidatechosen"),
    "loser": ("loser", "lost lose notchosen notselected rejected candidatenotchosen"),
    "left_wins": ("leftwins winsleft", "wins1 win1 winsa awins wins"),
    "right_wins": ("rightwins winsright", "wins2 win2 winsb bwins losses"),
    "ties": ("ties tie tied draws draw",),
    "count": ("count", "counts n frequency freq wins number votes weight"),
    "pairing": ("pairing",),
    "status": ("status",),
    "seconds": ("seconds",),
    "simulated": ("simulated",),
    "picture": ("picture", "image path imagepath filepath file filename imagefile photo"),
}
ROLES = {role: [names.split() for names in ranks] for role, ranks in _NAMES.items()}

_THING = "|".join([*ROLES["case"][0], *ROLES["case"][1], "player|option|condition|candidate|model"])
_PERSON = "|".join([*ROLES["rater"][0], *ROLES["rater"][1], "obs|resident|consultant|nurse|prof"])
_SIDE = re.compile(rf"(?:{_THING}|id)(left|right|[ab12])|(left|right|first|second)(?:{_THING})")
# A form's grid puts the case in brackets after the question.
_NAMES_A_CASE = re.compile(rf"(.*\[)?({_THING})[\W_]*[0-9]+[]*]*|[0-9]+\*+")
_NAMES_A_RATER = re.compile(rf"({_PERSON})([\W_].*|[0-9]+|[a-z])|r[\W_]?[0-9]+\**")

_SUMMARIES = """mean means average averages avg median mode modal total totals sum overall variance
    stdev stddev std deviation range iqr minimum maximum count consensus majority agree agreement
    kappa icc difference diff adjudicated adjudication gennemsnit mittelwert moyenne"""
SUMMARY_WORDS = frozenset(_SUMMARIES.split())
_BESIDE_SUMMARY = re.compile(
    rf"({_THING}|{_PERSON}|grade|score|rating|value|vote|row|column)s?"
    r"|of|per|by|across|all|the|panel|group|final|grand|standard|dev|percent|rounded"
)
_ABOUT_A_CASE = re.compile(
    r"(patient)?(age(years)?|sex|gender|side|laterality|bmi|weight|height|dob|birthdate|initials"
    r"|name|group|cohort|site|centre|center|hospital|year|experience|specialty|speciality|notes?"
    r"|comments?|remarks?|.*date|time(stamp|taken|spent|m?s)?|duration|url|truth|gold(standard)?|reference(standard)?"
    r"|groundtruth|final(grade)?|alder|køn|index|row(number)?"
    # What forms, REDCap and SPSS add to their exports.
    r"|yourname|email(address)?|(start|end|completion|lastmodified)time|.*complete|redcap.+|filter)"
)
_RESPONDENT = re.compile(r"(your)?name|email(address)?")
_UNNAMED = re.compile(r"|unnamed: ?[0-9]+(\.[0-9])?|\.\.\.[0-9]+")
_NUMBERS_ROWS = re.compile(r"index|level_0|row(names| ?number)?|#|x")
_ORDINALS = {
    word: number
    for number, words in enumerate(
        ["first 1st test initial original", "second 2nd retest repeat", "third 3rd", "fourth 4th"],
        1,
    )
    for word in words.split()
}
_OCCASION = "reading|read|round|session|repeat|rep|occasion|attempt|time|t"
_NUMBERED = re.compile(
    rf"(?:(.+?)[ _.(-]+)??"
    rf"(?:(?:{_OCCASION})[ _.]?([1-9])|({'|'.join(_ORDINALS)})(?: (?:{_OCCASION}))?)\)?",
    re.IGNORECASE | re.ASCII,
)


def _letters(heading: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", fold(heading[: limits.PHRASE]))


@lru_cache(maxsize=4096)
def simplify(heading: str) -> str:
    """The word "image" for "Image ID", "image_no" and "Images (1-8)"."""
    word = re.sub(r"(?<=..)(id|no|nr|num|number|name|code)$", "", _letters(heading))
    if side := _SIDE.fullmatch(word):
        return side[1] or side[2]
    return word[:-1] if re.fullmatch(rf"({_THING}|{_PERSON}|grade|score|rating)s", word) else word


def rank_as(role: str, heading: str) -> tuple[int, int] | None:
    """How sure a name for the role this heading is: lower is surer."""
    word = simplify(heading)
    for rank, names in enumerate(ROLES[role]):
        if word in names:
            return rank, names.index(word)
    return None


def role_in_corner(corner: str, roles: Iterable[str]) -> str | None:
    r"""Which of `roles` the rows have. In "Rater\Case", the rows come first."""
    first = re.split(r"[\\/]", corner)[0]
    return next((role for role in roles if rank_as(role, first)), None)


def is_role(heading: str) -> bool:
    """Whether this is a word that only a header would hold."""
    word = simplify(heading)
    return len(word) > 2 and any(word in names for ranks in ROLES.values() for names in ranks[:2])


def is_unnamed(heading: str) -> bool:
    """Whether this is no heading, or what R or pandas put where there was none."""
    return bool(_UNNAMED.fullmatch(fold(heading)))


def heads_row_numbers(heading: str) -> bool:
    return is_unnamed(heading) or bool(_NUMBERS_ROWS.fullmatch(fold(heading)))


def is_summary(name: str) -> bool:
    """As "Mean", "PanelMedian" and "Total (n)" are, and "Total knee 3" is not."""
    spaced = re.sub(r"\(.*\)|(?<=[a-z])(?=[A-Z])|(?<= of )[0-9]+", " ", name[: limits.PHRASE])
    words = set(re.findall(r"[^\W_]+", fold(spaced)))
    others = words - SUMMARY_WORDS
    return others < words and all(map(_BESIDE_SUMMARY.fullmatch, others))


def split_reading(heading: str) -> tuple[str, int] | None:
    """The name and reading of "A round 2" or "A (repeat)"; no name for plain "Reading 2"."""
    parts = _NUMBERED.fullmatch(heading) if len(heading) < limits.PHRASE else None
    if not parts:
        return None
    return parts[1] or "", int(parts[2]) if parts[2] else _ORDINALS[fold(parts[3])]


def describes_case(heading: str) -> bool:
    """Whether this heads a fact such as age or a comment, and so is no rater or question."""
    return heading == "#" or bool(_ABOUT_A_CASE.fullmatch(_letters(heading)))


def heads_respondents(heading: str) -> bool:
    return bool(_RESPONDENT.fullmatch(_letters(heading)))


def names_a_case(name: str) -> bool:
    """As "Case 12" and "4*" do."""
    return bool(_NAMES_A_CASE.fullmatch(fold(name)))


def names_a_rater(name: str) -> bool:
    """As "Observer B", "Dr Lund" and "R2" do."""
    return bool(_NAMES_A_RATER.fullmatch(fold(name)))
