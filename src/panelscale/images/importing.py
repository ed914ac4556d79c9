"""Turning a folder or zip into encoded pictures, on all cores and a few files at a time."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from panelscale.errors import InputError
from panelscale.images.decoding import decode, is_picture
from panelscale.images.edits import Edit
from panelscale.images.encoding import Encoded, encode
from panelscale.images.exposures import read_exposure
from panelscale.images.picture import WORKERS
from panelscale.images.sources import PICTURE_SUFFIXES, Entry, list_files, walk
from panelscale.progress import track


@dataclass(frozen=True)
class Imported:
    """A new picture. The fingerprint is that of its pixels before any mirroring."""

    name: str
    fingerprint: str
    encoded: Encoded
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Skipped:
    """A file that gives no new picture, and why."""

    name: str
    reason: str
    # Only for a duplicate.
    fingerprint: str = ""


Outcome = Imported | Skipped


def holds_pictures(source: Path, leave_out: Collection[Path] = ()) -> bool:
    """Whether any file is meant as a picture, be it one that cannot be read."""
    for name, read in walk(source, leave_out):
        suffix = PurePosixPath(name).suffix.lower()
        with suppress(InputError):
            if suffix in PICTURE_SUFFIXES or (suffix != ".txt" and is_picture(read())):
                return True
    return False


def import_pictures(
    source: Path,
    known: Mapping[str, str] | None = None,
    mirror: Callable[[str], bool] = lambda name: False,
    leave_out: Collection[Path] = (),
    only: Collection[str] | None = None,
) -> Iterator[Outcome]:
    """Yield one outcome for each file, or each of `only`: in name order, but raw pictures last.

    `known` names the pictures that are already stored, by fingerprint. `mirror` is asked, on a
    worker thread, whether to mirror the file of a given name.
    """
    names = set(list_files(source, leave_out) if only is None else only)
    first_with = dict(known or {})
    raw: set[str] = set()
    processed: dict[str, str] = {}  # a file's name, by each sign of its exposure

    def duplicate(name: str, fingerprint: str) -> Skipped | None:
        if (first := first_with.get(fingerprint)) is None:
            return None
        reason = "it is already imported" if first == name else f"it is a duplicate of {first}"
        return Skipped(name, reason, fingerprint)

    def prepare(name: str, content: bytes) -> Outcome | None:
        exposure = read_exposure(content)
        if exposure.is_raw and name not in raw:
            raw.add(name)
            return None
        if exposure.is_raw and (shared := exposure.signs & processed.keys()):
            twin = processed[min(shared)]
            return Skipped(name, f"it is the raw picture (for processing) of {twin}")
        try:
            picture, notes = decode(content)
        except InputError as error:
            return Skipped(name, str(error))
        if not exposure.is_raw:
            processed.update(dict.fromkeys(exposure.signs, name))
        fingerprint = picture.fingerprint
        return duplicate(name, fingerprint) or Imported(
            name, fingerprint, encode(Edit(mirror=mirror(name)).apply(picture)), notes
        )

    with track("Importing pictures", len(names)) as advance:
        for batch in (names, raw):
            files = (each for each in walk(source, leave_out) if each[0] in batch)
            for outcome in filter(None, _in_parallel(prepare, files) if batch else ()):
                if isinstance(outcome, Imported):  # its twin may have been on another thread
                    fingerprint = outcome.fingerprint
                    outcome = duplicate(outcome.name, fingerprint) or outcome
                    first_with.setdefault(fingerprint, outcome.name)
                yield outcome
                advance(1)


def _in_parallel(
    prepare: Callable[[str, bytes], Outcome | None], files: Iterable[Entry]
) -> Iterator[Outcome | None]:
    """Threads suffice, since the codecs release the GIL."""
    pending: deque[Future[Outcome | None]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        for name, read in files:
            try:
                pending.append(pool.submit(prepare, name, read()))
            except InputError as error:
                pending.append(pool.submit(Skipped, name, str(error)))
            if len(pending) > 2 * WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
