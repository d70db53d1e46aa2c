"""Class colours that suggest the ground and are easy to tell apart."""

import colorsys

import numpy as np

from isoseg.bands import BandSet
from isoseg.legend import hex_color

# From the darkest to the brightest of each kind of ground.
_WATER = np.array([[16, 52, 120], [110, 180, 225]])
_VEGETATION = np.array([[18, 84, 40], [176, 214, 104]])
_BARE = np.array([[104, 68, 56], [240, 208, 168]])

# Weights under which distances in RGB roughly follow what the eye sees.
_EYE = np.sqrt([0.30, 0.45, 0.25])
_LEVELS = np.linspace(12, 248, 14).round()
_CANDIDATES = np.reshape(np.meshgrid(_LEVELS, _LEVELS, _LEVELS), (3, -1)).T


def class_colors(means: np.ndarray, sizes: np.ndarray, ranges: np.ndarray, bands: BandSet) -> list[str]:
    """Colours for classes with band `means` (k, bands), in a scene that spans `ranges` (bands, 2)."""
    levels = np.clip((means - ranges[:, 0]) / np.maximum(np.ptp(ranges, axis=1), 1e-30), 0, 1)
    if len(bands) > 3:
        wanted = _ground_colors(levels, sizes, bands)
    else:
        # One stretch for all channels keeps a picture's hues.
        shared = (means - ranges.min()) / max(np.ptp(ranges), 1e-30)
        wanted = 255 * np.clip(shared, 0, 1)[:, visible_bands(bands)]
    return distinct_colors(wanted, order=np.argsort(-sizes, kind="stable"))


def visible_bands(bands: BandSet) -> list[int]:
    """The indices of red, green and blue: by name, or else as sensors usually order them."""
    named = [index for name in ("red", "green", "blue") if (index := bands.position(name)) is not None]
    if len(named) == 3:
        return named
    count = len(bands)
    if count > 30:  # A cube from 400 to 2500 nm.
        return [round(share * count) for share in (0.13, 0.08, 0.04)]
    return [2, 1, 0] if count > 3 else [0, count // 2, count - 1]


def distinct_colors(wanted: np.ndarray, order: np.ndarray) -> list[str]:
    """Colours near `wanted` (k, 3), moved apart where they are alike; earlier in `order` moves less."""
    least_gap = 88 / len(wanted) ** (1 / 3)
    gaps = _distances(np.full(3, 255))  # White is what shows through nodata.
    colors = [""] * len(wanted)
    for index in order:
        # Blue reads as water, green as plants and red as bare ground: none is taken merely to make room.
        allowed = np.maximum(_tints(wanted[index][None]), 0)
        allowed[1] = 255 * (allowed[1] > 0)  # Any green will do for plants.
        tinted = np.maximum(_tints(_CANDIDATES) - allowed, 0)
        distances = _distances(wanted[index]) + 2 * tinted.sum(axis=0)
        chosen = _CANDIDATES[np.where(gaps >= min(least_gap, gaps.max()), distances, np.inf).argmin()]
        gaps = np.minimum(gaps, _distances(chosen))
        colors[index] = hex_color(tuple(chosen.astype(int)))
    return colors


def _distances(color: np.ndarray) -> np.ndarray:
    return np.linalg.norm((_CANDIDATES - color) * _EYE, axis=1)


def _tints(colors: np.ndarray) -> np.ndarray:
    """(3, n): how blue, green and red each of `colors` (n, 3) looks."""
    red, green, blue = colors.T
    return np.stack([blue - np.maximum(red, green / 2), green - np.maximum(red, blue), red - green])


def spread_colors(count: int) -> list[str]:
    """Colours for classes of which nothing is known: hues a golden angle apart."""
    colors = (
        colorsys.hls_to_rgb(0.382 * index % 1, 0.35 + 0.15 * (index % 3), 0.6) for index in range(count)
    )
    return [hex_color(tuple(round(255 * level) for level in color)) for color in colors]


def _ground_colors(levels: np.ndarray, sizes: np.ndarray, bands: BandSet) -> np.ndarray:
    """Blue where infrared is dark, green where it outshines the visible bands, and earth elsewhere."""
    visible = levels[:, visible_bands(bands)].mean(axis=1)
    infrared = levels[:, _infrared_band(levels, visible, bands)]
    lightness = (visible.argsort().argsort() / max(len(visible) - 1, 1))[:, None]
    greenness = np.clip((infrared - visible) / (infrared + visible + 0.01) * 3 - 0.6, 0, 1)[:, None]
    water, vegetation, bare = (
        dark + lightness * (bright - dark) for dark, bright in (_WATER, _VEGETATION, _BARE)
    )
    is_water = infrared < 0.3 * np.average(infrared, weights=sizes + 1)
    return np.where(is_water[:, None], water, greenness * vegetation + (1 - greenness) * bare)


def _infrared_band(levels: np.ndarray, visible: np.ndarray, bands: BandSet) -> int:
    named = bands.position("nir")
    if named is not None:
        return named
    # Near infrared is the band that follows visible brightness least; thermal bands come later.
    first, last = (len(bands) // 5, len(bands) // 3) if len(bands) > 30 else (3, max(5, 2 * len(bands) // 3))
    return first + int(np.std(levels[:, first:last] - visible[:, None], axis=0).argmax())
