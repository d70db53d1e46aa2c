"""Fill the missing bands of a pixel, as in a time series with clouds."""

import math

import numpy as np

from isoseg.bands import BandSet
from isoseg.jit import kernel


def filled(values: np.ndarray, bands: BandSet) -> np.ndarray:
    """`values` (bands, ...) with each gap interpolated linearly along the bands, and held at the ends."""
    if values.dtype.kind != "f" or np.isfinite(values).all():
        return values
    result = values.copy()
    units = np.array([(band.scale, band.offset) for band in bands.used], np.float64)
    _fill(result.reshape(len(bands), -1), units)
    return result


@kernel
def _fill(values: np.ndarray, units: np.ndarray) -> None:
    bands, pixels = values.shape
    for pixel in range(pixels):
        known, before = -1, math.nan
        for band in range(bands + 1):
            after = before if band == bands else values[band, pixel] * units[band, 0] + units[band, 1]
            if math.isfinite(after):
                before = before if known >= 0 else after
                for gap in range(known + 1, band):
                    physical = before + (after - before) * (gap - known) / (band - known)
                    values[gap, pixel] = (physical - units[gap, 1]) / units[gap, 0]
                known, before = band, after
