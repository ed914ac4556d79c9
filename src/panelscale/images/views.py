"""A case's views outside a study: in a reference, or as the new case that is being placed."""

import io
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from panelscale.errors import InputError, list_some
from panelscale.images.decoding import decode
from panelscale.images.encoding import AS_IT_IS, Display, Encoded, encode
from panelscale.images.importing import Imported, Skipped, import_pictures
from panelscale.images.picture import MOST_VIEWS
from panelscale.images.series import sort_files
from panelscale.images.sources import Reader, open_files
from panelscale.progress import say


@dataclass(frozen=True)
class SavedView:
    """A text; or a picture, whose JPEG and, for a stack, slices are read when they are needed."""

    name: str = ""
    text: str = ""
    display: Display = AS_IT_IS
    screen: Callable[[], bytes] | None = None
    slices: Callable[[], bytes] | None = None

    def load(self) -> Encoded | None:
        if self.screen and self.slices:
            return Encoded(self.screen(), b"", b"", self.display, io.BytesIO(self.slices()))
        return encode(decode(self.screen())[0]) if self.screen else None


def read_views(paths: Sequence[Path], mirror: bool) -> list[Encoded]:
    """The pictures and stacks in these files, folders or zips. What is left out is said."""
    files: dict[str, Reader] = {}
    origins: dict[str, Path] = {}
    with ExitStack() as stack:
        for path in paths:
            for name, read in stack.enter_context(open_files(path)).items():
                name = str(path if name == path.name and path.is_file() else path / name)
                files[name], origins[name] = read, path
        sorting = sort_files(files, folders=origins)
        if len(sorting.bundles) > 2 * MOST_VIEWS:
            raise InputError(f"{list_some(paths, 3)}: these are too many pictures for one case.")
        outcomes = list(import_pictures(sorting, mirror=lambda _: mirror))
    found = [each for each in outcomes if isinstance(each, Imported)]
    skipped = sorting.skipped + [(o.name, o.reason) for o in outcomes if isinstance(o, Skipped)]
    if not found:
        name, reason = skipped[0] if skipped else (str(paths[0]), "it is empty")
        raise InputError(f"{name} cannot be used: {reason}.")
    for name, reason in skipped + [(o.name, why) for o in found for why in o.bundle.doubts]:
        say(f"Warning: {name}: {reason}.")
    return [
        each.encoded for each in sorted(found, key=lambda each: paths.index(origins[each.name]))
    ]
