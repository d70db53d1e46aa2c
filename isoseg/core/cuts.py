"""The best place to cut each cluster in two, along its principal axis."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from isoseg.core import kernels
from isoseg.core.samples import Moments, Samples

BINS = 48
BINS_PER_DEVIATION = 6
POWER_STEPS = 3
STRAY_DEVIATIONS = 5


class Cuts(NamedTuple):
    gains: ndarray  # (k,) the fall in inertia; 0 where there is no cut
    halves: ndarray  # (k, 2, d) the centres of the two sides
    histograms: ndarray  # (k, BINS, 3) rows, weight and weight * place along the axis, counted in bins


def best_cuts(
    samples: Samples, labels: ndarray, moments: Moments, min_rows: float = 1, strays: bool = False
) -> Cuts:
    """Cut where the inertia falls most, leaving at least `min_rows` on either side.

    With `strays`, fewer may be cut off if they lie very far out.
    """
    k, d = moments.means.shape
    clusters = np.arange(k)
    data = samples.planes, samples.weights, labels, moments.means
    histograms = np.zeros((k, BINS, 3))
    axes = np.zeros((k, d))
    axes[clusters, moments.variances.argmax(axis=1)] = 1
    with np.errstate(divide="ignore", invalid="ignore"):  # Clusters without spread get NaN, then no cut.
        for _ in range(POWER_STEPS):
            pulls = np.zeros((k, d))
            kernels.project(*data, axes, pulls, histograms)
            lengths = np.hypot.reduce(pulls, axis=1, keepdims=True, initial=0)
            axes = pulls / lengths
        bin_widths = np.sqrt(lengths / moments.sizes[:, None]) / BINS_PER_DEVIATION
        kernels.project(*data, axes / bin_widths, pulls[:0], histograms)

        below = histograms.cumsum(axis=1).transpose(2, 0, 1).copy()
        rows, weights, sums = np.array([below, below[..., -1:] - below]).swapaxes(0, 1)  # Each (2, k, BINS).
        places = sums / weights
        gains = np.add(*places * sums) * bin_widths**2
        allowed = np.minimum(*rows) >= min_rows
        if strays:
            allowed |= abs(places).max(axis=0) > STRAY_DEVIATIONS * BINS_PER_DEVIATION
        gains[~(allowed & (gains < np.inf))] = 0
        best = gains.argmax(axis=1)
        halves = moments.means[:, None] + places.T[best, clusters, :, None] * (axes * bin_widths)[:, None]
    return Cuts(gains[clusters, best], halves, histograms)
