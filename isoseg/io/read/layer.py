"""Some channels of one raster, and where their values are missing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from isoseg.io.read.raster import Raster, either
from isoseg.tiles import Window

# The float32 minimum, as well as the roundings of it that software writes.
_LOWEST = -3.39e38
# A tag that has been through text or another type is rounded; GDAL's masks allow this much too.
_TOLERANCE = 4 * 2.0**-23


class Reading(NamedTuple):
    values: np.ndarray
    """(bands, rows, cols)"""
    gaps: np.ndarray | None
    """(bands or 1, rows, cols), True where a value is missing; None if none is."""
    lowest: np.ndarray | None = None
    """(rows, cols), True where a gap is only a guess, made because it holds the float32 minimum."""


class Layer:
    def __init__(self, raster: Raster, indexes: Sequence[int], guess: bool = False) -> None:
        self.raster, self.indexes, self.guess = raster, tuple(indexes), guess
        channels = [raster.channels[index] for index in indexes]
        self.dtype = np.result_type(*{channel.dtype for channel in channels})
        self._ranges = [_nodata_range(channel.nodata, self.dtype) for channel in channels]
        self._distinct_ranges = set(filter(None, self._ranges))
        self._floats = self.dtype.kind == "f"

    def __len__(self) -> int:
        return len(self.indexes)

    @property
    def may_hold_nodata(self) -> bool:
        return self._floats or bool(self._distinct_ranges)

    def read(self, window: Window) -> Reading:
        values, hidden = self.raster.read(window, self.indexes)
        if not self.may_hold_nodata or self._is_complete(values):
            return Reading(values, hidden)
        gaps = self._gaps(values)
        if hidden is not None:
            gaps |= hidden
        if self._floats and self.guess and (lowest := (values <= _LOWEST) & ~gaps).any():
            return Reading(values, either(gaps, lowest), lowest.any(axis=0))
        return Reading(values, gaps)

    def _gaps(self, values: np.ndarray) -> np.ndarray:
        if not self._floats and len(set(self._ranges)) == 1 and (shared := self._ranges[0]):
            return values == shared[0]  # The usual case, in one pass.
        gaps = ~np.isfinite(values) if self._floats else np.zeros(values.shape, bool)
        for band, gap, span in zip(values, gaps, self._ranges, strict=True):
            if span is not None:
                gap |= band == span[0] if span[0] == span[1] else (band >= span[0]) & (band <= span[1])
        return gaps

    def _is_complete(self, values: np.ndarray) -> bool:
        """Most windows can be cleared by their extremes, which are far quicker to find than a mask."""
        if (corner := values.item(0), corner) in self._distinct_ranges:  # A collar shows at once.
            return False
        low = values.min().item()
        if self._floats and not (low > _LOWEST and values.max() < math.inf):
            return False
        return all(
            low > last or (low < first and values.max().item() < first)
            for first, last in self._distinct_ranges
        )


def _nodata_range(nodata: float | None, dtype: np.dtype) -> tuple[float, float] | None:
    """The least and greatest stored values that a nodata tag stands for, if any."""
    if nodata is None or not math.isfinite(nodata):
        return None
    if dtype.kind == "f":
        largest = float(np.finfo(dtype).max)
        if abs(nodata) >= -_LOWEST:
            return (-largest, _LOWEST) if nodata < 0 else (-_LOWEST, largest)
        exact = nodata == int(nodata) and abs(nodata) < 2**53
        slack = 0 if exact else abs(nodata) * _TOLERANCE
        return nodata - slack, nodata + slack
    limits = np.iinfo(dtype)
    if nodata != int(nodata) or not limits.min <= nodata <= float(limits.max):
        return None
    value = min(int(nodata), limits.max)  # The largest 64-bit integers round up as floats.
    return value, value
