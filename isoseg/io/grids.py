"""Arithmetic on grids: cropping them, and carrying points from one to another."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.env import Env
from rasterio.errors import CRSError

from isoseg.errors import DataError, OptionError
from isoseg.io.scene import Grid
from isoseg.tiles import Window

Points = tuple[np.ndarray, np.ndarray]
"""x and y, or columns and rows, as arrays that broadcast together."""

SLACK = 1e-3
"""In pixels: the rounding that world files and text headers bring to the same grid."""


def parse_crs(text: str, option: str) -> CRS:
    try:
        with Env():
            return CRS.from_user_input(text)
    except CRSError, ValueError:
        raise OptionError(
            f"`{option}` names the unknown coordinate system {text[:60]!r}; give one such as EPSG:4326"
        ) from None


def is_georeferenced(grid: Grid) -> bool:
    return grid.transform is not None or bool(grid.gcps) or grid.rpcs is not None


def crs_differ(first: CRS | None, second: CRS | None) -> bool:
    """Coordinates without a CRS are taken to be in the other's."""
    return bool(first and second and first != second)


def cropped(grid: Grid, window: Window) -> Grid:
    """The grid of a window, with its transform, control points and RPCs moved to match."""
    gcps, rpcs = copy.deepcopy((grid.gcps, grid.rpcs))
    for point in gcps:
        point.row -= window.top
        point.col -= window.left
    if rpcs is not None:
        rpcs.line_off -= window.top
        rpcs.samp_off -= window.left
    transform = grid.transform and compose(grid.transform, Affine.translation(window.left, window.top))
    return replace(grid, shape=window.shape, transform=transform, gcps=gcps, rpcs=rpcs)


def compose(outer: Affine, inner: Affine) -> Affine:
    """`inner`, then `outer`. The operator for this differs between releases of affine."""
    return Affine(*(np.reshape(outer[:9], (3, 3)) @ np.reshape(inner[:9], (3, 3))).ravel()[:6].tolist())


def apply(transform: Affine, x: np.ndarray, y: np.ndarray) -> Points:
    """Transform points. Without rotation a row of x and a column of y keep their shapes."""
    a, b, c, d, e, f = transform[:6]
    return (a * x + c, e * y + f) if b == d == 0 else (a * x + b * y + c, d * x + e * y + f)


def reproject(x: np.ndarray, y: np.ndarray, source: CRS, target: CRS) -> Points:
    """Each point exactly; NaN for one that has no place in `target`."""
    x, y = _transformer(source.to_wkt(), target.to_wkt()).transform(*np.broadcast_arrays(x, y))
    lost = ~(np.isfinite(x) & np.isfinite(y))
    return np.where(lost, np.nan, x), np.where(lost, np.nan, y)


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError:
        names = " and ".join(pyproj.CRS(wkt).name for wkt in (source, target))
        raise DataError(f"coordinates cannot be converted between {names}; assign another `crs`") from None


def carry(cols: np.ndarray, rows: np.ndarray, source: Grid, target: Grid) -> Points:
    """Where pixel coordinates of `source` fall in those of `target`. Both have a transform."""
    assert source.transform is not None and target.transform is not None
    x, y = apply(source.transform, cols, rows)
    if crs_differ(source.crs, target.crs):
        x, y = reproject(x, y, source.crs, target.crs)
    return apply(~target.transform, x, y)


def lattice(grid: Grid, inset: float = 0.0, count: int = 65) -> Points:
    """Pixel coordinates spread evenly over a grid, from edge to edge or `inset` of a step within."""
    steps = np.linspace(inset, count - 1 - inset, count) / (count - 1)
    cols, rows = np.meshgrid(steps * grid.shape[1], steps * grid.shape[0])
    return cols, rows


def falls_within(cols: np.ndarray, rows: np.ndarray, grid: Grid) -> np.ndarray:
    return (cols >= 0) & (cols < grid.shape[1]) & (rows >= 0) & (rows < grid.shape[0])


def share_covered(grid: Grid, other: Grid) -> float:
    """About how much of the area of `grid` lies within `other`."""
    return float(falls_within(*carry(*lattice(grid, inset=0.5, count=128), grid, other), other).mean())


def footprint(grid: Grid, on: Grid) -> Window:
    """The pixels of `on` whose centres lie within the bounding box of `grid`."""
    whole = Window.whole(on.shape)
    cols, rows = carry(*lattice(grid), grid, on)
    # A grid of the whole world has no sound outline in a local projection.
    if np.isnan(cols).any() or (crs_differ(grid.crs, on.crs) and share_covered(on, grid) == 1):
        return whole
    edges = rows.min(), cols.min(), rows.max(), cols.max()
    return Window(*(math.ceil(edge - 0.5 - SLACK) for edge in edges)).clipped(whole)


def finest(grids: Sequence[Grid]) -> Grid:
    """The grid with the smallest pixels on the ground; of those within 1%, the first."""
    best = grids[0]
    for grid in grids[1:]:
        middle_row, middle_col = np.array(best.shape) / 2
        cols, rows = carry(middle_col + np.array([0, 1, 0]), middle_row + np.array([0, 0, 1]), best, grid)
        pixels_in_one = (cols[1] - cols[0]) * (rows[2] - rows[0]) - (cols[2] - cols[0]) * (rows[1] - rows[0])
        if abs(pixels_in_one) > 1.01:
            best = grid
    return best


def whole_pixel_shift(grid: Grid, on: Grid) -> tuple[int, int] | None:
    """The row and column of `on` at which `grid` starts, if their pixels coincide."""
    if crs_differ(grid.crs, on.crs):
        return None
    own_cols, own_rows = lattice(grid, count=2)
    cols, rows = carry(own_cols, own_rows, grid, on)
    top, left = round(rows[0, 0]), round(cols[0, 0])
    error = max(np.abs(rows - own_rows - top).max(), np.abs(cols - own_cols - left).max())
    return (top, left) if error <= SLACK else None
