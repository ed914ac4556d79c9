"""What each sheet is: judgements, a table of the cases or of the raters, or nothing."""

import re
from collections import Counter
from collections.abc import Sequence

from panelscale.data.spelling import fold, is_answer
from panelscale.errors import InputError, list_some
from panelscale.tables.cells.sheet import Sheet
from panelscale.tables.doubts import Doubt, offer
from panelscale.tables.layout import headings
from panelscale.tables.layout.crossing import role_by_words, without_common
from panelscale.tables.layout.draft import Draft
from panelscale.tables.layout.grades import propose_grades
from panelscale.tables.layout.headings import SYNONYM, UNKNOWN, mostly, rank_as
from panelscale.tables.layout.labelling import label_columns
from panelscale.tables.layout.pairs import has_pairs, propose_pairs
from panelscale.tables.layout.record import Table
from panelscale.tables.layout.squares import propose_square
from panelscale.tables.layout.summaries import leave_out_summaries
from panelscale.tables.options import Options

# What the name of a file or a sheet says that it holds.
_NAMED = {
    "notes": r"^(code ?book|legend|key|notes?|read ?me|instructions?|summary|info|about)$",
    "truth": r"truth|gold|reference",
    "grades": r"grad(es|ing)|ratings|raters?|readers?|readings",
    "cases": r"cases|patients|features|measures|covariates|metadata|clinical|images|demograph",
}
_DESCRIBING = ("cases", "truth")
_PICTURE = re.compile(r".+\.(png|jpe?g|tiff?|bmp|gif|webp|dcm|dicom)", re.IGNORECASE)


def propose_tables(sheets: Sequence[Sheet], options: Options) -> list[Table]:
    drafts = [Draft(sheet, options) for sheet in _asked_for(sheets, options)]
    for draft in drafts:
        draft.why = _why_unread(draft, drafts)
        draft.holds = "nothing" if draft.why else ""
    if not (live := [draft for draft in drafts if not draft.holds]):
        raise InputError("\n".join(f"{draft.sheet.name}: {draft.why}" for draft in drafts))
    _refuse_unheeded(live, [option for option in options.columns if option[0] != "truth"])
    for draft in live:
        wanted = options.only == "comparisons" and not live[1:]
        if not propose_square(draft) and (wanted or has_pairs(draft)):
            propose_pairs(draft, len(live) > 1 and mostly("rater", [d.own_name for d in live]))
    rest = [draft for draft in live if not draft.holds]
    _drop_own_names(rest if rest[1:] else [])
    for draft in rest:
        draft.siblings = any(_are_siblings(draft, other) for other in rest if other is not draft)
    pooled = [draft for draft in rest if draft.siblings and headings.is_summary(draft.own_name)]
    for draft in pooled if sum(draft.siblings for draft in rest) > len(pooled) + 1 else ():
        draft.holds, draft.why = "nothing", "not read, as its name says that it sums up the others."
        rest.remove(draft)
    # Tables with one row a case come last, since the others show whether they hold grades.
    for draft in sorted(rest, key=lambda draft: (bool(_describes(draft)), not draft.siblings)):
        if not ((live[1:] or options.layout in ("cases", "raters")) and _describe(draft, live)):
            propose_grades(draft)
    for group in _group([d for d in rest if d.of("grade") and (d.across or not d.why)]):
        label_columns(group)
    _name_questions([draft for draft in live if draft.holds in ("grades", "comparisons")], options)
    tables = [draft.finish() for draft in drafts]
    _refuse_unheeded(live, [*options.columns, *["layout"] * bool(options.layout)])
    if options.header is not None and all(sheet.headings is not None for sheet in sheets):
        raise InputError(f"--header is for text files and workbooks, not for {sheets[0].name}.")
    return tables


def _asked_for(sheets: Sequence[Sheet], options: Options) -> list[Sheet]:
    titles = [sheet.title for sheet in sheets if sheet.title]
    if unknown := set(options.sheets).difference(map(fold, titles)):
        there = f"There is {list_some(map(repr, titles))}." if titles else "No file is a workbook."
        raise InputError(f"--sheet: there is no sheet '{min(unknown)}'. {there}")
    files = {sheet.file for sheet in sheets if fold(sheet.title) in options.sheets}
    return [s for s in sheets if s.file not in files or fold(s.title) in options.sheets]


def _refuse_unheeded(drafts: list[Draft], asked: Sequence) -> None:
    first = drafts[0]
    for option in (option for option in asked if not any(option in d.heeded for d in drafts)):
        fault = f"--layout {first.options.layout} fits no table"
        if option != "layout":
            fault = f"--column: no table has a column '{option[1]}' that can be the {option[0]}"
        holds = f" holds {first.holds}, and" * bool(first.holds)
        raise InputError(f"{fault}. {first.sheet.name}{holds} has the headings {first.quote()}.")


def _named(draft: Draft) -> str:
    name = fold(draft.own_name)
    return next((kind for kind, words in _NAMED.items() if re.search(words, name)), "")


def _why_unread(draft: Draft, drafts: list[Draft]) -> str:
    def is_table(draft: Draft) -> bool:
        known = any(map(draft.candidates, ("case", "rater", "left", "winner")))
        known = known or sum(map(draft.is_graded, draft.places[:50])) > 1
        return known and len(draft.places) > 1 and _named(draft) != "notes"

    if not len(draft.rows):
        return "it is empty: it has no rows that count below a header."
    if draft.titles[:4] == ["at", "actor", "action", "detail"]:
        return "not read, as it is a study's log."
    beside = (other for other in drafts if other.sheet.file == draft.sheet.file and len(other.rows))
    if not (draft.options.sheets or is_table(draft)) and any(map(is_table, beside)):
        return "not read, as it seems to hold no judgements or cases."
    return ""


def _answers(draft: Draft) -> dict[str, int]:
    """The columns beside the names that could be grades, by their folded headings."""
    side = (draft.candidates("case") or draft.free)[:1]
    places = [p for p in (*draft.free, *draft.of("grade")) if p not in side]
    places = [p for p in places if not (draft.looks("fact", p) or draft.looks("clerical", p))]
    return {fold(draft.titles[p]): p for p in places if not headings.is_summary(draft.titles[p])}


def _drop_own_names(drafts: list[Draft]) -> None:
    """Each rater's own headings may name them: KL_lund in lund.csv, or KL_JH beside JSN_JH."""
    bare = {}
    for draft in drafts:
        if (name := re.escape(draft.own_name)) and not _named(draft):
            draft.titles = [re.sub(f"(?i)[ _.-]{name}$|^{name}[ _.-]", "", t) for t in draft.titles]
        places = [*_answers(draft).values()]
        titles = without_common([draft.titles[place] for place in places])
        bare[draft] = dict(zip(titles, places, strict=True))
    headed = {draft: {*_answers(draft)} for draft in drafts}
    for draft, own in bare.items():
        asked = role_by_words([*own]) not in ("rater", "serial")  # unlike Senior 1 beside Junior 1
        alike = (other for other in drafts if own.keys() == bare[other].keys())
        if asked and any(headed[draft].isdisjoint(headed[other]) for other in alike):
            for title, place in own.items():
                draft.titles[place] = title


def _are_siblings(*drafts: Draft) -> bool:
    """Whether two tables have the same form, as each rater's own have."""
    ours, theirs = map(_answers, drafts)
    if kinds := {*map(_named, drafts)}.intersection(_DESCRIBING):  # a standard in the raters' form
        return kinds == {"truth"} and len(ours) > 1 and ours.keys() == theirs.keys()
    if len(ours) == len(theirs) == 1 and all(d.is_graded(*_answers(d).values()) for d in drafts):
        return True
    return 2 * len(ours.keys() & theirs.keys()) >= max(len(ours), len(theirs), 1)


def _describes(draft: Draft) -> str:
    """What a table could describe, having one row for each."""
    case, rater = draft.candidates("case"), draft.candidates("rater")
    if rater and not draft.candidates("case", SYNONYM) and not draft.surplus(rater[0]):
        return "rater"
    named = _named(draft) in _DESCRIBING or draft.options.layout == "cases"
    return "case" if (case and not draft.surplus(case[0])) or (named and not rater) else ""


def _describe(draft: Draft, drafts: list[Draft]) -> bool:
    """Take a table as one about the cases or the raters, if it is."""
    role, answers = _describes(draft), [*_answers(draft)]
    graded = len(answers) > 7 or mostly("case", answers) or re.search(r"\d", "".join(answers))
    if not role or (role == "rater" and not draft.laid_out("raters") and graded):
        return False
    if role == "case" and _holds_grades(draft, drafts):
        return False
    draft.holds = f"{role}s"
    draft.roles[role] = draft.of(role) or [
        min(draft.candidates(role) or draft.free[:1], key=draft.surplus)
    ]
    leave_out_summaries(draft, draft.of(role)[0])
    draft.set_aside_unnamed()
    for other in ("grade", "about", "group"):  # named for the judgements, and described here
        draft.roles.pop(other, None)
    lone = draft.free if len(draft.free) == 1 and _named(draft) == "truth" else []
    for other in ("picture", "truth", "patient", "visit") if role == "case" else ():
        found = _pictures(draft) if other == "picture" else draft.candidates(other, SYNONYM)
        draft.roles[other] = draft.of(other) or (found or lone * (other == "truth"))[:1]
    draft.assign(f"about {role}", *sorted({*draft.free, *draft.of("truth", "patient", "visit")}))
    return True


def _pictures(draft: Draft) -> list[int]:
    """The column of paths to pictures, known by its heading or by the files it names."""
    for place in draft.free:
        paths, rank = draft.texts(place), draft.rank("picture", place)
        named = (
            _PICTURE.fullmatch(p) or (rank < UNKNOWN and re.search(r"[/\\]", p)) for p in paths
        )
        if not rank or (paths and all(named)):
            return [place]
    return []


def _holds_grades(draft: Draft, drafts: list[Draft]) -> bool:
    """Whether a table with a row for each case, beside other tables, is more grades."""
    answers, named, layout = _answers(draft), _named(draft), draft.options.layout
    judged = [other for other in drafts if other.holds in ("grades", "comparisons")]
    graded = bool(draft.candidates("grade", SYNONYM))
    if (graded and draft.candidates("rater")) or draft.laid_out("cases"):
        return graded and bool(draft.candidates("rater"))
    own = graded or len(answers) > 1 or all(other.siblings for other in judged)
    if (draft.siblings and own) or (layout == "file-per-rater" and named != "cases"):
        return True

    def known(role: str) -> set[str]:
        return {fold(name) for d in judged for p in d.of(role) for name in d.names(p)[:1000]}

    questions = known("question") | {fold(other.own_name) for other in judged}
    questions |= {fold(d.titles[p]) for d in judged if not d.across for p in d.of("grade")}
    pools = [set(draft.texts(place)) for place in answers.values()][:50]
    uses = Counter(text for own in pools for text in own)
    sharing = sum(3 * sum(uses[text] > 1 for text in own) >= len(own) for own in pools)
    shared, raters = 3 * sharing >= 2 * len(pools), known("rater")
    people = sum(headings.looks("rater", t) or len(t) == 1 or t in raters for t in answers)
    if 2 * people > len(answers) > 1 and (shared or not judged or mostly("rater", [*answers])):
        return True
    if len(answers) < 2 or questions & {*answers} or named in _DESCRIBING or _pictures(draft):
        return False
    others = [other for other in drafts if other is not draft and not other.holds]
    if named == "grades" or (not judged and all(_named(other) == "cases" for other in others)):
        return True
    if not (shared and judged) or layout or all(is_answer(text) for own in pools for text in own):
        return shared and (not judged or layout == "cases-in-rows")
    raise draft.doubt(
        f"are {draft.quote(answers.values())} raters, or facts about the cases?",
        offer("they are raters", layout="cases-in-rows"),
        offer("they are facts", sum(map(draft.count, answers.values())), layout="cases"),
    )


def _group(drafts: list[Draft]) -> list[list[Draft]]:
    """The tables whose names may say something of their grades: a rater, reading or condition."""

    def belong(one: Draft, other: Draft) -> bool:
        ours, theirs = ({fold(d.titles[p]) for p in d.of("grade")} for d in (one, other))
        alike = one.siblings and other.siblings and (ours & theirs or len(ours) == len(theirs) == 1)
        return one.across == other.across and bool(alike or one.options.layout == "file-per-rater")

    groups: dict[Draft, list[Draft]] = {}
    for draft in drafts:
        groups.setdefault(next((d for d in groups if belong(d, draft)), draft), []).append(draft)
    found = []
    for first, own in groups.items():
        sessions = role_by_words([draft.own_name for draft in own]) in ("reading", "condition")
        raters = [tuple(draft.names(place)) for draft in own for place in draft.of("rater")[:1]]
        if len(set(raters)) > 1 and {*map(len, raters)} == {1}:
            for draft in own:  # each rater's own file, with their name on every row
                draft.labels["question"] = "grades"
        found += [own] if first.across == "rater" or sessions else [[draft] for draft in own]
    return found


def _name_questions(drafts: list[Draft], options: Options) -> None:
    """A table with one question gives it its name. Two sheets may be versions of one table."""
    for file, holds in dict.fromkeys((draft.sheet.file, draft.holds) for draft in drafts):
        own = [draft for draft in drafts if (draft.sheet.file, draft.holds) == (file, holds)]
        titles = [draft.sheet.title for draft in own]
        apart = any(d.labels.get("question", d.sheet.title) == d.sheet.title for d in own)
        apart &= not all("rater" in draft.labels for draft in own)
        if own[1:] and apart and not options.sheets and role_by_words(titles) != "question":
            raise Doubt(
                f"{file} has tables on several sheets: {list_some(map(repr, titles))}.",
                offer("each is a question of its own", sheet=titles),
                *[offer("each is one rater's", layout="file-per-rater")] * (holds != "grades"),
                *(offer(f"only '{title}' is wanted", sheet=title) for title in titles[:5]),
            )
        for draft in own:
            name = draft.sheet.title if own[1:] else draft.sheet.path.stem
            draft.labels.setdefault("question", name or holds)
            answers = draft.of("grade", "choice") or draft.places
            if draft.of("question") or all("question" in draft.named[p] for p in answers):
                del draft.labels["question"]
            raters = (labels.get("rater", "") for labels in draft.named.values())
            draft.truth = draft.truth or draft.labels.get("rater", "") * (_named(draft) == "truth")
            draft.truth = next((r for r in raters if rank_as("truth", r) < UNKNOWN), draft.truth)
