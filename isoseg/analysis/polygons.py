"""A map's patches as polygons on the ground, with their areas."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import shapely

from isoseg.io.ground import SQUARE_METRES_PER_HECTARE, PixelAreas
from isoseg.io.outlines import Rings
from isoseg.io.scene import Grid
from isoseg.io.vector_output import to_ground
from isoseg.progress import listener

_BATCH_VERTICES = 100_000
_AREA_CELLS = (4096, 64)  # Within each, pixels count as equal in area.


class Polygons(NamedTuple):
    codes: np.ndarray
    shapes: np.ndarray
    """WKB"""
    pixels: np.ndarray
    hectares: np.ndarray
    """NaN without a CRS."""


def on_the_ground(
    outlines: Iterable[tuple[int, Rings]], pixels: int, grid: Grid, *, every_corner: bool
) -> Polygons:
    """Convert outlines that hold `pixels` in all.

    `every_corner` puts a vertex at each pixel, so that neighbours still fit when they are reprojected.
    """
    areas = PixelAreas.of(grid)
    swept = _SweptArea(areas, grid) if areas else None
    parts, done, report = [], 0, listener.get()
    for batch in _batches(outlines):
        parts.append(_convert(batch, grid, swept, every_corner))
        done += int(parts[-1].pixels.sum())
        report("Outlining", done, pixels)
    return Polygons(*map(np.concatenate, zip(*parts, strict=True)))


def _batches(outlines: Iterable[tuple[int, Rings]]) -> Iterator[list[tuple[int, Rings]]]:
    batch: list[tuple[int, Rings]] = []
    vertices = 0
    for outline in outlines:
        if vertices >= _BATCH_VERTICES:
            yield batch
            batch, vertices = [], 0
        batch.append(outline)
        vertices += sum(map(len, outline[1]))
    yield batch


def _convert(
    batch: list[tuple[int, Rings]], grid: Grid, swept: _SweptArea | None, every_corner: bool
) -> Polygons:
    rings = [ring for _, own in batch for ring in own]
    corners = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
    ring_starts = np.cumsum([0, *map(len, rings)])
    shell_starts = np.cumsum([0, *(len(own) for _, own in batch)])
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, corners, (ring_starts, shell_starts))
    hectares = np.full(len(batch), np.nan)
    if swept:
        within = swept.within(corners, ring_starts)
        hectares = (
            2 * within[shell_starts[:-1]] - np.add.reduceat(within, shell_starts[:-1])
        ) / SQUARE_METRES_PER_HECTARE
    pixels = np.rint(shapely.area(polygons)).astype(np.int64)
    if every_corner:
        polygons = shapely.segmentize(polygons, 1)
    placed = shapely.transform(polygons, lambda points: to_ground(np.rint(points), grid))
    return Polygons(np.array([code for code, _ in batch]), shapely.to_wkb(placed), pixels, hectares)


class _SweptArea:
    """The true area above and left of any corner of a pixel, from which that of any outline follows."""

    def __init__(self, areas: PixelAreas, grid: Grid) -> None:
        rows, cols = (
            np.linspace(0, n, min(n, most) + 1) for n, most in zip(grid.shape, _AREA_CELLS, strict=True)
        )
        self._cell = np.array([cols[1], rows[1]])
        middles = ((edges[:-1] + edges[1:] - 1) / 2 for edges in (rows, cols))
        self._sums = np.pad(areas.at(*middles).cumsum(0).cumsum(1) * self._cell.prod(), (1, 0))

    def within(self, corners: np.ndarray, ring_starts: np.ndarray) -> np.ndarray:
        """Square metres in each closed ring of columns and rows, whose edges follow those of pixels."""
        steps = np.diff(self._at(corners), append=0)
        steps[:-1] *= corners[:-1, 1] == corners[1:, 1]  # Only edges along a row count.
        steps[ring_starts[1:] - 1] = 0
        return np.abs(np.add.reduceat(steps, ring_starts[:-1]))

    def _at(self, corners: np.ndarray) -> np.ndarray:
        places = corners / self._cell
        cells = np.minimum(places.astype(np.intp), np.array(self._sums.shape[::-1]) - 2)
        (col, row), (across, down) = cells.T, (places - cells).T
        above, below = (
            (1 - across) * self._sums[r, col] + across * self._sums[r, col + 1] for r in (row, row + 1)
        )
        return (1 - down) * above + down * below
