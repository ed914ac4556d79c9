"""Whether the rows of a wide table are its cases or its raters."""

from collections.abc import Callable

from panelscale.errors import InputError
from panelscale.tables.headings import (
    describes_case,
    heads_respondents,
    heads_row_numbers,
    names_a_case,
    names_a_rater,
    role_in_corner,
)
from panelscale.tables.roles import VAGUE, Roles

CASES_IN_ROWS, RATERS_IN_ROWS = "cases-in-rows", "raters-in-rows"
_LAYOUT_OF = {"case": CASES_IN_ROWS, "rater": RATERS_IN_ROWS}
_SAMPLE = 200


def orient(roles: Roles, layout: str | None) -> tuple[str, int | None]:
    """The layout, and the place of the column that names the rows, if there is one."""
    table = roles.table
    role = _role_of_rows(roles, layout)
    vague = role is not None and roles.rank(role) == VAGUE  # such as "ID"
    place = roles.claim(role) if role else None
    if place is None and (place := _naming_column(roles)) is not None:
        roles.free.remove(place)
    if layout in (CASES_IN_ROWS, RATERS_IN_ROWS):
        return layout, place
    corner = "" if place is None else table.headings[place]
    down = [] if place is None else table.columns[place].texts
    across = [h for other in roles.free if not describes_case(h := table.headings[other])]
    by_names = _layouts_by_names(down, across)
    by_corner = _LAYOUT_OF.get(role or role_in_corner(corner, _LAYOUT_OF) or "")
    if len(by_names) == 1 and (vague or not by_corner):
        return by_names.pop(), place
    # "Case" in the corner may head the row of case numbers, and not the column below it.
    against = by_names or _layouts_by_numbers(down, across)
    if by_corner and (by_corner in against or not against or roles.was_named(role)):
        return by_corner, place
    raise InputError(
        f"{table.name}: nothing says whether the rows are cases or raters (the headings are "
        f"{table.quote_headings()}). Give --layout cases-in-rows or --layout raters-in-rows. "
        "If each row is one judgement, head the columns case, rater, grade or left, right, "
        "choice, or name them with --column ROLE=NAME."
    )


def _role_of_rows(roles: Roles, layout: str | None) -> str | None:
    possible = [role for role, its in _LAYOUT_OF.items() if layout in (its, None, "cases")]
    # In "ID, Surgeon, Resident" the surgeon is a rater, with a column of grades.
    found = [role for role in possible if roles.has(role)]

    def doubt(role: str) -> tuple[bool, bool, int]:
        return not roles.peek(role).distinct, roles.rank(role) == VAGUE, roles.candidates(role)[0]

    return min(found, key=doubt, default=None)


def _naming_column(roles: Roles) -> int | None:
    """The first, unless it holds grades, or is a form's timestamp before the respondent's name."""
    table, first = roles.table, roles.free[0]
    if describes_case(table.headings[first]):
        for place in roles.free:
            if heads_respondents(table.headings[place]) and table.columns[place].distinct:
                return place
    return first if _first_names_rows(roles) else None


def _first_names_rows(roles: Roles) -> bool:
    """Whether the first column holds names, or is the first rater of a table without them."""
    table, (first, *others) = roles.table, roles.free
    heading, column = table.headings[first], table.columns[first]
    if heads_row_numbers(heading) or role_in_corner(heading, _LAYOUT_OF):
        return True
    if names_a_rater(heading) or names_a_case(heading):
        return False
    elsewhere = {text for place in others for text in table.columns[place].texts}
    shared = 2 * column.among(elsewhere).sum() > len(column)
    lettered = all(len(table.headings[place]) == 1 for place in roles.free)
    return not shared or (column.distinct and not lettered)


def _most(test: Callable[[str], bool], names: list[str]) -> bool:
    names = sorted(names)[:_SAMPLE]
    return 2 * sum(map(test, names)) > len(names)


def _layouts_by_names(down: list[str], across: list[str]) -> set[str]:
    def cases(names: list[str]) -> bool:
        starred = any(name.endswith("*") and name.rstrip("*").isdigit() for name in names)
        return starred or _most(names_a_case, names)

    signs = {
        CASES_IN_ROWS: cases(down) or _most(names_a_rater, across),
        # Down the side, R1 and R2 are as likely radiographs as raters.
        RATERS_IN_ROWS: cases(across)
        or _most(lambda n: names_a_rater(n) and not n[1:].isdigit(), down),
    }
    return {layout for layout, shown in signs.items() if shown}


def _layouts_by_numbers(down: list[str], across: list[str]) -> set[str]:
    """Many numbers against a few names look like cases against raters."""
    for layout, cases, raters in ((CASES_IN_ROWS, down, across), (RATERS_IN_ROWS, across, down)):
        wordy = _most(lambda name: not any(map(str.isdigit, name)), raters)
        if len(cases) > len(raters) and wordy and _most(str.isdigit, cases):
            return {layout}
    return set()
