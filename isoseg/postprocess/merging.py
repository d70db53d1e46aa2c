"""Merge neighbouring regions, the most alike first."""

from typing import NamedTuple, Self

import numpy as np

from isoseg.jit import kernel, subroutine

_SIZE_POWER = 0.7  # At 1, as in Ward's method, a large background is cut up to even out the areas.
_CONTRAST_POWER = 1.5
_FINALISTS = 120  # So many regions beyond the count are left to the vote.
_VOTES, _JITTER = 16, 0.4


class Graph(NamedTuple):
    """Regions and the borders between them. Region 0 is nodata, and borders nothing."""

    areas: np.ndarray
    mixes: np.ndarray
    """(regions, kinds): how many pixels of each kind a region has."""
    ends: np.ndarray
    """(borders, 2): the regions on either side."""
    lengths: np.ndarray
    contrasts: np.ndarray
    """Each border's, summed along it."""

    def grouped(self, count: int) -> np.ndarray:
        """A number from 1 to `count` for each region; to more, if there are more separate areas.

        One early choice can change all that greedy merging does later. So the last merges are tried
        several times with jittered contrasts, and the borders that most often survive are kept.
        """
        finalists, owners = self._merged(count + _FINALISTS)
        random, survivals = np.random.default_rng(0), np.full(len(finalists.ends), 0.02 * _VOTES)
        for _ in range(_VOTES):
            jittered = finalists.contrasts * random.lognormal(0, _JITTER, len(survivals))
            sides = finalists._replace(contrasts=jittered)._merged(count)[1][finalists.ends]
            survivals += sides[:, 0] != sides[:, 1]
        return finalists._replace(contrasts=survivals * finalists.lengths)._merged(count)[1][owners]

    def _merged(self, count: int) -> tuple[Self, np.ndarray]:
        """The graph of `count` regions, and which of them holds each of these."""
        areas, mixes, ends, lengths, contrasts = (part.copy() for part in self)
        total = len(areas)
        perimeters = np.bincount(ends.ravel(), lengths.repeat(2), total).astype(float)
        owners, costs, slots = np.arange(total), np.empty(len(ends)), np.empty(total, int)
        _merge(areas, mixes, ends, lengths, contrasts, perimeters, total - 1 - count, owners, costs, slots)
        kept, numbers = np.unique(owners, return_inverse=True)
        left = ends[:, 0] != 0
        return type(self)(
            areas[kept], mixes[kept], numbers[ends[left]], lengths[left], contrasts[left]
        ), numbers


@subroutine
def _cost(
    one: int,
    other: int,
    length: float,
    contrast: float,
    mixes: np.ndarray,
    areas: np.ndarray,
    perimeters: np.ndarray,
) -> float:
    """High for large regions with unlike mixes, whose common border is short and sharp."""
    unlikeness = 0.0  # The chi-squared distance.
    for code in range(mixes.shape[1]):
        first, second = mixes[one, code] / areas[one], mixes[other, code] / areas[other]
        if first + second > 0:
            unlikeness += (first - second) ** 2 / (first + second)
    size = areas[one] * areas[other] / (areas[one] + areas[other])
    shared = length / min(perimeters[one], perimeters[other])
    return size**_SIZE_POWER * unlikeness * (contrast / length) ** _CONTRAST_POWER / shared


@kernel
def _merge(
    areas: np.ndarray,
    mixes: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    contrasts: np.ndarray,
    perimeters: np.ndarray,
    merges: int,
    owners: np.ndarray,
    costs: np.ndarray,
    slots: np.ndarray,
) -> None:
    """Dissolve the cheapest border, `merges` times. `owners` follows the region that holds each patch.

    A border that is gone has 0 at both ends.
    """
    kept = -1
    for _ in range(merges):
        cheapest = -1
        for edge in range(len(ends)):
            one, other = ends[edge, 0], ends[edge, 1]
            if one != 0:
                if kept < 0 or one == kept or other == kept:
                    costs[edge] = _cost(one, other, lengths[edge], contrasts[edge], mixes, areas, perimeters)
                if cheapest < 0 or costs[edge] < costs[cheapest]:
                    cheapest = edge
        if cheapest < 0:
            return
        kept, gone = ends[cheapest, 0], ends[cheapest, 1]
        ends[cheapest, 0] = ends[cheapest, 1] = 0
        areas[kept] += areas[gone]
        perimeters[kept] += perimeters[gone] - 2 * lengths[cheapest]
        for code in range(mixes.shape[1]):
            mixes[kept, code] += mixes[gone, code]
        for patch in range(len(owners)):
            owners[patch] = kept if owners[patch] == gone else owners[patch]
            slots[patch] = -1
        for edge in range(len(ends)):
            one, other = owners[ends[edge, 0]], owners[ends[edge, 1]]
            if one == kept or other == kept:
                neighbour = one + other - kept
                twin = slots[neighbour]
                if twin < 0:
                    slots[neighbour] = edge
                    ends[edge, 0], ends[edge, 1] = min(one, other), max(one, other)
                else:  # Both halves bordered this neighbour.
                    lengths[twin] += lengths[edge]
                    contrasts[twin] += contrasts[edge]
                    ends[edge, 0] = ends[edge, 1] = 0
