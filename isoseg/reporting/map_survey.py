"""Two passes over a map: one counts its classes, and one thins it and picks pixels of each."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from isoseg.analysis.census import Recoded, census, over_tiles
from isoseg.errors import DataError
from isoseg.io.maps.reader import LabelMap
from isoseg.options.limits import MAX_CLASSES
from isoseg.pipeline.run import Run
from isoseg.reporting.scene_survey import View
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
    def __init__(self, run: Run, labels: LabelMap, path: Path) -> None:
        """`path` is where the map is, or will be."""
        counted = census(run, labels)
        self.present = [item for item in counted.classes if item.pixels]
        if len(self.present) > MAX_CLASSES:
            raise DataError(
                f"{labels.name} has {len(self.present):,} classes, and {MAX_CLASSES} can be shown; merge some"
            )
        # Other programs' tables often list every value of the type.
        own = {item.value for item in labels.record.legend}
        classes = tuple(item for item in counted.classes if item.pixels or item.value in own)
        self.areas = replace(counted, path=path, classes=classes)
        self.codes = Recoded(labels, {item.value: code for code, item in enumerate(self.present, 1)})
        self._run = run

    def thin_and_pick(self, view: View, quota: int) -> tuple[np.ndarray, Picks]:
        """The codes in `view`, and about `quota` pixels of each class."""
        thinned = np.zeros(view.shape, np.uint8)
        odds = np.array([0, *(quota / item.pixels for item in self.present)], np.float32)
        # One stock of random numbers, entered anywhere, is much quicker than new ones for each pixel.
        noise = np.random.default_rng(0).random(2 * _TILE[0] * _TILE[1], np.float32)

        def look(window: Window) -> tuple[np.ndarray, ...]:
            codes = self.codes.read(window)
            source, target = view.meet(window)
            thinned[target] = codes[source]
            draws = noise[np.random.default_rng(window).integers(len(noise) // 2) :][: codes.size]
            rows, cols = np.divmod(np.flatnonzero(draws < odds.take(codes.ravel())), codes.shape[1])
            return rows + window.top, cols + window.left, codes[rows, cols], _purity(codes, rows, cols)

        windows = tiles_over(self.codes.bounds.shape, _TILE)
        parts = (part for _, part in over_tiles(self._run, look, windows, "Surveying"))
        return thinned, Picks(*map(np.concatenate, zip(*parts, strict=True)))


def _purity(codes: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """What lies beyond the tile counts as another class, which also keeps chips off the map's edge."""
    reach = _AROUND.max()
    padded, own = np.pad(codes, reach), codes[rows, cols]
    places, purity = (rows + reach) * padded.shape[1] + cols + reach, np.zeros(len(rows), np.uint8)
    for down, right in _AROUND:
        purity += padded.take(places + down * padded.shape[1] + right) == own
    return purity
