"""Rasters that need no file: arrays, and scenes that are open already."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from isoseg.io.read.raster import Block, Channel, Raster, either
from isoseg.io.scene import Grid, Scene
from isoseg.tiles import Window


class ArrayRaster(Raster):
    """`values` is (channels, rows, cols), and may be masked or lazy; `valid` is (rows, cols)."""

    def __init__(
        self, name: str, values: Any, channels: Sequence[Channel], grid: Grid, valid: np.ndarray | None = None
    ) -> None:
        self.name, self.grid, self.channels = name, grid, tuple(channels)
        self.block_shape = 1, 1
        self._values, self._valid = values, valid

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        part = np.asanyarray(self._values[:, *window.slices][list(indexes)])
        hidden = np.ma.getmaskarray(part) if np.ma.is_masked(part) else None
        if self._valid is not None:
            hidden = either(hidden, ~self._valid[np.newaxis, *window.slices])
        return Block(np.ascontiguousarray(part, self.channels[0].dtype), hidden)


class SceneRaster(Raster):
    """A scene's bands, with all that it excludes hidden."""

    def __init__(self, scene: Scene) -> None:
        self.name, self.grid, self.block_shape = scene.name, scene.grid, scene.block_shape
        self.channels = tuple(
            Channel(scene.dtype, band.name, band.common_name, band.scale, band.offset)
            for band in scene.bands.used
        )
        self._scene = scene

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        pixels = self._scene.read(window)
        return Block(pixels.values[list(indexes)], ~pixels.valid[np.newaxis])

    def files(self) -> tuple[str, ...]:
        return self._scene.files

    def close(self) -> None:
        self._scene.close()
