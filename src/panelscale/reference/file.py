"""A reference as one file: a zip of reference.json and pictures/<anchor's place>.jpg.

An anchor with several views or a stack also has <place>-<view>.jpg and .slices there.
"""

import os
import zipfile
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np
from pydantic import ValidationError

from panelscale import __version__
from panelscale.data import Scale
from panelscale.errors import InputError
from panelscale.families.choice import Choice
from panelscale.grades.panel import Panel
from panelscale.images.encoding import Display
from panelscale.images.picture import in_parallel
from panelscale.images.sources import ZIP_ERRORS, read_member
from panelscale.images.views import SavedView
from panelscale.progress import say, track
from panelscale.reference import layout
from panelscale.reference.anchors import Anchors
from panelscale.reference.grade_link import GradeLink
from panelscale.reference.population import Population
from panelscale.reference.record import Calibration, Reference

_CONTENTS = "reference.json"
# Of the JSON, which is parsed whole. A million anchors take about half of it.
MOST_BYTES = 100_000_000


def write_reference(reference: Reference, path: str | os.PathLike[str]) -> None:
    path = Path(path)
    earlier = check_target(path)
    contents = _pack(reference).model_dump_json().encode()
    _check_size(path, len(contents))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".unfinished-{token_hex(6)}")
    # Patients' pictures are for the owner to pass on.
    draft.touch(0o600 if reference.pictures else 0o666)
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            # Members named by ZipInfo carry no date, so the same scale gives the same bytes.
            archive.writestr(zipfile.ZipInfo(_CONTENTS), contents, zipfile.ZIP_DEFLATED)
            _write_pictures(reference, archive)
        if earlier and earlier.fingerprint != reference.fingerprint:
            kept = path.replace(path.with_stem(f"{path.stem}-{earlier.fingerprint}"))
            say(f"{path} held a different scale, which was kept as {kept.name}.")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_pictures(reference: Reference, archive: zipfile.ZipFile) -> None:
    names, pictures = reference.anchors.names if reference.anchors else (), reference.pictures
    readers = {_picture(place): pictures.get(name) for place, name in enumerate(names)}
    for place, name in enumerate(names):
        for number, view in enumerate(reference.views.get(name, ())):
            readers |= zip(_members(place, number), (view.screen, view.slices), strict=True)
    present = {member: read for member, read in readers.items() if read}
    with track("Saving pictures", len(present)) as advance:
        for member, content in zip(present, in_parallel(present.values()), strict=True):
            archive.writestr(zipfile.ZipInfo(member), content)
            advance(1)


def check_target(path: Path) -> Reference | None:
    """The reference that is saved there, if any. Anything else there is an InputError."""
    try:
        return read_reference(path) if path.exists() else None
    except InputError:
        raise InputError(f"{path} exists and is not a reference. Choose another name.") from None


def read_reference(path: str | os.PathLike[str]) -> Reference:
    """Open a saved scale. Its pictures stay in the file until they are asked for."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Save a reference with `panelscale reference`.")
    try:
        with zipfile.ZipFile(path) as archive:
            members, size = set(archive.namelist()), archive.getinfo(_CONTENTS).file_size
    except (KeyError, *ZIP_ERRORS) as error:
        raise _damaged(path, f"it is not a whole zip file with a {_CONTENTS}") from error
    _check_size(path, size)
    text = _read(path, _CONTENTS)
    try:
        header = layout.Header.model_validate_json(text)
        if header.program != layout.PROGRAM:
            raise _damaged(path, "another program wrote it")
        if header.format > layout.FORMAT:
            raise InputError(
                f"{path} was saved by a newer panelscale (format {header.format}; this one reads "
                f"up to {layout.FORMAT}). Upgrade with `pip install --upgrade panelscale`."
            )
        contents = layout.Contents.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(path, " ".join([*map(str, first["loc"]), first["msg"].lower()])) from error
    names = contents.anchors.names if contents.anchors else ()
    pictures: dict[str, Callable[[], bytes]] = {
        name: partial(_read, path, _picture(place))
        for place, name in enumerate(names)
        if _picture(place) in members
    }
    described = contents.anchors.views if contents.anchors else {}
    views = {
        name: tuple(_unpack_view(path, place, *each) for each in enumerate(described[name]))
        for place, name in enumerate(names)
        if name in described
    }
    return replace(_unpack(contents, pictures), views=views)


def _unpack_view(path: Path, place: int, number: int, view: layout.View) -> SavedView:
    display = Display(**view.model_dump(exclude={"name", "text"}))
    screen, slices = (partial(_read, path, name) for name in _members(place, number))
    pixels = None if view.text else screen, slices if view.slices > 1 else None
    return SavedView(view.name, view.text, display, *pixels)


def _members(place: int, view: int) -> tuple[str, str]:
    return f"pictures/{place}-{view}.jpg", f"pictures/{place}-{view}.slices"


def _picture(place: int) -> str:
    return f"pictures/{place}.jpg"


def _check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{path} is too large: a reference may hold {MOST_BYTES // 10**6} MB besides its "
            f"pictures, not {size // 10**6:,} MB. Make it from fewer cases or raters."
        )


def _damaged(path: Path, fault: object) -> InputError:
    return InputError(
        f"{path} is damaged or is not a reference ({fault}). "
        "Copy it again, or save it again with `panelscale reference`."
    )


def _read(path: Path, member: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return read_member(archive, archive.getinfo(member))
    except (KeyError, *ZIP_ERRORS) as error:
        raise _damaged(path, f"{member} cannot be read from it") from error


def _pack(reference: Reference) -> layout.Contents:
    def lists(**arrays: np.ndarray) -> dict[str, list]:
        return {name: array.tolist() for name, array in arrays.items()}

    parts: dict[str, Any] = dict.fromkeys(["anchors", "grade_link", "calibration"])
    if anchors := reference.anchors:
        cases = lists(**asdict(anchors.population))
        parts["anchors"] = cases | {
            "names": anchors.names,
            "lapse": anchors.choice.lapse,
            "tie_threshold": anchors.choice.threshold,
            "tie_share": anchors.choice.tie_share,
            "side": anchors.side,
            "quirk_sd": anchors.quirk_sd,
            "reliability": anchors.reliability,
            "shared": [] if anchors.shared is None else anchors.shared.tolist(),
            "views": {
                name: [{"name": v.name, "text": v.text, **asdict(v.display)} for v in views]
                for name, views in reference.views.items()
            },
        }
    if link := reference.grade_link:
        parts["grade_link"] = {"question": link.question, "scale": link.scale.labels}
        parts["grade_link"] |= {"slope": link.slope, **lists(threshold=link.threshold)}
    if calibration := reference.calibration:
        panel, cases = calibration.panel, lists(**asdict(calibration.population))
        draws = lists(slope=panel.slope, threshold=panel.threshold, cutpoints=panel.cutpoints)
        draws |= lists(ambiguity_sd=panel.ambiguity_sd, slip=panel.slip)
        names = {"scale": panel.scale.labels, "raters": panel.raters, "witness": panel.witness}
        parts["calibration"] = names | draws | cases
    header = {"program": layout.PROGRAM, "format": layout.FORMAT, "version": __version__}
    plain = {
        name: getattr(reference, name) for name in ("question", "prompt", "notes", "simulated")
    }
    return layout.Contents.model_validate(header | plain | parts)


def _unpack(contents: layout.Contents, pictures: dict[str, Callable[[], bytes]]) -> Reference:
    def population(cases: layout.Cases) -> Population:
        return Population(np.array(cases.severity), np.array(cases.sd))

    anchors = link = calibration = None
    if saved := contents.anchors:
        choice = Choice(saved.lapse, saved.tie_threshold, saved.tie_share)
        shared = np.array(saved.shared) if saved.shared else None
        habits = choice, saved.side, saved.quirk_sd
        anchors = Anchors(saved.names, population(saved), *habits, saved.reliability, shared)
    if match := contents.grade_link:
        link = GradeLink(match.question, Scale(match.scale), match.slope, np.array(match.threshold))
    if raters := contents.calibration:
        panel = Panel(
            Scale(raters.scale),
            raters.raters,
            np.array(raters.slope),
            np.array(raters.threshold),
            np.array(raters.cutpoints),
            np.array(raters.ambiguity_sd),
            np.array(raters.slip),
            raters.witness,
        )
        calibration = Calibration(panel, population(raters))
    return Reference(
        contents.question,
        anchors,
        link,
        calibration,
        pictures,
        contents.prompt,
        contents.notes,
        contents.simulated,
    )
