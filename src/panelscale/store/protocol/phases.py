"""Opening a study to its raters, and closing it."""

from difflib import get_close_matches

from django.db.models import Q

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.cases.completeness import obstacles, shortcomings
from panelscale.store.cases.key import catch_up_key
from panelscale.store.cases.pictures import mirror_left_sides, remove_leftovers, save_examples
from panelscale.store.models import Case, Phase, ProtocolVersion, Rater, View
from panelscale.store.protocol.reading import parse_protocol, read_protocol_text
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.answers import hold_raters
from panelscale.store.rating.items import assign_questions, plan_items
from panelscale.store.results.roles import warnings_about_truth
from panelscale.store.study import Study, audit


class Unchecked(InputError):
    pass


def open_to_raters(study: Study, images_checked: bool = False) -> None:
    """Freeze the protocol and the cases, and schedule everyone invited so far."""
    with study.lock("pictures"), study.connected():
        text = read_protocol_text(study.folder)
        protocol = parse_protocol(text, str(study.folder / layout.PROTOCOL))
        _require_ready(study, protocol, images_checked)
        remove_leftovers(study)
        save_examples(study, protocol.questions)
        mirror_left_sides(study)
        catch_up_key(study.folder)
        with study.change() as state:
            if read_protocol_text(study.folder) != text:
                raise InputError("The questions were changed just now. Look, and open it again.")
            if images_checked and View.objects.filter(checked=False).update(checked=True):
                audit("pictures checked elsewhere")
            state.phase, state.version = Phase.OPEN, ProtocolVersion.objects.create(text=text)
            state.save()
            assign_questions(protocol, Rater.objects.order_by("pk"))
            audit("opened", f"{Case.objects.filter(excluded=False).count()} cases")


def _require_ready(study: Study, protocol: Protocol, images_checked: bool) -> None:
    if (phase := study.state().phase) != Phase.DRAFT:
        raise InputError(f"The study is {phase} already.")
    if not protocol.questions:
        raise InputError("The study has no question. Add one first.")
    cases = Case.objects.filter(excluded=False)
    if not cases.exists():
        raise InputError("The study has no cases. Add some first.")
    for question in protocol.questions:
        plan_items(question, cases.count(), 0, protocol.seed)
    if found := obstacles(protocol):
        raise InputError("\n".join(found))
    if not images_checked and (unchecked := count_unchecked(protocol)):
        raise Unchecked(
            f"{unchecked:,} pictures have not been checked for burned-in names and side markers. "
            "Do that under Check pictures."
        )


def count_unchecked(protocol: Protocol) -> int:
    """Of the pictures that raters will see: an excluded case may still be a grade's example."""
    examples = [example for question in protocol.questions for example in question.examples]
    shown = Q(case__excluded=False) | Q(case__code__in=examples)
    return View.objects.filter(shown, checked=False).count()


def close(study: Study) -> None:
    with study.change() as state:
        if state.phase != Phase.OPEN:
            raise InputError(f"The study is not open: it is {state.phase}.")
        hold_raters()  # so that no answer arrives after the close
        state.phase = Phase.CLOSED
        state.save()
        audit("closed")


def reopen(study: Study) -> None:
    with study.change() as state:
        if state.phase != Phase.CLOSED:
            raise InputError(f"The study is not closed: it is {state.phase}.")
        state.phase = Phase.OPEN
        state.save()
        audit("reopened")


def warnings_about(study: Study) -> list[str]:
    """What the organiser would otherwise learn too late."""
    protocol = study.protocol()
    warnings = []
    if study.written_protocol().model_copy(update={"public_url": protocol.public_url}) != protocol:
        warnings.append(
            f"{layout.PROTOCOL} was edited after the study opened. The frozen protocol still "
            "applies. To amend it, use Questions on the organiser's pages."
        )
    sideless = View.objects.filter(case__excluded=False, case__side="").exclude(picture="").count()
    if protocol.mirror_left and sideless:
        warnings.append(
            f"Left sides are to be mirrored, but {sideless:,} pictures have no side and are shown "
            "as stored. Give the sides in the table of cases, or under Check pictures."
        )
    return warnings + warnings_about_cases(study) + warnings_about_raters(protocol)


def warnings_about_cases(study: Study) -> list[str]:
    protocol, is_draft = study.protocol(), study.state().phase == Phase.DRAFT
    lacking = obstacles(protocol) + shortcomings(protocol) if is_draft else []
    return [*lacking, *warnings_about_truth(protocol)]


def warnings_about_raters(protocol: Protocol) -> list[str]:
    warnings, groups, raters = [], protocol.groups, list(Rater.objects.order_by("pk"))
    for rater in raters:
        if protocol.questions and not protocol.questions_for(rater.group):
            warnings.append(
                f"{rater.name} is asked nothing. Invite them to the group {' or '.join(groups)}."
            )
        elif rater.group.casefold() not in map(str.casefold, groups) and (
            meant := get_close_matches(rater.group, groups, cutoff=0.8)
        ):
            warnings.append(
                f"No question is meant for '{rater.group}', the group of {rater.name}. "
                f"Did you mean '{meant[0]}'?"
            )
    joined = {rater.group.casefold() for rater in raters}
    if raters and (empty := [group for group in groups if group.casefold() not in joined]):
        warnings.append(f"Nobody is in the group {' or '.join(empty)} yet, to get its questions.")
    return warnings
