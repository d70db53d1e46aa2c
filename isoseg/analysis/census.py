"""Passes over a finished map, a few tiles at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from isoseg.errors import DataError
from isoseg.io.maps.reader import LabelMap
from isoseg.io.read.files import FileRaster
from isoseg.io.references.kinds import Areas
from isoseg.io.references.opening import Reference
from isoseg.io.references.raster import strip_bytes_of
from isoseg.io.settings import block_cache_limit
from isoseg.legend import Legend, MapClass
from isoseg.options.running import MIB, LocalRunOptions, RunOptions
from isoseg.pipeline.budget import GDAL_CACHE, Demand
from isoseg.pipeline.run import Run, start_run
from isoseg.pipeline.save import summarise
from isoseg.pipeline.tally import Tally
from isoseg.progress import track
from isoseg.results import MapResult
from isoseg.tiles import Window, tiles_over

MAX_VALUES = 65_535
_CENSUS_TILE = (1024, 1024)  # Fixed, so that areas are summed in one order.
_TILE_BYTES = 48 * MIB
_STRIP_ROWS = 1280  # Those of a tile, and some to spare.


@contextmanager
def start_map_run(
    options: LocalRunOptions,
    labels: LabelMap,
    reference: Reference | None = None,
    more: Demand | None = None,
    scratch: Path | None = None,
) -> Iterator[Run]:
    """Start a job that reads a map, and perhaps a reference, by tiles."""
    demand = more or Demand(remedy="use a machine with more")
    with closing(FileRaster(labels.path)) as raster:
        strip_bytes = strip_bytes_of(raster)
    if reference and isinstance(reference.labelled, Areas):
        strip_bytes += reference.labelled.strip_bytes
    running = (
        options if isinstance(options, RunOptions) else RunOptions(**LocalRunOptions.of(options).given())
    )
    with start_run(
        running, replace(demand, per_thread=demand.per_thread + _TILE_BYTES), scratch=scratch
    ) as run:
        # Unless GDAL keeps the strips under a row of tiles, each tile decodes them all again.
        strips = run.budget.threads * _STRIP_ROWS * strip_bytes
        with block_cache_limit(GDAL_CACHE + min(strips, run.budget.cache)):
            yield run


def over_tiles[Result](
    run: Run, function: Callable[[Window], Result], windows: list[Window], stage: str
) -> Iterator[tuple[Window, Result]]:
    return zip(windows, track(run.executor.map(function, windows), len(windows), stage), strict=True)


def census(run: Run, labels: LabelMap) -> MapResult:
    """The map's classes and their areas."""
    tally = Tally(labels.grid, labels.nodata)
    windows = tiles_over(labels.grid.shape, _CENSUS_TILE)
    for window, values in over_tiles(run, labels.read, windows, "Counting"):
        tally.add(window, values)
        if len(tally.pixels) > MAX_VALUES:
            raise DataError(f"{labels.name} has over {MAX_VALUES:,} values; give a map of classes")
    return summarise(Path(labels.name), tally, legend_of(labels, tally.values))


def legend_of(labels: LabelMap, values: Iterable[int] = ()) -> Legend:
    """The map's legend. QGIS labels each class with its own number, which is a name only if we gave it."""
    given = {item.name for item in labels.record.legend}
    return tuple(
        MapClass.unnamed(item.value, item.color)
        if item.name == str(item.value) and item.name not in given
        else item
        for item in labels.legend(values)
    )


class Recoded:
    """A map with other values, from 1 up. Nodata, and any value without a new one, reads as 0."""

    nodata: float | None = 0
    has_mask = False

    def __init__(self, labels: LabelMap, new_values: Mapping[int, int]) -> None:
        self._labels, self.bounds = labels, labels.bounds
        self.dtype = np.min_scalar_type(max(new_values.values()))
        limits = np.iinfo(labels.dtype)
        old = sorted(value for value in new_values if limits.min <= value <= limits.max)
        self._old = np.array(old, labels.dtype)
        self._new = np.array([*(new_values[value] for value in old), 0], self.dtype)
        self._table = None
        if labels.dtype.itemsize <= 2:  # Negative values count from the table's end.
            self._table = np.zeros(2**limits.bits, self.dtype)
            self._table[self._old] = self._new[:-1]

    def read(self, window: Window) -> np.ndarray:
        stored = self._labels.read(window)
        values = np.asarray(stored)
        if self._table is not None:
            new = self._table.take(values)
        else:
            places = np.searchsorted(self._old, values)
            new = self._new[places] * (self._old.take(places, mode="clip") == values)
        return new * ~np.ma.getmaskarray(stored) if self._labels.has_mask else new
