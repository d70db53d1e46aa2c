"""Measures of agreement, all from a confusion matrix."""

from dataclasses import dataclass
from math import comb

import numpy as np


@dataclass(frozen=True, eq=False)
class Confusion:
    """A figure that the counts leave undefined is None."""

    names: tuple[str, ...]
    counts: np.ndarray
    """(names, names): the map's in rows, the reference's in columns."""

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def overall(self) -> float:
        return int(self.counts.trace()) / self.total

    @property
    def users(self) -> list[float | None]:
        """For each name, the share of what the map calls so that is so."""
        return _shares(self.counts.diagonal(), self.counts.sum(axis=1))

    @property
    def producers(self) -> list[float | None]:
        """For each name, the share of what is so that the map calls so."""
        return _shares(self.counts.diagonal(), self.counts.sum(axis=0))

    @property
    def baseline(self) -> float:
        """The accuracy of calling everything by the commonest label."""
        return int(self.counts.sum(axis=0).max()) / self.total

    @property
    def kappa(self) -> float | None:
        chance = float((self.counts.sum(axis=0) / self.total) @ (self.counts.sum(axis=1) / self.total))
        return (self.overall - chance) / (1 - chance) if chance < 1 else None

    @property
    def adjusted_rand(self) -> float:
        # Python's integers: on a whole scene these products pass 64 bits.
        both, rows, cols = (
            sum(comb(count, 2) for count in counts[counts > 0].tolist())
            for counts in (self.counts, self.counts.sum(axis=1), self.counts.sum(axis=0))
        )
        pairs = comb(self.total, 2)
        if both == rows == cols:
            return 1.0
        return 2 * (both * pairs - rows * cols) / ((rows + cols) * pairs - 2 * rows * cols)

    @property
    def normalised_mutual_information(self) -> float:
        """Over the mean of the two entropies."""
        separate = _entropy(self.counts.sum(axis=0)) + _entropy(self.counts.sum(axis=1))
        return max(0.0, 2 * (separate - _entropy(self.counts)) / separate) if separate else 1.0


def _shares(parts: np.ndarray, wholes: np.ndarray) -> list[float | None]:
    return [float(part / whole) if whole else None for part, whole in zip(parts, wholes, strict=True)]


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))
