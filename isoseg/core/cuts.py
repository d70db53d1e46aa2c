"""The best place to cut each cluster in two, along its principal axis."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from isoseg.core import kernels
from isoseg.core.samples import Moments, Samples
from isoseg.jit import kernel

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
    data = samples.planes, samples.weights, labels, moments.means
    histograms = np.zeros((k, BINS, 3))
    axes = np.zeros((k, d))
    axes[np.arange(k), moments.variances.argmax(axis=1)] = 1
    with np.errstate(divide="ignore", invalid="ignore"):  # Clusters without spread get NaN, then no cut.
        for _ in range(POWER_STEPS):
            pulls = np.zeros((k, d))
            kernels.project(*data, axes, pulls, histograms)
            lengths = np.hypot.reduce(pulls, axis=1, keepdims=True, initial=0)
            axes = pulls / lengths
        bin_widths = np.sqrt(lengths / moments.sizes[:, None]) / BINS_PER_DEVIATION
        kernels.project(*data, axes / bin_widths, pulls[:0], histograms)

    gains, places = np.zeros(k), np.zeros((k, 2, 1))
    stray_place = STRAY_DEVIATIONS * BINS_PER_DEVIATION if strays else np.inf
    _choose_bins(histograms, bin_widths, float(min_rows), float(stray_place), gains, places)
    return Cuts(gains, moments.means[:, None] + places * (axes * bin_widths)[:, None], histograms)


@kernel
def _choose_bins(
    histograms: ndarray, widths: ndarray, min_rows: float, stray_place: float, gains: ndarray, places: ndarray
) -> None:
    """Write each cluster's greatest gain to `gains`, and the mean places of its two sides to `places`."""
    for c in range(len(histograms)):
        bins = histograms[c]
        all_rows = all_weight = all_sum = rows = weight = total = 0.0
        for b in range(len(bins)):
            all_rows += bins[b, 0]
            all_weight += bins[b, 1]
            all_sum += bins[b, 2]
        for b in range(len(bins)):
            rows, weight, total = rows + bins[b, 0], weight + bins[b, 1], total + bins[b, 2]
            low, high = total / weight, (all_sum - total) / (all_weight - weight)
            gain = (low * total + high * (all_sum - total)) * (widths[c, 0] * widths[c, 0])
            is_large = rows >= min_rows and all_rows - rows >= min_rows
            if gains[c] < gain < np.inf and (is_large or abs(low) > stray_place or abs(high) > stray_place):
                gains[c], places[c, 0, 0], places[c, 1, 0] = gain, low, high
