"""Telling tables of grades, of comparisons and of cases apart."""

import re
from collections import Counter
from collections.abc import Collection
from enum import Enum

from panelscale.data.spelling import fold, is_answer
from panelscale.errors import InputError
from panelscale.tables.cases import picture_place
from panelscale.tables.headings import describes_case, is_summary, names_a_case, names_a_rater
from panelscale.tables.options import Options
from panelscale.tables.orientation import CASES_IN_ROWS, RATERS_IN_ROWS
from panelscale.tables.pairs import has_pairs, matrix_side
from panelscale.tables.roles import EXACT, Roles
from panelscale.tables.scales import find_missing
from panelscale.tables.summaries import Lines, find_wordy
from panelscale.tables.table import Table
from panelscale.tables.tidy import is_tidy

ABOUT_CASES = re.compile(
    r"cases|patients|features|measures|covariates|metadata|clinical|images|demograph"
)
_ABOUT_GRADES = re.compile(r"grad(es|ing)|ratings|raters|readers|readings")


class Kind(Enum):
    TIDY = "grades"
    WIDE = "grades in a wide table"
    PAIRS = "comparisons"
    MATRIX = "a matrix of comparisons"
    BY_CASE = "a row for each case"  # wide grades or a table of cases: the other tables decide
    UNKNOWN = "nothing known"


PAIRED = (Kind.PAIRS, Kind.MATRIX)
Sorted = tuple[Table, Kind]


def find_kind(table: Table, options: Options) -> Kind:
    roles = Roles(table, options)
    if len(table.headings) < 2 or not len(table.rows):
        return Kind.UNKNOWN
    wide = options.layout in (CASES_IN_ROWS, RATERS_IN_ROWS)
    if not wide and matrix_side(table) is not None:
        return Kind.MATRIX
    sure_grades = roles.has("case", "rater") and roles.surely_has("grade")
    outranked = sure_grades and not (roles.has("choice") and roles.rank("choice") == EXACT)
    if (
        has_pairs(roles)
        and not outranked
        and (not wide or roles.has("choice") or roles.has("loser"))
    ):
        return Kind.PAIRS
    if is_tidy(roles) and (sure_grades or not wide or roles.has("case", "rater")):
        return Kind.TIDY
    if roles.has("case") and options.layout != RATERS_IN_ROWS:
        return Kind.BY_CASE
    if options.layout == "cases":
        return Kind.BY_CASE
    if options.layout == "long":
        return Kind.TIDY
    named = any(names_a_rater(h) or names_a_case(h) for h in table.headings)
    return Kind.WIDE if wide or named or roles.has("rater") else Kind.UNKNOWN


def raters_own(tables: list[Sorted], options: Options) -> list[Table]:
    """The tables of cases and grades alone, if there are several and no other judgements."""
    own = [
        table
        for table, kind in tables
        if kind == Kind.BY_CASE
        and (roles := Roles(table, options)).surely_has("grade")
        and not roles.has("rater")
        and sum(not describes_case(heading) for heading in table.headings) == 2
    ]
    alone = all(kind == Kind.BY_CASE for _, kind in tables) and options.layout != "cases"
    return own if alone and len(own) > 1 else []


def holds_grades(
    table: Table, options: Options, questions: Collection[str], raters: Collection[str]
) -> bool:
    """Whether a table with a row for each case, beside other judgements, is more grades."""
    if options.layout == "cases":
        return False
    roles = Roles(table, options)
    pictured = picture_place(roles) is not None
    roles.free.remove(roles.candidates("case")[0])
    headings = {
        place: heading
        for place in roles.free
        if not (describes_case(heading := table.headings[place]) or is_summary(heading))
    }
    if len(headings) < 2:
        return False
    shared = _share_a_scale(table, list(headings), options)
    like_raters = sum(names_a_rater(h) or len(h) == 1 or h in raters for h in headings.values())
    if 2 * like_raters > len(headings) and (shared or not questions):
        return True
    if pictured or {*map(fold, questions)} & {*map(fold, headings.values())}:
        return False
    for name in map(fold, (table.sheet, table.stem)):
        if _ABOUT_GRADES.search(name) or ABOUT_CASES.search(name):
            return bool(_ABOUT_GRADES.search(name))
    if not shared or options.layout == CASES_IN_ROWS or not questions:
        return shared
    answers = {text for place in headings for text in table.columns[place].texts}
    if all(map(is_answer, answers - find_missing(answers, options.missing, None))):
        return False
    raise InputError(
        f"{table.name}: are {table.quote_headings(headings)} raters, or facts about the cases? "
        "Give --layout cases-in-rows for raters, or --layout cases for facts."
    )


def _share_a_scale(table: Table, places: list[int], options: Options) -> bool:
    """Whether most columns hold mostly what other columns hold."""
    lines = Lines.of(table, places)
    if len(lines.texts) > 500:
        return False
    tallies = lines.tallies(find_missing(lines.texts, options.missing, None))
    tallies = [t for t, wordy in zip(tallies, find_wordy(tallies), strict=True) if t and not wordy]
    users = Counter(key for tally in tallies for key in tally)
    sharing = [2 * sum(n for key, n in t.items() if users[key] > 1) > t.total() for t in tallies]
    return 3 * sum(sharing) >= 2 * len(sharing) > 0
