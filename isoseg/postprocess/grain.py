"""How sharply a picture changes at each pixel, and which way its pattern runs."""

import math

import numpy as np

GRAINS = 5  # No direction, then four.
_WORKING_PIXELS = 160_000  # Larger pictures are shrunk to about this, so that size makes no difference.
_WINDOW = 7
_LEAST_COHERENCE = 0.4


def sharpness_and_grain(features: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient's length (h, w), and a number below GRAINS (h, w), from `features` (d, h, w).

    Both come from the structure tensor, summed over the features.
    """
    from scipy.ndimage import uniform_filter  # Slow to import, and only regions need it.

    step = max(1, round(math.sqrt(valid.size / _WORKING_PIXELS)))
    counts = _block_sums(valid, step)
    across, down, both = np.zeros((3, *counts.shape), np.float32)
    for plane in features:
        means = _block_sums(np.where(valid, plane, 0), step) / np.where(counts, counts, np.nan)
        dy, dx = _slope(means, 0), _slope(means, 1)
        across, down, both = across + dx * dx, down + dy * dy, both + dx * dy
    power, cosine, sine = (uniform_filter(part, _WINDOW) for part in (across + down, across - down, 2 * both))
    direction = (np.rint(np.arctan2(sine, cosine) * 2 / np.pi).astype(np.int8) & 3) + 1
    grain = np.where(np.hypot(cosine, sine) > _LEAST_COHERENCE * power + 1e-12 * power.max(), direction, 0)

    def enlarged(plane: np.ndarray) -> np.ndarray:
        return plane.repeat(step, axis=1)[:, : valid.shape[1]].repeat(step, axis=0)[: valid.shape[0]]

    return enlarged(np.sqrt(across + down)), enlarged(grain.astype(np.uint8))


def _block_sums(plane: np.ndarray, step: int) -> np.ndarray:
    for axis in (1, 0) if step > 1 else ():
        plane = np.add.reduceat(plane, np.arange(0, plane.shape[axis], step), axis, np.float32)
    return plane.astype(np.float32, copy=False)


def _slope(plane: np.ndarray, axis: int) -> np.ndarray:
    """Central differences, in which a missing neighbour stands level with the pixel."""
    steps, slope = np.diff(plane, axis=axis), np.zeros_like(plane)
    steps[np.isnan(steps)] = 0
    for side in slice(None, -1), slice(1, None):
        slope[(side, ...) if axis == 0 else (..., side)] += steps
    return slope
