"""Clean-up of a map on disk, where there are labels but no features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from isoseg.errors import OptionError
from isoseg.io.scene import Grid
from isoseg.options.cleanup import CleanupOptions
from isoseg.pipeline.budget import Demand
from isoseg.pipeline.clean import sieve_demand, smoothed_tiles
from isoseg.pipeline.run import Run
from isoseg.postprocess.tiled import Labels, sieve_margin, sieved_tiles
from isoseg.progress import track
from isoseg.tiles import Window

_HIDDEN = np.iinfo(np.int64).min


class MapLabels(Labels, Protocol):
    dtype: np.dtype
    nodata: float | None
    has_mask: bool
    """Whether `read` gives masked arrays."""


def with_plain_defaults[Cleanup: CleanupOptions](cleanup: Cleanup) -> Cleanup:
    """A 3 x 3 majority and a 10-pixel sieve, unless the user asks for one step or the other."""
    if cleanup.smooth_method == "guided":
        raise OptionError(
            "`smooth_method` guided needs the imagery; use it in classify or predict, or choose majority"
        )
    if cleanup.smooth is None and cleanup.min_area is None:
        return replace(cleanup, smooth=3, min_area=10)
    return replace(cleanup, smooth=3) if cleanup.smooth is None and cleanup.smooth_method else cleanup


def cleaning_demand(cleanup: CleanupOptions, grid: Grid) -> Demand:
    return Demand(0, 2 * sieve_demand(cleanup, grid.shape), "lower `min_area`")


def cleaned_tiles(
    run: Run, labels: MapLabels, cleanup: CleanupOptions
) -> Iterator[tuple[Window, np.ndarray]]:
    """Smooth, then sieve. `min_area` is in pixels."""
    if labels.has_mask:
        for window, cleaned in cleaned_tiles(run, _MaskAsNodata(labels), cleanup):
            stored = labels.read(window)
            np.copyto(np.asarray(stored), cleaned, "unsafe", where=cleaned != _HIDDEN)
            yield window, stored
        return
    windows = run.map_windows(labels.bounds.shape, sieve_margin(cleanup))
    with run.store(labels.bounds.shape, labels.dtype) as store:
        smoothed = smoothed_tiles(labels, windows, cleanup, labels.nodata, run.executor)
        for window, tile in track(smoothed, len(windows), "Smoothing"):
            store.put(window, tile)
        yield from track(
            sieved_tiles(store, windows, cleanup, labels.nodata, run.executor), len(windows), "Writing"
        )


@dataclass
class _MaskAsNodata:
    """A masked map may use every value of its type, so a wider type gives the filters a nodata value."""

    masked: MapLabels
    dtype: np.dtype = np.dtype(np.int64)  # noqa: RUF009
    nodata: float | None = _HIDDEN
    has_mask: bool = False

    @property
    def bounds(self) -> Window:
        return self.masked.bounds

    def read(self, window: Window) -> np.ndarray:
        stored = self.masked.read(window)
        hidden = np.ma.getmaskarray(stored) | (np.asarray(stored) == self.masked.nodata)
        return np.where(hidden, _HIDDEN, np.asarray(stored, np.int64))
