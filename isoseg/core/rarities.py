"""What inertia gets wrong about few pixels: strays count for too much, and small covers for too little."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from isoseg.core.moves import squared_gaps
from isoseg.core.partition import Partition
from isoseg.core.samples import Samples
from isoseg.core.thinning import pilot_of

# A rare group holds between these shares of the samples.
SHARES = (0.0015, 0.04)
# Its gap is its distance from the nearest common cluster: one of at least COMMON times the mean size.
# A smaller cluster may be the group itself, with the strays that it has attracted.
COMMON = 0.4
# It fits a ball whose radius is one of these shares of the gap.
REACHES = (0.2, 0.4, 0.1)
# At a gap of DISTINCT RMS cluster radii, it makes up ISOLATION of a ball MOAT times as wide.
DISTINCT = (1.5, 2.4)
ISOLATION = (1.0, 0.65)
MOAT = 1.6
# Groups are ranked by how much of what lies within the second share of the gap is within the first.
# A gap above FAR radii, or a size above AMPLE_SHARE, earns no more.
LONELINESS = (0.25, 0.7)
FAR = 4.0
AMPLE_SHARE = 0.004
PROBES = 192
CANDIDATES = 12
CLUSTERS_PER_GROUP = 4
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

    def weight(self, samples: Samples) -> float:
        return float(samples.weights[self.holds(samples)].sum())

    def overlaps(self, other: Ball) -> bool:
        return bool(np.linalg.norm(self.centre - other.centre) < self.radius + other.radius)


def find_rare_groups(samples: Samples, partition: Partition) -> list[Ball]:
    """The best few small, compact groups that lie apart from all common clusters, the very best last."""
    total = partition.sizes.sum()
    radius = np.sqrt(partition.error / total)
    common = partition.centres[partition.sizes >= COMMON * total / len(partition)]
    gaps = np.sqrt(samples.assign(common)[1])
    far = gaps > DISTINCT[0] * radius
    if not radius or samples.weights[far].sum() < SHARES[0] * total:
        return []
    tail, gaps = samples.take(np.flatnonzero(far)), gaps[far]
    spans = np.minimum(gaps, FAR * radius)
    probes = _probes(tail, spans)
    found: list[tuple[float, Ball]] = []
    for _ in range(CANDIDATES):
        if not len(probes):
            break
        rows, gap, span = tail.rows(probes), gaps[probes[0]], spans[probes[0]]
        isolation = float(np.interp(gap, np.multiply(DISTINCT, radius), ISOLATION))
        group = _group_near(rows[:1], gap, tail, samples, isolation)
        if group and not any(group.overlaps(other) for _, other in found):
            found.append((_merit(group, span, samples), group))
        probes = probes[np.linalg.norm(rows - rows[0], axis=1) > LONELINESS[0] * span]
    found.sort(key=lambda pair: pair[0])
    return [group for _, group in found[-max(len(partition) // CLUSTERS_PER_GROUP, 1) :]]


def emphasised(samples: Samples, groups: list[Ball]) -> Samples:
    """The samples, with enough weight on `groups` for inertia to notice them.

    Each group is drawn into a point, or the same weight would make it worth splitting.
    """
    if not groups:
        return samples
    planes, weights = samples.planes.copy(order="K"), samples.weights.copy()
    for group in groups:
        members = np.flatnonzero(group.holds(samples))
        planes[:, members] = group.centre.T
        weights[members] *= EMPHASIS
    return replace(samples, planes=planes, weights=weights)


def _probes(tail: Samples, spans: ndarray) -> ndarray:
    """The places of some rows in `tail`, the likeliest to lie in a group first."""
    ladder = (tail.weights * spans**2).cumsum()
    probes = ladder.searchsorted((np.arange(PROBES) + 0.5) * (ladder[-1] / PROBES))
    rows = tail.rows(probes)
    apart = np.sqrt(squared_gaps(rows)) / spans[probes, None]
    core, around = (np.count_nonzero(apart <= reach, axis=1) for reach in LONELINESS)
    return probes[np.argsort(-core * (core - 1) / around, kind="stable")]


def _group_near(probe: ndarray, gap: float, tail: Samples, samples: Samples, isolation: float) -> Ball | None:
    """The first ball that is heavy enough and has this `isolation`."""
    least, most = np.multiply(SHARES, samples.weights.sum())
    for reach in REACHES:
        ball = _climb(Ball(probe, reach * gap), tail)
        inside, moat = ball.weight(samples), Ball(ball.centre, MOAT * ball.radius)
        if least <= inside <= most and inside >= isolation * moat.weight(samples):
            return ball
    return None


def _merit(group: Ball, span: float, samples: Samples) -> float:
    """Highest for a tight group, far out in empty space, whose size leaves no doubt that it is a cover."""
    core, around = (Ball(group.centre, reach * span).weight(samples) for reach in LONELINESS)
    return (
        span * min(group.weight(samples), AMPLE_SHARE * samples.weights.sum()) * (core / (around or 1)) ** 2
    )


def _climb(ball: Ball, samples: Samples) -> Ball:
    """Mean shift: move the ball to the densest place nearby."""
    for _ in range(3):
        outside = ~ball.holds(samples)
        ball = Ball(
            samples.moments(outside.view(np.uint8), ball.centre.repeat(2, axis=0)).means[:1], ball.radius
        )
    return ball
