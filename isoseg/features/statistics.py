"""Statistics of a sample that a few wild values cannot move."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from isoseg.errors import DataError
from isoseg.features.steps import LIMIT, Scale

_FENCE = 10  # A value is wild this many times the bulk's range beyond the bulk.
_RANKED = 32_768  # Percentiles come from at most this many values.


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """At most `most` evenly spaced items of the last axis. An odd stride meets every column of a window."""
    return values[..., :: math.ceil(values.shape[-1] / most) | 1]


def _bulk(ranked: np.ndarray) -> tuple[float, float]:
    """The range of sorted values, less 1% at each end."""
    tail = math.ceil(len(ranked) / 100) if len(ranked) >= 20 else 0
    return float(ranked[tail]), float(ranked[-1 - tail])


@dataclass(frozen=True)
class Distribution:
    """One feature's sampled values, less the wild ones."""

    values: np.ndarray
    ranked: np.ndarray
    """Some or all of them, sorted."""
    fences: tuple[float, float]

    @classmethod
    def of(cls, values: np.ndarray) -> Distribution:
        """From finite float64 `values` (n,)."""
        ranked = np.sort(thinned(values, _RANKED))
        low, high = _bulk(ranked)
        if low == high:  # Nearly constant: whatever differs is all that the feature has to say.
            ranked = np.sort(values)
            if len(others := ranked[ranked != low]):
                low, high = min(low, *_bulk(others)), max(high, *_bulk(others))
        if abs(largest := max(low, high, key=abs)) > 1e150:
            raise DataError(
                f"many pixels hold values like {largest:.3g}; if that is fill, give it as `nodata`"
            )
        low, high = low - _FENCE * (high - low), high + _FENCE * (high - low)
        if values.min() < low or values.max() > high:
            values, ranked = (part[(part >= low) & (part <= high)] for part in (values, ranked))
        return cls(values, ranked, (low, high))

    @property
    def constant(self) -> bool:
        return bool(self.ranked[0] == self.ranked[-1])

    def percentile(self, percent: float) -> float:
        place = percent / 100 * (len(self.ranked) - 1)
        below, above = float(self.ranked[math.floor(place)]), float(self.ranked[math.ceil(place)])
        return below + (above - below) * (place % 1)

    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""
        mean = float(self.values.mean())
        unit = float(self.ranked[-1] - self.ranked[0]) or 1.0  # Keeps the squares within range.
        deviations = self.values - mean
        deviations /= unit
        return mean, unit * math.sqrt(np.einsum("i,i", deviations, deviations) / len(deviations))

    def scale(self, scaling: str | None, weight: float = 1.0) -> Scale:
        """The map to standard units, times `weight`. A constant goes to 0."""
        if self.constant:
            return Scale(float(self.ranked[0]), 0.0)
        mean, spread = self.moments()
        if scaling == "none":
            if not 1 / LIMIT < spread < LIMIT / 1e4:
                raise DataError(f"values that vary by {spread:.0e} need a `scaling` other than none")
            # Shift only what float32 could not otherwise tell apart.
            return Scale(mean if abs(mean) > 1e4 * spread else 0.0, weight)
        if scaling == "robust":  # The quartiles of a normal distribution are 1.349 deviations apart.
            quartiles = (self.percentile(75) - self.percentile(25)) / 1.349
            return Scale(self.percentile(50), weight / (quartiles or spread))
        return Scale(mean, weight / spread)


def likeliest_power(u: np.ndarray, curve: str) -> float:
    """The power from -3 to 3 that makes the Box-Cox or Yeo-Johnson curve of `u` (n,) most nearly normal."""
    sign = np.sign(u) if curve == "yeo-johnson" else np.ones_like(u)
    logarithm = np.log1p(sign * u)
    slope = np.mean(sign * logarithm)

    def cost(power: float) -> float:
        powers = np.where(sign < 0, 2 - power, power)
        return math.log(np.std(sign * np.expm1(powers * logarithm) / powers) or 1.0) - power * slope

    return round(_lowest(cost, -3.0, 3.0), 3)


def _lowest(cost: Callable[[float], float], low: float, high: float) -> float:
    """Bisect on the slope of a convex function. Importing SciPy for this would take longer than the fit."""
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (low, middle) if cost(middle - 1e-5) < cost(middle + 1e-5) else (middle, high)
    return (low + high) / 2


def principal_axes(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances (m,), largest first, and axes (m, d) of `table` (d, n). Flat directions are left out."""
    centred = table - table.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred @ centred.T / table.shape[1])
    kept = np.flatnonzero(variances > 1e-9 * variances[-1])[::-1]
    axes = axes.T[kept]
    # An axis's sign is arbitrary: fix it, so that the first one grows with brightness.
    return variances[kept], axes * np.where(axes @ np.geomspace(2, 1, len(table)) < 0, -1, 1)[:, None]


def whitening(table: np.ndarray) -> np.ndarray:
    """The matrix (d, d) that gives the rows of `table` (d, n) unit variance and no correlation.

    Of all such, it changes them least. It stretches no nearly flat direction without bound.
    """
    spreads = np.sqrt(np.mean(np.square(table), axis=1))
    live = spreads > 1e-5 * spreads.max()
    scaled = table[live] / spreads[live, None]
    variances, axes = np.linalg.eigh(scaled @ scaled.T / table.shape[1])
    matrix = np.zeros((len(table), len(table)))
    matrix[np.ix_(live, live)] = axes / np.sqrt(np.maximum(variances, 0.005)) @ axes.T / spreads[live]
    return matrix
