"""What people call their columns, raters, sessions and conditions."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from panelscale.data.spelling import fold
from panelscale.tables import limits

# How sure a heading is: the role's own name, a synonym, or a word like "ID".
EXACT, SYNONYM, VAGUE, UNKNOWN = range(4)
_LEFT = "left l a 1 i first home links venstre gauche"
_RIGHT = "right r b 2 j second away rechts højre droite"
ENDS = dict.fromkeys(_LEFT.split(), "left") | dict.fromkeys(_RIGHT.split(), "right")

# For each role, its synonyms and then its vaguer names, as `simplify` leaves them.
_NAMES: dict[str, tuple[str, ...]] = {
    "case": (
        "patient subject image item radiograph xray specimen slide sample essay script target "
        "stimulus scan photo picture film lesion knee hip task unit object document "
        "accession img vignette recording pt mrn casus fall paciente",
        "id record study participant file filename no nr number sno serial lfd subj video clip eye "
        "tooth biopsy student billede bild sujet caso cas hit exam series",
    ),
    "rater": (
        "reader observer judge grader reviewer annotator assessor examiner evaluator coder scorer "
        "marker worker doctor dr surgeon radiologist pathologist physician clinician expert "
        "ratedby gradedby readby bedømmer bewerter beurteiler observateur observador evaluador "
        "untersucher juge avaliador ophthalmologist endoscopist dermatologist dentist lecteur",
        "user respondent participant listener labeler labeller teacher operator completedby",
    ),
    "grade": (
        "score rating grading value grad grado measurement",
        "label answer response category class classification stage diagnosis assessment result "
        "mark judgement judgment choice",
    ),
    "reading": (
        "read repeat repetition replicate rep occasion round session attempt trial showing sitting "
        "redcaprepeatinstance",
    ),
    "question": ("criterion feature attribute", "parameter measure finding item domain"),
    "condition": ("modality", "treatment method technique sequence protocol phase"),
    "visit": ("timepoint followup", "month week wave year redcapevent"),
    "patient": ("subject pt participant paciente subj person mrn",),
    "truth": ("groundtruth gold reference gt answerkey",),
    "left": ("first a 1",),
    "right": ("second b 2",),
    "choice": (
        "chosen selected selection preferred preference picked pick winner",
        "result outcome decision answer response judgement judgment worse moresevere vote label",
    ),
    "winner": ("won win chosen selected preferred candidatechosen",),
    "loser": ("lost lose notchosen notselected rejected candidatenotchosen",),
    "left_wins": ("winsleft wins1 win1 winsa awins wins",),
    "right_wins": ("winsright wins2 win2 winsb bwins losses",),
    "ties": ("tie tied draws draw",),
    "count": (
        "counts frequency freq effectif frecuencia häufigkeit",
        "n wins number votes weight antal anzahl",
    ),
    "picture": ("image path imagepath filepath file filename imagefile photo",),
}
_NAMES |= dict.fromkeys(["left_score", "right_score"], ())
_NAMES |= dict.fromkeys(["group", "pairing", "status", "seconds", "simulated"], ())
NAMES = {role: [[role.replace("_", "")], *map(str.split, own)] for role, own in _NAMES.items()}

_THING = "|".join([*NAMES["case"][0], *NAMES["case"][1], "player|option|condition|candidate|model"])
_PERSON = "|".join([*NAMES["rater"][0], *NAMES["rater"][1], "obs|resident|consultant|nurse|prof"])
_SIDE = re.compile(rf"(?:{_THING}|id)(left|right|[ab12])|(left|right|first|second)(?:{_THING})")
_TRUE = re.compile(
    "(gold|ref|reference|true|truth|groundtruth|gt|correct|actual)(standard|diagnosis|status|state|"
    "grade|score|stage|class|label|value|result|answer)"
)
_OCCASION = "reading|read|round|session|repeat|rep|occasion|attempt|time|trial|measurement|t|"
_OCCASION += "messung|lesung|runde|mesure|lecture|lectura|medida|meting|måling"
_TURNS = "first 1st test initial original, second 2nd retest repeat reread, third 3rd, fourth 4th"
_ORDINALS = {word: n for n, words in enumerate(_TURNS.split(","), 1) for word in words.split()}
_NUMBERED = re.compile(
    rf"(?:(.+?)[ _.(/:-]+)??"
    rf"(?:(?:{_OCCASION})[ _.]?([1-9])|({'|'.join(_ORDINALS)})(?:[ _](?:{_OCCASION}))?)\)?",
    re.IGNORECASE | re.ASCII,
)
_SUMMARIES = """mean means average averages avg median mode modal total totals sum overall variance
    stdev stddev std deviation range iqr minimum maximum count agree agreement
    kappa icc difference diff adjudication gennemsnit mittelwert moyenne mediana all"""
_AGREED = {"consensus", "konsensus", "consenso", "majority", "adjudicated", "agreed"}
SUMMARY_WORDS = frozenset([*_SUMMARIES.split(), *_AGREED])
_BESIDE_SUMMARY = re.compile(
    rf"({_THING}|{_PERSON}|grade|score|rating|value|vote|row|column|angle|measurement)s?"
    r"|abs|absolute|of|per|by|across|the|panel|group|final|grand|standard|dev|percent|rounded"
    r"|fleiss|cohen|s|weighted"
)
# Patterns for a whole name, in the form that `words` gives it.
_KINDS = {
    "case": rf"(.* )?({_THING}) [0-9]+( .*)?|.* (png|jpe?g|dcm|tiff?)",
    "rater": rf"({_PERSON}) (?!(id|name|no|group|type)$).+|(r|rad|path) [0-9]+",
    "number of raters": rf"((n|no|nr|num|number|total)( of)? )?({_PERSON}|rating|vote|reading)s"
    r"( [mn]| count| per \w+)?",
    "profession": rf"({_PERSON}|junior|senior|fellow|student|trainee|novice)s?",
    "condition": r"(pre|post|before|after) ?(op|test|training|teaching|course|contrast)?|"
    r"(with|without|no) \w+|(un)?(aided|assisted)|ai( aided| assisted)?|ct|cbct|mri?|x ?ray|xr|us|"
    r"ultrasound|radiographs?|pet|[23] d( ct)?|digital|glass|(low|full|standard) dose",
    "method": r"method|technique",
    "side": r"left|right|od|os",
    "part of a case": r"side|laterality|level|segment|disc|joint|compartment|vertebra|region|lobe",
    "question": r"(.* )?(kl|jsn|jsw|osteophytes?|sclerosis|cysts?|pain|severity|quality|fracture|"
    r"effusion|o?edema|stenosis|narrowing|size|confidence|diagnosis|noise|sharpness|artefacts?|"
    r"artifacts?|overall|angle|length|width|(grade|score|stage|type|class)(?! [0-9a-z]$))( .*)?",
    "fact": r"(patient )?(age( years)?|sex|gender|side|laterality|bmi|weight|height|group|cohort|"
    r"site|centre|center|hospital|year|(years )?(of )?experience|speciali?ty|alder|køn)",
    "standard": r"(surgery|surgical|(histo)?patholog(y|ie|ical)|histolog(y|ie|ical)|biopsy|autopsy|"
    r"arthroscopy|ref|r[eé]f[eé]ren[cz][ei]?a?|gold|true|facit)( [^\W\d]+)*",
    "respondent": r"(your |full )?name|e ?mail( address)?|response id|username",
    # Remarks, and what forms, labelling tools, REDCap and SPSS add to their exports.
    "clerical": r"(patient |your |full )?name|dob|initials|(.* )?(notes?|comments?|remarks?)|"
    r"(.* )?(timestamp|complete|at|in seconds)|(.* )?(birth)?date( .*)?|duration.*|url|index|"
    r"((start|end|completion|last modified|lead) )?time( taken| spent| m?s)?|final( \w{4,})?|"
    r"row( number)?|e ?mail( address)?|filter|progress|finished|status|response id|ip ?address|"
    r"distribution channel|user language|(recipient|location|external|annotation|redcap) .+|",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}


def words(name: str) -> list[str]:
    """As "reader", "1", "kl" for "Reader1_KL"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[: limits.PHRASE])
    return re.findall(r"[^\W\d_]+|[0-9]+", fold(spaced))


@lru_cache(maxsize=2**17)
def looks(kind: str, name: str) -> bool:
    """Whether a name is of a kind: "Case 12" looks like a case, and "Dr Lund" like a rater."""
    plain = " ".join(words(re.sub(r"(?<=.)\([^)]*\)", "", name[: limits.PHRASE])))
    return bool(_PATTERNS[kind].fullmatch(plain)) and (bool(plain) or name == "#")


def mostly(kind: str, names: list[str]) -> bool:
    names = sorted(set(names))[:200]
    return 2 * sum(looks(kind, name) for name in names) > len(names)


@lru_cache(maxsize=4096)
def simplify(heading: str) -> str:
    """The word "image" for "Image ID", "image_no" and "Images (1-8)"."""
    word = re.sub(r"^input\.|\\.*|\(.*\)|\[.*\]|[\W_]", "", fold(heading[: limits.PHRASE]))
    word = re.sub(r"^ref(erence)?(?=id$|no$|nr$|num)", "record", word)
    word = re.sub(r"(?<=..)(id|no|nr|num|number|name|code|url)$", "", word)
    if heading.startswith("Answer."):
        return "answer"
    if _TRUE.fullmatch(word):
        return "reference"
    if side := _SIDE.fullmatch(word):
        return side[1] or side[2]
    return word[:-1] if re.fullmatch(rf"({_THING}|{_PERSON}|grade|score|rating)s", word) else word


@lru_cache(maxsize=2**17)
def rank_as(role: str, heading: str) -> int:
    """How sure a name for the role this heading is: lower is surer."""
    word = simplify(heading)
    return next((rank for rank, names in enumerate(NAMES[role]) if word in names), UNKNOWN)


def name_raters(names: list[str]) -> np.ndarray:
    """Which names show a rater, as "Dr Lund" and "B" do, and "J2" beside "J1"."""
    forms = {name: re.sub(r"[0-9]+", "0", name) for name in names}
    uses = Counter(forms.values())
    return np.array([looks("rater", n) or len(n) == 1 or uses[forms[n]] > 1 for n in names], bool)


def is_role(heading: str) -> bool:
    """Whether this is a word that only a header would hold."""
    word = simplify(heading)
    return len(word) > 2 and any(word in names for ranks in NAMES.values() for names in ranks[:2])


def is_unnamed(heading: str) -> bool:
    """Whether this is no heading, or what R or pandas put where there was none."""
    return bool(re.fullmatch(r"|\\.*|unnamed: ?[0-9]+(\.[0-9])?|\.\.\.[0-9]+", fold(heading)))


def is_summary(name: str) -> bool:
    """As "Mean", "PanelMedian" and "Total (n)" are, and "Total knee 3" is not."""
    own = set(words(re.sub(r"\(.*\)|(?<= of )[0-9]+", " ", name[: limits.PHRASE])))
    others = own - SUMMARY_WORDS
    agreed = own & _AGREED and all(word[1:] and word.isalpha() for word in own)  # "Consensus KL"
    return others < own and bool(agreed or all(map(_BESIDE_SUMMARY.fullmatch, others)))


def split_reading(heading: str) -> tuple[str, int] | None:
    """The name and reading of "A round 2" or "A (repeat)"; no name for plain "Reading 2"."""
    if not (len(heading) < limits.PHRASE and (parts := _NUMBERED.fullmatch(heading))):
        return None
    return parts[1] or "", int(parts[2]) if parts[2] else _ORDINALS[fold(parts[3])]


def is_reading(name: str) -> bool:
    return not (split_reading(name) or [name, 0])[0]
