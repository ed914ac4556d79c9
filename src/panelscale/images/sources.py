"""The files in a folder or zip. Nothing is unpacked to disk, and nothing outside is read."""

import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NoReturn, Protocol

from panelscale.errors import InputError
from panelscale.images.picture import check_bytes


class Reader(Protocol):
    """Returns a file's content, or its first `most` bytes; or raises InputError with the reason."""

    def __call__(self, most: int | None = None) -> bytes: ...


Entry = tuple[str, Reader]

PICTURE_SUFFIXES = {".dcm", ".dicom", ".dic", ".ima", ".png", ".jpg", ".jpeg", ".tif", ".tiff"}
_UTF8_FLAG = 0x800
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, NotImplementedError)


class _Zips:
    """Keeps the zip open that was last used. A folder may hold more than can be open at once."""

    archive: zipfile.ZipFile | None = None

    def open(self, path: Path) -> zipfile.ZipFile:
        if self.archive is None or self.archive.filename != str(path):
            self.close()
            try:
                self.archive = zipfile.ZipFile(path)
            except ZIP_ERRORS as error:
                raise InputError("it is damaged or not a zip; copy or export it again") from error
        return self.archive

    def read(self, path: Path, member: zipfile.ZipInfo, most: int | None = None) -> bytes:
        return read_member(self.open(path), member, most)

    def close(self) -> None:
        if self.archive:
            self.archive.close()
        self.archive = None


@contextmanager
def open_files(source: Path, leave_out: Collection[Path] = ()) -> Iterator[dict[str, Reader]]:
    """Every file once, in name order. Read them from one thread."""
    if not source.exists():
        raise InputError(f"{source} does not exist. Give a folder or zip of pictures.")
    entries: Iterable[Entry]
    zips, files, seen = _Zips(), {}, Counter[str]()
    if source.is_dir():
        entries = _walk_folder(source.resolve(), "", {path.resolve() for path in leave_out}, zips)
    elif _is_zip(source):
        entries = _walk_zip(source, "", zips)
    else:
        entries = [(source.name, partial(read_file, source))]
    with closing(zips):
        try:
            for raw_name, read in entries:
                name = raw_name.encode(errors="replace").decode()  # it need not be valid text
                seen[name] += 1
                files[name if seen[name] == 1 else f"{name} ({seen[name]})"] = read
        except InputError as error:
            raise InputError(f"{source} cannot be used: {error}.") from error
        yield files


def case_ids(names: Iterable[str]) -> dict[str, str]:
    """Each file's stem, or its whole path where stems clash."""
    stems = {name: _stem(PurePosixPath(name)) for name in names}
    uses = Counter(stems.values())
    return {
        name: stem if uses[stem] == 1 and stem not in stems else name
        for name, stem in stems.items()
    }


def read_file(path: Path, most: int | None = None) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("it is not an ordinary file")
        check_bytes(status.st_size)
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(_unreadable(error)) from error


def _stem(path: PurePosixPath) -> str:
    """In a name such as 1.2.840.17 the last number is no extension."""
    return path.stem if path.suffix.lower() in PICTURE_SUFFIXES else path.name


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _unreadable(error: OSError) -> str:
    return f"it cannot be read ({error.strerror})"


def _refuse(reason: str, most: int | None = None) -> NoReturn:
    raise InputError(reason)


def _walk_folder(
    folder: Path, prefix: str, leave_out: Collection[Path], zips: _Zips
) -> Iterator[Entry]:
    try:
        paths = sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError as error:
        raise InputError(_unreadable(error)) from error
    for path in paths:
        name = prefix + path.name
        try:
            is_folder = path.is_dir()
            # Windows has links to folders that are not symbolic.
            if path.is_symlink() or (is_folder and path.resolve() != path):
                raise InputError("it is a link; put the file or folder itself here")
            if path in leave_out:
                continue
            if is_folder:
                yield from _walk_folder(path, f"{name}/", leave_out, zips)
            elif _is_zip(path):
                yield from _walk_zip(path, f"{name}/", zips)
            else:
                yield name, partial(read_file, path)
        except InputError as error:
            yield name, partial(_refuse, str(error))
        except OSError as error:
            yield name, partial(_refuse, _unreadable(error))


def _walk_zip(path: Path, prefix: str, zips: _Zips) -> Iterator[Entry]:
    for member in sorted(zips.open(path).infolist(), key=lambda member: member.filename):
        name = _name_of(member).replace("\\", "/")
        if not name.endswith("/"):
            yield prefix + name, partial(zips.read, path, member)


def _name_of(member: zipfile.ZipInfo) -> str:
    """A Mac writes names in UTF-8 and does not say so, which Python then reads as code page 437."""
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def read_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, most: int | None = None
) -> bytes:
    path = PureWindowsPath(member.filename)  # knows both separators, and drives
    if path.anchor or ".." in path.parts:
        raise InputError("its path leads outside the zip")
    if stat.S_ISLNK(member.external_attr >> 16):
        raise InputError("it is a link; put the file itself in the zip")
    if path.suffix.lower() == ".zip":
        raise InputError("it is a zip inside a zip; unpack the outer one and import the folder")
    if member.flag_bits & 1:
        raise InputError("it has a password; unpack the zip and import the folder")
    # Only these two can be read a bounded piece at a time.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("its compression cannot be read; unpack the zip and import the folder")
    check_bytes(member.file_size)
    try:
        with archive.open(member) as file:
            return file.read(most or member.file_size + 1)
    except ZIP_ERRORS as error:
        raise InputError("it is damaged inside the zip; copy or export the zip again") from error
