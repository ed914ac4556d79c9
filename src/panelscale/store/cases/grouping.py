"""Which views make one case."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from copy import copy

from panelscale.store.models import Case, View, random_key


def all_views() -> list[View]:
    """In the order of importing. Those of one case share their `case`."""
    cases = Case.objects.in_bulk()
    views = list(View.objects.order_by("pk"))
    for view in views:
        view.case = cases[view.case_id]
    return views


def by_case(views: Iterable[View]) -> dict[str, list[View]]:
    """By code, each case's views in the order that they are shown."""
    cases = defaultdict(list)
    for view in views:
        cases[view.case.code].append(view)
    return {code: sorted(own, key=lambda view: view.rank) for code, own in cases.items()}


def neutral_code(view: View, taken: Container[str]) -> str:
    """From the content, so that a code tells neither the file's name nor the import's order."""
    codes = (f"case-{view.fingerprint[:length]}" for length in range(6, len(view.fingerprint)))
    return next(code for code in codes if code not in taken)


def has_id(case: Case) -> bool:
    return not re.fullmatch("case-[0-9a-f]{6,}", case.code)


def regroup(views: Iterable[View], codes: Mapping[str, str]) -> None:
    """Give the views with these fingerprints these codes, in a draft and inside `Study.change`.

    `views` are whole cases. A case is renamed if it can be, and keeps what is known of it; its
    views that are not named go with the first that is.
    """
    groups: dict[str, list[View]] = defaultdict(list)
    before = by_case(views)
    for old, own in before.items():
        usual = next((codes[view.fingerprint] for view in own if view.fingerprint in codes), old)
        for view in own:
            groups[codes.get(view.fingerprint, usual)].append(view)
    moved = {c: own for c, own in groups.items() if set(own) != set(before.get(c, ()))}
    cases = {view.case.pk: view.case for own in moved.values() for view in own}
    # First out of the way, since two cases may be swapping their ids.
    for pk in cases:
        Case.objects.filter(pk=pk).update(code=random_key())
    unused = set(cases)
    for code, own in moved.items():
        parts = sorted({view.case for view in own}, key=lambda it: (it.code != code, it.pk))
        case = copy(parts[0])
        case.pk = next((each.pk for each in parts if each.pk in unused), None)
        unused.discard(case.pk)
        sided = max(parts, key=lambda each: (each.side_by_hand, bool(each.side)))
        case.code, case.side, case.side_by_hand = code, sided.side, sided.side_by_hand
        case.excluded = any(each.excluded for each in parts)
        case.details = {key: cell for each in parts[::-1] for key, cell in each.details.items()}
        case.save()
        for view in own:
            view.checked &= view.case.side in ("", case.side)
            view.case = case
            view.save(update_fields=["case", "checked"])
    Case.objects.filter(pk__in=unused).delete()


def proposals(views: Iterable[View]) -> list[list[View]]:
    """The pictures of one DICOM study that are still cases of their own, and have no id."""
    studies = defaultdict(list)
    for view, *others in by_case(views).values():
        if not (others or has_id(view.case) or view.case.excluded) and view.origin.get("study"):
            studies[view.origin["study"], view.case.side].append(view)
    return [own for own in studies.values() if len(own) > 1]


def join(views: list[View]) -> None:
    """Make one case of the cases that these belong to. It keeps an id if one of them has one."""
    whole = list(
        View.objects.filter(case__in={view.case_id for view in views}).select_related("case")
    )
    code = min((not has_id(view.case), view.case.code) for view in whole)[1]
    regroup(whole, {view.fingerprint: code for view in whole})
    for view in whole:
        view.name = view.name or view.origin.get("name", "")
        view.save(update_fields=["name"])


def separate(views: list[View]) -> None:
    """Make each a case of its own. One that is the last of its case keeps the id."""
    taken = set(Case.objects.values_list("code", flat=True))
    for view in views:
        if View.objects.filter(case=view.case_id).count() > 1:
            taken.add(code := neutral_code(view, taken))
            view.case = Case.objects.create(
                code=code,
                side=view.case.side,
                side_by_hand=view.case.side_by_hand,
                excluded=view.case.excluded,
            )
        # So that they are not proposed as one again.
        view.origin.pop("study", None)
        view.save(update_fields=["case", "origin"])
