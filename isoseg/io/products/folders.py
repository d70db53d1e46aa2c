"""The files of a folder or an archive, behind one face."""

import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from isoseg.errors import DataError, FileError
from isoseg.io.read.handles import truncated

_MOST_FILES = 50_000
_DEEPEST = 6
_LARGEST_METADATA = 2**24
_METADATA = re.compile(
    r"(MTL\.(txt|xml)|MTD_MSIL\w+\.xml|product_metadata\.xml|\.json|\.gml)$", re.IGNORECASE
)
_LITTER = re.compile(r"(^|/)(\.|__MACOSX/)")


@dataclass(frozen=True)
class Folder:
    root: Path
    members: tuple[str, ...]
    """Relative, with forward slashes, sorted."""
    read: Callable[[str], bytes]
    """Gives the content of a metadata file."""
    archive_prefix: str = ""

    def source(self, member: str) -> str:
        """The name by which GDAL opens a member."""
        return self.archive_prefix + member if self.archive_prefix else str(self.root / member)

    def file(self, member: str) -> str:
        """The file on disk that holds a member."""
        return str(self.root if self.archive_prefix else self.root / member)

    def text(self, member: str) -> str:
        return self.read(member).decode("utf-8-sig", errors="replace")


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz")) and path.is_file()


def directory(root: Path, depth: int = _DEEPEST) -> Folder:
    """The files in `root` and `depth` levels below it."""

    def read(member: str) -> bytes:
        try:
            with (root / member).open("rb") as file:
                return file.read(_LARGEST_METADATA)
        except OSError as error:
            raise FileError(f"cannot read {root / member}: {error.strerror}; check its permissions") from None

    try:
        members = list(islice(_walk(root, "", depth), _MOST_FILES + 1))
    except OSError as error:
        raise FileError(f"cannot list {error.filename}: {error.strerror}; check its permissions") from None
    if len(members) > _MOST_FILES and depth:
        raise DataError(f"{root} holds over {_MOST_FILES:,} files; give the folder of one product")
    return Folder(root, tuple(sorted(members)), read)


def _walk(root: Path, prefix: str, depth: int) -> Iterator[str]:
    with os.scandir(root / prefix) as entries:
        found = [(prefix + entry.name, entry.is_dir()) for entry in entries]
    for member, is_folder in found:
        if not is_folder and not _LITTER.search(member):
            yield member
        elif depth and not _LITTER.search(f"{member}/"):
            yield from _walk(root, f"{member}/", depth - 1)


def archive(path: Path, name: str) -> Folder:
    """Metadata is read in the one pass that lists the members, for a .tar.gz has no index."""
    zipped = path.suffix.lower() == ".zip"
    try:
        contents = {
            member: read() if _METADATA.search(member) and size <= _LARGEST_METADATA else b""
            for stored, size, read in (_zip_entries if zipped else _tar_entries)(path)
            if not _LITTER.search(member := posixpath.normpath(stored.replace("\\", "/")))
        }
    except PermissionError as error:
        raise FileError(f"cannot read {name}: {error.strerror}; check its permissions") from None
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise truncated(name, str(error).partition("\n")[0].rstrip(":")) from None
    except RuntimeError as error:
        raise FileError(f"cannot read inside {name} ({error}); unpack it first") from None
    prefix = f"/vsi{'zip' if zipped else 'tar'}/{{{path}}}/"
    return Folder(path, tuple(sorted(contents)), contents.__getitem__, prefix)


_Entry = tuple[str, int, Callable[[], bytes]]
"""A member's name and size, and a function that reads it before the next is asked for."""


def _zip_entries(path: Path) -> Iterator[_Entry]:
    with zipfile.ZipFile(path) as file:
        for entry in file.infolist():
            if entry.flag_bits & 1:
                raise RuntimeError("it needs a password")
            if entry.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
                raise RuntimeError("it is not compressed with Deflate")
            if not entry.is_dir():
                yield entry.filename, entry.file_size, partial(file.read, entry)


def _tar_entries(path: Path) -> Iterator[_Entry]:
    with tarfile.open(path) as file:
        for entry in file:
            if entry.isfile() and (content := file.extractfile(entry)):
                yield entry.name, entry.size, content.read
