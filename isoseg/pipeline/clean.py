"""A job's clean-up: its sizes in pixels, its margins and memory, and smoothing over tiles."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from isoseg import postprocess
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.io.ground import PixelAreas
from isoseg.io.scene import Grid
from isoseg.options.cleanup import MAX_MIN_AREA, CleanupOptions, GroundArea
from isoseg.pipeline.budget import map_tile_side
from isoseg.postprocess.tiled import Labels, Task, sieve_margin, with_margin
from isoseg.tiles import Shape, Window

_SIEVE_BYTES_PER_PIXEL = 16


def in_pixels[Cleanup: CleanupOptions](cleanup: Cleanup, grid: Grid) -> Cleanup:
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


def sieve_demand(cleanup: CleanupOptions, shape: Shape) -> int:
    """The bytes that one thread needs."""
    side = map_tile_side(sieve_margin(cleanup), None) + 2 * sieve_margin(cleanup)
    return _SIEVE_BYTES_PER_PIXEL * min(side, shape[0]) * min(side, shape[1])


def smoothed_tiles(
    labels: Labels, tiles: list[Window], cleanup: CleanupOptions, nodata: float | None, executor: Executor
) -> Iterator[tuple[Window, np.ndarray]]:
    tasks = (with_margin(labels, tile, smoothing_halo(cleanup)) for tile in tiles)
    return zip(
        tiles, executor.distribute(partial(_smooth, CleanupOptions.of(cleanup), nodata), tasks), strict=True
    )


def _smooth(cleanup: CleanupOptions, nodata: float | None, task: Task) -> np.ndarray:
    labels, outer, tile = task
    return smooth(labels, cleanup, nodata)[tile.within(outer)]
