"""Undoing TIFF's horizontal predictor. Apart from its caller, which does without Numba until it is needed."""

import numpy as np

from isoseg.jit import kernel


@kernel
def add_up(differences: np.ndarray, picks: np.ndarray, planes: np.ndarray, top: int, left: int) -> None:
    """Sum the bands `picks` of a block (rows, cols, bands) along its rows, into `planes` from (top, left)."""
    cols = min(differences.shape[1], planes.shape[2] - left)
    for row in range(len(differences)):
        for plane in range(len(picks)):
            source, target = differences[row, :, picks[plane]], planes[plane, top + row, left:]
            total = 0
            for col in range(cols):
                total += source[col]
                target[col] = total  # Wraps round, as the differences did.
