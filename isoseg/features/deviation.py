"""The local standard deviation."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isoseg.bands import BandSet, declared_nodata
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.features.arrays import for_kernels
from isoseg.features.steps import Term
from isoseg.jit import kernel, subroutine
from isoseg.lanes import AVX512, aligned, if_less, like, loader, multiply_add, sqrt, store

_WIDTH = 64 if AVX512 else 16
_load = loader(_WIDTH)
_TASK_PIXELS = 2**20
_BATCH = 6  # Rows summed together, so that each value is fetched once for all of them.


def local_std(band: ArrayLike, size: int = 3, mask: ArrayLike | None = None) -> np.ndarray:
    """The standard deviation in the `size` x `size` window around each pixel of `band` (h, w).

    As in MATLAB's `stdfilt`, it divides by n - 1 and mirrors the band at its edge. Pixels that are not
    finite, are masked, or where `mask` is False, count for nothing and come out as NaN. A window with
    one usable pixel gives 0. The result is float64, or float32 for a float32 band.
    """
    values = np.asarray(band)
    if values.ndim != 2 or values.dtype.kind not in "buif":
        raise DataError(f"`band` must be a 2-D array of real numbers, not {values.dtype} {values.shape}")
    if not isinstance(size, int | np.integer) or size < 1 or size % 2 == 0:
        raise OptionError(f"`size` must be a positive odd number, not {size!r}")
    if mask is not None and np.shape(mask) != values.shape:
        raise DataError(f"`mask` must have the band's shape {values.shape}, not {np.shape(mask)}")
    valid = np.isfinite(values) if values.dtype.kind == "f" else np.ones(values.shape, bool)
    if mask is not None:
        valid &= np.asarray(mask, bool)
    if isinstance(band, np.ma.MaskedArray):
        valid &= ~np.ma.getmaskarray(band)
    if (fill := declared_nodata(band)) is not None:
        valid &= values != fill
    out = np.empty(values.shape, np.float32 if values.dtype == np.float32 else np.float64)
    if not valid.any():
        return np.full_like(out, np.nan)

    # Sums of squares lose precision far from zero, so measure from a typical value.
    stride = values.size // 1000 | 1
    some = np.sort(np.append(values.flat[::stride][valid.flat[::stride]], values.flat[valid.argmax()]))
    write = partial(
        window_std,
        for_kernels(values),
        for_kernels(valid),
        int(size),
        out,
        float(some[len(some) // 2]),
        math.nan,
    )
    height = max(_TASK_PIXELS // values.shape[1], 8 * int(size))
    with Executor() as executor:
        executor.share(write, [slice(top, top + height) for top in range(0, len(out), height)])
    return out


def window_std(
    values: np.ndarray,
    valid: np.ndarray,
    size: int,
    out: np.ndarray,
    origin: float = 0.0,
    blank: float = 0.0,
    only: slice = slice(None),
) -> np.ndarray:
    """Write the local deviation of the middle of `values` to the rows `only` of `out`; `blank` if invalid.

    Every window is summed afresh and in the same order, so its place in the array does not matter.
    """
    rows, cols = (
        np.pad(np.arange(whole), size // 2, "symmetric")[(whole - part) // 2 :][: part + size - 1]
        for whole, part in zip(values.shape, out.shape, strict=True)
    )
    length = (len(cols) // _WIDTH + 2) * _WIDTH + 8
    ring, sums = (
        aligned((size + _BATCH - 1, length), np.float64),
        aligned((3 * _BATCH + 1, length), np.float64),
    )
    _window_std(
        for_kernels(values),
        for_kernels(valid),
        rows[only.start :],
        cols,
        origin,
        blank,
        ring,
        sums,
        out[only],
    )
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
        value = values[x] * scale + offset
        total[x] += (value - centre) * gain if (low <= value) & (value <= high) else 0.0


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
    size, (height, width) = len(ring) - _BATCH + 1, out.shape
    edge, last_gap = size // 2, -1
    for top in range(0, height, _BATCH):
        batch = min(_BATCH, height - top)
        for y in range(top + size - 1 if top else 0, top + batch + size - 1):
            source, usable, target = values[rows[y]], valid[rows[y]], ring[y % len(ring)]
            inner, inner_usable, inner_target = source[cols[edge] :], usable[cols[edge] :], target[edge:]
            whole = np.uint8(1)
            for x in range(width):
                value = inner[x] - origin
                inner_target[x] = value if inner_usable[x] else math.nan
                whole = np.uint8(whole & inner_usable[x])
            for margin in range(2 * edge):
                x = margin if margin < edge else margin + width
                target[x] = source[cols[x]] - origin if usable[cols[x]] else math.nan
                whole = np.uint8(whole & usable[cols[x]])
            last_gap = last_gap if whole else y
        _sum_down(ring, top % len(ring), size, width, last_gap >= top, sums)
        for row in range(batch):
            _finish_row(sums, 3 * row, size, width, last_gap >= top)
            centres, deviations, result = (
                ring[(top + row + edge) % len(ring), edge:],
                sums[-1],
                out[top + row],
            )
            for x in range(width):
                value = deviations[x]
                result[x] = blank if math.isnan(centres[x]) else value


@subroutine
def _sum_down(ring: np.ndarray, oldest: int, size: int, width: int, gaps: bool, sums: np.ndarray) -> None:
    """For each row of a batch, fill three rows of `sums` with its columns' totals, squares and counts."""
    depth, length = ring.shape
    for x in range(0, width + size - 1, _WIDTH):
        for row in range(_BATCH):
            total = squares = count = like(_load(ring, x), 0)
            for slot in range(oldest + row, oldest + row + size):
                value = _load(ring, (slot if slot < depth else slot - depth) * length + x)
                if gaps:
                    count = count + if_less(value, math.inf, 1, 0)
                    value = if_less(value, math.inf, value, 0)
                total, squares = total + value, multiply_add(value, value, squares)
            store(sums, 3 * row * length + x, total)
            store(sums, (3 * row + 1) * length + x, squares)
            if gaps:
                store(sums, (3 * row + 2) * length + x, count)


@subroutine
def _along(sums: np.ndarray, at: int, count: int, step: int) -> Any:
    total = _load(sums, at)
    for tap in range(1, count):
        total = total + _load(sums, at + tap * step)
    return total


@subroutine
def _finish_row(sums: np.ndarray, row: int, size: int, width: int, gaps: bool) -> None:
    """Sum three rows of `sums` across, and leave the deviations in its last row."""
    length = sums.shape[1]
    first, last = row * length, sums.size - length
    # A wide window is so many groups of columns and a remainder: about 2 sqrt(size) additions.
    group = int(math.sqrt(size)) if size > 7 else 1
    groups, rest = divmod(size, group)
    for start in range(first, first + (3 if gaps else 2) * length, length):
        grouped = last if group > 1 else start
        for x in range(0, width + size - group if group > 1 else 0, _WIDTH):
            store(sums, last + x, _along(sums, start + x, group, 1))
        for x in range(0, width, _WIDTH):
            total = _along(sums, grouped + x, groups, group)
            store(sums, start + x, total + _along(sums, start + x + size - rest, rest, 1) if rest else total)

    n = like(_load(sums, first), size * size)
    share = 1 / (n * (n - 1))
    for x in range(0, width, _WIDTH):
        if gaps:
            n = _load(sums, first + 2 * length + x)
            share = 1 / (n * (n - 1))
        total = _load(sums, first + x)
        spread = n * _load(sums, first + length + x) - total * total
        store(sums, last + x, sqrt(if_less(0, spread, spread * share, 0)))
