"""The outlines of a raster's patches, by GDAL."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from numpy.typing import DTypeLike
from rasterio.errors import NotGeoreferencedWarning
from rasterio.features import shapes

from isoseg.errors import ignoring
from isoseg.io.maps.writer import Layout, Tiles, write_raster
from isoseg.io.scene import Grid
from isoseg.options.outputs import MapFileOptions
from isoseg.tiles import Shape

Rings = list[list[tuple[float, float]]]


def outlines(tiles: Tiles, shape: Shape, dtype: DTypeLike, scratch: Path) -> Iterator[tuple[int, Rings]]:
    """Each patch's code and its rings of columns and rows, shell first. Code 0 is left out.

    GDAL scans a file row by row, so there are no seams. Patches join across sides only: a ring that
    passed through a corner would touch itself, and be invalid.
    """
    with TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder, "codes.tif")
        # With low blocks, a whole row of them stays in GDAL's cache.
        write_raster(
            path, Layout(Grid(shape), np.dtype(dtype).name), tiles, MapFileOptions(co=("BLOCKYSIZE=16",))
        )
        with ignoring(NotGeoreferencedWarning):
            codes = rasterio.open(path)
        with codes:
            for polygon, code in shapes(rasterio.band(codes, 1), connectivity=4):
                if code:
                    yield int(code), polygon["coordinates"]
