"""What inertia gets wrong about few pixels: strays count for too much, and small covers for too little."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from isoseg.core.partition import Partition
from isoseg.core.samples import Samples
from isoseg.core.seeding import along_components
from isoseg.core.thinning import pilot_of

# A rare group holds at least RARE_SHARE of the samples, DISTINCT RMS cluster radii from every centre.
RARE_SHARE = 0.0015
DISTINCT = 2.5
CANDIDATES = 8
# It fits a ball whose radius is one of these shares of that gap, and makes up
# ISOLATION of all that lies in a ball MOAT times as wide.
REACHES = (0.4, 0.2)
ISOLATION = 0.7
MOAT = 1.6
EMPHASIS = 25.0


def few_of(n: int) -> int:
    """How many of `n` rows are too few to be a class."""
    return min(n // 200, max(10, n // 5_000))


def without_outliers(samples: Samples) -> Samples:
    """Drop the few rows that are over twice as far from the median as all the others."""
    _, distances = samples.assign(np.median(pilot_of(samples, 1).planes, axis=1)[None])
    edge = len(samples) - 1 - few_of(len(samples))
    inside = distances / 4 <= np.partition(distances, edge)[edge]
    return samples if inside.all() else samples.take(np.flatnonzero(inside))


class Ball(NamedTuple):
    centre: ndarray  # (1, d)
    radius: float

    def holds(self, samples: Samples) -> ndarray:
        return samples.assign(self.centre)[1] <= self.radius**2


def find_rare_groups(samples: Samples, partition: Partition) -> list[Ball]:
    """Small, compact groups that lie far from every centre."""
    total = partition.sizes.sum()
    _, distances = samples.assign(partition.centres)
    far = distances > DISTINCT**2 * partition.error / total
    if samples.weights[far].sum() < RARE_SHARE * total:
        return []
    tail = samples.take(np.flatnonzero(far))
    groups = []
    for centre in along_components(tail, CANDIDATES)[:, None]:
        gap = np.sqrt(np.square(partition.centres - centre).sum(axis=1).min())
        found = []
        for reach in REACHES:
            ball = _climb(Ball(centre, reach * gap), tail)
            centre, moat = ball.centre, Ball(ball.centre, MOAT * ball.radius)
            inside, around = (samples.weights[region.holds(samples)].sum() for region in (ball, moat))
            if inside < RARE_SHARE * total:
                break
            if inside >= ISOLATION * around:
                found.append(ball)
        groups += found[-1:]
    return groups


def emphasised(samples: Samples, groups: list[Ball]) -> Samples:
    """The samples, with enough weight on `groups` for inertia to notice them."""
    if not groups:
        return samples
    rare = np.logical_or.reduce([ball.holds(samples) for ball in groups])
    return replace(samples, weights=np.where(rare, EMPHASIS, 1) * samples.weights)


def _climb(ball: Ball, samples: Samples) -> Ball:
    """Mean shift: move the ball to the densest place nearby."""
    for _ in range(3):
        outside = ~ball.holds(samples)
        ball = Ball(
            samples.moments(outside.view(np.uint8), ball.centre.repeat(2, axis=0)).means[:1], ball.radius
        )
    return ball
