"""Changing the protocol: freely in a draft, and by a recorded amendment once the study is open."""

import hashlib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from typing import Any

import tomlkit
from django.utils import timezone
from tomlkit import TOMLDocument

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.cases.pictures import save_examples
from panelscale.store.files import write_private
from panelscale.store.models import Case, Phase, ProtocolVersion, Rater, State
from panelscale.store.protocol.phases import count_unchecked
from panelscale.store.protocol.reading import parse_protocol, read_protocol_text
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.rating.items import assign_questions, plan_items
from panelscale.store.study import Study, audit

# What the schedules and the stored answers rest on.
FIXED_IN_STUDY = ("seed", "mirror_left", "order", "second_round")
FIXED_IN_QUESTION = (
    *("name", "kind", "group", "conditions", "same_screen", "per_case", "pairing"),
    *("warm_up", "repeats", "unit", "measure"),
)


class Outdated(InputError):
    pass


def _text_in_force(study: Study) -> str:
    version = study.state().version
    return version.text if version else read_protocol_text(study.folder)


def revision(study: Study) -> str:
    """Changes with the protocol, so that a form made from an older one can be refused."""
    return hashlib.sha256(_text_in_force(study).encode()).hexdigest()[:16]


@contextmanager
def revising(study: Study, seen: str, reason: str = "") -> Iterator[TOMLDocument]:
    """Yield the protocol of revision `seen` to be edited, and then check and save it."""
    with study.change() as state:
        if state.phase == Phase.CLOSED:
            raise InputError("The study is closed, so its protocol can no longer change.")
        if seen != revision(study):
            raise Outdated("The questions have changed since this page was loaded.")
        document = tomlkit.parse(_text_in_force(study))
        # The address is the one key that the file still decides after opening.
        before, written = study.protocol(), study.written_protocol()
        if written.public_url != before.public_url:
            document["public_url"] = written.public_url
        in_force = tomlkit.dumps(document)
        yield document
        text = tomlkit.dumps(document)
        after = parse_protocol(text, "Not saved")
        if state.version:
            _amend(state, before, text, reason)
        shown = {example for question in before.questions for example in question.examples}
        save_examples(study, (each for each in after.questions if set(each.examples) - shown))
        if state.version:
            _keep_hand_edits(study, in_force)
        write_private(study.folder / layout.PROTOCOL, text.encode())


def _keep_hand_edits(study: Study, in_force: str) -> None:
    """What was typed into the file after opening is not in force, but it is somebody's work."""
    if (written := read_protocol_text(study.folder)) != in_force:
        name = f"study-edited-{timezone.now():%Y-%m-%d-%H%M%S.%f}.toml"
        write_private(study.folder / name, written.encode())
        audit("edits to the file set aside", name)


def fill(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    """Set these keys, removing those that are None. Comments on the others stay."""
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif table.get(key) != value:
            table[key] = value


def _amend(state: State, before: Protocol, text: str, reason: str) -> None:
    after = parse_protocol(text)
    _require_same_design(before, after)
    if not (changes := _describe_changes(before, after)):
        raise InputError("Nothing was changed, so there is no amendment to record.")
    if not reason.strip():
        raise InputError("The study is open, so give a reason for the record.")
    cases = Case.objects.filter(excluded=False).count()
    for question in after.questions[len(before.questions) :]:
        plan_items(question, cases, 0, after.seed)
        if question.same_screen:
            raise InputError("A question that is added to an open study needs a screen of its own.")
    if count_unchecked(after):
        raise InputError("An example has not been checked for names. Do so under Check pictures.")
    state.version = ProtocolVersion.objects.create(text=text, reason=reason)
    state.save()
    assign_questions(after, Rater.objects.order_by("pk"))
    audit("amended", f"{'; '.join(changes)}. Reason: {reason}")


def _require_same_design(before: Protocol, after: Protocol) -> None:
    if len(after.questions) < len(before.questions):
        raise InputError("A question cannot be removed once the study is open.")
    if before.condition_names != after.condition_names:
        raise InputError("The 'conditions' cannot change once the study is open.")
    pairs: list[tuple[Protocol | Question, Protocol | Question, tuple[str, ...]]] = [
        (old, new, (*FIXED_IN_QUESTION, "answers"))
        for old, new in zip(before.questions, after.questions, strict=False)
    ]
    for old, new, keys in [(before, after, FIXED_IN_STUDY), *pairs]:
        for key in keys:
            if getattr(old, key) != getattr(new, key):
                raise InputError(
                    f"'{key.replace('answers', 'scale')}' cannot change once the study is open, as "
                    "the answers already given rest on it. Add a new question instead."
                )


def _describe_changes(before: Protocol, after: Protocol) -> list[str]:
    was, now = _flatten(before), _flatten(after)
    # The record is exported, and an example may be a file that is named after its patient.
    changed = [
        key if key.startswith("example") else f"{key} from {was[key]!r} to {now[key]!r}"
        for key in was
        if was[key] != now[key]
    ]
    return changed + [f"added {each.name}" for each in after.questions[len(before.questions) :]]


def _flatten(protocol: Protocol) -> dict[str, object]:
    values = protocol.model_dump(exclude={"questions", "public_url", "conditions"})
    values |= {f"instructions for {each.name}": each.instructions for each in protocol.conditions}
    for question in protocol.questions:
        for key, value in question.model_dump(exclude={"scale"}).items():
            values[f"{key} of {question.name}"] = value
        for grade in question.scale:
            for key, value in grade.model_dump().items():
                values[f"{key} of {question.name} {grade.grade}"] = value
    return values
