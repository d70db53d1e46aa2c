"""Clean-up over tiles, with the result that the whole map at once would give."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from isoseg import postprocess
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.io.ground import PixelAreas
from isoseg.io.maps.writer import BLOCK_SIDE
from isoseg.io.scene import Grid
from isoseg.options.cleanup import MAX_MIN_AREA, CleanupOptions, GroundArea
from isoseg.tiles import Shape, Window, tiles_over

Cleanup = TypeVar("Cleanup", bound=CleanupOptions)

_SIEVE_BYTES_PER_PIXEL = 16


class Labels(Protocol):
    @property
    def bounds(self) -> Window: ...

    def read(self, window: Window) -> np.ndarray: ...


def in_pixels(cleanup: Cleanup, grid: Grid) -> Cleanup:
    """Turn a `min_area` on the ground into pixels of this grid."""
    if not isinstance(cleanup.min_area, GroundArea):
        return cleanup
    areas = PixelAreas.of(grid)
    if areas is None:
        raise DataError("the raster has no CRS, so its pixels have no known size; give `min_area` in pixels")
    # The slack keeps 900m2 at one 30 m pixel, whose true area the projection alters a little.
    pixels = int(np.ceil(0.995 * cleanup.min_area.square_metres / areas.typical))
    if pixels > MAX_MIN_AREA:
        raise OptionError(f"`min_area` is {pixels:,} pixels here, and at most {MAX_MIN_AREA:,} are allowed")
    return replace(cleanup, min_area=pixels)


def smoothing_halo(cleanup: CleanupOptions) -> int:
    if cleanup.smooth and cleanup.smooth_method == "guided":
        return postprocess.guided_halo(cleanup.smooth)
    return (cleanup.smooth or 0) // 2


def smooth(
    labels: np.ndarray,
    cleanup: CleanupOptions,
    nodata: float | None,
    features: np.ndarray | None = None,
    centres: np.ndarray | None = None,
) -> np.ndarray:
    """Exact from `smoothing_halo` inwards, and wherever the array's edge is the scene's."""
    if not cleanup.smooth:
        return labels
    if cleanup.smooth_method == "guided":
        assert features is not None and centres is not None
        return postprocess.guided(labels, features, centres, cleanup.smooth)
    method = postprocess.median if cleanup.smooth_method == "median" else postprocess.majority
    return method(labels, cleanup.smooth, nodata=nodata)


def output_tiles(shape: Shape, cleanup: CleanupOptions | None = None) -> list[Window]:
    """Whole blocks of a map, many beside the margin that the sieve needs."""
    return tiles_over(shape, (_tile_side(cleanup),) * 2)


def sieve_demand(cleanup: CleanupOptions, shape: Shape) -> int:
    """The bytes that one thread needs."""
    side = _tile_side(cleanup) + 2 * _margin(cleanup)
    return _SIEVE_BYTES_PER_PIXEL * min(side, shape[0]) * min(side, shape[1])


def smoothed_tiles(
    labels: Labels, tiles: list[Window], cleanup: CleanupOptions, nodata: float | None, executor: Executor
) -> Iterator[tuple[Window, np.ndarray]]:
    tasks = (_with_margin(labels, tile, smoothing_halo(cleanup)) for tile in tiles)
    return zip(tiles, executor.map(partial(_smooth_tile, cleanup, nodata), tasks), strict=True)


def sieved_tiles(
    labels: Labels, tiles: list[Window], cleanup: CleanupOptions, nodata: float | None, executor: Executor
) -> Iterator[tuple[Window, np.ndarray]]:
    if not _margin(cleanup):
        yield from ((tile, labels.read(tile)) for tile in tiles)
        return
    sieve = partial(_sieve_tile, cleanup, nodata)
    tasks = (_with_margin(labels, tile, _margin(cleanup)) for tile in tiles)
    for tile, sieved in zip(tiles, executor.map(sieve, tasks), strict=True):
        margin = _margin(cleanup)
        while sieved is None:
            margin *= 2
            sieved = sieve(_with_margin(labels, tile, margin))
        yield tile, sieved


# An array, the tile within it, and whether the scene goes on past its top, left, bottom and right.
_Task = tuple[np.ndarray, Window, tuple[bool, bool, bool, bool]]


def _with_margin(labels: Labels, tile: Window, margin: int) -> _Task:
    bounds = labels.bounds
    outer = tile.grown(margin).clipped(bounds)
    open_sides = outer.top > 0, outer.left > 0, outer.bottom < bounds.bottom, outer.right < bounds.right
    return labels.read(outer), tile.shifted(-outer.top, -outer.left), open_sides


def _smooth_tile(cleanup: CleanupOptions, nodata: float | None, task: _Task) -> np.ndarray:
    labels, core, _ = task
    return smooth(labels, cleanup, nodata)[core.slices]


def _sieve_tile(cleanup: CleanupOptions, nodata: float | None, task: _Task) -> np.ndarray | None:
    return postprocess.sieve_tile(*task, _min_area(cleanup), cleanup.connectivity, nodata)


def _min_area(cleanup: CleanupOptions | None) -> int:
    pixels = cleanup.min_area if cleanup else None
    assert not isinstance(pixels, GroundArea), "in_pixels comes first"
    return pixels or 0


def _margin(cleanup: CleanupOptions | None) -> int:
    return postprocess.sieve_halo(_min_area(cleanup)) if _min_area(cleanup) > 1 else 0


def _tile_side(cleanup: CleanupOptions | None) -> int:
    return BLOCK_SIDE * max(2, -(-4 * _margin(cleanup) // BLOCK_SIDE))
