"""Stored bands on a grid, before anything is decided about them."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from isoseg.bands import common_name_in
from isoseg.errors import DataError
from isoseg.io.scene import Grid
from isoseg.options.limits import MAX_BANDS, MAX_PIXELS, MAX_SIDE
from isoseg.tiles import Shape, Window

RGB = ("red", "green", "blue")


@dataclass(frozen=True)
class Channel:
    """One stored band. It may turn out to be transparency rather than data."""

    dtype: np.dtype
    name: str | None = None
    common_name: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    nodata: float | None = None
    alpha: bool = False

    def named(self, description: str | None) -> Self:
        """With this name, unless it is one that software makes up, such as Layer_1."""
        name = (description or "").strip()
        if re.fullmatch(r"(band|layer|lyr|channel)?[ _.]*\d*", name, re.IGNORECASE):
            return self
        return replace(self, name=name, common_name=common_name_in(name))


class Block(NamedTuple):
    """A window of some channels."""

    values: np.ndarray
    """(channels, rows, cols)"""
    hidden: np.ndarray | None = None
    """(channels or 1, rows, cols), True where a mask hides the value; None if none does."""


class Raster(ABC):
    """Any thread may read a raster, and it pickles without open files."""

    name: str
    grid: Grid
    channels: tuple[Channel, ...]
    block_shape: Shape
    random_access = False
    """As a scene's."""

    @abstractmethod
    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        """Read the channels at `indexes`, counted from 0, in a window inside the grid."""

    def files(self) -> tuple[str, ...]:
        """The local files behind it."""
        return ()

    def close(self) -> None:  # noqa: B027 (most rasters hold nothing open)
        """Release open files. A later read opens them again."""

    def with_channels(self, channels: Iterable[Channel]) -> Self:
        changed = copy.copy(self)
        changed.channels = tuple(channels)
        return changed

    def with_each_channel(self, **changes: Any) -> Self:
        return self.with_channels(replace(channel, **changes) for channel in self.channels)

    def with_nodata(self, nodata: float) -> Self:
        return self.with_each_channel(nodata=nodata)

    def with_crs(self, crs: Any) -> Self:
        changed = copy.copy(self)
        by_points = self.grid.gcps and self.grid.transform is None
        changed.grid = replace(self.grid, gcp_crs=crs) if by_points else replace(self.grid, crs=crs)
        return changed


class View(Raster):
    """Another raster, seen differently."""

    def __init__(self, source: Raster) -> None:
        self.source = source
        self.name, self.grid = source.name, source.grid
        self.channels, self.block_shape = source.channels, source.block_shape

    def files(self) -> tuple[str, ...]:
        return self.source.files()

    def close(self) -> None:
        self.source.close()


def either(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    """The union of two masks, where None is a mask with nothing set."""
    if first is None or second is None:
        return second if first is None else first
    return first | second


def check_size(name: str, shape: Shape, bands: int) -> None:
    rows, cols = shape
    if bands > MAX_BANDS:
        raise DataError(f"{name} has {bands:,} bands, over the limit of {MAX_BANDS:,}; save fewer of them")
    if max(shape) > MAX_SIDE or rows * cols > MAX_PIXELS:
        raise DataError(
            f"{name} is {cols:,} x {rows:,} pixels, over the limit of {MAX_SIDE:,} a side and "
            f"{MAX_PIXELS:,} in all; if that size is right, cut it into parts"
        )
