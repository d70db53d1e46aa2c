"""Give samples their class: by nearest centre, by Mahalanobis distance or by maximum likelihood."""

from typing import Literal

import numpy as np
from numpy import ndarray

from isoseg.core import kernels
from isoseg.core.samples import (
    as_planes,
    as_probes,
    assign,
    label_type,
    over_chunks,
    per_sample,
    scratch_block,
)
from isoseg.executor import Executor

Rule = Literal["euclidean", "mahalanobis", "likelihood"]

# The share of the classes' mean variance, feature by feature, that is added to every class.
RIDGE = 1e-4


def nearest(features: ndarray, centres: ndarray) -> ndarray:
    """The nearest of `centres` (k, d) to each column of `features` (d, n); ties go to the lowest.

    Returns (n,) labels 0..k-1: uint8, or int32 if k is over 256.
    """
    return assign(as_planes(features), centres, measure=False)[0]


class Labeller:
    """Labels (d, n) features with classes that have `centres` (k, d) and `covariances` (k, d, d).

    - "euclidean" takes the nearest centre and needs no covariances.
    - "mahalanobis" measures distance in each class's own shape, scaled to unit volume so that a
      wide class cannot swallow its neighbours.
    - "likelihood" takes the likeliest of Gaussian classes with equal priors.
    """

    def __init__(
        self, centres: ndarray, covariances: ndarray | None = None, rule: Rule = "euclidean"
    ) -> None:
        self.centres = np.asarray(centres, np.float64)
        self.rule = rule
        k, d = self.centres.shape
        self.whiteners, self.offsets = np.empty((0, d, d)), np.zeros(k)
        if rule == "euclidean":
            return
        if covariances is None:
            raise ValueError(f"the {rule} rule needs covariances")
        roots = np.linalg.cholesky(covariances + ridge(np.asarray(covariances, np.float64), self.centres))
        log_volumes = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        self.whiteners = np.tril(np.linalg.inv(roots))
        if rule == "likelihood":
            self.offsets = 2 * (log_volumes - log_volumes.min())
        else:
            self.whiteners *= np.exp(log_volumes / d)[:, None, None]

    def label(self, features: ndarray) -> ndarray:
        """(n,) labels 0..k-1, typed as by `nearest`."""
        return nearest(features, self.centres) if self.rule == "euclidean" else self.scores(features)[0]

    def label_with_confidence(self, features: ndarray) -> tuple[ndarray, ndarray]:
        """The labels, and a float32 confidence from 0, on the border of two classes, to 1.

        It is 1 - a / b, where a and b are the distances to the nearest centre and the next, or for
        "likelihood" the likelihoods of the second class and the first. A lone class has 1.
        """
        labels, lowest, runner_up = self.scores(features)
        with np.errstate(invalid="ignore"):
            ratio = (
                np.exp((lowest - runner_up) / 2) if self.rule == "likelihood" else np.sqrt(lowest / runner_up)
            )
        return labels, np.fmax(1 - ratio, 0).astype(np.float32, copy=False)

    def scores(self, features: ndarray, executor: Executor | None = None) -> tuple[ndarray, ndarray, ndarray]:
        """The labels, and each sample's lowest and second lowest squared distance (plus offset)."""
        planes = as_planes(features)
        n, dtype = planes.shape[1], planes.dtype
        classes = as_probes(self.centres, planes), self.whiteners.astype(dtype), self.offsets.astype(dtype)
        results = per_sample(n, label_type(len(self.centres))), per_sample(n, dtype), per_sample(n, dtype)

        def work(start: int, stop: int) -> None:
            kernels.score_shapes(planes, start, stop, *classes, scratch_block(planes), *results)

        over_chunks(planes, executor, work)
        return results


def ridge(covariances: ndarray, centres: ndarray) -> ndarray:
    """A little (d, d) width for every class, which makes flat classes and repeated features harmless."""
    within = np.diagonal(covariances, axis1=1, axis2=2).mean(axis=0)
    if not within.any():
        return np.eye(len(within))
    scale = within + RIDGE * centres.var(axis=0)
    scale = np.maximum(scale, 1e-20 * scale.max())
    return np.diag(RIDGE * scale)
