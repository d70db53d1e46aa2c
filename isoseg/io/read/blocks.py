"""A shortcut through the commonest GeoTIFF: DEFLATE blocks, of values or of differences along each row.

GDAL inflates such a block, sums it, spreads it over its cache and copies it out again. Here one
pass does the last three. GDAL still finds and inflates the blocks, and reads whatever is unusual.
"""

import ctypes.util
import math
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, product
from pathlib import Path
from typing import Any, Self

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

from isoseg.allocator import resident
from isoseg.errors import ignoring
from isoseg.tiles import Shape, Window

Extent = tuple[int, int]
"""Where a block starts in its file, and how many bytes it has."""

_LEAST_BYTES = 2**15  # Of a block: on smaller ones, Python costs more than the shortcut saves.


def shortcut_is_ready() -> bool:
    """Whether the job has imported Numba already: that takes too long to wait for."""
    return hasattr(sys.modules.get("isoseg.jit"), "kernel")


def block_extent(dataset: Any, row: int, col: int, band: int = 1) -> Extent:
    """Zeros if the TIFF's block was never written."""
    start, size = (
        int(dataset.get_tag_item(f"BLOCK_{item}_{col}_{row}", "TIFF", band) or 0)
        for item in ("OFFSET", "SIZE")
    )
    return start, size


@dataclass(frozen=True)
class DeflateBlocks:
    path: Path
    bounds: Window
    shape: Shape
    dtype: np.dtype
    depth: int
    """How many bands a block holds: all, or one."""
    is_differenced: bool

    @classmethod
    def of(cls, path: str) -> Self | None:
        """A local GeoTIFF's blocks, if they are of this kind."""
        with Path(path).open("rb") as file:
            if file.read(2) != b"II" or sys.byteorder != "little":
                return None
        # Opened so, GDAL passes over an .aux.xml, which may describe an earlier file of that name.
        with ignoring(NotGeoreferencedWarning), rasterio.open(path, GEOREF_SOURCES="NONE") as dataset:
            storage = dataset.tags(ns="IMAGE_STRUCTURE") | dataset.tags(1, ns="IMAGE_STRUCTURE")
            depth = dataset.count if storage.get("INTERLEAVE") == "PIXEL" else 1
            shape, dtype = dataset.block_shapes[0], np.dtype(dataset.dtypes[0])
            is_plain = not storage.keys() & {"NBITS", "SOURCE_COLOR_SPACE"}
            predictor = storage.get("PREDICTOR", "1")
            if storage.get("COMPRESSION") != "DEFLATE" or predictor not in ("1", "2") or not is_plain:
                return None
            blocks = cls(Path(path), Window.whole(dataset.shape), shape, dtype, depth, predictor == "2")
        return blocks if blocks._block_bytes >= _LEAST_BYTES and _inflate() else None

    @cached_property
    def _block_bytes(self) -> int:
        return math.prod(self.shape) * self.depth * self.dtype.itemsize

    def read(self, dataset: Any, window: Window, indexes: Sequence[int]) -> np.ndarray | None:
        """(channels, rows, cols), or None to leave the window to GDAL. Damage raises `zlib.error`."""
        from isoseg.io.read.unpacking import scratch, unpack

        (height, width), (top, left, bottom, right) = self.shape, window
        rows, cols = range(top // height, -(-bottom // height)), range(left // width, -(-right // width))
        whole = Window(rows.start * height, cols.start * width, rows.stop * height, cols.stop * width)
        whole = whole.clipped(self.bounds)
        # The rest of a block's pixels or bands may be asked for next, and GDAL's cache would hold them.
        if 2 * window.area <= whole.area or len(set(indexes)) < self.depth:
            return None
        bands = [0] if self.depth > 1 else indexes
        places = list(product(range(len(bands)), rows, cols))
        extents = [block_extent(dataset, row, col, bands[plane] + 1) for plane, row, col in places]
        if not all(0 < size < 2 * self._block_bytes for _, size in extents):
            return None
        stored, extents = _gathered(self.path, extents)
        blocks = [
            (*extent, plane, row * height - whole.top, col * width - whole.left)
            for extent, (plane, row, col) in zip(extents, places, strict=True)
        ]
        unsigned = np.dtype(f"u{self.dtype.itemsize}")
        # Made first, these take the memory that the last read left; the planes take the new.
        spaces = scratch((*self.shape, self.depth), unsigned)
        planes = resident((len(bands) * self.depth, *whole.shape), unsigned)
        done = unpack(_inflate(), stored, np.array(blocks), self.is_differenced, planes, *spaces)
        if done < len(blocks):
            start, size = extents[done]
            _check_stream(stored[start : start + size], 16 * self._block_bytes)
            return None
        picks = slice(None) if self.depth == 1 or list(indexes) == list(range(self.depth)) else list(indexes)
        return np.ascontiguousarray(planes[picks, *window.within(whole)]).view(self.dtype)


@cache
def _inflate() -> Any:
    """GDAL's own function, if it can be found. A kernel can call it block after block, free of the GIL."""
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    signature = ctypes.CFUNCTYPE(size, pointer, size, pointer, size, pointer)
    for library in getattr(ctypes.util, "dllist", list)():
        if "gdal" in Path(library).name.lower():
            with suppress(OSError, AttributeError):
                return signature(("CPLZLibInflate", ctypes.CDLL(library)))
    return None


def _gathered(path: Path, extents: list[Extent]) -> tuple[np.ndarray, list[Extent]]:
    """The bytes of the extents, end to end, and where each now is. Adjoining ones take one read."""
    runs = [list(extents[0])]
    for start, size in extents[1:]:
        if sum(runs[-1]) == start:
            runs[-1][1] += size
        else:
            runs.append([start, size])
    sizes = [size for _, size in extents]
    stored, filled = np.empty(sum(sizes), np.uint8), 0
    with path.open("rb", buffering=0) as file:
        for start, size in runs:
            file.seek(start)
            if file.readinto(stored[filled : filled + size].data) < size:
                raise zlib.error("it ends within a block")
            filled += size
    return stored, list(zip(accumulate(sizes, initial=0), sizes, strict=False))


def _check_stream(stored: np.ndarray, most_bytes: int) -> None:
    """Some writers overfill a block, so GDAL takes one that damage has swollen without a check of its sum."""
    stream = zlib.decompressobj()
    if len(stream.decompress(stored.data, most_bytes)) < most_bytes and not stream.eof:
        raise zlib.error("a block has no end")
