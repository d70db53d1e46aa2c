"""The majority and median filters.

The kernels see a padded map as one long row, in which a window is a set of fixed offsets from its
top-left pixel. Their inner loops are then long and plain, and compile to vector instructions.
"""

import numpy as np
from numpy.typing import ArrayLike

from isoseg.errors import OptionError
from isoseg.jit import kernel, subroutine
from isoseg.options.limits import MAX_WINDOW
from isoseg.postprocess.codes import framed, through_codes

_CHUNK = 4096  # Windows at a time: their counts stay in the first-level cache.


def majority(
    labels: ArrayLike, size: int = 3, *, nodata: float | None = None, mask: ArrayLike | None = None
) -> np.ndarray:
    """Give each pixel of `labels` (h, w) the commonest class in the `size` x `size` window around it.

    In a tie the pixel keeps its class if that is among the winners, and otherwise takes the lowest.
    Windows are cut off at the array's edge. Pixels equal to `nodata`, or where `mask` is False,
    neither vote nor change.
    """
    return through_codes(lambda codes: _smooth(codes, size, median=False), labels, nodata, mask)


def median(
    labels: ArrayLike, size: int = 5, *, nodata: float | None = None, mask: ArrayLike | None = None
) -> np.ndarray:
    """Give each pixel of `labels` (h, w) the median of the `size` x `size` window around it.

    The array is mirrored at its edge, as in `scipy.ndimage.median_filter`. Pixels equal to `nodata`,
    or where `mask` is False, neither count nor change; of an even number, the upper middle is taken.
    """
    return through_codes(lambda codes: _smooth(codes, size, median=True), labels, nodata, mask)


def _smooth(codes: np.ndarray, size: int, *, median: bool) -> np.ndarray:
    if not isinstance(size, int | np.integer) or size not in range(1, MAX_WINDOW + 1, 2):
        raise OptionError(f"`size` must be an odd number from 1 to {MAX_WINDOW}, not {size!r}")
    if (size := int(size)) == 1:
        return codes.copy()
    padded = np.pad(codes, size // 2, "symmetric") if median else framed(codes, size // 2)
    height, width = codes.shape
    stride = padded.shape[1]
    result = np.empty((height, stride), codes.dtype)
    source, out = padded.ravel(), result.ravel()[: 1 - size]

    if size == 3 and not median:
        _majority_of_nine(source, stride, out)
    elif len(classes := _classes_in(source)) <= 100 * size:
        scratch = np.empty((3, _CHUNK + size), np.min_scalar_type(size * size))
        _by_class(source, stride, size, classes, median, out, *scratch)
    elif median:
        _median_by_window(source, stride, size, np.empty(size * size, codes.dtype), out)
    else:
        _majority_by_window(source, stride, size, np.zeros(int(classes[-1]) + 1, np.int32), out)
    return np.ascontiguousarray(result[:, :width])


def _classes_in(source: np.ndarray) -> np.ndarray:
    present = np.zeros(int(source.max()) + 1, bool)
    _mark(source, present)
    return (np.flatnonzero(present[1:]) + 1).astype(source.dtype)


@kernel
def _mark(source: np.ndarray, present: np.ndarray) -> None:
    for code in source:
        present[code] = True


@kernel
def _majority_of_nine(source: np.ndarray, stride: int, out: np.ndarray) -> None:
    """Compare a 3 x 3 window's pixels with each other, which costs the same for any number of classes."""
    top, middle, bottom = source, source[stride:], source[2 * stride :]
    for x in range(len(out)):
        centre = middle[x + 1]
        ring = (
            top[x],
            top[x + 1],
            top[x + 2],
            middle[x],
            middle[x + 2],
            bottom[x],
            bottom[x + 1],
            bottom[x + 2],
        )
        own = most = np.uint8(0)
        winner = centre
        for first, code in enumerate(ring):
            own = np.uint8(own + (code == centre))
            repeats = np.uint8(0)  # Only a class's first pixel needs the full count.
            for second, other in enumerate(ring):
                repeats = np.uint8(repeats + ((second > first) & (other == code)))
            repeats = repeats if code else np.uint8(0)
            winner = code if (repeats > most) | ((repeats == most) & (code < winner)) else winner
            most = max(most, repeats)
        out[x] = winner if (most > own) & (centre != 0) else centre


@subroutine
def _count(
    source: np.ndarray, stride: int, size: int, code: int, columns: np.ndarray, counts: np.ndarray
) -> None:
    """Add to `counts` how often `code` occurs in each window."""
    length = len(counts) + size - 1
    for x in range(length):
        columns[x] = source[x] == code
    for step in range(1, size):
        row = source[step * stride :]
        for x in range(length):
            columns[x] += row[x] == code
    for step in range(size):
        shifted = columns[step:]
        for x in range(len(counts)):
            counts[x] += shifted[x]


@kernel
def _by_class(
    source: np.ndarray,
    stride: int,
    size: int,
    classes: np.ndarray,
    median: bool,
    out: np.ndarray,
    columns: np.ndarray,
    all_counts: np.ndarray,
    bar: np.ndarray,
) -> None:
    """Count one class at a time in many windows at once: the quickest way for few classes."""
    narrow = all_counts.dtype.type
    for start in range(0, len(out), _CHUNK):
        winners, corners = out[start : start + _CHUNK], source[start:]
        centres, counts = corners[size // 2 * (stride + 1) :], all_counts[: len(winners)]
        for x in range(len(winners)):
            winners[x] = counts[x] = bar[x] = 0
        if median:
            _count(corners, stride, size, source.dtype.type(0), columns, counts)
            for x in range(len(winners)):
                bar[x] = counts[x] + (size * size - counts[x]) // 2
        for code in classes:
            if median:  # The counts pile up; the median is the class that takes them over the bar.
                for x in range(len(winners)):
                    winner = winners[x]
                    winners[x] = code if counts[x] <= bar[x] else winner
                _count(corners, stride, size, code, columns, counts)
            else:
                _count(corners, stride, size, code, columns, counts)
                for x in range(len(winners)):
                    count, most, winner = counts[x], bar[x], winners[x]
                    winners[x] = code if narrow(count + (centres[x] == code)) > most else winner
                    bar[x], counts[x] = max(count, most), 0
        for x in range(len(winners)):
            winners[x] *= centres[x] != 0


@kernel
def _majority_by_window(
    source: np.ndarray, stride: int, size: int, counts: np.ndarray, out: np.ndarray
) -> None:
    for corner in range(len(out)):
        rows = range(corner, corner + size * stride, stride)
        centre = source[corner + size // 2 * (stride + 1)]
        winner, most = centre, 0
        for row in rows:
            for code in source[row : row + size]:
                counts[code] += code != 0
                if counts[code] > most or (counts[code] == most and code < winner):
                    winner, most = code, counts[code]
        out[corner] = centre if centre == 0 or counts[centre] == most else winner
        for row in rows:
            for code in source[row : row + size]:
                counts[code] = 0


@kernel
def _median_by_window(source: np.ndarray, stride: int, size: int, found: np.ndarray, out: np.ndarray) -> None:
    for corner in range(len(out)):
        count = 0
        for row in range(corner, corner + size * stride, stride):
            for code in source[row : row + size]:
                found[count] = code
                count += code != 0
        middle = 0  # Built bit by bit: the highest code with no more than half of the window below it.
        for bit in range(8 * source.itemsize - 1, -1, -1):
            below = 0
            for index in range(count):
                below += found[index] < middle + (1 << bit)
            middle += (below <= count // 2) << bit
        out[corner] = middle if source[corner + size // 2 * (stride + 1)] else 0
