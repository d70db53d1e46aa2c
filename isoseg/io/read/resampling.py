"""Any raster, nearest-neighbour, on any grid."""

from collections.abc import Sequence

import numpy as np

from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.read.raster import Block, Raster, View, check_size, either
from isoseg.io.scene import Grid
from isoseg.tiles import Window

_MOST_VALUES_READ = 2**24
# A centre on the very edge between two pixels goes to the later one, however the sum was rounded.
_NUDGE = 1e-6
_NODE_SPACING = 16


def on_grid(raster: Raster, grid: Grid) -> Raster:
    """`raster` as seen on `grid`, hidden where it does not reach. No pixel depends on the window read."""
    if raster.grid.transform is None or grid.transform is None:
        if raster.grid.shape != grid.shape:
            raise DataError(
                f"{raster.name} is {_size(raster.grid)} pixels where {_size(grid)} are needed, and without a "
                "geotransform on both sides they cannot be aligned; georeference them or make the sizes equal"
            )
        return raster
    if (shift := grids.whole_pixel_shift(grid, raster.grid)) is not None:
        part = Window.whole(grid.shape).shifted(*shift)
        if part == Window.whole(raster.grid.shape):
            return raster
        if part.clipped(Window.whole(raster.grid.shape)) == part:
            return _Shifted(raster, grid, shift)
    return _Resampled(raster, grid)


def common_grid(rasters: Sequence[Raster]) -> Grid:
    """The finest of the rasters' grids, cut to the area that they share."""
    placed: list[Raster] = []
    for raster in rasters:
        if raster.grid.transform is not None and not any(_same(raster.grid, seen.grid) for seen in placed):
            placed.append(raster)
    if len(placed) < 2:
        return (placed or rasters)[0].grid
    best = grids.finest([raster.grid for raster in placed])
    reference = next(raster for raster in placed if raster.grid is best)
    shared = Window.whole(best.shape)
    for index, raster in enumerate(placed):
        shared = shared.clipped(grids.footprint(raster.grid, best))
        for other in placed[:index]:
            _check_overlap(other, raster)
    if not shared.area:
        raise DataError(
            f"{reference.name} and the other layers share no area; for separate scenes use `each`"
        )
    check_size(reference.name, shared.shape, 1)
    return grids.cropped(best, shared)


def _check_overlap(first: Raster, second: Raster) -> None:
    share = max(grids.share_covered(first.grid, second.grid), grids.share_covered(second.grid, first.grid))
    if share < 0.5:
        raise DataError(
            f"{first.name} and {second.name} share {share:.0%} of the smaller one's area, too little for "
            "layers of one scene; for separate scenes use `each`"
        )


def _same(first: Grid, second: Grid) -> bool:
    return (first.shape, first.transform, first.crs) == (second.shape, second.transform, second.crs)


def _size(grid: Grid) -> str:
    return f"{grid.shape[1]:,} x {grid.shape[0]:,}"


class _Shifted(View):
    def __init__(self, source: Raster, grid: Grid, shift: tuple[int, int]) -> None:
        super().__init__(source)
        self.grid, self._shift = grid, shift

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        return self.source.read(window.shifted(*self._shift), indexes)


class _Resampled(View):
    def __init__(self, source: Raster, grid: Grid) -> None:
        super().__init__(source)
        self.grid, self.block_shape = grid, (1, 1)

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        warped = grids.crs_differ(self.grid.crs, self.source.grid.crs)
        if warped and min(window.shape) > 2 * _NODE_SPACING:
            cols, rows = self._places_by_interpolation(window)
        else:
            cols, rows = self._places(*np.ogrid[window.slices])
        return self._pick(np.floor(rows), np.floor(cols), indexes)

    def _places(self, rows: np.ndarray, cols: np.ndarray) -> list[np.ndarray]:
        """The source's columns and rows under the centres of these pixels, exactly."""
        return [place + _NUDGE for place in grids.carry(cols + 0.5, rows + 0.5, self.grid, self.source.grid)]

    def _places_by_interpolation(self, window: Window) -> list[np.ndarray]:
        """Places in the same pixels as the exact ones: those near an edge are worked out exactly."""
        nodes = [np.linspace(0, length - 1, length // _NODE_SPACING + 1) for length in window.shape]
        down, across = (_tent_weights(at, length) for at, length in zip(nodes, window.shape, strict=True))
        places, sure = [], np.ones(window.shape, bool)
        for known in self._places(nodes[0][:, None] + window.top, nodes[1] + window.left):
            # Eight times the error that this curvature would cause; NaN if a node has no place.
            slack = sum(np.abs(np.diff(known, 2, axis)).max() for axis in (0, 1)) + _NUDGE
            places.append(down @ known @ across.T)
            sure &= np.abs(places[-1] - np.rint(places[-1])) > slack
        rows, cols = np.divmod(np.flatnonzero(~sure), window.shape[1])
        for place, exact in zip(places, self._places(rows + window.top, cols + window.left), strict=True):
            place[rows, cols] = exact
        return places

    def _pick(self, rows: np.ndarray, cols: np.ndarray, indexes: Sequence[int]) -> Block:
        """The source's pixels at `rows` and `cols`, which broadcast to the shape of the result."""
        inside = grids.falls_within(cols, rows, self.source.grid)
        if not inside.any():
            dtype = np.result_type(*{self.channels[index].dtype for index in indexes})
            return Block(np.zeros((len(indexes), *inside.shape), dtype), ~inside[np.newaxis])
        (top, bottom), (left, right) = _span(rows, inside), _span(cols, inside)
        needed = Window(top, left, bottom, right)
        if needed.area * len(indexes) > max(_MOST_VALUES_READ, 4 * inside.size * len(indexes)):
            return self._pick_by_halves(rows, cols, indexes)
        values, hidden = self.source.read(needed, indexes)
        rows = np.nan_to_num(rows - top).clip(0, bottom - top - 1).astype(np.intp)
        cols = np.nan_to_num(cols - left).clip(0, right - left - 1).astype(np.intp)
        hidden = None if hidden is None else _take(hidden, rows, cols)
        return Block(_take(values, rows, cols), either(hidden, None if inside.all() else ~inside[np.newaxis]))

    def _pick_by_halves(self, rows: np.ndarray, cols: np.ndarray, indexes: Sequence[int]) -> Block:
        """Bounds the memory that a much finer source takes."""
        rows, cols = np.broadcast_arrays(rows, cols)
        axis = int(np.argmax(rows.shape))
        halves = zip(np.array_split(rows, 2, axis), np.array_split(cols, 2, axis), strict=True)
        blocks = [self._pick(*half, indexes) for half in halves]
        masks = [
            np.broadcast_to(False if hidden is None else hidden, values.shape) for values, hidden in blocks
        ]
        return Block(
            np.concatenate([block.values for block in blocks], axis + 1), np.concatenate(masks, axis + 1)
        )


def _tent_weights(nodes: np.ndarray, length: int) -> np.ndarray:
    """(length, nodes): the weights of linear interpolation between evenly spaced nodes from 0."""
    return np.maximum(1 - np.abs(np.arange(length)[:, None] - nodes) / nodes[1], 0)


def _span(positions: np.ndarray, inside: np.ndarray) -> tuple[int, int]:
    wanted = positions if inside.all() else np.broadcast_to(positions, inside.shape)[inside]
    return int(wanted.min()), int(wanted.max()) + 1


def _take(planes: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    if rows.shape[1] == 1 == cols.shape[0]:  # Each axis alone is several times quicker.
        return planes.take(cols[0], axis=2).take(rows[:, 0], axis=1)
    return planes.reshape(len(planes), -1).take(rows * planes.shape[2] + cols, axis=1)
