"""The passes over the samples.

`planes` is (d, n), float32 or float64, contiguous in either order. `probes` are the (k, d) centres
in the same type. `block` is (d + TILE, WIDTH) scratch space. Outputs with one item for each sample have
room for a whole number of blocks, and `start` is a multiple of WIDTH.
"""

import numpy as np
from numpy import ndarray

from isoseg.jit import kernel, subroutine
from isoseg.lanes import AVX512, TILE, if_less, like, loader, multiply_add, store, transpose_tile

WIDTH = 64 if AVX512 else 32
load = loader(WIDTH)

# Lloyd's steps point the right way but fall short; any factor under 2 still lowers the error.
STRIDE = 1.7
# A trial is given up when this many more steps, each as good as its last, would not do.
OPTIMISM = 15


@subroutine
def fetch(planes: ndarray, first: int, block: ndarray) -> None:
    """Copy the WIDTH samples from `first` on, or as many as are left, into the columns of `block`."""
    d, n = planes.shape
    if first + WIDTH + TILE > n:  # Near the end, whole vectors would reach past the array.
        for i in range(first, n if n < first + WIDTH else first + WIDTH):
            for f in range(d):
                block[f, i - first] = planes[f, i]
    elif planes.strides[1] == planes.itemsize:
        for f in range(d):
            store(block, f * WIDTH, load(planes, f * n + first))
    else:
        for i in range(0, WIDTH, TILE):
            for f in range(0, d, TILE):
                transpose_tile(planes, (first + i) * d + f, d, block, f * WIDTH + i, WIDTH)


@kernel
def assign(
    planes: ndarray,
    start: int,
    stop: int,
    probes: ndarray,
    block: ndarray,
    labels: ndarray,
    distances: ndarray,
) -> bool:
    """Each sample's nearest centre and, unless `distances` is empty, its squared distance.

    Returns whether every distance was finite.
    """
    d = planes.shape[0]
    zero = like(load(block, 0), 0)
    check = zero
    for first in range(start, stop, WIDTH):
        fetch(planes, first, block)
        best = like(zero, np.inf)
        winner = zero
        for c in range(probes.shape[0]):
            total = zero
            for f in range(d):
                gap = probes[c, f] - load(block, f * WIDTH)  # This way round, the load needs no instruction.
                total = multiply_add(gap, gap, total)
            winner = if_less(total, best, c, winner)
            best = if_less(total, best, total, best)
        store(labels, first, winner)
        if distances.size:
            store(distances, first, best)
        check = multiply_add(best, zero, check)
    store(block, 0, check)
    total_check = 0.0
    for i in range(WIDTH):
        total_check += block[0, i]
    return total_check == 0


@kernel
def score_shapes(
    planes: ndarray,
    start: int,
    stop: int,
    probes: ndarray,
    whiteners: ndarray,
    offsets: ndarray,
    block: ndarray,
    labels: ndarray,
    lowest: ndarray,
    runner_up: ndarray,
) -> None:
    """Each sample's class of lowest |whitener (x - centre)|^2 + offset, that score and the next.

    `whiteners` is (k, d, d), lower triangular, or empty for plain distances.
    """
    d = planes.shape[0]
    zero = like(load(block, 0), 0)
    for first in range(start, stop, WIDTH):
        fetch(planes, first, block)
        best = second = like(zero, np.inf)
        winner = zero
        for c in range(probes.shape[0]):
            total = like(zero, offsets[c])
            for row in range(d):
                gap = load(block, row * WIDTH) - probes[c, row]
                if whiteners.size:
                    gap = gap * whiteners[c, row, row]
                    for f in range(row):
                        other = load(block, f * WIDTH) - probes[c, f]
                        gap = multiply_add(other, whiteners[c, row, f], gap)
                total = multiply_add(gap, gap, total)
            second = if_less(total, best, best, if_less(total, second, total, second))
            winner = if_less(total, best, c, winner)
            best = if_less(total, best, total, best)
        store(labels, first, winner)
        store(lowest, first, best)
        store(runner_up, first, second)


@kernel
def tally(
    planes: ndarray,
    start: int,
    stop: int,
    weights: ndarray,
    labels: ndarray,
    centres: ndarray,
    counts: ndarray,
    sizes: ndarray,
    sums: ndarray,
    squares: ndarray,
    products: ndarray,
) -> None:
    """Add up each cluster's rows and weights (k,), and its offsets from `centres` (k, d) and their squares.

    Unless `products` is empty, also the lower triangle of the offsets' products (k, d, d).
    """
    d = planes.shape[0]
    for row in range(start, stop):
        i = np.uintp(row)
        c, weight = labels[i], weights[i]
        counts[c] += 1
        sizes[c] += weight
        for f in range(d):
            gap = planes[f, i] - centres[c, f]
            sums[c, f] += weight * gap
            squares[c, f] += weight * gap * gap
            if products.size:
                for g in range(f):
                    products[c, f, g] += weight * gap * (planes[g, i] - centres[c, g])


@kernel
def lloyd(
    planes: ndarray,
    weights: ndarray,
    steps: int,
    tol: float,
    to_beat: float,
    probes: ndarray,
    block: ndarray,
    labels: ndarray,
    held: ndarray,
    distances: ndarray,
    counts: ndarray,
    sizes: ndarray,
    sums: ndarray,
) -> tuple[float, bool]:
    """Assign and update in turn from `probes`, until they settle or cannot reach the error `to_beat`.

    Fills `labels` and each cluster's `counts`, `sizes` and (k, d) `sums`, which come as zeros.
    Returns the inertia about the clusters' means, and whether they settled.
    """
    d, n = planes.shape
    error = np.inf
    for step in range(steps):
        assign(planes, n - n, n, probes, block, labels, distances)  # A literal 0 would compile it anew.
        total = 0.0
        for i in range(n):
            new, old, weight = labels[i], held[i], weights[i]
            total += weight * distances[i]
            if step == 0 or new != old:  # Few samples change sides, so the sums are only amended.
                held[i] = new
                counts[new] += 1
                sizes[new] += weight
                for f in range(d):
                    sums[new, f] += weight * planes[f, i]
                if step:
                    counts[old] -= 1
                    sizes[old] -= weight
                    for f in range(d):
                        sums[old, f] -= weight * planes[f, i]
        stride = STRIDE if step > 0 and error > total * (1 + tol) else 1.0
        gain = 0.0
        for c in range(len(sizes)):
            for f in range(d if counts[c] else 0):
                shift = sums[c, f] / sizes[c] - probes[c, f]
                gain += sizes[c] * shift * shift
                probes[c, f] += stride * shift
        progress, error = error - (total - gain), total - gain
        if gain <= tol * total or progress == 0:
            return error, True
        if step > 1 and error - OPTIMISM * progress > to_beat:
            break
    return error, False


@kernel
def project(
    planes: ndarray,
    weights: ndarray,
    labels: ndarray,
    centres: ndarray,
    axes: ndarray,
    pulls: ndarray,
    histograms: ndarray,
) -> None:
    """Place each sample at t along its cluster's axis, from its centre. `axes` is (k, d).

    Adds weight * t * offset to `pulls` (k, d): a step of power iteration towards the principal axis.
    If that is empty, adds 1, weight and weight * t to `histograms` (k, bins, 3), in bins of width 1.
    """
    d, n = planes.shape
    bins = histograms.shape[1]
    for i in range(n):
        c, weight = labels[i], weights[i]
        t = 0.0
        for f in range(d):
            t += (planes[f, i] - centres[c, f]) * axes[c, f]
        if pulls.size:
            for f in range(d):
                pulls[c, f] += weight * t * (planes[f, i] - centres[c, f])
        else:
            place = t + bins / 2
            slot = np.uintp(bins - 1.0 if place >= bins else place if place > 0 else 0.0)
            histograms[c, slot, 0] += 1
            histograms[c, slot, 1] += weight
            histograms[c, slot, 2] += weight * t
