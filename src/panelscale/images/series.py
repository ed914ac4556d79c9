"""Which files make one stack, in what order, and what is amiss with it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from panelscale.data.names import natural_key
from panelscale.errors import InputError, list_some
from panelscale.images.decoding import reading_pixels
from panelscale.images.dicom import read_dataset, read_frame
from panelscale.images.headers import Header, Slice, read_header
from panelscale.images.picture import refuse_stack
from panelscale.images.sources import Reader

# Fewer PNG or JPEG files in a view's folder are separate pictures.
LEAST_EXPORTED_SLICES = 5
_SAME_PLACE_MM, _PARALLEL, _GAP = 0.01, 0.9999, 1.5

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Bundle:
    """The files of one picture. `slices` are in order, and empty unless it is a stack."""

    files: tuple[str, ...]
    header: Header
    slices: tuple[Slice, ...] = ()
    notes: tuple[str, ...] = ()
    # What makes it unfit for raters, unless the organiser looks and says otherwise.
    doubts: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.files[0]


@dataclass
class Sorting:
    """Every file is in a bundle, or is `skipped` for a reason."""

    files: Mapping[str, Reader]
    bundles: list[Bundle] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)


def sort_files(
    files: Mapping[str, Reader],
    views: Mapping[str, Hashable] | None = None,
    folders: Mapping[str, Hashable] | None = None,
) -> Sorting:
    """Files that differ in their `views` are never stacked. PNG and JPEG files, which say nothing
    of their series, are stacked by their `folders`."""
    sorting, views, folders = Sorting(files), views or {}, folders or {}
    headers = {name: read_header(name, read) for name, read in files.items()}

    def series_of(name: str) -> Hashable:
        header = headers[name]
        return header.series or (header.is_raster and folders.get(name)) or (name,)

    for names in _groups(files, series_of):
        header = headers[names[0]]
        if header.series:
            for part in _by_view(names, views, sorting):
                _add_series(sorting, [headers[name].slices[0] for name in part], headers)
        elif len(names) >= LEAST_EXPORTED_SLICES:
            slices = [Slice(name) for name in sorted(names, key=natural_key)]
            _add(sorting, slices, header, ["its slices are in the order of their files' names"])
        elif header.slices:
            _add_frames(sorting, header)
        else:
            sorting.bundles += [Bundle((name,), headers[name]) for name in names]
    return sorting


def _groups(things: Iterable[Thing], key: Callable[[Thing], Hashable]) -> list[list[Thing]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return list(groups.values())


def _by_view(names: list[str], views: Mapping[str, Hashable], sorting: Sorting) -> list[list[str]]:
    """One named slice stands for its series, unless others are named as other views."""
    parts = _groups((name for name in names if name in views), views.__getitem__)
    if len(parts) < 2:
        return [names]
    why = "the table of cases divides its series, and has no row for it"
    sorting.skipped += [(name, why) for name in names if name not in views]
    return parts


def _add_frames(sorting: Sorting, header: Header) -> None:
    """Frames without places of their own, as a film's are, stay in their order."""
    slices, depths = list(header.slices), _depths(header.slices)
    places = len(_by_place(slices, depths)) if depths else 0
    if places == len(slices):
        slices.sort(key=depths.__getitem__)
        _add(sorting, slices, header, doubts=_gaps(slices))
    else:
        is_mixed = places > 1 or len({each.plane for each in slices}) > 1
        doubt = "its frames differ in direction or come twice at one place, and are shown as stored"
        _add(sorting, slices, header, doubts=[doubt] * is_mixed)


def _add_series(sorting: Sorting, slices: list[Slice], headers: Mapping[str, Header]) -> None:
    alike = _groups(slices, lambda each: (each.size, each.plane))
    if any(len(each) > 1 for each in alike):
        why = "it differs in size or direction from the slices of its series, as a localiser does"
        sorting.skipped += [(each[0].file, why) for each in alike if len(each) == 1]
        alike = [each for each in alike if len(each) > 1]
    stacks = [stack for each in alike for stack in _stacks_among(sorting, each)]
    mixed = [f"it is one of {len(stacks)} stacks that are mixed in one series"] * (len(stacks) > 1)
    for stack, notes in stacks:
        _add(sorting, stack, headers[stack[0].file], notes, mixed + _gaps(stack))


def _stacks_among(sorting: Sorting, slices: list[Slice]) -> Iterator[tuple[list[Slice], list[str]]]:
    """Each in order, with notes. One series may pass through the same places several times."""
    if refusal := _past_limit(slices):
        sorting.skipped.append((slices[0].file, refusal))
        return
    depths, notes = _depths(slices), []
    if not depths:
        numbered = None not in {each.number for each in slices}
        by_name = sorted(slices, key=lambda each: natural_key(each.file))
        depths = {s: s.number or 0 if numbered else place for place, s in enumerate(by_name)}
        order = "their numbers" if numbered else "their files' names"
        notes.append(f"its slices are not parallel or have no position, and follow {order}")
    places = [_without_copies(sorting, each) for each in _by_place(slices, depths)]
    kept = [each for place in places for each in place]
    if doubled := len(slices) - len(kept):
        notes.append(f"{doubled:,} of its slices came twice, and each is shown once")
    if len(kept) == len(places):
        yield kept, notes
    elif len(places) == 1 and len({each.number for each in kept}) == len(kept) > 2:
        yield sorted(kept, key=lambda each: each.number or 0), ["its slices are all at one place"]
    elif all(len({s.phase for s in place}) == len(place) == len(places[0]) for place in places):
        yield from ((phase, notes) for phase in _groups(kept, lambda each: each.phase))
    else:
        twins = [each.file for each in next(place for place in places if len(place) > 1)]
        why = (
            f"its series has different slices at one place, such as {list_some(twins, 3)}, so all "
            f"{len(slices):,} are left out; export one series at a time"
        )
        sorting.skipped.append((slices[0].file, why))


def _depths(slices: Sequence[Slice]) -> dict[Slice, float]:
    """From head to feet, front to back, or right to left. Empty unless the slices are parallel."""
    if not all(each.normal for each in slices):
        return {}
    normals = np.array([each.normal for each in slices])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    if abs(normals @ normals[0]).min() < _PARALLEL:
        return {}
    axis = abs(normals[0]).argmax()
    direction = normals[0] * np.sign(normals[0, axis]) * (-1 if axis == 2 else 1)
    return dict(zip(slices, np.array([each.position for each in slices]) @ direction, strict=True))


def _by_place(slices: Sequence[Slice], depths: Mapping[Slice, float]) -> list[list[Slice]]:
    places: list[list[Slice]] = []
    for each in sorted(slices, key=depths.__getitem__):
        if not places or depths[each] - depths[places[-1][0]] > _SAME_PLACE_MM:
            places.append([])
        places[-1].append(each)
    return places


def _without_copies(sorting: Sorting, at_one_place: list[Slice]) -> list[Slice]:
    if len(at_one_place) == 1:
        return at_one_place
    firsts: dict[object, Slice] = {}
    for each in at_one_place:
        content: object = each.file
        with suppress(InputError), reading_pixels():
            stored, _ = read_frame(read_dataset(sorting.files[each.file]()))
            content = hashlib.sha256(stored.tobytes()).digest()
        if (first := firsts.setdefault(content, each)) is not each:
            sorting.skipped.append((each.file, f"it is a duplicate of {first.file}"))
    return list(firsts.values())


def _gaps(slices: Sequence[Slice]) -> list[str]:
    depths = _depths(slices) or {each: each.number or 0 for each in slices}
    steps = np.diff([depths[each] for each in slices])
    # The lower quartile, as most steps may be gaps, and two passes may overlap in a short one.
    if len(steps) < 2 or (usual := sorted(steps)[(len(steps) - 1) // 4]) <= _SAME_PLACE_MM:
        return []
    if not len(gaps := np.flatnonzero(steps > _GAP * usual)):
        return []
    missing = int(np.rint(steps[gaps] / usual - 1).sum())
    count = "1 slice seems" if missing == 1 else f"{missing:,} slices seem"
    return [f"{count} to be missing, after slice {list_some(gaps + 1, 5)} of {len(slices):,}"]


def _past_limit(slices: Sequence[Slice]) -> str:
    # The limit is on what is kept, and a folder may have been copied.
    count = len({(each.frame, each.position, each.number or each.file) for each in slices})
    return refuse_stack(count, *slices[0].size[:2])


def _add(
    sorting: Sorting,
    slices: list[Slice],
    header: Header,
    notes: Sequence[str] = (),
    doubts: Sequence[str] = (),
) -> None:
    files = tuple(sorted({each.file for each in slices}))
    if refusal := _past_limit(slices):
        sorting.skipped.append((files[0], refusal))
    elif len(slices) > 1:
        sorting.bundles.append(Bundle(files, header, tuple(slices), tuple(notes), tuple(doubts)))
    else:
        lone = ("it is a single slice of a scan",)
        sorting.bundles.append(Bundle(files, header, (), lone, tuple(doubts)))
