"""Pixels and labels as pictures for the eye."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from isoseg.analysis.class_sample import without_gaps
from isoseg.io.grids import is_georeferenced
from isoseg.io.scene import Scene
from isoseg.legend import Legend
from isoseg.reporting.scene_survey import Glimpse

BLANK = 255
"""The grey level of pixels without a value."""
_OUTLINE = (255, 232, 40)
_STEP_PIXELS = 2**17


@dataclass(frozen=True)
class Contrast:
    """The stored values (3,) that show as black and as white, and the power that lifts those between."""

    low: np.ndarray
    high: np.ndarray
    gamma: float

    @classmethod
    def suiting(cls, scene: Scene, overview: Glimpse) -> Self:
        """A picture stays as it is; measurements are stretched."""
        step = 1 + int(np.sqrt(overview.valid.sum()) // 200)
        step = step if overview.valid[::step, ::step].any() else 1
        values = overview.values[:, ::step, ::step][:, overview.valid[::step, ::step]].T.astype(np.float64)
        values = without_gaps(values) if len(values) else np.zeros((1, 3))
        low, middle, high = np.percentile(values, [1, 50, 99], axis=0)
        is_picture = not is_georeferenced(scene.grid) or high.max() > 200
        if scene.dtype == np.uint8 and len(scene.bands) <= 3 and is_picture:
            return cls(np.zeros(3), np.full(3, 255.0), 1.0)
        span = np.where(high > low, high - low, 1)
        low, high = low - span / 20, high + span / 20
        level = np.mean((middle - low) / (high - low)).clip(0.01, 0.99)
        return cls(low, high, float(np.clip(np.log(0.43) / np.log(level), 0.55, 1)))

    def apply(self, glimpse: Glimpse) -> np.ndarray:
        """(rows, cols, 3) uint8."""
        picture = np.empty((*glimpse.valid.shape, 3), np.uint8)
        step = max(_STEP_PIXELS // picture.shape[1], 1)
        curve = (255 * np.linspace(0, 1, 1021) ** self.gamma).round().astype(np.uint8)
        for top in range(0, len(picture), step):
            rows = slice(top, top + step)
            for channel, (band, low, high) in enumerate(
                zip(glimpse.values, self.low, self.high, strict=True)
            ):
                levels = np.fmin(np.fmax(band[rows].astype(np.float64), low), high) - low
                shades = curve.take((levels * (1020 / (high - low)) + 0.5).astype(np.intp))
                picture[rows, :, channel] = np.where(glimpse.valid[rows], shades, BLANK)
        return picture


def painted(codes: np.ndarray, colors: np.ndarray) -> Image.Image:
    """A palette image of `codes`, with `colors` (classes, 3) for those from 1."""
    image = Image.fromarray(np.ascontiguousarray(codes))
    image.putpalette(bytes([BLANK] * 3) + colors.astype(np.uint8).tobytes())
    return image


def legend_colors(legend: Legend) -> np.ndarray:
    return np.array([item.rgb for item in legend])


def mean_colors(codes: np.ndarray, picture: np.ndarray, count: int) -> np.ndarray:
    """(count, 3): the mean colour of `picture` (rows, cols, 3) in each class."""
    sums = np.zeros((4, count + 1))
    step = max(_STEP_PIXELS // picture.shape[1], 1)
    for top in range(0, len(picture), step):
        own, colors = codes[top : top + step].ravel(), picture[top : top + step].reshape(-1, 3)
        sums += [np.bincount(own, weights, count + 1) for weights in (*colors.T, None)]
    return (sums[:3, 1:] / np.maximum(sums[3, 1:], 1)).T.round()


def borders(codes: np.ndarray) -> np.ndarray:
    """Where a pixel differs from the one above it or to its left."""
    edges = np.zeros(codes.shape, bool)
    edges[1:] = codes[1:] != codes[:-1]
    edges[:, 1:] |= codes[:, 1:] != codes[:, :-1]
    return edges


def outlined(picture: np.ndarray, codes: np.ndarray) -> Image.Image:
    image = Image.fromarray(picture)
    image.paste(_OUTLINE, Image.fromarray(borders(codes)))
    return image


def spotlight(inside: np.ndarray, zoom: int = 3) -> Image.Image:
    """An overlay `zoom` times the size of a mask: clear within it, shaded without, and a line between."""
    outside = ~inside.repeat(zoom, 0).repeat(zoom, 1)
    image = painted(np.where(borders(outside), np.uint8(2), outside), np.array([(0, 0, 0), _OUTLINE]))
    image.info["transparency"] = bytes([0, 70, 230])
    return image
