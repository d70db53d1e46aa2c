"""A few functions of GDAL's C interface. A kernel can call them block after block, and never need the GIL."""

import ctypes.util
from contextlib import suppress
from ctypes import CDLL, CFUNCTYPE, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_Handle = c_size_t  # A pointer that a kernel can compare with 0.


class Gdal(NamedTuple):
    open: Any
    seek: Any
    read: Any
    close: Any
    inflate: Any


@cache
def loaded_gdal() -> Gdal | None:
    """From the GDAL that is loaded, if the system can list its libraries."""
    loaded: list[str] = getattr(ctypes.util, "dllist", list)()
    # Other wheels bring a GDAL of their own, which may inflate more slowly.
    for path in sorted(loaded, key=lambda path: "rasterio" not in path):
        if "gdal" in Path(path).name.lower():
            with suppress(OSError, AttributeError):
                return _functions_of(CDLL(path))
    return None


def _functions_of(library: CDLL) -> Gdal:
    def bound(name: str, result: Any, *arguments: Any) -> Any:
        return CFUNCTYPE(result, *arguments)((name, library))

    return Gdal(
        bound("VSIFOpenL", _Handle, c_void_p, c_void_p),
        bound("VSIFSeekL", c_int, _Handle, c_uint64, c_int),
        bound("VSIFReadL", c_size_t, c_void_p, c_size_t, c_size_t, _Handle),
        bound("VSIFCloseL", c_int, _Handle),
        bound("CPLZLibInflate", _Handle, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p),
    )
