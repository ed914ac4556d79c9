"""Whose grades each column holds, and of which question: from headings, file names and values."""

import re
from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pandas as pd

from panelscale.data.scale import LONGEST_SCALE
from panelscale.data.spelling import parse_measure
from panelscale.errors import InputError, list_some
from panelscale.tables.cells.texts import coded, each, join
from panelscale.tables.doubts import Rival, offer
from panelscale.tables.layout.crossing import Factor, assign_roles, find_factors, role_by_words
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.evidence import Values, average, find_strangers
from panelscale.tables.layout.headings import UNKNOWN, looks, name_raters, rank_as, split_reading
from panelscale.tables.layout.keys import KEYS
from panelscale.tables.layout.wide import MOST_COMPARED, doubt_raters
from panelscale.tables.reading.grades import reading_number
from panelscale.tables.reading.identifiers import bare_form

Line = tuple[Draft, int]  # a column of grades


def label_columns(drafts: list[Draft]) -> None:
    """Label the columns of tables that belong together, of which the first is an example."""
    first, lines = drafts[0], [(draft, place) for draft in drafts for place in draft.of("grade")]
    titles, across = [title for draft in drafts for title in _titles(draft)], first.across
    known = set(titles)
    bare = [title.rstrip("* ") if title.rstrip("* ") in known else title for title in titles]
    values = _align(lines) if across == "rater" and len(lines) <= MOST_COMPARED else None
    files = _file_factors(drafts, lines)
    if across == "rater" and first.laid_out("file-per-rater"):
        files = files or [[first.sheet.path.stem or "rater"] * len(lines)]
        last = "condition" if role_by_words(bare) == "condition" else "question"
        factors, roles = [*files, bare], ["rater", *["question"] * (len(files) - 1), last]
    else:
        factors, roles = _find_roles(first, files, bare, values)
    varied = [n for n, role in enumerate(roles) if len(set(factors[n])) > 1 or role == across]
    for line, (draft, place) in enumerate(lines):
        for role in {roles[n] for n in varied}:
            own = [n for n in varied if roles[n] == role]
            name = " ".join(filter(None, (factors[n][line] for n in own)))
            if role == across and own[-1] >= len(files):  # the stars of a repeat stay on the name
                whole = len(own) == len(factors) - len(files) and own[0] >= len(files)
                name = titles[line] if whole else name + titles[line].removeprefix(bare[line])
            if role == "reading":
                name = _turns(factors[own[0]])[name] if len(own) == 1 else name
            labels = draft.labels if own[-1] < len(files) else draft.named[place]
            labels |= {role: name} if name else {}
        if files:
            named = len(set(bare)) == 1 and rank_as("grade", bare[0]) == UNKNOWN
            draft.labels.setdefault("question", bare[0] if named else "grades")
    for draft in drafts:
        _refuse_twins(draft)
        if across == "rater" and "case" in roles and not draft.of("patient"):  # left and right
            draft.assign("patient", *draft.of("case"))
    if values and not (first.options.layout or first.of("count") or "rater" in first.labels):
        _check_panels(lines, values)


def _turns(names: Factor) -> dict[str, str]:
    """Each reading's number: its own if all have one, and else its place among the columns."""
    numbers = {name: reading_number(name) for name in names}
    own = None not in numbers.values()
    return {name: f"{numbers[name] if own else n:g}" for n, name in enumerate(numbers, 1)}


def _titles(draft: Draft) -> list[str]:
    """Without a form's one question, and with a number where all recur, as KL, JSN, KL, JSN do."""
    titles = [draft.titles[place] for place in draft.of("grade")]
    grid = [parts for title in titles if (parts := re.fullmatch(r"(.+) \[(.+)\]", title))]
    if len(grid) == len(titles) and len({parts[1] for parts in grid}) == 1:
        return [parts[2] for parts in grid]
    first = pd.Series(titles).str.replace(r"(?<=\D)\.+[0-9]+$", "", regex=True)  # as pandas renames
    if first.duplicated(keep=False).all() and first.isin(titles).all():
        return [*first + " " + (first.groupby(first).cumcount() + 1).astype(str)]
    return titles


def _file_factors(drafts: list[Draft], lines: list[Line]) -> list[Factor]:
    files = {draft.sheet.file for draft in drafts}
    stems = [draft.sheet.path.stem or draft.sheet.file for draft, _ in lines]
    if len(set(stems)) < len(files):  # the same name in several folders
        stems = [f"{draft.sheet.path.parent.name} {draft.sheet.path.stem}" for draft, _ in lines]
    sheets = [draft.sheet.title for draft, _ in lines] if len(files) < len(drafts) else []
    return [f for names in (stems, sheets) if len(set(names)) > 1 for f in find_factors(names)]


def _align(lines: list[Line]) -> Values:
    """The columns side by side, case by case, though they come from several tables."""
    rows, form = {}, str if lines[0][0] is lines[-1][0] else bare_form
    for draft in dict.fromkeys(draft for draft, _ in lines):
        keys = [draft.cells[place] for place in draft.of(*KEYS)]
        own = pd.Series(range(len(draft.rows)), each(join(keys), form) if keys else None)
        rows[draft] = own[~own.index.duplicated()]
    aligned = pd.concat(rows.values(), axis="columns", keys=range(len(rows))).fillna(-1).astype(int)
    aligned, columns = aligned.set_axis(list(rows), axis="columns").sort_index(), []
    for draft, place in lines:
        codes = np.append(draft.cells[place].codes, -1)[aligned[draft].to_numpy()[:2000]]
        columns.append(coded(codes.astype(int) + 1, ["", *draft.names(place)]))
    return Values.of(columns, lines[0][0].options.missing)


def _find_roles(
    draft: Draft, files: list[Factor], titles: list[str], values: Values | None
) -> tuple[list[Factor], list[str]]:
    """The factors, with those of the files first, and their roles."""
    across, given = draft.across, draft.options.parts
    own = find_factors(titles, loosely=bool(given))
    unsure = not (own[1:] or files or draft.options.layout)
    if values and ((given and not own[1:]) or (unsure and find_strangers(values))):
        own = find_factors(titles, anywhere=True)  # as in smithkl, where only the values can tell
    tailed = [re.fullmatch(r"(.*?\d+)[ _.-]?([a-c1-3]?)", title) for title in titles]
    parts = [parts.groups() for parts in tailed if parts and looks("rater", parts[1])]
    tails = sorted({tail for _, tail in parts})
    if not own[1:] and len(parts) == len(titles) and tails[2:] and not tails[0]:  # R1a, R1b and R2
        own = [[stem for stem, _ in parts], [tail or tails[1] for _, tail in parts]]
    if len(given) in (len(own), len(files + own)) and across in (*given, ""):
        draft.heeded.add("layout")
        return files + own, ["question"] * (len(files + own) - len(given)) + given
    worded = {role_by_words(factor) for factor in own}
    stated = draft.laid_out({"rater": "cases-in-rows", "case": "raters-in-rows"}.get(across, ""))
    split = [split_reading(title) or (title, 1) for title in titles]
    names, turns = [name for name, _ in split], [f"reading {turn}" for _, turn in split]
    if across == "rater" and not (files or stated) and _are_retests(draft, names):
        return [["unnamed"] * len(names), turns], [across, "reading"]
    if len(set(names)) < len(set(titles)) and not own[2:] and (names[0] or not across or files):
        own = [names, turns]
    elif (stated and "serial" in worded) or not (across or "condition" in worded):
        own = [titles]
    own = [factor for factor in own if len(set(factor)) > 1 or (across and not files)]
    if files and len(titles) == len(set(zip(*files, strict=True))):  # one column in each table
        own = []
    if across and len(files + own) == 1:
        return files + own, [across]
    roles = assign_roles(files + own, across, values)
    if roles is not None and not (stated and across in roles[: len(files)]):
        return files + own, roles
    if stated or across == "case":
        sessions = [role_by_words(factor) for factor in files]
        sessions = [role if role in ("reading", "condition") else "question" for role in sessions]
        return [*files, titles], [*sessions, across]
    raise draft.doubt(
        f"neither the headings ({list_some(map(repr, dict.fromkeys(titles)))}) nor the grades show "
        "what stands for a rater, and what for a question or a reading.",
        *["file-per-rater"] * bool(files),
        *_ways_to_cross(own if own[1:] else files + own, bool(files)),
        "cases-in-rows",
    )


def _are_retests(draft: Draft, names: Factor) -> bool:
    """Test and Retest are one rater's measurements. Of grades they stay raters, who get a kappa."""
    unnamed = len(set(names)) == 1 < len(names) and (not names[0] or looks("question", names[0]))
    values = {text for place in draft.of("grade") for text in draft.texts(place)}
    return unnamed and len({*map(parse_measure, values)}) > LONGEST_SCALE


def _ways_to_cross(factors: list[Factor], files: bool = False) -> list[Rival]:
    rivals = []
    for roles in permutations(KEYS[1:], len(factors)) if factors[1:] else ():
        if "rater" in roles and not (files and set(roles) == {"rater", "question"}):
            parts = (f"'{max(f)}' is a {role}" for f, role in zip(factors, roles, strict=True))
            rivals.append(offer(list_some(parts), layout="-by-".join(roles)))
    return rivals[:8]


def _refuse_twins(draft: Draft) -> None:
    places = draft.of("grade")
    uses = Counter(str(sorted(draft.named[place].items())) for place in places)
    twins = [draft.titles[p] for p in places if uses[str(sorted(draft.named[p].items()))] > 1]
    raters = {draft.named[place].get("rater", "") for place in places}
    renamed = (re.fullmatch(r"(.*\D)\.+[0-9]+", name) for name in raters)  # as pandas and R do
    if twins := twins + [twin[1] for twin in renamed if twin and twin[1] in raters]:
        raise InputError(
            f"{draft.sheet.name}: more than one column is headed '{twins[0]}'. Head a second "
            f"reading '{twins[0]}*', or name both rater and question in each heading, as 'Lund KL'."
        )


def _check_panels(lines: list[Line], values: Values) -> None:
    """A rater who agrees with nobody is first a doubt about the reading, unless named a rater."""
    panels: dict[tuple, list[int]] = defaultdict(list)
    for line, (draft, place) in enumerate(lines):
        panels[draft, *map(draft.named[place].get, ("question", "condition", "case"))].append(line)
    for (draft, *_), own in panels.items():
        places, panel = np.array([lines[line][1] for line in own]), values.only(own)
        names = [draft.named[place].get("rater", "") for place in places]
        unsure, strangers = ~name_raters(names), find_strangers(panel)
        if "grade" in dict(draft.options.columns) or len(panels) > len({d for d, _ in lines}):
            continue  # the user, or the crossing, has shown them to be raters
        if unsure[strangers].any():
            crossed = _ways_to_cross(find_factors(names, loosely=True)) if strangers[1:] else []
            cause = "the values agree with none of the others"
            raise doubt_raters(draft, places[strangers].tolist(), cause, *crossed[:4])
        asked = role_by_words(names) in ("question", "condition")
        if 2 * unsure.sum() > len(names) > 1 and (asked or average(panel.relation) < 0.12):
            named = f"are named like {role_by_words(names)}s"
            cause = named if asked else "agree no better than chance"
            sure = any(draft.rank("case", place) < UNKNOWN for place in draft.of("case"))
            ways = ["cases-in-rows", "file-per-rater", *["raters-in-rows"] * (not sure)]
            raise draft.doubt(f"{draft.quote(places)} {cause}. Are they raters?", *ways)
