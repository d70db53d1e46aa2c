"""The input of every feature computation."""

from typing import NamedTuple

import numpy as np

from isoseg.tiles import Shape


class Patch(NamedTuple):
    """A rectangle of pixels whose outer `halo` rows and columns are context only.

    It is one tile, or many sample windows side by side, each with its own halo. Beyond the scene's
    edge, values and validity are mirrored (NumPy's "symmetric").
    """

    values: np.ndarray
    """(bands, rows, cols) as stored, C-contiguous. Anything, even NaN, where not valid."""
    valid: np.ndarray
    """(rows, cols) bool, C-contiguous."""
    y: np.ndarray
    x: np.ndarray
    """Each pixel's row and column, divided by the scene's longer side. Both broadcast to (rows, cols)."""


def make_patch(
    values: np.ndarray, valid: np.ndarray, rows: np.ndarray, cols: np.ndarray, shape: Shape
) -> Patch:
    """A patch whose pixels lie at `rows` crossed with `cols`, in a scene of `shape`."""
    return Patch(values, valid, rows[:, None] / max(shape), cols[None, :] / max(shape))
