"""What the cases lack for the study's design, named while it can still be mended."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from panelscale.data.names import natural_key
from panelscale.data.spelling import fold
from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.images.picture import MOST_VIEWS
from panelscale.store.cases.grouping import all_views, by_case, proposals
from panelscale.store.models import View
from panelscale.store.protocol.schema import Protocol

Cases = Mapping[str, list[View]]


def _included() -> Cases:
    return by_case(view for view in all_views() if not view.case.excluded)


def _name(codes: list[str]) -> str:
    return list_some(sorted(codes, key=natural_key), 100)


def obstacles(protocol: Protocol) -> list[str]:
    """What keeps the study from opening."""
    cases = _included()
    found = []
    if faults := _doubtful_stacks(cases, checked=False):
        found.append(
            f"These stacks may be wrong: {faults}. Add all the files of each again, or else check, "
            "remove or exclude it under Check pictures."
        )
    found += _unknown_conditions(protocol, cases) or _lacking_conditions(protocol, cases)
    for condition in protocol.condition_names or [""]:
        if crowded := [c for c in cases if len(_shown(cases[c], condition)) > MOST_VIEWS]:
            found.append(
                f"A screen can hold {MOST_VIEWS} views of a case, and there are more of "
                f"{_name(crowded)}. Remove some under Check pictures."
            )
    return list(dict.fromkeys(found))


def _doubtful_stacks(cases: Cases, checked: bool) -> str:
    """By their cases, as a server's log must not hold files' names."""
    codes: dict[str, dict[str, None]] = defaultdict(dict)
    for code, views in cases.items():
        for view in views:
            if view.doubtful and view.checked == checked:
                codes[", and ".join(view.marks)][code] = None
    return "; ".join(f"{_name([*own])} ({mark})" for mark, own in codes.items())


def _shown(views: list[View], condition: str) -> list[View]:
    return [view for view in views if view.is_shown_under(condition)]


def _unknown_conditions(protocol: Protocol, cases: Cases) -> list[str]:
    named = {fold(c): c for views in cases.values() for view in views for c in view.conditions}
    unknown = [named[key] for key in named if key not in map(fold, protocol.condition_names)]
    # With one picture a case, a column headed condition is more likely a diagnosis.
    if not unknown or not (protocol.conditions or any(len(each) > 1 for each in cases.values())):
        return []
    return [
        f"The cases name the conditions {list_some(unknown)}, but the study's are: "
        f"{list_some(protocol.condition_names) or 'none'}. Correct the table of cases, or list the "
        "conditions under Questions, or as conditions = [...] at the top of study.toml."
    ]


def _lacking_conditions(protocol: Protocol, cases: Cases) -> Iterator[str]:
    """A case with nothing of its own would look the same under two conditions, unlike the rest."""
    for condition in protocol.condition_names:
        own = {c for c in cases if any(view.conditions for view in _shown(cases[c], condition))}
        plain = {c for c in cases if not any(view.conditions for view in cases[c])}
        bare = [c for c in cases if not _shown(cases[c], condition) or (own and c in plain)]
        if bare:
            yield (
                f"Nothing has been added for the condition {condition} to {_name(bare)}. Add it, "
                "or exclude these cases under Check pictures."
            )


def shortcomings(protocol: Protocol) -> list[str]:
    """What the organiser may have meant."""
    cases = _included()
    found = [*_lacking_views(cases), *_lone_slices(cases), *_odd_conditions(protocol, cases)]
    # One click checks a whole page, perhaps with no thought for its stacks.
    if faults := _doubtful_stacks(cases, checked=True):
        found.append(f"These stacks are checked, and raters will get them as they are: {faults}.")
    found += _lacking_scales(protocol, cases)
    if groups := proposals(view for views in cases.values() for view in views):
        found.append(
            f"{count_of(sum(map(len, groups)), 'picture')} are separate cases, though DICOM has "
            f"them as views of {len(groups):,}. Join them or keep them apart under Check pictures, "
            "or import them with --join."
        )
    return found


def _lacking_views(cases: Cases) -> Iterator[str]:
    if all(len(views) == 1 for views in cases.values()):
        return
    names = {fold(view.name): view.name for views in cases.values() for view in views}
    lacking = {
        key: [code for code in cases if key not in (fold(view.name) for view in cases[code])]
        for key in names
        if key
    }
    for key, codes in lacking.items():
        if codes:
            yield f"The view {names[key]} is missing from {_name(codes)}."
    usual = max(Counter(map(len, cases.values())).items(), key=lambda size: size[::-1])[0]
    told = set().union(*lacking.values())
    if short := [code for code in cases if len(cases[code]) < usual and code not in told]:
        yield f"Most cases have {usual} views, but there are fewer of {_name(short)}."


def _lone_slices(cases: Cases) -> Iterator[str]:
    views = [view for own in cases.values() for view in own if view.name and view.picture]
    for key, name in {fold(view.name): view.name for view in views if view.is_stack}.items():
        if lone := [v.case.code for v in views if fold(v.name) == key and not v.is_stack]:
            yield f"The view {name} is a stack, but only a single picture for {_name(lone)}."


def _odd_conditions(protocol: Protocol, cases: Cases) -> Iterator[str]:
    """A CT that is shown with the plain films would spoil their comparison unnoticed."""
    views, names = [view for own in cases.values() for view in own], protocol.condition_names
    if names and not any(view.conditions for view in views):
        if len({view.is_stack for view in views}) > 1 or len(views) > len(cases):
            yield (
                f"Every view is shown under every condition ({list_some(names)}). If one is meant "
                "for some only, say so in the table of cases, or with Views… under Check pictures."
            )
        return
    ways: dict[str, dict[tuple, list[View]]] = defaultdict(lambda: defaultdict(list))
    for view in views:
        if view.name:
            ways[fold(view.name)][tuple(filter(view.is_shown_under, names))].append(view)
    for own in ways.values():
        usual, *others = sorted(own, key=lambda under: (-len(own[under]), len(under)))
        # A view may come in one form for each condition, as without and with an AI's marks.
        for under in (each for each in others if set(each) & set(usual)):
            yield (
                f"The view {own[usual][0].name} is mostly shown under {list_some(usual)}, but for "
                f"{_name([view.case.code for view in own[under]])} under {list_some(under)}."
            )


def _lacking_scales(protocol: Protocol, cases: Cases) -> Iterator[str]:
    for question in protocol.asked:
        if question.measure == "length" and (
            unscaled := [
                code
                for code, views in cases.items()
                if not any(v.display.get("spacing") for v in _shown(views, question.condition))
            ]
        ):
            yield (
                f"{question.name} cannot be measured on {_name(unscaled)}, as no picture there has "
                "a pixel spacing. Use the DICOM files, or give the table of cases a column headed "
                "pixel spacing, in millimetres."
            )
