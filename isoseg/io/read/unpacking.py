"""From DEFLATE blocks to planes of pixels. Apart from its caller, which does without Numba until it must."""

import zlib

import numpy as np

from isoseg.allocator import resident
from isoseg.io.read.native import Gdal
from isoseg.jit import kernel, subroutine
from isoseg.lanes import TILE, like, loader, store, transpose_tile

Sides = tuple[int, int, int]

_load = loader(TILE)
_READING = np.frombuffer(b"rb\0", np.uint8)
_DONE, _UNREADABLE = 0, -1


def unpack(
    gdal: Gdal, path: str, blocks: np.ndarray, block: Sides, shape: Sides, size: int
) -> np.ndarray | None:
    """Planes of `shape` and unsigned values of `size` bytes; None if a block is unreadable or unusual.

    Each of `blocks` is a start and a length in the file, and a plane, a top and a left in the result.
    It holds `block` rows, columns and bands. Damage raises `zlib.error`.
    """
    dtype, name = np.dtype(f"u{size}"), np.frombuffer(f"{path}\0".encode(), np.uint8)
    stored = np.empty(blocks[:, 1].max(), np.uint8)
    # A vector may reach past the last pixel.
    pixels = np.empty(block[0] * block[1] * block[2] + TILE, dtype)[:-TILE].reshape(block)
    spaces = stored, pixels, np.empty(1, np.uintp), np.empty(2 * TILE * TILE, dtype)
    planes = resident(shape, dtype)  # Made last, it takes the new memory and leaves the old to the rest.
    outcome = _unpack(gdal, name, blocks, planes, *spaces)
    if outcome > 0:
        _check_stream(stored[:outcome], 16 * pixels.nbytes)
    return planes if outcome == _DONE else None


def _check_stream(stored: np.ndarray, most_bytes: int) -> None:
    """Some writers overfill a block, so GDAL takes one that damage has swollen without a check of its sum."""
    if stored[0] & 0x0F != zlib.DEFLATED:  # Its bits may be stored in reverse; if not, GDAL will object.
        return
    stream = zlib.decompressobj()
    if len(stream.decompress(stored.data, most_bytes)) < most_bytes and not stream.eof:
        raise zlib.error("a block has no end")


@kernel
def _unpack(
    gdal: Gdal,
    name: np.ndarray,
    blocks: np.ndarray,
    planes: np.ndarray,
    stored: np.ndarray,
    pixels: np.ndarray,
    inflated: np.ndarray,
    tiles: np.ndarray,
) -> int:
    """Returns _DONE, _UNREADABLE, or the length of a block in `stored` that does not inflate as it should."""
    file, outcome = gdal.open(name.ctypes, _READING.ctypes), _DONE
    if not file:
        return _UNREADABLE
    for index in range(len(blocks)):
        start, length, plane, top, left = blocks[index]
        if gdal.seek(file, start, 0) or gdal.read(stored.ctypes, 1, length, file) < length:
            outcome = _UNREADABLE
            break
        rows = min(len(pixels), planes.shape[1] - top)
        is_sound = gdal.inflate(stored.ctypes, length, pixels.ctypes, pixels.nbytes, inflated.ctypes)
        if not is_sound or inflated[0] < rows * pixels.strides[0]:
            outcome = length
            break
        for row in range(rows):
            _add_up(pixels[row], planes[plane:], top + row, left, tiles)
    gdal.close(file)
    return outcome


@subroutine
def _add_up(line: np.ndarray, planes: np.ndarray, row: int, left: int, tiles: np.ndarray) -> None:
    """Sum `line` (cols, bands) into a row of each plane. Sums wrap round, as the differences did."""
    (_, height, width), bands = planes.shape, line.shape[1]
    cols = min(len(line), width - left)
    tiled = cols - cols % TILE if bands > 3 else 0  # Vectors pay only if enough of their lanes are bands.
    for first in range(0, bands, TILE):
        totals = like(_load(tiles, 0), 0)
        for col in range(0, tiled, TILE):
            for step in range(TILE):
                totals = totals + _load(line, (col + step) * bands + first)
                store(tiles, step * TILE, totals)
            transpose_tile(tiles, 0, TILE, tiles, TILE * TILE, TILE)
            for lane in range(TILE):
                if first + lane < bands:
                    place = ((first + lane) * height + row) * width + left + col
                    store(planes, place, _load(tiles, (TILE + lane) * TILE))
    for band in range(bands):
        source, target = line[tiled:, band], planes[band, row, left + tiled :]
        total = np.uint64(planes[band, row, left + tiled - 1] if tiled else np.uint8(0))
        for col in range(cols - tiled):
            total += source[col]
            target[col] = total
