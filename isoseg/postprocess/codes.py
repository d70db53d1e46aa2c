"""Any integer labels as the small codes that the kernels work on, and back."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from isoseg.errors import DataError


def through_codes(
    clean: Callable[[np.ndarray], np.ndarray], labels: ArrayLike, nodata: float | None, mask: ArrayLike | None
) -> np.ndarray:
    """Apply `clean` to `labels` (h, w), and give the result their type and values.

    `clean` takes and returns unsigned codes: 0 for invalid pixels, and from 1 up for the classes,
    in their order.
    """
    values = np.asarray(labels)
    if values.ndim != 2 or values.dtype.kind not in "iub":
        raise DataError(
            f"labels must be a 2-D array of integers, not a {values.ndim}-D array of {values.dtype}"
        )
    masked = isinstance(labels, np.ma.MaskedArray)
    if values.dtype == np.uint8 and nodata == 0 and mask is None and not masked and values.size:
        return clean(values)

    valid = _validity(labels, nodata, mask)
    result = np.array(labels, order="C", subok=masked)
    if valid.any():
        codes, classes = _encode(values, valid)
        cleaned = clean(codes)
        if classes is None:
            np.add(values, cleaned.astype(values.dtype) - codes.astype(values.dtype), out=np.asarray(result))
        else:
            np.copyto(np.asarray(result), classes[cleaned], where=valid)
    return result


def _validity(labels: ArrayLike, nodata: float | None, mask: ArrayLike | None) -> np.ndarray:
    valid = ~np.ma.getmaskarray(labels)
    if nodata is not None:
        valid &= np.asarray(labels) != nodata
    if mask is not None:
        if np.shape(mask) != valid.shape:
            raise DataError(f"`mask` must have the labels' shape, {valid.shape}, not {np.shape(mask)}")
        valid &= np.asarray(mask, bool)
    return valid


def _encode(values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The codes, and each code's value; None if the codes are only the values shifted."""
    kept = values if valid.all() else values[valid]
    low, high = kept.min(), kept.max()
    if values.dtype != bool and int(high) - int(low) < 255:
        return ((values - low).astype(np.uint8) + 1) * valid, None
    classes = np.unique(kept)
    codes = (np.searchsorted(classes, values) + 1) * valid
    return codes.astype(np.min_scalar_type(len(classes))), np.concatenate([classes[:1], classes])


def framed(codes: np.ndarray, margin: int) -> np.ndarray:
    """A copy of `codes` (h, w) inside a margin of invalid pixels."""
    height, width = codes.shape
    frame = np.zeros((height + 2 * margin, width + 2 * margin), codes.dtype)
    frame[margin:-margin, margin:-margin] = codes
    return frame
