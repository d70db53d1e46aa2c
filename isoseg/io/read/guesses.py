"""What is decided once for a scene by looking at its pixels, in ways that ignore the file's layout."""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np

from isoseg.io.read.layer import Layer
from isoseg.io.read.raster import Raster
from isoseg.tiles import Shape, Window, tiles_touching

_PROBE_SIDE = 16
_ENOUGH_PIXELS = 1000
_VALUES_A_SCAN = 2**21


def is_data(alpha: np.ndarray) -> bool:
    """Whether over half of these "alpha" values are neither clear nor opaque."""
    # Opaque is the greatest value seen, for 16-bit alpha may end at 255.
    between = (alpha != 0) & (alpha < alpha.max(initial=0))
    return int(between.sum()) > alpha.size / 2


def sample_channel(raster: Raster, index: int, within: Window) -> np.ndarray:
    """(n,) values of a channel from all over a window, where the pixel is not blank."""
    layer = Layer(raster, [index, *(other for other in range(len(raster.channels)) if other != index)][:4])
    found = np.empty(0)
    for count in (3, 12):  # The second round is for a frame that is mostly empty.
        for window in _probes(within, count):
            values, gaps, _ = layer.read(window)
            filled = values != 0 if gaps is None else (values != 0) & ~gaps
            found = np.append(found, np.nan_to_num(values[0][filled.any(axis=0)]))
        if found.size >= _ENOUGH_PIXELS:
            break
    return found


def has_zero_corner(layers: Sequence[Layer], shape: Shape) -> bool:
    """Whether a corner pixel is 0 in every band, and not known to be missing."""
    if any(layer.raster.channels[index].nodata == 0 for layer in layers for index in layer.indexes):
        return False
    return 0 in corner_values(layers, shape)


def corner_values(layers: Sequence[Layer], shape: Shape) -> Iterator[float]:
    """The value of each corner pixel that has the same one in every band, and is not known to be missing."""
    for row in sorted({0, shape[0] - 1}):
        for col in sorted({0, shape[1] - 1}):
            readings = [layer.read(Window(row, col, row + 1, col + 1)) for layer in layers]
            found = {value for reading in readings for value in reading.values.ravel().tolist()}
            if len(found) == 1 and all(gaps is None or not gaps.any() for _, gaps, _ in readings):
                yield found.pop()


def dead_channels(layer: Layer, within: Window) -> set[int]:
    """The indexes of the layer's channels that have no value at all in a window."""
    if not layer.may_hold_nodata:
        return set()
    for window in _search(within, layer.raster.block_shape, len(layer)):
        gaps = layer.read(window).gaps
        if gaps is None:
            return set()
        empty = np.broadcast_to(gaps.all(axis=(1, 2)), len(layer))
        if not empty.any():
            return set()
        if not empty.all():
            layer = Layer(layer.raster, np.compress(empty, layer.indexes).tolist(), layer.guess)
    return set(layer.indexes)


def _probes(within: Window, count: int) -> list[Window]:
    """Small windows, `count` by `count`, spread evenly."""
    rows, cols = within.shape
    steps = [(step + 0.5) / count for step in range(count)]
    probe = Window(0, 0, _PROBE_SIDE, _PROBE_SIDE).shifted(
        within.top - _PROBE_SIDE // 2, within.left - _PROBE_SIDE // 2
    )
    return [probe.shifted(int(y * rows), int(x * cols)).clipped(within) for y in steps for x in steps]


def _search(within: Window, block_shape: Shape, bands: int) -> Iterator[Window]:
    """Windows that cover `within`, in an order that soon meets any data."""
    yield from _probes(within, 1)
    pixels = _VALUES_A_SCAN // bands
    block_rows, block_cols = block_shape
    cols = min(block_cols * max(1, math.isqrt(pixels) // block_cols), pixels)
    rows = max(1, pixels // cols // block_rows * block_rows or pixels // cols)
    tiles = tiles_touching(within, (rows, cols), within)
    random.Random(0).shuffle(tiles)
    yield from tiles
