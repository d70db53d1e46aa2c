"""The scene that every input becomes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from isoseg.allocator import resident
from isoseg.bands import BandSet
from isoseg.io.read.layer import Layer, Reading
from isoseg.io.read.screens import EXCLUSIONS, FILL, LOWEST, OUTSIDE, PARTIAL, Screen, coded
from isoseg.io.scene import Exclusion, Grid, Pixels
from isoseg.tiles import Shape, Window

if TYPE_CHECKING:
    from isoseg.io.read.area import Area


@dataclass(eq=False)
class LayeredScene:
    """Layers that share a grid, of which the scene's own may be a part that starts at `origin`."""

    name: str
    grid: Grid
    bands: BandSet
    layers: Sequence[Layer]
    origin: tuple[int, int] = (0, 0)
    zero_fill: Sequence[list[int]] = ()
    """Groups of band positions; where all of a group are 0, they are fill."""
    screens: Sequence[Screen] = ()
    area: Area | None = None
    keep_gaps: bool = False
    side_files: Sequence[str] = ()
    exclusions: dict[int, Exclusion] = field(default_factory=EXCLUSIONS.copy)

    @cached_property
    def dtype(self) -> np.dtype:
        stored = np.result_type(*{layer.dtype for layer in self.layers})
        return np.promote_types(stored, np.float32) if self.keep_gaps else stored

    @property
    def block_shape(self) -> Shape:
        rows, cols = max((layer.raster.block_shape for layer in self.layers), key=np.prod)
        return min(rows, self.grid.shape[0]), min(cols, self.grid.shape[1])

    @cached_property
    def random_access(self) -> bool:
        return all(layer.raster.random_access for layer in self._all_layers())

    @cached_property
    def files(self) -> tuple[str, ...]:
        found = [file for layer in self._all_layers() for file in layer.raster.files()]
        return tuple(dict.fromkeys([*found, *self.side_files]))

    def close(self) -> None:
        for layer in self._all_layers():
            layer.raster.close()

    def _all_layers(self) -> list[Layer]:
        return [*self.layers, *(screen.layer for screen in self.screens)]

    def read(self, window: Window) -> Pixels:
        window = window.shifted(*self.origin)
        outside = self.area.outside(window) if self.area else None
        if outside is not None and outside.all():
            blank = np.full((len(self.bands), *window.shape), np.nan if self.keep_gaps else 0, self.dtype)
            return Pixels(blank, coded(outside, OUTSIDE))

        readings = [layer.read(window) for layer in self.layers]
        if len(readings) == 1:
            values = np.ascontiguousarray(readings[0].values, self.dtype)
        else:
            values = resident((len(self.bands), *window.shape), self.dtype)
            np.concatenate([reading.values for reading in readings], out=values)
        gaps = self._gaps(values, readings)
        screened = [(screen.positions, screen.codes(window)) for screen in self.screens]
        if self.keep_gaps:
            values, excluded = _with_nan_in_gaps(values, gaps, screened)
        else:
            excluded = _excluded(window.shape, gaps, readings, screened)
        if outside is not None:
            excluded[outside] = OUTSIDE
        return Pixels(values, excluded)

    def _gaps(self, values: np.ndarray, readings: list[Reading]) -> np.ndarray | None:
        """(bands or 1, rows, cols), or None if no value is missing."""
        zero_groups = [group for group in self.zero_fill if not values[group[0]].all()]
        if not zero_groups and (len(readings) == 1 or all(reading.gaps is None for reading in readings)):
            return readings[0].gaps
        gaps = np.concatenate(
            [
                np.broadcast_to(False if part.gaps is None else part.gaps, part.values.shape)
                for part in readings
            ]
        )
        for group in zero_groups:
            gaps[group] |= (values[group] == 0).all(axis=0)
        return gaps


Screened = list[tuple[list[int], np.ndarray]]
"""For each screen, the positions of the bands that it covers and its (rows, cols) codes."""


def _excluded(
    shape: Shape, gaps: np.ndarray | None, readings: list[Reading], screened: Screened
) -> np.ndarray:
    if gaps is None:
        excluded = np.zeros(shape, np.uint8)
    else:
        missing = gaps.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(gaps)))
        excluded = np.maximum(coded(missing > 0, PARTIAL), coded(missing == len(gaps), FILL))
    for reading in readings:
        if reading.lowest is not None:
            excluded[reading.lowest] = LOWEST
    for _, codes in screened:
        np.maximum(excluded, codes, out=excluded)
    return excluded


def _with_nan_in_gaps(values: np.ndarray, gaps: np.ndarray | None, screened: Screened) -> Pixels:
    """Excludes only the pixels that have no value left in any band."""
    missing = np.broadcast_to(False if gaps is None else gaps, values.shape).copy()
    reason = coded(missing.all(axis=0), FILL)
    for positions, codes in screened:
        missing[positions] |= codes != 0
        np.maximum(reason, codes, out=reason)
    return Pixels(np.where(missing, np.nan, values), reason * missing.all(axis=0))
