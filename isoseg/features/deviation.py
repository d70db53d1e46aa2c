"""The local standard deviation."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isoseg.bands import BandSet
from isoseg.errors import DataError, OptionError
from isoseg.features.lanes import if_less, loader, multiply_add, sqrt, store
from isoseg.features.arrays import aligned, for_kernels
from isoseg.features.steps import Term
from isoseg.jit import kernel

_WIDTH = 32
_load = loader(_WIDTH)


def local_std(band: ArrayLike, size: int = 3, mask: ArrayLike | None = None) -> np.ndarray:
    """The standard deviation in the `size` x `size` window around each pixel of `band` (h, w), as float64.

    As in MATLAB's `stdfilt`, it divides by n - 1 and mirrors the band at its edge. Pixels that are not
    finite, are masked, or where `mask` is False, count for nothing and come out as NaN. A window with
    one usable pixel gives 0.
    """
    values = np.asarray(band)
    if values.ndim != 2 or values.dtype.kind not in "buif":
        raise DataError(f"`band` must be a 2-D array of real numbers, not {values.dtype} {values.shape}")
    if not isinstance(size, int | np.integer) or size < 1 or size % 2 == 0:
        raise OptionError(f"`size` must be a positive odd number, not {size!r}")
    if mask is not None and np.shape(mask) != values.shape:
        raise DataError(f"`mask` must have the band's shape {values.shape}, not {np.shape(mask)}")
    valid = np.isfinite(values)
    if mask is not None:
        valid &= np.asarray(mask, bool)
    if np.ma.is_masked(band):
        valid &= ~np.ma.getmaskarray(band)
    if not valid.any():
        return np.full(values.shape, np.nan)

    # Sums of squares lose precision far from zero, so measure from a typical value.
    stride = values.size // 1000 | 1
    typical = np.sort(np.append(values.flat[::stride][valid.flat[::stride]], values.flat[valid.argmax()]))
    return window_std(values, valid, int(size), origin=float(typical[len(typical) // 2]), blank=np.nan)


def window_std(
    values: np.ndarray,
    valid: np.ndarray,
    size: int,
    *,
    halo: int = 0,
    origin: float = 0.0,
    blank: float = 0.0,
) -> np.ndarray:
    """The local deviation of `values` (rows, cols), less `halo` on each side; `blank` where not `valid`.

    Every window is summed afresh and in the same order, so its place in the array does not matter.
    """
    rows, cols = (
        np.pad(np.arange(n), size // 2, "symmetric")[halo : n - halo + size - 1] for n in values.shape
    )
    out = np.empty((len(rows) - size + 1, len(cols) - size + 1))
    length = (len(cols) // _WIDTH + 2) * _WIDTH + 8
    ring, sums = aligned((size, length), np.float64), aligned((6, length), np.float64)
    _window_std(for_kernels(values), for_kernels(valid), rows, cols, origin, blank, ring, sums, out)
    return out


def brightness(values: np.ndarray, bands: BandSet, terms: tuple[Term, ...]) -> np.ndarray:
    """The sum of `terms` over `values` (bands, rows, cols), as float64 (rows, cols)."""
    total = np.zeros(values.shape[1:])
    for term in terms:
        band = bands.used[term.band]
        numbers = band.scale, band.offset, term.low, term.high, term.scale.centre, term.scale.gain
        _add_term(values[term.band].ravel(), np.array(numbers, np.float64), total.ravel())
    return total


@kernel
def _add_term(values: np.ndarray, numbers: np.ndarray, total: np.ndarray) -> None:
    scale, offset, low, high, centre, gain = numbers
    for x in range(len(total)):
        total[x] += (min(max(values[x] * scale + offset, low), high) - centre) * gain


@kernel
def _window_std(
    values: np.ndarray,
    valid: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    origin: float,
    blank: float,
    ring: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """`rows` and `cols` index the padded array. Its latest rows wait in `ring`, with NaN where not valid."""
    size, width = len(ring), out.shape[1]
    edge, last_gap = size // 2, -size
    for y in range(len(rows)):
        source, usable, target = values[rows[y]], valid[rows[y]], ring[y % size]
        inner, inner_usable, inner_target = source[cols[edge] :], usable[cols[edge] :], target[edge:]
        gaps = False
        for x in range(width):
            value = inner[x] - origin
            inner_target[x] = value if inner_usable[x] else math.nan
            gaps |= not inner_usable[x]
        for margin in range(2 * edge):
            x = margin if margin < edge else margin + width
            target[x] = source[cols[x]] - origin if usable[cols[x]] else math.nan
            gaps |= not usable[cols[x]]
        last_gap = y if gaps else last_gap
        if y >= size - 1:
            _deviations(ring, (y + 1) % size, width, y - last_gap < size, sums)
            centres, deviations, result = ring[(y - edge) % size, edge:], sums[0], out[y - size + 1]
            for x in range(width):
                value = deviations[x]
                result[x] = blank if math.isnan(centres[x]) else value


@kernel
def _along(sums: np.ndarray, at: int, count: int, step: int) -> Any:
    total = _load(sums, at)
    for tap in range(1, count):
        total = total + _load(sums, at + tap * step)
    return total


@kernel
def _deviations(ring: np.ndarray, oldest: int, width: int, gaps: bool, sums: np.ndarray) -> None:
    """Leave one row's deviations in `sums[0]`. Rows 0 to 2 hold totals, squares and counts; 3 to 5, groups."""
    size, length = ring.shape
    for x in range(0, width + size - 1, _WIDTH):
        total = squares = count = if_less(_load(ring, x), 0, 0, 0)
        for row in range(oldest, oldest + size):
            value = _load(ring, (row if row < size else row - size) * length + x)
            if gaps:
                count = count + if_less(value, math.inf, 1, 0)
                value = if_less(value, math.inf, value, 0)
            total, squares = total + value, multiply_add(value, value, squares)
        store(sums, x, total)
        store(sums, length + x, squares)
        store(sums, 2 * length + x, count)

    # Across, a window is so many groups of columns and a remainder: about 2 sqrt(size) additions.
    group = int(math.sqrt(size)) if size > 7 else size
    grouped = size - size % group
    for first in range(0, (3 if gaps else 2) * length, length):
        for at in range(first, first + width + size - group, _WIDTH):
            store(sums, 3 * length + at, _along(sums, at, group, 1))
        for at in range(first, first + width, _WIDTH):
            total = _along(sums, 3 * length + at, size // group, group)
            store(
                sums, at, total + _along(sums, at + grouped, size - grouped, 1) if grouped < size else total
            )

    for x in range(0, width, _WIDTH):
        total, n = _load(sums, x), _load(sums, 2 * length + x) + (0 if gaps else size * size)
        spread = n * _load(sums, length + x) - total * total
        store(sums, x, sqrt(if_less(0, spread, spread / (n * if_less(n, 2, 1, n - 1)), 0)))
