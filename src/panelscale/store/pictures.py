"""The stored forms of a picture. An edit replaces them all, so nothing masked is kept."""

import hashlib
import re
from pathlib import Path

from django.db import transaction

from panelscale.errors import InputError
from panelscale.images.edits import Edit
from panelscale.images.encoding import Encoded, decode_full, encode
from panelscale.progress import track
from panelscale.store.files import write_private
from panelscale.store.models import Case, random_key
from panelscale.store.protocol import FILE_NAME, Protocol
from panelscale.store.study import Study

SUFFIXES = {"screen": ".jpg", "thumbnail": ".small.jpg", "full": ".levels.gz"}
_OURS = re.compile(r"[0-9a-f]{24}\..*|.*\.part")


def picture_path(study: Study, picture: str, form: str) -> Path:
    return study.pictures / (picture + SUFFIXES[form])


def save_picture(study: Study, encoded: Encoded) -> str:
    """Write every form under a new random stem, and return that."""
    picture = random_key()
    for form in SUFFIXES:
        write_private(picture_path(study, picture, form), getattr(encoded, form))
    return picture


def remove_picture(study: Study, picture: str) -> None:
    for form in SUFFIXES:
        picture_path(study, picture, form).unlink(missing_ok=True)


def edit_picture(study: Study, case: Case, edit: Edit) -> None:
    """Apply `edit` to the picture as it is now shown, for good."""
    with study.lock("pictures"), study.change():
        case.refresh_from_db()
        before = case.picture
        pixels = decode_full(picture_path(study, before, "full").read_bytes())
        case.picture = save_picture(study, encode(edit.apply(pixels)))
        case.mirrored ^= edit.mirror
        case.save(update_fields=["picture", "mirrored"])
        transaction.on_commit(lambda: remove_picture(study, before))


def mirror_left_sides(study: Study, protocol: Protocol) -> None:
    """Turn the pictures whose side, or the protocol, has changed since they were stored."""
    pictures = Case.objects.exclude(picture="")
    wrong = [case for case in pictures if case.mirrored != protocol.mirrors(case.side)]
    with track("Mirroring", len(wrong)) as advance:
        for case in wrong:
            edit_picture(study, case, Edit(mirror=True))
            advance(1)


def remove_strays(study: Study) -> None:
    """Delete what an interrupted import or edit left behind. Hold the "pictures" lock."""
    in_use = set(Case.objects.values_list("picture", flat=True))
    for path in study.pictures.iterdir():
        if _OURS.fullmatch(path.name) and path.name.partition(".")[0] not in in_use:
            path.unlink()


def example_path(study: Study, example: str) -> Path:
    return study.pictures / f"example-{hashlib.sha256(example.encode()).hexdigest()[:24]}.jpg"


def save_examples(study: Study, protocol: Protocol) -> None:
    """Keep the pixels, and nothing else, of the pictures that illustrate grades."""
    from panelscale.images.decoding import read_picture  # the decoders are slow to load

    for question in protocol.questions:
        for example in filter(None, (grade.example for grade in question.scale)):
            source = (study.folder / example).resolve()
            if not (source.is_relative_to(study.folder) and source.is_file()):
                raise InputError(
                    f"{FILE_NAME}, question {question.name}: the 'example' {example} "
                    f"is not a file in {study.folder}. Put it there."
                )
            write_private(example_path(study, example), encode(read_picture(source)).screen)
