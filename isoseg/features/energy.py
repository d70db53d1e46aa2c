"""Texture energy: how sharply brightness bends around a pixel, at each scale and in each direction.

Every sum is taken afresh and in a fixed order, so a pixel's place in the array does not matter.
"""

from collections.abc import Iterator

import numpy as np

from isoseg.features.steps import LIMIT, Energy
from isoseg.tiles import Window

_SCALES = (1, 2, 4)
_DIRECTIONS = {"E-W": (0, 1), "N-S": (1, 0), "NW-SE": (1, 1), "NE-SW": (1, -1)}
NAMES = tuple(f"energy {step} {direction}" for step in _SCALES for direction in _DIRECTIONS)
REACH = 2 * _SCALES[-1] - 1  # The blurs, then the longest step.

Measure = tuple[np.ndarray, np.ndarray]
"""Float32 values (rows, cols), and where they are valid. They are 0 elsewhere."""


def halo(size: int) -> int:
    """The context that pooling in a window of this size needs; 0 turns it off."""
    return REACH + size // 2 if size else 0


def measures(step: Energy, features: np.ndarray, valid: np.ndarray) -> Iterator[Measure]:
    """What is pooled: each of `features` (d, rows, cols), then the energies. They lack a margin of REACH."""
    core = Window.whole(valid.shape).grown(-REACH).slices
    for plane, low, high in zip(features, step.lows, step.highs, strict=True):
        valid = valid & (low <= plane) & (plane <= high)
    brightness = np.zeros(valid.shape, np.float32)
    for plane, weight in zip(features, step.brightness, strict=True):
        brightness += weight * plane
        yield plane[core] * valid[core], valid[core]
    yield from energies(brightness, valid)


def described(step: Energy, features: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Apply the step to `features` (d, rows, cols). The result lacks a margin of `halo`."""
    shape = Window.whole(valid.shape).grown(-halo(step.size)).shape
    out = np.zeros((len(step.matrix), *shape), np.float32)
    columns = np.array(step.matrix, np.float32).T
    for measure, centre, column in zip(measures(step, features, valid), step.centres, columns, strict=True):
        plane = pooled(*measure, step.size) - centre
        for total, weight in zip(out, column, strict=True):
            total += weight * plane
    return out.clip(-LIMIT, LIMIT, out=out)


def energies(brightness: np.ndarray, valid: np.ndarray) -> Iterator[Measure]:
    """The root of the absolute second difference of `brightness` (rows, cols), by scale, then direction.

    The results lack a margin of REACH. Each scale sees the image blurred to its own step.
    """
    core = Window.whole(valid.shape).grown(-REACH)
    level = np.where(valid, brightness, 0).astype(np.float32)
    for step in _SCALES:
        if step > 1:
            level = _blurred(level, valid, step // 2)
        for down, right in _DIRECTIONS.values():
            before, after = (core.shifted(way * down, way * right).slices for way in (-step, step))
            usable = valid[before] & valid[core.slices] & valid[after]
            bend = level[before] + level[after] - 2 * level[core.slices]
            yield np.sqrt(np.abs(bend, out=bend), out=bend) * usable, usable


def _blurred(level: np.ndarray, valid: np.ndarray, step: int) -> np.ndarray:
    """The 1-2-1 mean of the valid pixels a step apart. A margin of one step is left at 0."""

    def total(plane: np.ndarray) -> np.ndarray:
        plane = plane[: -2 * step] + 2 * plane[step:-step] + plane[2 * step :]
        return plane[:, : -2 * step] + 2 * plane[:, step:-step] + plane[:, 2 * step :]

    return np.pad(total(level) / np.maximum(total(valid.view(np.uint8)), 1), step) * valid


def pooled(values: np.ndarray, valid: np.ndarray, size: int) -> np.ndarray:
    """The mean of a measure in each `size` x `size` window, with weights that fall off as a tent.

    The result lacks a margin of size // 2, and is 0 where a window holds nothing valid.
    """
    half = size // 2 + 1
    if valid.all():  # The same to the last bit, since float32 holds these sums of weights exactly.
        return _tent(values, half) / np.float32(half**4)
    return _tent(values, half) / np.maximum(_tent(valid.astype(np.float32), half), 1)


def _tent(plane: np.ndarray, half: int) -> np.ndarray:
    down = _sums_down(_sums_down(plane, half), half)
    return _sums_down(_sums_down(down.T, half), half).T


def _sums_down(plane: np.ndarray, count: int) -> np.ndarray:
    """The sum of each `count` consecutive rows, by doubling."""
    if count == 1:
        return plane
    half = count // 2
    halves = _sums_down(plane, half)
    total = halves[:-half] + halves[half:]
    return total[:-1] + plane[count - 1 :] if count % 2 else total
