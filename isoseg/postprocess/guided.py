"""A majority filter that looks at the features, and spares pixels that are plainly something else."""

import numpy as np

from isoseg.jit import kernel
from isoseg.postprocess.smoothing import majority

# A pixel stays if its class fits it better than the majority's by this share of the squared distance
# between two typical neighbouring centres, or of that between the two classes themselves.
_TYPICAL_SHARE, _PAIR_SHARE = 1.0, 0.5


def guided_halo(size: int) -> int:
    """How far from the array's border `guided` is exact."""
    return size // 2


def guided(labels: np.ndarray, features: np.ndarray, centres: np.ndarray, size: int) -> np.ndarray:
    """Give each pixel its `size` x `size` window's commonest class, if its features are near that class.

    `labels` (h, w) is uint8, with 0 for nodata and 1..k for the rows of `centres` (k, d).
    `features` is (d, h, w).
    """
    centres = np.array(centres, np.float64, order="C")
    if features.shape != (centres.shape[1], *labels.shape) or labels.max(initial=0) > len(centres):
        raise ValueError(
            f"labels {labels.shape}, features {features.shape} and centres {centres.shape} do not fit"
        )
    smoothed = np.ascontiguousarray(majority(labels, size, nodata=0))
    planes = np.ascontiguousarray(features, np.float32).reshape(len(features), -1)
    changed = np.flatnonzero(smoothed != labels)
    _restore_distinct(changed, labels.ravel(), planes, centres, _allowances(centres), smoothed.ravel())
    return smoothed


def _allowances(centres: np.ndarray) -> np.ndarray:
    """(k, k): the squared distance that a pixel may add by moving from one class to another."""
    gaps = sum(np.square(column[:, None] - column) for column in centres.T)
    typical = np.median(np.sort(gaps)[:, min(1, len(centres) - 1)])
    return np.minimum(_TYPICAL_SHARE * typical, _PAIR_SHARE * gaps)


@kernel
def _restore_distinct(
    changed: np.ndarray,
    labels: np.ndarray,
    features: np.ndarray,
    centres: np.ndarray,
    allowances: np.ndarray,
    smoothed: np.ndarray,
) -> None:
    for pixel in changed:
        own, offered = labels[pixel] - 1, smoothed[pixel] - 1
        loss = 0.0
        for feature in range(len(features)):
            value, old, new = features[feature, pixel], centres[own, feature], centres[offered, feature]
            loss += (value - new) ** 2 - (value - old) ** 2
        if loss > allowances[own, offered]:
            smoothed[pixel] = labels[pixel]
