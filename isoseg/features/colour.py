"""CIELAB colour, in which equal distances look about equally different."""

import numpy as np
from numpy import float32

from isoseg.bands import BandSet
from isoseg.features.steps import Lab
from isoseg.jit import kernel, subroutine

_BRIGHTEST = float32(100)  # Times white. It keeps wild values finite.

# From linear sRGB to XYZ, each row divided by its sum, so that white and all greys have no colour.
_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_XYZ = (_XYZ / _XYZ.sum(axis=1, keepdims=True)).astype(float32)


def lab_of(values: np.ndarray, bands: BandSet, step: Lab) -> np.ndarray:
    """L*, a* and b* (3, n) of stored `values` (3, n)."""
    rgb = np.empty(values.shape, float32)
    with np.errstate(all="ignore"):  # Invalid pixels may hold anything.
        for row, index in zip(rgb, step.rgb, strict=True):
            band = bands.used[index]
            level = np.multiply(values[index], band.scale, dtype=np.float64)
            level += band.offset - step.black
            np.multiply(level, 1 / (step.white - step.black), out=row)
    return lab(rgb)


def lab(rgb: np.ndarray) -> np.ndarray:
    """L*, a* and b* (3, n) of float32 sRGB (3, n) that runs from 0 for black to 1 for white.

    Negative and NaN values count as 0. A pixel's result does not depend on its place in the array.
    """
    out = np.empty(rgb.shape, float32)
    _lab(rgb[0], rgb[1], rgb[2], out[0], out[1], out[2])
    return out


@kernel
def _lab(
    red: np.ndarray, green: np.ndarray, blue: np.ndarray, lightness: np.ndarray, a: np.ndarray, b: np.ndarray
) -> None:
    for at in range(len(red)):
        middle = _linear(green[at])
        redder, bluer = _linear(red[at]) - middle, _linear(blue[at]) - middle
        x = _perceived(middle + _TO_XYZ[0, 0] * redder + _TO_XYZ[0, 2] * bluer)
        y = _perceived(middle + _TO_XYZ[1, 0] * redder + _TO_XYZ[1, 2] * bluer)
        z = _perceived(middle + _TO_XYZ[2, 0] * redder + _TO_XYZ[2, 2] * bluer)
        lightness[at], a[at], b[at] = (
            float32(116) * y - float32(16),
            float32(500) * (x - y),
            float32(200) * (y - z),
        )


# The powers below are square roots refined by Halley's method. Unlike calls to a maths library, these
# turn into vector instructions, and round alike in every lane.


@subroutine
def _linear(encoded: float32) -> float32:
    """Undo sRGB's gamma."""
    encoded = min(encoded, _BRIGHTEST) if encoded > 0 else float32(0)
    base = (encoded + float32(0.055)) * float32(1 / 1.055)
    square, half_power = base * base, np.sqrt(base)
    root = np.sqrt(half_power * np.sqrt(half_power))  # Becomes the fifth root of `square`.
    for _ in range(2):
        fifth = (root * root) * (root * root) * root
        root *= (float32(2) * fifth + float32(3) * square) / (float32(3) * fifth + float32(2) * square)
    return square * root if encoded > float32(0.04045) else encoded * float32(1 / 12.92)


@subroutine
def _perceived(light: float32) -> float32:
    """CIE's cube root, with its straight toe."""
    quarter_power = np.sqrt(np.sqrt(light))
    root = quarter_power * np.sqrt(np.sqrt(quarter_power))
    for _ in range(2):
        cube = root * root * root
        root *= (cube + light + light) / (cube + cube + light)
    return root if light > float32(0.008856) else float32(7.787) * light + float32(16 / 116)
