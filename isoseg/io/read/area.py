"""An area of interest, as runs of pixels on a grid."""

from dataclasses import dataclass

import numpy as np

from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.scene import Grid
from isoseg.options.inputs import Box
from isoseg.tiles import Shape, Window


@dataclass(frozen=True, eq=False)
class Area:
    """In row `rows[i]`, the centres of columns `starts[i]` to `stops[i] - 1` are inside.

    Runs are found once for the whole grid, so a pixel's side cannot depend on the window read,
    and a small window costs little however intricate the outline.
    """

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def within(cls, rings: list[np.ndarray], shape: Shape) -> Area:
        """From closed (n, 2) rings of columns and rows. Holes wind the other way from their shells."""
        edges = np.concatenate([np.empty((0, 4)), *(np.hstack([ring[:-1], ring[1:]]) for ring in rings)])
        x0, y0, x1, y1 = edges.T
        first, last = (_first_centre_from(y, shape[0]) for y in (y0, y1))
        counts = np.abs(last - first)
        edge = np.repeat(np.arange(len(edges)), counts)
        rows = np.minimum(first, last)[edge] + np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
        x = x0[edge] + (rows + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
        cols = _first_centre_from(x, shape[1])
        order = np.lexsort((cols, rows))
        rows, cols, winding = rows[order], cols[order], np.cumsum(np.sign(last - first)[edge][order])
        runs = np.flatnonzero((winding[:-1] != 0) & (cols[:-1] < cols[1:]))
        return cls(rows[runs], cols[runs], cols[runs + 1])

    @property
    def window(self) -> Window:
        """The smallest that holds every pixel inside."""
        return Window(
            int(self.rows[0]), int(self.starts.min()), int(self.rows[-1]) + 1, int(self.stops.max())
        )

    def outside(self, window: Window) -> np.ndarray | None:
        """(rows, cols) bool, or None if the whole window is inside."""
        runs = slice(*np.searchsorted(self.rows, (window.top, window.bottom)))
        height, width = window.shape
        starts, stops = ((cols[runs] - window.left).clip(0, width) for cols in (self.starts, self.stops))
        if (stops - starts).sum() == window.area:
            return None
        row_starts = (self.rows[runs] - window.top) * width
        turns = np.column_stack([row_starts + starts, row_starts + stops]).ravel()
        lengths = np.diff(turns, prepend=0, append=window.area)
        return np.repeat(np.arange(len(lengths)) % 2 == 0, lengths).reshape(height, width)


def _first_centre_from(position: np.ndarray, size: int) -> np.ndarray:
    # Rounded, so that an edge drawn through pixel centres does not waver between them.
    return np.ceil(np.round(position - 0.5, 6)).clip(0, size).astype(np.int64)


def find_area(aoi: str | Box, grid: Grid, name: str) -> Area:
    """The pixels of the input called `name` whose centres lie in a polygon file or a box."""
    if isinstance(aoi, str) or len(aoi) == 5:
        from isoseg.io import vectors

        if isinstance(aoi, str):
            polygons = vectors.read_polygons(aoi)
        else:
            polygons = vectors.box_polygon(aoi[:4], grids.parse_crs(aoi[4], "aoi"))
        rings = vectors.rings(vectors.in_pixels(polygons, grid, name))
    else:
        x, y = np.array(aoi)[[0, 2, 2, 0, 0]], np.array(aoi)[[1, 1, 3, 3, 1]]
        rings = [np.column_stack(grids.apply(~grid.transform, x, y) if grid.transform else (x, y))]
    area = Area.within(rings, grid.shape)
    if not area.rows.size and grid.transform is None:
        raise DataError(
            f"{name} is not georeferenced; give `aoi` in columns and rows, within {_extent(grid)}"
        )
    if not area.rows.size:
        raise DataError(f"`aoi` covers no pixel of {name}, which spans {_extent(grid)}; {_advice(aoi)}")
    return area


def _extent(grid: Grid) -> str:
    x, y = grids.lattice(grid, count=2)
    if grid.transform is not None:
        x, y = grids.apply(grid.transform, x, y)
    return ",".join(f"{edge:.9g}" for edge in (x.min(), y.min(), x.max(), y.max()))


def _advice(aoi: str | Box) -> str:
    if isinstance(aoi, str):
        return "check the polygons and their coordinate system"
    return "give xmin,ymin,xmax,ymax in those units, or longitudes and latitudes followed by ,EPSG:4326"
