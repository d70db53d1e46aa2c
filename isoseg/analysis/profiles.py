"""What each class is like, column by column, beside the whole."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from isoseg.analysis.class_sample import ClassSample

RADAR_REACH = 2.5
"""A radar's centre and rim, in the whole's standard deviations from its mean."""
_MOST_SPOKES = 12


class Profile(NamedTuple):
    """Each is (columns,), in the columns' own units, and NaN where there are only gaps."""

    mean: np.ndarray
    std: np.ndarray
    lower_quartile: np.ndarray
    median: np.ndarray
    upper_quartile: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """From (n, columns) values. NumPy's nanpercentile would take a Python call for each column."""
        ordered = np.sort(values, axis=0)  # NaN sorts last.
        known = np.isfinite(ordered).sum(axis=0)
        places = np.array([[0.25], [0.5], [0.75]]) * np.maximum(known - 1, 0)
        below, above = (
            np.take_along_axis(ordered, end(places).astype(int), 0) for end in (np.floor, np.ceil)
        )
        with np.errstate(invalid="ignore"):
            mean = np.nansum(ordered, axis=0) / known
            ordered -= mean
            std = np.sqrt(np.nansum(np.square(ordered, out=ordered), axis=0) / known)
        return cls(mean, std, *(below + places % 1 * (above - below)))


@dataclass(frozen=True)
class Profiles:
    classes: list[Profile]
    whole: Profile

    @classmethod
    def of(cls, sample: ClassSample) -> Self:
        classes = [Profile.of(sample.values[rows]) for rows in sample.members()]
        means, stds = np.array([(profile.mean, profile.std) for profile in classes]).swapaxes(0, 1)
        # From the classes' own, so that a class too small for a proportional sample still counts.
        weights = sample.shares[:, None] * np.isfinite(means)
        with np.errstate(invalid="ignore"):
            weights /= weights.sum(axis=0)
        mean = np.nansum(weights * means, axis=0)
        std = np.sqrt(np.nansum(weights * (stds**2 + (means - mean) ** 2), axis=0))
        rows = sample.in_proportion()
        whole = Profile.of(sample.values[rows[:: 1 + sample.values.size // 2**19]])
        return cls(classes, whole._replace(mean=mean, std=std))

    @property
    def spokes(self) -> np.ndarray:
        """The columns that a radar shows: all of a few, or an even choice of many."""
        count = len(self.whole.mean)
        return np.linspace(0, count - 1, min(count, _MOST_SPOKES)).round().astype(int)

    def radar(self) -> tuple[np.ndarray, np.ndarray]:
        """The spokes' (spokes, 2) directions, clockwise from up, and (classes, spokes) lengths along them.

        A length runs from 0 to 1, and the whole's mean is at 0.5.
        """
        angles = np.linspace(0, 2 * np.pi, len(self.spokes), endpoint=False)
        gaps = np.array([profile.mean for profile in self.classes]) - self.whole.mean
        scores = np.nan_to_num(gaps / np.where(self.whole.std > 0, self.whole.std, np.inf))[:, self.spokes]
        return np.column_stack([np.sin(angles), np.cos(angles)]), (0.5 + scores / (2 * RADAR_REACH)).clip(
            0, 1
        )
