"""Small weighted samples that stand for a large one."""

import numpy as np
from numpy import ndarray

from isoseg.core.partition import Partition
from isoseg.core.samples import Samples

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
    odds = distances * samples.weights
    odds *= 0.5 / (odds.sum() or 1)
    shares = np.maximum(rough.sizes, rough.sizes.sum() / len(rough.labels)) / rough.sizes.sum()
    odds += (0.5 / len(rough) / shares / samples.weights.sum()).take(labels) * samples.weights
    return odds


def thinned(samples: Samples, odds: ndarray, sizes: list[int], rng: np.random.Generator) -> list[Samples]:
    """A sample of up to about each of `sizes` rows, with weights divided by the odds to keep sums unbiased.

    Each row has a draw of its own: a rounding difference in one cannot change which others are kept.
    """
    draws = rng.random(len(samples))
    pool = np.flatnonzero(draws < odds * max(sizes))
    odds, draws = odds[pool], draws[pool]
    chosen = [np.flatnonzero(draws < odds * size) for size in sizes]
    return [
        samples.take(pool[index], 1 / np.minimum(odds[index] * size, 1))
        for index, size in zip(chosen, sizes, strict=True)
    ]
