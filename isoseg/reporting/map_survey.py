"""Two passes over a map: one counts its classes, and one thins it and picks pixels of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isoseg.errors import DataError
from isoseg.io.maps.reader import LabelMap
from isoseg.options.limits import MAX_CLASSES
from isoseg.pipeline.save import summarise
from isoseg.pipeline.tally import Tally
from isoseg.progress import track
from isoseg.results import ClassArea, MapResult
from isoseg.tiles import Window, tiles_over

_TILE = (512, 1024)
# Rings of eight neighbours, out to the edge of a chip.
_AROUND = np.array([(r * y, r * x) for r in (1, 3, 7, 14) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y])


@dataclass(frozen=True)
class Picks:
    """Random pixels of each class. A class's code is its place among those present, counted from 1."""

    rows: np.ndarray
    cols: np.ndarray
    codes: np.ndarray
    purity: np.ndarray
    """How many of the pixels looked at around each are of its class."""


class MapSurvey:
    def __init__(self, labels: LabelMap, path: Path) -> None:
        """`path` is where the map is, or will be."""
        self._labels = labels
        tally = Tally(labels.grid, labels.nodata)
        for window, tile in self._tiles("Counting"):
            tally.add(window, tile)
            if len(tally.values) > MAX_CLASSES:
                raise DataError(f"{labels.name} has over {MAX_CLASSES} classes, too many to show; merge some")
        # Other programs' tables often list every value of the type.
        listed = {item.value for item in labels.record.legend}.union(tally.values)
        legend = tuple(item for item in labels.legend(tally.values) if item.value in listed)
        self.areas: MapResult = summarise(path, tally, legend)
        self.present: list[ClassArea] = [item for item in self.areas.classes if item.pixels]
        self._values = np.array([item.value for item in self.present], labels.dtype)

    def codes(self, window: Window) -> np.ndarray:
        """(rows, cols) uint8: each pixel's code, or 0 where it has no class."""
        return self._encode(self._labels.read(window))

    def thin_and_pick(self, step: int, quota: int) -> tuple[np.ndarray, Picks]:
        """The codes of every `step`-th row and column, and about `quota` pixels of each class."""
        thinned = np.zeros([-(-length // step) for length in self._labels.grid.shape], np.uint8)
        odds = np.array([0, *(quota / item.pixels for item in self.present)], np.float32)
        rng = np.random.default_rng(0)
        # One stock of random numbers, entered anywhere, is much quicker than new ones for each pixel.
        noise = rng.random(2 * _TILE[0] * _TILE[1], np.float32)
        parts = []
        for window, tile in self._tiles("Surveying"):
            codes = self._encode(tile)
            part = codes[-window.top % step :: step, -window.left % step :: step]
            thinned[-(-window.top // step) :, -(-window.left // step) :][: len(part), : part.shape[1]] = part
            draws = noise[rng.integers(len(noise) // 2) :][: codes.size]
            rows, cols = np.divmod(np.flatnonzero(draws < odds.take(codes.ravel())), codes.shape[1])
            parts.append(
                (rows + window.top, cols + window.left, codes[rows, cols], _purity(codes, rows, cols))
            )
        return thinned, Picks(*map(np.concatenate, zip(*parts, strict=True)))

    def _tiles(self, stage: str) -> Iterator[tuple[Window, np.ndarray]]:
        windows = tiles_over(self._labels.grid.shape, _TILE)
        return ((window, self._labels.read(window)) for window in track(windows, len(windows), stage))

    def _encode(self, tile: np.ndarray) -> np.ndarray:
        if tile.dtype == np.uint8 and not self._labels.has_mask:
            table = np.zeros(256, np.uint8)
            table[self._values] = np.arange(1, len(self._values) + 1)
            return table.take(tile)
        places = np.searchsorted(self._values, np.asarray(tile)) + 1
        return (places * self._labels.is_labelled(tile)).astype(np.uint8)


def _purity(codes: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """What lies beyond the tile counts as another class, which also keeps chips off the map's edge."""
    reach = _AROUND.max()
    padded, own = np.pad(codes, reach), codes[rows, cols]
    places, purity = (rows + reach) * padded.shape[1] + cols + reach, np.zeros(len(rows), np.uint8)
    for down, right in _AROUND:
        purity += padded.take(places + down * padded.shape[1] + right) == own
    return purity
