"""From DEFLATE blocks to planes of pixels. Apart from its caller, which does without Numba until it must."""

from typing import Any

import numpy as np

from isoseg.jit import kernel, subroutine
from isoseg.lanes import TILE, like, loader, store, transpose_tile

_load = loader(TILE)


def scratch(block: tuple[int, int, int], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `unpack` needs for blocks of (rows, cols, bands). A vector may reach past a block's end."""
    rows, cols, bands = block
    pixels = np.empty(rows * cols * bands + TILE, dtype)[:-TILE].reshape(block)
    return pixels, np.empty(2 * TILE * TILE, dtype), np.empty(1, np.uintp)


@kernel
def unpack(
    inflate: Any,
    stored: np.ndarray,
    blocks: np.ndarray,
    is_differenced: bool,
    planes: np.ndarray,
    pixels: np.ndarray,
    tiles: np.ndarray,
    length: np.ndarray,
) -> int:
    """Inflate `blocks` into `planes`, until one fails. Returns how many were done.

    Each is a start and a size in `stored`, and a plane, a top and a left in `planes`.
    """
    for index in range(len(blocks)):
        start, size, plane, top, left = blocks[index]
        rows, cols = min(len(pixels), planes.shape[1] - top), min(pixels.shape[1], planes.shape[2] - left)
        done = inflate(stored[start:].ctypes, size, pixels.ctypes, pixels.nbytes, length.ctypes)
        if not done or length[0] < rows * pixels.strides[0]:
            return index
        for row in range(rows):
            place = (plane * planes.shape[1] + top + row) * planes.shape[2] + left
            # Vectors pay only if enough of their lanes are bands.
            tiled = cols - cols % TILE if pixels.shape[2] > 3 else 0
            _spread_tiles(pixels[row], tiled, is_differenced, planes, place, tiles)
            for band in range(pixels.shape[2]):
                source, target = pixels[row, tiled:, band], planes[plane + band, top + row, left + tiled :]
                total = np.uint64(planes[plane + band, top + row, left + tiled - 1] if tiled else np.uint8(0))
                for col in range(cols - tiled):
                    total = total + source[col] if is_differenced else source[col]
                    target[col] = total  # Wraps round, as the differences did.
    return len(blocks)


@subroutine
def _spread_tiles(
    line: np.ndarray, cols: int, is_differenced: bool, planes: np.ndarray, place: int, tiles: np.ndarray
) -> None:
    """Write the first `cols` pixels of `line` (cols, bands) to successive planes, from the offset `place`."""
    bands, area = line.shape[1], planes.shape[1] * planes.shape[2]
    for first in range(0, bands, TILE):
        total = like(_load(tiles, 0), 0)
        for col in range(0, cols, TILE):
            for step in range(TILE):
                pixel = _load(line, (col + step) * bands + first)
                total = total + pixel if is_differenced else pixel
                store(tiles, step * TILE, total)
            transpose_tile(tiles, 0, TILE, tiles, TILE * TILE, TILE)
            for band in range(TILE):
                if first + band < bands:
                    store(planes, place + (first + band) * area + col, _load(tiles, (TILE + band) * TILE))
