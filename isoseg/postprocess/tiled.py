"""The sieve over tiles and threads, with the result that the whole map at once would give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from isoseg.errors import OptionError
from isoseg.executor import Executor
from isoseg.options.cleanup import CleanupOptions, GroundArea
from isoseg.postprocess.codes import through_codes
from isoseg.postprocess.patches import sieve_halo, sieve_tile
from isoseg.tiles import Window, tiles_over

Task = tuple[np.ndarray, Window, Window]
"""Labels, the window that they fill, and the tile within it."""

_ARRAY_TILE_SIDE = 1024


class Labels(Protocol):
    @property
    def bounds(self) -> Window: ...

    def read(self, window: Window) -> np.ndarray: ...


@dataclass(frozen=True)
class _InMemory:
    labels: np.ndarray

    @property
    def bounds(self) -> Window:
        return Window(0, 0, *self.labels.shape)

    def read(self, window: Window) -> np.ndarray:
        return self.labels[window.slices]


def sieve(
    labels: ArrayLike,
    min_area: int,
    *,
    connectivity: int = 8,
    nodata: float | None = None,
    mask: ArrayLike | None = None,
) -> np.ndarray:
    """Absorb every connected patch of `labels` (h, w) that has fewer than `min_area` pixels.

    Small patches go before larger ones. Each takes the class with which it shares the longest border,
    or the lowest such class. Pixels equal to `nodata`, or where `mask` is False, neither change nor
    spread, so an island of valid pixels may stay smaller than `min_area`.
    """
    cleanup = CleanupOptions(min_area=min_area, connectivity=connectivity)
    if not isinstance(cleanup.min_area, int):
        raise OptionError(f"an array has no pixel size, so give `min_area` in pixels, not as {min_area!r}")

    with Executor() as executor:
        return through_codes(partial(sieved_array, cleanup=cleanup, executor=executor), labels, nodata, mask)


def sieved_array(codes: np.ndarray, cleanup: CleanupOptions, executor: Executor) -> np.ndarray:
    """Sieve `codes` (h, w), in which 0 is nodata."""
    side = max(_ARRAY_TILE_SIDE, 16 * sieve_margin(cleanup))
    tiles, result = tiles_over(codes.shape, (side, side)), np.empty_like(codes)
    for tile, sieved in sieved_tiles(_InMemory(codes), tiles, cleanup, 0, executor):
        result[tile.slices] = sieved
    return result


def sieve_margin(cleanup: CleanupOptions) -> int:
    return sieve_halo(_min_area(cleanup))


def sieved_tiles(
    labels: Labels, tiles: list[Window], cleanup: CleanupOptions, nodata: float | None, executor: Executor
) -> Iterator[tuple[Window, np.ndarray]]:
    margin = sieve_margin(cleanup)
    if not margin:
        yield from ((tile, labels.read(tile)) for tile in tiles)
        return
    tasks = (with_margin(labels, tile, margin) for tile in tiles)
    attempts = executor.distribute(
        partial(_try_sieve, labels.bounds, CleanupOptions.of(cleanup), nodata), tasks
    )
    for tile, sieved in zip(tiles, attempts, strict=True):
        if sieved is None:
            sieved = sieved_tile(labels, cleanup, nodata, with_margin(labels, tile, 2 * margin))
        yield tile, sieved


def sieved_tile(labels: Labels, cleanup: CleanupOptions, nodata: float | None, task: Task) -> np.ndarray:
    """Sieve one tile, doubling its margin until nothing beyond could change it."""
    while (sieved := _try_sieve(labels.bounds, cleanup, nodata, task)) is None:
        _, outer, tile = task
        task = with_margin(
            labels, tile, 2 * max(abs(far - near) for far, near in zip(outer, tile, strict=True))
        )
    return sieved


def with_margin(labels: Labels, tile: Window, margin: int) -> Task:
    outer = tile.grown(margin).clipped(labels.bounds)
    return labels.read(outer), outer, tile


def _try_sieve(
    bounds: Window, cleanup: CleanupOptions, nodata: float | None, task: Task
) -> np.ndarray | None:
    labels, outer, tile = task
    open_sides = outer.top > 0, outer.left > 0, outer.bottom < bounds.bottom, outer.right < bounds.right
    core = tile.shifted(-outer.top, -outer.left)
    return sieve_tile(labels, core, open_sides, _min_area(cleanup), cleanup.connectivity, nodata)


def _min_area(cleanup: CleanupOptions) -> int:
    pixels = cleanup.min_area
    assert not isinstance(pixels, GroundArea), "it must be in pixels by now"
    return pixels or 0
