"""A raster of labels, seen on a map's grid."""

import logging
from typing import Any

import numpy as np

from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.maps.reader import LabelMap
from isoseg.io.read.files import FileRaster
from isoseg.io.read.resampling import on_grid
from isoseg.io.references.kinds import Areas
from isoseg.io.scene import Grid
from isoseg.tiles import Window

log = logging.getLogger(__name__)

_FOOTPRINT_SLACK = 64  # Pixels by which an edge may bulge between the points that trace it.
_NO_CLASS = ("", "unclassified", "unlabelled", "unlabeled", "no data", "nodata")


def names_in_raster(raster: FileRaster, path: str) -> dict[str, str]:
    if len(raster.channels) != 1:
        raise DataError(f"{raster.name} has {len(raster.channels)} bands; give a raster of labels, with one")
    if raster.channels[0].dtype.kind == "f":
        return {}
    with LabelMap(path) as labels:
        return {
            str(item.value): item.name
            for item in labels.legend()
            if item.is_named and item.name != str(item.value)
        }


def strip_bytes_of(raster: FileRaster) -> int:
    """The bytes in a row of a file stored in strips, each of which many tiles share; otherwise 0."""
    width = raster.grid.shape[1]
    return width * raster.channels[0].dtype.itemsize if raster.block_shape[1] >= width else 0


class RasterLabels(Areas):
    """Each pixel of the map takes the value under its centre."""

    def __init__(self, raster: FileRaster, grid: Grid, name_of_zero: str) -> None:
        self._raster = on_grid(raster, grid)
        self.strip_bytes = strip_bytes_of(raster)
        self._nodata = raster.channels[0].nodata
        self._zero_is_blank = self._nodata is None and name_of_zero.lower() in _NO_CLASS
        self._zero_noted = bool(name_of_zero)
        placed = raster.grid.transform is not None and grid.transform is not None
        self.warped = placed and grids.whole_pixel_shift(grid, raster.grid) is None
        # Reprojection is slow, and a reference often covers a small part of the map.
        self._reach = (
            grids.footprint(raster.grid, grid).grown(_FOOTPRINT_SLACK) if placed else Window.whole(grid.shape)
        )

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        if not window.clipped(self._reach).area:
            return np.zeros(window.shape, np.uint8), np.zeros(window.shape, bool)
        (values,), hidden = self._raster.read(window, [0])
        labelled = np.ones(values.shape, bool) if hidden is None else ~hidden[0]
        if self._nodata is not None:
            labelled &= values != self._nodata
        if values.dtype.kind == "f":  # As gdal_rasterize writes by default.
            labelled &= np.abs(values) < 1e18
            values = np.where(labelled, values, 0)
            if (values != np.rint(values)).any():
                raise DataError(f"{self._raster.name} holds fractions; give a raster of class numbers")
            values = values.astype(np.int64)
        if self._zero_is_blank and (zeros := labelled & (values == 0)).any():
            self._note_zero()
            labelled ^= zeros
        return values, labelled

    def label(self, code: Any) -> str:
        return str(code)

    def _note_zero(self) -> None:
        if not self._zero_noted:
            self._zero_noted = True
            log.warning(
                "%s has no nodata value, so 0 is taken for no label; if 0 is a class, name it in "
                "`reference_names`",
                self._raster.name,
            )
