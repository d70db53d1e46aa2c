"""A shortcut through the commonest GeoTIFF: DEFLATE blocks of differences along each row.

GDAL inflates such a block, sums it, spreads it over its cache and copies it out again. Here one
pass does the last three. GDAL still finds, fetches and inflates the blocks, and reads whatever is unusual.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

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
    path: str
    bounds: Window
    shape: Shape
    dtype: np.dtype
    depth: int
    """How many bands a block holds: all, or one."""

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
            # No predictor here does not mean none in the file: GDAL omits it under DEFLATE's older code.
            if (storage.get("COMPRESSION"), storage.get("PREDICTOR")) != ("DEFLATE", "2") or not is_plain:
                return None
            blocks = cls(path, Window.whole(dataset.shape), shape, dtype, depth)
        return blocks if blocks._block_bytes >= _LEAST_BYTES else None

    @cached_property
    def _block_bytes(self) -> int:
        return math.prod(self.shape) * self.depth * self.dtype.itemsize

    def read(self, dataset: Any, window: Window, indexes: Sequence[int]) -> np.ndarray | None:
        """(channels, rows, cols), or None to leave the window to GDAL. Damage raises `zlib.error`."""
        from isoseg.io.read.native import loaded_gdal
        from isoseg.io.read.unpacking import unpack

        (height, width), (top, left, bottom, right) = self.shape, window
        rows, cols = range(top // height, -(-bottom // height)), range(left // width, -(-right // width))
        whole = Window(rows.start * height, cols.start * width, rows.stop * height, cols.stop * width)
        whole = whole.clipped(self.bounds)
        # The rest of a block's pixels or bands may be asked for next, and GDAL's cache would hold them.
        if 2 * window.area <= whole.area or len(set(indexes)) < self.depth:
            return None
        if (gdal := loaded_gdal()) is None:
            return None
        bands = [0] if self.depth > 1 else indexes
        places = list(product(range(len(bands)), rows, cols))
        extents = [block_extent(dataset, row, col, bands[plane] + 1) for plane, row, col in places]
        if not all(start < 2**63 and 0 < size < 2 * self._block_bytes for start, size in extents):
            return None
        blocks = [
            (*extent, plane, row * height - whole.top, col * width - whole.left)
            for extent, (plane, row, col) in zip(extents, places, strict=True)
        ]
        block, shape = (*self.shape, self.depth), (len(bands) * self.depth, *whole.shape)
        planes = unpack(gdal, self.path, np.array(blocks, np.int64), block, shape, self.dtype.itemsize)
        if planes is None:
            return None
        picks = slice(None) if self.depth == 1 or list(indexes) == list(range(self.depth)) else list(indexes)
        return np.ascontiguousarray(planes[picks, *window.within(whole)]).view(self.dtype)
