"""What inertia gets wrong about few pixels: strays count for too much, and small covers for too little."""

from dataclasses import replace

import numpy as np

from isoseg.core.partition import Partition
from isoseg.core.samples import Samples
from isoseg.core.seeding import along_components
from isoseg.core.thinning import pilot_of

RARE_SHARE = 0.0015
DISTINCT = 3.0  # RMS cluster radii from the nearest centre.
EMPHASIS = 8.0
REACH = 0.4
MOAT = 0.65
ISOLATION = 0.7


def few_of(n: int) -> int:
    """How many of `n` rows are too few to be a class."""
    return min(n // 200, max(10, n // 5_000))


def without_outliers(samples: Samples) -> Samples:
    """Drop the few rows that are over twice as far from the median as all the others."""
    _, distances = samples.assign(np.median(pilot_of(samples, 1).planes, axis=1)[None])
    edge = len(samples) - 1 - few_of(len(samples))
    inside = distances / 4 <= np.partition(distances, edge)[edge]
    return samples if inside.all() else samples.take(np.flatnonzero(inside))


def emphasise_rare_groups(samples: Samples, partition: Partition) -> Samples | None:
    """The samples, with more weight on small, compact groups far from every centre; None if there are none."""
    total = partition.sizes.sum()
    _, distances = samples.assign(partition.centres)
    far = distances > DISTINCT**2 * partition.error / total
    if samples.weights[far].sum() < RARE_SHARE * total:
        return None
    tail = samples.take(np.flatnonzero(far))
    rare = np.zeros(len(samples), bool)
    for centre in along_components(tail, 8)[:, None]:
        for _ in range(4):  # Climb to the densest place nearby.
            gap = np.square(partition.centres - centre).sum(axis=1).min()
            outside = tail.assign(centre)[1] > REACH**2 * gap
            centre = tail.moments(outside.view(np.uint8), centre.repeat(2, axis=0)).means[:1]
        _, around = samples.assign(centre)
        members = around <= REACH**2 * gap
        mass = samples.weights[members].sum()
        if mass >= max(RARE_SHARE * total, ISOLATION * samples.weights[around <= MOAT**2 * gap].sum()):
            rare |= members
    return replace(samples, weights=np.where(rare, EMPHASIS, 1) * samples.weights) if rare.any() else None
