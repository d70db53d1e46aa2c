"""Areas and accuracies of a whole map, estimated from a stratified random sample.

Each figure is a total or a ratio of totals (Stehman, 2014), so the strata need not be the map's classes.
Where they are, the figures are those of Olofsson and others (2014).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

OUTSIDE = -1
_Z_95 = 1.96
_LARGEST_VARIANCE = 0.25  # Of any quantity whose values span at most 1, as all of these do.


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half the width of the 95% confidence interval."""


@dataclass(frozen=True)
class Estimates:
    """Lists are by class. An accuracy is None for a class that the sample never met."""

    overall: Estimate | None
    areas: list[Estimate]
    users: list[Estimate | None]
    producers: list[Estimate | None]


def estimate(
    counts: Mapping[tuple[int, int, int], int], sizes: Mapping[int, float], classes: int
) -> Estimates:
    """From sample counts by (stratum, map's class, reference's class), and the area of each stratum.

    Classes count from 0. Both are OUTSIDE for a point that was drawn, but missed this map.
    """
    strata, mapped, true = np.array(list(counts)).T
    sample = _Sample(strata, np.array(list(counts.values())), sizes)
    right = (mapped == true) & (true != OUTSIDE)
    return Estimates(
        overall=sample.ratio(right, true != OUTSIDE),
        areas=[sample.total(true == index) for index in range(classes)],
        users=[sample.ratio(right & (true == index), mapped == index) for index in range(classes)],
        producers=[sample.ratio(right & (true == index), true == index) for index in range(classes)],
    )


class _Sample:
    def __init__(self, strata: np.ndarray, counts: np.ndarray, sizes: Mapping[int, float]) -> None:
        distinct, self._strata = np.unique(strata, return_inverse=True)
        self._sizes = np.array([sizes[stratum] for stratum in distinct.tolist()])
        self._counts, self._drawn = counts, np.bincount(self._strata, counts)

    def total(self, values: np.ndarray) -> Estimate:
        means = np.bincount(self._strata, self._counts * values) / self._drawn
        squares = np.bincount(self._strata, self._counts * (values - means[self._strata]) ** 2)
        # One point says nothing of its stratum's spread, so assume the worst.
        variances = np.where(self._drawn > 1, squares / np.maximum(self._drawn - 1, 1), _LARGEST_VARIANCE)
        error = np.sqrt(self._sizes**2 @ (variances / self._drawn))
        return Estimate(float(self._sizes @ means), _Z_95 * float(error))

    def ratio(self, part: np.ndarray, whole: np.ndarray) -> Estimate | None:
        base = self.total(whole).value
        if not base:
            return None
        share = self.total(part).value / base
        return Estimate(share, self.total(part - share * whole).margin / base)
