"""Laying rows out in few dimensions."""

from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple, Self

import numpy as np

from isoseg.errors import DataError, OptionError, ignoring, needing_extra

NAMES = {"pca": "PCA", "tsne": "t-SNE", "umap": "UMAP"}
_LEAST_ROWS = 5


class Components(NamedTuple):
    """Principal components, the largest first."""

    centre: np.ndarray
    axes: np.ndarray
    """(d, components)"""
    variances: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        centre = rows.mean(axis=0, dtype=np.float64)
        offsets = rows - centre
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(rows))
        axes *= np.where(axes.sum(axis=0) < 0, -1, 1)  # Bright is to the right.
        return cls(centre, axes[:, ::-1], variances[::-1].clip(0))

    def project(self, rows: np.ndarray, count: int = 2) -> np.ndarray:
        """(n, count), with zeros for any components beyond the last."""
        scores = (rows - self.centre) @ self.axes[:, :count]
        return np.pad(scores, [(0, 0), (0, count - scores.shape[1])])

    @property
    def labels(self) -> list[str]:
        """For the first two."""
        shares = np.append(self.variances / (self.variances.sum() or 1), 0)
        return [f"component {index + 1} ({shares[index]:.0%} of the variance)" for index in range(2)]


def check_embedding(method: str) -> None:
    if method not in NAMES:
        raise OptionError(f"`embedding` must be one of {', '.join(NAMES)}, not {method!r}")
    if method == "umap" and not find_spec("umap"):  # Where it is installed, its import takes seconds.
        with needing_extra("umap", "`embedding` umap"):
            import_module("umap")


def by_neighbours(rows: np.ndarray, method: str) -> np.ndarray:
    """(n, 2) places that keep near rows near, by "tsne" or "umap"."""
    if len(rows) < _LEAST_ROWS:
        raise DataError(f"`embedding` {method} needs at least {_LEAST_ROWS} rows or pixels; choose pca")
    rows = (rows - rows.mean(axis=0)).astype(np.float32)
    start = Components.of(rows).project(rows)
    start = start / (start.std() or 1) + np.random.default_rng(0).normal(0, 1e-3, start.shape)
    if method == "tsne":
        from sklearn.manifold import TSNE

        layout = TSNE(perplexity=min(30, len(rows) // 3), init=1e-4 * start, max_iter=500, random_state=0)
        return layout.fit_transform(np.pad(rows, [(0, 0), (0, 1)]))  # It refuses a lone column.
    with ignoring(ImportWarning), ignoring(FutureWarning):  # Of TensorFlow, and of defaults that will change.
        from umap import UMAP

        layout = UMAP(n_neighbors=min(15, len(rows) - 1), init=start, random_state=0, n_jobs=1)
        return layout.fit_transform(rows)
