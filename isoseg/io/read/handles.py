"""Open GDAL datasets, one for each thread, and GDAL's failures in plain words."""

import os
import re
import threading
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from weakref import WeakSet
from xml.etree import ElementTree

import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import MemoryFile

from isoseg.errors import FileError, ignoring
from isoseg.io.read.names import is_path, is_remote
from isoseg.io.redaction import redact, redact_logs, remember_secret

GDAL_ERRORS = (RasterioError, CPLE_BaseError)

_SETTINGS = {
    # Our own threads fill the cores, and errors on GDAL's threads would not reach us.
    "GDAL_NUM_THREADS": "1",
    "VRT_NUM_THREADS": "1",
    # Leave no index file beside a .tar.gz.
    "CPL_VSIL_GZIP_WRITE_PROPERTIES": "NO",
    # This shortcut returns a truncated PNG without an error.
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
    "GDAL_HTTP_MAX_RETRY": "2",
    "GDAL_HTTP_RETRY_DELAY": "0.5",
    "GDAL_HTTP_CONNECTTIMEOUT": "30",
    "GDAL_HTTP_LOW_SPEED_TIME": "60",
    "GDAL_HTTP_LOW_SPEED_LIMIT": "1",
}
# Hundreds of layers, each open in every thread, would pass the system's limit on open files.
_MOST_OPEN = max(64, os.sysconf("SC_OPEN_MAX") // 2) if hasattr(os, "sysconf") else 256
_all_open: WeakSet[Any] = WeakSet()

redact_logs(*(f"rasterio{module}" for module in ("", ".env", "._env", "._err", "._base", "._io")))


class UnknownFormatError(FileError):
    """No GDAL driver recognises the file."""


class Handles:
    """A dataset's handles. Threads that share one get wrong pixels, with no error."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._open: dict[tuple[int, int], Any] = {}
        if is_remote(path):
            remember_secret(path)
        settings = dict(_SETTINGS)
        if is_remote(path) and re.search(r"\.tiff?(\?|$)", path, re.IGNORECASE):
            # A cloud-optimised GeoTIFF has no side files, and looking for them takes many requests.
            settings["GDAL_DISABLE_READDIR_ON_OPEN"] = "EMPTY_DIR"
        self._settings = {key: value for key, value in settings.items() if key not in os.environ}

    def environment(self) -> AbstractContextManager[Any]:
        """Applies our settings on this thread, and sends GDAL's messages to the log."""
        return rasterio.Env(**self._settings)

    def get(self, *, tiff_pixels_only: bool = False) -> Any:
        """This thread's handle. One for a TIFF's pixels alone spares the thread its start of PROJ."""
        owner = _owner()
        if owner in self._open and self._open[owner].options and not tiff_pixels_only:
            self._open.pop(owner).close()
        if owner not in self._open:
            options = {"GEOREF_SOURCES": "PAM"} if tiff_pixels_only else {}
            with self.environment(), ignoring(NotGeoreferencedWarning):
                self._open[owner] = rasterio.open(self.path, **options)
            _all_open.add(self._open[owner])
        return self._open[owner]

    def release_if_crowded(self) -> None:
        """Close this thread's handle, if too many files are open."""
        if len(_all_open) > _MOST_OPEN and (dataset := self._open.pop(_owner(), None)) is not None:
            dataset.close()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Handles, (self.path,)


def _owner() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()


def described_as_vrt(dataset: Any) -> ElementTree.Element:
    """GDAL's own account of a dataset, which holds some things that rasterio does not show."""
    with MemoryFile(ext="vrt") as description:
        rasterio.shutil.copy(dataset, description.name, driver="VRT")
        return ElementTree.fromstring(description.read().decode(errors="replace"))


def open_failure(name: str, path: str, error: Exception) -> FileError:
    """Why `path`, which the user calls `name`, did not open."""
    if is_path(path):
        try:
            with Path(path).open("rb") as file:
                if not file.read(1):
                    return FileError(f"{name} is empty; copy or download it again")
        except FileNotFoundError:
            return FileError(f"{name} does not exist; check the path")
        except OSError as refusal:
            return FileError(f"cannot read {name}: {refusal.strerror}; check the path and its permissions")
    if re.search("not recognized as", str(error)):
        return UnknownFormatError(
            f"{name} is not in a raster format that isoseg reads; convert it to GeoTIFF"
        )
    return read_failure(name, path, error)


def read_failure(name: str, path: str, error: BaseException) -> FileError:
    while error.__cause__ is not None:  # GDAL's first complaint is the telling one.
        error = error.__cause__
    detail = redact(" ".join(str(error).split())).rstrip(".")
    if is_remote(path) or is_remote(detail) or "HTTP" in detail:
        return FileError(f"cannot fetch {name} ({detail}); check the address, its expiry and the connection")
    if re.search(
        "No such file|not recognized as|does not exist|Permission denied|Too many open files", detail
    ):
        return FileError(f"cannot read {name} ({detail}); check the files that it refers to")
    return truncated(name, detail)


def truncated(name: str, detail: object) -> FileError:
    return FileError(f"{name} is truncated or damaged ({detail}); copy or download it again")
