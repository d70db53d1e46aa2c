"""The reasons for leaving a pixel out, and the rasters that give them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isoseg.io.read.layer import Layer, Reading
from isoseg.io.scene import Exclusion
from isoseg.tiles import Window

# Where several apply, the highest counts, so that a plain reason hides one that would be noted.
CLOUD, PARTIAL, LOWEST, MASKED, FILL, OUTSIDE = range(1, 7)

EXCLUSIONS = {
    CLOUD: Exclusion("flagged as cloud, shadow or defective by the quality band", 0.0),
    PARTIAL: Exclusion("nodata in only some of the bands", 0.01),
    LOWEST: Exclusion("at the float32 minimum, which is taken for fill", 0.0),
    MASKED: Exclusion("left out by the mask (it is 0 or nodata there)", 0.5),
    FILL: Exclusion("fill or nodata", None),
    OUTSIDE: Exclusion("outside the area of interest", None),
}

Rule = Callable[[Reading], np.ndarray]
"""Gives the (rows, cols) uint8 codes for a window of a screen's raster."""


class Screen(NamedTuple):
    """A raster that rules out pixels of the scene's bands at `positions`."""

    layer: Layer
    rule: Rule
    positions: list[int]

    def codes(self, window: Window) -> np.ndarray:
        return self.rule(self.layer.read(window))


def coded(where: np.ndarray | np.bool_, code: int) -> np.ndarray:
    return np.asarray(where).view(np.uint8) * np.uint8(code)


def mask_rule(mask: Reading) -> np.ndarray:
    keep = mask.values != 0 if mask.gaps is None else (mask.values != 0) & ~mask.gaps
    return coded(~keep.any(axis=0), MASKED)


def zero_fill_rule(bands: Reading) -> np.ndarray:
    return coded(~bands.values.any(axis=0), FILL)
