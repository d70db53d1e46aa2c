"""Any integer labels as the small codes that the kernels work on, and back."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from isoseg.bands import declared_nodata
from isoseg.errors import DataError

Filter = Callable[[np.ndarray], np.ndarray]
"""From codes (h, w) to new codes: unsigned, 0 where invalid, and otherwise in the classes' order."""


def through_codes(
    clean: Filter, labels: ArrayLike, nodata: float | None, mask: ArrayLike | None
) -> np.ndarray:
    """Apply `clean` to `labels` (h, w), and give the result their type and values."""
    if isinstance(labels, np.ma.MaskedArray):
        masked = labels.copy()
        valid = ~np.ma.getmaskarray(labels) & _as_mask(mask, labels.shape)
        masked.data[...] = through_codes(clean, labels.data, nodata, valid)
        return masked
    if nodata is None:
        nodata = declared_nodata(labels)
    values = np.asarray(labels)
    if values.ndim != 2 or values.dtype.kind not in "iub":
        raise DataError(
            f"labels must be a 2-D array of integers, not a {values.ndim}-D array of {values.dtype}"
        )
    if values.size == 0:
        return values.copy()
    if values.dtype == bool:
        return through_codes(clean, values.astype(np.uint8), nodata, mask).astype(bool)
    if mask is None and values.dtype == np.uint8 and nodata == 0:
        return clean(values)
    if mask is None and nodata is None:
        codes, decode = _encode(values, values)
        return decode(clean(codes))

    valid = _as_mask(mask, values.shape) & (nodata is None or values != nodata)
    if not valid.any():
        return values.copy()
    codes, decode = _encode(values, values[valid])
    result = decode(clean(codes * valid))
    np.copyto(result, values, where=~valid)
    return result


def _as_mask(mask: ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray:
    if mask is None:
        return np.ones(shape, bool)
    if np.shape(mask) != shape:
        raise DataError(f"`mask` must have the labels' shape, {shape}, not {np.shape(mask)}")
    return np.asarray(mask, bool)


def _encode(values: np.ndarray, in_use: np.ndarray) -> tuple[np.ndarray, Filter]:
    """Codes from 1 up, right for the `values` that are among `in_use`, and the way back."""
    low = in_use.min()
    span = int(in_use.max()) - int(low) + 1
    if span < 2**16:  # A shift will do. Casts and sums may wrap around, but then wrap back.
        narrow = np.min_scalar_type(span)
        codes = np.subtract(values, low, dtype=narrow, casting="unsafe")
        codes += 1
        zero = np.subtract(low, 1, dtype=low.dtype)
        return codes, lambda codes: np.add(codes, zero, dtype=zero.dtype, casting="unsafe")
    classes = np.unique(in_use)
    codes = np.searchsorted(classes, values).astype(np.min_scalar_type(len(classes))) + 1
    return codes, np.concatenate([classes[:1], classes]).take


def framed(codes: np.ndarray, margin: int) -> np.ndarray:
    """A copy of `codes` (h, w) inside a margin of invalid pixels."""
    height, width = codes.shape
    frame = np.zeros((height + 2 * margin, width + 2 * margin), codes.dtype)
    frame[margin:-margin, margin:-margin] = codes
    return frame
