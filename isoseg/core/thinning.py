"""Small weighted samples that stand for a large one."""

from copy import copy
from typing import Any

import numpy as np
from numpy import ndarray

from isoseg.core.partition import Partition
from isoseg.core.samples import Samples, over_chunks

ROWS_PER_CLUSTER = 40


def pilot_of(samples: Samples, count: int) -> Samples:
    """Enough rows to place `count` rough centres: one from each of as many equal runs."""
    rows = max(min(4_000, len(samples) // 10), 1_000, ROWS_PER_CLUSTER * count)
    if len(samples) <= rows:
        return samples
    offsets = np.random.default_rng(0).random(rows)  # Not the user's seed: the pca start needs none.
    return samples.take(((np.arange(rows) + offsets) * (len(samples) / rows)).astype(np.intp))


def stage_sizes(samples: Samples, count: int) -> list[int]:
    """How many rows to search on, and to polish the result on; none if that would save little."""
    d, n = samples.planes.shape
    search = max(min(20_000, n // 3, 600_000 // d), 4_000, ROWS_PER_CLUSTER * count)
    return [size for size in (search, 5 * search) if size < n / 2]


def odds_of(samples: Samples, rough: Partition) -> ndarray:
    """How much each sample matters; the (n,) odds add up to about 1.

    Half go by squared distance from the `rough` centres, and half evenly to their clusters, so that
    far and rare rows are kept.
    """
    labels, distances = samples.assign(rough.centres)
    weights, odds = samples.weights, np.empty(len(samples))
    by_distance = np.float64(0.5 / (np.einsum("i,i", distances, weights) or 1))
    shares = np.maximum(rough.sizes, rough.sizes.sum() / len(rough.labels)) / rough.sizes.sum()
    by_cluster = 0.5 / len(rough) / shares / weights.sum()

    def work(start: int, stop: int) -> None:
        rows = slice(start, stop)
        np.multiply(distances[rows] * by_distance + by_cluster.take(labels[rows]), weights[rows], odds[rows])

    over_chunks(samples.planes, samples.executor, work)
    return odds


def thinned(samples: Samples, odds: ndarray, sizes: list[int], rng: np.random.Generator) -> list[Samples]:
    """A sample of up to about each of `sizes` rows, with weights divided by the odds to keep sums unbiased.

    Each row has a draw of its own: a rounding difference in one cannot change which others are kept.
    """
    stream: Any = rng.bit_generator

    def draw(start: int, stop: int) -> tuple[ndarray, ndarray]:
        draws = np.random.Generator(copy(stream).advance(start)).random(stop - start)
        kept = np.flatnonzero(draws < odds[start:stop] * max(sizes))
        return start + kept, draws[kept]

    pool, draws = map(np.concatenate, zip(*over_chunks(samples.planes, samples.executor, draw), strict=True))
    stream.advance(len(samples))
    odds = odds[pool]
    chosen = [np.flatnonzero(draws < odds * size) for size in sizes]
    return [
        samples.take(pool[index], 1 / np.minimum(odds[index] * size, 1))
        for index, size in zip(chosen, sizes, strict=True)
    ]
