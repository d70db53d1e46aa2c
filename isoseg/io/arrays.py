"""Arrays as scenes, under the same rules as files."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from isoseg.bands import BandSet
from isoseg.errors import DataError
from isoseg.io.grids import is_georeferenced
from isoseg.io.read import guesses
from isoseg.io.read.assembly import Source, assemble
from isoseg.io.read.layered import LayeredScene
from isoseg.io.read.memory import ArrayRaster
from isoseg.io.read.raster import RGB, Channel, Raster, check_size
from isoseg.io.read.rasters import as_imagery
from isoseg.io.scene import Exclusion, Grid, Pixels
from isoseg.options.inputs import InputOptions
from isoseg.tiles import Shape, Window

log = logging.getLogger(__name__)

_OPAQUE = (1, 255, 65535)


class ArrayScene:
    """An array as a scene. Pass it to `open_scene` to apply options.

    `values` is (bands, rows, cols), of any real type; it may be masked, or lazy like Dask's arrays,
    and is never copied whole. `valid` is (rows, cols), False for pixels to leave out. `nodata`,
    `scale` and `offset` are one value, or one for each band. `alpha` says whether the last band is
    transparency. By default the last of four unnamed bands is, as in a PNG, if they are bytes or
    it is mostly clear or opaque.
    """

    block_shape: Shape = (1, 1)
    random_access = False
    files: tuple[str, ...] = ()

    def __init__(
        self,
        values: Any,
        valid: Any = None,
        *,
        grid: Grid | None = None,
        names: Sequence[str | None] | None = None,
        nodata: Any = None,
        scale: Any = 1.0,
        offset: Any = 0.0,
        alpha: bool | None = None,
        name: str = "the array",
    ) -> None:
        values = values if hasattr(values, "dtype") else np.asarray(values)
        valid = None if valid is None else np.asarray(valid, bool)
        self.name, self.grid = name, grid or Grid(tuple(values.shape[1:]))
        _check(name, values, valid, self.grid)
        count = len(values)
        details = (np.broadcast_to(detail, count).tolist() for detail in (scale, offset, nodata))
        channels = [
            Channel(_readable(values.dtype), None, None, *numbers).named(description)
            for description, *numbers in zip(names or [None] * count, *details, strict=True)
        ]
        raster = ArrayRaster(name, values, channels, self.grid, valid)
        if alpha is None:
            alpha = not names and _looks_like_rgba(raster)
        if not names and count - alpha == len(RGB):
            channels[:3] = (replace(channels[i], common_name=colour) for i, colour in enumerate(RGB))
        channels[-1] = replace(channels[-1], alpha=alpha)
        self.raster: Raster = raster.with_channels(channels)

    @cached_property
    def _scene(self) -> LayeredScene:
        options = InputOptions()
        return assemble(self.name, Source([as_imagery(self.raster, options)]), options, None, False)

    @property
    def bands(self) -> BandSet:
        return self._scene.bands

    @property
    def dtype(self) -> np.dtype:
        return self._scene.dtype

    @property
    def exclusions(self) -> dict[int, Exclusion]:
        return self._scene.exclusions

    def read(self, window: Window) -> Pixels:
        return self._scene.read(window)

    def close(self) -> None:
        """An array holds nothing open."""


def _check(name: str, values: Any, valid: np.ndarray | None, grid: Grid) -> None:
    if values.dtype.kind not in "buif":
        raise DataError(f"{name} holds {values.dtype} values; convert them to real numbers")
    if values.ndim != 3 or 0 in values.shape:
        raise DataError(f"{name} has the shape {values.shape}; give bands, rows and columns, none empty")
    for what, shape in ("grid", grid.shape), ("mask", grid.shape if valid is None else valid.shape):
        if shape != values.shape[1:]:
            raise DataError(f"{name} is {values.shape[1:]} pixels but its {what} is {shape}; make them equal")
    check_size(name, grid.shape, len(values))


def _readable(dtype: np.dtype) -> np.dtype:
    """The nearest type that a raster file could have."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def _looks_like_rgba(raster: Raster) -> bool:
    if len(raster.channels) != 4:
        return False
    alpha = guesses.sample_channel(raster, 3, Window.whole(raster.grid.shape))
    if raster.channels[3].dtype != np.uint8:
        return not guesses.is_data(alpha) and alpha.max(initial=0) in _OPAQUE
    if guesses.is_data(alpha) and not is_georeferenced(raster.grid):  # If it is, the band is taken for data.
        log.warning(f"the last band of {raster.name} is taken for alpha; if it is data, convert it to float")
    return True
