"""Turning a folder or zip into encoded pictures, on all cores and a few files at a time."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from panelscale.errors import InputError
from panelscale.images.decoding import decode
from panelscale.images.edits import Edit
from panelscale.images.encoding import Encoded, encode
from panelscale.images.picture import WORKERS
from panelscale.images.sources import list_files, walk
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
    duplicate_of: str | None = None


Outcome = Imported | Skipped


def import_pictures(
    source: Path,
    known: Mapping[str, str] | None = None,
    mirror: Callable[[str], bool] = lambda name: False,
    leave_out: Collection[Path] = (),
) -> Iterator[Outcome]:
    """Yield one outcome for each file, in name order.

    `known` names the pictures that are already stored, by fingerprint. `mirror` is asked, on a
    worker thread, whether to mirror the file of a given name.
    """
    first_with = dict(known or {})

    def duplicate(name: str, fingerprint: str) -> Skipped | None:
        if (first := first_with.get(fingerprint)) is None:
            return None
        reason = "it is already imported" if first == name else f"it is a duplicate of {first}"
        return Skipped(name, reason, first)

    def prepare(name: str, content: bytes) -> Outcome:
        try:
            picture, notes = decode(content)
        except InputError as error:
            return Skipped(name, str(error))
        fingerprint = picture.fingerprint
        return duplicate(name, fingerprint) or Imported(
            name, fingerprint, encode(Edit(mirror=mirror(name)).apply(picture)), notes
        )

    with track("Importing pictures", len(list_files(source, leave_out))) as advance:
        for outcome in _in_parallel(prepare, source, leave_out):
            if isinstance(outcome, Imported):  # its twin may have been on another thread
                fingerprint = outcome.fingerprint
                outcome = duplicate(outcome.name, fingerprint) or outcome
                first_with.setdefault(fingerprint, outcome.name)
            yield outcome
            advance(1)


def _in_parallel(
    prepare: Callable[[str, bytes], Outcome], source: Path, leave_out: Collection[Path]
) -> Iterator[Outcome]:
    """Threads suffice, since the codecs release the GIL."""
    pending: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        for name, read in walk(source, leave_out):
            try:
                pending.append(pool.submit(prepare, name, read()))
            except InputError as error:
                pending.append(pool.submit(Skipped, name, str(error)))
            if len(pending) > 2 * WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
