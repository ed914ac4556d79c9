"""Turning a folder or zip into encoded pictures, on all cores and a few files at a time."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from panelscale.errors import InputError
from panelscale.images.decoding import decode, is_picture
from panelscale.images.edits import Edit
from panelscale.images.encoding import Encoded, encode
from panelscale.images.picture import in_parallel
from panelscale.images.series import Bundle, Sorting
from panelscale.images.sources import PICTURE_SUFFIXES, Reader
from panelscale.images.stacks import import_stack
from panelscale.progress import track


@dataclass(frozen=True)
class Imported:
    """A new picture or stack. The fingerprint is that of its pixels before any mirroring."""

    bundle: Bundle
    fingerprint: str
    encoded: Encoded
    notes: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.bundle.name


@dataclass(frozen=True)
class Skipped:
    """A file, or the first of a stack's, that gives no new picture, and why."""

    name: str
    reason: str
    # Only for a duplicate.
    fingerprint: str = ""


Outcome = Imported | Skipped


def holds_pictures(files: Mapping[str, Reader]) -> bool:
    """Whether any file is meant as a picture, be it one that cannot be read."""
    for name, read in files.items():
        suffix = PurePosixPath(name).suffix.lower()
        with suppress(InputError):
            if suffix in PICTURE_SUFFIXES or (suffix != ".txt" and is_picture(read(1024))):
                return True
    return False


def import_pictures(
    sorting: Sorting,
    known: Mapping[str, str] | None = None,
    mirror: Callable[[str], bool] = lambda name: False,
    spool: Callable[[], IO[bytes]] = io.BytesIO,
) -> Iterator[Outcome]:
    """Yield an outcome for each bundle: single pictures first, then raw ones, and stacks last.

    `known` names the pictures that are already stored, by fingerprint. `mirror` is asked, on any
    thread, whether to mirror the bundle of a given name. `spool` opens a file for a stack.
    """
    first_with = dict(known or {})
    processed: dict[str, str] = {}  # a file's name, by each sign of its exposure

    def duplicate(name: str, fingerprint: str) -> Skipped | None:
        if (first := first_with.get(fingerprint)) is None:
            return None
        reason = "it is already imported" if first == name else f"it is a duplicate of {first}"
        return Skipped(name, reason, fingerprint)

    def prepare(bundle: Bundle, content: bytes) -> Outcome:
        name = bundle.name
        try:
            picture, notes = decode(content)
        except InputError as error:
            return Skipped(name, str(error))
        if not bundle.header.is_raw:
            processed.update(dict.fromkeys(bundle.header.signs, name))
        fingerprint = picture.fingerprint
        return duplicate(name, fingerprint) or Imported(
            bundle, fingerprint, encode(Edit(mirror=mirror(name)).apply(picture)), notes
        )

    def fetch(bundle: Bundle) -> Callable[[], Outcome]:
        if bundle.header.is_raw and (shared := bundle.header.signs & processed.keys()):
            why = f"it is the raw picture (for processing) of {processed[min(shared)]}"
            return partial(Skipped, bundle.name, why)
        try:
            return partial(prepare, bundle, sorting.files[bundle.name]())
        except InputError as error:
            return partial(Skipped, bundle.name, str(error))

    def stack(bundle: Bundle) -> Outcome:
        file, mirrored = spool(), mirror(bundle.name)
        try:
            encoded, fingerprint, notes = import_stack(bundle.slices, sorting.files, mirrored, file)
        except InputError as error:
            file.close()
            return Skipped(bundle.name, str(error))
        if copy := duplicate(bundle.name, fingerprint):
            file.close()
        return copy or Imported(bundle, fingerprint, encoded, tuple(notes))

    def outcomes() -> Iterator[Outcome]:
        singles = [each for each in sorting.bundles if not each.slices]
        for raw in (False, True):
            yield from in_parallel(fetch(each) for each in singles if each.header.is_raw == raw)
        yield from (stack(each) for each in sorting.bundles if each.slices)

    with track("Importing pictures", len(sorting.bundles)) as advance:
        for outcome in outcomes():
            if isinstance(outcome, Imported):  # its twin may have been on another thread
                fingerprint = outcome.fingerprint
                outcome = duplicate(outcome.name, fingerprint) or outcome
                first_with.setdefault(fingerprint, outcome.name)
            yield outcome
            advance(1)
