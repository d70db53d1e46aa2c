"""Rows with their classes: what profiles, separability and figures are worked out from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from isoseg.errors import DataError
from isoseg.legend import Legend, MapClass
from isoseg.palette import spread_colors


@dataclass(frozen=True, eq=False)
class ClassSample:
    """Some rows of every class. A small class may have more than its share of them."""

    values: np.ndarray
    """(n, columns) float64, in their own units; NaN for a gap."""
    features: np.ndarray
    """(n, d), finite: where distances are measured."""
    codes: np.ndarray
    """(n,): each row's place in `legend`. Every class has a row."""
    legend: Legend
    sizes: np.ndarray
    """(classes,): how large each class is in the whole."""
    columns: tuple[str, ...]

    @classmethod
    def of_table(cls, table: Any, labels: Any) -> Self:
        """From (n, columns) numbers and n labels, which are whole numbers or names."""
        values, columns = numeric_table(table)
        labels = np.asarray(labels)
        if labels.shape != (len(values),):
            raise DataError(
                f"the table has {len(values):,} rows; give one label for each, not {labels.shape}"
            )
        if labels.dtype.kind == "f" and np.isfinite(labels).all() and not (labels % 1).any():
            labels = labels.astype(int)
        numbered = labels.dtype.kind in "iu"
        found, codes, sizes = np.unique(
            labels if numbered else labels.astype(str), return_inverse=True, return_counts=True
        )
        legend = tuple(
            MapClass.unnamed(label, color) if numbered else MapClass(index, label, color)
            for index, (label, color) in enumerate(
                zip(found.tolist(), spread_colors(len(found)), strict=True)
            )
        )
        return cls(values, without_gaps(values), codes, legend, sizes, columns)

    @property
    def shares(self) -> np.ndarray:
        return self.sizes / self.sizes.sum()

    def members(self) -> list[np.ndarray]:
        """The rows of each class."""
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(np.bincount(self.codes))[:-1])

    def pick(self, quotas: np.ndarray | int) -> np.ndarray:
        """Random rows: up to `quotas` (classes,) of each class, and the same ones every time."""
        rng = np.random.default_rng(0)
        wanted = zip(self.members(), np.broadcast_to(quotas, len(self.legend)), strict=True)
        return np.concatenate([rng.permutation(rows)[:quota] for rows, quota in wanted])

    def in_proportion(self) -> np.ndarray:
        """n rows, some of them repeated, among which each class has its true share."""
        weights = np.cumsum((self.shares / np.bincount(self.codes))[self.codes])
        return np.searchsorted(weights, (np.arange(len(weights)) + 0.5) / len(weights))


def numeric_table(table: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """An array, a data frame or a list of rows as (n, columns) float64, and its columns' names."""
    try:
        values = np.ma.filled(np.asanyarray(table, np.float64), np.nan)
    except TypeError, ValueError:
        raise DataError("the table holds something other than numbers; keep its numeric columns") from None
    if values.ndim != 2 or not values.size:
        raise DataError(f"a table has the shape (rows, columns), with some of each; got {values.shape}")
    names = getattr(table, "columns", (f"x{index}" for index in range(values.shape[1])))
    return np.where(np.isinf(values), np.nan, values), tuple(map(str, names))


def without_gaps(values: np.ndarray) -> np.ndarray:
    """`values` (n, d), with each column's mean in place of its NaNs."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    return np.where(gaps, np.nansum(values, axis=0) / np.maximum((~gaps).sum(axis=0), 1), values)


def standardised(values: np.ndarray) -> np.ndarray:
    """`values` (n, d) as float32 z-scores, with strays drawn in so that they cannot flatten the rest."""
    values = without_gaps(values)
    low, high = np.percentile(values[:: 1 + len(values) // 4096], [0.2, 99.8], axis=0)
    reach = np.where(high > low, high - low, np.inf)
    scores = values.clip(low - reach, high + reach)
    scores -= scores.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", scores, scores) / len(scores))
    scores /= np.where(spread > 0, spread, 1)
    return scores.astype(np.float32)


def json_numbers(values: Any) -> Any:
    """A number or an array as plain values, with None for NaN, which JSON lacks."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
