"""The cloud outlines of Sentinel-2 Level-1C products before baseline 04.00, as a raster."""

from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np

from isoseg.io import grids
from isoseg.io.read.area import Area
from isoseg.io.read.handles import truncated
from isoseg.io.read.raster import Block, Channel, Raster
from isoseg.io.scene import Grid
from isoseg.tiles import Window


class CloudOutlines(Raster):
    """1 inside the polygons of a MSK_CLOUDS_B00.gml, which are in the CRS of the bands' `grid`."""

    def __init__(self, name: str, gml: bytes, grid: Grid) -> None:
        self.name, self.grid = name, grid
        self.channels, self.block_shape = (Channel(np.dtype(np.uint8)),), (1, 1)
        try:
            rings = [
                _ring(points, side, grid)
                for side in ("exterior", "interior")
                for points in ElementTree.fromstring(gml).iterfind(f".//{{*}}{side}//{{*}}posList")
            ]
        except (ElementTree.ParseError, ValueError) as error:
            raise truncated(name, error) from None
        self._clouds = Area.within(rings, grid.shape)

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        clear = self._clouds.outside(window)
        return Block((np.ones(window.shape, bool) if clear is None else ~clear).view(np.uint8)[np.newaxis])


def _ring(points: ElementTree.Element, side: str, grid: Grid) -> np.ndarray:
    x, y = np.array((points.text or "").split(), float).reshape(-1, int(points.get("srsDimension", 2))).T[:2]
    cols, rows = grids.apply(~grid.transform, x, y) if grid.transform else (x, y)
    clockwise = np.dot(cols[:-1], rows[1:]) > np.dot(cols[1:], rows[:-1])
    return np.column_stack([cols, rows])[:: 1 if clockwise == (side == "exterior") else -1]
