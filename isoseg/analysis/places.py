"""The pixels whose labels named a map, kept so that an assessment can leave them out."""

import base64
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from affine import Affine

from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.maps.record import MapRecord
from isoseg.io.read.area import Area
from isoseg.io.scene import Grid
from isoseg.tiles import Window

KEY = "named_from"
"""In a map's step it holds one record of places; in a model's settings, a list of them."""

MAX_RUNS = 250_000
_ROW = 2**23  # More than any map's width, so that row * _ROW + column orders pixels.

Origin = Literal["points", "areas", "warped areas"]


@dataclass(frozen=True, eq=False)
class Places:
    """Runs of square cells on a grid. Cells are pixels, unless those would take over MAX_RUNS runs."""

    grid: Grid
    origin: Origin
    edges: np.ndarray
    """row * _ROW + column of each run's first cell and of the one after its last, ascending."""
    cell: int = 1

    @classmethod
    def none(cls, grid: Grid, origin: Origin) -> Self:
        return cls(grid, origin, np.empty(0, np.int64))

    def with_runs(self, runs: Area) -> Self:
        """With these runs of pixels too, which may be in any order and may overlap."""
        edges = _united(np.concatenate([self.edges, _edges_of(runs, self.cell)]))
        places = replace(self, edges=edges)
        while len(places.edges) > 2 * MAX_RUNS:
            places = replace(places, edges=_united(_edges_of(places._runs, 2)), cell=2 * places.cell)
        return places

    def grown(self) -> Self:
        """With one more cell on every side."""
        runs = self._runs
        wider = _edges_of(Area(runs.rows, np.maximum(runs.starts - 1, 0), runs.stops + 1), 1)
        return replace(self, edges=_united(np.concatenate([wider - _ROW, wider, wider + _ROW])))

    def is_aligned_with(self, grid: Grid) -> bool:
        return self._shift(grid) is not None

    def covers(self, cols: np.ndarray, rows: np.ndarray, grid: Grid) -> np.ndarray:
        """Which of these positions on `grid` lie in the places."""
        if self.grid.transform is not None and grid.transform is not None:
            cols, rows = grids.carry(cols, rows, grid, self.grid)
        elif not self.is_aligned_with(grid):
            return np.zeros(np.broadcast(cols, rows).shape, bool)
        positions = np.floor(rows / self.cell) * _ROW + np.floor(cols / self.cell)
        return grids.falls_within(cols, rows, self.grid) & (
            self._float_edges.searchsorted(positions, "right") % 2 == 1
        )

    def mask(self, window: Window, grid: Grid) -> np.ndarray:
        """Which pixels in a window of `grid` have their centres in the places."""
        if self.cell == 1 and (shift := self._shift(grid)) is not None:
            outside = self._runs.outside(window.shifted(*shift))
            return np.ones(window.shape, bool) if outside is None else ~outside
        rows, cols = np.ogrid[window.slices]
        return self.covers(cols + 0.5, rows + 0.5, grid)

    def _shift(self, grid: Grid) -> tuple[int, int] | None:
        if self.grid.transform is None or grid.transform is None:
            return (0, 0) if grid.shape == self.grid.shape else None
        return grids.whole_pixel_shift(grid, self.grid)

    @cached_property
    def _runs(self) -> Area:
        return Area(self.edges[::2] // _ROW, self.edges[::2] % _ROW, self.edges[1::2] % _ROW)

    @cached_property
    def _float_edges(self) -> np.ndarray:
        return self.edges.astype(float)

    def to_json(self) -> dict[str, Any]:
        # Steps between edges are small, so with their bytes sorted by rank they compress well.
        steps = np.diff(self.edges, prepend=0).astype("<i8").view(np.uint8).reshape(-1, 8)
        return {
            "shape": list(self.grid.shape),
            "transform": None if self.grid.transform is None else list(self.grid.transform)[:6],
            "crs": self.grid.crs.to_wkt() if self.grid.crs else None,
            "origin": self.origin,
            "cell": self.cell,
            "runs": base64.b64encode(zlib.compress(steps.T.tobytes())).decode(),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        packed = zlib.decompressobj().decompress(base64.b64decode(stored["runs"]), 16 * MAX_RUNS)
        steps = np.frombuffer(packed, np.uint8).reshape(8, -1).T.copy().view("<i8")
        transform = stored["transform"] and Affine(*stored["transform"])
        grid = Grid(
            tuple(stored["shape"]), transform, stored["crs"] and grids.parse_crs(stored["crs"], "crs")
        )
        return cls(grid, stored["origin"], np.cumsum(steps), int(stored["cell"]))


def places_that_named(record: MapRecord, name: str) -> list[Places]:
    """From the map's own steps, and from a model that was named on another map."""
    try:
        stored = [step[KEY] for step in record.steps if KEY in step]
        inherited = record.model["fit"]["settings"].get(KEY, []) if record.model else []
        return [
            Places.from_json(item) for item in stored + [item for item in inherited if item not in stored]
        ]
    except KeyError, TypeError, ValueError, zlib.error:
        raise DataError(f"the record of what named {name} is damaged; name the map again") from None


def runs_in(mask: np.ndarray, window: Window) -> Area:
    turns = np.flatnonzero(np.diff(mask, axis=1, prepend=False, append=False))
    rows, cols = np.divmod(turns, mask.shape[1] + 1)
    return Area(rows[::2] + window.top, cols[::2] + window.left, cols[1::2] + window.left)


def _edges_of(runs: Area, cell: int) -> np.ndarray:
    row_starts = runs.rows // cell * _ROW
    return np.column_stack([row_starts + runs.starts // cell, row_starts - (-runs.stops // cell)]).ravel()


def _united(edges: np.ndarray) -> np.ndarray:
    """The edges of the union of runs."""
    starts, stops = np.sort(edges[::2], kind="stable"), np.sort(edges[1::2], kind="stable")
    gaps = np.flatnonzero(starts[1:] > stops[:-1])
    inner = np.column_stack([stops[gaps], starts[gaps + 1]]).ravel()
    return np.concatenate([starts[:1], inner, stops[-1:]])
