"""Edge-preserving smoothing of features, as rows stream through it.

Three rounds of nine taps at strides 1, 3 and 5 span a window of 19 x 19. Each round keeps only the
rows that it still needs, in a ring, so a tile never leaves the cache between rounds.
"""

from typing import Any

import numpy as np

from isoseg.features.steps import Denoise
from isoseg.jit import kernel, subroutine
from isoseg.lanes import AVX512, aligned, if_less, like, loader, multiply_add, store

_WIDTH = 16 if AVX512 else 8
_load = loader(_WIDTH)
_FAR = 1e19  # An invalid pixel's first feature: beyond the radius of every valid one.


class Denoiser:
    """Takes a patch's rows in order, and writes the smoothed core of the patch to `out` (d, h, w)."""

    def __init__(self, step: Denoise, valid: np.ndarray, out: np.ndarray) -> None:
        self.valid, self.out, self.rows_fed = valid, out, 0
        self.strides = np.array((*step.strides, 0), np.intp)  # The last ring, of one row, takes the result.
        self.ring_starts = np.concatenate([[0], np.cumsum(2 * self.strides + 1)])
        self.sharpness = np.float32(step.radius**-2)
        self.lead = -(-max(step.strides) // _WIDTH) * _WIDTH  # Room for neighbours left of column 0.
        length = (valid.shape[1] + 2 * self.lead + _WIDTH) // _WIDTH | 1  # Odd, to spread over cache sets.
        self.rings = aligned((self.ring_starts[-1], len(out), length * _WIDTH), np.float32)

    def feed(self, rows: np.ndarray) -> None:
        """Take the next `rows` (d, n, cols)."""
        rounds = self.strides, self.ring_starts, self.sharpness
        _stream(rows, self.rows_fed, self.valid, *rounds, self.rings, self.lead, self.out)
        self.rows_fed += rows.shape[1]


@kernel
def _stream(
    rows: np.ndarray,
    top: int,
    valid: np.ndarray,
    strides: np.ndarray,
    ring_starts: np.ndarray,
    sharpness: np.float32,
    rings: np.ndarray,
    lead: int,
    out: np.ndarray,
) -> None:
    features, count, cols = rows.shape
    halo, row_size = (cols - out.shape[2]) // 2, features * rings.shape[2]
    for fed in range(count):
        y, reach = top + fed, 0
        slot, usable = y % ring_starts[1], valid[y]
        for feature in range(features):
            source, target = rows[feature, fed], rings[slot, feature, lead:]
            blank = np.float32(0 if feature else _FAR)
            for x in range(cols):
                value = source[x]
                target[x] = value if usable[x] else blank
        for level in range(len(strides) - 1):
            stride, first, following = strides[level], ring_starts[level], ring_starts[level + 1]
            y, reach = y - stride, reach + stride
            if y < reach:
                break
            above = (first + (y - stride) % (following - first)) * row_size + lead
            middle = (first + y % (following - first)) * row_size + lead
            below = (first + (y + stride) % (following - first)) * row_size + lead
            result = (following + y % (ring_starts[level + 2] - following)) * row_size + lead
            _smooth_row(rings, above, middle, below, result, cols - reach, stride, sharpness)
        if reach <= y and halo <= y < halo + out.shape[1]:
            usable = valid[y, halo:]
            for feature in range(features):
                source, target = rings[len(rings) - 1, feature, lead + halo :], out[feature, y - halo]
                for x in range(len(target)):
                    value = source[x]
                    target[x] = value if usable[x] else np.float32(0)


@subroutine
def _plus_square(total: Any, difference: Any) -> Any:
    return multiply_add(difference, difference, total)


@subroutine
def _weight(squared_distance: Any, sharpness: np.float32) -> Any:
    nearness = multiply_add(squared_distance, -sharpness, 1)
    nearness = if_less(0, nearness, nearness, 0)
    return nearness * nearness


@subroutine
def _smooth_row(
    rings: np.ndarray,
    above: int,
    middle: int,
    below: int,
    result: int,
    cols: int,
    stride: int,
    sharpness: np.float32,
) -> None:
    """One round for one row. `above`, `middle`, `below` and `result` are offsets of rows in `rings`."""
    features, length = rings.shape[1:]
    for x in range(0, cols, _WIDTH):
        nw = n = ne = w = e = sw = s = se = like(_load(rings, middle + x), 0)
        for at in range(x, features * length, length):
            own = _load(rings, middle + at)
            nw = _plus_square(nw, own - _load(rings, above + at - stride))
            n = _plus_square(n, own - _load(rings, above + at))
            ne = _plus_square(ne, own - _load(rings, above + at + stride))
            w = _plus_square(w, own - _load(rings, middle + at - stride))
            e = _plus_square(e, own - _load(rings, middle + at + stride))
            sw = _plus_square(sw, own - _load(rings, below + at - stride))
            s = _plus_square(s, own - _load(rings, below + at))
            se = _plus_square(se, own - _load(rings, below + at + stride))
        nw, n, ne = _weight(nw, sharpness), _weight(n, sharpness), _weight(ne, sharpness)
        w, e = _weight(w, sharpness), _weight(e, sharpness)
        sw, s, se = _weight(sw, sharpness), _weight(s, sharpness), _weight(se, sharpness)
        # Negative, so that each load below can be the second operand and needs no instruction.
        share = -1 / ((nw + n) + (ne + w) + ((e + sw) + (s + se) + 1))
        for at in range(x, features * length, length):
            own = _load(rings, middle + at)  # Summing differences leaves a flat area exactly flat.
            total = nw * (own - _load(rings, above + at - stride))
            total = multiply_add(n, own - _load(rings, above + at), total)
            total = multiply_add(ne, own - _load(rings, above + at + stride), total)
            total = multiply_add(w, own - _load(rings, middle + at - stride), total)
            total = multiply_add(e, own - _load(rings, middle + at + stride), total)
            total = multiply_add(sw, own - _load(rings, below + at - stride), total)
            total = multiply_add(s, own - _load(rings, below + at), total)
            total = multiply_add(se, own - _load(rings, below + at + stride), total)
            store(rings, result + at, multiply_add(total, share, own))
