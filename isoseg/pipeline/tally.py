"""Counting each class's pixels and ground area as a map's tiles go by."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from isoseg.io.ground import SQUARE_METRES_PER_HECTARE, PixelAreas
from isoseg.io.maps.writer import Tiles
from isoseg.io.scene import Grid
from isoseg.jit import kernel
from isoseg.tiles import Window

_STRETCHES = 32  # Across a map. Along each, the pixels of a row count as equal in area.


class Tally:
    """Pixels and hectares by value. Nodata, and pixels under a masked array's mask, count under None."""

    def __init__(self, grid: Grid, nodata: float | None) -> None:
        self._nodata = nodata
        self.pixels: Counter[int | None] = Counter()
        self._square_metres: dict[int | None, float] = defaultdict(float)
        self._areas = PixelAreas.of(grid)
        self._stretch = -(-grid.shape[1] // _STRETCHES)

    @property
    def values(self) -> list[int]:
        return sorted(value for value in self.pixels if value is not None)

    def hectares(self, value: int | None) -> float | None:
        return None if self._areas is None else self._square_metres[value] / SQUARE_METRES_PER_HECTARE

    def passing(self, tiles: Tiles) -> Iterator[tuple[Window, np.ndarray]]:
        for window, labels in tiles:
            self.add(window, labels)
            yield window, labels

    def add(self, window: Window, labels: np.ndarray) -> None:
        values, codes = _encode(labels)
        starts = np.arange(window.left, window.right, self._stretch)
        middles = (starts + np.minimum(starts + self._stretch, window.right) - 1) / 2
        rows = np.arange(window.top, window.bottom)
        areas = self._areas.at(rows, middles) if self._areas else np.ones((len(rows), len(middles)))
        counts, square_metres = np.zeros(len(values), np.int64), np.zeros(len(values))
        _count(
            codes,
            np.ascontiguousarray(areas),
            self._stretch,
            np.zeros((4, len(values)), np.int32),
            counts,
            square_metres,
        )
        for code in np.flatnonzero(counts):
            value = None if values[code] == self._nodata else values[code]
            self.pixels[value] += int(counts[code])
            self._square_metres[value] += float(square_metres[code])


def _encode(labels: np.ndarray) -> tuple[list[int | None], np.ndarray]:
    """A list of values, and each pixel's place in it."""
    if labels.dtype == np.uint8 and not hasattr(labels, "mask"):
        return list(range(int(labels.max()) + 1)), np.ascontiguousarray(labels)
    values, codes = np.unique(np.asarray(labels), return_inverse=True)
    return [*values.tolist(), None], np.where(
        getattr(labels, "mask", False), len(values), codes.reshape(labels.shape)
    )


@kernel
def _count(
    codes: np.ndarray, areas: np.ndarray, stretch: int, seen: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> None:
    """`seen` is (4, codes): neighbours take turns, so that each need not wait for the last one's sum."""
    for row in range(codes.shape[0]):
        for part in range(areas.shape[1]):
            line = codes[row, part * stretch : (part + 1) * stretch]
            for col in range(len(line)):
                seen[col & 3, line[col]] += 1
            for code in range(len(counts)):
                found = seen[0, code] + seen[1, code] + seen[2, code] + seen[3, code]
                counts[code] += found
                sums[code] += found * areas[row, part]
                seen[0, code] = seen[1, code] = seen[2, code] = seen[3, code] = 0
