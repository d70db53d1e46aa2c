"""The passes over the samples.

`planes` is (d, n), float32 or float64, contiguous in either order. `probes` are the (k, d) centres
in the same type. `block` is (d, WIDTH) scratch space. Outputs with one item for each sample have
room for a whole number of blocks, and `start` is a multiple of WIDTH.
"""

import numpy as np
from numpy import ndarray

from isoseg.core.lanes import WIDTH, if_less, load, minus, multiply_add, spread, store
from isoseg.jit import kernel

# Lloyd's steps point the right way but fall short; any factor under 2 still lowers the error.
STRIDE = 1.7


@kernel
def assign(
    planes: ndarray,
    start: int,
    stop: int,
    probes: ndarray,
    block: ndarray,
    labels: ndarray,
    distances: ndarray,
) -> None:
    """Each sample's nearest centre and, unless `distances` is empty, its squared distance.

    Leaves NaN in the first row of `block` if any distance was not finite.
    """
    d, n = planes.shape
    zero = spread(block, 0)
    check = zero
    for first in range(start, stop, WIDTH):
        count = stop - first
        if count >= WIDTH and planes.strides[1] == planes.itemsize:
            for f in range(d):
                store(block, f * WIDTH, load(planes, f * n + first))
        else:
            for f in range(d):
                for i in range(count if count < WIDTH else WIDTH):
                    block[f, i] = planes[f, np.uintp(first + i)]
        best = spread(block, np.inf)
        winner = zero
        for c in range(probes.shape[0]):
            total = zero
            for f in range(d):
                gap = minus(load(block, f * WIDTH), spread(block, probes[c, f]))
                total = multiply_add(gap, gap, total)
            winner = if_less(total, best, spread(block, c), winner)
            best = if_less(total, best, total, best)
        store(labels, first, winner)
        if distances.size:
            store(distances, first, best)
        check = multiply_add(best, zero, check)
    store(block, 0, check)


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
    zero = spread(block, 0)
    for first in range(start, stop, WIDTH):
        for f in range(d):
            for i in range(min(stop - first, WIDTH)):
                block[f, i] = planes[f, np.uintp(first + i)]
        best = second = spread(block, np.inf)
        winner = zero
        for c in range(probes.shape[0]):
            total = spread(block, offsets[c])
            for row in range(d):
                gap = minus(load(block, row * WIDTH), spread(block, probes[c, row]))
                if whiteners.size:
                    gap = multiply_add(gap, spread(block, whiteners[c, row, row]), zero)
                    for f in range(row):
                        other = minus(load(block, f * WIDTH), spread(block, probes[c, f]))
                        gap = multiply_add(other, spread(block, whiteners[c, row, f]), gap)
                total = multiply_add(gap, gap, total)
            second = if_less(total, best, best, if_less(total, second, total, second))
            winner = if_less(total, best, spread(block, c), winner)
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
    sizes: ndarray,
    sums: ndarray,
    squares: ndarray,
    products: ndarray,
) -> None:
    """Add up each cluster's weights (k,), and its offsets from `centres` (k, d) and their squares.

    Unless `products` is empty, also the lower triangle of the offsets' products (k, d, d).
    """
    d = planes.shape[0]
    for row in range(start, stop):
        i = np.uintp(row)
        c, weight = labels[i], weights[i]
        sizes[c] += weight
        for f in range(d):
            gap = planes[f, i] - centres[c, f]
            sums[c, f] += weight * gap
            squares[c, f] += weight * gap * gap
            if products.size:
                for g in range(f):
                    products[c, f, g] += weight * gap * (planes[g, i] - centres[c, g])
