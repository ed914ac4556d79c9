"""The stored forms of a picture. An edit replaces them all, so nothing masked is kept."""

import hashlib
import re
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from panelscale.errors import InputError
from panelscale.images.edits import Edit
from panelscale.images.encoding import Encoded, decode_full, encode
from panelscale.images.picture import WORKERS
from panelscale.progress import track
from panelscale.store import layout
from panelscale.store.files import erase, remove_folder, write_private
from panelscale.store.models import Case, random_key
from panelscale.store.protocol.schema import Protocol, Question
from panelscale.store.study import Study

SUFFIXES = {"screen": ".jpg", "thumbnail": ".small.jpg", "full": ".levels.gz"}
_OURS = re.compile(r"[0-9a-f]{24}\..*|(?!example-).*\.part")
EDITS_PER_COMMIT = 16

# Hears what is being done, how much of it is done, and of how much.
Tell = Callable[[str, int, int], None]


def tell_nobody(doing: str, done: int, total: int) -> None:
    pass


def picture_path(study: Study, picture: str, form: str) -> Path:
    return study.pictures / (picture + SUFFIXES[form])


def picture_names(picture: str) -> list[str]:
    """Its files, within a study's folder or a backup."""
    return [f"{layout.PICTURES}/{picture}{suffix}" for suffix in SUFFIXES.values()]


def has_picture(folder: Path, picture: str) -> bool:
    return all((folder / name).is_file() for name in picture_names(picture))


def save_picture(study: Study, encoded: Encoded) -> str:
    """Write every form under a new stem, and return that."""
    # Sorts after the stems made before it, by which a restore knows the later of two versions.
    picture = f"{time.time_ns():016x}{random_key()[:8]}"
    for form in SUFFIXES:
        write_private(picture_path(study, picture, form), getattr(encoded, form))
    return picture


def edit_pictures(
    study: Study, edits: Mapping[Case, Edit], record: Callable[[], None] = lambda: None
) -> None:
    """Apply each edit, for good, to the picture as it is now shown.

    The cases are saved as given, and with them whatever `record` writes, all or none.
    """

    def redraw(case: Case) -> str:
        if edits[case] == Edit():
            return case.picture
        pixels = decode_full(picture_path(study, case.picture, "full").read_bytes())
        return save_picture(study, encode(edits[case].apply(pixels)))

    with study.lock("pictures"):
        # Outside the transaction, for which raters' answers would have to wait.
        with ThreadPoolExecutor(WORKERS) as pool:
            pictures = list(pool.map(redraw, edits))
        replaced = {case.picture for case in edits} - set(pictures)
        with study.change() as state:
            for case, picture in zip(edits, pictures, strict=True):
                case.picture = picture
                case.save()
            if replaced or any(case.excluded for case in edits):
                state.last_edit = random_key()
                state.save()
            record()
        for picture, form in product(replaced, SUFFIXES):
            erase(picture_path(study, picture, form))
        if replaced:
            remove_folder(study.folder / layout.REPORTS)


def wrongly_turned(protocol: Protocol) -> list[Case]:
    """The pictures whose side, or the protocol, has changed since they were stored."""
    pictures = Case.objects.exclude(picture="")
    return [case for case in pictures if case.mirrored != protocol.mirrors(case.side)]


def turn_for_its_side(case: Case, protocol: Protocol) -> Edit:
    """Mark the case as mirrored or not, and return the edit that makes it so."""
    before, case.mirrored = case.mirrored, protocol.mirrors(case.side)
    return Edit(mirror=before != case.mirrored)


def mirror_left_sides(study: Study, tell: Tell = tell_nobody) -> None:
    # Again and again, as the organiser may change their mind meanwhile.
    while True:
        with study.lock("pictures"):
            if not (wrong := wrongly_turned(protocol := study.protocol())):
                return
            _turn(study, wrong, protocol, tell)


def _turn(study: Study, wrong: list[Case], protocol: Protocol, tell: Tell) -> None:
    with track("Mirroring", len(wrong)) as advance:
        for start in range(0, len(wrong), EDITS_PER_COMMIT):
            tell("Mirroring", start, len(wrong))
            some = wrong[start : start + EDITS_PER_COMMIT]
            edit_pictures(study, {case: turn_for_its_side(case, protocol) for case in some})
            advance(len(some))


def remove_leftovers(study: Study) -> None:
    """Delete the pixels that an interrupted upload, import or edit left behind."""
    with study.lock("pictures"), study.connected():
        remove_folder(study.folder / layout.UPLOADS)
        remove_strays(study)


def _strays(study: Study) -> list[Path]:
    in_use = set(Case.objects.values_list("picture", flat=True))
    return [
        path
        for path in study.pictures.iterdir()
        if path.name.partition(".")[0] not in in_use and _OURS.fullmatch(path.name)
    ]


def remove_strays(study: Study) -> None:
    """Delete the stored pictures that no case uses. Hold the "pictures" lock."""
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


def example_case(example: str) -> Case | None:
    return Case.objects.filter(code=example).exclude(picture="").first()


def example_path(study: Study, example: str) -> Path:
    """An example that is one of the cases has no copy, which a later mask would miss."""
    if case := example_case(example):
        return picture_path(study, case.picture, "screen")
    return study.pictures / f"example-{hashlib.sha256(example.encode()).hexdigest()[:24]}.jpg"


def save_examples(study: Study, questions: Iterable[Question]) -> None:
    """Keep the pixels, and nothing else, of the files that illustrate grades."""
    from panelscale.images.decoding import read_picture  # the decoders are slow to load

    for question in questions:
        for example in question.examples:
            if example_case(example):
                continue
            source = (study.folder / example).resolve()
            if not (source.is_relative_to(study.folder) and source.is_file()):
                raise InputError(
                    f"Question {question.name}: the example {example} is not a file in "
                    f"{study.folder}, nor the id of a picture in the study."
                )
            write_private(example_path(study, example), encode(read_picture(source)).screen)
