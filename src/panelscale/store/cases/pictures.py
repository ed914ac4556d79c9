"""The stored forms of a picture. An edit replaces them all, so nothing masked is kept."""

import hashlib
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path
from typing import IO

from panelscale.errors import InputError
from panelscale.images.edits import Edit
from panelscale.images.encoding import Display, Encoded, decode_full, edit_stack, encode
from panelscale.images.picture import in_parallel
from panelscale.progress import track
from panelscale.store import layout
from panelscale.store.cases.grouping import all_views
from panelscale.store.files import erase, remove_folder, write_private, writing_private
from panelscale.store.models import View, random_key
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.study import Study

# Every picture has the first three, and a stack the last as well.
SUFFIXES = {"screen": ".jpg", "thumbnail": ".small.jpg", "full": ".levels.gz", "slices": ".slices"}
_OURS = re.compile(r"[0-9a-f]{24}\..*|(?!example-).*\.part")
EDITS_PER_COMMIT = 16

# Hears what is being done, how much of it is done, and of how much.
Tell = Callable[[str, int, int], None]


def tell_nobody(doing: str, done: int, total: int) -> None:
    pass


def picture_path(study: Study, picture: str, form: str) -> Path:
    return study.pictures / (picture + SUFFIXES[form])


def picture_names(view: View) -> list[str]:
    """Its files, within a study's folder or a backup."""
    suffixes = (SUFFIXES[form] for form in SUFFIXES if form != "slices" or view.is_stack)
    return [f"{layout.PICTURES}/{view.picture}{suffix}" for suffix in suffixes]


def has_picture(folder: Path, view: View) -> bool:
    return all((folder / name).is_file() for name in picture_names(view))


def open_spool(study: Study) -> IO[bytes]:
    """For a stack on its way in. The file is as private as the study, and goes when closed."""
    return tempfile.TemporaryFile(dir=study.pictures)


def save_picture(study: Study, view: View, encoded: Encoded) -> None:
    """Write every form under a new stem, and give it to the view, which is not saved."""
    # Sorts after the stems made before it, by which a restore knows the later of two versions.
    picture = f"{time.time_ns():016x}{random_key()[:8]}"
    for form in ("screen", "thumbnail", "full"):
        write_private(picture_path(study, picture, form), getattr(encoded, form))
    if encoded.slices:
        encoded.slices.seek(0)
        with writing_private(picture_path(study, picture, "slices")) as file:
            shutil.copyfileobj(encoded.slices, file)
    view.picture, view.display = picture, asdict(encoded.display)


def edit_pictures(
    study: Study, edits: Mapping[View, Edit], record: Callable[[], None] = lambda: None
) -> None:
    """Apply each edit, for good, to the picture as it is now shown.

    The views are saved as given, and with them whatever `record` writes, all or none.
    """

    def redraw(view: View) -> str:
        old, edit, display = view.picture, edits[view], Display(**view.display)
        if view.is_stack:
            with picture_path(study, old, "slices").open("rb") as file, open_spool(study) as spool:
                save_picture(study, view, edit_stack(file, edit, display, spool))
        else:
            pixels = decode_full(picture_path(study, old, "full").read_bytes())
            save_picture(study, view, encode(edit.apply(pixels), display))
        return old

    with study.lock("pictures"):
        # Outside the transaction, for which raters' answers would have to wait.
        replaced = list(
            in_parallel(partial(redraw, view) for view in edits if edits[view] != Edit())
        )
        with study.change() as state:
            for view in edits:
                view.save()
            if replaced or any(view.case.excluded for view in edits):
                state.last_edit = random_key()
                state.save()
            record()
        for picture, form in product(replaced, SUFFIXES):
            erase(picture_path(study, picture, form))
        if replaced:
            remove_folder(study.folder / layout.REPORTS)


def wrongly_turned(protocol: Protocol) -> list[View]:
    """The pictures whose side, or the protocol, has changed since they were stored."""
    return [v for v in all_views() if v.picture and v.mirrored != protocol.mirrors(v.case.side)]


def turn_for_its_side(view: View, protocol: Protocol) -> Edit:
    """Mark the picture as mirrored or not, and return the edit that makes it so."""
    before, view.mirrored = view.mirrored, protocol.mirrors(view.case.side)
    return Edit() if before == view.mirrored else Edit.other_side(Display(**view.display).sagittal)


def mirror_left_sides(study: Study, tell: Tell = tell_nobody) -> None:
    # Again and again, as the organiser may change their mind meanwhile.
    while True:
        with study.lock("pictures"):
            if not (wrong := wrongly_turned(protocol := study.protocol())):
                return
            _turn(study, wrong, protocol, tell)


def _turn(study: Study, wrong: list[View], protocol: Protocol, tell: Tell) -> None:
    with track("Mirroring", len(wrong)) as advance:
        for start in range(0, len(wrong), EDITS_PER_COMMIT):
            tell("Mirroring", start, len(wrong))
            some = wrong[start : start + EDITS_PER_COMMIT]
            edit_pictures(study, {view: turn_for_its_side(view, protocol) for view in some})
            advance(len(some))


def remove_leftovers(study: Study) -> None:
    """Delete the pixels that an interrupted upload, import or edit left behind."""
    with study.lock("pictures"), study.connected():
        remove_folder(study.folder / layout.UPLOADS)
        remove_strays(study)


def _strays(study: Study) -> list[Path]:
    in_use = set(View.objects.values_list("picture", flat=True))
    return [
        path
        for path in study.pictures.iterdir()
        if path.name.partition(".")[0] not in in_use and _OURS.fullmatch(path.name)
    ]


def remove_strays(study: Study) -> None:
    """Delete the stored pictures that no view uses. Hold the "pictures" lock."""
    strays = _strays(study)
    if any(path.stat().st_size for path in strays):
        # An edit that was cut short may not have come to the reports either.
        remove_folder(study.folder / layout.REPORTS)
    for path in strays:
        erase(path)


def unerased(study: Study) -> list[Path]:
    """After an edit, the files with old pixels that another program has kept from being erased."""
    folders = (study.folder / name for name in (layout.REPORTS, layout.UPLOADS))
    left = [*_strays(study), *(path for folder in folders for path in folder.rglob("*"))]
    return [path for path in left if path.is_file() and path.stat().st_size]


def example_view(example: str) -> View | None:
    views = View.objects.filter(case__code=example).exclude(picture="")
    return min(views, key=lambda view: view.rank, default=None)


def example_path(study: Study, example: str) -> Path:
    """An example that is one of the cases has no copy, which a later mask would miss."""
    if view := example_view(example):
        return picture_path(study, view.picture, "screen")
    return study.pictures / f"example-{hashlib.sha256(example.encode()).hexdigest()[:24]}.jpg"


def save_examples(study: Study, questions: Iterable[Question]) -> None:
    """Keep the pixels, and nothing else, of the files that illustrate grades."""
    from panelscale.images.decoding import read_picture  # the decoders are slow to load

    for question in questions:
        for example in question.examples:
            if example_view(example):
                continue
            source = (study.folder / example).resolve()
            if not (source.is_relative_to(study.folder) and source.is_file()):
                raise InputError(
                    f"Question {question.name}: the example {example} is not a file in "
                    f"{study.folder}, nor the id of a picture in the study."
                )
            write_private(example_path(study, example), encode(read_picture(source)).screen)
