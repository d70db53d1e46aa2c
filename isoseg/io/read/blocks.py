"""A shortcut through the commonest GeoTIFF: DEFLATE blocks of differences along each row.

GDAL inflates such a block, sums it, spreads it over its cache and copies it out again. Here one
pass does the last three. GDAL still finds the blocks, and reads whatever is unusual or damaged.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import deflate
import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

from isoseg.allocator import resident
from isoseg.errors import ignoring
from isoseg.tiles import Shape, Window, tiles_touching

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
            if (storage.get("COMPRESSION"), storage.get("PREDICTOR")) != ("DEFLATE", "2") or not is_plain:
                return None
            blocks = cls(Path(path), Window.whole(dataset.shape), shape, dtype, depth)
        return blocks if blocks._block_bytes >= _LEAST_BYTES else None

    @cached_property
    def _block_bytes(self) -> int:
        return math.prod(self.shape) * self.depth * self.dtype.itemsize

    def read(self, dataset: Any, window: Window, indexes: Sequence[int]) -> np.ndarray | None:
        """(channels, rows, cols), or None to leave the window to GDAL."""
        from isoseg.io.read.differences import add_up

        blocks = tiles_touching(window, self.shape, self.bounds)
        # The rest of a block's pixels or bands may be asked for next, and GDAL's cache would hold them.
        if 2 * window.area <= sum(block.area for block in blocks) or len(set(indexes)) < self.depth:
            return None
        whole = Window(blocks[0].top, blocks[0].left, blocks[-1].bottom, blocks[-1].right)
        bands, picks = ([0], np.array(indexes)) if self.depth > 1 else (indexes, np.array([0]))
        sums = None
        for plane, band in enumerate(bands):
            for block, differences in zip(blocks, self._inflated(dataset, blocks, band), strict=True):
                if differences is None:
                    return None
                if sums is None:  # Made this late, it takes the new memory and leaves the old for inflating.
                    sums = resident((len(indexes), *whole.shape), differences.dtype)
                add_up(differences, picks, sums[plane:], block.top - whole.top, block.left - whole.left)
        assert sums is not None
        return np.ascontiguousarray(sums[:, *window.within(whole)]).view(self.dtype)

    def _inflated(self, dataset: Any, blocks: list[Window], band: int) -> Iterator[np.ndarray | None]:
        """Each block's differences (rows, cols, depth), unsigned; None from one that is absent or damaged."""
        (rows, cols), unsigned = self.shape, np.dtype(f"u{self.dtype.itemsize}")
        extents = [block_extent(dataset, block.top // rows, block.left // cols, band + 1) for block in blocks]
        if not all(0 < size < 2 * self._block_bytes for _, size in extents):
            yield None
            return
        try:
            for block, stored in zip(blocks, _stored(self.path, extents), strict=True):
                inflated = deflate.zlib_decompress(stored, self._block_bytes)
                yield np.ndarray((block.shape[0], cols, self.depth), unsigned, inflated)
        except deflate.DeflateError, TypeError:  # The latter if it is too short for its shape.
            yield None


def _stored(path: Path, extents: list[Extent]) -> Iterator[memoryview]:
    """The bytes of each extent. Adjoining ones are read together, as every read means a wait for the GIL."""
    runs = [extents[:1]]
    for before, extent in pairwise(extents):
        if sum(before) != extent[0]:
            runs.append([])
        runs[-1].append(extent)
    with path.open("rb", buffering=0) as file:
        for run in runs:
            first = file.seek(run[0][0])
            held = memoryview(file.read(sum(run[-1]) - first))
            yield from (held[start - first : start - first + size] for start, size in run)
